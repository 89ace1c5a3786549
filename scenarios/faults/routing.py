"""What the routing faults share: where flows are routed, and what a router's configuration says."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from ipaddress import IPv4Network
from random import Random

import networkx

from netgauntlet.core import Json
from scenarios.faults.base import Change, Site
from scenarios.faults.steps import vtysh
from scenarios.measure.facts import DeviceFacts, Facts
from scenarios.network import Flow, Port


@dataclass(frozen=True, eq=False)
class Passage:
    """A router that an IPv4 flow's packets cannot avoid, on their way there or back."""

    flow: Flow
    sender: str  # the packets' source address
    address: str  # their destination
    router: DeviceFacts
    route: Json
    exits: frozenset[Port]
    previous: str | None  # the address of a router that they can come from, and that knows no other way
    vital: bool  # no wires but those at `exits` lead to the destination

    @property
    def protocol(self) -> str:
        return self.route.get("protocol", "boot")

    @property
    def outward(self) -> bool:
        return self.address == self.flow.address

    @property
    def avoidable(self) -> bool:
        """Whether losing the exit would show as a detour."""
        return bool(self.flow.paths) and self.outward and len(self.exits) == 1 and not self.vital


@lru_cache(maxsize=4)
def passages(facts: Facts) -> list[Passage]:
    @cache
    def within_reach(router: str, without: frozenset[Port]) -> set[object]:
        return networkx.node_connected_component(networkx.restricted_view(facts.wiring, without, []), router)

    @cache
    def step(router: DeviceFacts, address: str) -> tuple[Json, list[tuple[str, str]]]:
        return router.route_to(address), router.next_hops(address)

    @cache
    def visited(device: str, address: str) -> list[DeviceFacts]:
        """The routers on every branch of the way."""
        names = [device]
        for name in names:
            owners = (facts.owners.get(neighbour) for _, neighbour in step(facts[name], address)[1])
            names += [port.device for port in owners if port and port.device not in names]
        return [router for router in facts.routers if router.name in names and step(router, address)[1]]

    found = []
    for flow, sender, address in _directions(facts):
        ports = facts.crossed(facts.owners[sender].device, address)
        entered = {port.device for port in ports if port.interface in facts[port.device].addresses}
        routers = [router for router in facts.routers if router.name in entered and step(router, address)[1]]
        for router in routers:
            route, hops = step(router, address)
            exits = frozenset(Port(router.name, interface) for interface, _ in hops)
            earlier = visited(facts.owners[sender].device, address)
            feeders = (_feeds(facts, other, step(other, address)[1], router) for other in earlier)
            vital = facts.owners[address].device not in within_reach(router.name, exits)
            if facts.owners[address].device != router.name != facts.owners[sender].device:
                previous = next(filter(None, feeders), None)
                found.append(Passage(flow, sender, address, router, route, exits, previous, vital))
    return found


def _directions(facts: Facts) -> Iterable[tuple[Flow, str, str]]:
    for flow in facts.flows:
        source = facts[flow.source]
        if "." in flow.address and flow.address in facts.owners:
            for interface, _ in source.next_hops(flow.address)[:1]:
                if own := source.addresses.get(interface):
                    yield flow, str(own.ip), flow.address
                    yield flow, flow.address, str(own.ip)


def _feeds(facts: Facts, other: DeviceFacts, hops: list[tuple[str, str]], router: DeviceFacts) -> str | None:
    (interface, neighbour), *more = hops
    if more or neighbour not in facts.owners or facts.owners[neighbour].device != router.name:
        return None
    return str(other.addresses[interface].ip) if interface in other.addresses else None


def subnet_of(facts: Facts, address: str) -> IPv4Network:
    owner = facts.owners[address]
    entries = facts[owner.device].links[owner.interface]["addr_info"]
    length = next(entry["prefixlen"] for entry in entries if entry["local"] == address)
    return IPv4Network((address, length), strict=False)


def adjacency_sites(facts: Facts, protocol: str, detours: bool = True) -> list[Site]:
    """Either end of each link between two routers that a flow would miss, by failing or by going round."""
    ports = {
        port
        for passage in passages(facts)
        if passage.protocol == protocol and len(passage.exits) == 1
        for port in passage.exits
        if passage.vital or (detours and passage.avoidable and not has_twin(facts, port))
    }
    ends = {end for port in ports if (far := facts.network.far_end(port)) for end in (port, far)}
    return [Site.on_link(facts, port) for port in sorted(ends) if _joins_routers(facts, port)]


def has_twin(facts: Facts, port: Port) -> bool:
    """Whether a second link joins the same devices. Paths are told by their routers, so it would hide a detour."""
    ends = [facts.network.far_end(Port(port.device, name)) for name in facts[port.device].links]
    far_end = facts.network.far_end(port)
    return far_end is not None and sum(end.device == far_end.device for end in ends if end) > 1


def _joins_routers(facts: Facts, port: Port) -> bool:
    return all(end and facts[end.device].frr for end in (port, facts.network.far_end(port)))


def unique(sites: Iterable[Site]) -> list[Site]:
    return sorted(set(sites), key=str)


def setting(lines: Iterable[str], start: str) -> str | None:
    """The first of `lines` that begins with the words `start`."""
    return next((line for line in lines if f"{line} ".startswith(f"{start} ")), None)


def edit(
    device: str, wrong: Iterable[str], right: Iterable[str], under: list[str], then: list[str]
) -> Change:
    """A mistake and its repair in FRR's configuration: both go `under` the same headings, and `then` take effect."""
    return Change(apply=[vtysh(device, *under, *wrong, *then)], repair=[vtysh(device, *under, *right, *then)])


def deny(
    router: DeviceFacts, daemon: str, name: str, prefix: str, rng: Random
) -> tuple[list[str], list[str]]:
    """The lines that make a prefix list refuse `prefix`, and those that undo it. The list is made if need be."""
    start = f"ip prefix-list {name} seq"
    entries = [line.split()[4:] for line in router.frr[daemon].splitlines() if line.startswith(f"{start} ")]
    first_permit = min((int(number) for number, action, *_ in entries if action == "permit"), default=100)
    free = sorted(set(range(1, first_permit)) - {int(number) for number, *_ in entries})
    place = rng.choice([number for number in free if number % 5 == 0] or free or [0])
    line = f"{start} {place} deny {IPv4Network(prefix)}"  # the kernel lists a host route without its length
    return [line, *([] if entries else [f"{start} 100 permit 0.0.0.0/0 le 32"])], [f"no {line}"]
