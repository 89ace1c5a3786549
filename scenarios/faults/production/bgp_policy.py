"""Mistakes in BGP policy: route maps, prefix lists and communities."""

import re
from collections.abc import Iterator
from dataclasses import replace
from ipaddress import ip_network
from random import Random

from scenarios.faults.base import Change, Site
from scenarios.faults.production.base import Fails, FailsDrill, Leaks, ProductionFault, in_frr
from scenarios.faults.production.bgp_sessions import PeeringFault
from scenarios.faults.production.reliance import (
    Peering,
    carried,
    lifelines,
    peering_at,
    peerings,
    speakers,
)
from scenarios.faults.routing import unique
from scenarios.faults.speaker import Entry, Speaker, entries, listed
from scenarios.measure.facts import Facts


class BgpPolicyMissing(PeeringFault):
    """An external BGP neighbour has no import route map, or one that is not defined, so all its routes are refused."""

    name = "bgp_policy_missing"

    def sites(self, facts: Facts) -> list[Site]:
        return [one.site for one in lifelines(facts) if one.speaker.value(one.neighbour, "route-map", " in")]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        peering = peering_at(facts, site)
        name = peering.value("route-map", " in") or ""
        right = f"neighbor {peering.neighbour} route-map {name} in"
        # As another house style would spell it.
        spellings = {name.swapcase(), name.replace("-", "_"), name.replace("_", "-")} - {name}
        options = [right.replace(f" {name} ", f" {spelling} ") for spelling in sorted(spellings)]
        filtered = peering.value("prefix-list", " in") or peering.value("filter-list", " in")
        if "no bgp ebgp-requires-policy" not in peering.speaker.lines and not filtered:
            options.append(f"no {right}")
        return in_frr(site.device, peering.under, [rng.choice(options)], [right], peering.clear("soft in"))


def admitting(peering: Peering) -> Entry | None:
    """The entry of the import map that takes the neighbour's ordinary routes, if there is just one."""
    permits = [entry for entry in peering.policy("in") if entry.action == "permit"]
    plain = [one for one in permits if not one.word("on-match") and not one.word("match community")]
    return plain[0] if len(plain) == 1 else None


def _reordered(peering: Peering, right: list[Entry], order: list[Entry], how: str) -> Change:
    """The entries keep their numbers between them."""
    wrong = [replace(entry, number=slot.number) for entry, slot in zip(order, right, strict=True)]

    def rewritten(old: list[Entry], new: list[Entry]) -> list[str]:
        gone = [f"no {entry.heading}" for entry in old if entry not in new]
        return gone + [
            line for entry in new if entry not in old for line in (entry.heading, *entry.lines, "exit")
        ]

    return in_frr(
        peering.router.name, [], rewritten(right, wrong), rewritten(wrong, right), peering.clear(how)
    )


class BgpImportOrder(PeeringFault):
    """The entries of an import route map are out of order: a deny comes before the permit that a neighbour needs."""

    name = "bgp_import_order"

    def sites(self, facts: Facts) -> list[Site]:
        return [
            one.site
            for one in lifelines(facts)
            if (policy := one.policy("in"))[-2:-1] == [admitting(one)]
            and (policy[-1].action, policy[-1].lines) == ("deny", ())
        ]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        peering = peering_at(facts, site)
        *first, permit, deny = right = peering.policy("in")
        return _reordered(peering, right, [*first, deny, permit], "soft in")


class BgpExportOrder(PeeringFault):
    """The entries of an export route map are out of order: a permit lets out routes that a later deny should stop."""

    name = "bgp_export_order"
    symptom = Leaks

    def sites(self, facts: Facts) -> list[Site]:
        withheld = facts.network.operations.withheld if facts.network.operations else ()
        return unique(
            Site(one.router.name, variant=f"{one.neighbour} {entry.number}")
            for route in withheld
            for one in peerings(facts)
            if one.far.name == route.listener and one.family == 4 and route.prefix in one.router.bgp
            for entry in one.policy("out")[:-1]
            if entry.action == "deny"
            for line in listed(one.router, f"bgp community-list standard {entry.word('match community')}")
            if line.split()[-1] in _requests(facts, route.prefix)
        )

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        peering, number = peering_at(facts, site), int(site.variant.split()[1])
        right = peering.policy("out")
        return _reordered(peering, right, sorted(right, key=lambda entry: entry.number == number), "soft out")


