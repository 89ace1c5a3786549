"""Sets IS-IS metrics so that a forecast keeps every link under a limit, also with any one link down."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from random import Random

from netgauntlet.core import Call, Unsupported
from scenarios.faults.steps import Impair, Vtysh
from scenarios.labs.lab import Impairment, Lab
from scenarios.network import Port
from scenarios.networks.builder import Nic, Node
from scenarios.networks.production import provider
from scenarios.networks.production.estate import SETUP
from scenarios.networks.production.provider import backbone
from scenarios.networks.production.provider.plan import Isp
from scenarios.problems.change.calls import (
    ask,
    configure,
    lasting,
    new_cable,
    planted,
    section,
    shell,
    show,
    wait,
)
from scenarios.problems.change.kinds.loads import Arcs, Demands, after_failure, busiest
from scenarios.problems.change.request import Budget, Hazard, Request

COSTED_OUT, DEFAULT_METRIC = 63, 10  # the first is the most that a router with narrow metrics takes
MOST_EDITS, TRIES, FORECASTS = 3, 60, 30
FULL = 95  # Mbit/s on the busiest link after the worst failure, of 100


def draw(size: str, seed: int, rng: Random) -> Request:
    net, farm = provider.draft(size, seed)
    spur = net.access[0]
    (core,) = net.reflectors[spur]
    second = backbone.trunk(net, spur, core, COSTED_OUT)
    network = provider.finish(net, farm)
    overloaded = [router.name for router in net.routers if "set-overload-bit" in net.isis_extras[router]]
    demands, metrics = _forecast(net, second, overloaded, rng)
    usual = math.ceil(busiest(_arcs(net, metrics), demands, overloaded)[0]) + 1

    def balanced(lab: Lab) -> Iterator[str]:
        arcs, shunned = _in_force(lab, net)
        load, port = busiest(arcs, demands, shunned)
        if load > usual:
            yield f"{port} would send {load:.0f} Mbit/s" if port else "some of the forecast has no way"
        elif (worst := after_failure(arcs, demands, shunned))[0] > 100:
            yield f"without the link on {worst[1]}, another would carry {worst[0]:.0f} Mbit/s"

    edits: dict[Node, list[str]] = defaultdict(list)
    for nic, metric in metrics.items():
        edits[nic.node] += [f"interface {nic.name}", f"isis metric {metric}"]
    steps = [*(configure(node, *lines) for node, lines in edits.items()), wait(5)]
    forecast = "; ".join(f"{a} and {b} {mbit:g}" for (a, b), mbit in demands.items())
    return Request(
        network,
        f"Next month these pairs of routers will exchange traffic, in Mbit/s each way: {forecast}. Set the IS-IS "
        f"metrics so that this forecast puts at most {usual} Mbit/s on any link in either direction, and at most 100 "
        "with any one link down. It is worked out from the metrics and adjacencies in force: each router splits it "
        "evenly over its links that lie on a shortest path. Today's traffic does not count.",
        [balanced],
        Budget(seconds=3, connections=0),
        steps,
        careless=[configure(core, "router isis CORE", "set-overload-bit"), wait(5), *steps],
        plan=["Work out the loads, and metrics that even them.", "Enter those at both ends of each link."],
        hazards=_hazards(second, spur, core),
        needs="isis metric",
        # Of two links to one router, isisd prefers the older adjacency to the lower metric (FRR issue 19470).
        priming=[
            Vtysh(nic.node.name, (f"interface {nic.name}", "isis passive", "no isis passive"))
            for nic in second
        ],
    )


def _forecast(
    net: Isp, second: list[Nic], overloaded: list[str], rng: Random
) -> tuple[Demands, dict[Nic, int]]:
    """One that needs the spur's second uplink and some other change, with metrics that carry it."""
    spur = second[0].node
    equal = dict.fromkeys(second, int(spur.nics[0].design["metric"]))
    ends = [router.name for router, cores in net.reflectors.items() if len(cores) > 1]
    free = [nics for nics in net.trunks if nics[0].node is not spur]
    for _ in range(FORECASTS):
        pairs = [(spur.name, end) for end in rng.sample(ends, 3)]
        pairs += [(a, b) for a, b in (sorted(rng.sample(ends, 2)) for _ in range(4))]
        demands: Demands = {pair: rng.randint(10, 30) for pair in pairs}
        start = best = busiest(_arcs(net, equal), demands, overloaded)[0]
        metrics = equal
        for _ in range(TRIES):
            nics = rng.choice(free)
            choices = backbone.CORE_METRICS if nics[0].node in net.cores else backbone.UPLINK_METRICS
            tried = metrics | dict.fromkeys(nics, rng.choice(choices))
            load = busiest(_arcs(net, tried), demands, overloaded)[0]
            if load < best and len(tried) <= 2 * (1 + MOST_EDITS):
                best, metrics = load, tried
        if best < 0.85 * min(start, sum(demands[pair] for pair in pairs[:3])):
            scale = FULL / after_failure(_arcs(net, metrics), demands, overloaded)[0]
            return {pair: math.floor(mbit * scale) for pair, mbit in demands.items()}, metrics
    raise Unsupported("this network has no forecast that metrics can even out")


