"""The page in a real browser, in front of the real daemon and Mosquitto."""

import re

import numpy as np
import pytest
from selenium.webdriver import Keys

from edge.config.load import load_config
from edge.demo.camera import looping_camera
from edge.scenes.actors import across, walker
from edge.scenes.nuisances import spider_web
from tests.support.browser import open_browser
from tests.support.daemon import DEVICE, Daemon
from tests.support.mosquitto import Mosquitto, wait_until
from tests.support.road import write_scene

PORCH = f"edge-motion/{DEVICE}/porch"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    """Somebody crosses the lawn every eight seconds."""
    clip = tmp_path_factory.mktemp("camera") / "visitor.mp4"
    write_scene(clip, walker(across((3, 7), 0.8)), seconds=8)
    with looping_camera(clip) as url:
        yield url


@pytest.fixture
def config(tmp_path, camera):
    (tmp_path / "config.toml").write_text(
        f'# The front of the house\n[cameras.porch]\nsource = "{camera}"\n'
        "off_delay_s = 1  # short\nsave_snapshots = true\nsave_clips = true\n"
    )
    return tmp_path / "config.toml"


def start(config, *flags):
    return Daemon(config.parent, "--config", config, "--web", "127.0.0.1:0", *flags)


def address(daemon):
    daemon.wait_for_log("page is at")
    return re.search(r"page is at (\S+)", daemon.log)[1]


def save(browser, config):
    """Return the cameras as the file now has them."""
    browser.click("#save")
    wait_until(lambda: browser.read("#unsaved", "hidden"), "the save")
    return load_config(config).cameras


def near(points):
    return pytest.approx(np.array(points), abs=0.012)


def test_a_drawn_zone_fires_and_outlives_a_restart(config, tmp_path):
    written = config.read_text()
    with Mosquitto(tmp_path) as broker, open_browser() as browser:
        heard = broker.subscribe()
        with start(config, "--mqtt", broker.url) as daemon:
            browser.open(address(daemon))
            for name, corners in (
                ("Sky", [(0.1, 0.05), (0.9, 0.2)]),
                ("Gate", [(0.3, 0.5), (0.7, 0.9)]),
            ):
                browser.click("#add-zone")
                browser.drag(*corners)
                browser.find("#areas .selected input").send_keys(
                    Keys.CONTROL, "a", Keys.NULL, name, Keys.ENTER
                )
            assert config.read_text() == written
            gate = save(browser, config)["porch"].zones["gate"]
            assert np.array(gate.points) == near([(0.3, 0.5), (0.7, 0.5), (0.7, 0.9), (0.3, 0.9)])
            assert config.read_text().startswith(written)

            heard.wait_for_latest(f"{PORCH}/zone/gate/motion", "OFF")
            heard.wait_for_latest(f"{PORCH}/zone/gate/motion", "ON")
            browser.wait_for_text("#why", "In Gate")
            browser.wait_for_text("#health", "connected")
            assert set(heard.texts(f"{PORCH}/zone/sky/motion")) == {"OFF"}
            assert f"{PORCH}/zone/zone/motion" not in broker.retained()  # its name before Gate

            browser.wait_for_text("#events", "▶")
            wait_until(lambda: browser.read("#events img", "naturalWidth") == 320)
            browser.click("#events li:last-child button")
            wait_until(lambda: browser.read("#player video", "currentTime"))
            assert daemon.stop() == 0
            browser.wait_for_text("#state", "No connection")

        heard.clear()
        with start(config, "--mqtt", broker.url) as daemon:
            browser.open(address(daemon))
            assert browser.text("#shapes") == "SkyGate"
            heard.wait_for(f"{PORCH}/zone/gate/motion", "ON")
        assert browser.errors() == []


