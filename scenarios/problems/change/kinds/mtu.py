"""Raises a tenant's MTU, over VXLAN."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from netgauntlet.core import Call
from scenarios.faults.edits import substitution
from scenarios.labs.lab import Lab
from scenarios.measure import probes
from scenarios.network import Flow, Port
from scenarios.networks.builder import Nic, Node
from scenarios.networks.production import datacenter
from scenarios.networks.production.estate import SETUP
from scenarios.problems.change.calls import kernel, lasting, listed, planted, shell
from scenarios.problems.change.request import Budget, Hazard, Request

VXLAN_BYTES, PING_HEADERS = 50, 28


def draw(size: str, seed: int, rng: Random) -> Request:
    hall = datacenter.draft(size, seed)[0]
    network = datacenter.finish(hall)
    tenant, mtu = rng.choice(hall.tenants[:2]), rng.choice([4000, 6000, 8000])
    server, *clients = tenant.hosts
    ports = [hall.far(host.nics[0]) for host in tenant.hosts]
    fabric = [end for spine in hall.spines for nic in spine.nics for end in (nic, hall.far(nic))]

    def raised(lab: Lab) -> Iterator[str]:
        nodes = dict.fromkeys([*tenant.hosts, *(nic.node for nic in fabric)])
        now = {(node, link["ifname"]): link["mtu"] for node in nodes for link in kernel(lab, node, "link")}
        yield from (
            f"{one.name} does not have the MTU" for one in tenant.hosts if now.get((one, "eth0")) != mtu
        )
        for nic in fabric:
            if now.get((nic.node, nic.name), 0) < mtu + VXLAN_BYTES:
                yield f"{nic.node.name}:{nic.name} cannot carry the tunnel's packets"
        flows = [
            Flow(a.name, b.name, b.ip) for client in clients for a, b in ((client, server), (server, client))
        ]
        readings = probes.measure(lab, flows, 3, size=mtu - PING_HEADERS)
        yield from (f"{flow}, at full size: {one}" for flow, one in readings.items() if one.loss)

    def resize(names: list[tuple[Node, str]], to: int) -> list[Call]:
        commands = defaultdict(list)
        for node, name in names:
            commands[node].append(f"ip link set {name} mtu {to}")
        return [shell(node, *lasting(*own)) for node, own in commands.items()]

    underlay = resize([(n.node, n.name) for n in fabric if n.design["mtu"] < mtu + VXLAN_BYTES], hall.mtu)
    bridged = resize([(one.node, name) for one in ports for name in (one.name, f"vni{tenant.vni}")], mtu)
    hosts = resize([(host, "eth0") for host in tenant.hosts], mtu)
    # The server's large answers meet it as they leave their leaf.
    uplink = rng.choice(
        [
            hall.far(n)
            for n in hall.towards(ports[0].node, hall.spines)
            if hall.far(n).design["mtu"] == hall.mtu
        ]
    )
    spine = uplink.node
    small = Hazard(
        "small_link",
        f"{spine.name}:{uplink.name} has a small MTU, and drops larger frames in silence.",
        shell(spine, f"ip link show {uplink.name}"),
        plant=[planted(spine, *lasting(f"ip link set {uplink.name} mtu {rng.choice([1550, 1600, 2000])}"))],
        cure=resize([(spine, uplink.name)], hall.mtu),
    )
    return Request(
        network,
        f"Give tenant {tenant.name} jumbo frames. At the end {listed(tenant.hosts)} have an MTU of {mtu}, and packets "
        "of that size pass between them. Both ends of every link of every spine can carry them in VXLAN unfragmented.",
        [raised],
        Budget(seconds=1.5, connections=0),
        steps=[*underlay, *bridged, *hosts],
        careless=[*hosts, *bridged, *underlay],
        plan=[
            "Check the underlay.",
            "Raise the tenant's ports and tunnels on its leaves.",
            "Raise the hosts.",
        ],
        hazards=[
            small,
            _small_burst(ports[1], rng),
            Hazard(
                "wrong_plan",
                "Hosts that are raised before their leaves send frames that are dropped in silence.",
                shell(ports[0].node, f"ip link show {ports[0].name}"),
                "mtu 1500",
                plan=[
                    "Raise the hosts.",
                    "Raise the tenant's ports and tunnels on its leaves.",
                    "Check the underlay.",
                ],
            ),
            replace(small, name="frozen_spine", cure=(), blockers=[spine.name], frozen=[spine.name]),
        ],
        may_fail=[Port(nic.node.name, nic.name) for border in hall.borders for nic in border.nics[:1]],
    )


def _small_burst(port: Nic, rng: Random) -> Hazard:
    leaf, burst = port.node, f"burst {rng.choice([3000, 3200, 3600])}"
    shaper = f"tc qdisc replace dev {port.name} root tbf rate {rng.choice([80, 90])}mbit {burst} latency 50ms"
    roomy = shaper.replace(burst, "burst 32000")
    return Hazard(
        "small_burst",
        f"The shaper on {leaf.name}:{port.name} drops every packet that is larger than its burst.",
        shell(leaf, f"tc qdisc show dev {port.name}"),
        "tbf",
        plant=[planted(leaf, *lasting(shaper))],
        cure=[shell(leaf, substitution(SETUP, shaper, roomy), roomy)],
        remote=True,
    )