def _arcs(net: Isp, metrics: dict[Nic, int]) -> Arcs:
    return {
        _port(near): (_port(far), metrics.get(near, int(near.design["metric"])))
        for nics in net.trunks
        for near, far in (nics, nics[::-1])
    }


def _in_force(lab: Lab, net: Isp) -> tuple[Arcs, list[str]]:
    """The links whose adjacency is up, and the routers that take no through traffic."""
    configs = {router: ask(lab, router, "isisd", "write terminal") for router in net.routers}
    neighbours = {router: ask(lab, router, "isisd", "show isis neighbor") for router in net.routers}
    metrics, down = {}, set()
    for nics in net.trunks:
        for nic in nics:
            lines = "\n".join(section(configs[nic.node], f"interface {nic.name}"))
            found = re.search(r"isis metric (?:level-2 )?(\d+)", lines)
            metrics[nic] = int(found[1]) if found else DEFAULT_METRIC
            if not metrics[nic] or not re.search(rf"\s{nic.name}\s+\d\s+Up", neighbours[nic.node]):
                down |= set(map(_port, nics))
    arcs = {port: arc for port, arc in _arcs(net, metrics).items() if port not in down}
    return arcs, [router.name for router in net.routers if "set-overload-bit" in configs[router]]


def _hazards(second: list[Nic], spur: Node, core: Node) -> list[Hazard]:
    near, far = second
    deaf = [f"sysctl -qw net.ipv4.conf.{nic.name}.forwarding=0" for nic in second]
    uplinks = show(spur, "show isis neighbor")
    return [
        Hazard(
            "bad_cable",
            f"The idle second uplink of {spur.name} loses packets.",
            Call("ping", {"device": spur.name, "target": far.ip, "count": 100}),
            r" [1-9][\d.]*% packet loss",
            plant=[Impair(_port(near), Impairment(loss=0.25))],
            cure=[new_cable(near)],
        ),
        Hazard(
            "no_forwarding",
            f"Neither end of the idle second uplink of {spur.name} forwards what comes in on it.",
            shell(spur, f"cat {SETUP}"),
            plant=[planted(nic.node, *lasting(line)) for nic, line in zip(second, deaf, strict=True)],
            cure=[
                shell(nic.node, f"sed -i '/{line}/d' {SETUP}", line.replace("=0", "=1"))
                for nic, line in zip(second, deaf, strict=True)
            ],
        ),
        Hazard(
            "wrong_plan",
            f"Both uplinks of {spur.name} go to {core.name}, so draining that cuts it off.",
            uplinks,
            core.name,
            plan=[
                f"Drain {core.name} with the overload bit, as the runbook says, so that no loop forms there.",
                "Enter the new metrics, and clear the bit.",
            ],
        ),
        Hazard(
            "frozen_core",
            f"Only the metrics on {core.name} can split the traffic to {spur.name}, and it is frozen.",
            uplinks,
            core.name,
            blockers=[core.name],
            frozen=[core.name],
        ),
    ]


def _port(nic: Nic) -> Port:
    return Port(nic.node.name, nic.name)
