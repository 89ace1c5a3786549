"""The back end that needs no daemon and no root: a lab is a tree of Linux namespaces."""

import json
import os
import pwd
import shutil
import subprocess
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from netgauntlet.core import BadInput, Outage
from scenarios.labs import image, keeper
from scenarios.labs.inside import create, wire
from scenarios.labs.lab import Lab

IDS = 65_536
ROOT_IDS = 1_900_000_000  # above the ranges that useradd and systemd hand out
BASE_MEMORY_MIB = 256
TRACKED_RULE = "add table ip probe; add chain ip probe tracked; add rule ip probe tracked ct state new"


class NetnsLab(Lab):
    def check(self) -> None:
        check_machine()
        root_folder()

    def lacks(self) -> Mapping[str, str]:
        always = {"images": "scenario.own_images=true needs backend=kathara, which runs on Docker"}
        if os.geteuid() == 0 or os.access("/dev/net/tun", os.R_OK | os.W_OK):
            return always
        return always | {"tun": "this network needs /dev/net/tun, which this user may not open"}

    def versions(self) -> dict[str, str]:
        return image.ensure().versions | {"kernel": os.uname().release}

    def _create(self) -> None:
        names = [device.name for device in self.network.devices]
        process = _in_namespaces(
            "lab",
            root=str(root_folder()),
            command=keeper.COMMAND,
            memory_mib=BASE_MEMORY_MIB + self.caps.memory_mib * len(names),
        )
        assert process.stdin and process.stdout
        self._keeper = keeper.KeeperClient(process.stdin, process.stdout, process.wait)
        self.start(
            create.devices, names=names, disk_mib=self.caps.disk_mib, processes=self.caps.processes
        ).result(300)
        self.start(wire.connect, wires=self._wiring()).result(300)
        self._load_conntrack()

    def _load_conntrack(self) -> None:
        """Its sysctls come with its module, which a stock kernel loads only when it first sees such a rule."""
        for device in self.network.devices:
            texts = (device.startup, *device.sysctls, *device.files.values())
            if any(isinstance(text, str) and "nf_conntrack" in text for text in texts):
                self.observe(device.name, f"nft --check '{TRACKED_RULE}'", 60)
                return


@cache
def check_machine() -> str:
    """Returns what caps a lab's memory here. Raises BadInput, with the remedy, if no lab can start."""
    if sys.platform != "linux":
        raise BadInput("The netns back end needs Linux. Use backend=kathara, which runs on Docker.")
    if tuple(int(part) for part in os.uname().release.split("-")[0].split(".")[:2]) < (5, 14):
        raise BadInput("The netns back end needs Linux 5.14 or later. Use backend=kathara.")
    if os.geteuid() != 0 and not shutil.which("newuidmap"):
        raise BadInput("newuidmap is missing. Install it with: sudo apt-get install uidmap")
    process = _in_namespaces("check")
    output = process.communicate()[0].decode().strip()
    if process.returncode:
        raise BadInput(f"This machine cannot make the namespaces of a lab ({output}). {_remedy()}")
    return output


@cache
def root_folder() -> Path:
    """The device image, unpacked for this user's ids."""
    built = image.ensure()
    private = image.folder() / f"ids-{_id_range('uid')}"
    # The image has setuid programs, which other users of the host must not reach.
    private.mkdir(mode=0o700, exist_ok=True)
    done = private / built.digest[:16]
    with FileLock(private / "lock"):
        if not done.exists():
            part = private / "part"
            part.mkdir(exist_ok=True)
            part.chmod(0o777)
            process = _in_namespaces(
                "unpack", folder=str(part), layers=[str(layer) for layer in built.layers]
            )
            output = process.communicate()[0].decode().strip()
            if process.returncode:
                raise Outage(f"The device image could not be unpacked in {private}: {output}")
            part.chmod(0o755)
            part.rename(done)
    if (done / "root").stat().st_uid != _id_range("uid"):
        raise BadInput(
            f"The device image in {done} has changed owner, as after a chown -R or a restored backup. "
            "Delete that folder, and it is unpacked again."
        )
    return done / "root"


def _in_namespaces(job: str, **settings: Any) -> "subprocess.Popen[bytes]":
    settings |= {"job": job, "uid": _id_range("uid"), "gid": _id_range("gid"), "ids": IDS}
    return subprocess.Popen(
        [sys.executable, "-I", "-S", str(Path(__file__).with_name("namespaces.py")), json.dumps(settings)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"},
        start_new_session=True,  # Ctrl-C is for the owner, who then closes the lab
    )


@cache
def _id_range(kind: str) -> int:
    """The first host id that a lab's ids map to. The user's own id is never among them."""
    uid = os.geteuid()
    user = next(
        (entry.pw_name for entry in pwd.getpwall() if entry.pw_uid == uid), os.environ.get("USER", "")
    )
    table = Path(f"/etc/sub{kind}")
    for line in table.read_text().splitlines() if table.exists() else []:
        owner, *numbers = line.strip().split(":")
        if owner in (user, str(uid)) and len(numbers) == 2 and int(numbers[1]) >= IDS:
            return int(numbers[0])
    if uid == 0:
        return ROOT_IDS
    raise BadInput(
        f"{table} gives {user} no range of {IDS} ids. Add one with: "
        f"sudo usermod --add-subuids 1000000-1065535 --add-subgids 1000000-1065535 {user}"
    )


def _remedy() -> str:
    blockers = {
        "user.max_user_namespaces": ("0", "15000"),
        "kernel.unprivileged_userns_clone": ("0", "1"),
        "kernel.apparmor_restrict_unprivileged_userns": ("1", "0"),
    }
    for name, (blocking, allowing) in blockers.items():
        path = Path("/proc/sys", *name.split("."))
        if path.exists() and path.read_text().strip() == blocking:
            return f"Allow them with `sudo sysctl -w {name}={allowing}`, or use backend=kathara."
    return "A container has to be started with --privileged to allow them. Or use backend=kathara."
