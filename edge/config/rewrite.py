"""Changes single keys in TOML text, and leaves every other character as it was.

tomlkit writes the keys and values, but does not place them: given dotted keys such as
`zones.gate.points`, it files a new zone, and the lines after it, under the wrong table.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple

import tomli
import tomlkit

from edge.config.build import Keys

_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}'
    r"|'''.*?'{3,5}"
    r'|"(?:\\.|[^"\\])*"'
    r"|'[^']*'"
    r"|#[^\r\n]*|[][{}=\n]|[^][{}=#\s\"']+",
    re.DOTALL,
)


class _Statement(NamedTuple):
    """A table header, a key and its value, or a line with neither."""

    text: str
    table: Keys
    keys: Keys = ()
    """From the top of the file. A header's are its `table`."""
    value: slice | None = None
    """Where in `text` the value stands."""


def rewritten(text: str, changes: Mapping[Keys, Any]) -> str:
    """Set each key of a table to its value, or remove it for None. No comment is lost."""
    newline = "\r\n" if "\r\n" in text else "\n"
    scopes = {keys[:-1][:2] for keys in changes}

    def in_scope(statement: _Statement) -> bool:
        return any(statement.keys[: len(scope)] == scope[: len(statement.keys)] for scope in scopes)

    # Each change searches the statements, so those of other cameras are joined into a few.
    statements: list[_Statement] = []
    every = _statements(text if text.endswith("\n") else text + newline, ())
    for near, group in groupby(every, in_scope):
        run = list(group)
        statements += run if near else [_Statement("".join(one.text for one in run), ())]
    for keys, value in changes.items():
        _change(statements, keys, value, newline)
    return "".join(statement.text for statement in statements)


def _put(table: dict[str, Any], keys: Keys, value: Any) -> None:
    """The same change, made to parsed TOML."""
    for key in keys[:-1]:
        if value is None and key not in table:
            return
        table = table.setdefault(key, {})
    if value is None:
        table.pop(keys[-1], None)
    else:
        table[keys[-1]] = value


def _change(statements: list[_Statement], keys: Keys, value: Any, newline: str) -> None:
    for index, old in reversed(list(enumerate(statements))):
        if value is None and old.keys[: len(keys)] == keys:
            statements[index] = _Statement(_comments(old.text, newline), old.table)
        elif old.value and keys[: len(old.keys)] == old.keys:
            # The key itself, or an inline table that holds it.
            holder = tomli.loads(f"value = {old.text[old.value]}")
            _put(holder, ("value", *keys[len(old.keys) :]), value)
            text = _comments(old.text[old.value], newline) + old.text[: old.value.start]
            text += _inline(holder["value"]).as_string() + old.text[old.value.stop :]
            statements[index : index + 1] = _statements(text, old.table)
            return
    if value is not None:
        _add(statements, keys, value, newline)


def _add(statements: list[_Statement], keys: Keys, value: Any, newline: str) -> None:
    """Beside its nearest relative, and in the same style: a dotted key, or a header of its own."""

    def kinship(index: int) -> tuple[int, bool, int]:
        other = statements[index]
        return _shared(other.keys, keys[:-1]), keys[: len(other.table)] == other.table, index

    filled = [index for index, statement in enumerate(statements) if statement.keys]
    shared, in_reach, index = max(map(kinship, filled), default=(0, False, 0))
    table = statements[index].table
    if shared and in_reach:
        text = re.split(r"\S", statements[index].text, maxsplit=1)[0]  # its indent
    else:
        index = max((i for i in filled if statements[i].table == table), default=-1)
        index = index if shared else len(statements) - 1
        table = keys[:-1]
        text = f"{newline}[{tomlkit.key(table).as_string()}]{newline}"
    name = tomlkit.key(keys[len(table) :]).as_string()
    text += f"{name} = {_inline(value).as_string()}{newline}"
    statements[index + 1 : index + 1] = _statements(text, statements[index].table)


def _statements(text: str, table: Keys) -> Iterator[_Statement]:
    start = depth = 0
    code: list[re.Match[str]] = []
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] != "\n" and not token[0].startswith("#"):
            code.append(token)
        if token[0] != "\n" or depth:
            continue
        whole = text[start : token.end()]
        if not code:
            yield _Statement(whole, table)
        elif code[0][0] == "[":
            table = _path(whole)
            yield _Statement(whole, table, table)
        else:
            equals = next(index for index, part in enumerate(code) if part[0] == "=")
            value = slice(code[equals + 1].start() - start, code[-1].end() - start)
            yield _Statement(whole, table, table + _path(whole[: value.start] + "0"), value)
        start, code = token.end(), []


def _path(toml: str) -> Keys:
    keys: Keys = ()
    level: Any = tomli.loads(toml)
    while isinstance(level, dict) and level:
        key, level = level.popitem()
        keys += (key,)
    return keys


def _shared(first: Keys, second: Keys) -> int:
    return sum(first[:n] == second[:n] for n in range(1, min(len(first), len(second)) + 1))


def _comments(text: str, newline: str) -> str:
    return "".join(token + newline for token in _TOKEN.findall(text) if token.startswith("#"))


def _inline(value: Any) -> tomlkit.items.Item:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(inner) for key, inner in value.items()})
        return table
    item: tomlkit.items.Item = tomlkit.item(value)
    return item
