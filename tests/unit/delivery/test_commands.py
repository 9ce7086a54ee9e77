import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.config.limits import MAX_COMMAND_BYTES
from edge.outputs.mqtt.commands import BadCommand, parse_command


def parse(name, payload, retained=False, camera="porch"):
    return parse_command(f"a/b/dev/{camera}/{name}/set", payload, retained, ["porch"])


@pytest.mark.parametrize(
    ("name", "payload", "value"),
    [
        ("armed", b"ON", True),
        ("armed", b"off\r\n", False),
        ("sensitivity", b"1", 1),
        ("sensitivity", b"100", 100),
        ("sensitivity", b"70.0", 70),
        ("sensitivity", b"7".rjust(MAX_COMMAND_BYTES), 7),
    ],
)
def test_good_commands(name, payload, value):
    assert parse(name, payload) == ("porch", name, value)


@pytest.mark.parametrize("payload", [b"0", b"101", b"-5", b"7.5", b"1_0", b"nan", b"1e1", b"ON"])
def test_a_sensitivity_must_be_a_whole_number_in_range(payload):
    with pytest.raises(BadCommand, match="from 1 to 100"):
        parse("sensitivity", payload)


def test_each_other_refusal_gives_its_reason():
    with pytest.raises(BadCommand, match="send ON or OFF"):
        parse("armed", b"\xff1")
    with pytest.raises(BadCommand, match="retained"):
        parse("armed", b"OFF", retained=True)
    with pytest.raises(BadCommand, match="limit of 64 bytes"):
        parse("armed", b"ON".rjust(MAX_COMMAND_BYTES + 1))
    with pytest.raises(BadCommand, match="unknown camera; use porch"):
        parse("armed", b"ON", camera="yard")


@settings(derandomize=True, deadline=None, database=None)
@given(st.binary(max_size=80) | st.from_regex(rb"[0-9.]{1,5}", fullmatch=True))
def test_any_payload_is_in_range_or_refused_on_one_line(payload):
    try:
        assert parse("sensitivity", payload)[2] in range(1, 101)
    except BadCommand as error:
        assert str(error).isprintable()
