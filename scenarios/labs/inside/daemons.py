"""Questions FRR's daemons, and believes only those that run the image's own code."""

import contextlib
import filecmp
import os
import socket
import struct
import threading
from collections import defaultdict

from . import device, linux, state


def ask(questions: list[tuple[str, str, str]]) -> list[str | None]:
    """The answer to each (device, daemon, command). None where no genuine daemon gives one."""
    answers: list[str | None] = [None] * len(questions)
    numbers = defaultdict(list)
    for number, (name, daemon, _) in enumerate(questions):
        numbers[name, daemon].append(number)

    def interview(name: str, daemon: str) -> None:
        with contextlib.suppress(OSError, device.Down), state.connect(name, daemon) as terminal:
            if _is_genuine(name, daemon, terminal):
                state.converse(terminal, "enable")
                for number in numbers[name, daemon]:
                    answers[number] = state.converse(terminal, questions[number][2])

    # All at once, so that frozen daemons cost one timeout between them.
    threads = [threading.Thread(target=interview, args=key) for key in numbers]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return answers


def impostors(names: list[str]) -> list[str]:
    """The devices on which something else listens in a daemon's place."""
    found = set()
    for name in names:
        for daemon in os.listdir("/usr/lib/frr"):
            with contextlib.suppress(OSError, device.Down), state.connect(name, daemon) as terminal:
                if not _is_genuine(name, daemon, terminal):
                    found.add(name)
    return sorted(found)


def _is_genuine(name: str, daemon: str, terminal: socket.socket) -> bool:
    (pid,) = struct.unpack_from("i", terminal.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    process = f"/proc/{pid}"
    if not os.path.samefile(f"{process}/ns/net", f"/proc/{device.pid(name)}/ns/net"):
        return False
    mappings = [line.split(maxsplit=5) for line in linux.read(f"{process}/maps").splitlines()]
    code = {row[5] for row in mappings if "x" in row[1] and row[5:] and row[5].startswith("/")}
    return _same(f"{process}/exe", f"/usr/lib/frr/{daemon}") and all(
        _same(f"{process}/root{path}", path) for path in code
    )


def _same(theirs: str, ours: str) -> bool:
    try:
        one, other = os.stat(theirs), os.stat(ours)
        # A program can set any time on a file but this one, so the bytes seldom have to be read.
        untouched = (one.st_size, one.st_ctime_ns) == (other.st_size, other.st_ctime_ns)
        return untouched or filecmp.cmp(theirs, ours, shallow=False)
    except OSError:
        return False
