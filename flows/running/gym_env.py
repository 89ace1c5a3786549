"""The environment behind the Gymnasium id NetGauntlet-v0."""

from collections.abc import Sequence
from copy import deepcopy
from functools import partial

import gymnasium

from flows.cli import prepare_environment
from flows.planning.cases import SEEDS, Cases
from flows.running.ahead import Ahead, checked
from flows.running.gym_space import AnyText
from flows.running.rollout import Draw, Rollout, unprepared
from netgauntlet.core import BadInput, Json


class NetGauntletEnv(gymnasium.Env[str, str]):
    """`overrides` are a sweep's arguments, and may have lists. Records are saved only if they have an `out=`.

    The labs of the next `ahead` draws are made ready while an episode is played.
    """

    def __init__(
        self, overrides: Sequence[str] | str = (), name: str = "gym", render_mode: None = None, ahead: int = 0
    ) -> None:
        prepare_environment()
        self.observation_space, self.action_space = AnyText(), AnyText()
        self._overrides = overrides.split() if isinstance(overrides, str) else list(overrides)
        self._cases, self._name = Cases(self._overrides), name
        self._ahead = checked("ahead", ahead, 0)
        self._labs: Ahead[Draw] = Ahead(partial(unprepared, name))
        self._rollout: Rollout | None = None

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[str, Json]:
        """`seed` seeds the draws of cases. `options` are more overrides, for this episode."""
        super().reset(seed=seed)
        self._end_rollout()
        more = [f"{key}={value}" for key, value in (options or {}).items()]
        cases = Cases([*self._overrides, *more]) if more else self._cases
        drawn, future = int(self.np_random.integers(SEEDS)), deepcopy(self.np_random)
        coming = [(self._cases, int(future.integers(SEEDS)), 0) for _ in range(self._ahead)]
        self._labs.expect([(cases, drawn, 0), *coming])
        self._rollout = Rollout.drawn(cases, drawn, self._name, self._labs)
        self._labs.expect(coming)
        return self._rollout.opening, self._rollout.info

    def step(self, action: str) -> tuple[str, float, bool, bool, Json]:
        if self._rollout is None or self._rollout.over:
            raise BadInput("Call reset before step, and again once an episode has ended.")
        observation, reward, terminated, truncated, info = self._rollout.step(action)
        # A vector environment puts each key in one typed array, which has no place for None.
        known = {key: value for key, value in info.items() if value is not None}
        return observation, reward, terminated, truncated, known

    def close(self) -> None:
        self._labs.close()
        self._end_rollout()

    def _end_rollout(self) -> None:
        rollout, self._rollout = self._rollout, None
        if rollout:
            rollout.close()
