"""One episode as a trainer sees it: text goes in, and text and a reward come out."""

import json
import logging
from dataclasses import asdict
from functools import partial
from random import Random
from typing import Self

from agents import calls
from agents.protocol import Stop
from agents.text import Dialogue
from flows.planning.cases import Cases
from flows.running.ahead import Ahead
from flows.running.external import ExternalEpisode
from netgauntlet.core import BadInput, Call, Invalid, Json, Outage, Unsupported

NATURAL_ENDS = ("submitted", "finished")
DRAWS = 5
Draw = tuple[Cases, int, int]  # with a seed, and how many of its cases are passed over
log = logging.getLogger(__name__)


def unprepared(name: str, draw: Draw) -> ExternalEpisode:
    cases, seed, number = draw
    rng = Random(seed)
    specs = [cases.draw(rng) for _ in range(number + 1)]
    return ExternalEpisode((), name, cases.out, specs[-1], later=True)


class Rollout:
    def __init__(self, external: ExternalEpisode, start: bool = True) -> None:
        self.external, session = external, external.session
        self.over = False
        self._dialogue = Dialogue(session)
        self._observation = self._dialogue.opening
        self.opening = f"{self._dialogue.context}\n\n{self._observation}"
        self.info: Json = {
            "seed": external.episode.spec.identity.seed,
            "case_id": external.episode.spec.identity.case_id,
            "brief": session.brief,
            "tools": [asdict(tool) for tool in session.tools],
        }
        if start:
            external.start()

    @classmethod
    def drawn(cls, cases: Cases, seed: int, name: str, labs: Ahead[Draw] | None = None) -> Self:
        """The same seed draws the same case. One that cannot be proven is passed over."""
        labs = labs or Ahead(partial(unprepared, name))
        for number in range(DRAWS):
            try:
                return cls(labs.take((cases, seed, number)))
            except (Invalid, Unsupported) as error:
                log.warning("A case was passed over: %s", reason := error)
        raise Outage(f"None of {DRAWS} cases could be set up. The last: {reason}")

    def step(self, action: str | Call | Json) -> tuple[str, float, bool, bool, Json]:
        """Observation, reward, terminated, truncated, info. Our own failure raises Outage, and is no reward."""
        if self.over:
            raise BadInput("This episode has ended.")
        session = self.external.session
        if isinstance(action, Call | dict):
            action = calls.render(action) if isinstance(action, Call) else json.dumps(action, default=repr)
        try:
            step = self._dialogue.turn(self._observation, action)
            self._observation = step if isinstance(step, str) else session.step(step.tool, step.arguments)
        except Stop:
            self._observation = "Error: the episode is over."
        if not session.done:
            return self._observation, 0.0, False, False, {}
        self.over = True
        record = self.external.conclude()
        if record.score is None:
            raise Outage(record.detail)
        ended = record.stop_reason in NATURAL_ENDS
        return self._observation, record.score.score, ended, not ended, record.row()

    def close(self) -> None:
        self.over = True
        self.external.abandon()
