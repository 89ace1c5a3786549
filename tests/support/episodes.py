"""Real episodes, in this process and with no Prefect."""

from contextlib import contextmanager

from flows.planning.plan import single
from tasks.episode import Episode

PRODUCTION = ("enterprise", "datacenter", "provider")


def spec(arguments):
    return single(["agent=noop", "traffic=none", *arguments.split()])


def play(arguments, agent=None):
    """The record of `arguments`, which are a sweep's, played by `agent` if one is given."""
    return Episode(spec(arguments)).run(agent=agent)


@contextmanager
def prepared(arguments):
    """An episode at the agent's turn: `episode.session.step(tool, arguments)`, then `episode.collect()`."""
    episode = Episode(spec(arguments))
    try:
        episode.prepare()
        yield episode
    finally:
        episode.finish()


@contextmanager
def healthy(scenario, seed):
    """A world without a fault, once it is proven healthy."""
    episode = Episode(spec(f"problem=detect fault=none scenario={scenario} seed={seed}"))
    try:
        for stage in (episode.world.deploy, episode.world.start_traffic, episode.world.prove_healthy):
            stage()
        yield episode.world
    finally:
        episode.finish()


class Script:
    """An agent that makes the given (tool, arguments) calls."""

    def __init__(self, *calls):
        self.calls = calls

    async def run(self, session):
        for tool, arguments in self.calls:
            await session.call(tool, arguments)
