"""Mistakes from no list, which do harm only once something else has failed."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from functools import lru_cache
from random import Random
from typing import ClassVar

from scenarios.faults import texts
from scenarios.faults.base import Change, Site
from scenarios.faults.edits import saved
from scenarios.faults.places import hops, legs
from scenarios.faults.production import failover, mutants, mutation
from scenarios.faults.production.base import FailsDrill, ProductionFault, add_setup, in_frr, in_setup
from scenarios.faults.production.transport import SMALL_MTUS
from scenarios.faults.routing import unique
from scenarios.labs.lab import Lab
from scenarios.measure.facts import DeviceFacts, Facts
from scenarios.network import Port
from scenarios.networks import firewall
from scenarios.networks.production.estate import SETUP

# FRR takes these out, and back, without resetting a session.
OMISSIBLE = re.compile(
    r" +(neighbor \S+ (next-hop-self|default-originate)|default-information originate.*|redistribute (static|kernel).*"
    r"|ipv6 router isis \S+)$"
)


class StandbyFault(ProductionFault):
    """Its sites follow from how the traffic goes in a failure, so it is not in the catalogue."""

    family = "mutation"
    symptom = FailsDrill
    share: ClassVar[float] = 1  # of the failures in which it is looked for. Some have a site in nearly all

    @abstractmethod
    def exposed(self, usual: Facts, in_failure: Facts) -> dict[Site, int]:
        """Each with a rank. The lowest are the likeliest to do harm in the failure, and none before it."""

    def sites(self, facts: Facts) -> list[Site]:
        return []

    def try_out(self, lab: Lab, facts: Facts, site: Site, rng: Random) -> bool:
        return mutation.harms_a_few(lab, facts, self.change(facts, site, rng))  # a drill follows


class StandbyMutation(StandbyFault):
    """One line on a backup path has a value from elsewhere, is missing, or is out of order."""

    name = "standby_mutation"

    def exposed(self, usual: Facts, in_failure: Facts) -> dict[Site, int]:
        had, needed = mutants.unavoidable(usual), mutants.unavoidable(in_failure)

        def newly(before: mutants.Addresses, filters: bool) -> list[Site]:
            added = {name: now - before.get(name, set()) for name, now in mutants.by_device(needed).items()}
            return [
                one for one in mutants.sites(usual, added) if one.variant.startswith(firewall.PATH) == filters
            ]

        # A filter acts on whatever passes. A routing mistake is hidden for as long as there is a way round it.
        likely = [*newly(mutants.passing(usual), True), *newly(mutants.by_device(had), False)]
        alive = [
            one
            for one in likely
            if any(link["operstate"] == "UP" for link in in_failure[one.device].links.values())
        ]
        return {one: int(not mutants.names_an_address(usual, one)) for one in alive}

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        return mutants.change(facts, site, rng)


class StandbyOmission(StandbyFault):
    """A router lacks a line of routing configuration that only a backup path needs."""

    name = "standby_omission"

    def exposed(self, usual: Facts, in_failure: Facts) -> dict[Site, int]:
        woken = {port for hop in taken(in_failure) - taken(usual) for port in hop}
        return {
            site: int(not site.interface)
            for name in sorted({port.device for port in woken})
            for site in self._omissible(usual[name])
            if not site.interface or site.port in woken
        }

    def _omissible(self, device: DeviceFacts) -> Iterator[Site]:
        for daemon, text in device.frr.items():
            lines = text.splitlines()
            for at in (at for at, line in enumerate(lines) if OMISSIBLE.match(line)):
                kind, _, name = texts.headings(lines, at)[0].partition(" ")
                yield Site(device.name, name if kind == "interface" else None, variant=f"{daemon} {at}")

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        daemon, at = site.variant.split()
        lines = facts[site.device].frr[daemon].splitlines()
        line = lines[int(at)].strip()
        return in_frr(site.device, texts.headings(lines, int(at)), [f"no {line}"], [line])


class IdlePortMtu(StandbyFault):
    """A port on which no traffic comes in today has a small MTU."""

    name = "idle_port_mtu"
    share = 0.4

    def exposed(self, usual: Facts, in_failure: Facts) -> dict[Site, int]:
        """OSPF would refuse its neighbour after the next restart, which is another fault."""
        woken = {far for _, far in taken(in_failure)} - {far for _, far in taken(usual)}
        ports = [port for port in sorted(woken) if port in usual.network.link_at]
        routed = [port for port in ports if usual[port.device].frr and "ospfd" not in usual[port.device].frr]
        return {Site.on_link(usual, port): 0 for port in routed}

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        device, name = site.port
        command = f"ip link set {name} mtu"
        right, wrong = f"{command} {facts[device].links[name]['mtu']}", f"{command} {rng.choice(SMALL_MTUS)}"
        if right in saved(facts, device, SETUP):
            return in_setup(facts, device, right, wrong, wrong, right)
        return add_setup(facts, device, wrong, right)


class MemberAsGateway(StandbyFault):
    """A route names the own address of today's VRRP master, and not the one that the pair shares."""

    name = "member_as_gateway"

    def exposed(self, usual: Facts, in_failure: Facts) -> dict[Site, int]:
        moved = [
            master.address
            for master, standby in failover.vrrp_pairs(usual)
            if master.address in in_failure[standby.device].held
        ]
        ends = {end for flow in usual.flows for end in (flow.source, flow.target, *flow.origins)}
        return {
            Site(device.name, variant=route): int(device.role != "router" and device.name not in ends)
            for device in usual.devices
            for route in self._routes(usual, device.name)
            if route.split()[-1] in moved
        }

    def _routes(self, facts: Facts, device: str) -> list[str]:
        kernel = re.findall(r"(?m)^ip route add \S+ via [\d.]+$", saved(facts, device, SETUP))
        return [*kernel, *re.findall(r"(?m)^ip route \S+ [\d.]+$", facts[device].frr.get("staticd", ""))]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        right, shared = site.variant, site.variant.split()[-1]
        master = facts.owners[shared]
        wrong = right.replace(shared, str(facts[master.device].addresses[master.interface].ip))
        if " via " not in right:
            return in_frr(site.device, [], [wrong, f"no {right}"], [right, f"no {wrong}"])
        now = (line.replace(" add ", " replace ") for line in (wrong, right))
        return in_setup(facts, site.device, f"{right}\n", f"{wrong}\n", *now)


