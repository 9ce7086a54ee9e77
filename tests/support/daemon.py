"""The real `edge-motion run`, as a child process."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.mosquitto import wait_until

EDGE_MOTION = [sys.executable, "-m", "edge"]
DEVICE = "test"


def edge_motion(*arguments, **options):
    """Run a command to its end."""
    return subprocess.run(
        [*EDGE_MOTION, *map(str, arguments)],
        **{"capture_output": True, "text": True, "timeout": 180} | options,
    )


class Daemon:
    """`with Daemon(folder, "--source", clip) as daemon`. Its device id is DEVICE.

    State goes in folder/state, so a second Daemon on the same folder is a restart.
    """

    def __init__(self, folder, *arguments, env=None, command=EDGE_MOTION):
        self.state_dir = Path(folder, "state")
        output = Path(tempfile.mkdtemp(dir=folder, prefix="output-"))
        self._stdout, self._stderr = output / "stdout", output / "stderr"
        with self._stdout.open("w") as stdout, self._stderr.open("w") as stderr:
            self.process = subprocess.Popen(
                [*command, "run", "--state-dir", self.state_dir, *map(str, arguments)],
                stdout=stdout,
                stderr=stderr,
                env=os.environ | {"EDGE_MOTION_DEVICE_ID": DEVICE} | (env or {}),
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        print(self.log)  # pytest shows it if the test failed

    @property
    def log(self):
        return self._stderr.read_text()

    @property
    def printed(self):
        """The events that a daemon with no broker has printed."""
        return [json.loads(line) for line in self._stdout.read_text().split("\n")[:-1]]

    def wait_for_log(self, text, timeout_s=60):
        wait_until(lambda: text in self.log, f"{text!r} in the log", timeout_s)

    def wait(self, timeout_s=60):
        return self.process.wait(timeout_s)

    def reload(self):
        self.process.send_signal(signal.SIGHUP)

    def stop(self):
        """Send SIGTERM and return the exit status."""
        self.process.terminate()
        return self.wait()

    def kill(self):
        self.process.kill()
        self.process.wait()
