"""Which traffic relies on which router, session and route map, as the facts of a healthy lab tell."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from ipaddress import ip_address

import networkx

from scenarios.faults.base import Site
from scenarios.faults.production.base import own
from scenarios.faults.speaker import Entry, Speaker, entries
from scenarios.measure.facts import DeviceFacts, Facts
from scenarios.network import Flow, Port


@dataclass(frozen=True)
class Need:
    """One direction of a flow that has no way round the operator's network."""

    flow: Flow
    sender: str
    address: str
    ports: frozenset[Port]  # that it cannot avoid

    @property
    def family(self) -> int:
        return ip_address(self.address).version

    @property
    def devices(self) -> set[str]:
        return {port.device for port in self.ports}

    def prefix_at(self, router: DeviceFacts) -> str | None:
        """What the router forwards it by, if that came from BGP."""
        route = router.route_to(self.address)
        return route["dst"] if route.get("protocol") == "bgp" else None


@dataclass(frozen=True)
class Peering:
    """A BGP session of one of the operator's routers, with a neighbour that is named by its address."""

    router: DeviceFacts
    neighbour: str
    far: DeviceFacts

    @property
    def speaker(self) -> Speaker:
        return Speaker(self.router)

    @cached_property
    def family(self) -> int:
        return ip_address(self.neighbour).version

    @property
    def under(self) -> list[str]:
        return [self.speaker.heading, f"address-family ipv{self.family} unicast"]

    @cached_property
    def group(self) -> str:
        return self.speaker.group(self.neighbour)

    @cached_property
    def internal(self) -> bool:
        return self.value("remote-as") in (self.speaker.number, "internal")

    @cached_property
    def port(self) -> Port:
        return Port(self.router.name, self.router.next_hops(self.neighbour)[0][0])

    @property
    def site(self) -> Site:
        return Site(self.router.name, variant=self.neighbour)

    def value(self, words: str, end: str = "") -> str | None:
        return self.speaker.in_force(self.neighbour, words, end)

    def policy(self, direction: str) -> list[Entry]:
        return entries(self.router, self.value("route-map", f" {direction}"))

    def clear(self, how: str = "") -> str:
        return f"clear bgp {self.neighbour} {how}".strip()


def speakers(facts: Facts) -> list[DeviceFacts]:
    return [device for device in own(facts) if Speaker(device).heading]


@lru_cache(maxsize=4)
def needs(facts: Facts) -> list[Need]:
    abroad = networkx.restricted_view(facts.wiring, [device.name for device in own(facts)], [])
    found = []
    for flow in facts.flows:
        ends = flow.source, flow.target
        if flow.stand_ins or (all(end in abroad for end in ends) and networkx.has_path(abroad, *ends)):
            continue
        ways = [(flow.source, flow.address), *((flow.target, back) for back in _source(facts, flow))]
        found += [Need(flow, sender, address, facts.crossed(sender, address)) for sender, address in ways]
    return found


def _source(facts: Facts, flow: Flow) -> Iterator[str]:
    source, kind = facts[flow.source], "inet6" if ":" in flow.address else "inet"
    for interface, _ in source.next_hops(flow.address)[:1]:
        held = source.links[interface]["addr_info"]
        yield from [one["local"] for one in held if (one["family"], one["scope"]) == (kind, "global")][:1]


def is_minor(facts: Facts, affected: list[Need]) -> bool:
    """Whether some flows are among these, and most are not."""
    return 0 < len({need.flow for need in affected}) <= len(facts.flows) / 2


@lru_cache(maxsize=4)
def peerings(facts: Facts) -> list[Peering]:
    return [
        Peering(router, name, facts[facts.owners[name].device])
        for router in speakers(facts)
        for name in sorted(Speaker(router).neighbours)
        if name in facts.owners and Speaker(facts[facts.owners[name].device]).heading
    ]


def peering_at(facts: Facts, site: Site) -> Peering:
    """The one whose neighbour the variant begins with."""
    key = site.device, site.variant.split()[0]
    return next(one for one in peerings(facts) if (one.router.name, one.neighbour) == key)


def carried(facts: Facts, peering: Peering) -> list[Need]:
    """What leaves by an external session."""
    port = peering.port
    return [
        need
        for need in needs(facts)
        if need.family == peering.family
        and port in need.ports
        and need.prefix_at(peering.router)
        and [name for name, _ in peering.router.next_hops(need.address)] == [port.interface]
    ]


@lru_cache(maxsize=4)
def lifelines(facts: Facts) -> list[Peering]:
    """The external sessions that traffic relies on, on a cable that no other can stand in for."""
    external = [one for one in peerings(facts) if not one.internal]
    return [one for one in external if one.port in facts.critical and carried(facts, one)]
