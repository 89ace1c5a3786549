"""How the faults of an incident are searched for, brought about and proven on the live lab."""

import contextlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import ClassVar

from netgauntlet.core import Call, Invalid, Unsupported
from scenarios.faults import cover
from scenarios.faults.base import Change, Fault, Site
from scenarios.faults.incident import Incident, Injected, Masked
from scenarios.faults.production.base import ProductionFault
from scenarios.labs.lab import Lab
from scenarios.measure import inventory, objectives, probes
from scenarios.measure.facts import Facts
from scenarios.network import Flow, Network
from scenarios.networks.production.documents import with_objectives
from scenarios.operations import Drill
from scenarios.problems.incident import standby, witness
from scenarios.problems.incident.standby_faults import STANDBY_FAULTS, StandbyFault
from scenarios.problems.incident.unwritten import UNWRITTEN_FAULTS
from scenarios.problems.repair.tools import RepairTools

MOST_TRIES = 12  # of a fault that turns out not to suit its kind. Each is undone on the same lab
FEW = 1 / 3  # of the flows
MOST_DRILLS = 6  # in the search for one fault on a backup path
UNWRITTEN = 0.8  # of the cases, in which the first such fault is looked for where no configuration shows it
Scouted = tuple[Injected, Drill]  # a fault on a backup path, and the drill that shows it
# The search takes minutes, so the agents of one case share it.
_remembered: deque[tuple[tuple[str, int, Network], list[Scouted]]] = deque(maxlen=32)


