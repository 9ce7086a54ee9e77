"""The real server on a real socket, in front of a stand-in for the daemon."""

import http.client
import json
import threading
from base64 import b64encode
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pytest

from edge.config.load import load_config
from edge.config.model import Web
from edge.outputs.media import MediaStore
from edge.rules.step import Step
from edge.sources.frame import Frame
from edge.web.server import Page

CONFIG = """# my house
[mqtt]
url = "mqtt://user:broker-secret@broker.test"

[cameras.porch]
name = "Front <b>porch</b>"
source = "rtsp://admin:camera-secret@camera.test/token-secret"
sensitivity = 40  # windy

[cameras.yard]
source = "0"
password = "yard-secret"
"""


class StandIn:
    def __init__(self, folder):
        self.config_path = folder / "config.toml"
        self.config_path.write_text(CONFIG)
        self.flags = {}
        self.reload()
        self.media = MediaStore(folder / "media", self.config.media)
        self.messages, self.overrides = [], {}
        self.time_s, self.pictures_made = 1.0, 0
        self.picture = np.full((1080, 1920, 3), 90, np.uint8)

    def _full(self):
        self.pictures_made += 1
        return self.picture

    def latest(self, camera):
        mask, box = np.zeros((90, 160), np.uint8), (np.float32(0.5), 0.25, 0.1, 0.2)
        step = Step(
            self.time_s, (), False, frozenset(), mask, (), (box,), 0.5, "none", (), False, 0
        )
        return Frame(self.time_s, None, self._full), step

    def activity(self, camera):
        return [(0.5, 0.25), (1.0, 0.5)]

    def health(self):
        return {"cameras": {}, "broker": None}

    def recent_events(self, limit):
        return self.messages

    def sensitivity(self, camera):
        return self.overrides.get(camera, self.config.cameras[camera].sensitivity)

    def forget_sensitivity(self, camera):
        self.overrides.pop(camera, None)

    def preview(self, config):
        self.config = config

    def reload(self):
        self.config = load_config(self.config_path, **self.flags)


class Client:
    def __init__(self, port):
        self.port = port

    def __call__(self, path, method="GET", body=None, login=None, **headers):
        if body is not None:
            headers = {"Content-Type": "application/json"} | headers
            body = body if isinstance(body, bytes) else json.dumps(body)
        if login is not None:
            headers["Authorization"] = "Basic " + b64encode(f"anyone:{login}".encode()).decode()
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        connection.request(method, path, body, headers)
        answer = connection.getresponse()
        body = answer.read()
        connection.close()
        data = json.loads(body) if answer.headers["Content-Type"] == "application/json" else None
        return SimpleNamespace(status=answer.status, headers=answer.headers, body=body, json=data)


@pytest.fixture
def backend(tmp_path):
    return StandIn(tmp_path)


@pytest.fixture
def serve(backend):
    running = []

    def start(listen="127.0.0.1:0", **settings):
        page = Page(Web(listen=listen, **settings), backend)
        running.append((page, threading.Thread(target=page.run, daemon=True)))
        running[-1][1].start()
        return Client(urlsplit(page.url).port)

    yield start
    for page, thread in running:
        page.stop()
        thread.join(30)
        assert not thread.is_alive()


@pytest.fixture
def ask(serve):
    return serve()
