"""Who uses what, what has to stay closed, and which failures have to be survived."""

from collections.abc import Callable
from functools import partial

from scenarios.networks.production import names, web
from scenarios.networks.production.enterprise import internet, leases
from scenarios.networks.production.enterprise.campus import IMAGE_BYTES
from scenarios.networks.production.enterprise.company import ZONE, Company
from scenarios.networks.production.enterprise.parts import Parts
from scenarios.networks.production.estate import EF, SIZES

RELAYED_BRANCHES = 3  # the others have fixed addresses
JOB_BYTES_PER_MBIT = 300_000  # which fill a circuit for about three seconds
DRILL_SECONDS = 25  # a tunnel may need a second handshake


def draw(net: Company, parts: Parts) -> None:
    _names(net, parts)
    farm, wan = parts.farm, parts.wan
    lans = [building.lan for building in parts.buildings] + [
        one.lan for one in wan.branches[:RELAYED_BRANCHES]
    ]
    leases.serve(net, farm.name_servers[0], lans, [node.ip for node in farm.resolvers])
    _essential(net, parts)
    _closed(net, parts)
    wanted, optional = net.count(net.scale.flows), _optional(net, parts)
    while optional and len(net.flows) < wanted:
        optional.pop(net.rng.randrange(len(optional)))()
    net.drill("the loss of provider A", parts.internet.uplinks[:1], DRILL_SECONDS)
    net.drill("the loss of the WAN carrier", wan.circuits, DRILL_SECONDS)
    active = parts.perimeter.firewalls[0]
    net.drill(f"the loss of {active.name}", active.nics, DRILL_SECONDS)
    _contingencies(net, parts)


def _contingencies(net: Company, parts: Parts) -> None:
    first, second = parts.cores
    doubled = [
        node for node in net.nodes.values() if net.towards(first, [node]) and net.towards(second, [node])
    ]
    trunks = [first.nics[0], *net.towards(first, doubled), *net.towards(second, doubled)]
    net.can_lose(
        [*(nic.node for nic in parts.internet.uplinks), *parts.perimeter.firewalls, parts.wan.router],
        [*trunks, *parts.internet.uplinks, *parts.wan.circuits],
        DRILL_SECONDS,
    )


def _names(net: Company, parts: Parts) -> None:
    farm = parts.farm
    primary, secondary = farm.name_servers
    records = {node.name: [node.ip] for node in net.with_role("server") if node.name.isalnum()}
    records |= {
        "intranet": [farm.intranet.address],
        "crm": [parts.internet.crm.address],
        "updates": internet.MIRRORS,
    }
    names.primary(
        primary, {ZONE: records}, [secondary.ip], serial=2024_01_01_00 + net.rng.randrange(1, 28) * 100
    )
    names.secondary(secondary, [ZONE], primary.ip)
    for node in farm.resolvers:
        names.resolver(node, {ZONE: [primary.ip, secondary.ip]})
    for node in net.with_role("host", "server"):
        if node.name not in net.owners:
            names.use(node, [one.ip for one in farm.resolvers])


def _essential(net: Company, parts: Parts) -> None:
    """Every kind of site uses something that only its own path can carry."""
    farm, outside, edge, wan = parts.farm, parts.internet, parts.perimeter, parts.wan
    balancer = farm.intranet.fronts[0]
    for building in parts.buildings:
        first, *_, last = building.lan.desks
        net.job(first, building.images, IMAGE_BYTES)
        net.fetch(first, farm.intranet, 60_000)
        net.fetch(last, edge.inner, 4_000)
        net.fetch(last, outside.crm)
        net.ping(last, farm.telephony, "voice", EF)
    for desk in parts.buildings[0].lan.desks[:2]:
        net.hold(desk, outside.crm, 6)
        net.ping(desk, outside.supplier, "monitoring")
    net.fetch(parts.buildings[0].lan.desks[0], outside.updates, 4_000)
    for branch in wan.branches:
        net.fetch(branch.lan.desks[0], net.rng.choice([farm.intranet, edge.inner]), net.rng.choice(SIZES[1:]))
        if branch.phone:
            net.ping(branch.phone, farm.telephony, "voice", EF)
    first_branch, second_branch = wan.branches[:2]
    desk, job = first_branch.lan.desks[0], first_branch.mbit * JOB_BYTES_PER_MBIT
    internet.serve(net, outside, [job])
    net.job(desk, outside.updates, job)
    net.hold(desk, farm.intranet, 2)
    net.ping(desk, first_branch.phone or balancer, "monitoring")
    net.fetch(second_branch.lan.desks[0], outside.crm, 4_000)
    net.ping(second_branch.lan.desks[0], balancer, "monitoring")
    for office in wan.offices:
        net.fetch(office.lan.desks[0], farm.intranet, 60_000)
        net.ping(office.lan.desks[0], balancer, "monitoring")
    for plant in parts.plants:
        net.ping(plant.desks[0], farm.telephony, "intercom", EF)
        net.ping(plant.desks[0], farm.store, "monitoring")
    net.fetch(outside.customer, edge.outer, 4_000)
    net.hold(outside.customer, edge.outer)
    net.ping(farm.name_servers[0], edge.portal, "monitoring", address=edge.portal.nics[1].ip)


def _closed(net: Company, parts: Parts) -> None:
    farm, outside, edge = parts.farm, parts.internet, parts.perimeter
    desk, balancer = parts.buildings[0].lan.desks[0], farm.intranet.fronts[0]
    net.closed(desk, farm.store, web.STORE_PORT)
    net.closed(edge.portal, balancer, 443)
    net.closed(outside.customer, edge.portal, address=edge.outer.address)
    net.closed(parts.plants[0].desks[0], outside.supplier, 443)
    if phone := parts.wan.branches[0].phone:
        net.closed(phone, balancer, 443)


def _optional(net: Company, parts: Parts) -> list[Callable[[], None]]:
    farm, outside, wan = parts.farm, parts.internet, parts.wan
    lans = [one.lan for one in parts.buildings] + [one.lan for one in (*wan.branches, *wan.offices)]
    servers = [*farm.resolvers, *farm.name_servers, *farm.applications, parts.perimeter.portal]
    services = [farm.intranet, parts.perimeter.inner, outside.crm, outside.updates]
    uses: list[Callable[[], None]] = []
    for desk in (desk for lan in lans for desk in lan.desks):
        uses += [
            partial(net.fetch, desk, one, net.rng.choice(SIZES[:3])) for one in net.rng.sample(services, 2)
        ]
        uses += [partial(net.ping, desk, server, "monitoring") for server in net.rng.sample(servers, 3)]
    uses += [partial(net.fetch, plant.desks[0], farm.intranet) for plant in parts.plants]
    uses += [partial(net.hold, one.lan.desks[-1], farm.intranet, 2) for one in parts.buildings]
    return uses
