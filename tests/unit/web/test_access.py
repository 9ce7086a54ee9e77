import socket
import threading
from urllib.parse import urlsplit

import pytest

from edge.config.model import Web
from edge.errors import ConfigError, EdgeMotionError
from edge.web import access
from edge.web.server import Page

READS = ["/", "/static/main.js", "/api/status", "/api/cameras/porch/live"]
READS += ["/api/cameras/porch/events"]
WRITES = [("/api/cameras/porch", "PATCH"), ("/api/save", "POST"), ("/api/discard", "POST")]


def statuses(ask, **options):
    reads = {ask(path, **options).status for path in READS}
    return reads | {ask(*write, {}, **options).status for write in WRITES}


def test_loopback_needs_no_password(ask):
    assert statuses(ask) == {200}


@pytest.mark.parametrize(
    "settings",
    [
        {"listen": "0.0.0.0:0"},
        {"listen": "[::]:0"},
        {"listen": "0.0.0.0:0", "password": ""},
        {"listen": "127.0.0.1:0", "hosts": ("proxy.test",)},
    ],
)
def test_any_other_address_refuses_to_start_without_one(backend, settings):
    with pytest.raises(ConfigError, match="needs a password"):
        Page(Web(**settings), backend)


def test_an_empty_password_file_is_no_password(backend, tmp_path):
    (tmp_path / "password").write_bytes(b"\r\n")
    with pytest.raises(ConfigError, match="needs a password"):
        Page(Web(listen="0.0.0.0:0", password_file=str(tmp_path / "password")), backend)


def test_a_taken_port_is_explained(backend, ask):
    with pytest.raises(EdgeMotionError, match="already in use; choose another"):
        Page(Web(listen=f"127.0.0.1:{ask.port}"), backend)


def test_the_password_guards_every_address(serve, backend):
    ask = serve(password="pä:ss")
    assert statuses(ask) == statuses(ask, login="pä:s") == {401}
    assert ask("/", Authorization="Basic ???").headers["WWW-Authenticate"].startswith("Basic")
    assert backend.pictures_made == 0
    assert statuses(ask, login="pä:ss") == {200}


def test_guessing_is_locked_out_for_a_while(serve, monkeypatch):
    ask = serve(password="right")
    assert {ask("/", login=n).status for n in range(access.MAX_GUESSES)} == {401}
    assert ask("/", login="right").status == 429
    monkeypatch.setattr(access, "_LOCK_OUT_S", 0)
    assert ask("/", login="right").status == 200


@pytest.mark.parametrize(
    "host", ["other.test", "localhost.other.test", "other.test@localhost", "192.0.2.1:80", ""]
)
def test_a_foreign_host_is_refused(ask, host):
    assert statuses(ask, Host=host) <= {400, 403}


@pytest.mark.parametrize("host", ["localhost:9000", "LOCALHOST", "[::1]:80", "127.0.0.1"])
def test_a_tunnel_may_use_any_loopback_name_and_port(ask, host):
    assert statuses(ask, Host=host, Origin=f"http://{host}") == {200}


def test_on_the_network_it_answers_to_its_own_names_only(serve):
    ask = serve("0.0.0.0:0", password="right", hosts=("Porch.test",))
    for host in (socket.gethostname(), f"{socket.gethostname()}.local:80", "porch.test"):
        assert ask("/", login="right", Host=host, Origin=f"https://{host}").status == 200
    for host in ("other.test", "192.0.2.1"):
        assert ask("/", login="right", Host=host).status == 403


@pytest.mark.parametrize("origin", ["http://other.test", "null", "http://127.0.0.1:1", ""])
def test_a_foreign_origin_is_refused(ask, origin):
    assert statuses(ask, Origin=origin) == {403}


def test_a_form_cannot_write(ask):
    assert {ask(*write, {}, **{"Content-Type": "text/plain"}).status for write in WRITES} == {415}


def test_every_answer_forbids_foreign_content_and_framing(ask):
    for answer in (ask("/"), ask("/api/status"), ask("/missing"), ask("/", Host="other.test")):
        policy = answer.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert answer.headers["Cross-Origin-Resource-Policy"] == "same-origin"


def test_an_error_that_repeats_the_request_is_plain_text(ask):
    answer = ask("/%3Cb%3E")
    assert (answer.status, answer.headers.get_content_type()) == (404, "text/plain")
    assert answer.headers["X-Content-Type-Options"] == "nosniff"


def test_no_password_or_address_reaches_the_browser(ask, backend):
    answers = [ask(path) for path in READS] + [ask(*write, {"min_area": 0.1}) for write in WRITES]
    ask("/api/cameras/porch", "PATCH", {"sensitivity": 3})
    backend.config_path.write_text('[mqtt]\npassword = "broker-secret')
    answers += [ask("/api/save", "POST", {}), ask("/api/cameras/yard", "PATCH", {"zones": 1})]
    said = b"".join(answer.body for answer in answers)
    assert b"Front <b>porch</b>" in said and b"not valid TOML" in said
    assert b"secret" not in said and b".test" not in said


def test_a_long_body_is_refused_before_it_is_sent(ask):
    assert ask("/api/cameras/porch", "PATCH", **{"Content-Length": str(2**21)}).status == 413


def test_the_port_is_free_as_soon_as_the_page_has_stopped(backend):
    listen = "127.0.0.1:0"
    for _ in range(3):
        page = Page(Web(listen=listen), backend)
        threading.Thread(target=page.run, daemon=True).start()
        assert listen in ("127.0.0.1:0", urlsplit(page.url).netloc)
        listen = urlsplit(page.url).netloc
        page.stop()
