"""Imports point one way."""

import ast
from pathlib import Path

import edge

# Each may import only from those before it.
LAYERS = """
    errors files logs picture kernels config device scenes sources detectors objects rules pipeline
    outputs replay measure checkup web daemon demo cli __main__ __init__
""".split()  # noqa: SIM905


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = (f"{prefix}{alias.name}".split(".") for alias in node.names)
            yield from (name[1] for name in names if name[0] == "edge" and name[1:])


def test_no_part_imports_a_later_one():
    root = Path(edge.__file__).parent
    backwards = [
        f"{path.relative_to(root)} imports {part}"
        for path in root.rglob("*.py")
        for part in imported_parts(path)
        if LAYERS.index(part) > LAYERS.index(path.relative_to(root).parts[0].removesuffix(".py"))
    ]
    assert backwards == []
