"""The switches, tunnels and relays that are processes. A busy host holds up their packets, and not the lab."""

import contextlib
import os
from collections.abc import Iterator

from . import device, linux

PROGRAMS = ("ovs-vswitchd", "wireguard-go")
RELAYS = "/run/relays"


def find() -> list[str]:
    """The folders of their threads."""
    found = []
    for pid in (pid for pids in device.processes().values() for pid in pids):
        with contextlib.suppress(OSError):
            if linux.read(f"/proc/{pid}/comm").strip() in PROGRAMS:
                found += [f"/proc/{pid}/task/{task}" for task in os.listdir(f"/proc/{pid}/task")]
    return found


@contextlib.contextmanager
def as_relay() -> Iterator[None]:
    """Makes this process known as one that carries a wire's frames."""
    os.makedirs(RELAYS, exist_ok=True)
    linux.write(entry := f"{RELAYS}/{os.getpid()}", "")
    try:
        yield
    finally:
        os.unlink(entry)


def relays() -> list[str]:
    return [f"/proc/{pid}" for pid in os.listdir(RELAYS)] if os.path.isdir(RELAYS) else []


def busy(threads: list[str]) -> bool:
    return any(text.rpartition(")")[2][1] in "RD" for text in _read(threads, "stat"))


def milliseconds(threads: list[str]) -> float:
    """How long they have used a core, or waited for one."""
    return sum(int(number) for text in _read(threads, "schedstat") for number in text.split()[:2]) / 1e6


def _read(threads: list[str], name: str) -> list[str]:
    texts = []
    for thread in threads:
        with contextlib.suppress(OSError):
            texts.append(linux.read(f"{thread}/{name}"))
    return texts
