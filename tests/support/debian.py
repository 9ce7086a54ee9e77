"""Clean Debian trees to run the installer in. They need root, and change nothing outside."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.checkout import CHECKOUT, copy_checkout
from tests.support.mosquitto import wait_until

PACKAGING = CHECKOUT / "packaging"
CACHE = CHECKOUT / ".tools/debian"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"

# binfmt_misc's pattern for a 32-bit ARM executable.
_ARM_ELF = r"\x7fELF\x01\x01\x01" + r"\x00" * 9 + r"\x02\x00\x28\x00"
_ARM_ELF_MASK = r"\xff" * 7 + r"\x00" + r"\xff" * 8 + r"\xfe\xff\xff\xff"


class Tree:
    """A root file system, with a copy of the checkout in /src, and a way to run commands in it."""

    def __init__(self, root, enter):
        self.root, self._enter = root, enter

    def __truediv__(self, path):
        return self.root / path.lstrip("/")

    def attempt(self, script):
        environment = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "HOME": "/root"}
        done = subprocess.run(
            [*map(str, self._enter), "sh", "-ec", script],
            env=environment | _pip_settings(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return done.returncode, done.stdout.strip()

    def run(self, script):
        status, output = self.attempt(script)
        assert status == 0, f"{script}\n{output}"
        return output

    def has_package(self, name):
        return "ok installed" in self.attempt(f"dpkg-query --status {name}")[1]


@contextmanager
def booted(suite, folder):
    """A tree under its own systemd. It shares this machine's network, and so its loopback."""
    need_packages("systemd-container")
    root = _unpack(suite, _native_architecture(), folder, enter=[])
    mounts = (line.split() for line in Path("/proc/mounts").read_text().splitlines())
    hierarchy = next(mount[1] for mount in mounts if mount[2] == "cgroup2")
    cgroup = Path(tempfile.mkdtemp(prefix="edge-motion-test-", dir=hierarchy))
    # nspawn wants a host that runs systemd. These namespaces look enough like one.
    boot = """
        mount -t cgroup2 none /sys/fs/cgroup
        mount -t tmpfs none /run
        exec systemd-nspawn --quiet --boot --register=no --keep-unit --console=read-only \
            --link-journal=no --timezone=off --resolv-conf=copy-host --directory "$0"
    """
    join = ["sh", "-ec", 'echo $$ >"$0/cgroup.procs"; exec "$@"', cgroup]
    unshare = ["unshare", "--mount", "--cgroup", "--pid", "--fork", "--mount-proc", "--kill-child"]
    console = folder / "console.log"
    with console.open("w") as log:
        process = subprocess.Popen(
            [*join, *unshare, "sh", "-ec", boot, root],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    try:
        (init,) = wait_until(
            lambda: [
                pid
                for members in cgroup.glob("*/init.scope/cgroup.procs")
                for pid in members.read_text().split()[:1]
            ],
            f"systemd to start (see {console})",
        )
        tree = Tree(root, ["nsenter", "--target", init, "-m", "-u", "-i", "-p", "--root", "--wd"])
        wait_until(
            lambda: tree.attempt("systemctl is-system-running")[1] in ("running", "degraded"),
            f"the boot to end (see {console})",
        )
        yield tree
    finally:
        process.send_signal(signal.SIGKILL)
        process.wait()
        wait_until(lambda: "populated 0" in (cgroup / "cgroup.events").read_text())
        for child, _, _ in os.walk(cgroup, topdown=False):
            Path(child).rmdir()
        shutil.rmtree(root)


@contextmanager
def emulated_armhf(suite, folder, cpu_features):
    """A 32-bit ARM chroot. Linux 6.7 and later keep its binfmt_misc rule in a user namespace."""
    qemu = CACHE / "qemu/usr/bin/qemu-arm-static"
    if not qemu.exists():
        fetch = [PACKAGING / "sysroot.sh", _native_architecture(), "bookworm", CACHE / "qemu"]
        subprocess.run([*fetch, "qemu-user-static"], check=True)
    holder = ["unshare", "--user", "--mount", "sh", "-c", "echo; read -r never"]
    with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as namespace:
        namespace.stdout.readline()
        for ids in ("uid_map", "gid_map"):
            Path(f"/proc/{namespace.pid}/{ids}").write_text("0 0 65536")
        enter = ["nsenter", "--target", str(namespace.pid), "--user", "--mount"]

        def inside(script, *arguments):
            subprocess.run([*enter, "sh", "-ec", script, *arguments], check=True)

        (folder / "binfmt").mkdir()
        rule = f":arm:M::{_ARM_ELF}:{_ARM_ELF_MASK}:{qemu}:F"
        inside(
            'mount -t binfmt_misc none "$0"; printf %s "$1" >"$0/register"', folder / "binfmt", rule
        )
        root = _unpack(suite, "armhf", folder, enter)
        (folder / "cpuinfo").write_text(f"Features\t: {cpu_features}\n")
        inside('mount --rbind /dev "$0/dev"; mount --rbind /proc "$0/proc"', root)
        inside('mount --bind "$1" "$0/proc/cpuinfo"', root, folder / "cpuinfo")
        yield Tree(root, [*enter, "chroot", root])
    shutil.rmtree(root)


def need_packages(*names):
    subprocess.run([PACKAGING / "need-packages.sh", *names], check=True)


def _unpack(suite, architecture, folder, enter):
    archive = CACHE / f"{suite}-{architecture}.tar"
    if not archive.exists():
        need_packages("mmdebstrap", "debian-archive-keyring")
        CACHE.mkdir(parents=True, exist_ok=True)
        mirror = subprocess.check_output([PACKAGING / "debian-mirror.sh"], text=True).strip()
        partial = archive.with_suffix(".partial.tar")
        options = ["--quiet", "--mode=root", "--variant=apt", "--skip=check/qemu"]
        options += [f"--architectures={architecture}", "--include=systemd-sysv,dbus"]
        source = f"deb [signed-by={KEYRING}] {mirror} {suite} main"
        subprocess.run([*enter, "mmdebstrap", *options, suite, partial, source], check=True)
        partial.rename(archive)
    root = folder / "root"
    root.mkdir(mode=0o755)
    subprocess.run(
        ["tar", "--extract", "--file", archive, "--numeric-owner", "-C", root], check=True
    )
    # The tree trusts what this machine trusts, so that a proxy or private index works there too.
    shutil.copytree(
        "/usr/local/share/ca-certificates",
        root / "usr/local/share/ca-certificates",
        dirs_exist_ok=True,
    )
    copy_checkout(root / "src")
    return root


def _pip_settings():
    wanted = ("PIP_INDEX_URL", "PIP_DEFAULT_TIMEOUT", "http_proxy", "https_proxy", "no_proxy")
    return {name: os.environ[name] for name in wanted if name in os.environ}


def _native_architecture():
    return subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
