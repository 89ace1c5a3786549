"""Moves a branch's subnet, with its leases, its names and the filters that name it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from ipaddress import IPv4Network
from random import Random

from netgauntlet.core import Call
from scenarios.faults.edits import substitution
from scenarios.labs.lab import Lab
from scenarios.measure import protections
from scenarios.network import Flow, Port
from scenarios.networks import firewall
from scenarios.networks.builder import Node
from scenarios.networks.overlay import WIREGUARD
from scenarios.networks.production import enterprise, names, web
from scenarios.networks.production.enterprise.company import ZONE, Company, part
from scenarios.networks.production.enterprise.parts import Parts
from scenarios.networks.production.enterprise.wan import Branch
from scenarios.networks.production.estate import SETUP, Service
from scenarios.networks.services import DNSMASQ
from scenarios.problems.change.calls import (
    LOAD_RULES,
    addresses,
    configure,
    everywhere,
    listed,
    planted,
    remote_rule,
    shell,
    wait,
)
from scenarios.problems.change.request import Budget, Hazard, Request

ZONE_FILE, SERVER = names.zone_file(ZONE), 5
RELOAD_ZONE = (
    f"""serial=$(awk '$2 == "SOA" {{ print $5 }}' {ZONE_FILE}) && """
    f'sed -i "s/ $serial / $((serial + 1)) /" {ZONE_FILE} && systemctl reload named'
)
FLUSH = f"unbound-control flush_zone {ZONE}"


def draw(size: str, seed: int, rng: Random) -> Request:
    net, parts = enterprise.draft(size, seed)
    branch, primary = parts.wan.branches[1], parts.farm.name_servers[0]
    (router,), (desk,), old = branch.lan.routers, branch.lan.desks, branch.lan.subnet
    server = net.device(router.name.replace("_r1", "_files"), "server", f"File server of {branch.lan.title}")
    net.seat_beside(desk, server, SERVER)
    web.store(net, server)
    primary.files[ZONE_FILE] += f"files A {server.ip}\n"
    service = Service("files", (server,), server.ip, web.STORE_PORT, f"files.{ZONE}")
    net.fetch(parts.buildings[0].lan.desks[0], service, 4_000)
    network = enterprise.finish(net, parts)
    free = [part(net.remote, n) for n in range(248)]
    new = rng.choice([one for one in free if not any(one.subnet_of(p) for p in net.plan if p != net.remote)])

    def moved(text: str) -> str:
        return text.replace(_stem(old), _stem(new))

    def renumbered(lab: Lab) -> Iterator[str]:
        for node, address in ((router, branch.lan.gateway), (desk, desk.ip), (server, server.ip)):
            held = addresses(lab, node)
            yield from (f"{node.name} still has {one}" for one in sorted(held) if one != moved(one))
            if moved(address) not in held:
                yield f"{node.name} does not have {moved(address)}"
        lan = router.nics[0]
        forged = protections.Sample(
            router.name, "forward", protections.ICMP, 8, desk.ip, primary.ip, lan.name, lan.mac, True
        )
        yield from map(str, protections.passing(lab, [forged]))

    def flow_after(flow: Flow) -> Flow:
        return replace(flow, address=moved(flow.address), expect=flow.expect and moved(flow.expect))

    hub, steps = parts.wan.router, _steps(net, parts, branch, server, new)
    plan = [
        f"Add the new gateway address on {router.name}, and let both subnets through its filter.",
        f"Give {server.name} its new address beside the old, and change DNS and DHCP on {primary.name}.",
        f"Renew the lease of {desk.name}, and remove the old addresses.",
    ]
    filtered = Hazard(
        "wrong_plan",
        f"{hub.name} lets only the branch's old block in from its circuit.",
        shell(hub, "nft -s list table inet guard"),
        re.escape(str(branch.block)),
    )
    return Request(
        network,
        f"Renumber the users' subnet of {router.name} from {old} to {new}. {listed([router, desk, server])} keep "
        f"the last number of their addresses, and {desk.name} stays on DHCP. The objectives follow the new addresses. "
        f"At the end no device has an old one, and {router.name} passes no packet from one.",
        [renumbered],
        Budget(seconds=4, connections=0),
        steps,
        careless=steps[1:],
        plan=["Allow the new subnet wherever the branch's block is named.", *plan],
        hazards=[
            *_hazards(parts, server, rng),
            _listed_sites(net, parts, branch, new),
            replace(filtered, plan=plan),
            replace(filtered, name="frozen_filter", blockers=[hub.name], frozen=[hub.name]),
        ],
        final=replace(network, flows=tuple(map(flow_after, network.flows))),
        needs="|".join(re.escape(_stem(subnet)) for subnet in (old, new)),
        may_fail=[Port(hub.name, hub.nics[0].name)],
    )


def _steps(net: Company, parts: Parts, branch: Branch, server: Node, new: IPv4Network) -> list[Call]:
    (router,), (desk,), old = branch.lan.routers, branch.lan.desks, branch.lan.subnet
    port, restart = router.nics[0].name, "systemctl restart dnsmasq"

    def move(path: str) -> str:
        return everywhere(path, _stem(old), _stem(new))

    def widen(path: str) -> str:
        return substitution(path, f"{branch.block}, ", f"{branch.block}, {new}, ")

    def statement(line: str) -> list[Call]:
        area = router.nics[0].design["area"]
        return [configure(router, "router ospf", f"{line} area {area}")] * net.style(
            router
        ).network_statements

    both = f"{{ {old}, {new} }}"
    return [
        shell(parts.wan.router, widen(firewall.PATH), LOAD_RULES),
        shell(parts.wan.hub, widen(WIREGUARD), "wg syncconf wg0 <(wg-quick strip wg0)"),
        shell(
            router,
            substitution(firewall.PATH, f"!= {old}", f"!= {both}"),
            LOAD_RULES,
            f"ip address add {new[1]}/24 dev {port}",
            *(move(SETUP), move(DNSMASQ), restart),
        ),
        *statement(f"network {new}"),
        wait(3),
        shell(server, f"ip address add {new[SERVER]}/24 dev eth0", move(SETUP)),
        shell(parts.farm.name_servers[0], move(DNSMASQ), restart, move(ZONE_FILE), RELOAD_ZONE),
        wait(4 * names.TTL),
        shell(desk, "systemctl restart dhclient"),
        shell(server, f"ip route replace default via {new[1]}", f"ip address del {server.ip}/24 dev eth0"),
        shell(
            router,
            f"ip address del {old[1]}/24 dev {port}",
            substitution(firewall.PATH, both, str(new)),
            LOAD_RULES,
        ),
        *statement(f"no network {old}"),
    ]


def _hazards(parts: Parts, server: Node, rng: Random) -> list[Hazard]:
    primary, resolver = parts.farm.name_servers[0], rng.choice(parts.farm.resolvers)
    flushes = [(one, FLUSH) for one in parts.farm.resolvers]
    long_ttl = f"files {rng.choice([1800, 3600, 86400])} A"
    pinned = f'server:\n    local-data: "files.{ZONE}. {names.TTL} A {server.ip}"\n'
    reload = "unbound-control reload"
    return [
        Hazard(
            "cached_name",
            f"files.{ZONE} has a long TTL, so the resolvers will go on giving its old address.",
            shell(primary, f"cat {ZONE_FILE}"),
            long_ttl,
            plant=[planted(primary, substitution(ZONE_FILE, "files A", long_ttl), RELOAD_ZONE)],
            cure=[
                shell(primary, substitution(ZONE_FILE, long_ttl, "files A"), RELOAD_ZONE),
                wait(2 * names.TTL),
                *(shell(*one) for one in flushes),
            ],
        ),
        Hazard(
            "pinned_name",
            f"{resolver.name} answers files.{ZONE} from its own configuration.",
            shell(resolver, f"cat {names.UNBOUND}"),
            "local-data",
            plant=[planted(resolver, substitution(names.UNBOUND, "server:\n", pinned), reload)],
            cure=[shell(resolver, substitution(names.UNBOUND, pinned, "server:\n"), reload)],
        ),
    ]


def _listed_sites(net: Company, parts: Parts, branch: Branch, new: IPv4Network) -> Hazard:
    routers, own = parts.buildings[0].lan.routers, str(branch.block)
    others = [one.block for one in (*parts.wan.branches, *parts.wan.offices)]
    sites = ", ".join(map(str, sorted([*others, part(net.remote, 255)])))
    return remote_rule(
        "listed_sites",
        f"{listed(routers)} let only listed remote sites reach their users, and {new} is not among them.",
        routers,
        f"# sites that exist\n\t\tip saddr {net.remote} ip saddr != {{ {sites} }} counter drop",
        own,
        f"{own}, {new}",
    )


def _stem(subnet: IPv4Network) -> str:
    return str(subnet.network_address).removesuffix("0")
