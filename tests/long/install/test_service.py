"""The life of the service in a clean Debian tree, under real systemd.

The tests of one release are steps of one story, and run in order.
"""

import json
import shlex
import subprocess
import sys
import zipfile
from itertools import cycle, islice
from types import SimpleNamespace
from urllib.request import Request, urlopen

import cv2
import pytest

from edge.scenes import make_scene
from tests.support.debian import booted
from tests.support.mosquitto import Mosquitto, free_port, wait_until

CONFIG = "/etc/edge-motion/config.toml"
JOURNAL = "journalctl --no-pager --output cat --unit edge-motion"
PYTHON = "/opt/edge-motion/current/bin/python"
PASSWORD = "p@ss 'word' #%$"
STATUS = "edge-motion/+/status"
NUMPY = {"bookworm": "1.24.2", "trixie": "2.2.4"}


@pytest.fixture(scope="module", params=NUMPY)
def board(request, root, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    with booted(request.param, folder) as tree, Mosquitto(folder, users={"pi": PASSWORD}) as broker:
        write_visits(tree / "/srv/porch.avi")
        yield SimpleNamespace(
            suite=request.param, tree=tree, run=tree.run, broker=broker, heard=broker.subscribe()
        )


def write_visits(path, minutes=30, fps=5, size=(160, 120)):
    frames = [image for _, image in make_scene("demo", size=size, fps=fps).frames()]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), fps, size)
    for frame in islice(cycle(frames + frames[::-1]), minutes * 60 * fps):
        writer.write(frame)
    writer.release()


def offer_picamera2(tree):
    """Debian has none. Like Raspberry Pi's, this one loads a simplejpeg that numpy 2 breaks."""
    package = tree / "/srv/apt/package"
    site = package / "usr/lib/python3/dist-packages"
    fetch = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
    fetch += ["--only-binary=:all:", "--python-version=3.11", "--target", site]
    subprocess.run([*fetch, "simplejpeg==1.7.2"], check=True)
    (site / "picamera2.py").write_text(
        "import simplejpeg\nclass Picamera2:\n    global_camera_info = list\n"
    )
    control = "Package: python3-picamera2\nVersion: 1\nArchitecture: all\nDepends: python3-numpy\n"
    (package / "DEBIAN").mkdir()
    (package / "DEBIAN/control").write_text(f"{control}Maintainer: none\nDescription: fake\n")
    tree.run("""
        cd /srv/apt
        dpkg-deb --build package picamera2.deb
        { cat package/DEBIAN/control; echo "Filename: ./picamera2.deb"
          echo "SHA256: $(sha256sum picamera2.deb | cut -c -64)"
          echo "Size: $(stat -c %s picamera2.deb)"; } >Packages
        echo "deb [trusted=yes] file:/srv/apt ./" >/etc/apt/sources.list.d/picamera2.list
    """)


def offer_wheel(tree, wheel, additions=None):
    """A copy of the wheel in the tree, with text added to some of its files."""
    with zipfile.ZipFile(wheel) as old, zipfile.ZipFile(tree / f"/root/{wheel.name}", "w") as new:
        for entry in old.infolist():
            added = (additions or {}).get(entry.filename, "")
            new.writestr(entry, old.read(entry) + added.encode())
    return f"/root/{wheel.name}"


def main_pid(board):
    return board.run("systemctl show --value --property MainPID edge-motion")


def release(board):
    """The version that the running process belongs to."""
    return board.run(f"cut -d / -f 4 /proc/{main_pid(board)}/cmdline")


def assert_publishes(board):
    board.heard.wait_for_latest(STATUS, "online")
    board.heard.clear()
    board.heard.wait_for("edge-motion/+/porch/event", timeout_s=90)
    assert "online" in [
        text for topic, text in board.broker.retained().items() if topic.endswith("/status")
    ]
    board.heard = board.broker.subscribe()


def reload(board, expected):
    count = board.run(JOURNAL).count(expected)
    board.run("systemctl reload edge-motion")
    wait_until(lambda: board.run(JOURNAL).count(expected) > count, f"{expected!r} in the log")


