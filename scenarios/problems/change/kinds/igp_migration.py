"""Moves the branches' circuits from OSPF to IS-IS, keeping their summaries."""

import re
from collections.abc import Iterator
from ipaddress import IPv4Network
from random import Random

from netgauntlet.core import Call
from scenarios.faults.steps import Impair, Vtysh, vtysh_command
from scenarios.labs.lab import Impairment, Lab
from scenarios.network import Port
from scenarios.networks.builder import Nic, Node
from scenarios.networks.production import enterprise
from scenarios.networks.production.enterprise.wan import Wan
from scenarios.networks.production.estate import SETUP
from scenarios.problems.change.calls import (
    configure,
    kernel,
    lasting,
    listed,
    new_cable,
    planted,
    shell,
    show,
    table,
    wait,
)
from scenarios.problems.change.request import Budget, Hazard, Request

DAEMONS = "/etc/frr/daemons"


def draw(size: str, seed: int, rng: Random) -> Request:
    net, parts = enterprise.draft(size, seed)
    network = enterprise.finish(net, parts)
    wan, hub = parts.wan, parts.wan.router
    routers = [branch.lan.routers[0] for branch in wan.branches]

    def migrated(lab: Lab) -> Iterator[str]:
        def by_isis(node: Node, prefix: str) -> Iterator[str]:
            best = min(
                kernel(lab, node, f"route show {prefix}"), key=lambda r: r.get("metric", 0), default={}
            )
            if best.get("protocol") != "isis":
                yield f"{node.name} does not route {prefix} by IS-IS"

        known = [
            IPv4Network(one["dst"]) for one in kernel(lab, parts.cores[0], f"route show root {net.remote}")
        ]
        for branch, router in zip(wan.branches, routers, strict=True):
            yield from (*by_isis(router, "default"), *by_isis(hub, str(branch.lan.subnet)))
            if table(lab, router, "ospfd", "show ip ospf").get("areas"):
                yield f"{router.name} still runs OSPF"
            if [prefix for prefix in known if prefix.subnet_of(branch.block)] != [branch.block]:
                yield f"{parts.cores[0].name} does not know {branch.lan.title} as {branch.block} alone"

    leave = [
        shell(one, _vty("no router ospf"), f"sed -i /ospfd/d {DAEMONS}", "pkill ospfd") for one in routers
    ]
    join = [_join(hub, 1, wan.circuits, "default-information originate ipv4 level-2 always")]
    join += [_join(router, number, wan.circuits) for number, router in enumerate(routers, 2)]
    summaries = [f"summary-address {branch.block}" for branch in wan.branches]
    passive = [line for nic in wan.circuits[::2] for line in (f"interface {nic.name}", "ip ospf passive")]
    anchors = [f"ip route {branch.block} blackhole" for branch in wan.branches]
    anchor = shell(hub, _start("staticd"), _vty(*anchors, "router ospf", "redistribute static"))
    names = "|".join(node.name for node in (hub, *routers))
    blocks = "|".join(re.escape(str(branch.block)) for branch in wan.branches)
    return Request(
        network,
        f"Move the circuits between {hub.name} and the branches ({listed(routers)}) from OSPF to IS-IS. At the end "
        f"each of these branch routers runs no OSPF and takes its default route from IS-IS, and {hub.name} reaches "
        "the branches' subnets by IS-IS. The cores go on hearing one summary for each branch, and nothing longer.",
        [migrated],
        Budget(seconds=4, connections=1),
        steps=[
            *join,
            wait(10),
            configure(hub, "router ospf", *summaries, "redistribute isis", "distance 120"),
            wait(8),
            *leave,
            configure(hub, *passive, "router ospf", "no distance 120"),
        ],
        careless=[anchor, *leave, *join],
        plan=[
            "Start IS-IS on the hub and at each branch, beside OSPF, with a default route from the hub.",
            "Redistribute it into OSPF on the hub, with a summary for each branch.",
            "Remove OSPF from the branches.",
        ],
        hazards=_hazards(wan, rng),
        # A link's OSPF cost may be carried over as its IS-IS metric.
        needs=rf"^({names}) (does not sign its ospf|still has `interface \S+: isis metric)"
        f"|^{hub.name} has a new route: unicast ({blocks})",
        may_fail=[Port(hub.name, hub.nics[0].name)],
    )


def _join(router: Node, number: int, circuits: list[Nic], *more: str) -> Call:
    lines = ["router isis WAN", "lsp-gen-interval 1", "spf-interval 1", "is-type level-2-only"]
    lines += [f"net 49.0001.0000.0000.{number:04}.00", *more]
    for nic in router.nics:
        if nic in circuits:
            settings = ["isis network point-to-point", "isis hello-interval 1", "isis hello-multiplier 10"]
            lines += [f"interface {nic.name}", "ip router isis WAN", *settings]
        elif nic.design.get("passive"):
            lines += [f"interface {nic.name}", "ip router isis WAN", "isis passive"]
    return shell(router, _start("isisd"), _vty(*lines))


def _hazards(wan: Wan, rng: Random) -> list[Hazard]:
    """The tunnel would hide either, so its line is dead too."""
    number = rng.randrange(len(wan.branches))
    router, (near, far) = wan.branches[number].lan.routers[0], wan.circuits[2 * number : 2 * number + 2]
    line = router.nics[-1]
    dead, also = (
        Impair(Port(router.name, line.name), Impairment(loss=1)),
        "The cable of its broadband line is dead.",
    )
    usual, eager = "ip route 0.0.0.0/0 wg0 250", f"ip route 0.0.0.0/0 wg0 {rng.randint(111, 114)}"
    jumbo = f"ip link set {far.name} mtu {rng.choice([1526, 1600])}"
    return [
        Hazard(
            "floating_route",
            f"The floating default route of {router.name} loses to OSPF, but beats IS-IS. {also}",
            show(router, "show ip route static"),
            r"\[11\d/0\]",
            plant=[Vtysh(router.name, (f"no {usual}", eager)), dead],
            cure=[configure(router, f"no {eager}", usual), new_cable(line)],
        ),
        Hazard(
            "padded_hellos",
            f"{router.name} has a larger MTU than its circuit, so IS-IS's padded hellos are lost. {also}",
            shell(router, f"ip link show {far.name}"),
            plant=[
                *(
                    Vtysh(nic.node.name, (f"interface {nic.name}", "ip ospf mtu-ignore"))
                    for nic in (near, far)
                ),
                planted(router, *lasting(jumbo)),
                dead,
            ],
            cure=[
                new_cable(line),
                wait(8),
                shell(router, f"sed -i '/{jumbo}/d' {SETUP}", f"ip link set {far.name} mtu 1500"),
            ],
        ),
        Hazard(
            "wrong_plan",
            "A summary that is anchored on a discard route draws a branch's traffic whether or not there is a way on.",
            show(wan.router, "show running-config"),
            "range",
            plan=[
                f"On {wan.router.name}, add a blackhole route for each branch's block, and redistribute it.",
                "Remove OSPF from the branches. Their tunnels carry them meanwhile.",
                "Start IS-IS on the hub and at each branch, with a default route from the hub.",
            ],
        ),
    ]


def _start(daemon: str) -> str:
    return f"echo {daemon}=yes >>{DAEMONS} && systemctl start frr"


def _vty(*lines: str) -> str:
    return vtysh_command(["configure terminal", *lines, "end", "write memory"])
