"""A player's way through a sweep's cases. Nothing that it says before `stop` names a fault, a kind or a score."""

import re
from collections import defaultdict
from random import SystemRandom

from agents.protocol import Stop
from agents.text import Dialogue
from analysis.record import Record
from flows.planning.plan import plan
from flows.running.external import ExternalEpisode
from netgauntlet import axes
from netgauntlet.core import BadInput
from tasks.spec import EpisodeSpec

FRESH_SEEDS = range(10**6, 10**9)
FENCED = re.compile(r"^```", re.MULTILINE)
SECONDS = 3600  # for a case, unless limits.seconds is given. A person types more slowly than a model
INSTRUCTIONS = (
    "Give `do` one call at a time, written as in Python with literal arguments, as in: do 'tool(name=\"value\")'. "
    "The tools:"
)
SKIPPED = "A case was left out, since its lab could not be set up.\n\n"
OVER = "This case is over. Go on with `next`, or end with `stop`."


class Game:
    def __init__(self, name: str, keys: list[str], fresh: bool, cases: int | None) -> None:
        self._name, self._keys = name, [f"limits.seconds={SECONDS}", *keys, "agent=noop", "epochs=1"]
        planned = plan(self._keys)
        planned.check()
        specs = SystemRandom().sample(planned.episodes, len(planned.episodes))[:cases]
        self._todo = _reseeded(specs, self._keys) if fresh else specs
        self._total = len(specs)
        self._live: ExternalEpisode | None = None
        self._records: list[Record] = []
        self._unproven = 0
        self._folder = ""

    def next(self) -> str:
        """A case that is left without an answer is graded as it stands."""
        if self._live and not self._live.session.steps:  # `next` again, from one who gave up waiting for it
            return self.task()
        self._conclude()
        unproven = self._unproven
        while self._todo and not self._live:
            try:
                self._live = ExternalEpisode(
                    self._keys, self._name, f"results/play-{self._name}", self._todo.pop()
                )
            except BadInput:
                raise
            except Exception:  # its record says why, which the player must not hear
                self._unproven += 1
        if not self._live:
            return "There is no further case. End with `stop`."
        assert self._live.store
        self._folder = str(self._live.store.folder)
        self._dialogue = Dialogue(self._live.session, INSTRUCTIONS)
        self._observation = self._dialogue.opening
        self._live.start()
        return SKIPPED * (self._unproven > unproven) + self.task()

    def task(self) -> str:
        if not self._live:
            raise BadInput(OVER)
        session = self._live.session
        left = f"Steps left: {session.limits.steps - session.steps}."
        return f"Case {self._total - len(self._todo)} of {self._total}\n\n{self._dialogue.context}\n\n{left}"

    def do(self, text: str) -> str:
        if not self._live:
            raise BadInput(OVER)
        session = self._live.session
        try:
            step = self._dialogue.turn(
                self._observation, text if FENCED.search(text) else f"```\n{text}\n```"
            )
            self._observation = step if isinstance(step, str) else session.step(step.tool, step.arguments)
        except Stop:
            self._observation = "The call was not carried out."
        if not session.done:
            return f"{self._observation}\n[step {session.steps} of {session.limits.steps}]"
        self._conclude()
        return f"{self._observation}\n{OVER}"

    def stop(self) -> str:
        self._conclude()
        self._todo.clear()
        lines = [
            f"{EpisodeSpec(one.identity, one.config).cell(*_SHOWN)}\n  {_verdict(one)}"
            for one in self._records
        ]
        scores = [record.score for record in self._records if record.score]
        lines.append(f"Solved {sum(score.success for score in scores)} of {len(scores)}.")
        if self._unproven:
            lines.append(f"Cases left out, since their lab could not be proven: {self._unproven}.")
        return "\n".join([*lines, *([f"Records: {self._folder}"] if self._folder else [])])

    def _conclude(self) -> None:
        live, self._live = self._live, None
        if live:
            self._records.append(live.conclude())


_SHOWN = [key for key in axes.SHOWN if key not in ("agent", "llm", "backend")]


def _verdict(record: Record) -> str:
    return (
        f"{record.score.score:.2f}. {record.score.reason}" if record.score else f"No score: {record.detail}"
    )


def _reseeded(specs: list[EpisodeSpec], keys: list[str]) -> list[EpisodeSpec]:
    """Each gets a seed of its own, so that no two cases share a network."""
    seeds = SystemRandom().sample(FRESH_SEEDS, len(specs))
    twins: dict[int, dict[str, EpisodeSpec]] = defaultdict(dict)
    for spec in plan([*keys, f"seed={','.join(map(str, seeds))}"]).episodes:
        twins[spec.identity.seed][_unseeded(spec)] = spec
    return [twins[seed][_unseeded(spec)] for seed, spec in zip(seeds, specs, strict=True)]


def _unseeded(spec: EpisodeSpec) -> str:
    return repr({key: value for key, value in spec.config.items() if key not in ("seed", "added_faults")})
