"""Routes that should not be there, or are wrongly judged: blackholes, aggregates, redistribution and ROAs."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from ipaddress import IPv4Address, IPv4Network, ip_address, ip_network
from random import Random
from typing import NamedTuple

from scenarios.faults.base import Change, Site
from scenarios.faults.edits import rewrite, saved
from scenarios.faults.production.base import Fails, ProductionFault, in_frr, own
from scenarios.faults.production.reliance import (
    Need,
    Peering,
    is_minor,
    needs,
    peerings,
    speakers,
)
from scenarios.faults.routing import setting, unique
from scenarios.faults.speaker import Speaker, entries, listed
from scenarios.faults.steps import run
from scenarios.measure.facts import DeviceFacts, Facts
from scenarios.networks.production.provider import rpki


class RouteFault(ProductionFault):
    family = "bgp"
    features = frozenset({"bgp", "reflectors"})
    symptom = Fails


def _routed(facts: Facts) -> dict[str, list[Need]]:
    """By IPv4 address, what some router of ours has to forward by BGP."""
    found = defaultdict(list)
    routers = speakers(facts)
    for need in needs(facts):
        if need.family == 4 and any(one.name in need.devices and need.prefix_at(one) for one in routers):
            found[need.address].append(need)
    return {address: some for address, some in found.items() if is_minor(facts, some)}


class BgpBlackhole(RouteFault):
    """A router announces an address that is in use with the blackhole community, so its traffic is discarded."""

    name = "bgp_blackhole"

    def sites(self, facts: Facts) -> list[Site]:
        triggers = [router.name for router in speakers(facts) if self._tag(router)]
        return unique(Site(name, variant=address) for address in _routed(facts) for name in triggers)

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        line = f"ip route {site.variant}/32 blackhole tag {self._tag(facts[site.device])}"
        return in_frr(site.device, [], [line], [f"no {line}"])

    def _tag(self, router: DeviceFacts) -> str | None:
        line = setting(Speaker(router).lines, "redistribute static route-map")
        for entry in entries(router, line.split()[-1]) if line and "staticd" in router.frr else []:
            if "blackhole" in (setting(entry.lines, "set community") or "").split():
                return entry.word("match tag")
        return None


class BgpAggregateHole(RouteFault):
    """A router's BGP aggregate also covers addresses that only a shorter route reaches, and discards their traffic."""

    name = "bgp_aggregate_hole"

    def sites(self, facts: Facts) -> list[Site]:
        addresses = _routed(facts)
        return unique(
            Site(router.name, variant=str(aggregate))
            for router in speakers(facts)
            for address, (need, *_) in addresses.items()
            if "/" in (prefix := need.prefix_at(router) or "")
            for aggregate in self._between(router, IPv4Network(prefix), IPv4Address(address))
        )

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        line = f"aggregate-address {site.variant}"
        return Speaker(facts[site.device]).edit([line], [f"no {line}"], family=True)

    def _between(
        self, router: DeviceFacts, route: IPv4Network, address: IPv4Address
    ) -> Iterator[IPv4Network]:
        """An aggregate exists only while a longer route lies within it."""
        parts = [IPv4Network(prefix) for prefix in router.bgp if Speaker(router).external_paths(prefix)]
        for length in range(route.prefixlen + 1, 24):
            aggregate = IPv4Network((address, length), strict=False)
            if any(part.subnet_of(aggregate) and part.prefixlen == 24 for part in parts):
                yield aggregate


