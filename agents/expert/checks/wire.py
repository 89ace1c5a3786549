"""Cables. No device shows what is wrong with one, so each device pings its neighbours."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from agents.expert.design import Port
from agents.expert.findings import CERTAIN, LIKELY, POSSIBLE, Finding
from agents.expert.flows import SLOW_MS
from agents.expert.survey import Survey
from netgauntlet.core import Call

Cable = frozenset[Port]
BEFORE = "cd /sys/class/net; grep . */statistics/rx_packets"
AFTER = f"{BEFORE} */carrier_changes"
BAD_CHECKSUMS = "nstat -asz IpExtInCsumErrors | awk '/^Ip/ {print $2}'"
PINGS, BURST = 50, 80
MOST_NEIGHBOURS = 12
SETTLED_CARRIER = 4  # changes since the start, the last loss included
# Prints the address, and each round trip in ms with a ! after a duplicate.
TRIPS = (
    'trips() { echo $1 $2 $(ping -n -W 0.6 "${@:3}" $2 2>&1 | '
    r"sed -nE 's/.*time=([0-9.]+) ms( .DUP(!))?.*/\1\3/p'); }"
)


@dataclass(frozen=True)
class Neighbour:
    device: str
    address: str
    cables: frozenset[Cable]  # more than one where switches with no address lie between


def reads(survey: Survey, device: str) -> list[str]:
    return [AFTER] if survey.bad_flows else []


def measurements(survey: Survey, device: str) -> list[str]:
    return [BEFORE, _pings(survey, device), BAD_CHECKSUMS, AFTER] if survey.bad_flows else []


def findings(survey: Survey) -> Iterator[Finding]:
    for device in survey.devices:
        yield from _carriers(survey, device)
    clean: set[Cable] = set()
    votes: dict[str, Counter[Cable]] = {}
    for device in survey.devices:
        for neighbour in _neighbours(survey, device):
            if (cause := _verdict(survey, device, neighbour)) == "clean":
                clean |= neighbour.cables
            elif cause:
                votes.setdefault(cause, Counter()).update(neighbour.cables)
    for cause, counts in votes.items():
        cables = sorted(counts.keys() - clean, key=lambda cable: (-counts[cable], sorted(cable)))
        if cause == "one_way":
            deaf = [port for cable in cables for port in sorted(cable) if _hears_nothing(survey, port)]
            yield from (_replace(port, cause, LIKELY) for port in deaf[:1])
        yield from (
            _replace(min(cable), cause, POSSIBLE if cause == "one_way" else LIKELY) for cable in cables[:1]
        )


def _carriers(survey: Survey, device: str) -> Iterator[Finding]:
    for interface in survey.design.interfaces(device):
        changes = _counter(survey, (device, interface), AFTER, "carrier_changes")
        if changes and changes > SETTLED_CARRIER:
            yield _replace((device, interface), "flap", CERTAIN)
        elif "NO-CARRIER" in survey.links(device).get(interface, {}).get("flags", []):
            yield _replace((device, interface), "cable_cut", LIKELY + 0.1)


def _verdict(survey: Survey, device: str, neighbour: Neighbour) -> str | None:
    lines = [line.split() for line in survey.text(device, _pings(survey, device)).splitlines()]
    replies = {line[0]: line[2:] for line in lines if line[1:2] == [neighbour.address]}
    if "small" not in replies:
        return None
    small, burst = (
        sorted(float(t) for t in replies.get(key, []) if "!" not in t) for key in ("small", "burst")
    )
    if not small:
        return "one_way"
    if any("!" in time for time in replies["small"]):
        return "duplication"
    if burst and len(burst) < 0.9 * BURST and statistics.median(burst) > 10 * SLOW_MS and burst[0] > SLOW_MS:
        return "throttle"
    if len(small) < 0.92 * PINGS:
        counts = (survey.text(end, BAD_CHECKSUMS).strip() for end in (device, neighbour.device))
        return "corruption" if any(re.fullmatch(r"[1-9]\d*", count) for count in counts) else "loss"
    if (median := statistics.median(small)) > SLOW_MS:
        return "jitter" if small[0] < 0.7 * median else "delay"
    return "clean"


def _hears_nothing(survey: Survey, port: Port) -> bool:
    before, after = (_counter(survey, port, command, "statistics/rx_packets") for command in (BEFORE, AFTER))
    return before is not None and before == after


def _counter(survey: Survey, port: Port, command: str, name: str) -> int | None:
    found = re.search(rf"^{port[1]}/{name}:(\d+)", survey.text(port[0], command), re.MULTILINE)
    return int(found[1]) if found else None


def _replace(port: Port, cause: str, sure: float) -> Finding:
    return Finding(*port, cause, [Call("replace_cable", {"device": port[0], "interface": port[1]})], sure)


def _pings(survey: Survey, device: str) -> str:
    # With its usual send buffer, ping falls back to one packet a second behind a slow link.
    burst = f"-c {BURST} -l {BURST} -s 1200 -S 400000"
    tests = [
        f"(trips small {n.address} -c {PINGS} -i 0.004; trips burst {n.address} {burst}) &"
        for n in _neighbours(survey, device)
    ]
    return "\n".join([TRIPS, *tests, "wait"])


def _neighbours(survey: Survey, device: str) -> list[Neighbour]:
    """The nearest addresses behind each interface."""
    design, found, seen = survey.design, [], {device}
    ways: list[tuple[Port, frozenset[Cable]]] = [
        ((device, name), frozenset())
        for name in design.interfaces(device)
        if design.address(device, name)
        or design.address(device)
        or design.devices[device].get("role") == "host"
    ]
    for port, before in ways:
        peers = design.peers(*port)
        for peer in peers:
            # On a shared link, each port has a cable of its own.
            cables = before | ({Cable({port, peer})} if len(peers) == 1 else {Cable({port}), Cable({peer})})
            if address := design.address(*peer) or (
                design.devices[peer[0]].get("role") == "switch" and design.address(peer[0])
            ):
                found.append(Neighbour(peer[0], str(address.ip), cables))
            elif peer[0] not in seen and design.devices[peer[0]].get("role") == "switch":
                seen.add(peer[0])
                ways += [((peer[0], name), cables) for name in design.interfaces(peer[0]) if name != peer[1]]
    return found[:MOST_NEIGHBOURS]
