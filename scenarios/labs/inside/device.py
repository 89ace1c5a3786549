"""Finds a device by name, and steps into it."""

import contextlib
import os
import resource
import sys
from collections.abc import Iterator

from . import job, linux

FOLDER = "/run/devices"
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
ENVIRONMENT = {"PATH": PATH, "HOME": "/root", "TERM": "dumb", "VTYSH_PAGER": "cat"}
ENVIRONMENT |= {"LC_CTYPE": "C.UTF-8", "SHELL": "/bin/bash"}  # with LANG, or no SHELL, bash starts slower
ENVIRONMENT["VTYSH_HISTFILE"] = "/dev/null"  # its history would hold the commands that made a fault
UNCAPPED_PROCESS_BYTES = 1 << 30
_badness: int | None = None  # our oom_score_adj, which cannot be opened from inside a device


class Down(Exception):
    """The device is switched off, or has destroyed itself."""


def adopt(name: str, pid: int, processes: int) -> None:
    """Registers a device by its first process."""
    linux.write(f"{FOLDER}/{name}", f"{pid} {_born(pid)} {processes}")


def names() -> list[str]:
    return sorted(os.listdir(FOLDER))


def pid(name: str) -> int:
    number, born, _ = linux.read(f"{FOLDER}/{name}").split()
    # A process id can be given out again once its process has died.
    if _born(int(number)) != born:
        raise Down(name)
    return int(number)


def root(name: str) -> str:
    return f"/proc/{pid(name)}/root"


@contextlib.contextmanager
def file(name: str, path: str) -> Iterator[str]:
    """Our name for one of the device's files. No link that the device made can lead out of it."""
    with contextlib.ExitStack() as opened:
        top = os.open(root(name), os.O_PATH)
        opened.callback(os.close, top)
        found = linux.find_below(top, path)
        opened.callback(os.close, found)
        yield f"/proc/self/fd/{found}"


def answers(name: str) -> bool:
    """False if it is switched off, or has destroyed itself."""
    try:
        return bool(pid(name)) and not os.path.exists(f"/run/off-{name}")
    except Down:
        return False


def set_off(name: str, off: bool) -> None:
    if off:
        linux.write(f"/run/off-{name}", "")
    elif os.path.exists(f"/run/off-{name}"):
        os.unlink(f"/run/off-{name}")


@contextlib.contextmanager
def network(name: str) -> Iterator[None]:
    """Puts this thread in the device's network. Sockets and processes made meanwhile stay there."""
    with open("/proc/thread-self/ns/net") as home:
        _join(name, linux.NEWNET)
        try:
            yield
        finally:
            linux.setns(home.fileno(), linux.NEWNET)


def enter(name: str) -> None:
    """Becomes the device's root for good, under its limits. Children are born in its process table."""
    global _badness
    job.inside, job.spoiled = name, True  # until it is all the way in
    processes = int(linux.read(f"{FOLDER}/{name}").split()[2])
    _badness = os.open("/proc/self/oom_score_adj", os.O_RDWR)
    resource.setrlimit(resource.RLIMIT_NPROC, (processes, processes))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if not os.environ.get("CAPPED"):
        resource.setrlimit(resource.RLIMIT_DATA, (UNCAPPED_PROCESS_BYTES, UNCAPPED_PROCESS_BYTES))
    linux.forbid_tracing()
    linux.forbid_calls()
    # A container shares our user namespace, which cannot be joined again.
    shared = os.path.samefile(f"/proc/{pid(name)}/ns/user", "/proc/self/ns/user")
    _join(name, linux.ALL_NAMESPACES & ~(linux.NEWUSER * shared))
    # From here on, an import would load the device's own files.
    sys.meta_path.clear()
    job.spoiled = False


@contextlib.contextmanager
def expendable() -> Iterator[None]:
    """When memory runs out, the kernel takes a device's process that started here, and spares us to report it."""
    if _badness is None:
        yield
        return
    usual = os.pread(_badness, 8, 0)
    os.pwrite(_badness, b"1000", 0)
    try:
        yield
    finally:
        os.pwrite(_badness, usual, 0)


def processes() -> dict[str, list[int]]:
    """Each living device's processes, found without trusting anything inside it."""
    owners = {}
    for name in names():
        with contextlib.suppress(Down, OSError):
            owners[os.readlink(f"/proc/{pid(name)}/ns/pid")] = name
    found: dict[str, list[int]] = {name: [] for name in owners.values()}
    for entry in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, KeyError):
            found[owners[os.readlink(f"/proc/{entry}/ns/pid")]].append(int(entry))
    return found


def family(name: str) -> Iterator[tuple[int, int, int]]:
    """The id, parent and session of each of the device's processes."""
    for number in processes().get(name, []):
        with contextlib.suppress(OSError):
            fields = _stat(str(number))
            yield number, int(fields[1]), int(fields[3])


def busy() -> bool:
    """Whether a process in a device is waiting for a core or using one, so that its answer may yet come."""
    for pids in processes().values():
        for number in pids:
            with contextlib.suppress(OSError):
                if any(
                    _stat(f"{number}/task/{task}")[0] in "RD" for task in os.listdir(f"/proc/{number}/task")
                ):
                    return True
    return False


def _join(name: str, kinds: int) -> None:
    try:
        handle = os.pidfd_open(pid(name))
        try:
            linux.setns(handle, kinds)
        finally:
            os.close(handle)
    except ProcessLookupError:
        raise Down(name) from None


def _stat(entry: str) -> list[str]:
    return linux.read(f"/proc/{entry}/stat").rpartition(")")[2].split()


def _born(number: int) -> str | None:
    try:
        return _stat(str(number))[19]
    except OSError:
        return None
