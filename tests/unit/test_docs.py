"""The manual agrees with the code."""

import json
import re
import shlex
from pathlib import Path

import msgspec
import pytest

from edge.cli import main
from edge.config import model
from edge.config.load import parse_config
from edge.scenes import make_scene, write_clip

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


@pytest.mark.parametrize(
    ("heading", "table"),
    {
        "Top level": model.Config,
        "Cameras": model.Camera,
        "Zones": model.Zone,
        "MQTT": model.Mqtt,
        "Web": model.Web,
        "Media": model.Media,
        "Journal": model.Journal,
    }.items(),
)
def test_the_reference_has_every_key_and_its_default(heading, table):
    section = (ROOT / "docs/config.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    documented = dict(re.findall(r"(?m)^\| `(\w+)` \| (?:`(.*?)` )?\|", section))
    assert documented == {
        field.name: "" if field.required or field.default is None else json.dumps(field.default)
        for field in msgspec.structs.fields(table)
        if field.default_factory is msgspec.NODEFAULT and field.name not in ("mqtt", "web")
    }


@pytest.mark.parametrize("detector", ["fusion", "stcs-ldp", "cpb"])
def test_a_detectors_page_has_every_parameter(detector):
    parameters = model.Camera(source="0", detector=detector).parameters
    text = (ROOT / f"docs/detectors/{detector}.md").read_text()
    assert [name for name in parameters.__struct_fields__ if f"`{name}`" not in text] == []


@each_page
def test_config_examples_load(page):
    for example in blocks(page, "toml"):
        # An excerpt may leave out its camera's source.
        if "source =" not in example:
            example = re.sub(r"(?m)^\[cameras\.\w+\]$", "\\g<0>\nsource = 'picamera'", example)
        assert parse_config(example) != model.Config()


@each_page
def test_commands_and_flags_exist(page):
    lines = "\n".join(blocks(page, "sh")).replace("\\\n", " ")
    for line in re.findall(r"(?m)^(?:sudo |\.venv/bin/)?edge-motion (.*)", lines):
        name, *words = shlex.split(line, comments=True)
        flags = {
            flag for p in main.get_command(None, name).params for flag in p.opts + p.secondary_opts
        }
        assert {word.split("=")[0] for word in words if word.startswith("--")} <= flags, line


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], anchor


def test_python_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_clip(make_scene("demo", size=(160, 120)), "clip.mp4")
    for example in blocks(ROOT / "docs/python.md", "python"):
        exec(example, {})
    assert "('path',)" in capsys.readouterr().out