class Plot(Incident):
    """A kind's subclass leaves its faults in `injected`, each with the flows that showed it."""

    lab: Lab
    facts: Facts
    may_have_more: ClassVar[bool] = True
    scouts: ClassVar[bool] = False

    def __init__(self, known: Sequence[Fault], seed: str, unnoticed: float = 0) -> None:
        """`unnoticed` is the mean number of faults on backup paths, of which one may be the kind's own."""
        super().__init__([], seed)
        count = self.may_have_more * int(unnoticed + Random(f"{seed}/unnoticed").random())
        self.wanted = max(count, self.scouts)
        self.unnoticed: list[Injected] = []  # which also come first in `injected`
        self.known = [fault for fault in known if isinstance(fault, ProductionFault)]
        self.scouted: list[Scouted] = []  # the unnoticed ones, and last the kind's own if it `scouts`
        self._scouting = bool(self.wanted)
        self.proves_twice = False  # the audit's wish: what was scouted is also proven on the agent's lab
        self.exposing: list[Injected] = []  # failures that bring the fault to light, and are not its cause
        self.reasons: dict[str, str] = {}  # for the archive, by device
        # For each fault, a look that shows it, and what that gave without it.
        self.looks: list[tuple[Call, str]] = []

    def arrange(self) -> None:
        cover.perform(self.lab, self.facts, [], set())
        cover.save(self.lab, self.facts)
        probes.prove_healthy(self.lab)
        objectives.prove(self.lab)

    def inject(self, lab: Lab, facts: Facts) -> None:
        self.lab, self.facts, self.rng = lab, facts, Random(self.seed)
        self.injected, self.unnoticed, self.exposing, self.looks = [], [], [], []
        self.tried = {}
        case = self.seed, self.wanted, facts.network
        earlier = [scouted for its, scouted in list(_remembered) if its == case]
        if self._scouting and earlier:
            self.scouted, self._scouting = earlier[0], False
        if self._scouting:
            self.scout()
            self._scouting = False
            raise Masked
        self.skipped = []
        lab.network = with_objectives(lab.network, [drill for _, drill in self.scouted])
        for found, drill in self.scouted[: len(self.scouted) - self.scouts]:
            self.unnoticed.append(self.put_scouted(found))
            if self.proves_twice and found.seen.keys().isdisjoint(objectives.rehearse(lab, drill)):
                raise Invalid(f"{drill.name} did not expose {found.fault.name} on a second lab.")
        self.arrange()
        if self.wanted and not earlier:
            _remembered.append((case, self.scouted))

    def scout(self) -> None:
        """Finds faults on backup paths, and proves them. The agent gets a fresh lab, since the drills leave traces."""
        drills = self.drills()
        if Random(f"{self.seed}/unwritten").random() < UNWRITTEN:
            self.on_standby(standby.waking(self.facts, drills)[:MOST_DRILLS], UNWRITTEN_FAULTS)
        used = [drill for _, drill in self.scouted]
        others = iter([drill for drill in drills if drill not in used][: MOST_DRILLS * self.wanted])
        while len(self.scouted) < self.wanted and self.on_standby(others, STANDBY_FAULTS):
            pass

    def put_scouted(self, found: Injected) -> Injected:
        one = self.put(found.fault, found.site, found.change)
        one.seen = found.seen
        return one

    def drills(self) -> list[Drill]:
        """Those in which a fault on a backup path may show, in the order to try them."""
        operations = self.facts.network.operations
        assert operations
        return self._shuffled(standby.moving(self.facts, [*operations.contingencies, *operations.drills]))

    def _shuffled(self, drills: list[Drill]) -> list[Drill]:
        return Random(f"{self.seed}/drills").sample(drills, len(drills))

    def afflicted(self) -> list[Flow]:
        return [flow for one in self.injected if one not in self.unnoticed for flow in one.seen]

    def prove(self, lab: Lab, facts: Facts) -> None:
        cover.finish(lab, facts)

    def felt(self) -> list[Injected]:
        """The faults that a user can have noticed."""
        return self.injected

    def repairs(self) -> list[Injected]:
        """What the oracle mends, in that order."""
        return [*self.unnoticed, *reversed(self.injected[len(self.unnoticed) :]), *self.exposing]

    def drawn(self, suits: Callable[[Fault], bool]) -> Iterator[tuple[Fault, Site]]:
        """Each fault gets one site before any gets a second. Users' own machines are too near the complaint."""
        faults = [fault for fault in self.known if suits(fault)]
        self.rng.shuffle(faults)
        orders = [(fault, self.sites(fault)) for fault in faults]
        if not any(sites for _, sites in orders):
            raise Unsupported("no fault of this kind has a site in this network")
        for _ in range(MOST_TRIES):
            for fault, sites in orders:
                while sites and len(self.skipped) < MOST_TRIES:
                    if fault.try_out(self.lab, self.facts, site := sites.pop(0), self.rng_for(fault, site)):
                        yield fault, site
                        break
        raise Invalid(
            "None suited its kind: " + ", ".join(f"{name} at {site}" for name, site in self.skipped)
        )

    def barred(self) -> set[str]:
        barred = {one.name for one in self.facts.network.devices if one.owner or one.role == "host"}
        return barred | {device for one in self.injected for device in one.site.devices}

    def sites(self, fault: Fault) -> list[Site]:
        barred = self.barred()
        found = [site for site in fault.sites(self.facts) if barred.isdisjoint(site.devices)]
        Random(f"{self.seed}/{fault.name}").shuffle(found)
        return found

    def put(self, fault: Fault, site: Site, change: Change | None = None) -> Injected:
        change = change or fault.change(self.facts, site, self.rng_for(fault, site))
        look = witness.look_at(site, change)
        self.looks.append((look, "" if self.facts.network[site.device].owner else self.carry_out(look)))
        faulty = {device for one in self.injected for device in one.site.devices}
        self.injected.append(Injected(fault, site, change, located=fault.locate(self.facts, site)))
        if self._scouting:  # no agent sees this lab
            for step in change.apply:
                step.perform(self.lab)
        else:
            cover.perform(self.lab, self.facts, change.apply, faulty)
            cover.save(self.lab, self.facts)
        return self.injected[-1]

    def measure(self, one: Injected) -> dict[Flow, str]:
        for _ in probes.attempts(one.fault.patience_seconds):
            probes.settle(self.lab, None if one.fault.symptom.steady else 1)
            if seen := one.fault.symptom().find(self.lab, self.facts):
                one.seen = seen
                break
        return one.seen

    def take_back(self) -> None:
        """Undoes the newest fault."""
        one, _ = self.injected.pop(), self.looks.pop()
        for step in one.change.repair:
            self.carry_out(step.call)
        probes.settle(self.lab)
        if self.injected == self.unnoticed:
            probes.prove_healthy(self.lab)
        self.tried |= inventory.take(self.lab, sorted(set(one.site.devices) - self.barred()))

    def pass_over(self) -> None:
        self.skipped.append((self.injected[-1].fault.name, self.injected[-1].site))
        self.take_back()

    def carry_out(self, call: Call) -> str:
        return str(getattr(RepairTools(self.lab, self), call.tool)(**call.arguments))

    def find(
        self, suits: Callable[[Fault], bool], keeps: Callable[[Injected], bool] = lambda one: True
    ) -> Injected:
        for fault, site in self.drawn(suits):
            if self.measure(one := self.put(fault, site)) and keeps(one):
                break
            self.pass_over()
        return one

    def on_standby(self, drills: Iterable[Drill], sorts: Sequence[type[StandbyFault]]) -> bool:
        """Scouts a fault that only one of these drills shows, if there is one. A case has no two of a sort."""
        had = {type(one.fault) for one in self.injected}
        for drill in drills:
            rng = Random(f"{self.seed}/{drill.name}")
            faults = [kind() for kind in sorts if rng.random() < kind.share and kind not in had]
            rng.shuffle(faults)
            for fault, site in standby.promising(
                self.lab, self.facts, drill, faults, self.barred(), self.rng_for
            ):
                one = self.put(fault, site)
                if self.is_harmless():
                    one.seen = objectives.expose(self.lab, drill)
                if one.seen:
                    self.scouted.append((one, drill))
                    self.unnoticed = list(self.injected)
                    return True
                self.pass_over()
        return False

    def is_harmless(self) -> bool:
        probes.settle(self.lab)
        with contextlib.suppress(Invalid):
            if any(not probes.service_complaints(self.lab) for _ in probes.attempts(10)):
                return not objectives.complaints(self.lab)
        return False

    def is_faint(self, one: Injected) -> bool:
        """It touches few flows, and none of their sources is at fault."""
        sources = {flow.source for flow in one.seen}
        return len(one.seen) <= FEW * len(self.facts.flows) and sources.isdisjoint(one.site.devices)
