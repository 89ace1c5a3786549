"""What a trainer waits for: a reset, and a group of rollouts."""

import time

from flows.measures import Row, in_turns
from flows.measures.labs import CASE
from flows.running.env import Env

KEYS = [key for key in CASE if not key.startswith("agent=")]
THINKING_SECONDS = 4  # of a model, over a whole episode
GROUP = 8
SUBMIT = {"name": "submit", "arguments": {"faults": []}}


def reset(repeats: int) -> Row:
    def waited(env: Env) -> float:
        began = time.perf_counter()
        env.reset()
        seconds = time.perf_counter() - began
        time.sleep(THINKING_SECONDS)
        env.step(SUBMIT)
        return 1000 * seconds

    with Env([*KEYS, "seed=0"], ahead=1) as ready, Env([*KEYS, "seed=0"]) as cold:
        sides = {"made ready": lambda _: waited(ready), "cold": lambda _: waited(cold)}
        in_turns(1, sides)  # the first of each is cold
        return Row("Env.reset", "ms", in_turns(3 * repeats, sides), at_most=0.1)


def group(repeats: int) -> Row:
    """Until all have been played. Nothing is made ready in advance, and no model thinks."""

    def together(number: int) -> float:
        began = time.perf_counter()
        for rollout in env.group(GROUP, seed=number):
            rollout.step(SUBMIT)
        return time.perf_counter() - began

    def apart(number: int) -> float:
        began = time.perf_counter()
        for seed in range(number * GROUP, (number + 1) * GROUP):
            env.reset(seed=seed)
            env.step(SUBMIT)
        return time.perf_counter() - began

    with Env(KEYS) as env:
        samples = in_turns(repeats, {"one case": together, "separate cases": apart})
    return Row(f"{GROUP} rollouts", "s", samples, at_most=0.6)
