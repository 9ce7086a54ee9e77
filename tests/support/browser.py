"""Headless Chromium on the set-up page, worked by a mouse or a finger."""

import os
import shutil
from contextlib import contextmanager

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.by import By

from tests.support.mosquitto import wait_until

_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
_FLAGS += ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
_FLAGS += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--hide-scrollbars"]


@contextmanager
def open_browser(*, phone=False):
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert program and driver, "Chromium is missing; run tests/system/install-programs.sh"
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in _FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    width, height = (390, 844) if phone else (1280, 900)
    screen = {"width": width, "height": height, "pixelRatio": 1, "touch": phone, "mobile": phone}
    options.add_experimental_option("mobileEmulation", {"deviceMetrics": screen})
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield Browser(chrome, "touch" if phone else "mouse")


class Browser:
    """Places on the picture are fractions of it."""

    def __init__(self, chrome, pointer):
        self.chrome = chrome
        self._pointer = pointer

    def open(self, url):
        self.chrome.get(url)
        self.find("#stage:not(.stale) #picture[width]")
        wait_until(lambda: self.text("#state") not in ("Connecting", "Starting"))

    def all(self, selector):
        return self.chrome.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector):
        return wait_until(lambda: self.all(selector), selector)[0]

    def text(self, selector):
        return self.read(selector, "textContent")

    def read(self, selector, name):
        """A property, read in one step, since the page replaces elements at any time."""
        script = "return document.querySelector(arguments[0])?.[arguments[1]]"
        return self.chrome.execute_script(script, selector, name)

    def wait_for_text(self, selector, text):
        wait_until(lambda: text in (self.text(selector) or ""), f"{text!r} in {selector}")

    def click(self, selector):
        def clicked():
            try:
                element = self.find(selector)
                return element.is_displayed() and not element.click()
            except StaleElementReferenceException:
                return False

        wait_until(clicked, selector)

    def drag(self, *places):
        """Press at the first place and let go at the last. With one place, it is a tap."""
        self._strokes([places])

    def tap(self, *places):
        self._strokes([[place] for place in places])

    def errors(self):
        """Script faults, and anything that the content policy blocked."""
        return [entry for entry in self.chrome.get_log("browser") if entry["source"] != "network"]

    def _strokes(self, strokes):
        self.chrome.execute_script("scrollTo(0, 0)")
        area = self.find("#picture").rect
        actions = ActionBuilder(self.chrome, PointerInput(self._pointer, self._pointer), duration=0)
        for stroke in strokes:
            for index, (x, y) in enumerate(stroke):
                actions.pointer_action.move_to_location(
                    round(area["x"] + x * area["width"]), round(area["y"] + y * area["height"])
                )
                if index == 0:
                    actions.pointer_action.pointer_down()
            actions.pointer_action.pointer_up()
        actions.perform()