class RedistributionLoop(RouteFault):
    """A router redistributes into the IGP a prefix that it learns by iBGP, so traffic for it loops there."""

    name = "redistribution_loop"
    family = "igp"
    features = frozenset({"bgp", "isis"})

    def sites(self, facts: Facts) -> list[Site]:
        found = []
        for router in filter(self._list, speakers(facts)):
            for need in (need for some in _routed(facts).values() for need in some):
                paths = router.bgp.get(prefix := need.prefix_at(router) or "", [])
                # Where a prefix enters, eBGP outranks the IGP. The loop catches what starts elsewhere.
                inner = [name for name in need.devices if "isisd" in facts[name].frr]
                caught = any(not Speaker(facts[name]).external_paths(prefix) for name in inner)
                if caught and paths and all(one["path"] and one["pathFrom"] == "internal" for one in paths):
                    found.append(Site(router.name, variant=prefix))
        return unique(found)

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        router = facts[site.device]
        start = f"ip prefix-list {self._list(router)}"
        last = max(int(line.split()[4]) for line in listed(router, start, "isisd"))
        line, (heading, redistribute) = f"{start} seq {last + 5} permit {site.variant}", self._process(router)
        # isisd does not look at a list again when it changes.
        again = [heading, f"no {redistribute.partition(' route-map')[0]}", redistribute]
        return in_frr(site.device, [], [line, *again], [f"no {line}", *again])

    def _process(self, router: DeviceFacts) -> tuple[str, str]:
        heading = setting(router.frr.get("isisd", "").splitlines(), "router isis") or ""
        return heading, setting(router.section("isisd", heading), "redistribute ipv4 bgp") or ""

    def _list(self, router: DeviceFacts) -> str | None:
        policy = entries(router, self._process(router)[1].partition(" route-map ")[2], "isisd")
        return policy[0].word("match ip address prefix-list") if policy else None


class Roa(NamedTuple):
    """One that makes a route valid which traffic relies on."""

    cache: str
    prefix: str
    longest: int
    origin: int
    routed: int  # the length of that route
    entrances: tuple[Peering, ...]  # the sessions that the origin's routes can come in by


def roas_in_use(facts: Facts) -> Iterator[Roa]:
    external = [one for one in peerings(facts) if not one.internal]
    for cache in (device.name for device in own(facts) if "stayrtr" in device.programs):
        for roa in json.loads(saved(facts, cache, rpki.ROAS))["roas"]:
            block, origin = ip_network(roa["prefix"]), roa["asn"].removeprefix("AS")
            direct = [
                one for one in external if (one.value("remote-as"), one.family) == (origin, block.version)
            ]
            affected = [need for need in needs(facts) if ip_address(need.address) in block]
            if direct and is_minor(facts, affected):
                route = direct[0].router.route_to(affected[0].address)
                length = ip_network(route["dst"]).prefixlen
                yield Roa(cache, roa["prefix"], roa["maxLength"], int(origin), length, tuple(direct))


def validates(peering: Peering) -> bool:
    policy = peering.policy("in")
    called = [inner for entry in policy for inner in entries(peering.router, entry.word("call"))]
    return any(entry.action == "deny" and entry.word("match rpki") == "invalid" for entry in policy + called)


def republished(facts: Facts, roa: Roa, longest: int, origin: int) -> Change:
    right = rpki.roa(roa.prefix, roa.longest, roa.origin)
    change = rewrite(facts, roa.cache, rpki.ROAS, right, rpki.roa(roa.prefix, longest, origin))
    # bgpd drops a route as soon as it turns invalid, but does not take it back by itself.
    arrived = f"vtysh -c 'show rpki prefix {roa.prefix}' | grep -Eq ' {roa.longest} +{roa.origin}$'"
    again = f"for _ in {{1..6}}; do {arrived} && break; sleep 1; done; vtysh -c 'clear bgp * soft in'"
    routers = sorted({one.router.name for one in roa.entrances})
    return Change(change.apply, [*change.repair, *(run(router, again) for router in routers)])


def another_asn(facts: Facts, roa: Roa, rng: Random) -> int:
    """Of those that the file already names."""
    named = set(map(int, re.findall(r'"AS(\d+)"', saved(facts, roa.cache, rpki.ROAS))))
    return rng.choice(sorted(named - {roa.origin}))


class RpkiWrongRoa(RouteFault):
    """A ROA in the RPKI cache has the wrong origin or too short a maximum length, so routers drop a good route."""

    name = "rpki_wrong_roa"
    features = frozenset({"bgp", "rpki"})

    def sites(self, facts: Facts) -> list[Site]:
        enforced = [roa for roa in roas_in_use(facts) if all(map(validates, roa.entrances))]
        return unique(Site(roa.cache, variant=roa.prefix) for roa in enforced)

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        roa = next(
            roa for roa in roas_in_use(facts) if (roa.cache, roa.prefix) == (site.device, site.variant)
        )
        shorter = [(longest, roa.origin) for longest in range(ip_network(roa.prefix).prefixlen, roa.routed)]
        return republished(facts, roa, *rng.choice([*shorter, (roa.longest, another_asn(facts, roa, rng))]))
