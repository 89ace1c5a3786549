"""The episode's state machine: which state may follow which, and how long each may last."""

import threading
import time
from collections.abc import Callable
from enum import StrEnum

from analysis.record import Transition
from netgauntlet import clock


class State(StrEnum):
    NEW = "new"
    DEPLOY = "deploy"
    TRAFFIC = "traffic"
    PROVE_HEALTHY = "prove_healthy"
    INJECT = "inject"
    PROVE_SYMPTOM = "prove_symptom"
    AGENT = "agent"
    PENDING = "pending"  # the agent has changed the world
    STABLE = "stable"
    UNSETTLED = "unsettled"
    OBSERVE = "observe"
    SAVE = "save"
    GRADE = "grade"
    DESTROY = "destroy"
    DONE = "done"


S = State
# State: (what may follow, seconds that it may last). A failure leads from any live state to DESTROY.
TABLE: dict[State, tuple[tuple[State, ...], float | None]] = {
    S.NEW: ((S.DEPLOY, S.DESTROY), None),
    S.DEPLOY: ((S.TRAFFIC, S.DEPLOY, S.DESTROY), 900),
    S.TRAFFIC: ((S.PROVE_HEALTHY, S.DESTROY), 120),
    S.PROVE_HEALTHY: ((S.INJECT, S.PROVE_HEALTHY, S.DESTROY), 600),
    S.INJECT: ((S.PROVE_SYMPTOM, S.DEPLOY, S.DESTROY), 1800),  # an incident searches by drills
    S.PROVE_SYMPTOM: ((S.AGENT, S.PROVE_SYMPTOM, S.DEPLOY, S.DESTROY), 600),
    # On top of the agent's own limit: the time for which a provider may keep its clock paused.
    S.AGENT: ((S.PENDING, S.OBSERVE, S.DESTROY), 3600),
    S.PENDING: ((S.STABLE, S.UNSETTLED, S.DESTROY), 300),
    S.STABLE: ((S.AGENT, S.DESTROY), None),
    S.UNSETTLED: ((S.AGENT, S.DESTROY), None),
    S.OBSERVE: ((S.SAVE, S.OBSERVE, S.DESTROY), 900),
    S.SAVE: ((S.GRADE, S.DESTROY), 120),
    S.GRADE: ((S.DESTROY,), 120),
    S.DESTROY: ((S.DONE,), None),
    S.DONE: ((), None),
}


def diagram() -> str:
    """The table in Mermaid, for docs/episode.md. The ways to DESTROY after a failure would only clutter it."""
    lines = ["stateDiagram-v2"]
    for state, (following, seconds) in TABLE.items():
        if seconds:
            lines.append(f"    {state}: {state} ({seconds:g} s)")
        usual = [one for one in following if one is not S.DESTROY] or following
        lines += [f"    {state} --> {one}" for one in usual]
    return "\n".join(lines)


class IllegalTransition(RuntimeError):
    pass


class Machine:
    """When a state outlasts its deadline, `interrupt` is called, and has to make the work in it fail."""

    def __init__(self, interrupt: Callable[[], None], agent_seconds: float) -> None:
        self.state = State.NEW
        self.transitions: list[Transition] = []
        self._overdue: str | None = None
        self._slept = clock.slept()
        self._interrupt = interrupt
        self._agent_seconds = agent_seconds
        self._began = time.monotonic()
        self._timer: threading.Timer | None = None

    @property
    def seconds(self) -> float:
        return round(time.monotonic() - self._began, 3)

    @property
    def overdue(self) -> str | None:
        """Why the attempt cannot be trusted any more. Once its evidence is in, a sleep does no harm."""
        live = self.state not in (S.NEW, S.SAVE, S.GRADE, S.DESTROY, S.DONE)
        if live and (seconds := clock.slept() - self._slept):
            return f"The machine slept, or the process was stopped, for {seconds:.0f} s."
        return self._overdue

    def enter(self, state: State) -> None:
        if state not in TABLE[self.state][0]:
            raise IllegalTransition(f"An episode cannot go from {self.state} to {state}.")
        if self._timer:
            self._timer.cancel()
        if self.state is S.NEW:
            self._slept = clock.slept()
        self.state = state
        self.transitions.append(Transition(state=state.value, seconds=self.seconds))
        if deadline := TABLE[state][1]:
            deadline += self._agent_seconds if state is State.AGENT else 0
            self._timer = threading.Timer(deadline, self._expire, [f"{state} took more than {deadline:g} s"])
            self._timer.daemon = True
            self._timer.start()

    def _expire(self, reason: str) -> None:
        self._overdue = reason
        self._interrupt()
