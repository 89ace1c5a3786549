"""Mistakes in a router's BGP configuration."""

from collections.abc import Iterator
from dataclasses import replace
from ipaddress import IPv4Address, IPv4Network
from random import Random

from netgauntlet.core import Json
from scenarios.faults.base import Change, Fault, Site
from scenarios.faults.routing import Passage, deny, edit, passages, setting, unique
from scenarios.faults.speaker import FAMILY, Speaker, entries
from scenarios.faults.symptoms import Detour, Unreachable
from scenarios.measure.facts import DeviceFacts, Facts
from scenarios.network import Port

DEFAULT_PREFERENCE = 100


def _learned(facts: Facts) -> Iterator[tuple[Speaker, Passage]]:
    return ((Speaker(one.router), one) for one in passages(facts) if one.protocol == "bgp")


def _lifelines(facts: Facts) -> Iterator[tuple[Speaker, str, Passage]]:
    """Each neighbour that is a router's only way to a flow's end."""
    for speaker, passage in _learned(facts):
        if passage.vital and (neighbour := speaker.neighbour(passage)):
            yield speaker, neighbour, passage


def _session(facts: Facts, site: Site, both_ends: bool) -> list[Port]:
    """The interfaces of the session with the neighbour that the variant begins with, or with each of a group."""
    speaker, neighbour = Speaker(facts[site.device]), site.variant.split()[0]
    members = [line.split()[1] for line in speaker.lines if line.endswith(f" peer-group {neighbour}")]
    near: list[Port] = []
    far: list[Port] = []
    for peer in members or [neighbour]:
        if peer in speaker.router.links:
            near.append(Port(site.device, peer))
            far += filter(None, [facts.network.far_end(near[-1])])
        elif owner := facts.owners.get(peer):
            near += [Port(site.device, name) for name, _ in speaker.router.next_hops(peer)]
            far.append(owner)
    peers = {port.device for port in far}
    # Between loopbacks, the wire that joins the two routers is theirs as well.
    far += [end for end in map(facts.network.far_end, near) if end and end.device in peers]
    near += [Port(site.device, "lo")] if any(port.interface == "lo" for port in far) else []
    return near + (far if both_ends and len(peers) == 1 else [])


class BgpFault(Fault):
    family = "bgp"
    symptom = Unreachable
    features = frozenset({"bgp"})


class SessionFault(BgpFault):
    def suits(self, speaker: Speaker, neighbour: str, passage: Passage) -> bool:
        return True

    def sites(self, facts: Facts) -> list[Site]:
        lifelines = _lifelines(facts)
        return unique(Site(one[0].router.name, variant=one[1]) for one in lifelines if self.suits(*one))

    def concerns(self, facts: Facts, site: Site) -> list[Port]:
        return _session(facts, site, both_ends=True)


class BgpWrongAsn(SessionFault):
    """A router expects the wrong AS number of a BGP neighbour."""

    name = "bgp_wrong_asn"

    def suits(self, speaker: Speaker, neighbour: str, passage: Passage) -> bool:
        # FRR forgets a neighbour's other settings when it turns from internal to external.
        return speaker.value(neighbour, "remote-as") not in (None, "internal", speaker.number)

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        speaker = Speaker(facts[site.device])
        right = speaker.value(site.variant, "remote-as") or ""
        near = int(right if right.isdigit() else speaker.number)
        used = {Speaker(router).number for router in facts.devices if Speaker(router).heading}
        wrong = rng.choice(
            [n for n in range(max(1, near - 50), min(near + 500, 2**32)) if str(n) not in used][:100]
        )
        words = f"neighbor {site.variant} remote-as"
        return speaker.edit([f"{words} {wrong}"], [f"{words} {right}"], speaker.clear(site.variant))


class BgpNeighborShutdown(SessionFault):
    """A router has shut down a BGP neighbour or peer group."""

    name = "bgp_neighbor_shutdown"

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        line = f"neighbor {site.variant} shutdown"
        return Speaker(facts[site.device]).edit([line], [f"no {line}"])


class BgpMaxPrefix(SessionFault):
    """A router's prefix limit for a BGP neighbour is too low, and has ended the session."""

    name = "bgp_max_prefix"

    def suits(self, speaker: Speaker, neighbour: str, passage: Passage) -> bool:
        return _received(speaker, passage) > 1

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        speaker, words = Speaker(facts[site.device]), f"neighbor {site.variant} maximum-prefix"
        passage = next(one for *key, one in _lifelines(facts) if key == [speaker, site.variant])
        wrong = f"{words} {rng.randrange(1, _received(speaker, passage))}"
        right = setting(speaker.lines, words) or f"no {words}"
        return speaker.edit([wrong], [right, speaker.clear(site.variant)], family=True)


