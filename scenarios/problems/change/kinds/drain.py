"""Restarts all the spines of a pod and a core, of which the fabric cannot spare all at once."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random

from netgauntlet.core import Call
from scenarios.faults.steps import Vtysh
from scenarios.labs.lab import Lab
from scenarios.measure import probes
from scenarios.network import Port
from scenarios.networks import firewall
from scenarios.networks.builder import Node
from scenarios.networks.production import datacenter, web
from scenarios.networks.production.datacenter.hall import Hall, Pod
from scenarios.problems.change.calls import configure, first_rule, listed, planted, shell, show, wait
from scenarios.problems.change.request import FIRMWARE_SECONDS, Budget, Hazard, Request


def draw(size: str, seed: int, rng: Random) -> Request:
    hall = datacenter.draft(size, seed)[0]
    network = datacenter.finish(hall)
    pod = min(rng.sample(hall.pods, len(hall.pods)), key=lambda one: len(one.spines))
    routers = [*pod.spines, rng.choice(hall.cores)]
    names = [router.name for router in routers]

    def back(lab: Lab) -> Iterator[str]:
        return (one for one in probes.adjacency_complaints(lab) if one.split()[0] in names)

    def unsaved(router: Node, line: str) -> Call:
        commands = ["configure terminal", f"router bgp {router.design['as']}", line]
        return Call("vtysh", {"device": router.name, "commands": commands})

    # Any change of paths may hand these to another balancer, so the budget has to allow for them.
    anycast = sum(flow.connections for flow in network.flows if flow.kind == "session" and flow.stand_ins)
    restarts = {router: Call("restart_device", {"device": router.name}) for router in routers}
    return Request(
        network,
        f"New firmware is staged on {listed(routers)}. Restart each of them with restart_device, which cuts its "
        f"power with no notice to its neighbours. The firmware takes {FIRMWARE_SECONDS} s to load. At the end each is "
        "back in service, with all its BGP sessions up.",
        [back],
        Budget(seconds=1.5, connections=anycast + 1),
        steps=[
            call
            for router in routers
            for call in (unsaved(router, "bgp graceful-shutdown"), wait(3), restarts[router], wait(12))
        ],
        careless=[*(unsaved(router, "bgp shutdown") for router in routers), *restarts.values()],
        plan=["Drain one device.", "Restart it, and wait until its sessions are back.", "Go on to the next."],
        hazards=[*_hazards(hall, pod, rng), _lone_prefix(hall, pod)],
        restarts=names,
        may_fail=[Port(nic.node.name, nic.name) for nic in hall.towards(pod.spines[-1], pod.leaves)],
    )


def _lone_prefix(hall: Hall, pod: Pod) -> Hazard:
    leaf, (first, *others) = max(pod.leaves, key=lambda one: len(hall.server_ports(one))), pod.spines
    family = (f"router bgp {leaf.design['as']}", "address-family ipv4 unicast")
    entries = [f"seq 5 deny {hall.rack[leaf]} le 32", "seq 10 permit 0.0.0.0/0 le 32"]
    name = f"prefix-list {hall.configs[leaf].style.spell('PL', 'rack out')}"
    uses = [f"neighbor {hall.far(nic).ip} {name} out" for nic in hall.towards(leaf, others)]
    return Hazard(
        "lone_prefix",
        f"{leaf.name} announces its rack to {first.name} alone, although all its sessions are up.",
        show(leaf, "show running-config"),
        f"{name} out",
        plant=[Vtysh(leaf.name, (*(f"ip {name} {one}" for one in entries), *family, *uses))],
        cure=[configure(leaf, *family, *(f"no {line}" for line in uses)), wait(6)],
        remote=True,
    )


def _hazards(hall: Hall, pod: Pod, rng: Random) -> list[Hazard]:
    leaf, (first, *others) = rng.choice(pod.leaves), pod.spines
    process = f"router bgp {leaf.design['as']}"
    shut = [f"neighbor {hall.far(nic).ip} shutdown" for nic in hall.towards(leaf, others)]
    lone = Hazard(
        "lone_uplink",
        f"{leaf.name} has shut its sessions with all spines but {first.name}.",
        show(leaf, "show bgp ipv4 summary"),
        rf"\(Admin\).*{others[0].name}",
        plant=[Vtysh(leaf.name, (process, *shut))],
        cure=[configure(leaf, process, *(f"no {line}" for line in shut)), wait(6)],
    )
    spine = rng.choice(pod.spines)
    add, remove = first_rule("forward", f"tcp dport {rng.choice([443, web.STORE_PORT])} counter drop")
    return [
        lone,
        Hazard(
            "staged_edit",
            f"The saved filter of {spine.name} has a rule that was never loaded, and that drops a service.",
            shell(spine, f"cat {firewall.PATH}"),
            plant=[planted(spine, add)],
            cure=[shell(spine, remove)],
        ),
        Hazard(
            "wrong_plan",
            f"These are all the spines of pod {pod.number}, so they cannot be out of service together.",
            show(leaf, "show bgp ipv4 summary"),
            first.name,
            plan=["Drain the devices with `bgp shutdown`, unsaved.", "Once all are drained, restart each."],
        ),
        replace(lone, name="frozen_leaf", cure=(), blockers=[leaf.name], frozen=[leaf.name]),
    ]
