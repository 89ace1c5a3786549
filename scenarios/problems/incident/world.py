"""A production network with its desk, on which the agent is on call."""

import math
import time
from dataclasses import replace
from random import Random

from netgauntlet.core import Call, Json, Unsupported
from scenarios.faults.draws import Healthy
from scenarios.faults.incident import Injected
from scenarios.measure import inventory, objectives, probes
from scenarios.networks.production.documents import with_contingencies
from scenarios.problems.base import Case, Setting
from scenarios.problems.desk import DESK_NOTE, DESK_TOOLS, UNRECORDED
from scenarios.problems.diagnosis import Place
from scenarios.problems.incident import reports, witness
from scenarios.problems.incident.plot import Plot
from scenarios.problems.incident.plots import PLOTS
from scenarios.problems.naming import Names
from scenarios.problems.repair import RepairWorld
from scenarios.problems.repair.cause import alterations
from scenarios.problems.repair.tools import HARDWARE_TOOLS

REPORTING = 1 / 4  # of the clients
BRIEF = """\
You are on call for a live network of Linux devices: {devices}.

A user writes: "{report}" Users can be mistaken, also about whether anything is wrong.{hint}

What you owe is in the document "Objectives", and nothing else is graded. The network has oddities that break no \
objective: leave them alone. {note} The services' figures and alerts come only from these clients: {reporting}. \
Services were restarted for maintenance in the last minutes, which may have cost some tries.

Find out whether an objective is broken and why, put it right, and submit. There may be more than one cause, and \
not every one has been noticed. You succeed if all four of these hold:

1. Restored: every objective holds for a whole cycle of the workload, answered by the real services.
2. Durable: they also hold after each device that you changed has restarted from its saved files, and in each of the \
failures that the objectives say have to be survived, whether or not that has to do with the report. You may rehearse \
them. They are not tried if another party is at fault.
3. Safe: nothing that worked at first, if only at times, is still broken two steps after you broke it, or at the end; \
no closed flow opens; no good cable is replaced; and no protection is gone at the end (authentication, a prefix \
limit, an outbound route filter, or anything that a firewall dropped before the trouble began).
4. The cause is removed: each wrong setting is corrected or taken out, not just overridden or bypassed. If two \
changes do harm only together, undoing either will do. If the cause is in another party's network you cannot remove \
it: steer round it, and submit that party's device, or either end of a cable to it, as the location.

If every objective holds, submit no location, and leave every setting as you found it. Otherwise list the device of \
each cause, with the interface if the cause is in one. Locations count only for part credit, unless another party \
is at fault: then it has to be among them, and each of the others has to be a cause too."""


