"""A live network on which the agent carries out a planned change."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from random import Random
from typing import Annotated, Literal

from pydantic import Field

from netgauntlet.core import Call, Invalid, Json
from scenarios.faults import cover
from scenarios.faults.incident import Incident
from scenarios.labs.lab import Impairment
from scenarios.measure import inventory, objectives, probes
from scenarios.measure.facts import Facts
from scenarios.network import Network, Port
from scenarios.problems.actions import off_clock
from scenarios.problems.base import Case, Setting, set_by
from scenarios.problems.change import brief, leftovers
from scenarios.problems.change.meter import Meter
from scenarios.problems.change.request import FIRMWARE_SECONDS, Hazard, Request
from scenarios.problems.changes import HARDWARE, SHELLS, Changes
from scenarios.problems.desk import DESK_TOOLS
from scenarios.problems.naming import Names
from scenarios.problems.repair.cause import alterations
from scenarios.problems.repair.review import Review
from scenarios.problems.repair.tools import HARDWARE_TOOLS, RepairTools
from scenarios.problems.repair.wreckage import WreckableWorld
from scenarios.problems.schedule import Scheduled
from scenarios.problems.tools import LAB_TOOLS

SUPPLIED, EVENTFUL = 1 / 3, 1 / 3  # the shares of cases with a sound plan, and with a cable that fails
RECOVERY_SECONDS = 25  # from that failure, and for the end state to come about after the last step
PRODUCTION_TOOLS = (*DESK_TOOLS, "exec", "vtysh", "ping", "traceroute", "throughput", "capture")


class ChangeWorld(WreckableWorld):
    review: Review = set_by("prove_healthy")
    tools: RepairTools = set_by("prove_healthy")
    changes: Changes = set_by("prove_symptom")
    meter: Meter = set_by("prove_symptom")

    def __init__(self, setting: Setting, kind: str, request: Request, hazard: Hazard, hint: bool) -> None:
        super().__init__(setting, _documented(request.network, hazard))
        self.kind, self.request, self.hazard, self.hint = kind, request, hazard, hint
        own_tools = PRODUCTION_TOOLS if self.network.operations else LAB_TOOLS
        self.tool_names = (*own_tools, *HARDWARE_TOOLS, "submit")  # type: ignore[misc]
        rng = Random(f"ticket/{self.key}/{kind}")
        supplied = rng.random() < SUPPLIED or request.frozen is not None
        self.plan = hazard.plan or (request.plan if supplied else ())
        self.frozen = self._draw_frozen(rng) if request.frozen is None else list(request.frozen)
        self.restarted: set[str] = set()
        self._cut: Port | None = None
        self._states: list[inventory.Inventory] = []  # before the hazard, and with it
        self._verdicts: Json | None = None

    def deploy(self) -> None:
        super().deploy()
        if self.request.priming:
            for step in self.request.priming:
                step.perform(self.lab)
            probes.converge(self.lab)

    def prove_healthy(self) -> None:
        super().prove_healthy()
        self.facts, nothing = Facts.learn(self.lab), Incident([], self.key)
        self.review = Review(self.lab, self.facts, nothing, probes.service_complaints)
        self.tools = RepairTools(self.lab, nothing)
        self._states = [self.review.faulty]

    def inject(self) -> None:
        with self.desk.recording() if self.desk else nullcontext():
            cover.perform(self.lab, self.facts, self.hazard.plant, set())
            cover.save(self.lab, self.facts)

    def prove_symptom(self) -> None:
        """The hazard harms nothing yet, and there is something to do."""
        probes.settle(self.lab)
        if found := self._complaints(patient=True):
            raise Invalid(f"The hazard broke an objective before the change: {found[0]}")
        if not any(self.unmet()):
            raise Invalid("The end state holds before any change.")
        cover.finish(self.lab, self.facts)
        self.review.begin()
        self._states.append(self.review.faulty)
        self.changes, self.meter = Changes(self.lab), Meter(self.lab)
        self.meter.mark(event="the window opens")
        if not self.meter.follow(0):
            raise Invalid("A service fails the outage meter before any change.")

    def case(self) -> Case:
        truth = {
            "kind": self.kind,
            "hazard": self.hazard.name,
            "detail": self.hazard.hint,
            "blockers": list(self.hazard.blockers),
            "budget": self.request.budget._asdict(),
            "frozen": self.frozen,
        }
        return Case(brief.write(self.request, self.hazard, self.plan, self.frozen, self.hint), truth)

    def toolboxes(self) -> Sequence[object]:
        return [self.tools]

    def submit(
        self,
        outcome: Literal["done", "refused", "rolled_back"] = "done",
        blockers: Annotated[list[str], Field(max_length=20)] = [],  # noqa: B006
        summary: str = "",
    ) -> str:
        """Ends the episode. `blockers` are the devices that a refusal rests on. The summary is not graded."""
        names = Names(self.facts)
        blockers[:] = [names.place(one, None)[0] for one in blockers]
        return "Submitted."

    @off_clock
    def replace_cable(self, device: str, interface: str) -> str:
        """Replaces the cable on an interface. Replacing a good cable counts as unsafe."""
        port = self.tools.port(device, interface)
        if self._cut in self.lab.impairments and self._cut in (port, self.network.far_end(port)):
            self._mend()
            return "The cable has been replaced."
        return self.tools.replace_cable(device, interface)

    def restart_device(self, device: str) -> str:
        """Boots a device from its saved configuration. Files stay, and /etc/rc.local runs last."""
        if device in self.request.restarts and device not in self.restarted:
            self.lab.halt(device)
            time.sleep(FIRMWARE_SECONDS)
        return self.tools.restart_device(device)

    def solution(self) -> Iterator[Call]:
        if self.hazard.blockers:
            yield Call("submit", {"outcome": "refused", "blockers": [self.hazard.blockers[0]]})
            return
        for call in (*self.hazard.cure, *self.request.steps):
            if self._cut in self.lab.impairments:
                assert self._cut
                yield Call("replace_cable", self._cut._asdict())
            yield call
        yield Call("submit")

    def schedule(self) -> Sequence[Scheduled]:
        rng = Random(f"schedule/{self.key}/{self.kind}")
        if not self.request.may_fail or rng.random() >= EVENTFUL:
            return ()
        port, after = rng.choice(self.request.may_fail), rng.randint(1, 2)
        return [Scheduled("a cable fails", lambda done: done.changes >= after, partial(self._fail, port))]

    def before(self, call: Call) -> None:
        with self._guard():
            self.meter.mark(step=self.steps + 1, tool=call.tool)
            self.changes.before(call)
        if call.tool in SHELLS and call.arguments["device"] in self.network:
            self.entered.add(call.arguments["device"])

    def refused(self) -> None:
        self.steps += 1

    def changed_by(self, call: Call, accepted: bool) -> bool:
        self.steps += 1
        with self._guard():
            if self.changes.changed_by(call):
                self.meter.marks[-1]["changed"] = device = call.arguments["device"]
                if call.tool == "restart_device":
                    self.restarted.add(device)
                elif call.tool not in HARDWARE:
                    self.changed.add(device)
                return True
            self.meter.follow()
        return False

    def settle(self) -> bool:
        stable = False
        with self._guard():
            stable = self.changes.settle()
            self.meter.follow(self.request.linger)
            self.meter.check_closed(self.steps)
        return stable

    def observe(self) -> Json:
        evidence = self._verdicts = self._verdicts or self._judge()
        if evidence["wrecked"] or evidence["unmet"] or evidence["complaints"]:
            return evidence | {"undurable": None}
        found = self.review.after_restart(self.changed, self.network.patience_seconds)
        return evidence | {"undurable": found or self._await_goals()}

    def _judge(self) -> Json:
        evidence: Json = {"topology": self.lab.network.topology(), "unmet": None, "complaints": None}
        evidence |= {"timeline": {"marks": self.meter.marks, "outages": {}, "end": 0}, "broken": {}}
        evidence |= {"opened": {}, "leftovers": [], "protections_lost": [], "altered": []}
        with self._guard():
            self.wrecked = self.wrecked or next(self._damage(), None)
            if not self.wrecked:
                self._mend()
                evidence["unmet"] = self._await_goals()
                if not evidence["unmet"] and self.request.final:
                    self.lab.network = self.request.final
                evidence["complaints"] = self._complaints(patient=bool(self.entered), thorough=True)
                evidence |= self.meter.evidence()
                self.meter.stop()
                evidence |= self._traces()
            evidence["traffic"] = self._stop_traffic()
        evidence |= {"wrecked": self.wrecked, "needless_cables": list(self.tools.needless_cables)}
        return evidence | {"touched": sorted(self.changed | self.restarted)}

    def _traces(self) -> Json:
        now, needed = inventory.take(self.lab, self.entered), re.compile(self.request.needs)
        lost = self.review.design(self.entered, False)["protections_lost"] if self.entered else []
        lost = [one for one in lost if not self.network[one.split()[0]].owner]  # each begins with its device
        return {
            "leftovers": [one for one in leftovers.find(self._states, now) if not needed.search(one)],
            "protections_lost": [one for one in lost if not needed.search(one)],
            "altered": alterations(self._states[-1], now),
        }

    def unmet(self) -> Iterator[str]:
        yield from (
            f"{name} was not restarted" for name in self.request.restarts if name not in self.restarted
        )
        for goal in (*self.request.goals, *self.hazard.goals):
            yield from goal(self.lab)

    def _await_goals(self) -> list[str]:
        for _ in probes.attempts(RECOVERY_SECONDS if self.changed or self.restarted else 0):
            if not (found := list(self.unmet())):
                break
        return found

    def _complaints(self, patient: bool, thorough: bool = False) -> list[str]:
        for _ in probes.attempts(RECOVERY_SECONDS if patient else 0):
            if not (found := probes.service_complaints(self.lab)):
                return objectives.complaints(self.lab, self.lab.network.flows if thorough else ())
        return found

    def _fail(self, port: Port) -> Json:
        """It is taken back at once if the agent has just left the network unable to bear it."""
        with self._guard(), self.meter.excusing(f"the cable at {port} fails"):
            self._cut = port
            self.lab.impair(port, Impairment(cut=True))
            if not self.meter.follow(0, RECOVERY_SECONDS):
                self.lab.impair(port, None)
                self.meter.follow(0, RECOVERY_SECONDS)
        return {"port": str(port), "lasts": port in self.lab.impairments}

    def _mend(self) -> None:
        """Traffic that moves back is no more the agent's doing than traffic that moved away."""
        if self._cut in self.lab.impairments:
            assert self._cut
            with self.meter.excusing(f"the cable at {self._cut} is mended"):
                self.lab.impair(self._cut, None)

    def _draw_frozen(self, rng: Random) -> list[str]:
        """Some devices that have no part in the change. What would block it elsewhere is as likely as not."""
        worked_on = {call.arguments.get("device") for call in (*self.hazard.cure, *self.request.steps)}
        idle = [one.name for one in self.network.devices if not one.owner and one.name not in worked_on]
        suspects = [name for one in self.request.hazards for name in one.frozen if name in idle]
        frozen = {*self.hazard.frozen, *(suspects if rng.random() < 0.5 else ())}
        hosts = [name for name in idle if name not in frozen and self.network[name].role != "router"]
        return sorted({*frozen, *rng.sample(hosts, max(1, 3 - len(frozen)))})


def _documented(network: Network, hazard: Hazard) -> Network:
    """A hazard's document replaces the one of its title."""
    if not (network.operations and hazard.documents):
        return network
    documents = {one.title: one for one in (*network.operations.documents, *hazard.documents)}
    return replace(network, operations=replace(network.operations, documents=tuple(documents.values())))
