"""Measures a live lab: its flows, its adjacencies, and whether it is healthy."""

import json
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypedDict, Unpack

from netgauntlet.core import Invalid, Json
from scenarios.labs.inside import caches, probe, state
from scenarios.labs.inside.paths import follow
from scenarios.labs.lab import Impairment, Lab
from scenarios.network import Flow

TIMEOUT = 0.2  # seconds; a healthy lab answers in well under a millisecond
SLOW_MS = 10.0
SLOW_LOOKUP_MS = 400.0  # far above SLOW_MS, since a busy host holds up a daemon too
STALLED_MS = 100.0
HEALTH_PINGS = 20
LARGE_PAYLOAD = 1472  # bytes, which fill an Ethernet frame
WORDS = {  # for each figure of a reading
    "loss_percent": "{}% loss",
    "ms": ", {:.2f} ms",
    "late_percent": ", {}% very late",
    "jitter_ms": ", jitter {} ms",
    "duplicates": ", {} duplicates",
    "error": " ({})",
    "large": "; with large packets: {}",
}


@dataclass(frozen=True)
class Reading:
    sent: int
    rtts: list[float]  # ms, one for each try that worked
    duplicates: int = 0
    error: str | None = None
    large: "Reading | None" = None  # of full-size packets, where they fail or crawl

    @property
    def works(self) -> bool:
        return bool(self.rtts)

    @property
    def loss(self) -> float:
        return 1 - len(self.rtts) / self.sent

    @property
    def stalled(self) -> float:
        """The share that came very late, as packets do that wait for ARP while a carrier is gone."""
        return sum(rtt > STALLED_MS for rtt in self.rtts) / self.sent

    @property
    def rtt(self) -> float:
        """The median, which a few packets held up by a busy host do not move."""
        return statistics.median(self.rtts)

    @property
    def jitter(self) -> float:
        """The spread of the middle half of the round trips."""
        ordered = sorted(self.rtts)
        return ordered[len(ordered) * 3 // 4] - ordered[len(ordered) // 4]

    def figures(self) -> Json:
        """All that an agent is told of it, and no more exactly. What is not worth telling is left out."""
        if not self.works:
            return {"error": self.error or "no reply"}
        many = self.sent > 9  # the spread of a service's few answers is the host's doing
        late = many and self.rtt <= SLOW_MS and self.stalled >= 0.1
        uneven = many and self.rtt > SLOW_MS and self.jitter > SLOW_MS / 2
        troubles = {
            "late_percent": late and round(self.stalled * 100),
            "jitter_ms": uneven and round(self.jitter),
            "duplicates": self.duplicates,
            "error": self.error,
            "large": self.large and self.large.figures(),
        }
        usual = {"loss_percent": round(self.loss * 100), "ms": round(self.rtt, 2)}
        return usual | {name: value for name, value in troubles.items() if value}

    def __str__(self) -> str:
        figures = self.figures()
        if not self.works:
            return f"fails ({figures['error']})"
        return "".join(
            WORDS[name].format(self.large if name == "large" else value) for name, value in figures.items()
        )


class Options(TypedDict, total=False):
    """Those of `probe.measure` that are the caller's to choose."""

    timeout: float
    size: int
    interval: float
    exhaustive: bool


def measure(
    lab: Lab, flows: Iterable[Flow], count: int = 2, **options: Unpack[Options]
) -> dict[Flow, Reading]:
    """Probes all flows at once."""
    flows = list(flows)
    worn = lab.network.operations.worn if lab.network.operations else {}
    wires = [wire for port, wire in lab.impairments.items() if port not in worn]
    options.setdefault("timeout", TIMEOUT + sum(map(_slack, wires)))
    if cycles := [sum(wire.flap_seconds) for wire in wires if wire.flap_seconds]:
        # Spread over a whole cycle, so that the reading does not depend on the moment.
        options["interval"] = max(cycles) / count
    checks = [vars(flow) for flow in flows]
    readings = lab.start(
        probe.measure,
        checks=checks,
        count=count,
        bare=not wires,
        software="tun" in lab.network.needs,
        witnessed=lab.witnessed,
        **options,
    ).result(120)
    return {flow: Reading(**reading) for flow, reading in zip(flows, readings, strict=True)}


def failing(lab: Lab, flows: Iterable[Flow], count: int = 2) -> dict[Flow, str]:
    """The intended flows that lose any of `count` tries, and the closed ones that let any through."""
    flows = list(flows)
    readings = measure(lab, flows, count) if flows else {}
    return {flow: str(one) for flow, one in readings.items() if (one.loss if flow.allowed else one.works)}


def forget(lab: Lab) -> None:
    """Clears what devices have learned from earlier probes, which could keep a fault alive or hide one."""
    for job in [lab.start(caches.forget, name=device.name) for device in lab.network.devices]:
        job.result(120)


def _slack(wire: Impairment) -> float:
    """Seconds that a wire may add to a round trip. Its relay is a process, which a busy host can hold up."""
    queued_ms = wire.queue_packets * 12 / wire.mbit if wire.mbit else 0
    return 0.2 + 2 * (wire.delay_ms + wire.jitter_ms + queued_ms) / 1000


def measure_large(lab: Lab, flows: Iterable[Flow]) -> dict[Flow, Reading]:
    """Full-size pings on the IPv4 flows: they meet a small MTU, and take long to pass a slow link."""
    flows = [flow for flow in flows if flow.allowed and flow.kind == "icmp" and "." in flow.address]
    return measure(lab, flows, 3, size=LARGE_PAYLOAD, interval=len(flows) / 2000) if flows else {}


def examine(lab: Lab, count: int = HEALTH_PINGS) -> dict[Flow, Reading]:
    """Every intended flow, with small packets and, where those all get through in good time, large ones."""
    readings = measure(lab, lab.network.flows, count)
    fine = [flow for flow, reading in readings.items() if not reading.loss and reading.rtt <= SLOW_MS]
    for flow, large in measure_large(lab, fine).items():
        if not large.works or min(large.rtts) > SLOW_MS:
            readings[flow] = replace(readings[flow], large=large)
    return readings


def detours(lab: Lab, readings: dict[Flow, Reading]) -> dict[Flow, str]:
    """The flows that get through, but can take a path that the design does not give them."""
    flows = [flow for flow, reading in readings.items() if flow.paths and reading.works]
    taken = lab.ask(follow, flows=[(flow.source, flow.address) for flow in flows]) if flows else []
    return {
        flow: f"goes via {' or '.join(strays)}, off its intended path"
        for flow, paths in zip(flows, taken, strict=True)
        if (strays := [" ".join(path) or "no router" for path in paths if tuple(path) not in flow.paths][:4])
    }


def _isis_neighbours(text: str) -> int:
    return sum("Up" in line.split()[3:4] for line in text.splitlines())


def _bgp_neighbours(text: str) -> int:
    families = [family.get("peers", {}) for family in json.loads(text).values()]
    return len({name for peers in families for name in peers if peers[name]["state"] == "Established"})


def _ospf_neighbours(table: Any) -> int:
    entries = [entry for group in table.get("neighbors", {}).values() for entry in group]
    return sum(entry.get("converged") == "Full" or entry.get("state") == "2-Way/DROther" for entry in entries)


# For each protocol: its daemon, a command, and how to count the neighbours that are up in its output.
NEIGHBOURS: dict[str, tuple[str, str, Callable[[str], int]]] = {
    "ospf": ("ospfd", "show ip ospf neighbor json", lambda text: _ospf_neighbours(json.loads(text))),
    "isis": ("isisd", "show isis neighbor", _isis_neighbours),
    "bgp": ("bgpd", "show bgp summary json", _bgp_neighbours),
}


def neighbours(lab: Lab, wanted: Iterable[tuple[str, str]]) -> dict[tuple[str, str], int]:
    """The adjacencies that are up, for each device and protocol."""
    counts = dict.fromkeys(wanted, 0)
    requests = [(device, NEIGHBOURS[protocol][0], [NEIGHBOURS[protocol][1]]) for device, protocol in counts]
    for key, text in zip(list(counts), lab.ask(state.vty, requests=requests), strict=True):
        try:
            counts[key] = NEIGHBOURS[key[1]][2](text) if text else 0
        except (ValueError, TypeError, AttributeError):
            counts[key] = 0  # the daemon is down, or has no such process
    return counts


def settle(lab: Lab, seconds: float | None = None) -> bool:
    """Waits for the routes to hold still. False if they have not by the deadline."""
    seconds = seconds or lab.network.patience_seconds
    return lab.start(state.settle, quiet=lab.network.quiet_seconds, seconds=seconds).result(seconds + 30)


def adjacency_complaints(lab: Lab) -> list[str]:
    wanted = {
        (device.name, protocol): count
        for device in lab.network.devices
        for protocol, count in device.neighbours.items()
    }
    return [
        f"{device} has {count} of {wanted[device, protocol]} {protocol} neighbours"
        for (device, protocol), count in neighbours(lab, wanted).items()
        if count < wanted[device, protocol]
    ]


def flow_complaints(readings: dict[Flow, Reading]) -> list[str]:
    def wrong(flow: Flow, reading: Reading) -> bool:
        if not flow.allowed:
            return reading.works
        if flow.kind == "dns" and reading.works and reading.rtt > SLOW_LOOKUP_MS:
            return True
        if reading.loss or reading.duplicates or reading.large:
            return True
        return flow.kind == "icmp" and (reading.rtt > SLOW_MS or reading.stalled >= 0.1)

    return [
        f"{flow}: {reading}" + ("" if flow.allowed else ", though forbidden")
        for flow, reading in readings.items()
        if wrong(flow, reading)
    ]


def complaints(lab: Lab, count: int = HEALTH_PINGS) -> list[str]:
    """The health check: each way in which the lab differs from its intent."""
    adjacencies, readings = adjacency_complaints(lab), examine(lab, count)
    paths = [f"{flow}: {detour}" for flow, detour in detours(lab, readings).items()]
    return adjacencies + flow_complaints(readings) + paths


def service_complaints(lab: Lab) -> list[str]:
    """The flows alone, for where nothing but the objectives is owed. A queue is judged over a whole cycle."""
    readings = examine(lab).items()
    return [
        f"{flow}: {reading}" + ("" if flow.allowed else ", though it has to stay closed")
        for flow, reading in readings
        if ((reading.loss or (reading.large and not reading.large.works)) if flow.allowed else reading.works)
    ]


def converge(lab: Lab) -> None:
    """Waits until a lab that has just booted has all its adjacencies, and routes that hold still."""
    hurry = [(device.name, *request) for device in lab.network.devices for request in device.hurry.items()]
    for number in attempts(lab.network.patience_seconds):
        if number < 2:
            lab.ask(state.vty, requests=hurry)
        if not (found := adjacency_complaints(lab)):
            settle(lab)
            # What the daemons said of the hurrying would only mislead.
            lab.ask(state.empty_logs, names=sorted({request[0] for request in hurry}))
            return
    raise Invalid(f"The lab did not converge: {_summary(lab, found)}")


def prove_healthy(lab: Lab) -> None:
    for _ in attempts(lab.network.patience_seconds):
        if not (found := complaints(lab)):
            return
    raise Invalid(f"The lab was not healthy: {_summary(lab, found)}")


def attempts(seconds: float) -> Iterator[int]:
    """Counts until the deadline, at least twice, with pauses that grow with the time waited."""
    began, number = time.monotonic(), 0
    while (waited := time.monotonic() - began) < seconds or number < 2:
        if number:
            time.sleep(min(0.5, 0.01 + waited / 10))
        yield number
        number += 1


def _summary(lab: Lab, found: list[str]) -> str:
    more = [f"and {len(found) - 3} more"] if len(found) > 3 else []
    startups = [
        f"{device}'s startup printed {result.output.strip()[-200:]!r}"
        for device, result in lab.startups.items()
        if result.output.strip()
    ]
    return "; ".join([*found[:3], *more, *startups[:2]])
