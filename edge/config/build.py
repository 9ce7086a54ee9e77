"""From plain tables to the typed model, with errors that say which key is wrong and why."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar, cast

import msgspec
import tomli
from msgspec import inspect

from edge.config.limits import MAX_KEY_LENGTH
from edge.config.section import Section

Keys = tuple[str, ...]
S = TypeVar("S", bound=Section)

_NOUNS = {"str": "quoted text", "int": "a whole number", "float": "a number", "array": "a list"}
_NOUNS |= {"bool": "true or false", "object": "a table"}


class Misfit(Exception):
    """A key or value that the model does not take. It never quotes a value that may be secret."""

    def __init__(self, keys: Keys, why: str) -> None:
        super().__init__(f"{'.'.join(keys)}: {why}" if keys else why)
        self.keys = keys


class Typed(str):
    """A value from the command line, where `12` may be a number or a name."""


def build(kind: type[S], table: object, keys: Keys = ()) -> S:
    if not isinstance(table, dict):
        raise Misfit(keys, "must be a table")
    fields = _fields(kind)
    values = {}
    for key, value in (kind.presets.get(str(table.get("preset")), {}) | table).items():
        if key not in fields:
            raise Misfit((*keys, key), f"unknown key; {suggest(key, fields)}")
        field, shape = fields[key]
        values[field.name] = _value(field.type, shape, value, (*keys, key))
    for key, (field, _) in fields.items():
        if field.required and field.name not in values:
            raise Misfit(keys, f"needs the key {key}")
    try:
        return kind(**values)
    except ValueError as error:
        raise Misfit(keys, str(error)) from None


def suggest(word: str, valid: Iterable[str]) -> str:
    valid = list(valid)
    word = word[:MAX_KEY_LENGTH].lower()
    nearest = difflib.get_close_matches(word, valid, n=1, cutoff=0.5)
    return f"did you mean {nearest[0]}?" if nearest else f"choose from {', '.join(valid)}"


def topic_key_for(text: str) -> str:
    """The nearest text that is fit for a key. It is empty if nothing fit is left."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9_-]+", "_", plain).strip("_")[:MAX_KEY_LENGTH]


def check_topic_key(key: str, keys: Keys) -> None:
    """Keys go unchanged into topics and paths."""
    if len(key) > MAX_KEY_LENGTH or not re.fullmatch(r"[a-z0-9_-]+", key):
        fit = topic_key_for(key) or "front_door"
        raise Misfit(
            keys,
            f"goes into MQTT topics, so it takes up to {MAX_KEY_LENGTH} of a-z, 0-9, _ and -; "
            f"try {fit}",
        )


@cache
def _fields(kind: type[Section]) -> dict[str, tuple[msgspec.structs.FieldInfo, inspect.Type]]:
    fields = msgspec.structs.fields(kind)
    shapes = inspect.multi_type_info([field.type for field in fields])
    return {
        field.encode_name: (field, shape.types[0] if _is_optional(shape) else shape)  # type: ignore[attr-defined]
        for field, shape in zip(fields, shapes, strict=True)
    }


def _is_optional(shape: inspect.Type) -> bool:
    return isinstance(shape, inspect.UnionType) and shape.includes_none


def _value(annotation: Any, shape: inspect.Type, value: Any, keys: Keys) -> Any:
    if isinstance(value, Typed):
        value = _untyped(value, shape)
    if isinstance(shape, inspect.StructType):
        return build(cast(type[Section], shape.cls), value, keys)
    if isinstance(shape, inspect.DictType) and isinstance(shape.value_type, inspect.StructType):
        return _named_tables(shape.value_type.cls, shape.max_length, value, keys)
    value = _as_meant(keys[-1], value)
    try:
        return msgspec.convert(value, annotation)
    except msgspec.ValidationError as error:
        if isinstance(shape, inspect.LiteralType):
            raise Misfit(
                keys, f"wrong value; {suggest(str(value), map(str, shape.values))}"
            ) from None
        plain = inspect.IntType | inspect.FloatType | inspect.BoolType
        quoted = isinstance(value, str) and isinstance(shape, plain)
        raise Misfit(keys, _expectation(shape, error) + ", with no quotes" * quoted) from None


def _named_tables(kind: type[S], limit: int | None, tables: object, keys: Keys) -> dict[str, S]:
    if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
        raise Misfit(keys, f"must hold named tables, as in [{'.'.join(keys)}.front_door]")
    if limit is not None and len(tables) > limit:
        raise Misfit(keys, f"has {len(tables)} entries; the limit is {limit}")
    for key in tables:
        check_topic_key(key, (*keys, key))
    return {key: build(kind, table, (*keys, key)) for key, table in tables.items()}


def _untyped(text: Typed, shape: inspect.Type) -> object:
    try:
        value = tomli.loads(f"value = {text}")["value"]
    except (tomli.TOMLDecodeError, RecursionError):
        return str(text)
    wants_text = isinstance(shape, inspect.StrType)
    return str(text) if wants_text and not isinstance(value, str) else value


def _as_meant(key: str, value: Any) -> Any:
    """Spellings that can mean only one thing: `source = 0`, `protocol = 5`, `size = "640x480"`."""
    if key in ("source", "protocol") and type(value) is int:
        return str(value)
    if key == "size" and isinstance(value, str) and re.fullmatch(r"[0-9]{1,5}x[0-9]{1,5}", value):
        return [int(side) for side in value.split("x")]
    # A keyword argument may be a NumPy scalar.
    return value.item() if type(value).__module__ == "numpy" and value.ndim == 0 else value


def _expectation(shape: inspect.Type, error: msgspec.ValidationError) -> str:
    if isinstance(shape, inspect.IntType | inspect.FloatType) and None not in (shape.ge, shape.le):
        noun = _NOUNS["int" if isinstance(shape, inspect.IntType) else "float"]
        return f"must be {noun} from {shape.ge:g} to {shape.le:g}"
    wanted, _, place = str(error).partition(" - at ")
    wanted = re.sub(r", got `.*", "", wanted).replace("Expected", "must be")
    wanted = re.sub(r"`(\w+)[^`]*`", lambda name: _NOUNS.get(name[1], name[1]), wanted)
    return f"item {place.strip('`$')} {wanted}" if place else wanted