def _received(speaker: Speaker, passage: Passage) -> int:
    """Prefixes that each of the passage's neighbours sends, at the least."""
    hops = speaker.router.next_hops(passage.address)
    routes = [
        route for route in speaker.router.routes if route.get("protocol") == "bgp" and "." in route["dst"]
    ]
    return sum(speaker.router.next_hops(route["dst"].partition("/")[0]) == hops for route in routes)


class BgpImportFilter(BgpFault):
    """A router's inbound BGP filter refuses a prefix that it should accept."""

    name = "bgp_import_filter"

    def sites(self, facts: Facts) -> list[Site]:
        return unique(
            Site(speaker.router.name, variant=f"{neighbour} {passage.route['dst']}")
            for speaker, neighbour, passage in _lifelines(facts)
            if passage.route["dst"] != "default" and speaker.value(neighbour, "remote-as") != speaker.number
            if not (facts.network.operations and _is_covered(passage))  # the others keep their released sites
        )

    def concerns(self, facts: Facts, site: Site) -> list[Port]:
        return _session(facts, site, both_ends=False)

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        speaker, (neighbour, prefix) = Speaker(facts[site.device]), site.variant.split()
        name = speaker.value(neighbour, "prefix-list", " in")
        wrong, right = deny(speaker.router, "bgpd", name or "PEER-IN", prefix, rng)
        if name is None:
            wrong += [speaker.heading, FAMILY, f"neighbor {neighbour} prefix-list PEER-IN in"]
        return edit(site.device, wrong, right, [], [speaker.clear(neighbour, "soft in")])


def _is_covered(passage: Passage) -> bool:
    """Whether the packets would do without the route: by anycast, or by a wider one such as the default."""
    if passage.outward and passage.flow.stand_ins:
        return True
    router = passage.router
    without = replace(router, routes=[route for route in router.routes if route != passage.route])
    return set(without.next_hops(passage.address)) == set(router.next_hops(passage.address))


class BgpMissingNetwork(BgpFault):
    """A router does not announce one of its own subnets in BGP."""

    name = "bgp_missing_network"

    def sites(self, facts: Facts) -> list[Site]:
        needed = sorted({passage.route["dst"] for _, passage in _learned(facts)})
        speakers = [(router.name, Speaker(router).lines) for router in facts.routers]
        origins = {prefix: [one for one in speakers if f"network {prefix}" in one[1]] for prefix in needed}
        return [
            Site(name, variant=prefix)
            for prefix, found in origins.items()
            for name, lines in found
            if len(found) == 1 and not setting(lines, "redistribute connected")
        ]

    def concerns(self, facts: Facts, site: Site) -> list[Port]:
        addresses = facts[site.device].addresses.items()
        return [Port(site.device, name) for name, held in addresses if str(held.network) == site.variant]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        line = f"network {site.variant}"
        return Speaker(facts[site.device]).edit([f"no {line}"], [line], family=True)


class BgpNextHopUnreachable(BgpFault):
    """A router sends an iBGP neighbour routes without next-hop-self, so their next hop is out of reach."""

    name = "bgp_next_hop_unreachable"
    features = frozenset({"bgp", "ibgp"})

    def sites(self, facts: Facts) -> list[Site]:
        found = []
        for listener, neighbour, passage in _lifelines(facts):
            if not (port := facts.owners.get(neighbour)):
                continue
            speaker = Speaker(facts[port.device])
            outside = [path["peerId"] for path in speaker.external_paths(passage.route["dst"])]
            if outside and not any(
                listener.router.route_to(address) for address in outside if "." in address
            ):
                found += [
                    Site(port.device, also=((listener.router.name, None),), variant=str(address.ip))
                    for address in listener.router.addresses.values()
                    if f"neighbor {address.ip} next-hop-self" in speaker.lines
                ]
        return unique(found)

    def concerns(self, facts: Facts, site: Site) -> list[Port]:
        return _session(facts, site, both_ends=True)

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        line = f"neighbor {site.variant} next-hop-self"
        return Speaker(facts[site.device]).edit([f"no {line}"], [line], family=True)


class BgpHijack(BgpFault):
    """A router announces part of another AS's subnet in BGP, and draws its traffic."""

    name = "bgp_hijack"

    def sites(self, facts: Facts) -> list[Site]:
        victims = {(one.route["dst"], one.address) for _, one in _learned(facts) if "/" in one.route["dst"]}
        # A production network may filter every session. On the others, the sites must stay as released.
        heard = [
            router for router in facts.routers if not facts.network.operations or _is_heard(facts, router)
        ]
        return unique(
            Site(router.name, variant=str(half))
            for router in heard
            for prefix, address in victims
            if Speaker(router).external_paths(prefix)
            for half in IPv4Network(prefix).subnets()
            if IPv4Address(address) in half
        )

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        speaker, line, check = (
            Speaker(facts[site.device]),
            f"network {site.variant}",
            "bgp network import-check",
        )
        if f"no {check}" in speaker.lines:
            return speaker.edit([line], [f"no {line}"], family=True)
        return speaker.edit([f"no {check}", FAMILY, line], [check, FAMILY, f"no {line}"])


