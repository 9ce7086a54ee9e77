import random

import pytest

from edge.config.addresses import shown
from edge.config.limits import MAX_AREAS, MAX_CAMERAS, MAX_CONFIG_BYTES
from edge.config.load import load_camera, load_config, parse_config
from edge.config.secrets import read_login
from edge.errors import ConfigError

EXAMPLE = """\
# Café porch
[mqtt]
url = "mqtt://broker.local"

[cameras.porch]
source = "picamera"
sensitivity = 60    # the one knob
zones.gate.points = [[0.1, 0.4], [0.5, 0.4], [0.5, 1.0], [0.1, 1]]
"""
TRIANGLE = "[[0, 0], [1, 0], [1, 1]]"


@pytest.fixture
def write(tmp_path):
    def write(content):
        path = tmp_path / "config.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize(
    "saved",
    [
        EXAMPLE.replace("\n", "\r\n"),
        EXAMPLE.replace("\n", "\r"),
        "\ufeff" + EXAMPLE,
        EXAMPLE.rstrip(),
        EXAMPLE.replace(" = ", "\t=\t"),
    ],
)
def test_a_file_as_people_save_it_is_the_same_config(write, saved):
    config = load_config(write(saved))
    assert config == parse_config(EXAMPLE)
    assert config.cameras["porch"].zones["gate"].points[3] == (0.1, 1.0)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sensitivity", "sensitivty", r"line 7: cameras.porch.sensitivty: .*mean sensitivity\?"),
        ("sensitivity", "Sensitivity", r"line 7: .*did you mean sensitivity\?"),
        (
            "= 60",
            "= 101",
            "line 7: cameras.porch.sensitivity: must be a whole number from 1 to 100",
        ),
        ("= 60", '= "60"', "line 7: .*must be a whole number.*no quotes"),
        ("y = 60", "y =\u00a060", "line 7.*non-breaking"),
        ("sensitivity = 60", "off_delay_s = nan", "line 7: .*must be a number from 0 to 3600"),
        ("sensitivity = 60", 'detector = "fusoin"', r"line 7: .*did you mean fusion\?"),
        ("sensitivity = 60", "rotate = 45", "line 7: .*0, 90, 180, 270"),
        ("[cameras.porch]", '[cameras."Front Döor"]', "line 5: .*try front_door"),
        ("zones.gate", 'zones."a/#"', "line 8: .*try a$"),
        ("[cameras.porch]", "[camera.porch]", r"line 5: camera: .*did you mean cameras\?"),
        ("[cameras.porch]", "[[cameras]]", "line 5: cameras: must hold named tables"),
        ("[0.1, 1]", "[10, 100]", r"line 8: .*points: item \[3\]\[0\] must be a number <= 1"),
        ('source = "picamera"', "", "line 5: cameras.porch: needs the key source"),
        ('"picamera"', '"ftp://camera"', "must begin rtsp://"),
        ('"picamera"', "0\nsave_clips = true", "save_clips needs a stream"),
        ('"picamera"', "\u201cpicamera\u201d", "line 6.*straight quotes"),
        ('.local"', '.local"\nca_file = "ca.pem"', "line 2: mqtt: .*use mqtts://"),
        ('.local"', '.local"\ntopic_prefix = "a/#"', "topic_prefix must be"),
        ("mqtt://broker", "broker", "url must be mqtt://"),
    ],
)
def test_a_mistake_is_named_with_its_line(write, old, new, message):
    with pytest.raises(ConfigError, match=message):
        load_config(write(EXAMPLE.replace(old, new)))


def test_another_encoding_is_named(write):
    with pytest.raises(ConfigError, match="save it as UTF-8"):
        load_config(write(EXAMPLE.encode("utf-16")))


@pytest.mark.parametrize(
    "text",
    [
        "#" * (MAX_CONFIG_BYTES + 1),
        "".join(f"[cameras.c{n}]\nsource = 0\n" for n in range(MAX_CAMERAS + 1)),
        EXAMPLE + "".join(f"zones.z{n}.points = {TRIANGLE}\n" for n in range(MAX_AREAS)),
    ],
    ids=["size", "cameras", "zones"],
)
def test_limits_are_enforced(write, text):
    with pytest.raises(ConfigError, match="limit"):
        load_config(write(text))


