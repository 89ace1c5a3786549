"""Pairs of changes to a provider's policy."""

from random import Random

from scenarios.faults.base import Site
from scenarios.faults.production.base import Pair, in_frr
from scenarios.faults.production.bgp_policy import admitting
from scenarios.faults.production.bgp_routes import another_asn, republished, roas_in_use, validates
from scenarios.faults.production.reliance import carried, lifelines, peerings
from scenarios.faults.routing import setting
from scenarios.faults.speaker import listed
from scenarios.measure.facts import Facts


def roa_and_validation(facts: Facts, rng: Random) -> Pair | None:
    """A ROA that nobody enforces names another origin, and the one session that was exempt starts to validate."""
    exempt = [
        (roa, peering, entry)
        for roa in roas_in_use(facts)
        for peering in roa.entrances
        if peering in lifelines(facts) and not validates(peering) and (entry := admitting(peering))
    ]
    if not exempt:
        return None
    roa, peering, entry = rng.choice(exempt)
    origin = another_asn(facts, roa, rng)
    before = max((one.number for one in peering.policy("in") if one.number < entry.number), default=0)
    heading = f"route-map {entry.name} deny {(before + entry.number) // 2}"
    wrong, right = [heading, "match rpki invalid"], [f"no {heading}"]
    return (
        (
            Site(roa.cache, variant=roa.prefix),
            republished(facts, roa, roa.longest, origin),
            f"Publish {roa.prefix} under AS {origin}, ahead of the planned transfer",
        ),
        (
            peering.site,
            in_frr(peering.router.name, [], wrong, right, peering.clear("soft in")),
            f"Drop RPKI-invalid routes from AS {roa.origin} too, as the audit asks",
        ),
    )


def community_collision(facts: Facts, rng: Random) -> Pair | None:
    """Two people pick the same free community: one to label a customer's routes, and one to blackhole by."""
    places = {
        (customer.router.name, customer.neighbour, inner.router.name): (customer, entry, tags, lines)
        for customer in lifelines(facts)
        if customer.family == 4 and (entry := admitting(customer))
        if (tags := setting(entry.lines, "set community"))
        for need in carried(facts, customer)
        for inner in peerings(facts)
        if inner.internal and inner.router is not customer.router and inner.router.name in need.devices
        if need.prefix_at(inner.router)
        for drop in inner.policy("in")
        if drop.word("set ip next-hop")
        if (lines := listed(inner.router, f"bgp community-list standard {drop.word('match community')}"))
    }
    if not places:
        return None
    *_, router = key = rng.choice(sorted(places))
    customer, entry, tags, lines = places[key]
    community = f"{customer.speaker.number}:{rng.randrange(7000, 9000, 10)}"
    more = f"{tags.removesuffix(' additive')} {community}" + " additive" * tags.endswith(" additive")
    start, _, rest = lines[-1].partition(" seq ")
    line = f"{start} seq {int(rest.split()[0]) + 5} permit {community}"
    return (
        (
            customer.site,
            in_frr(customer.router.name, [entry.heading], [more], [tags], customer.clear("soft in")),
            f"Label the routes of AS {customer.value('remote-as')} with {community}, for billing",
        ),
        (
            Site(router, variant=community),
            in_frr(router, [], [line], [f"no {line}"], "clear bgp * soft in"),
            f"Let the new DDoS detector blackhole with {community}, on one router first",
        ),
    )


INTERACTIONS = (roa_and_validation, community_collision)