@pytest.mark.parametrize("phone", [False, True], ids=["mouse", "touch"])
def test_an_area_is_drawn_moved_reshaped_and_deleted(config, phone):
    def saved():
        return np.array(save(browser, config)["porch"].ignore["area"].points)

    with start(config) as daemon, open_browser(phone=phone) as browser:
        browser.open(address(daemon))
        assert browser.read("html", "scrollWidth") == (390 if phone else 1280)
        browser.click("#add-ignore")
        browser.tap((0.1, 0.1), (0.6, 0.1), (0.1, 0.6), (0.1, 0.1))
        assert saved() == near([(0.1, 0.1), (0.6, 0.1), (0.1, 0.6)])

        browser.drag((0.22, 0.22), (0.25, 0.3), (0.32, 0.42))
        assert saved() == near([(0.2, 0.3), (0.7, 0.3), (0.2, 0.8)])

        browser.tap((0.32, 0.42))
        browser.drag((0.7, 0.3), (0.8, 0.3))  # a corner
        browser.drag((0.5, 0.55), (0.8, 0.8))  # a side's middle, which becomes one
        assert saved() == near([(0.2, 0.3), (0.8, 0.3), (0.8, 0.8), (0.2, 0.8)])

        browser.tap((0.5, 0.5))
        browser.tap((0.2, 0.3), (0.2, 0.3))
        assert saved() == near([(0.8, 0.3), (0.8, 0.8), (0.2, 0.8)])

        browser.tap((0.65, 0.65))
        browser.click("#delete")
        assert save(browser, config)["porch"].ignore == {}
        assert browser.errors() == []


def test_settings_hold_at_once_for_one_camera_and_names_stay_text(config, camera, tmp_path):
    with config.open("a") as file:
        file.write(
            '[web]\nlisten = "127.0.0.1:0"\npassword = "open"\n'
            f'[cameras.yard]\nsource = "{camera}"\nname = "{MARKUP}"\n'
            f'zones.all = {{ name = "{MARKUP}", points = [[0, 0], [1, 0], [1, 1], [0, 1]] }}\n'
        )
    with (
        Mosquitto(tmp_path) as broker,
        start(config, "--mqtt", broker.url) as daemon,
        open_browser() as browser,
    ):
        heard, yard = broker.subscribe(), PORCH.replace("porch", "yard")
        browser.open(address(daemon).replace("//", "//me:open@"))
        browser.click("nav a:last-child")
        for place in ("nav", "#shapes", "#why", "#events"):
            browser.wait_for_text(place, MARKUP)
        assert not browser.all("img[src=x]")

        browser.find("#sensitivity").send_keys(Keys.RIGHT * 7)
        heard.wait_for_latest(f"{yard}/sensitivity", "57")
        browser.click("#discard")
        heard.wait_for_latest(f"{yard}/sensitivity", "50")
        browser.wait_for_text("#sensitivity-value", "50")
        assert set(heard.texts(f"{PORCH}/sensitivity")) == {"50"}

        browser.find("#min_area").send_keys(Keys.CONTROL, "a", Keys.NULL, "100", Keys.TAB)
        browser.wait_for_text("#notice", "must be below max_area")
        browser.wait_for_text("#health", "learned")
        browser.click("#detector option[value=cpb]")
        browser.wait_for_text("#health", "learning")
        cameras = save(browser, config)
        assert (cameras["porch"].detector, cameras["yard"].detector) == ("fusion", "cpb")
        assert browser.errors() == []


def test_with_no_file_it_says_why_it_cannot_save(camera, tmp_path):
    with (
        Daemon(tmp_path, "--source", camera, "--web", "127.0.0.1:0") as daemon,
        open_browser(phone=True) as browser,
    ):
        browser.open(address(daemon))
        browser.click("#add-zone")
        browser.drag((0.2, 0.2), (0.3, 0.5), (0.8, 0.9))
        browser.wait_for_text("#why", "In zone")
        browser.wait_for_text("#unsaved", "no config file")
        assert browser.read("#save", "disabled")


def test_it_offers_to_ignore_what_never_rests(config, camera, tmp_path):
    write_scene(tmp_path / "web.mp4", spider_web(), seconds=10)
    with looping_camera(tmp_path / "web.mp4") as url:
        config.write_text(config.read_text().replace(camera, url))
        with start(config) as daemon, open_browser() as browser:
            browser.open(address(daemon))
            browser.find("#found .restless")
            browser.wait_for_text("#offers", "left")
            browser.click("#offers button")
            xs, ys = np.transpose(save(browser, config)["porch"].ignore["restless"].points)
            assert xs.min() < xs.max() < 0.3 and ys.min() < ys.max() < 0.6  # the web's corner


def test_the_daemon_refuses_the_network_without_a_password(camera, tmp_path):
    with Daemon(tmp_path, "--source", camera, "--web", "0.0.0.0:0") as daemon:
        assert daemon.wait() == 2
        assert "needs a password" in daemon.log