def test_spellings_with_one_meaning_are_taken():
    config = parse_config(
        '[mqtt]\nurl = "mqtt://b"\nprotocol = 5\n[cameras.a]\nsource = 0\nsize = "640x480"'
    )
    camera = config.cameras["a"]
    assert (config.mqtt.protocol, camera.kind, camera.size) == ("5", "usb", (640, 480))
    assert load_camera(None, source="PiCamera:1")[1].kind == "picamera"


def test_flags_beat_the_file(write):
    settings = ["sensitivity=7", "name=12", "mqtt.password=0123", f"zones.b.points={TRIANGLE}"]
    config = load_config(write(EXAMPLE), mqtt="mqtt://other", detector="cpb", settings=settings)
    porch = config.cameras["porch"]
    assert (config.mqtt.url, config.mqtt.password) == ("mqtt://other", "0123")
    assert (porch.sensitivity, porch.name, porch.detector) == (7, "12", "cpb")
    assert list(porch.zones) == ["gate", "b"]


def test_a_source_flag_keeps_the_only_cameras_settings(write):
    path = write(EXAMPLE)
    assert load_config(path, source="a.mp4").cameras["camera"].sensitivity == 60
    assert load_config(path, source="a.mp4", camera="porch").cameras["porch"].source == "a.mp4"


def test_one_of_several_cameras_must_be_chosen(write):
    path = write(EXAMPLE + "[cameras.yard]\nsource = 1\n")
    assert list(load_config(path, camera="yard").cameras) == ["yard"]
    with pytest.raises(ConfigError, match="--camera: porch, yard"):
        load_camera(path, source="a.mp4")
    with pytest.raises(ConfigError, match="did you mean yard"):
        load_config(path, camera="yrad")


def test_a_password_is_not_offered_to_another_host(write):
    path = write('[cameras.a]\nsource = "rtsp://one/main"\npassword = "x"')
    assert load_camera(path, source="rtsp://one/sub")[1].password == "x"
    assert load_camera(path, source="rtsp://two/main")[1].password is None


def test_paths_are_relative_to_the_file(write, tmp_path):
    (tmp_path / "secret").write_bytes("\ufeff p@ss \r\n".encode())
    path = write('[cameras.a]\nsource = "a.mp4"\npassword_file = "secret"')
    camera = load_config(path).cameras["a"]
    assert camera.source == str(tmp_path / "a.mp4")
    assert read_login(camera) == (None, " p@ss ")


def test_a_password_file_may_name_a_systemd_credential(write, tmp_path, monkeypatch):
    (tmp_path / "credentials").mkdir()
    (tmp_path / "credentials/broker").write_text("x\n")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path / "credentials"))
    path = write('[mqtt]\nurl = "mqtt://pi%40home@b"\npassword_file = "broker"')
    assert read_login(load_config(path).mqtt) == ("pi@home", "x")


def test_no_password_in_a_url_is_ever_shown():
    rng = random.Random(0)
    for _ in range(2000):
        parts = [rng.choice(["", "4711", "sEcReT"]) + rng.choice("@#%/:?[] a") for _ in range(3)]
        url = f"rtsp://admin:{''.join(parts)}sEcReT@camera:554/live?token=sEcReT"
        try:
            said = repr(load_config(None, source=url))
        except ConfigError as error:
            said = str(error)
        assert "secret" not in (said + shown(url)).lower(), url
        assert "4711" not in said + shown(url), url


@pytest.mark.parametrize("start", ["", "rtsp:/", "rtsp//", "rtsp:"])
def test_a_mistyped_url_hides_its_password_too(start):
    assert shown(f"{start}admin:p@ss@camera/live") == "…@camera/live"


def test_damaged_files_load_or_give_one_line():
    rng = random.Random(0)
    pieces = [*"[]{}=.,\"'#\n\0-", "1e999", "true", "[[", "cameras", "zones", "preset"]
    refused = 0
    for _ in range(1500):
        at = rng.randrange(len(EXAMPLE))
        text = EXAMPLE[:at] + rng.choice(pieces) + EXAMPLE[at + rng.randrange(6) :]
        try:
            parse_config(text)
        except ConfigError as error:
            refused += 1
            assert "\n" not in str(error)
    assert refused > 500
