"""Follows flows through the kernels' forwarding tables, down every ECMP branch, so no hash has a say."""

import contextlib
import socket
import struct
from functools import cache

from . import device, netlink

RTA_DST, RTA_SRC, RTA_IIF, RTA_GATEWAY, RTA_MULTIPATH, IFA_LOCAL = 1, 2, 3, 5, 9, 2
RTM_F_FIB_MATCH, RTNH_F_DEAD = 0x2000, 1
MOST_STEPS = 2000  # for one flow, since a mesh of equal routes has countless paths

Hop = tuple[str, int]  # a device, and the index of the interface that the packet comes in by


def follow(flows: list[tuple[str, str]]) -> list[list[list[str]]]:
    """For each (source, IPv4 address): the routers on each path that gets to the address's subnet."""
    owners = _owners()
    gateways = cache(_gateways)
    found = []
    for source, address in flows:
        paths, open_ends = [], [[(source, 0)]]
        sender, target = _sender(source, address), socket.inet_aton(address)
        for _ in range(MOST_STEPS):
            if not open_ends:
                break
            hops = open_ends.pop()
            for gateway in gateways(hops[-1], sender, target):
                if gateway is None:
                    paths.append(tuple(name for name, _ in hops[1:]))
                elif gateway in owners and owners[gateway] not in hops:
                    open_ends.append([*hops, owners[gateway]])
        found.append([list(path) for path in sorted(set(paths))])
    return found


def _owners() -> dict[bytes, Hop]:
    owners = {}
    for name in device.names():
        for message in _ask(name, netlink.GETADDR, netlink.DUMP, struct.pack("B7x", socket.AF_INET)):
            owners[netlink.attributes(message[8:])[IFA_LOCAL]] = name, struct.unpack_from("4xI", message)[0]
    return owners


def _sender(source: str, address: str) -> bytes:
    """The address that `source` would send from. Connecting sends nothing."""
    with (
        contextlib.suppress(device.Down, OSError),
        device.network(source),
        socket.socket(type=socket.SOCK_DGRAM) as unused,
    ):
        unused.connect((address, 9))
        return socket.inet_aton(unused.getsockname()[0])
    return bytes(4)


def _gateways(hop: Hop, sender: bytes, target: bytes) -> list[bytes | None]:
    """The next hops of the route that the packet matches, policy rules included. None is the target itself."""
    request = struct.pack("BBB5xI", socket.AF_INET, 32, 32, RTM_F_FIB_MATCH)
    for kind, value in ((RTA_DST, target), (RTA_SRC, sender), (RTA_IIF, struct.pack("I", hop[1]))):
        request += struct.pack("HH4s", 8, kind, value)
    for message in _ask(hop[0], netlink.GETROUTE, netlink.REQUEST, request):
        route = netlink.attributes(message[12:])
        if RTA_MULTIPATH not in route:
            return [route.get(RTA_GATEWAY)]
        branches = netlink.records(route[RTA_MULTIPATH])
        return [netlink.attributes(one[8:]).get(RTA_GATEWAY) for one in branches if not one[2] & RTNH_F_DEAD]
    return []


def _ask(name: str, kind: int, flags: int, body: bytes) -> list[bytes]:
    with contextlib.suppress(device.Down, OSError), device.network(name):
        return netlink.ask(kind, flags, body)
    return []
