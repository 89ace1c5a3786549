"""Makes a sandbox's network, hands its listeners to the episode, and becomes bubblewrap.

The episode serves those sockets from outside, so no relay or other program of ours runs inside.
"""

import ctypes
import fcntl
import json
import os
import socket
import struct
import sys
import tempfile
from pathlib import Path

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
AGENT_ID = 1000  # not root, whoever runs the sweep, so the program starts with no capability


def leave_network() -> None:
    user, group = os.geteuid(), os.getegid()
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWUSER | CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{AGENT_ID} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{AGENT_ID} {group} 1")
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def readable(text: str, folder: Path) -> str:
    """The number of a descriptor from which bubblewrap can read the text."""
    descriptor, path = tempfile.mkstemp(dir=folder)  # conda's Python has no os.memfd_create
    os.unlink(path)
    os.set_inheritable(descriptor, True)
    os.pwrite(descriptor, os.fsencode(text), 0)
    return str(descriptor)


def main(folder: Path) -> None:
    order = json.loads((folder / "order").read_text())
    status = os.open(folder / "status", os.O_WRONLY | os.O_CREAT)
    os.set_inheritable(status, True)
    with socket.socket(socket.AF_UNIX) as door:
        door.connect(str(folder / "door"))
        try:
            leave_network()
        except OSError as error:
            door.sendall(str(error).encode())
            raise SystemExit(1) from None
        listeners = [socket.create_server(("127.0.0.1", port)) for port in order["ports"]]
        socket.send_fds(door, [b"ok"], [one.fileno() for one in listeners])
        if not door.recv(2):
            raise SystemExit(1)
    options = [*order["options"], "--json-status-fd", str(status)]
    for path, text in order["files"].items():
        options += ["--ro-bind-data", readable(text, folder), path]
    # Through a descriptor, since the program can read bubblewrap's command line.
    arguments = readable("".join(f"{option}\0" for option in options), folder)
    os.execv(order["bwrap"], ["bwrap", "--args", arguments, "--", *order["command"]])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
