"""The buildings of headquarters, each a looped layer-2 block, and the plants that hang on one fibre."""

from dataclasses import dataclass
from ipaddress import IPv4Network

from scenarios.networks.builder import Nic, Node
from scenarios.networks.production import web
from scenarios.networks.production.enterprise import routing, vrrp
from scenarios.networks.production.enterprise.company import REJECT, Company, Lan, part
from scenarios.networks.production.estate import Service

BUILDINGS, PLANTS = ("main", "east", "west", "north", "south"), ("plant", "depot", "yard", "mill")
ROOTS, BACKUP_ROOTS, ACCESS = (8192, 12288), (24576, 28672), 32768  # bridge priorities
ANNEX_MBIT, IMAGE_MBIT, IMAGE_BYTES = 2, 20, 4_000_000
PORT_COSTS = {100: 19, IMAGE_MBIT: 62, ANNEX_MBIT: 250}
# In hundredths of a second. A port waits out the oldest news before it forwards.
# Addresses age as quickly: a Linux bridge can keep them across a new tree, which cuts a quiet server off.
STP = "stp_state 1 hello_time 100 max_age 600 forward_delay 300 ageing_time 600"


@dataclass
class Building:
    lan: Lan
    block: IPv4Network
    images: Service
    switches: list[Node]  # the annex last


def building(net: Company, name: str, cores: list[Node], block: IPv4Network) -> Building:
    area, subnet = net.area(), part(block, 0, net.rng.choice([23, 24]))
    about = f"Distribution switch and gateway of the {name} building"
    pair = [
        net.device(f"{name}_dist{n}", "router", f"{about}, {subnet[1 + n]}/{subnet.prefixlen} on br0")
        for n in (1, 2)
    ]
    uplinks = [[net.trunk(router, core, area) for core in cores] for router in pair]
    for nic in (nic for links in uplinks for link in links for nic in link):
        nic.design["cost"] = 10
    routing.summarise(net, area, cores, pair, block)
    net.wire(*pair)
    floors = [
        net.device(f"{name}_sw{n + 1}", "switch", f"Access switch, floor {n + 1} of the {name} building")
        for n in range(net.count(net.scale.switches))
    ]
    annex = net.device(
        f"{name}_annex", "switch", f"Access switch of the {name} gatehouse, on two old modem lines"
    )
    for switch in (*floors, annex):
        for router in pair:
            net.wire(switch, router, mbit=ANNEX_MBIT if switch is annex else 100)

    lan = Lan(f"the {name} building", subnet, pair)
    for n in range(net.count(net.scale.desks)):
        lan.desks.append(net.device(f"{name}_pc{n + 1}", "host", f"A desktop in the {name} building"))
        switch = floors[n] if n < len(floors) else net.rng.choice(floors)
        net.seat(net.wire(lan.desks[-1], switch)[0], subnet)
    lan.visitor = net.device(f"{name}_laptop", "host", f"A contractor's laptop in the {name} gatehouse")
    net.wire(lan.visitor, annex)
    images = net.device(f"{name}_images", "server", f"Disk images for the {name} building's desktops")
    net.seat(net.wire(images, pair[1], mbit=IMAGE_MBIT)[0], subnet)
    web.store(net, images, sizes=[IMAGE_BYTES])

    for switch in (*floors, annex):
        _spanning_tree(net, switch, ACCESS)
    for n, (router, priorities) in enumerate(zip(pair, (ROOTS, BACKUP_ROOTS), strict=True)):
        _spanning_tree(net, router, net.rng.choice(priorities))
        address = f"{subnet[2 + n]}/{subnet.prefixlen}"
        router.startup.append(f"ip address add {address} dev br0")
        router.design["address"] = address
        # The cost brings traffic in by the router that it leaves by.
        design = {"area": area, "passive": True, "cost": 10 + 30 * n}
        net.bridges[router] = Nic(router, "br0", "", "", [address], design)
        _guard_users(net, router, subnet, images)
    tracked = [[f"{link[0].name} weight {vrrp.UPLINK_WEIGHT}" for link in links] for links in uplinks]
    vrrp.pair(
        net, "users", [net.bridges[one] for one in pair], [f"{lan.gateway}/{subnet.prefixlen}"], tracked
    )
    net.plan[block] = f"the {name} building, OSPF area {area}"
    net.plan[subnet] = f"users in the {name} building, gateway {lan.gateway} by VRRP"
    return Building(lan, block, Service("imaging", (images,), images.ip, web.STORE_PORT), [*floors, annex])


def plant(net: Company, name: str, cores: list[Node], block: IPv4Network) -> Lan:
    area, core = net.area(), net.rng.choice(cores)
    routers = [net.device(f"{name}_r1", "router", f"Router of the {name}, on a single fibre to {core.name}")]
    net.trunk(routers[0], core, area)
    if net.rng.random() < 0.3:
        routers.append(net.device(f"{name}_r2", "router", f"Router of the {name}'s far hall"))
        net.trunk(routers[1], routers[0], area)
    routing.summarise(net, area, [core], routers, block)
    terminal = net.device(f"{name}_term", "host", f"A terminal with an intercom on the floor of the {name}")
    lan = Lan(f"the {name}", part(block, net.rng.randrange(4)), routers[-1:], [terminal])
    port = net.stub(routers[-1], lan.subnet, lan.desks, area)
    for service, why in (("tcp dport { 102, 502, 44818 }", "machine protocols"), ("tcp dport 5900", "VNC")):
        net.guard(
            routers[-1], "forward", f"oifname {port.name} {service} {REJECT}", f"{why} stay on the floor"
        )
    net.plan[block] = f"the {name}, OSPF area {area}"
    net.plan[lan.subnet] = f"the floor of the {name}, gateway {lan.gateway}"
    return lan


def _spanning_tree(net: Company, node: Node, priority: int) -> None:
    """The bridge runs the protocol before it has a port, so that there is never a loop."""
    speeds = {link.name: link.mbit for link in net.links}
    mac = "02:" + net.rng.randbytes(5).hex(":")
    node.startup += [
        f"ip link add br0 address {mac} type bridge {STP} mcast_snooping 0",
        f"ip link set br0 type bridge priority {priority}",
    ]
    for nic in (nic for nic in node.nics if not nic.addresses):
        node.startup += [
            f"ip link set {nic.name} master br0",
            f"ip link set {nic.name} type bridge_slave cost {PORT_COSTS[int(speeds[nic.link])]}",
        ]
    node.startup.append("ip link set br0 up")
    node.design["bridge"] = "br0"


def _guard_users(net: Company, router: Node, subnet: IPv4Network, images: Node) -> None:
    # Where the kernel shows bridged frames to these chains, they come and go by br0.
    leaving, entering = "iifname br0 oifname != br0", "iifname != br0 oifname br0"
    for rule, why in (
        (f"{leaving} ip saddr != {subnet} counter drop", "no forged sources"),
        (f"{entering} ip saddr {subnet} counter drop", "nor our own from elsewhere"),
        (
            f"{entering} ip daddr {images.ip} tcp dport {web.STORE_PORT} {REJECT}",
            "images are for this building",
        ),
        (f"{entering} tcp dport {{ 3389, 5900 }} {REJECT}", "no remote desktops"),
        (f"{leaving} tcp dport 25 {REJECT}", "desktops send no mail themselves"),
        (f"{leaving} udp dport {{ 137, 138, 5355 }} counter drop", "name chatter stays local"),
    ):
        net.guard(router, "forward", rule, why)