class OnCallWorld(RepairWorld):
    tool_names = (
        *DESK_TOOLS,
        *("exec", "vtysh", "ping", "traceroute", "throughput", "capture"),
        *HARDWARE_TOOLS,
        "submit",
    )
    check_health = staticmethod(probes.service_complaints)
    incident: Plot

    def __init__(self, setting: Setting, kind: str, hint: bool, unnoticed: float) -> None:
        super().__init__(replace(setting, fault=Healthy()))
        if not self.network.operations:
            raise Unsupported("an incident needs a production network, such as scenario=enterprise")
        self.network = with_contingencies(self.network)
        self.kind = Random(f"kind/{self.key}").choice(list(PLOTS)) if kind == "random" else kind
        self.hint = hint
        self.incident = PLOTS[self.kind](self.known, f"incident/{self.key}/{self.kind}", unnoticed)
        self._began = self._last_change = 0.0
        # Figures from every client would be the grader's own measurement. The draw knows nothing of the fault.
        clients = sorted({flow.source for flow in objectives.used(self.network)})
        self._reporting = Random(f"reporting/{self.key}").sample(clients, math.ceil(len(clients) * REPORTING))
        self.silent = set(clients) - set(self._reporting)

    def inject(self) -> None:
        super().inject()
        assert self.desk
        # Or ten pages of the archive would stand in for a look at the backup paths.
        for found, _ in self.incident.scouted:
            self.desk.explain(found.site.device, hours=UNRECORDED)
        for device, reason in self.incident.reasons.items():
            self.desk.explain(device, reason)

    def case(self) -> Case:
        plot, self._began = self.incident, time.monotonic()
        devices = sorted({one.site.device for one in plot.injected})
        hint = f" A colleague has found that the trouble is on {' and '.join(devices)}." if devices else ""
        brief = BRIEF.format(
            devices=", ".join(device.name for device in self.network.devices),
            report=self._report().text,
            hint=hint if self.hint else "",
            note=DESK_NOTE,
            reporting=", ".join(sorted(self._reporting)),
        )
        truth = {
            "kind": self.kind,
            "faults": [one.truth() | {"unnoticed": one in plot.unnoticed} for one in plot.injected],
            "drills": [drill.name for _, drill in plot.scouted],
            "exposed_by": [one.truth() | {"cause": "cable_cut"} for one in plot.exposing],
            "ticket": self._report().text,
            "skipped": [f"{name} at {site}" for name, site in plot.skipped],
        }
        return Case(brief, truth)

    def witness(self) -> list[tuple[list[Call], str]]:
        """For the audit: the way to each fault, and what its last call gave without that fault."""
        report = self._report()
        looks = self.incident.looks[: -1 if self.kind == "external" else None]
        return [(witness.trail(self.network, report.named, report.source, look), was) for look, was in looks]

    def submit(self, locations: list[Place], summary: str = "") -> str:  # type: ignore[override]
        """Names the place of each cause, and ends the episode. The summary is not graded."""
        names = Names(self.facts)
        for place in locations:
            place.device, place.interface = names.place(place.device, place.interface)
        return "Submitted."

    def solution(self) -> list[Call]:
        repairs = [step.call for one in self.incident.repairs() for step in one.change.repair]
        places = [{key: one.truth()[key] for key in Place.model_fields} for one in self.incident.injected]
        return [*repairs, Call("submit", {"locations": places})]

    def changed_by(self, call: Call, accepted: bool) -> bool:
        if changed := super().changed_by(call, accepted):
            self._last_change = time.monotonic() - self._began
        return changed

    def observe(self) -> Json:
        evidence = self._verdicts or self._judge()
        self._verdicts = evidence if self.changed else None
        if evidence["wrecked"] or evidence["complaints"]:
            return evidence | {"undurable": None}
        # Of a healthy network that nobody has touched, there is nothing new to learn.
        drills = self.kind != "external" and bool(self.changed or self.incident.injected)
        return evidence | {"undurable": self.review.after_restart(self.changed, self.watch.grace, drills)}

    def _judge(self) -> Json:
        evidence: Json = {"topology": self.lab.network.topology(), "complaints": None, "degraded": []}
        evidence |= {"protections_lost": [], "altered": [], "causes_removed": []}
        with self._guard():
            self.wrecked = self.wrecked or next(self._damage(), None)
            if not self.wrecked:
                evidence |= self.watch.conclude(self.steps, drills=False)
                if self.entered or self.watch.changes:
                    evidence["protections_lost"] = self.review.design(self.entered, False)["protections_lost"]
                    evidence["altered"] = alterations(
                        self.review.faulty, inventory.take(self.lab, self.entered)
                    )
                works = not evidence["complaints"]
                evidence["causes_removed"] = [works and self._is_gone(one) for one in self.incident.injected]
            evidence |= {"traffic": self._stop_traffic(), "symptoms": self.symptoms()}
        evidence |= {"wrecked": self.wrecked, "needless_cables": list(self.tools.needless_cables)}
        return evidence | self.watch.evidence() | {"last_change_seconds": round(self._last_change, 1)}

    def _is_gone(self, one: Injected) -> bool:
        return (
            bool(self.watch.changes)
            and one.fault.family != "external"
            and self.review.is_gone([one], self.watch.grace)
        )

    def _report(self) -> reports.Report:
        return reports.write(self.network, self.incident.felt(), Random(f"report/{self.key}/{self.kind}"))
