"""What the provider owes: traffic that has to pass, traffic and routes that must not, and failures to survive."""

from dataclasses import replace
from ipaddress import ip_interface
from itertools import cycle

from scenarios.networks.builder import Node
from scenarios.networks.production import qos, web
from scenarios.networks.production.estate import EF, SIZES
from scenarios.networks.production.provider import rpki
from scenarios.networks.production.provider.plan import FAMILIES, Isp, address, family_of, loopback
from scenarios.networks.production.provider.services import Farm
from scenarios.operations import Withheld

DRILL_SECONDS = 25


def draw(net: Isp, farm: Farm) -> None:
    _traffic(net, farm)
    _closed(net, farm)
    _withheld(net)
    _drills(net)


def _traffic(net: Isp, farm: Farm) -> None:
    rng, customers = net.rng, [party.host for party in net.related("customer")]
    outside = [party.host for party in net.related("transit", "peer")]
    video, updates, shop = farm.sites
    for host, far in zip(customers, cycle(outside)):
        net.ping(host, far, "internet")
        other = rng.choice(outside)
        net.ping(host, other, "internet", address=address(other, 6))
    for host, family, site in zip(customers[:5], cycle(FAMILIES), cycle([video, video, updates])):
        net.fetch(host, farm.portal[family], rng.choice(SIZES[1:]))
        net.fetch(host, site[10 - family], rng.choice(SIZES[1:]))
    first, slow, dual, multi, last = customers[:5]
    net.hold(first, farm.portal[4], 2)
    net.hold(dual, farm.portal[6])
    net.hold(last, video[4], 2)
    for source, target in ((last, first), (multi, slow), (dual, first)):
        net.ping(source, target, "between customers")
    # Other networks have resolvers of their own, so their users come by address.
    for visitor in (outside[0], outside[-1]):
        net.fetch(visitor, replace(farm.portal[4], name=None), rng.choice(SIZES[1:]))
        net.fetch(visitor, replace(shop[4], name=None), rng.choice(SIZES[1:]))
    for server in (*farm.name_servers, rng.choice(farm.resolvers)):
        net.ping(farm.noc, server, "monitoring")

    [line] = net.sessions_with(net.related("customer")[1])
    qos.shape(line.near.node, {line.near: min(link.mbit for link in net.links)})
    net.job(slow, updates[4], farm.job_bytes)
    net.ping(slow, dual, "voice", EF)
    net.ping(outside[-1], slow, "voice", EF)


def _closed(net: Isp, farm: Farm) -> None:
    rng, customers = net.rng, net.related("customer")
    stranger, customer = rng.choice(net.related("transit")).host, rng.choice(customers).host
    core = rng.choice(net.cores)
    net.closed(stranger, core, 179, loopback(core, rng.choice(FAMILIES)))
    net.closed(customer, farm.validator, rpki.PORT)
    net.closed(rng.choice(customers).host, farm.store, web.STORE_PORT)
    net.closed(stranger, rng.choice(farm.resolvers), 53)
    net.closed(rng.choice(net.related("peer")).host, farm.noc)

    # One customer has asked for a blackhole by community, and for another the operators have set one.
    asked = _victim(net, customers[0].host)
    customers[0].announced[f"{asked}/32"] = "blackhole"
    net.closed(stranger, customers[0].host, address=asked)
    net.withheld.append(Withheld(net.related("peer")[0].router.name, f"{asked}/32", net.asn))
    attacked = _victim(net, customers[1].host)
    net.blackholed[rng.choice(net.gateways)].append(attacked)
    net.closed(stranger, customers[1].host, address=attacked)


def _victim(net: Isp, host: Node) -> str:
    """A further address of the host's."""
    victim = ip_interface(host.nics[0].addresses[0]).network[net.rng.randrange(200, 250)]
    net.loopback(host, f"{victim}/32")
    return str(victim)


def _withheld(net: Isp) -> None:
    transits, peers, customers = (net.related(kind) for kind in ("transit", "peer", "customer"))
    # Each of two customers keeps a spare prefix from one kind of neighbour.
    kept = {}
    for customer, request, relation in (
        (customers[2], "no-transit", "transit"),
        (customers[0], "no-peers", "peer"),
    ):
        kept[relation] = [prefix for prefix in customer.announced if family_of(prefix) == 4][1]
        customer.announced[kept[relation]] = net.communities[request]
    for party in (*transits, *peers):
        name = party.router.name
        other = next(one for one in (peers if party in transits[1:] else transits[::-1]) if one is not party)
        net.withheld += [Withheld(name, other.block[family], net.asn, longer=True) for family in FAMILIES]
        net.withheld.append(Withheld(name, kept[party.relation], net.asn))
        net.withheld.append(Withheld(name, customers[1].block[4], net.asn, longer=True))


def _drills(net: Isp) -> None:
    transit = net.rng.choice(net.related("transit"))
    cables = [session.near for session in net.sessions_with(transit)]
    net.drill(f"the loss of the transit from {transit.title}", cables, DRILL_SECONDS)
    customer = net.related("customer")[2]
    net.drill(
        f"the loss of {customer.title}'s main link", [net.sessions_with(customer)[0].near], DRILL_SECONDS
    )
    sole = {cores[0] for cores in net.reflectors.values() if len(cores) == 1}
    doubled = [core for core in net.cores if core not in sole]
    core = net.rng.choice(doubled)
    net.drill(f"the loss of {core.name}", core.nics, DRILL_SECONDS)
    trunks = [near for near, _ in net.trunks if near.node in net.cores or len(net.reflectors[near.node]) > 1]
    sessions = [one.near for party in (*net.related("transit"), customer) for one in net.sessions_with(party)]
    net.can_lose(doubled, [*trunks, *sessions], DRILL_SECONDS)
