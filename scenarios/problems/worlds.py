"""What the worlds on a live lab have in common."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import nullcontext
from functools import cache
from random import Random
from typing import ClassVar

from netgauntlet.core import Json
from scenarios.faults import catalogue
from scenarios.faults.base import Fault
from scenarios.faults.incident import Incident
from scenarios.labs.lab import Impairment, Lab
from scenarios.measure import intent, objectives, probes
from scenarios.measure.facts import Facts
from scenarios.network import Network, Port
from scenarios.problems import tickets
from scenarios.problems.actions import Action, compose
from scenarios.problems.base import Case, Problem, Setting, World, set_by
from scenarios.problems.desk import DESK_NOTE, DESK_TOOLS, Desk
from scenarios.problems.tools import LabTools
from scenarios.traffic import NoTraffic, StopTraffic


class LabWorld(World):
    """A network on a back end, with traffic."""

    def __init__(self, setting: Setting, network: Network) -> None:
        assert setting.backend
        self.setting = setting
        self.network = network
        self.lab: Lab = setting.backend()
        self.key = f"{network.name}/{setting.size}/{setting.seed}"  # seeds all that is drawn for the case
        self.desk: Desk | None = None  # of a production network, once it is deployed
        self.silent: set[str] = set()  # the clients that the desk has no figures from
        self._stop_traffic: StopTraffic = lambda: None

    def deploy(self) -> None:
        if self.network.operations:
            self.desk = Desk(self.lab, self.network, self.key)
            self.lab.deploy(self.network, before_boot=self.desk.listen)
        else:
            self.lab.deploy(self.network)
        if self.network.foreign:
            self.lab.network = intent.learn(self.lab)
        else:
            probes.converge(self.lab)
        for port, wear in self.network.operations.worn.items() if self.network.operations else ():
            self.lab.impair(Port(*port), Impairment(**wear))

    def start_traffic(self) -> None:
        if self.network.operations:
            objectives.start_workload(self.lab)
        if self.desk:
            self.desk.watch(self.silent)
        intent.require_flows(self.lab.network)
        traffic = self.setting.traffic or NoTraffic()
        self._stop_traffic = cache(traffic.start(self.lab, Random(f"traffic/{self.key}")))

    def prove_healthy(self) -> None:
        probes.prove_healthy(self.lab)
        if self.network.operations:
            objectives.prove(self.lab)

    def toolboxes(self) -> Sequence[object]:
        return [LabTools(self.lab)]

    def actions(self) -> Sequence[Action]:
        """The desk's tools come before `submit`, unless `tool_names` gives them another place."""
        if not self.desk or "submit" not in self.tool_names:
            return super().actions()
        names = dict.fromkeys(
            [*(name for name in self.tool_names if name != "submit"), *DESK_TOOLS, "submit"]
        )
        return compose(names, self, *self.toolboxes(), self.desk)

    def observe(self) -> Json:
        return {"topology": self.lab.network.topology(), "traffic": self._stop_traffic()}

    def versions(self) -> dict[str, str]:
        return self.lab.versions()

    def destroy(self) -> None:
        if self.desk:
            self.desk.close()
        self.lab.destroy()


class IncidentWorld(LabWorld):
    """A lab with the faults that the setting draws."""

    healthy_share: ClassVar[float] = 0  # how often `fault=random` draws none
    facts: Facts = set_by("prove_healthy")

    def __init__(self, setting: Setting) -> None:
        assert setting.scenario and setting.fault
        super().__init__(setting, setting.scenario.generate(setting.size or "s", setting.seed))
        faults = {name: kind() for name, kind in catalogue().items()}
        faults |= {fault.name: fault for fault in setting.added_faults}
        if isinstance(setting.fault, Fault):
            faults[setting.fault.name] = setting.fault
        self.known = [faults[name] for name in sorted(faults) if faults[name].fits(self.network)]
        candidates = setting.fault.draw(
            self.network, self.known, Random(f"draw/{self.key}"), self.healthy_share
        )
        self.incident = Incident(candidates, f"fault/{self.key}")

    @abstractmethod
    def instructions(self) -> str:
        """The brief, apart from the ticket. It is the same whatever the fault."""

    def causes_listed(self) -> str:
        return "\n".join(f"- {fault.name}: {fault.description}" for fault in self.known)

    def prove_healthy(self) -> None:
        super().prove_healthy()
        self.facts = Facts.learn(self.lab)

    def inject(self) -> None:
        with self.desk.recording() if self.desk else nullcontext():
            self.incident.inject(self.lab, self.facts)

    def prove_symptom(self) -> None:
        self.incident.prove(self.lab, self.facts)

    def case(self) -> Case:
        injected, kind = self.incident.injected, self.setting.ticket or "plain"
        ticket = tickets.write(kind, self.lab.network, injected, self.known, Random(f"ticket/{self.key}"))
        truth = {
            "faults": [one.truth() for one in injected],
            "ticket": ticket,
            "skipped": [f"{name} at {site}" for name, site in self.incident.skipped],
        }
        devices = ", ".join(device.name for device in self.network.devices)
        brief = (
            f"You operate a live network of Linux devices: {devices}.\n\n{ticket}\n\n{self.instructions()}"
        )
        return Case(f"{brief}\n\n{DESK_NOTE}" if self.network.operations else brief, truth)

    def observe(self) -> Json:
        return super().observe() | {"symptoms": self.symptoms()}

    def symptoms(self) -> list[dict[str, str]]:
        return [{str(flow): seen for flow, seen in one.seen.items()} for one in self.incident.injected]


class IncidentProblem(Problem):
    axes = frozenset({"scenario", "size", "fault", "traffic", "ticket", "backend"})
    lists_causes: ClassVar[bool] = False  # whether the brief names every fault that fits the network

    @abstractmethod
    def world(self, setting: Setting) -> IncidentWorld: ...

    def check(self, setting: Setting) -> None:
        world = self.world(setting)
        world.lab.require(world.network.needs)
        if setting.traffic:
            setting.traffic.check(world.network)
        if isinstance(setting.fault, Fault):
            world.lab.require(setting.fault.needs)


def cause_label(truth: Json) -> str:
    return "+".join(sorted(fault["cause"] for fault in truth["faults"])) or "none"
