from typing import Any

import msgspec

from edge.config.model import Camera
from edge.config.section import Section


def parse_parameters(name: str, values: dict[str, Any]) -> Section:
    kind = type(Camera(source="0", detector=name).parameters)  # type: ignore[arg-type]
    return msgspec.convert(kind.presets.get(values.get("preset", ""), {}) | values, kind)
