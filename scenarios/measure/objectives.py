"""Measures what a production network's operator owes: its services over a cycle, its exports and its drills."""

import contextlib
import json
import math
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from ipaddress import ip_network
from typing import NamedTuple

from netgauntlet.core import Invalid, Outage
from scenarios.labs.inside import state, workload
from scenarios.labs.keeper import Job
from scenarios.labs.lab import Impairment, Lab
from scenarios.measure import probes
from scenarios.network import Flow, Network, Port
from scenarios.operations import CYCLE_SECONDS, KEEPALIVE_SECONDS, VOICE_MS, Drill

MISSED = 0.01  # the highest chance with which a test may miss a failure that it is meant to find
RAREST = 0.02  # the share of requests that a fault has to touch to be found that surely
LATE_SHARE = 0.1
ROUNDS = 5  # of probes, that tell a drill that fails surely from one that fails by chance


class Count(NamedTuple):
    """What one flow's users met in a span of time."""

    tries: int
    failed: int
    late: int
    resets: int
    error: str | None

    @property
    def complaint(self) -> str | None:
        if self.resets:
            return f"{self.resets} long connections broke ({self.error})"
        if self.failed:
            return f"{self.failed} of {self.tries} tries failed ({self.error})"
        if self.late > LATE_SHARE * self.tries:
            return f"{self.late} of {self.tries} round trips took over {VOICE_MS} ms"
        return None


def used(network: Network) -> list[Flow]:
    """The flows of the workload, in the order of its figures."""
    return [flow for flow in network.flows if flow.allowed and flow.kind in ("icmp", "web", "session", "job")]


def start_workload(lab: Lab) -> Job[workload.Figures]:
    checks = [vars(flow) for flow in used(lab.network)]
    return lab.start(
        workload.run, checks=checks, cycle=CYCLE_SECONDS, keepalive=KEEPALIVE_SECONDS, late_ms=VOICE_MS
    ).ready()


def figures(lab: Lab) -> workload.Figures:
    if found := lab.ask(workload.read):
        return found
    raise Outage("The workload is not running.")


def between(network: Network, before: workload.Figures, after: workload.Figures) -> dict[Flow, Count]:
    return {
        flow: Count(
            new["tries"] - old["tries"],
            new["failed"] - old["failed"],
            new["late"] - old["late"],
            new["resets"] - old["resets"],
            new["error"],
        )
        for flow, old, new in zip(used(network), before["tallies"], after["tallies"], strict=True)
    }


def watch(lab: Lab, cycles: float) -> dict[Flow, str]:
    """Returns nothing as soon as the workload has had a whole cycle without a complaint.

    After `cycles` it returns the complaints of the last whole cycle, or of the stretch that spoiled it.
    """
    began = clean_since = figures(lab)
    last: dict[Flow, str] = {}
    while True:
        time.sleep(0.25)  # the workload publishes this often
        now = figures(lab)
        whole = now["seconds"] - clean_since["seconds"] >= CYCLE_SECONDS
        counts = between(lab.network, clean_since, now)
        # A share of late round trips means something only over a whole cycle.
        found = {
            flow: text for flow, one in counts.items() if (whole or one.failed) and (text := one.complaint)
        }
        # A download that is still on its way may yet fail.
        pending = [flow for flow, one in counts.items() if flow.kind == "job" and not one.tries]
        if now["seconds"] - clean_since["seconds"] >= 2 * CYCLE_SECONDS:
            found |= dict.fromkeys(pending, "no download ended in two cycles")
        if found:
            last, clean_since = last | found, now
        elif whole and not pending:
            return {}
        if last and clean_since["seconds"] - began["seconds"] > (cycles - 1) * CYCLE_SECONDS:
            return last


def during_cycle(lab: Lab) -> dict[Flow, str]:
    """Every complaint of the next whole cycle."""
    before = now = figures(lab)
    while now["seconds"] - before["seconds"] < CYCLE_SECONDS:
        time.sleep(0.25)
        now = figures(lab)
    counts = between(lab.network, before, now)
    return {flow: text for flow, count in counts.items() if (text := count.complaint)}


def await_keepalives(lab: Lab) -> None:
    """Returns once each long connection has been used again, and so has noticed if it is broken."""
    before = figures(lab)
    for _ in probes.attempts(3 * KEEPALIVE_SECONDS):
        counts = between(lab.network, before, figures(lab)).items()
        if all(count.tries >= flow.connections for flow, count in counts if flow.kind == "session"):
            return


def tries_to_find(share: float) -> int:
    """How many independent tries miss a failure of this share of them no more often than MISSED."""
    return math.ceil(math.log(MISSED) / math.log1p(-min(share, 0.9)))


def sample(lab: Lab, flows: list[Flow], share: float) -> dict[Flow, str]:
    """Finds a failure of `share` of all requests on `flows`, or more. Each has a source port of its own."""
    if not flows:
        return {}
    readings = probes.measure(lab, flows, math.ceil(tries_to_find(share) / len(flows)), exhaustive=True)
    return {flow: str(reading) for flow, reading in readings.items() if reading.loss}


