"""docs/mqtt.md against the code."""

import json
import re
from pathlib import Path

import msgspec

from edge.config.load import parse_config
from edge.outputs.delivery import Delivery
from edge.outputs.message import Message
from edge.outputs.mqtt.states import resting_states
from tests.support.deliveries import make_config

PAGE = (Path(__file__).parents[3] / "docs/mqtt.md").read_text()


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def first_column(heading):
    section = PAGE.split(f"## {heading}\n")[1].split("\n## ")[0]
    return re.findall("`(.+?)`", " ".join(re.findall(r"^\|(.*?)\|", section, re.MULTILINE)))


def test_the_configs_load():
    assert [parse_config(text).mqtt.tls for text in examples("toml")] == [False, True]


def test_the_event_has_exactly_the_documented_fields():
    example = examples("json")[0]
    msgspec.json.decode(example, type=Message)
    assert tuple(json.loads(example)) == Message.__struct_fields__
    assert tuple(first_column("Events")) == Message.__struct_fields__


def test_the_topics():
    states = resting_states("<camera>", make_config().cameras["porch"])
    others = {"status", "<camera>/event", "<camera>/snapshot"}
    assert set(first_column("Topics")) == {t.replace("gate", "<zone>") for t in states} | others


def test_the_health_of_broker_and_outbox(tmp_path):
    example = json.loads(examples("json")[1])
    delivery = Delivery(make_config("mqtt://127.0.0.1"), "dev", tmp_path, print)
    delivery.close(0)
    for name, fields in delivery.health().items():
        assert fields.keys() == example[name].keys()
    assert set(first_column("Health")) == example.keys()
