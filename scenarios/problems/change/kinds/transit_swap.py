"""Replaces a transit provider, keeping what each customer has asked for."""

import re
from collections.abc import Iterator
from dataclasses import replace
from ipaddress import ip_interface
from random import Random

from netgauntlet.core import Call
from scenarios.faults.steps import Impair, Vtysh
from scenarios.labs.lab import Impairment, Lab
from scenarios.network import Port
from scenarios.networks.production import provider
from scenarios.networks.production.documents import with_objectives
from scenarios.networks.production.provider import parties, routing
from scenarios.networks.production.provider.plan import FAMILIES, Isp, Party, Session, address
from scenarios.networks.production.provider.policy import Policy
from scenarios.operations import Document
from scenarios.problems.change.calls import (
    configure,
    new_cable,
    planted,
    show,
    table,
    wait,
)
from scenarios.problems.change.request import Budget, Hazard, Request


def draw(size: str, seed: int, rng: Random) -> Request:
    net, farm = provider.draft(size, seed)
    old, kept = rng.sample(net.related("transit")[:2], 2)
    customers, peer = net.related("customer"), net.related("peer")[0]
    session = parties.newcomer(net, net.sessions_with(old)[0].near.node)
    new, border = session.party, session.near.node
    for customer in customers[:3]:
        net.ping(customer.host, new.host, "internet")
    customers[2].announced[next(iter(customers[2].announced))] = net.communities["prepend"]
    # The newcomer leaks part of a customer's network to its own customers, which our usual checks refuse.
    new.announced[str(ip_interface(f"{customers[4].host.ip}/25").network)] = f"{new.asn}:2"
    net.roas = [one for one in net.roas if one[2] != peer.asn]
    net.documents.append(_letter(session))
    network = provider.finish(net, farm)

    def swapped(lab: Lab) -> Iterator[str]:
        for family in FAMILIES:
            state = table(lab, border, "bgpd", "show bgp neighbors").get(address(session.far, family), {})
            routes = state.get("addressFamilyInfo", {}).get(f"ipv{family}Unicast", {})
            if not (routes.get("acceptedPrefixCounter") and routes.get("prefixAllowedMax")):
                yield f"{border.name} takes no IPv{family} routes from {new.title} under a limit"
            for one in net.sessions_with(old):
                if address(one.far, family) in table(lab, one.near.node, "bgpd", "show bgp neighbors"):
                    yield f"{one.near.node.name} still has an IPv{family} session with {old.title}"
            for prefix, path in sorted(_heard(lab, net, new, family) ^ _heard(lab, net, kept, family)):
                yield f"only one of {new.title} and {kept.title} hears {prefix} with the path {path}"

    process, lines = f"router bgp {net.asn}", routing.bring_up(net, session)
    leave = [
        configure(one.near.node, process, *(f"no neighbor {address(one.far, family)}" for family in FAMILIES))
        for one in net.sessions_with(old)
    ]
    imports = Policy(net, border).imports(session, 4)
    withheld = [
        replace(one, listener=new.router.name) for one in net.withheld if one.listener == kept.router.name
    ]
    return Request(
        network,
        f"Replace the transit from {old.title} with {new.title}, whose cable is on {border.name} {session.near.name}. "
        f"Its letter is in the documents. At the end we take both families from {new.title}, under a prefix limit. It "
        f"hears exactly the routes and paths that {kept.title} hears from us, so that every customer's requests are "
        f"kept. No session with {old.title} is configured any more.",
        [swapped],
        Budget(seconds=2, connections=0),
        steps=[configure(border, *lines), wait(8), *leave],
        careless=[configure(border, f"route-map {imports} permit 1", *lines), wait(8), *leave],
        plan=[f"Bring {new.title} up with the policy of a transit provider.", f"Remove {old.title}."],
        hazards=[*_hazards(net, session, peer, imports), _barred_path(net, new, customers[0], rng)],
        final=with_objectives(network, withheld=withheld),
        needs="|".join(rf"neighbor {re.escape(address(session.far, family))} " for family in FAMILIES),
        may_fail=[Port(border.name, nic.name) for nic in border.nics[:2]],
    )


