"""Reads the devices' state from the kernel and from their routing daemons."""

import contextlib
import json
import os
import select
import socket
import struct
import time
from collections.abc import Iterator, Sequence
from typing import Any, TypedDict

from . import device, linux, netlink, shell

Json = dict[str, Any]
TC_HEADER, TCA_STATS, QUEUE_LENGTH = 20, 3, 28  # the size of tcmsg; an attribute, and where its qlen lies
RTM_F_CLONED = 0x200
LONGEST_BUSY = 2.0
VTY_SECONDS, SHOW_SECONDS = 5, 1


class DeviceState(TypedDict):
    links: list[Json]  # as `ip -json` gives them, and so are the routes
    routes: list[Json]
    programs: list[str]


def read() -> dict[str, DeviceState]:
    """The state of each living device."""
    found: dict[str, DeviceState] = {}
    for name, pids in device.processes().items():
        with contextlib.suppress(device.Down), device.network(name):
            output = shell.tool("ip", "-j", "-d", "-batch", "-", stdin="addr show\nroute show table all\n")
            links, routes = map(json.loads, output.splitlines())
            found[name] = {"links": links, "routes": routes, "programs": sorted(_programs(pids))}
    return found


def settle(quiet: float, seconds: float) -> bool:
    """Waits until no route has changed for `quiet` seconds and no daemon has work left."""
    began = still_since = time.monotonic()
    before = routes()
    while time.monotonic() < began + seconds:
        select.select([], [], [], min(0.1, quiet / 2))
        # A process that never rests must not hold us up for good.
        working = time.monotonic() < still_since + LONGEST_BUSY and device.busy()
        now = routes()
        if now != before:
            before, still_since = now, time.monotonic()
        elif not working and time.monotonic() >= still_since + quiet:
            return True
    return False


def routes() -> int:
    """A number that changes when any device's routes do."""
    tables = []
    for name in device.names():
        with contextlib.suppress(device.Down, OSError), device.network(name):
            dump = netlink.ask(netlink.GETROUTE, netlink.DUMP, struct.pack("B11x", socket.AF_INET))
            # A path's MTU or a redirect that the kernel has learned counts its seconds down.
            tables += [route for route in dump if not struct.unpack_from("8xI", route)[0] & RTM_F_CLONED]
            # The last columns count uses.
            tables += [
                line[:113].encode() for line in linux.read("/proc/thread-self/net/ipv6_route").splitlines()
            ]
    return hash(tuple(tables))


def queued() -> bool:
    """Whether a packet waits in a queue, on a wire or in a device."""
    for name in device.names():
        with contextlib.suppress(device.Down, OSError), device.network(name):
            if _holds_a_packet():
                return True
    return _holds_a_packet()


def vty(requests: Sequence[tuple[str, str, Sequence[str]]]) -> list[str | None]:
    """Gives each (device, daemon, commands) to an FRR daemon, far quicker than vtysh can.

    Returns the last command's output, or None where the daemon does not answer.
    """
    answers: list[str | None] = []
    for name, daemon, commands in requests:
        try:
            with connect(name, daemon) as terminal:
                answers.append([converse(terminal, command) for command in ("enable", *commands)][-1])
        except (OSError, device.Down):
            answers.append(None)
    return answers


def show(name: str, requests: Sequence[tuple[str, str]]) -> str | None:
    """What vtysh prints for each (daemon, command). None unless all succeed, since its errors are its own."""
    outputs = []
    try:
        for daemon, command in requests if device.answers(name) else ():
            with connect(name, daemon) as terminal:
                terminal.settimeout(SHOW_SECONDS)
                converse(terminal, "enable")
                if (reply := _reply(terminal, command))[-1]:
                    return None
                outputs.append(reply[:-4].decode(errors="replace"))
    except (OSError, device.Down):
        return None
    return "".join(outputs) if outputs else None


def empty_logs(names: list[str]) -> None:
    for name in names:
        with contextlib.suppress(OSError, device.Down), device.file(name, "/var/log/frr/frr.log") as path:
            os.truncate(path, 0)


@contextlib.contextmanager
def connect(name: str, daemon: str) -> Iterator[socket.socket]:
    with socket.socket(socket.AF_UNIX) as terminal:
        terminal.settimeout(VTY_SECONDS)
        with device.file(name, f"/run/frr/{daemon}.vty") as path:
            terminal.connect(path)
        yield terminal


def converse(terminal: socket.socket, command: str) -> str:
    return _reply(terminal, command)[:-4].decode(errors="replace")


def _reply(terminal: socket.socket, command: str) -> bytearray:
    terminal.sendall(command.encode() + b"\0")
    reply = bytearray()
    while reply[-4:-1] != b"\0\0\0":  # then one byte of status
        data = terminal.recv(1 << 16)
        if not data or len(reply) > 16 << 20:
            raise OSError("no answer")
        reply += data
    return reply


def _programs(pids: list[int]) -> set[str]:
    names = set()
    for pid in pids:
        with contextlib.suppress(OSError):
            names.add(linux.read(f"/proc/{pid}/comm").strip())
    return names


def _holds_a_packet() -> bool:
    qdiscs = netlink.ask(netlink.GETQDISC, netlink.DUMP, bytes(TC_HEADER))
    statistics = (netlink.attributes(qdisc[TC_HEADER:]).get(TCA_STATS) for qdisc in qdiscs)
    return any(struct.unpack_from("I", one, QUEUE_LENGTH)[0] for one in statistics if one)
