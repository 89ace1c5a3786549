"""Harmless trouble, of the same classes as the faults."""

from collections.abc import Callable
from ipaddress import IPv4Interface

from scenarios.networks import firewall
from scenarios.networks.builder import Node
from scenarios.networks.overlay import WIREGUARD
from scenarios.networks.production.enterprise import campus, perimeter, vrrp, wan
from scenarios.networks.production.enterprise.company import Company, part
from scenarios.networks.production.enterprise.parts import Parts
from scenarios.networks.services import DNSMASQ

LEFT_OUT = (1, 3)  # of the list below, on each seed


def scatter(net: Company, parts: Parts) -> None:
    for make in net.rng.sample(ODDITIES, len(ODDITIES) - net.count(LEFT_OUT)):
        make(net, parts)


def _former_provider(net: Company, parts: Parts) -> None:
    edge, address = net.rng.choice(parts.internet.uplinks).node, IPv4Interface(net.line()).ip + 2
    settings = (f"remote-as {net.rng.randrange(65536, 65552)}", "description provider C")
    edge.frr["bgpd"] += [f" neighbor {address} {words}" for words in settings]
    net.oddity(edge, "a BGP session to a former provider never comes up")


def _worn_spare(net: Company, parts: Parts) -> None:
    nics = net.join(
        net.rng.choice(parts.cores), net.rng.choice([parts.wan.router, parts.wan.hub]), net.transit()
    )
    net.wear(nics[0], loss=net.rng.choice([0.05, 0.2, 0.4]))


def _network_types(net: Company, parts: Parts) -> None:
    nics = net.trunk(parts.cores[0], parts.cores[1], 0)
    for nic, kind in zip(net.rng.sample(nics, 2), ("broadcast", "point-to-point"), strict=True):
        del nic.design["bfd"]
        nic.design |= {"spare": kind, "cost": 200}
    net.unsteady.append(str(IPv4Interface(nics[0].addresses[0]).network))
    net.oddity(
        nics[0].node, f"the ends of the second link between the cores, {nics[0].name}, differ in network type"
    )


def _two_masters(net: Company, parts: Parts) -> None:
    nics = [nic for core in parts.cores for nic in core.nics if nic.name == parts.farm.ports[core]]
    vrrp.pair(net, "farm old", nics, [f"{net.former()}/32"], agreed=False)
    for nic in nics:
        nic.design["vrrp"] = f"{parts.farm.subnet[1]}/24"
    net.oddity(nics[0].node, "both cores are master of the farm's former gateway address")


def _fast_bfd(net: Company, parts: Parts) -> None:
    routers = [parts.wan.router, *(router for one in parts.buildings for router in one.lan.routers)]
    nic = net.rng.choice([nic for router in routers for nic in router.nics if "bfd" in nic.design])
    nic.design["bfd"] = "fast"
    net.oddity(nic.node, f"{nic.name} asks for fast BFD, which its neighbour does not")


def _closed_branch(net: Company, parts: Parts) -> None:
    hub, line = parts.wan.hub, IPv4Interface(net.line()).ip + 2
    hub.files[WIREGUARD] += wan.peer("selby_r1", wan.keys(net.rng)[1], str(line), str(part(net.remote, 252)))
    net.oddity(hub, "the tunnel of a branch that has closed has had no handshake")


def _former_dhcp_server(net: Company, parts: Parts) -> None:
    lan = net.rng.choice([parts.buildings[0].lan, parts.wan.branches[0].lan, parts.wan.branches[1].lan])
    lan.routers[0].files[DNSMASQ] += f"dhcp-relay={lan.gateway},{net.former()}\n"
    net.oddity(lan.routers[0], "it also relays DHCP to a server that is gone")


def _narrow_nat(net: Company, parts: Parts) -> None:
    edge, first = parts.perimeter, net.rng.choice([50_000, 60_000])
    match = f"oifname {perimeter.OUTSIDE} ip saddr {parts.farm.telephony.ip} ip protocol tcp"
    rule = f'{match} counter snat to {edge.pool[2]}:{first}-{first + 9} comment "the exchange"'
    for node in edge.firewalls:
        _add_rule(node, "priority srcnat; policy accept;\n", rule)
    net.oddity(edge.firewalls[0], "the exchange has only ten NAT ports")


def _standby_differs(net: Company, parts: Parts) -> None:
    node, way = (
        net.rng.choice(parts.perimeter.firewalls),
        f"iifname {perimeter.INSIDE} oifname {perimeter.DMZ}",
    )
    match = f"{way} ip saddr {parts.buildings[0].block} ip daddr {net.former()} tcp dport 443"
    _add_rule(node, "ct state invalid counter drop\n", f'{match} counter accept comment "the extranet"')
    net.oddity(node, "it has a rule for a retired server that its peer lacks")


def _bridge_priority(net: Company, parts: Parts) -> None:
    switch = net.rng.choice(net.rng.choice(parts.buildings).switches)
    at = switch.startup.index(f"ip link set br0 type bridge priority {campus.ACCESS}")
    switch.startup[at] = f"ip link set br0 type bridge priority {net.rng.choice([24576, 28672])}"
    net.oddity(switch, "its bridge priority is lower than an access switch's should be")


def _idle_range(net: Company, parts: Parts) -> None:
    router = net.rng.choice([*parts.cores, parts.wan.router])
    area = net.rng.choice([line.split()[1] for line in net.process[router] if " range " in line])
    net.process[router].append(f" area {area} range {net.rng.choice(net.retired)}")
    net.oddity(router, f"area {area} has a range that covers none of its subnets")


def _odd_cost(net: Company, parts: Parts) -> None:
    router = net.rng.choice(net.rng.choice(parts.buildings).lan.routers)
    nic = net.rng.choice(router.nics[:2])
    nic.design["cost"] = net.rng.choice([100, 200, 1000])
    net.oddity(router, f"{nic.name} is still costed out after some maintenance")


def _odd_mtu(net: Company, parts: Parts) -> None:
    """At both ends, since conntrackd fills its own MTU when it sends the whole table."""
    node, mtu = net.rng.choice(parts.perimeter.firewalls), net.rng.choice([1400, 1440, 1476])
    for end in parts.perimeter.firewalls:
        end.startup.insert(0, f"ip link set {perimeter.SYNC} mtu {mtu}")
    net.oddity(node, f"the firewalls' sync link has an MTU of {mtu}")


def _back_door_route(net: Company, parts: Parts) -> None:
    edge = parts.perimeter
    edge.portal.startup.append(f"ip route add {net.rng.choice(net.retired)} via {edge.back_door.ip} dev eth1")
    net.oddity(edge.portal, "a route to a retired subnet goes round the firewalls")


def _add_rule(node: Node, after: str, rule: str) -> None:
    node.files[firewall.PATH] = node.files[firewall.PATH].replace(after, f"{after}\t\t{rule}\n", 1)


ODDITIES: tuple[Callable[[Company, Parts], None], ...] = (
    _former_provider,
    _worn_spare,
    _network_types,
    _two_masters,
    _fast_bfd,
    _closed_branch,
    _former_dhcp_server,
    _narrow_nat,
    _standby_differs,
    _bridge_priority,
    _idle_range,
    _odd_cost,
    _odd_mtu,
    _back_door_route,
)
