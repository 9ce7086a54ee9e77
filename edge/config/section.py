"""The base of every table in the config."""

from typing import Any, ClassVar

import msgspec


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table. `__post_init__` may raise ValueError for keys that contradict each other."""

    # For a table with a `preset` key: the values that each preset puts in place of the defaults.
    presets: ClassVar[dict[str, dict[str, Any]]] = {}
