"""The kernel sends the ICMP of all namespaces through one buffer for each core.

About 160 replies that wait in any lab's queues fill it, and no device on that core can then answer a ping.
"""

import contextlib
from collections.abc import Iterable

from . import device, linux

NEIGHBOUR_QUEUE_BYTES = 32_768  # a quarter of that buffer. The kernel's default is more than all of it


def shorten_queues(interfaces: Iterable[str]) -> None:
    """Limits what waits for a neighbour that does not answer, in the network that this thread is in."""
    for interface in interfaces:
        for family in ("ipv4", "ipv6"):
            with contextlib.suppress(OSError):  # an old kernel hides it from a user namespace
                path = f"/proc/sys/net/{family}/neigh/{interface}/unres_qlen_bytes"
                linux.write(path, str(NEIGHBOUR_QUEUE_BYTES))


def unsent(name: str) -> int:
    """How many messages of the device have found that buffer full."""
    count = 0
    with contextlib.suppress(OSError, device.Down):
        folder = f"/proc/{device.pid(name)}/net"
        rows = [row.split() for row in linux.read(f"{folder}/snmp").splitlines() if row.startswith("Icmp:")]
        count += int(rows[1][rows[0].index("OutErrors")])
        words = linux.read(f"{folder}/snmp6").split()
        count += int(words[words.index("Icmp6OutErrors") + 1])
    return count