def leaks(lab: Lab) -> dict[Flow, str]:
    """The routes that are exported and must not be, each as a flow to its listener."""
    withheld = lab.network.operations.withheld if lab.network.operations else ()
    tables = sorted({(one.listener, ip_network(one.prefix).version) for one in withheld})
    requests = [(name, "bgpd", [f"show bgp ipv{version} unicast json"]) for name, version in tables]
    texts = dict(zip(tables, lab.ask(state.vty, requests=requests) if requests else [], strict=True))
    found = {}
    for one in withheld:
        block = ip_network(one.prefix)
        routes = json.loads(texts[one.listener, block.version] or "{}").get("routes", {})
        for prefix, paths in routes.items():
            heard = ip_network(prefix)
            covered = heard == block or (one.longer and heard[0] in block and heard[-1] in block)
            if covered and any(path.get("path", "").split()[:1] == [str(one.from_as)] for path in paths):
                found[Flow(one.listener, one.listener, prefix, "route", allowed=False)] = "is exported"
    return found


def prove(lab: Lab) -> None:
    """Raises Invalid unless the objectives hold for a whole cycle. The drills are left to the audit."""
    cycles = 1 + lab.network.patience_seconds / CYCLE_SECONDS
    if found := _worded(watch(lab, cycles) | leaks(lab)):
        raise Invalid(f"The objectives did not hold: {'; '.join(found[:3])}")


def complaints(lab: Lab, afflicted: Iterable[Flow] = ()) -> list[str]:
    """What probes of a moment cannot show. The flows that were `afflicted` are also searched for a rare failure."""
    if not lab.network.operations:
        return []
    requests = [flow for flow in afflicted if flow.kind == "web" and flow.allowed]
    # Two more cycles, for the long connections that a repair has broken to find out and open again.
    return _worded(leaks(lab) or watch(lab, 3) or sample(lab, requests, RAREST))


def drill_complaints(lab: Lab) -> list[str]:
    return _worded(next(failed_drills(lab), {}))


def _worded(found: dict[Flow, str]) -> list[str]:
    return [f"{flow}: {text}" for flow, text in found.items()]


def rehearse(lab: Lab, drill: Drill) -> dict[Flow, str]:
    """Brings the failure about, and ends it. Returns the flows that did not come back in time."""
    with failure(lab, drill) as failing:
        return _during(drill, failing)


def expose(lab: Lab, drill: Drill) -> dict[Flow, str]:
    """As `rehearse`, but gives nothing if the next rehearsal may well find nothing."""
    flows = _at_stake(lab)
    with failure(lab, drill) as failing:
        rounds = [probes.failing(lab, flows) for _ in range(ROUNDS)] if failing else []
    seen = {flow: text for one in rounds for flow, text in one.items()}
    return _during(drill, seen) if chance_of_clean(rounds) <= MISSED else {}


def chance_of_clean(rounds: Sequence[Collection[Flow]]) -> float:
    """That a further round has no failing flow. ECMP and balancers pick a way for each connection on its own."""
    failed = Counter(flow for one in rounds for flow in one)
    return math.prod(1 - times / len(rounds) for times in failed.values())


def _during(drill: Drill, failing: dict[Flow, str]) -> dict[Flow, str]:
    return {flow: f"with {drill.name}: {text}" for flow, text in failing.items()}


@contextlib.contextmanager
def failure(lab: Lab, drill: Drill) -> Iterator[dict[Flow, str]]:
    """The drill's cables stay cut for as long as this lasts."""
    ports = [Port(*port) for port in drill.cut]
    before = {port: lab.impairments.get(port) for port in ports}
    flows = _at_stake(lab)
    try:
        for port in ports:
            lab.impair(port, Impairment(cut=True))
        yield _left_after(lab, flows, drill.seconds)
    finally:
        for port, impairment in before.items():
            lab.impair(port, impairment)
    for _ in probes.attempts(lab.network.patience_seconds):
        if not probes.adjacency_complaints(lab):
            break
    probes.settle(lab)
    _left_after(lab, flows, lab.network.patience_seconds)


def failed_drills(lab: Lab) -> Iterator[dict[Flow, str]]:
    for drill in lab.network.operations.drills if lab.network.operations else ():
        if failing := rehearse(lab, drill):
            yield failing


def _at_stake(lab: Lab) -> list[Flow]:
    """What is broken already is not a drill's doing, and a closed flow must not open on the standby path."""
    allowed = [flow for flow in lab.network.flows if flow.allowed and flow.kind != "dhcp"]
    working = [flow for flow, reading in probes.measure(lab, allowed).items() if not reading.loss]
    return working + [flow for flow in lab.network.flows if not flow.allowed]


def _left_after(lab: Lab, flows: list[Flow], seconds: float) -> dict[Flow, str]:
    """Waits for two clean rounds in a row, since traffic may pass for a moment before a standby takes over."""
    clean = 0
    failing: dict[Flow, str] = {}
    for _ in probes.attempts(seconds):
        wrong = probes.failing(lab, flows)
        clean, failing = (0, wrong) if wrong else (clean + 1, {})
        if clean == 2:
            break
        if clean:
            probes.settle(lab, 2)
    return failing