def _is_heard(facts: Facts, router: DeviceFacts) -> bool:
    """Whether a prefix that no filter expects would get from the router to a neighbour."""
    speaker = Speaker(router)
    return any(
        Speaker(facts[facts.owners[peer].device]).trusts(own, "in")
        for peer in speaker.neighbours & facts.owners.keys()
        if "." in peer and speaker.trusts(peer, "out")
        for own in router.held
        if "." in own
    )


class PolicyFault(Fault):
    family = "bgp"
    symptom = Detour
    features = frozenset({"bgp", "bgp_policy"})

    def concerns(self, facts: Facts, site: Site) -> list[Port]:
        return _session(facts, site, both_ends=False)


def _choices(facts: Facts) -> Iterator[tuple[Speaker, str]]:
    """Each router that chooses a stated path, with the prefix that it does so for."""
    stated = (pair for pair in _learned(facts) if pair[1].flow.paths and pair[1].outward)
    return iter(dict.fromkeys((speaker, passage.route["dst"]) for speaker, passage in stated))


def _preference(path: Json) -> int:
    return path.get("locPrf", DEFAULT_PREFERENCE)


def _best(speaker: Speaker, prefix: str) -> Json:
    return next((path for path in speaker.router.bgp.get(prefix, []) if path.get("bestpath")), {})


class BgpLocalPref(PolicyFault):
    """A router gives one neighbour's routes too high a local preference, so traffic takes the wrong exit."""

    name = "bgp_local_pref"

    def sites(self, facts: Facts) -> list[Site]:
        return unique(
            Site(speaker.router.name, variant=path["peerId"])
            for speaker, prefix in _choices(facts)
            for path in speaker.external_paths(prefix)
            if not path.get("bestpath") and self._clause(speaker, path["peerId"])
        )

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        speaker = Speaker(facts[site.device])
        heading, right = self._clause(speaker, site.variant)
        highest = max(_preference(path) for paths in speaker.router.bgp.values() for path in paths)
        wrong = f"set local-preference {max(highest, 200) + rng.randrange(50, 350, 50)}"
        return edit(site.device, [wrong], [right], [heading], [speaker.clear(site.variant, "soft in")])

    def _clause(self, speaker: Speaker, neighbour: str) -> list[str]:
        """The heading in the neighbour's inbound route map that sets the preference, and its line. Or nothing."""
        for entry in entries(speaker.router, speaker.value(neighbour, "route-map", " in")):
            if entry.action == "permit" and (line := setting(entry.lines, "set local-preference")):
                return [entry.heading, line]
        return []


class BgpRouteLeak(PolicyFault):
    """A router passes routes from one provider or peer on to another, and draws traffic that is not its to carry."""

    name = "bgp_route_leak"

    def sites(self, facts: Facts) -> list[Site]:
        found = []
        for listener, prefix in _choices(facts):
            offers = [path for other in listener.router.bgp for path in listener.external_paths(other)]
            liked = {
                path["peerId"] for path in offers if _preference(path) > _preference(_best(listener, prefix))
            }
            for port in (facts.owners[peer] for peer in liked & facts.owners.keys()):
                leaker = Speaker(facts[port.device])
                # A route that came through the listener would be refused as a loop.
                if listener.number not in _best(leaker, prefix).get("path", listener.number).split():
                    found += [
                        Site(port.device, variant=str(address.ip))
                        for address in listener.router.addresses.values()
                        if leaker.value(str(address.ip), "route-map", " out")
                    ]
        return unique(found)

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        speaker = Speaker(facts[site.device])
        right = f"neighbor {site.variant} route-map {speaker.value(site.variant, 'route-map', ' out')} out"
        config = speaker.router.frr["bgpd"].splitlines()
        lax = [
            f"neighbor {site.variant} route-map {name} out"
            for _, name, action, _ in (line.split() for line in config if line.startswith("route-map "))
            if action == "permit" and _is_bare(speaker.router, name)
        ]
        wrong = rng.choice([f"no {right}", *lax])
        return speaker.edit([wrong], [right], speaker.clear(site.variant, "soft out"), family=True)


def _is_bare(router: DeviceFacts, route_map: str) -> bool:
    """Whether the route map is one clause, which matches and sets nothing."""
    clauses = entries(router, route_map)
    return len(clauses) == 1 and not clauses[0].lines