class PinnedRoute(StandbyFault):
    """A router has a static route along today's path, which it keeps when that path fails further on."""

    name = "pinned_route"
    share = 0.3

    def exposed(self, usual: Facts, in_failure: Facts) -> dict[Site, int]:
        sites: list[Site] = []
        for sender, address in _legs(usual):
            now, then = (
                {near.device for near, _ in hops(one, sender, address)} for one in (usual, in_failure)
            )
            for router in (name for name in sorted(now & then) if usual[name].frr):
                sites += self._dead_ends(usual, in_failure, router, address)
        return dict.fromkeys(unique(sites), 0)

    def _dead_ends(self, usual: Facts, in_failure: Facts, router: str, address: str) -> Iterator[Site]:
        """A route over the lost cable itself would vanish in a rehearsal, which takes the interface down."""
        later, owner = in_failure[router], usual.owners.get(address)
        for interface, neighbour in sorted({*usual[router].next_hops(address)} - {*later.next_hops(address)}):
            lives = later.links[interface]["operstate"] == "UP"
            if lives and neighbour != address and neighbour in usual.owners:
                onward = [far.device for _, far in hops(in_failure, usual.owners[neighbour].device, address)]
                if router in onward or not owner or owner.device not in onward:
                    yield Site(router, variant=f"{address}/32 via {neighbour}")

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        return add_setup(facts, site.device, f"ip route add {site.variant}", f"ip route del {site.variant}")


STANDBY_FAULTS = (StandbyMutation, StandbyOmission, IdlePortMtu, MemberAsGateway, PinnedRoute)


@lru_cache(maxsize=2)
def taken(facts: Facts) -> set[tuple[Port, Port]]:
    """Each routed hop that some packet of the workload may take."""
    return {hop for leg in _legs(facts) for hop in hops(facts, *leg)}


def _legs(facts: Facts) -> list[tuple[str, str]]:
    return sorted({leg for flow in facts.flows for leg in legs(facts, flow)})
