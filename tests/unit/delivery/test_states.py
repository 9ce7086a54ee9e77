from edge.outputs.mqtt.states import States
from tests.support.deliveries import make_config


def followed_states():
    states = States()
    states.configure(make_config().cameras)
    states.take_changes()
    return states


def test_a_short_pulse_is_not_swallowed_and_a_repeat_is():
    states = followed_states()
    for payload in ("ON", "ON", "OFF"):
        states.set("porch/motion", payload)
    assert states.take_changes() == [("porch/motion", "ON"), ("porch/motion", "OFF")]
    assert states.take_changes() == []


def test_an_outage_leaves_only_the_present_state_with_availability_last():
    states = followed_states()
    states.set("porch/motion", "ON")
    states.add_snapshot("porch/snapshot", b"before")
    states.stop_following()
    states.add_snapshot("porch/snapshot", b"during")
    states.set("porch/available", "online")
    states.set("porch/motion", "OFF")
    assert states.take_changes() == [
        ("porch/motion", "OFF"),
        ("porch/zone/gate/motion", "OFF"),
        ("porch/problem", "none"),
        ("porch/available", "online"),
    ]
    assert states.take_snapshot() is None


def test_changes_that_nobody_takes_collapse_into_the_present_state():
    states = followed_states()
    for count in range(20_000):
        states.set("porch/health", str(count))
    changes = states.take_changes()
    assert len(changes) == 5
    assert ("porch/health", "19999") in changes


def test_a_picture_waits_for_its_on():
    states = followed_states()
    states.set("porch/motion", "ON")
    states.add_snapshot("porch/snapshot", b"jpeg")
    assert states.take_snapshot() is None
    states.take_changes()
    assert states.take_snapshot() == ("porch/snapshot", b"jpeg")


def test_a_removed_zone_has_no_last_words():
    states = followed_states()
    states.set("porch/zone/gate/motion", "ON")
    states.configure(make_config(cameras={"porch": {"source": "0"}}).cameras)
    assert not states.set("porch/zone/gate/motion", "OFF")
    assert not any("gate" in topic for topic, _ in states.take_changes(everything=True))
