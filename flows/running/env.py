"""The class behind `flows.Env`."""

import secrets
from collections.abc import Sequence
from functools import partial
from typing import Self

from flows.cli import prepare_environment
from flows.planning.cases import SEEDS
from flows.planning.grid import Grid
from flows.planning.options import Options
from flows.running.ahead import Ahead, checked
from flows.running.external import ExternalEpisode
from flows.running.rollout import Rollout
from netgauntlet.core import BadInput, Call, Json


class Env:
    """`overrides` are a sweep's arguments with one value each. Records are saved only if they have an `out=`.

    The labs of the next `ahead` seeds are made ready while an episode is played.
    """

    def __init__(self, overrides: Sequence[str] = (), name: str = "env", ahead: int = 0) -> None:
        prepare_environment()
        self._overrides = overrides.split() if isinstance(overrides, str) else list(overrides)
        grid = Grid(Options(), self._overrides)
        # Or the workers of one trainer would all play the same cases.
        self._next_seed = grid.one("seed") if "seed" in grid.given else secrets.randbelow(SEEDS)
        self._ahead = checked("ahead", ahead, 0)
        self._labs: Ahead[list[str]] = Ahead(partial(ExternalEpisode, name=name, out=None, later=True))
        self._rollout: Rollout | None = None
        self._open: list[Rollout] = []

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[str, Json]:
        """Starts the case of `seed`, or of the next seed. `options` are more overrides, for this episode."""
        [self._rollout] = self.group(1, seed=seed, options=options)
        return self._rollout.opening, self._rollout.info

    def group(self, size: int, *, seed: int | None = None, options: Json | None = None) -> list[Rollout]:
        """Like `reset`, with `size` episodes of that one case. Each has its own lab, `opening`, `info` and `step`."""
        checked("size", size, 1)
        self._end_rollouts()
        seed = self._next_seed if seed is None else seed
        self._next_seed = seed + 1
        more = [f"{key}={value}" for key, value in (options or {}).items()]
        cases = [[*self._overrides, *more, f"seed={seed + n}"] for n in range(1 + self._ahead)]
        wanted = [case for case in cases for _ in range(size)]
        try:
            self._labs.expect(wanted)
            for case in wanted[:size]:
                self._open.append(Rollout(self._labs.take(case), start=False))
        except BaseException:
            self._end_rollouts()
            raise
        finally:
            self._labs.expect(wanted[size:])
        for rollout in self._open:
            rollout.external.start()
        return list(self._open)

    def step(self, action: str | Call | Json) -> tuple[str, float, bool, bool, Json]:
        """Observation, reward, terminated, truncated, info. Our own failure raises Outage, and is no reward."""
        if self._rollout is None or self._rollout.over:
            raise BadInput("Call reset before step, and again once an episode has ended.")
        return self._rollout.step(action)

    def close(self) -> None:
        self._labs.close()
        self._end_rollouts()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _end_rollouts(self) -> None:
        self._rollout = None
        while self._open:
            self._open.pop().close()
