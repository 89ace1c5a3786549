"""Puts drawn faults into a live lab, and proves that each shows its own symptom."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, takewhile
from random import Random
from typing import NoReturn

from netgauntlet.core import Invalid, Json, Unsupported
from scenarios.faults import cover, programs
from scenarios.faults.base import Change, Fault, Site
from scenarios.labs.inside import state
from scenarios.labs.lab import Lab
from scenarios.measure import probes
from scenarios.measure.facts import Facts
from scenarios.measure.inventory import Inventory
from scenarios.network import Flow

MOST_SKIPS = 12  # for each fault of the case
MOST_MISSES = 3  # of a further fault, before an earlier one is moved to leave it room
MOST_OVERTIME = 3  # measurements after a fault's patience has ended


class Masked(Exception):
    """Redundancy hides the fault at this site. The next site is tried on a fresh lab, which keeps no trace."""


@dataclass
class Injected:
    fault: Fault
    site: Site
    change: Change
    seen: dict[Flow, str] = field(
        default_factory=dict
    )  # the flows that show its symptom, and no earlier fault's
    located: Json = field(default_factory=dict)  # from `Fault.locate`

    def truth(self) -> Json:
        return {
            "cause": self.fault.name,
            "family": self.fault.family,
            "device": self.site.device,
            "interface": self.site.interface,
            "also": [list(place) for place in self.site.also],
            "detail": "; ".join(map(str, self.change.apply)),
            **self.located,
        }


class Incident:
    def __init__(self, candidates: Sequence[Sequence[Fault]], seed: str) -> None:
        self.candidates = candidates
        self.seed = seed
        self.injected: list[Injected] = []
        self.skipped: list[tuple[str, Site]] = []
        # Devices as they were once a fault had been tried on them and repaired, which may leave a harmless setting.
        self.tried: Inventory = {}
        self._misses = 0

    def inject(self, lab: Lab, facts: Facts) -> None:
        self.injected = []
        for candidates in self.candidates:
            if self.injected:
                self._prove_newest(lab, facts)
            fault, site = self._choose(candidates, lab, facts)
            lab.require(fault.needs)
            change = fault.change(facts, site, self.rng_for(fault, site))
            faulty = {device for old in self.injected for device in old.site.devices}
            self.injected.append(Injected(fault, site, change, located=fault.locate(facts, site)))
            cover.perform(lab, facts, change.apply, faulty)
        if not self.candidates:
            cover.perform(lab, facts, [], set())
        cover.save(lab, facts)

    def afflicted(self) -> list[Flow]:
        """The flows on which a repair is searched for a rare failure."""
        return [flow for one in self.injected for flow in one.seen]

    def rng_for(self, fault: Fault, site: Site) -> Random:
        return Random(f"{self.seed}/{fault.name}/{site}")

    def prove(self, lab: Lab, facts: Facts) -> None:
        """Measures the newest fault's symptom, once routing has reacted to it."""
        if self.injected:
            self._prove_newest(lab, facts)
        else:
            cover.age(lab)
            probes.prove_healthy(lab)
        cover.finish(lab, facts)

    def _prove_newest(self, lab: Lab, facts: Facts) -> None:
        *earlier, newest = self.injected
        explained = {flow for injected in earlier for flow in injected.seen}
        steady = all(injected.fault.symptom.steady for injected in self.injected)
        moved = False
        # What was measured while routes moved proves nothing either way. Giving up then lets the clock pick the site.
        overtime = takewhile(lambda _: moved, range(MOST_OVERTIME))
        for _ in chain(probes.attempts(newest.fault.patience_seconds), overtime):
            probes.settle(lab, None if steady else 1)
            routes = lab.ask(state.routes)
            seen = newest.fault.symptom().find(lab, facts)
            newest.seen = {flow: reading for flow, reading in seen.items() if flow not in explained}
            moved = steady and lab.ask(state.routes) != routes
            if newest.seen and not moved:
                time.sleep(max((old.fault.lingers_seconds for old in earlier), default=0))
                if all(self.shows(injected, lab, facts) for injected in earlier):
                    return
                break
        self._misses += bool(earlier)
        self._skip(newest)

    def shows(self, injected: Injected, lab: Lab, facts: Facts) -> bool:
        return not injected.seen.keys().isdisjoint(injected.fault.symptom().find(lab, facts))

    def restart(self, lab: Lab, device: str) -> None:
        """Boots a device from its saved configuration, mistakes included."""

        def repeat_mistakes() -> None:
            for injected in self.injected:
                for step in injected.change.apply:
                    step.after_restart(lab, device)

        lab.restart(device, repeat_mistakes)

    def _choose(self, candidates: Sequence[Fault], lab: Lab, facts: Facts) -> tuple[Fault, Site]:
        taken = {device for old in self.injected for device in old.site.devices}
        taken |= {device.name for device in facts.network.devices if device.owner}
        used = {old.fault.name for old in self.injected}
        crowded = False
        for fault in candidates if len(self.skipped) < MOST_SKIPS * len(self.candidates) else []:
            sites = [] if fault.name in used else fault.sites(facts)
            if "images" in facts.network.needs:
                changes = {site: fault.change(facts, site, self.rng_for(fault, site)) for site in sites}
                sites = [site for site in sites if programs.suffice(facts, changes[site])]
            Random(f"{self.seed}/{fault.name}").shuffle(sites)
            for site in sites:
                if (fault.name, site) not in self.skipped and taken.isdisjoint(site.devices):
                    if not self.injected or (self._misses < MOST_MISSES and not self._is_spent(site, facts)):
                        if fault.try_out(lab, facts, site, self.rng_for(fault, site)):
                            return fault, site
                    else:
                        crowded = True
        if crowded:
            self._misses = 0
            self._skip(max(self.injected, key=lambda old: len(old.seen)))
        if self.skipped:
            raise Invalid("No symptom from: " + ", ".join(f"{name} at {site}" for name, site in self.skipped))
        name = candidates[0].name if len(candidates) == 1 else "a further fault"
        raise Unsupported(f"{name} has no site in this network")

    def _is_spent(self, site: Site, facts: Facts) -> bool:
        """Whether each flow there already shows a fault, so that another could not."""
        explained = {flow for old in self.injected for flow in old.seen}
        ports = [port for port in facts.carrying if port.device == site.device]
        ports = [port for port in ports if port.interface == site.interface] or ports
        return bool(ports) and all(explained.issuperset(facts.carrying[port]) for port in ports)

    def _skip(self, injected: Injected) -> NoReturn:
        self.skipped.append((injected.fault.name, injected.site))
        raise Masked