def test_installs_and_holds_the_systems_numpy(board, wheel):
    """On Bookworm it compiles. On Trixie it is given a wheel, and installs no compiler."""
    if board.suite == "bookworm":
        offer_picamera2(board.tree)
        before = board.run("find /src | sort")
        output = board.run("/src/install.sh")
        assert board.run("find /src | sort") == before
        board.run(f"{PYTHON} -c 'import cv2, av, picamera2'")
    else:
        output = board.run(f"umask 077; /src/install.sh {offer_wheel(board.tree, wheel)}")
        assert not board.tree.has_package("gcc")
    print(output)

    assert "next: sudo edge-motion setup" in output
    numpy = board.run(f"{PYTHON} -c 'import numpy; print(numpy.__version__, numpy.__file__)'")
    assert numpy.startswith(f"{NUMPY[board.suite]} /usr/lib/python3/dist-packages/")
    assert board.run("find /usr/local/lib -path '*-packages/*'") == ""
    assert board.run("systemctl is-enabled edge-motion") == "enabled"


def test_the_unit_is_clean_and_hardened(board):
    assert board.run("systemd-analyze verify --recursive-errors=no edge-motion.service") == ""
    print(board.run("systemd-analyze security --threshold=20 edge-motion").splitlines()[-1])


def test_setup_tests_with_the_services_rights_and_inside_its_sandbox(board):
    for clip, cause in (("/srv/private.avi", "denied"), ("/home/porch.avi", "cannot see")):
        board.run(f"install --mode {600 if 'private' in clip else 644} /srv/porch.avi {clip}")
        status, output = board.tree.attempt(f"edge-motion setup --yes --source {clip}")
        assert status == 1 and cause in output


def test_setup_starts_it_and_it_publishes(board):
    login = f"--mqtt {board.broker.url} --mqtt-username pi --mqtt-password {shlex.quote(PASSWORD)}"
    print(board.run(f"edge-motion setup --source /srv/porch.avi --name Porch {login}"))

    assert_publishes(board)
    assert board.run(f"stat -c %U /proc/{main_pid(board)}") == "edge-motion"
    assert board.run(f"stat -c '%U %a' {CONFIG}") == "edge-motion 600"
    print(board.run("edge-motion doctor"))
    assert "porch" in board.run("edge-motion events")


def test_reload_applies_a_change_and_outlives_a_mistake(board):
    pid = main_pid(board)
    board.run(f"sed -i 's/sensitivity = 50/sensitivity = 600/' {CONFIG}")
    reload(board, "keeping the old config")
    board.run(f"sed -i 's/sensitivity = 600/sensitivity = 60/' {CONFIG}")
    reload(board, "reloaded the config")

    board.heard.wait_for_latest("edge-motion/+/porch/sensitivity", "60")
    assert main_pid(board) == pid


def test_the_page_replaces_the_config_from_inside_the_sandbox(board):
    address = f"127.0.0.1:{free_port()}"
    board.run(f"printf '\\n[web]\\nlisten = \"{address}\"\\n' >>{CONFIG}")
    reload(board, "the set-up page is at")
    inode = (board.tree / CONFIG).stat().st_ino

    for method, path, body in (
        ("PATCH", "cameras/porch", {"sensitivity": 55}),
        ("POST", "save", {}),
    ):
        data, headers = json.dumps(body).encode(), {"Content-Type": "application/json"}
        urlopen(Request(f"http://{address}/api/{path}", data, headers, method=method)).close()

    assert "sensitivity = 55  # 1 to 100" in (board.tree / CONFIG).read_text()
    assert (board.tree / CONFIG).stat().st_ino != inode
    assert board.run(f"stat -c '%U %a' {CONFIG}") == "edge-motion 600"


def test_the_password_can_be_a_systemd_credential(board):
    (board.tree / "/root/secret").write_text(PASSWORD + "\n")
    board.run(f"""
        mkdir /etc/systemd/system/edge-motion.service.d
        printf '[Service]\\nLoadCredential=mqtt-password:/root/secret\\n' \
            >/etc/systemd/system/edge-motion.service.d/override.conf
        sed -i 's/^password = .*/password_file = "mqtt-password"/' {CONFIG}
        systemctl daemon-reload
        systemctl restart edge-motion
    """)

    assert_publishes(board)
    assert "ok      broker" in board.run("edge-motion doctor")
    assert "p@ss" not in board.run(JOURNAL)