def _requests(facts: Facts, prefix: str) -> Iterator[str]:
    """The communities that a prefix's originator gives it."""
    for router in facts.routers:
        for name in re.findall(rf"network {re.escape(prefix)} route-map (\S+)", router.frr.get("bgpd", "")):
            yield from filter(None, (entry.word("set community") for entry in entries(router, name)))


class BgpPrefixLength(PeeringFault):
    """An entry of an import prefix list has too short a `le`, or none, and no longer matches a neighbour's routes."""

    name = "bgp_prefix_length"

    def sites(self, facts: Facts) -> list[Site]:
        return [one.site for one in lifelines(facts) if self._choices(facts, one)]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        peering = peering_at(facts, site)
        wrong, right = rng.choice(self._choices(facts, peering))
        return in_frr(site.device, [], [wrong], [right], peering.clear("soft in"))

    def _choices(self, facts: Facts, peering: Peering) -> list[tuple[str, str]]:
        word, entry = "ip" if peering.family == 4 else "ipv6", admitting(peering)
        name = entry and entry.word(f"match {word} address prefix-list")
        lines = listed(peering.router, f"{word} prefix-list {name}")
        if len(lines) != 1 or not (found := re.fullmatch(r"(.* permit \S+/(\d+)) le \d+", lines[0])):
            return []
        routed = [
            ip_network(need.prefix_at(peering.router) or "").prefixlen for need in carried(facts, peering)
        ]
        whole = int(found[2])
        return [(found[1] + f" le {most}" * (most > whole), lines[0]) for most in range(whole, min(routed))]


class BgpBackupNotAnnounced(PeeringFault):
    """An export prefix list no longer matches what it should, which the other provider hides until it is lost."""

    name = "bgp_backup_not_announced"
    symptom = FailsDrill

    def sites(self, facts: Facts) -> list[Site]:
        drills = facts.network.operations.drills if facts.network.operations else ()
        outward = [one for one in peerings(facts) if facts.network[one.far.name].owner and self._line(one)]
        drilled = [one for one in outward if any(drill.cut == (one.port,) for drill in drills)]
        return [one.site for one in outward if drilled and one not in drilled]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        peering = peering_at(facts, site)
        right = self._line(peering)
        start, _, length = right.rpartition("/")
        block = ip_network(right.split()[-1])
        # With `ge`, the block's parts would be announced in its place.
        has_parts = any(one != block and one[0] in block for one in map(ip_network, peering.router.bgp))
        edits = [f"{start}/{int(length) + 1}", f"{right} ge {int(length) + 1}"]
        wrong = edits[0] if has_parts else rng.choice(edits)
        return in_frr(site.device, [], [wrong], [right], peering.clear("soft out"))

    def _line(self, peering: Peering) -> str:
        """The only one that its export map permits by."""
        names = [
            entry.word("match ip address prefix-list")
            for entry in peering.policy("out")
            if entry.action == "permit"
        ]
        lines = [line for name in names for line in listed(peering.router, f"ip prefix-list {name}")]
        return lines[0] if len(lines) == len(names) == 1 and re.search(r"/[1-9]\d*$", lines[0]) else ""


class BgpCommunityStripped(ProductionFault):
    """A router sends its iBGP neighbours no communities, so other networks do not hear its customers' routes."""

    name = "bgp_community_stripped"
    family = "bgp"
    features = frozenset({"bgp", "reflectors"})
    symptom = Fails

    def sites(self, facts: Facts) -> list[Site]:
        ours = {router.name for router in speakers(facts)}
        return unique(
            Site(one.router.name, variant=f"ipv{one.family}")
            for one in lifelines(facts)
            for need in carried(facts, one)
            # It comes in at another router, from a network that has no default route to fall back on.
            if len(need.devices & ours) > 1
            for name in need.devices - ours - {one.far.name}
            if need.prefix_at(facts[name]) == need.prefix_at(one.router)
        )

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        inside = [one for one in peerings(facts) if one.router.name == site.device and one.internal]
        inside = [one for one in inside if f"ipv{one.family}" == site.variant]
        lines = sorted({f"neighbor {one.group} send-community" for one in inside})
        under = [Speaker(facts[site.device]).heading, f"address-family {site.variant} unicast"]
        again = [one.clear("soft out") for one in inside]
        return in_frr(site.device, under, [f"no {line}" for line in lines], lines, *again)
