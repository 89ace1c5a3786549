"""Harmless trouble: what the provider's faults look like, in places where it breaks no objective."""

from ipaddress import IPv4Network, ip_interface

from scenarios.networks.production.provider import parties
from scenarios.networks.production.provider.plan import Isp, Party

LEAST = 7  # of the optional ones


def draw(net: Isp) -> None:
    _former_peer(net)
    _unvalidated(net)
    optional = [
        _overloaded,
        _two_metric_styles,
        _invalid_route,
        _private_route,
        _long_route,
        _aggregate,
        _no_communities,
        _inactive_family,
        _old_blackhole,
        _old_roa,
    ]
    for make in net.rng.sample(optional, net.rng.randint(LEAST, len(optional))):
        make(net)


def _former_peer(net: Isp) -> None:
    name = net.rng.choice([name for name in parties.PEERS if f"{name}_gw" not in net.nodes])
    asn, space = net.spare_asns.pop(), net.allocate(32)
    router = net.dual(f"{name}_gw", "router", f"Router of a peer, AS {asn}", name.capitalize())
    party = Party(name.capitalize(), "peer", asn, router, router, space.whole)
    session = parties.connect(net, parties.emptiest(net, net.borders), party, space.link(0))
    session.alive = False
    border = session.near.node
    net.oddity(border, f"the sessions with {party.title}, a former peer, are down")
    border.startup.append(f"ip link set {session.near.name} mtu {net.rng.choice([1400, 1476, 1492])}")
    net.oddity(border, f"{session.near.name} has a small MTU")


def spare_trunk(net: Isp) -> None:
    """Without an adjacency: of two parallel ones, FRR's isisd may keep to the dearer after the other has been down."""
    ends = [[nic.node for nic in nics] for nics in net.trunks]
    a, b = net.rng.choice([pair for pair in ends if set(pair) <= set(net.cores)])
    nics = net.join(a, b, *net.space.link(net.first_slot + 1).values())
    for nic in nics:
        nic.design["passive"] = True
    net.wear(nics[0], loss=net.rng.choice([0.01, 0.02, 0.03]))


def _unvalidated(net: Isp) -> None:
    [session] = net.sessions_with(net.related("customer")[4])
    session.validated = False
    net.oddity(session.near.node, f"the routes of {session.party.title} are not validated")


def _overloaded(net: Isp) -> None:
    router = net.rng.choice(list(net.reflectors))
    net.isis_extras[router].append("set-overload-bit")
    net.oddity(router, "the overload bit is set, and no traffic has to pass through")


def _two_metric_styles(net: Isp) -> None:
    router = net.rng.choice(net.routers)
    net.isis_extras[router].append("metric-style transition")
    net.oddity(router, "IS-IS still sends narrow metrics beside the wide ones")


def _invalid_route(net: Isp) -> None:
    peer, prefix = net.rng.choice(net.related("peer")), net.allocate(32).part(0)[4]
    peer.announced[prefix] = ""
    net.roas.append((prefix, 24, net.spare_asns.pop()))
    net.oddity(
        net.sessions_with(peer)[0].near.node, f"{peer.title} announces {prefix}, which is RPKI-invalid"
    )


def _private_route(net: Isp) -> None:
    _refused(
        net, net.related("customer")[net.rng.choice([0, 2, 4])], f"192.168.{net.rng.randrange(256)}.0/24"
    )


def _long_route(net: Isp) -> None:
    customer = net.related("customer")[net.rng.choice([0, 2])]
    _refused(net, customer, str(net.rng.choice(list(IPv4Network(customer.block[4]).subnets(new_prefix=25)))))


def _refused(net: Isp, customer: Party, prefix: str) -> None:
    customer.announced[prefix] = ""
    net.oddity(
        net.sessions_with(customer)[0].near.node, f"{customer.title} announces {prefix}, which is refused"
    )


def _aggregate(net: Isp) -> None:
    [session] = net.sessions_with(net.related("customer")[0])
    lan = ip_interface(session.party.host.nics[0].addresses[0]).network
    prefix = str(lan.supernet(net.rng.randint(1, 2)))
    net.aggregates[session.near.node].append(prefix)
    net.oddity(session.near.node, f"the aggregate {prefix} covers addresses that nobody announces")


def _no_communities(net: Isp) -> None:
    session = net.rng.choice([one for one in net.sessions if one.party.asn and one.alive])
    session.communities = False
    net.oddity(session.near.node, f"{session.party.title} is sent no communities")


def _inactive_family(net: Isp) -> None:
    [session] = net.sessions_with(net.related("customer")[3])
    session.families = (4,)
    net.oddity(
        session.near.node, f"IPv6 is not activated for {session.party.title}, whose other provider has it"
    )


def _old_blackhole(net: Isp) -> None:
    host, router = net.rng.choice(net.parties).host, net.rng.choice([*net.gateways, *net.access])
    unused = ip_interface(host.nics[0].addresses[0]).network[net.rng.randrange(2, 10)]
    net.blackholed[router].append(str(unused))
    net.oddity(router, f"{unused} is still blackholed")


def _old_roa(net: Isp) -> None:
    customer = net.related("customer")[net.rng.choice([0, 2])]
    net.roas.append((customer.block[4], net.rng.choice([22, 23, 24]), net.spare_asns.pop()))
    net.oddity(net.nodes["rpki1"], f"a second ROA for {customer.block[4]} names its previous holder")
