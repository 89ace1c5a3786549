"""What is asked of a repair beyond the health of its flows."""

from collections.abc import Callable, Sequence

from netgauntlet.core import Json, Outage
from scenarios.faults.incident import Incident, Injected
from scenarios.labs.inside.device import names as device_names
from scenarios.labs.lab import Lab
from scenarios.measure import inventory, objectives, probes, protections
from scenarios.measure.facts import Facts
from scenarios.measure.promises import Promises
from scenarios.problems.repair.cause import Footprint

LEARNING_SECONDS = 12  # for routes that no flow needs: two of RIP's updates


class Review:
    """Made on the healthy lab. Call `begin` once it is faulty, and the others once the agent is done."""

    def __init__(
        self,
        lab: Lab,
        facts: Facts,
        incident: Incident,
        check_health: Callable[[Lab], list[str]] = probes.complaints,
    ) -> None:
        self._check_health = check_health
        self.lab, self.facts, self.incident = lab, facts, incident
        self._healthy = self.faulty = inventory.take(lab)
        self._samples = protections.learn(lab, facts, self._healthy)
        self._promises = Promises(lab, facts)
        self._lost_to_faults: set[str] = set()

    def begin(self) -> None:
        self.faulty = inventory.take(self.lab)
        passing = protections.passing(self.lab, self._samples)
        self._lost_to_faults = {*map(str, passing), *self._promises.unguarded(servers=())}

    def design(self, changed: set[str], works: bool) -> Json:
        """`works` says that the health check has passed, without which a pool's members cannot be told apart."""
        passing = protections.passing(self.lab, self._samples)
        unguarded = self._promises.unguarded(servers=changed)
        unserved = self._promises.unserved() if works else []
        return {
            "unlike_design": [*unguarded, *(str(one) for one in passing if one.stated), *unserved],
            "protections_lost": [
                one for one in (*unguarded, *map(str, passing)) if one not in self._lost_to_faults
            ],
        }

    def cause_removed(self, works: bool, seconds: float) -> bool:
        """`seconds` is how long protocols may still need."""
        injected = self.incident.injected
        if not works and any(self.incident.shows(one, self.lab, self.facts) for one in injected):
            return False
        return self.is_gone(injected, seconds)

    def is_gone(self, injected: Sequence[Injected], seconds: float) -> bool:
        """Of faults whose symptoms have ended."""
        repairs = [step.call for one in injected if one.fault.has_one_cure for step in one.change.repair]
        ports = {str(port) for port in self.lab.impairments}
        if any(
            call.tool == "replace_cable" and "{device}:{interface}".format(**call.arguments) in ports
            for call in repairs
        ):
            return False
        mended_on, operations = (
            {call.arguments.get("device", "") for call in repairs},
            self.lab.network.operations,
        )
        unsteady = operations.unsteady if operations else ()
        footprint = Footprint(self._healthy, self.faulty, mended_on, unsteady, self.incident.tried)
        halves = len(injected) == 1 and injected[0].fault.has_halves
        is_gone = footprint.is_half_gone if halves else footprint.is_gone
        return any(is_gone(inventory.take(self.lab)) for _ in probes.attempts(min(seconds, LEARNING_SECONDS)))

    def durable(self, changed: set[str], seconds: float) -> bool:
        return not (self.after_restart(changed, seconds) or self.design(changed, works=True)["unlike_design"])

    def after_restart(self, changed: set[str], seconds: float, drills: bool = True) -> list[str]:
        """What is wrong once the changed devices have restarted. Nothing else can be measured after it."""
        try:
            for name in sorted(changed):
                self.incident.restart(self.lab, name)
                if self.lab.network.operations:  # one at a time, as an operator would
                    probes.settle(self.lab)
            for _ in probes.attempts(seconds):
                probes.settle(self.lab, 1)
                probes.forget(self.lab)
                if not (found := self._check_health(self.lab)):
                    found = objectives.complaints(self.lab, self.incident.afflicted()) if changed else []
                    return found or (objectives.drill_complaints(self.lab) if drills else [])
        except Outage as failure:
            self.lab.ask(device_names)  # raises if the lab has ended. If not, the agent has spoiled the boot
            return [str(failure)]
        return found
