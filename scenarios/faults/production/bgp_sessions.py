"""BGP sessions that do not come up, and reflectors that do not pass routes on."""

from random import Random
from typing import ClassVar

from scenarios.faults.base import Change, Site
from scenarios.faults.production.base import Fails, FailsDrill, ProductionFault, in_frr
from scenarios.faults.production.reliance import Peering, lifelines, needs, peering_at, peerings, speakers
from scenarios.faults.routing import setting, unique
from scenarios.faults.speaker import Speaker
from scenarios.faults.symptoms import Symptom
from scenarios.measure.facts import DeviceFacts, Facts
from scenarios.network import Port
from scenarios.networks import frr


class PeeringFault(ProductionFault):
    family = "bgp"
    features = frozenset({"bgp"})
    symptom: ClassVar[type[Symptom]] = Fails

    def sites(self, facts: Facts) -> list[Site]:
        return [peering.site for peering in lifelines(facts)]

    def concerns(self, facts: Facts, site: Site) -> list[Port]:
        peering = peering_at(facts, site)
        return [peering.port, *[Port(site.device, "lo")] * peering.internal]


def _sole_reflections(facts: Facts) -> list[Site]:
    """Either end of each iBGP session that is a router's only one in a family that it forwards by."""
    internal = [one for one in peerings(facts) if one.internal]
    found = []
    for one in internal:
        alike = [other for other in internal if (other.router, other.family) == (one.router, one.family)]
        leaving = [need for need in needs(facts) if need.family == one.family and one.port in need.ports]
        if alike == [one] and any(need.prefix_at(one.router) for need in leaving):
            back = [b for b in internal if (b.router, b.far, b.family) == (one.far, one.router, one.family)]
            found += [
                Site(end.router.name, also=((end.far.name, None),), variant=end.neighbour)
                for end in (one, *back)
            ]
    return found


class BgpPassword(PeeringFault):
    """The two ends of a BGP session do not have the same TCP password."""

    name = "bgp_password"

    def sites(self, facts: Facts) -> list[Site]:
        return super().sites(facts) + _sole_reflections(facts)

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        peering = peering_at(facts, site)
        words = f"neighbor {peering.neighbour} password"
        right = setting(peering.speaker.lines, words) or f"no {words}"
        wrong = f"{words} {frr.password(rng)}"
        return in_frr(site.device, [peering.speaker.heading], [wrong], [right], peering.clear())


class BgpTtlSecurity(PeeringFault):
    """Only one end of an external BGP session uses TTL security, and it discards the other's packets."""

    name = "bgp_ttl_security"

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        peering = peering_at(facts, site)
        hops = peering.value("ttl-security hops")
        line = f"neighbor {peering.neighbour} ttl-security hops {hops or 1}"
        wrong, right = (f"no {line}", line) if hops else (line, f"no {line}")
        return in_frr(site.device, [peering.speaker.heading], [wrong], [right], peering.clear())


class BgpFamilyInactive(PeeringFault):
    """A BGP neighbour is configured, but not activated for its address family."""

    name = "bgp_family_inactive"

    def sites(self, facts: Facts) -> list[Site]:
        return super().sites(facts) + _sole_reflections(facts)

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        peering = peering_at(facts, site)
        line = f"neighbor {peering.neighbour} activate"
        return in_frr(site.device, peering.under, [f"no {line}"], [line], peering.clear())


class BgpStandbyFiltered(PeeringFault):
    """The import policy of a standby BGP session refuses its routes, which shows only when the main link fails."""

    name = "bgp_standby_filtered"
    features = frozenset({"bgp", "reflectors"})
    symptom = FailsDrill

    def sites(self, facts: Facts) -> list[Site]:
        found = []
        for drill in facts.network.operations.drills if facts.network.operations else ():
            for main in (one for one in peerings(facts) if not one.internal and drill.cut == (one.port,)):
                standbys = [
                    one
                    for one in peerings(facts)
                    if (one.far, one.family) == (main.far, main.family) and one != main
                ]
                # With a provider of its own, the neighbour would be reached through that.
                alone = {end.device for end in _far_ends(facts, main.far) if facts[end.device].frr}
                if len(standbys) == 1 and alone == {main.router.name, standbys[0].router.name}:
                    found += [standbys[0].site] if _other_maps(standbys[0]) else []
        return unique(found)

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        peering = peering_at(facts, site)
        wrong, right = (
            f"neighbor {peering.neighbour} route-map {name} in"
            for name in (rng.choice(_other_maps(peering)), peering.value("route-map", " in"))
        )
        return in_frr(site.device, peering.under, [wrong], [right], peering.clear("soft in"))


def _far_ends(facts: Facts, device: DeviceFacts) -> list[Port]:
    return [end for name in device.links if (end := facts.network.far_end(Port(device.name, name)))]


def _other_maps(peering: Peering) -> list[str]:
    """The import maps of the router's other customers and families. Each admits only its own prefixes."""
    lines = [line.split() for line in peering.speaker.lines if line.endswith(" in")]
    external = [words[3] for words in lines if peering.speaker.value(words[1], "maximum-prefix")]
    others = sorted(set(external) - {peering.value("route-map", " in")})
    return [name for name in others if name.endswith(str(peering.family))]


class BgpDuplicateClusterId(ProductionFault):
    """Two route reflectors with different clients have the same cluster id, and discard each other's routes."""

    name = "bgp_duplicate_cluster_id"
    family = "bgp"
    features = frozenset({"bgp", "reflectors"})
    symptom = Fails

    def sites(self, facts: Facts) -> list[Site]:
        reflectors = {router.name: router for router in speakers(facts) if _cluster(router)}
        pairs = set()
        for need in needs(facts):
            for name in need.devices & reflectors.keys():
                prefix = need.prefix_at(reflectors[name]) or ""
                senders = {path["peerId"] for path in reflectors[name].bgp.get(prefix, [])}
                if len(senders) != 1 or not (port := facts.owners.get(min(senders))):
                    continue
                # Only a route that the other has reflected carries its cluster id.
                paths = reflectors[port.device].bgp.get(prefix, []) if port.device in reflectors else []
                if paths and all(path["peerId"] in facts.owners and path["path"] for path in paths):
                    pairs |= {(name, port.device), (port.device, name)}
        return unique(Site(one, also=((other, None),), variant=other) for one, other in pairs)

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        wrong, right = (_cluster(facts[name]) for name in (site.variant, site.device))
        return in_frr(site.device, [Speaker(facts[site.device]).heading], [wrong], [right])


def _cluster(router: DeviceFacts) -> str:
    return setting(Speaker(router).lines, "bgp cluster-id") or ""
