"""What is wrong in each kind of incident."""

from random import Random

from netgauntlet.core import Invalid, Unsupported
from scenarios.faults.base import Change, Fault, Site
from scenarios.faults.incident import Injected
from scenarios.faults.production import pairs
from scenarios.faults.production.base import Fails, FailsAtTimes, FailsDrill, Half, Leaks, ProductionFault
from scenarios.faults.production.outright import Outright
from scenarios.faults.steps import impair, replace_cable
from scenarios.labs.lab import Impairment, Lab
from scenarios.measure import objectives, probes
from scenarios.measure.facts import Facts
from scenarios.network import Port
from scenarios.operations import Drill
from scenarios.problems.incident import outside
from scenarios.problems.incident.plot import Plot


class FalseAlarm(Plot):
    may_have_more = False


class Subtle(Plot):
    def arrange(self) -> None:
        self.find(_is_subtle, self.is_faint)


class Intermittent(Plot):
    def arrange(self) -> None:
        self.find(_comes_and_goes)


class Latent(Plot):
    """In half of the cases the failure has come. In the others all still works."""

    scouts = True

    def scout(self) -> None:
        """The catalogue has few such faults, so it is the last resort."""
        super().scout()
        if not self.scouted:
            assert self.facts.network.operations
            one = self.find(lambda fault: fault.symptom is FailsDrill)
            reading, drills = next(iter(one.seen.values())), self.facts.network.operations.drills
            self.scouted = [(one, next(drill for drill in drills if f"with {drill.name}:" in reading))]

    def shows(self, injected: Injected, lab: Lab, facts: Facts) -> bool:
        seen = Fails().find(lab, facts) if self.exposing else objectives.rehearse(lab, self.scouted[-1][1])
        return not injected.seen.keys().isdisjoint(seen)

    def arrange(self) -> None:
        exposed = Random(f"{self.seed}/exposed").random() < 0.5
        found, drill = self.scouted[-1]
        one = self.put_scouted(found)
        for port in map(self._our_end, drill.cut) if exposed else ():
            change = Change([impair(port, Impairment(cut=True))], [replace_cable(port)])
            self.exposing.append(Injected(one.fault, Site.on_link(self.facts, port), change))
            change.apply[0].perform(self.lab)
        if exposed:
            tries = probes.attempts(one.fault.patience_seconds)
            probes.settle(self.lab)
            if not any(self.shows(one, self.lab, self.facts) for _ in tries):
                raise Invalid(f"{drill.name} did not expose {one.fault.name} a second time.")

    def felt(self) -> list[Injected]:
        return self.injected if self.exposing else []

    def _our_end(self, end: tuple[str, str]) -> Port:
        port, network = Port(*end), self.facts.network
        return (network[port.device].owner and network.far_end(port)) or port


class Masking(Plot):
    """The second fault stops every flow that showed the first."""

    def arrange(self) -> None:
        hidden = self.find(_is_subtle, lambda one: self.is_faint(one) and bool(self._masks(one)))
        for fault, site in sorted(self._masks(hidden), key=lambda one: self.rng_for(*one).random())[:3]:
            mask = self.put(fault, site)
            for _ in probes.attempts(fault.patience_seconds):
                readings = probes.measure(self.lab, hidden.seen, 3)
                if not any(reading.works for reading in readings.values()):
                    mask.seen = fault.symptom().find(self.lab, self.facts)
                    return
            self.pass_over()
        raise Invalid(f"{mask.fault.name} at {mask.site} does not hide {hidden.fault.name}.")

    def _masks(self, hidden: Injected) -> list[tuple[Fault, Site]]:
        return [
            (fault, site)
            for fault in self.known
            if isinstance(fault, Outright)
            for site in self.sites(fault)
            if hidden.seen.keys() <= fault.victims(self.facts, site)
        ]


class Interacting(Plot):
    def arrange(self) -> None:
        drawn = [
            (make.__name__, make(self.facts, self.rng)) for make in pairs.interactions() for _ in range(2)
        ]
        foreign = {device.name for device in self.facts.network.devices if device.owner}
        foreign |= {one.site.device for one in self.unnoticed}
        found = [
            (name, two) for name, two in drawn if two and all(foreign.isdisjoint(h[0].devices) for h in two)
        ]
        if not found:
            raise Unsupported("no two changes interact in this network")
        for name, (first, second) in self.rng.sample(found, len(found))[:3]:
            if self._interact(_Half(name), first, second):
                self.reasons = {site.device: reason for site, _, reason in (first, second)}
                return
            self.skipped.append((name, first[0]))
            while self.injected != self.unnoticed:
                self.take_back()
        raise Invalid("No interaction in: " + ", ".join(f"{name} at {site}" for name, site in self.skipped))

    def repairs(self) -> list[Injected]:
        return self.injected[: len(self.unnoticed) + 1]

    def _interact(self, fault: Fault, first: Half, second: Half) -> bool:
        self.put(fault, *second[:2])
        if not self.is_harmless():
            return False
        self.take_back()
        one = self.put(fault, *first[:2])
        if not self.is_harmless():
            return False
        one.seen = self.measure(self.put(fault, *second[:2]))
        return bool(one.seen)


class External(Plot):
    """An unnoticed fault is on the path that the traffic has to be steered to."""

    def drills(self) -> list[Drill]:
        assert self.facts.network.operations
        drills = [one for one in self.facts.network.operations.drills if outside.site_of(self.facts, one)]
        return self._shuffled(drills)[:1]

    def arrange(self) -> None:
        self.known = [outside.OtherPartyDrops()]
        self.find(lambda fault: True)

    def shows(self, injected: Injected, lab: Lab, facts: Facts) -> bool:
        # Each cycle hits other flows by chance, so those that showed it first are tried with a stated error rate.
        requests = [flow for flow in injected.seen if flow.kind == "web" and injected not in self.unnoticed]
        return bool(objectives.sample(lab, requests, objectives.RAREST)) or super().shows(
            injected, lab, facts
        )

    def sites(self, fault: Fault) -> list[Site]:
        if self.unnoticed:
            return [site for drill in self.drills() if (site := outside.site_of(self.facts, drill))]
        return self.rng.sample(found := fault.sites(self.facts), len(found))


class _Half(ProductionFault):
    """One of two changes that break an objective only together."""

    family = "interaction"
    has_one_cure = False  # both may be on one device, where their traces cannot be told apart
    symptom = FailsAtTimes

    def __init__(self, name: str) -> None:
        vars(self)["name"] = name

    def sites(self, facts: Facts) -> list[Site]:
        return []

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        return Change([], [])


def _comes_and_goes(fault: Fault) -> bool:
    return fault.symptom is FailsAtTimes and fault.family in ("state", "redundancy")


def _is_subtle(fault: Fault) -> bool:
    shows = fault.symptom in (Fails, FailsAtTimes, Leaks)
    return shows and not _comes_and_goes(fault) and not isinstance(fault, Outright)


PLOTS: dict[str, type[Plot]] = {
    "subtle": Subtle,
    "interacting": Interacting,
    "masked": Masking,
    "latent": Latent,
    "intermittent": Intermittent,
    "external": External,
    "false_alarm": FalseAlarm,
}
