"""Home Assistant's device discovery. Each camera is one device."""

from functools import cache
from importlib.metadata import version
from typing import Any

from edge.config.model import Camera, Mqtt

Document = dict[str, Any]

# Key: name, the value's place in `health`, and how Home Assistant should show it.
_MEASURED = {"state_class": "measurement"}
_DIAGNOSTICS: dict[str, tuple[str, str, Document]] = {
    "fps": ("Frame rate", "fps", {**_MEASURED, "unit_of_measurement": "fps"}),
    "dropped": ("Dropped frames", "dropped", {"state_class": "total_increasing"}),
    "cpu": ("CPU", "cpu_percent", {**_MEASURED, "unit_of_measurement": "%"}),
    "temperature": (
        "Temperature",
        "temperature_c",
        {**_MEASURED, "unit_of_measurement": "°C", "device_class": "temperature"},
    ),
    "scene_changes": ("Scene changes", "scene_changes", {"state_class": "total_increasing"}),
    "waiting": ("Waiting messages", "outbox.waiting", _MEASURED),
    "lost": ("Lost events", "outbox.dropped", {"state_class": "total_increasing"}),
}
_FLAGS: dict[str, tuple[str, str, Document]] = {
    "learning": ("Learning", "value_json.learning", {}),
    "throttled": ("Throttled", "value_json.throttled", {"device_class": "problem"}),
    "journal": ("Journal", "value_json.outbox.storage != 'disk'", {"device_class": "problem"}),
}


def base_topic(settings: Mqtt | None, device: str) -> str:
    return f"{settings.topic_prefix if settings else 'edge-motion'}/{device}"


def birth_topic(settings: Mqtt) -> str:
    return f"{settings.discovery_prefix}/status"


def discovery_topic(settings: Mqtt, device: str, key: str) -> str:
    # Neither name can hold a capital, so no two cameras of a fleet can share this topic.
    return f"{settings.discovery_prefix}/device/{device}_Camera_{key}/config"


def describe(settings: Mqtt, device: str, key: str, camera: Camera) -> Document:
    """The discovery payload of one camera."""
    base = base_topic(settings, device)
    topic = f"{base}/{key}"
    identity = f"edge-motion/{device}/{key}"
    components = _watching(topic, camera) | _controls(topic, settings) | _diagnostics(topic)
    for name, component in components.items():
        component["unique_id"] = f"{identity}/{name}"
        if component.get("device_class") == "motion":
            # No motion is not the same as no picture.
            component["availability"] = [
                {"topic": f"{base}/status"},
                {"topic": f"{topic}/available"},
            ]
    return {
        "device": {
            "identifiers": [identity],
            "name": camera.name or _title(key),
            "manufacturer": "edge-motion",
            "model": "Motion detector",
            "serial_number": device,
            "sw_version": _version(),
        },
        "origin": {"name": "edge-motion", "sw_version": _version()},
        "availability": [{"topic": f"{base}/status"}],
        "availability_mode": "all",
        "components": components,
    }


def _watching(topic: str, camera: Camera) -> dict[str, Document]:
    def motion(name: str, state_topic: str) -> Document:
        return _entity("binary_sensor", name, state_topic, device_class="motion")

    components = {"motion": motion("Motion", f"{topic}/motion")}
    for key, zone in camera.zones.items():
        name = f"{zone.name or _title(key)} motion"
        components[f"zone_{key}"] = motion(name, f"{topic}/zone/{key}/motion")
    components["event"] = _entity(
        "event",
        "Event",
        f"{topic}/event",
        event_types=["start", "end"],
        qos=1,
        # Home Assistant skips an empty payload, so old news sets off no automation.
        value_template="{{ '' if value_json.late else value }}",
    )
    components["problem"] = _entity(
        "sensor",
        "Problem",
        f"{topic}/problem",
        device_class="enum",
        options=["ok", "covered", "dark", "blurred", "moved", "frozen"],
        value_template="{{ 'ok' if value == 'none' else value }}",
    )
    if camera.publish_snapshots:
        components["snapshot"] = {
            "platform": "image",
            "name": "Snapshot",
            "image_topic": f"{topic}/snapshot",
            "content_type": "image/jpeg",
        }
    return components


def _controls(topic: str, settings: Mqtt) -> dict[str, Document]:
    armed, sensitivity = f"{topic}/armed", f"{topic}/sensitivity"
    if not settings.commands:
        return {
            "armed_state": _entity("binary_sensor", "Armed", armed),
            "sensitivity_state": _entity("sensor", "Sensitivity", sensitivity),
        }
    return {
        "armed": _entity("switch", "Armed", armed, command_topic=f"{armed}/set"),
        "sensitivity": _entity(
            "number",
            "Sensitivity",
            sensitivity,
            command_topic=f"{sensitivity}/set",
            min=1,
            max=100,
            step=1,
            mode="slider",
            entity_category="config",
        ),
    }


def _diagnostics(topic: str) -> dict[str, Document]:
    health = f"{topic}/health"
    components = {
        "camera": _entity(
            "binary_sensor",
            "Camera",
            f"{topic}/available",
            device_class="connectivity",
            payload_on="online",
            payload_off="offline",
        )
    }
    for key, (name, field, looks) in _DIAGNOSTICS.items():
        template = f"{{{{ value_json.{field} }}}}"
        components[key] = _entity("sensor", name, health, value_template=template, **looks)
    for key, (name, test, looks) in _FLAGS.items():
        # A board that does not tell gives null, which shows as unknown.
        template = f"{{{{ {{true: 'ON', false: 'OFF'}}.get({test}) }}}}"
        components[key] = _entity("binary_sensor", name, health, value_template=template, **looks)
    for component in components.values():
        component["entity_category"] = "diagnostic"
    return components


def _entity(platform: str, name: str, state_topic: str, **options: Any) -> Document:
    return {"platform": platform, "name": name, "state_topic": state_topic, **options}


def _title(key: str) -> str:
    return key.replace("_", " ").replace("-", " ").strip().capitalize() or key


@cache
def _version() -> str:
    return version("edge-motion")
