"""Every setting, with its type, range and default. docs/config.md explains them."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta, field

from edge.config.addresses import SourceKind, host_and_port, source_kind
from edge.config.cpb import CpbParameters
from edge.config.fusion import FusionParameters
from edge.config.limits import MAX_AREAS, MAX_CAMERAS, MAX_POLYGON_POINTS
from edge.config.section import Section
from edge.config.stcs_ldp import StcsLdpParameters

DetectorName = Literal["fusion", "stcs-ldp", "cpb"]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Sensitivity = Annotated[int, Meta(ge=1, le=100)]
Rate = Annotated[float, Meta(ge=0.1, le=240)]
Side = Annotated[int, Meta(ge=16, le=8192)]
Polygon = Annotated[
    tuple[tuple[Fraction, Fraction], ...], Meta(min_length=3, max_length=MAX_POLYGON_POINTS)
]


class Protected(Section, frozen=True):
    """A table with a password. Read it with `edge.config.secrets.read_password`."""

    password: str | None = None
    password_file: str | None = None

    def __post_init__(self) -> None:
        if self.password is not None and self.password_file is not None:
            raise ValueError("has both password and password_file; keep one")

    def __repr__(self) -> str:
        # Tracebacks and debug logs must not show a password, or a URL that holds one.
        return f"<{type(self).__name__} settings>"


class Area(Section, frozen=True):
    points: Polygon


class Zone(Area, frozen=True):
    name: str | None = None
    sensitivity: Sensitivity | None = None


class Camera(Protected, frozen=True, kw_only=True):
    source: Annotated[str, Meta(min_length=1)]
    name: str | None = None
    username: str | None = None
    verify_tls: bool = True
    size: tuple[Side, Side] | None = None
    fps: Rate | None = None
    rotate: Literal[0, 90, 180, 270] = 0
    flip: Literal["none", "horizontal", "vertical", "both"] = "none"

    analysis_width: Annotated[int, Meta(ge=32, le=1920)] | None = None
    analysis_fps: Rate = 10.0
    detector: DetectorName = "fusion"
    fusion: FusionParameters = field(default_factory=FusionParameters)
    stcs_ldp: StcsLdpParameters = field(default_factory=StcsLdpParameters, name="stcs-ldp")
    cpb: CpbParameters = field(default_factory=CpbParameters)

    sensitivity: Sensitivity = 50
    off_delay_s: Annotated[float, Meta(ge=0, le=3600)] = 5.0
    still_s: Annotated[float, Meta(ge=1, le=86400)] = 600.0
    profile: Literal["default", "wildlife"] = "default"
    min_area: Fraction = 0.0
    max_area: Fraction = 1.0
    zones: Annotated[dict[str, Zone], Meta(max_length=MAX_AREAS)] = field(default_factory=dict)
    ignore: Annotated[dict[str, Area], Meta(max_length=MAX_AREAS)] = field(default_factory=dict)

    publish_snapshots: bool = False
    save_snapshots: bool = False
    save_clips: bool = False
    pre_roll_s: Annotated[float, Meta(ge=0, le=60)] = 3.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_area >= self.max_area:
            raise ValueError("min_area must be below max_area")
        if self.kind not in ("stream", "file", "picamera") and self.save_clips:
            raise ValueError(
                "save_clips needs a stream, a video file or a Pi camera; use save_snapshots"
            )

    @property
    def kind(self) -> SourceKind:
        return source_kind(self.source)

    @property
    def parameters(self) -> Section:
        """The parameters of the chosen detector."""
        return {"fusion": self.fusion, "stcs-ldp": self.stcs_ldp, "cpb": self.cpb}[self.detector]


class Mqtt(Protected, frozen=True, kw_only=True):
    url: str
    username: str | None = None
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None
    topic_prefix: str = "edge-motion"
    discovery: bool = True
    discovery_prefix: str = "homeassistant"
    commands: bool = True
    protocol: Literal["5", "3.1.1"] = "5"
    keepalive_s: Annotated[int, Meta(ge=1, le=3600)] = 15

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.url.lower().startswith(("mqtt://", "mqtts://")):
            raise ValueError("url must be mqtt://HOST[:PORT] or mqtts://HOST[:PORT]")
        host_and_port(self.url)
        if not self.tls and (self.ca_file or self.cert_file or self.key_file):
            raise ValueError("has TLS files, but mqtt:// is not encrypted; use mqtts://")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        for key in ("topic_prefix", "discovery_prefix"):
            prefix = getattr(self, key)
            fit = prefix.isprintable() and not set(prefix) & set("+#$") and all(prefix.split("/"))
            if not fit or len(prefix) > 256:
                raise ValueError(f"{key} must be a short topic with no +, #, $ or empty level")

    @property
    def tls(self) -> bool:
        return urlsplit(self.url).scheme == "mqtts"


class Web(Protected, frozen=True, kw_only=True):
    listen: str
    hosts: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if host_and_port(f"//{self.listen}")[1] is None:
            raise ValueError("listen must be HOST:PORT, such as 127.0.0.1:8080")


class Media(Section, frozen=True):
    folder: str | None = None
    max_mb: Annotated[float, Meta(gt=0, le=1e8)] = 1000.0
    max_days: Annotated[float, Meta(gt=0, le=36500)] = 14.0


class Journal(Section, frozen=True):
    max_events: Annotated[int, Meta(ge=10, le=1_000_000)] = 10_000


class Config(Section, frozen=True):
    cameras: Annotated[dict[str, Camera], Meta(max_length=MAX_CAMERAS)] = field(
        default_factory=dict
    )
    device_id: str | None = None
    mqtt: Mqtt | None = None
    web: Web | None = None
    media: Media = field(default_factory=Media)
    journal: Journal = field(default_factory=Journal)
