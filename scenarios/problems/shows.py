"""Puts `show` commands straight to FRR's daemons. vtysh would first spend 40 ms building its table of commands."""

import re
from collections.abc import Sequence

from scenarios.labs.inside import state
from scenarios.labs.lab import Lab, Result

# vtysh gives all that begins so to that one daemon, and prints its answer as it is.
DAEMONS = {
    "ip route": "zebra",
    "ipv6 route": "zebra",
    "interface": "zebra",
    "evpn": "zebra",
    "ip ospf": "ospfd",
    "bgp": "bgpd",
    "ip bgp": "bgpd",
    "isis": "isisd",
    "ip rip": "ripd",
    "bfd": "bfdd",
}
PLAIN = re.compile(rf"sh(?:ow?)? ({'|'.join(DAEMONS)})(?: [\w.:/-]+)*", re.ASCII)
MOST_LINES = 8


def directly(lab: Lab, device: str, lines: Sequence[str], max_bytes: int) -> Result | None:
    """None where only vtysh knows what it would print. A user's lab may have Quagga, or a vtysh of its own."""
    found = [match for line in lines[:MOST_LINES] if (match := PLAIN.fullmatch(line))]
    if len(found) < len(lines) or lab.network.foreign:
        return None
    output = lab.ask(state.show, name=device, requests=[(DAEMONS[one[1]], one[0]) for one in found])
    if output is None:
        return None
    data = output.encode()
    return Result(0, data[:max_bytes].decode(errors="replace"), truncated=len(data) > max_bytes)