def test_the_watchdog_restarts_it_when_frozen(board):
    frozen = main_pid(board)
    assert frozen != "0"  # to kill, that means the whole process group
    assert "Watchdog timeout" not in board.run(JOURNAL)
    board.run(f"kill -STOP {frozen}")

    wait_until(lambda: main_pid(board) not in ("0", frozen), "a new process", 120)
    assert "Watchdog timeout" in board.run(JOURNAL)
    assert_publishes(board)


def test_an_upgrade_keeps_config_and_data(board, wheel):
    config, old = (board.tree / CONFIG).read_text(), release(board)
    event = board.heard.wait_for_events(1)[0]["id"]
    newer = offer_wheel(board.tree, wheel, {"edge/__init__.py": "\nNEWER = True\n"})
    print(board.run(f"/src/install.sh {newer}"))

    board.run(f"{PYTHON} -c 'from edge import NEWER'")
    assert release(board) != old
    assert board.run("ls /opt/edge-motion").split() == ["current", release(board)]
    assert (board.tree / CONFIG).read_text() == config
    assert event in board.run("edge-motion events --json")
    assert_publishes(board)


@pytest.mark.parametrize(
    ("additions", "interrupts"),
    [
        ({"edge/daemon/service.py": "\nimport no_such_library\n"}, False),
        ({"edge/daemon/service.py": "\nDaemon.run = None\n"}, True),
        ({"edge/daemon/service.py": "\nDaemon._publish_health = None\n"}, True),
    ],
    ids=["does not load", "does not start", "dies after starting"],
)
def test_a_failed_upgrade_leaves_the_old_version_running(board, wheel, additions, interrupts):
    old, pid = release(board), main_pid(board)
    status, output = board.tree.attempt(
        f"/src/install.sh {offer_wheel(board.tree, wheel, additions)}"
    )

    assert status != 0 and "the old version stays in use" in output
    assert release(board) == old
    assert (main_pid(board) != pid) == interrupts
    assert board.run("ls /opt/edge-motion").split() == ["current", old]
    assert_publishes(board)


def test_a_jetson_gets_the_drop_in_and_a_venv_apart(board, wheel):
    board.run("touch /etc/nv_tegra_release; sed -i 's/^ID=.*/ID=ubuntu/' /usr/lib/os-release")
    board.run(f"/src/install.sh {offer_wheel(board.tree, wheel)}")

    assert board.run(f"{PYTHON} -c 'import numpy; print(numpy.__file__)'").startswith("/opt/")
    assert board.run("python3 -c 'import numpy; print(numpy.__version__)'") == NUMPY[board.suite]
    board.run(f"touch /tmp/argus_socket; test -e /proc/{main_pid(board)}/root/tmp/argus_socket")
    test_the_unit_is_clean_and_hardened(board)
    assert_publishes(board)


def test_it_stops_cleanly_and_stays_down_on_a_wrong_config(board):
    board.run("systemctl stop edge-motion")
    board.heard.wait_for_latest(STATUS, "offline")
    assert board.run("systemctl show --value --property Result edge-motion") == "success"

    board.run(f"echo nonsense >>{CONFIG}")
    assert board.tree.attempt("systemctl start edge-motion")[0] != 0
    assert board.run("systemctl show --value --property SubState edge-motion") == "failed"


def test_uninstall_keeps_config_and_data_and_purge_does_not(board):
    def left():
        places = "/etc /opt /usr/local /var/lib"
        return set(board.run(f"find {places} -maxdepth 5 -name 'edge-motion*' -prune").split())

    board.run(f"sed -i /nonsense/d {CONFIG}; systemctl start edge-motion")
    pid = main_pid(board)
    board.run("/src/install.sh --uninstall")
    board.run(f"test ! -e /proc/{pid}; test -s {CONFIG}")
    override = "/etc/systemd/system/edge-motion.service.d"
    assert left() == {"/etc/edge-motion", "/var/lib/edge-motion", override}

    board.run("/src/install.sh --purge")
    assert left() == set()
    assert "edge-motion" not in board.run("cat /etc/passwd /etc/group")
