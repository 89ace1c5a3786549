"""Debian 12 with its own kernels and systemd, in QEMU with no network. The guest's user is an ordinary one."""

import base64
import hashlib
import json
import re
import shlex
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from uv import find_uv_bin

from netgauntlet.home import cache_dir
from netgauntlet.tether import Tethered
from scenarios.labs import image
from tests.support.commands import ROOT
from tests.support.waiting import until

KERNELS = {"6.1": "linux-image-amd64", "6.12": "linux-image-6.12-amd64"}
PACKAGES = "systemd-sysv udev dbus-user-session libpam-systemd login uidmap python3 procps iproute2 apparmor"
SCOPE = "systemd-run --quiet --user --scope"
TROUBLE = r"BUG:|WARNING: CPU|Oops|blocked for more than|waiting for \S+ to become free|table overflow"
LIBRARIES = "usr/local/lib/python3.11/dist-packages"
PORT = "/dev/virtio-ports/commands"
# Runs each line that comes from the host as root, and answers with a line.
LISTENER = f"""
import base64, json, subprocess
port = open("{PORT}", "r+b", buffering=0)
for line in open(port.fileno(), "rb", closefd=False):
    command, given = json.loads(line)
    done = subprocess.run(command, shell=True, input=base64.b64decode(given), stdout=-1, stderr=-2)
    answer = json.dumps([done.returncode, done.stdout.decode(errors="replace")]).encode() + b"\\n"
    while answer:
        answer = answer[port.write(answer):]
"""
# The kernel rewrites its receive path whenever the first socket asks for timestamps (option 29) or the last one
# closes. QEMU 7.2 may then run a stale breakpoint on the other core, and the guest panics with "Oops: int3".
KEEP_TIMESTAMPS = """import os, signal, socket
held = socket.socket(type=socket.SOCK_DGRAM)
held.setsockopt(socket.SOL_SOCKET, 29, 1)
os.fork() or signal.pause()
"""
FILES = {
    "usr/local/lib/listener.py": LISTENER,
    "etc/systemd/system/listener.service": (
        "[Unit]\nAfter=systemd-user-sessions.service systemd-logind.service\nStartLimitIntervalSec=0\n"
        "[Service]\nExecStart=/usr/bin/python3 /usr/local/lib/listener.py\nRestart=always\nRestartSec=1\n"
        "[Install]\nWantedBy=multi-user.target\n"
    ),
    "etc/hostname": "guest\n",
    "etc/hosts": "127.0.0.1 localhost guest\n",
    "etc/resolv.conf": "",
    "etc/fstab": "/dev/vda / ext4 defaults 0 0\n",
    f"{LIBRARIES}/project.pth": "/home/user/project\n",
}


class Guest:
    def __init__(self, channel, console):
        self.channel, self.console = channel, console

    def as_root(self, command, given=b""):
        self.channel.write(json.dumps([command, base64.b64encode(given).decode()]).encode() + b"\n")
        self.channel.flush()
        answer = self.channel.readline()
        assert answer, f"The guest has gone down. {self.console} says: {self.trouble()}"
        status, output = json.loads(answer)
        return subprocess.CompletedProcess(command, status, output)

    def run(self, command):
        """In a login session of the user's, as over SSH."""
        return self.as_root(f"su -l user -c {shlex.quote(f'cd project && {command}')}")

    def passes(self, command):
        done = self.run(command)
        assert done.returncode == 0, done.stdout
        return done.stdout

    def trouble(self):
        """The lines of the kernel's log that tell of any."""
        return [line for line in self.console.read_text().splitlines() if re.search(TROUBLE, line)]

    def copy_project(self):
        names = subprocess.check_output(["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT)
        archive = subprocess.check_output(["tar", "-cz", "--null", "-T-"], input=names, cwd=ROOT)
        done = self.as_root("su user -c 'mkdir -p ~/project && tar -xzC ~/project'", archive)
        assert done.returncode == 0, done.stdout


@contextmanager
def booted(kernel, folder, cores=2):
    """Nothing that the guest writes is kept, but for its serial console in `folder`."""
    system, console = _system(), folder / f"console-{kernel}.log"
    (vmlinuz,) = system.glob(f"vmlinuz-{kernel}.*")
    command = ["qemu-system-x86_64", "-accel", "tcg", "-cpu", "max"]
    command += ["-smp", str(cores), "-m", "6G", "-nic", "none", "-display", "none", "-no-reboot"]
    command += ["-kernel", vmlinuz, "-initrd", system / vmlinuz.name.replace("vmlinuz", "initrd.img")]
    command += ["-append", "root=/dev/vda rw console=ttyS0 panic=-1", "-serial", f"file:{console}"]
    command += ["-drive", f"file={system}/root.ext4,format=raw,if=virtio,snapshot=on"]
    command += [
        "-chardev",
        f"socket,id=commands,path={folder}/commands,server=on",
        "-device",
        "virtio-serial",
    ]
    command += ["-device", "virtserialport,chardev=commands,name=commands"]
    (folder / "commands").unlink(missing_ok=True)
    qemu = Tethered(list(map(str, command)))
    try:
        with socket.socket(socket.AF_UNIX) as link:
            until(lambda: qemu.exit_code is not None or not link.connect_ex(f"{folder}/commands"))
            until(lambda: console.exists() and b"guest login:" in console.read_bytes(), 900)
            guest = Guest(link.makefile("rwb"), console)
            assert guest.as_root("python3 >/dev/null 2>&1", KEEP_TIMESTAMPS.encode()).returncode == 0
            guest.copy_project()
            yield guest
    finally:
        qemu.stop()


def _system():
    """The disk and the kernels, which are built once for each set of packages."""
    base = image.ensure().layers[0]
    recipe = repr([KERNELS, PACKAGES, FILES, base.name, (ROOT / "requirements-dev.txt").read_text()])
    done = cache_dir() / f"guest-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}"
    if done.exists():
        return done
    with tempfile.TemporaryDirectory(dir=cache_dir()) as name:
        root, part = Path(name, "root"), Path(name, "part")
        packages = ",".join([*KERNELS.values(), *PACKAGES.split()])
        _run("mmdebstrap", "--quiet", "--variant=minbase", f"--include={packages}", image.SUITE, root)
        pinned = (
            "-r",
            ROOT / "requirements-dev.txt",
            f"--target={root / LIBRARIES}",
            "--python-version=3.11.2",
        )
        _run(find_uv_bin(), "pip", "install", "-q", "--link-mode=copy", *pinned)
        # An emulator would take minutes to compile them, and the user could not save the result.
        subprocess.run(["chroot", root, "python3", "-m", "compileall", "-qq", f"/{LIBRARIES}"])
        for path, text in FILES.items():
            (root / path).unlink(missing_ok=True)
            (root / path).write_text(text)
        _run("chroot", root, "systemctl", "enable", "listener")
        _run("chroot", root, "useradd", "--create-home", "--shell=/bin/bash", "user")
        (cache := root / "home/user/.cache/netgauntlet/image").mkdir(parents=True)
        _run("cp", base, base.with_suffix(".json"), cache)
        _run("chroot", root, "chown", "-R", "user:", "/home/user")
        part.mkdir()
        _run("cp", *root.glob("boot/*-amd64"), part)
        _run("mkfs.ext4", "-qd", root, part / "root.ext4", "14G")
        part.rename(done)
    return done


def _run(*command):
    subprocess.run(command, check=True)
