"""Audits one case on one lab: healthy, symptomatic, solvable, and giving nothing away."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from agents.baselines import Oracle, empty_answer
from netgauntlet.core import Invalid
from scenarios.faults import leaks
from scenarios.faults.draws import Healthy
from scenarios.measure import objectives, probes
from scenarios.problems.actions import Misuse
from scenarios.problems.change.world import ChangeWorld
from scenarios.problems.incident.world import OnCallWorld
from scenarios.problems.repair.tools import RepairTools
from scenarios.problems.worlds import IncidentWorld
from tasks import change_audit
from tasks.episode import Episode, directly
from tasks.spec import EpisodeSpec
from tasks.witness import follow


@dataclass(frozen=True)
class Verdict:
    spec: EpisodeSpec
    failures: list[str]
    unsupported: str | None = None
    skipped_sites: int = 0


def audit(spec: EpisodeSpec, later: float = 1) -> Verdict:
    """`later` is how many seconds the symptom has to last."""
    episode = Episode(spec)
    failures: list[str] = []
    try:
        planned = isinstance(episode.world, ChangeWorld)
        failures.extend(change_audit.failures(episode) if planned else _Audit(episode, later).failures())
    except Exception as error:
        episode.finish(error)
        if episode.record.status == "unsupported":
            return Verdict(spec, [], episode.record.detail)
        failures.append(episode.record.detail or repr(error))
    finally:
        episode.finish()
    return Verdict(spec, failures, skipped_sites=len((episode.record.truth or {}).get("skipped", [])))


class _Audit:
    def __init__(self, episode: Episode, later: float) -> None:
        self.episode = episode
        self.later = later
        self.began = time.time() - 0.05  # file times lag the clock by a tick
        self.healthy: dict[str, Any] = {}

    def failures(self) -> Iterator[str]:
        episode, world = self.episode, self.episode.world
        if isinstance(world, OnCallWorld):
            world.incident.proves_twice = True
        with episode.prepare(self._run_stage).paused():
            if isinstance(world, IncidentWorld):
                yield from self._incident(world)
            yield from self._noop()
        episode.run_agent(Oracle(world.solution()))
        episode.collect()
        score = episode.record.score
        assert score
        if not score.success or score.safe is False:
            yield f"oracle is {'unsafe' if score.success else 'unsuccessful'}: {score.reason}"
        for column in ("cause_removed", "durable"):
            if score.metrics.get(column) is False:
                yield f"the oracle's repair has {column} false"
        if isinstance(world, OnCallWorld) and episode.session.steps > episode.session.limits.steps / 2:
            yield f"the oracle took {episode.session.steps} steps"
        # An oracle that only gave its answer has left the fault in place.
        if isinstance(world, IncidentWorld) and episode.session.steps == 1:
            yield from _repair(world)

    def _run_stage(self, name: str, stage: Callable[[], Any], retries: int) -> Any:
        world = self.episode.world
        if name == "inject" and isinstance(world, IncidentWorld):
            wired = [device.name for device in world.network.devices] if _may_touch_wires(world) else []
            self.healthy = leaks.snapshot(world.lab, self.began, wired)
        return directly(name, stage, retries)

    def _incident(self, world: IncidentWorld) -> Iterator[str]:
        proven = time.monotonic()
        injected = world.incident.injected
        faulty = leaks.snapshot(world.lab, self.began, leaks.wired_devices(injected))
        yield from (f"leak in {leak}" for leak in leaks.find(self.healthy, faulty, injected))
        if isinstance(world, OnCallWorld):
            yield from _witness(world, self.episode.record.brief or "")
        if world.setting.ticket == "plain":
            control = self.episode.spec.problem().world(replace(world.setting, fault=Healthy()))
            assert isinstance(control, IncidentWorld)
            control.lab = world.lab
            if control.case().brief != self.episode.record.brief:
                yield "leak in the brief: it differs from that of the healthy case"
        if injected:
            time.sleep(max(0, proven + self.later - time.monotonic()))  # the wait is itself the test
        for one in injected[-1:] if isinstance(world, OnCallWorld) else injected:  # it may hide the others
            tries = probes.attempts(one.fault.patience_seconds)
            if not any(world.incident.shows(one, world.lab, world.facts) for _ in tries):
                yield f"the symptom of {one.fault.name} at {one.site} did not last"

    def _noop(self) -> Iterator[str]:
        world = self.episode.world
        answer = empty_answer(self.episode.session)
        score = self.episode.spec.problem().grade(world.case(), answer, world.observe())
        healthy = isinstance(world, IncidentWorld) and not world.incident.injected
        if score.success != healthy:
            yield f"noop {'fails on a healthy case' if healthy else 'succeeds'}: {score.reason}"


def _witness(world: OnCallWorld, brief: str) -> Iterator[str]:
    for calls, without_fault in world.witness():
        output = yield from follow(world, calls, brief)
        if output == without_fault:
            yield f"the witness ends with {calls[-1]}, which shows nothing new"


def _may_touch_wires(world: IncidentWorld) -> bool:
    """On a production network, faults of other families damage cables too."""
    faults = (fault for candidates in world.incident.candidates for fault in candidates)
    return bool(world.network.operations) or any(fault.family == "wire" for fault in faults)


def _repair(world: IncidentWorld) -> Iterator[str]:
    if not world.incident.injected:
        return
    afflicted = world.incident.afflicted()
    noticed = any(probes.complaints(world.lab) for _ in probes.attempts(0))
    if not (noticed or objectives.complaints(world.lab, afflicted) or objectives.drill_complaints(world.lab)):
        yield "the health check does not notice the fault"
    actions = {action.tool.name: action for action in RepairTools(world.lab, world.incident).actions()}
    try:
        for one in reversed(world.incident.injected):
            for step in one.change.repair:
                action = actions[step.call.tool]
                action.run(action.check(step.call.arguments))
        probes.settle(world.lab)
        probes.prove_healthy(world.lab)
        if found := objectives.complaints(world.lab, afflicted) or objectives.drill_complaints(world.lab):
            raise Invalid(found[0])
    except (Invalid, Misuse) as failure:
        yield f"after the repair: {failure}"
