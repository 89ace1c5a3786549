"""Moves a core router's route reflection to a new reflector."""

from collections.abc import Iterator
from random import Random

from netgauntlet.core import Call
from scenarios.faults.steps import Vtysh
from scenarios.labs.lab import Lab
from scenarios.network import Port
from scenarios.networks.builder import Node
from scenarios.networks.production import provider
from scenarios.networks.production.provider import backbone
from scenarios.networks.production.provider.plan import FAMILIES, Isp, loopback
from scenarios.networks.production.provider.policy import Policy
from scenarios.problems.change.calls import (
    LOAD_RULES,
    configure,
    first_rule,
    listed,
    planted,
    shell,
    show,
    table,
    wait,
)
from scenarios.problems.change.request import Budget, Hazard, Request


def draw(size: str, seed: int, rng: Random) -> Request:
    net, farm = provider.draft(size, seed)
    spur = net.access[0]
    (core,) = net.reflectors[spur]
    clients = [client for client, cores in net.reflectors.items() if core in cores]
    new = backbone.new_router(net, "rr", core.design["city"])
    net.reflectors[new], net.styles[new] = [], net.styles[core]
    backbone.trunk(net, new, core, backbone.UPLINK_METRICS[0])
    network = provider.finish(net, farm)

    def swapped(lab: Lab) -> Iterator[str]:
        ours, former = (table(lab, node, "bgpd", "show bgp neighbors") for node in (new, core))
        for other, family in ((other, family) for other in (*net.cores, *clients) for family in FAMILIES):
            address = loopback(other, family)
            session = ours.get(address, {})
            routes = session.get("addressFamilyInfo", {}).get(f"ipv{family}Unicast")
            if (
                session.get("bgpState") != "Established"
                or not routes
                or not session.get("authenticationEnabled")
            ):
                yield f"{new.name} has no authenticated IPv{family} session with {other.name}"
            elif bool(routes.get("routeReflectorClient")) != (other in clients):
                yield f"{other.name} is {'not ' * (other in clients)}a client of {new.name}"
            if other in clients and (
                address in former or loopback(core, family) in table(lab, other, "bgpd", "show bgp neighbors")
            ):
                yield f"the IPv{family} session of {other.name} with {core.name} is still configured"

    def part_from(router: Node, others: list[Node]) -> Call:
        gone = [f"no neighbor {loopback(other, family)}" for other in others for family in FAMILIES]
        return configure(router, f"router bgp {net.asn}", *gone)

    join = [
        configure(
            new, *_peering(net, new, net.cores), *_peering(net, new, clients, "route-reflector-client")
        ),
        *(configure(one, *_peering(net, one, [new])) for one in net.cores),
        *(configure(one, *_peering(net, one, [new], "next-hop-self")) for one in clients),
    ]
    leave = [part_from(core, clients), *(part_from(one, [core]) for one in clients)]
    other = rng.choice([one for one in net.cores if one is not core])
    return Request(
        network,
        f"Take route reflection off {core.name}. {new.name} is installed and in IS-IS. At the end it is in the cores' "
        f"full mesh, and every client of {core.name} is its client instead, with no session to {core.name} left at "
        "either end. As everywhere, each family has its own session, between loopbacks and with the iBGP key.",
        [swapped],
        Budget(seconds=2, connections=0),
        steps=[*join, wait(6), *leave],
        careless=[*leave, *join],
        plan=[
            f"Mesh {new.name} with the cores.",
            "Add its clients.",
            f"Remove their sessions with {core.name}.",
        ],
        hazards=[*_hazards(net, core, new, spur), _listed_speakers(net, core, new)],
        needs=r"route-map \S+ in`",
        may_fail=[Port(nic.node.name, nic.name) for nic in other.nics[:1]],
    )


def _peering(net: Isp, router: Node, others: list[Node], *more: str) -> list[str]:
    lines = [f"router bgp {net.asn}"]
    for other, family in ((other, family) for other in others for family in FAMILIES):
        session = [f"remote-as {net.asn}", f"password {net.ibgp_key}", "timers connect 1"]
        session.append(f"update-source {loopback(router, family)}")
        routes = [*more, *[f"route-map {Policy(net, router).from_inside()} in"] * (family == 4)]
        lines += [f"neighbor {loopback(other, family)} {line}" for line in session]
        lines += [f"address-family ipv{family} unicast"]
        lines += [f"neighbor {loopback(other, family)} {line}" for line in ("activate", *routes)]
        lines += ["exit-address-family"]
    return [*lines, "exit"]


def _listed_speakers(net: Isp, core: Node, new: Node) -> Hazard:
    others = [one for one in net.cores if one is not core]
    known = [f"deny {loopback(one, 4)}/32" for one in net.routers if one is not new]
    entries = [f"seq {5 * n} {entry}" for n, entry in enumerate([*known, "permit 0.0.0.0/0 le 32"], 1)]
    plant, cure = [], []
    for one in others:
        name = f"prefix-list {net.styles[one].name('strangers')}"
        refusal = (f"route-map {Policy(net, one).from_inside()} deny 1", f"match ip route-source {name}")
        plant.append(Vtysh(one.name, (*(f"ip {name} {entry}" for entry in entries), *refusal)))
        cure.append(configure(one, f"ip {name} seq 1 deny {loopback(new, 4)}/32"))
    return Hazard(
        "listed_speakers",
        f"{listed(others)} take IPv4 routes only from listed routers, and {new.name} is not among them.",
        show(others[0], "show running-config"),
        "route-source",
        plant=plant,
        cure=cure,
        remote=True,
    )


def _hazards(net: Isp, core: Node, new: Node, spur: Node) -> list[Hazard]:
    process, cluster = f"router bgp {net.asn}", f"bgp cluster-id {core.design['cluster_id']}"
    add, remove = first_rule("input", f"ip saddr {loopback(new, 4)} ip protocol tcp counter drop")
    sessions = show(core, "show bgp summary")
    return [
        Hazard(
            "same_cluster",
            f"{new.name} has the cluster id of {core.name}, which will therefore ignore what it reflects.",
            show(new, "show running-config"),
            cluster,
            plant=[Vtysh(new.name, (process, cluster))],
            cure=[configure(new, process, f"no {cluster}")],
        ),
        Hazard(
            "filtered_session",
            f"{spur.name}, which has no other reflector, drops TCP from the loopback of {new.name}.",
            shell(spur, "nft -s list ruleset"),
            plant=[planted(spur, add, LOAD_RULES)],
            cure=[shell(spur, remove, LOAD_RULES)],
        ),
        Hazard(
            "wrong_plan",
            f"{spur.name} has no other reflector than {core.name}.",
            sessions,
            spur.name,
            plan=[
                f"Remove the clients' sessions with {core.name}. Their second reflector carries them meanwhile.",
                f"Mesh {new.name} with the cores, and add its clients.",
            ],
        ),
        Hazard(
            "frozen_client",
            f"{spur.name} is a client of {core.name}, and is frozen.",
            sessions,
            spur.name,
            blockers=[spur.name],
            frozen=[spur.name],
        ),
    ]
