"""The system calls that Python 3.11 does not wrap."""

import contextlib
import ctypes
import errno
import os
import signal
import struct
from collections.abc import Iterator

NEWNS, NEWUTS, NEWIPC, NEWUSER, NEWPID, NEWNET = 0x20000, 1 << 26, 1 << 27, 1 << 28, 1 << 29, 1 << 30
NEWCGROUP = 1 << 25
ALL_NAMESPACES = NEWNS | NEWUTS | NEWIPC | NEWUSER | NEWPID | NEWNET | NEWCGROUP
BIND, REC, PRIVATE = 0x1000, 0x4000, 0x40000
KERNEL_VIEW = 0x2 | 0x4 | 0x8  # nosuid, nodev, noexec

_libc = ctypes.PyDLL(None, use_errno=True)
_CLONE, _PIVOT_ROOT = (56, 155) if os.uname().machine == "x86_64" else (220, 41)
_PIDFD_OPEN, _OPENAT2, _MOUNT_SETATTR = 434, 437, 442
# With these a device could keep memory that no process owns, or reach parts of the kernel that no network needs:
# mount, shmget, msgget, bpf, perf_event_open, add_key, keyctl and userfaultfd; then fsopen and io_uring_setup.
_ARCHITECTURE, _FORBIDDEN = (
    (0xC000003E, (165, 29, 68, 321, 298, 248, 250, 323, 430, 425))
    if os.uname().machine == "x86_64"
    else (0xC00000B7, (40, 194, 186, 280, 241, 217, 219, 282, 430, 425))
)


def _checked(result: int, what: str) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{what}: {os.strerror(ctypes.get_errno())}")
    return result


def _syscall(what: str, *arguments: object) -> int:
    return _checked(_libc.syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments)), what)


def clone(flags: int) -> int:
    """Like fork, into new namespaces. Only for a process with one thread."""
    return _syscall("clone", _CLONE, flags | signal.SIGCHLD, 0, 0, 0, 0)


def pidfd_open(pid: int) -> int:
    """conda's Python is built without `os.pidfd_open`."""
    return _syscall("pidfd_open", _PIDFD_OPEN, pid, 0)


@contextlib.contextmanager
def child(errors: int = 2) -> Iterator[None]:
    """The body of a forked process, which must never return into its parent's code."""
    try:
        yield
        os._exit(0)
    except Exception as error:
        os.write(errors, f"{error}\n".encode())
    finally:
        os._exit(1)


def unshare(flags: int) -> None:
    _checked(_libc.unshare(flags), "unshare")


def setns(descriptor: int, flags: int) -> None:
    _checked(_libc.setns(descriptor, flags), "setns")


def forbid_tracing() -> None:
    _checked(_libc.prctl(4, 0, 0, 0, 0), "PR_SET_DUMPABLE")


def forbid_calls() -> None:
    """Makes the forbidden system calls fail, for this process and all that it starts."""
    load, equal, at_least, answer = 0x20, 0x15, 0x35, 0x06
    refuse, allow = (answer, 0, 0, 0x50000 | errno.EPERM), (answer, 0, 0, 0x7FFF0000)
    # Other calling conventions number the calls differently, so they are refused whole.
    program = [(load, 0, 0, 4), (equal, 1, 0, _ARCHITECTURE), refuse]
    program += [(load, 0, 0, 0), (at_least, 0, 1, 1 << 30), refuse]
    for number in _FORBIDDEN:
        program += [(equal, 0, 1, number), refuse]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in [*program, allow]))
    _checked(_libc.prctl(22, 2, struct.pack("HP", len(program) + 1, ctypes.addressof(code)), 0, 0), "seccomp")


def find_below(top: int, path: str) -> int:
    """An O_PATH descriptor of `path`, resolved as if the folder `top` were the root."""
    how = struct.pack("QQQ", os.O_PATH | os.O_CLOEXEC, 0, 0x10 | 0x02)  # IN_ROOT, NO_MAGICLINKS
    return _syscall(path, _OPENAT2, top, os.fsencode(path), how, len(how))


def mount(source: str | None, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    arguments = (os.fsencode(source or ""), os.fsencode(target), kind.encode())
    _checked(_libc.mount(*arguments, ctypes.c_ulong(flags), options.encode()), f"mount {kind or target}")


def overlay(lower: str, scratch: str, target: str) -> None:
    layers = f"lowerdir={lower},upperdir={scratch}/upper,workdir={scratch}/work,userxattr"
    mount("overlay", target, "overlay", options=layers)


def read_only(target: str) -> None:
    attributes = (ctypes.c_uint64 * 4)(1, 0, 0, 0)
    _syscall("mount_setattr", _MOUNT_SETATTR, -100, target.encode(), 0, attributes, 32)


def pivot() -> None:
    """Makes the working folder the root, with a /proc and a /sys of our namespaces, and drops the old one."""
    mount("proc", "proc", "proc", KERNEL_VIEW)
    mount("sysfs", "sys", "sysfs", KERNEL_VIEW)
    _syscall("pivot_root", _PIVOT_ROOT, b".", b".")
    _checked(_libc.umount2(b".", 2), "umount")
    os.chdir("/")


def write(path: str, text: str) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
    try:
        os.write(descriptor, text.encode())
    finally:
        os.close(descriptor)


def read(path: str) -> str:
    with open(path, "rb", buffering=0) as file:
        return file.read().decode(errors="replace")