def _heard(lab: Lab, net: Isp, party: Party, family: int) -> set[tuple[str, str]]:
    routes = table(lab, party.router, "bgpd", f"show bgp ipv{family} unicast").get("routes", {})
    paths = ((prefix, one.get("path", "")) for prefix, entries in routes.items() for one in entries)
    return {(prefix, path) for prefix, path in paths if path.split()[:1] == [str(net.asn)]}


def _letter(session: Session, *more: str, ready: bool = True) -> Document:
    party, ends = session.party, " and ".join(address(session.far, family) for family in FAMILIES)
    guards = ", ".join(routing.protections(session)) or "no key"
    lines = [
        f"{party.title} is AS {party.asn}, at {ends}. Its end uses: {guards}.",
        f"{party.title} sends a full table. It originates {', '.join(sorted([*party.announced, *more]))}.",
        f"{party.title}'s IPv4 service is live. IPv6 {'went live last' if ready else 'goes live next'} month.",
    ]
    return Document(f"Letter from {party.title}", "\n".join(lines))


def _barred_path(net: Isp, new: Party, customer: Party, rng: Random) -> Hazard:
    assert new.asn
    router = net.sessions_with(customer)[0].near.node
    name, inside = net.styles[router].name("barred"), Policy(net, router).from_inside()
    unused = sorted(set(range(new.asn - 50, new.asn + 50)) - {net.asn, *(one.asn for one in net.parties)})
    entries = {
        asn: f"bgp as-path access-list {name} seq {5 * n} permit ^{asn}_"
        for n, asn in enumerate(sorted([new.asn, *rng.sample(unused, 2)]), 1)
    }
    return Hazard(
        "barred_path",
        f"{router.name} drops the routes whose path begins with the AS of {new.title}, and hears only the best.",
        show(router, "show running-config"),
        re.escape(entries[new.asn]),
        plant=[
            Vtysh(router.name, (*entries.values(), f"route-map {inside} deny 1", f"match as-path {name}"))
        ],
        cure=[configure(router, f"no {entries[new.asn]}")],
        remote=True,
    )


def _hazards(net: Isp, session: Session, peer: Party, imports: str) -> list[Hazard]:
    new, border = session.party, session.near.node
    stolen, theirs = ip_interface(peer.host.nics[0].addresses[0]).network, f"router bgp {new.asn}"
    letter = Call("docs", {"title": _letter(session).title})
    announce = (
        "route-map LEAK permit 10",
        f"set community {new.asn}:2",
        theirs,
        "address-family ipv4 unicast",
    )
    refuse = (f"route-map {imports} deny 1", "match ip address prefix-list HIJACKED")
    return [
        Hazard(
            "hijack",
            f"{new.title} originates {stolen}, which is {peer.title}'s and has no ROA, and drops its traffic.",
            letter,
            re.escape(str(stolen)),
            plant=[
                planted(new.router, f"ip route add blackhole {stolen}"),
                Vtysh(new.router.name, (*announce, f"network {stolen} route-map LEAK")),
            ],
            cure=[configure(border, f"ip prefix-list HIJACKED seq 5 permit {stolen}", *refuse)],
            documents=[_letter(session, str(stolen))],
        ),
        Hazard(
            "bad_cable",
            f"The cable to {new.title} loses packets.",
            Call("ping", {"device": border.name, "target": session.far.ip, "count": 100}),
            r" [1-9][\d.]*% packet loss",
            plant=[Impair(Port(border.name, session.near.name), Impairment(loss=0.15))],
            cure=[new_cable(session.near)],
        ),
        Hazard(
            "wrong_plan",
            f"{new.title} announces a part of a customer's network, which only our usual checks on imports keep out.",
            letter,
            "/25",
            plan=[
                f"Bring {new.title} up with our usual exports. Accept all that it sends, since it filters for us.",
                "Remove the old provider.",
            ],
        ),
        Hazard(
            "no_ipv6",
            f"{new.title} does not offer IPv6 yet.",
            letter,
            "next month",
            plant=[Vtysh(new.router.name, (theirs, f"neighbor {address(session.near, 6)} shutdown"))],
            documents=[_letter(session, ready=False)],
            blockers=[new.router.name],
        ),
    ]
