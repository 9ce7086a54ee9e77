import pytest

PORCH = "/api/cameras/porch"
GATE = {"gate": {"points": [[0.1, 0.1], [0.5, 0.1], [0.5, 0.9]]}}


def test_a_change_holds_at_once_and_reaches_the_file_when_saved(ask, backend):
    text = backend.config_path.read_text()
    assert ask(PORCH, "PATCH", {"sensitivity": 70}).json["unsaved"]
    ask("/api/cameras/yard", "PATCH", {"zones": GATE})
    previewed = backend.config
    assert previewed.cameras["porch"].sensitivity == 70
    assert backend.config_path.read_text() == text

    status = ask("/api/save", "POST", {}).json
    assert (status["unsaved"], status["warning"]) == (False, None)
    assert backend.config == previewed
    assert backend.config_path.read_text() == (
        text.replace("40", "70") + f"zones.gate.points = {GATE['gate']['points']}\n"
    )


def test_discarding_brings_back_what_was_saved_last(ask, backend):
    ask(PORCH, "PATCH", {"detector": "cpb"})
    ask("/api/save", "POST", {})
    saved = backend.config
    ask(PORCH, "PATCH", {"ignore": GATE})
    assert not ask("/api/discard", "POST", {}).json["unsaved"]
    assert backend.config == saved and saved.cameras["porch"].detector == "cpb"


def test_a_reload_ends_the_draft(ask, backend):
    ask(PORCH, "PATCH", {"sensitivity": 70})
    backend.config_path.write_text('[cameras.porch]\nsource = "1"')
    backend.reload()
    assert not ask("/api/status").json["unsaved"]
    ask("/api/discard", "POST", {})
    assert backend.config.cameras["porch"].source == "1"


def test_the_slider_shows_a_value_set_over_mqtt_and_then_beats_it(ask, backend):
    backend.overrides["porch"] = 90
    assert ask(PORCH, "PATCH", {"zones": GATE}).json["cameras"][0]["settings"]["sensitivity"] == 90
    ask(PORCH, "PATCH", {"sensitivity": 40})
    assert backend.sensitivity("porch") == 40


def test_with_no_file_it_previews_and_says_why_it_cannot_save(ask, backend):
    backend.config_path = None
    assert "--config" in ask(PORCH, "PATCH", {"sensitivity": 70}).json["cannot_save"]
    answer = ask("/api/save", "POST", {})
    assert answer.status == 400 and b"no config file" in answer.body
    assert backend.sensitivity("porch") == 70


def test_it_says_when_another_part_of_the_file_has_been_broken(ask, backend):
    ask(PORCH, "PATCH", {"sensitivity": 9})
    backend.config_path.write_text(backend.config_path.read_text().replace("url", "ulr"))
    status = ask("/api/save", "POST", {}).json
    assert "mqtt.ulr" in status["warning"] and not status["unsaved"]
    assert "sensitivity = 9" in backend.config_path.read_text()


def test_it_says_when_a_flag_beats_what_was_saved(ask, backend):
    backend.flags = {"detector": "fusion"}
    ask(PORCH, "PATCH", {"detector": "cpb", "sensitivity": 9})
    assert ask("/api/save", "POST", {}).json["warning"].endswith("overrides detector.")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"source": "other.mp4"}, "can change only"),
        ({"sensitivity": 9, "save_snapshots": True}, "can change only"),
        ({"password_file": "x"}, "can change only"),
        ({"sensitivity": 0}, "from 1 to 100"),
        ({"sensitivity": None}, "from 1 to 100"),
        ({"detector": "magic"}, "wrong value"),
        ({"min_area": 0.5, "max_area": 0.4}, "below max_area"),
        ({"zones": {"a/#": GATE["gate"]}}, "MQTT topics"),
        ({"zones": {"a": {"points": [[0, 0], [1, 1]]}}}, "length >= 3"),
        ({"zones": {"a": {"points": [[0, 0], [1, 1], [2, 0]]}}}, "<= 1"),
        ({"zones": {str(n): GATE["gate"] for n in range(257)}}, "limit is 256"),
        ({"zones": {"a": GATE["gate"] | {"source": "x"}}}, "unknown key"),
        ([], "one JSON object"),
        (b'{"sensitivity": NaN}', "one JSON object"),
        (b'{"\xff": 1}', "one JSON object"),
        pytest.param(b'{"zones":' + b"[" * 100_000, "one JSON object", id="deep"),
    ],
)
def test_anything_else_is_refused_and_changes_nothing(ask, backend, body, message):
    before = backend.config
    answer = ask(PORCH, "PATCH", body)
    assert answer.status == 400 and message in answer.body.decode()
    assert backend.config is before


def test_a_camera_cannot_be_added(ask):
    assert ask("/api/cameras/new", "PATCH", {"sensitivity": 9}).status == 404
