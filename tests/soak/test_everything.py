"""Small and production networks, kills and a flaky provider, all in one sweep: `make test-slow`."""

import random
import shutil
import signal
import time
from collections import Counter
from functools import partial
from itertools import product

import polars as pl
import pytest

from analysis.store import Store, read
from tests.support import processes
from tests.support.commands import command, running
from tests.support.model_server import Drop, Hang, Http, ModelServer, action, error
from tests.support.records import finished
from tests.support.soaks import NETWORKS, traces
from tests.support.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3 * 3600)]

BLOCKS, EPISODES, KILLS = 10, 200, 4  # the last two for each block
PRODUCTION = "enterprise", "datacenter", "provider"
FAILURES = (
    error(429, "Too many requests", headers={"Retry-After": "0.1"}),
    error(503, "Overloaded"),
    Http(502, "<html>Bad gateway</html>"),
    Drop(),
    Drop(midway=True),
    Hang(),
    Hang(trickle=True),
)


def block(number):
    """One production episode comes first, so that it runs beside the small ones and meets the kills."""

    def seeds(count):
        return f"seed=range({2000 + number * count},{2000 + (number + 1) * count})"

    return [
        f"scenario={PRODUCTION[number % 3]} problem=repair agent=oracle {seeds(1)}",
        f"{NETWORKS} problem=detect agent=react {seeds(10)}",
        f"{NETWORKS} problem=rca,repair agent=oracle {seeds(4)}",
        f"problem=policy agent=oracle {seeds(10)}",
        f"problem=capacity agent=oracle {seeds(9)}",
    ]


class Flaky:
    """Looks at the flows and answers by what it saw, but fails one request in five."""

    def __init__(self):
        self.rng, self.failures = random.Random(0), 0

    def __call__(self, request):
        if self.rng.random() < 0.2:
            self.failures += 1
            return self.rng.choice(FAILURES)
        if not any(message["role"] == "assistant" for message in request["messages"]):
            return action("reachability")
        lines = request["messages"][-1]["content"].splitlines()
        return action("submit", faulty=any(("fails" in one) != ("[forbidden]" in one) for one in lines))


class Sweep:
    """One command, started again and again."""

    def __init__(self, folder, *arguments):
        self.folder, self.arguments, self.store = folder, arguments, Store(folder / "out")
        self.kept, self.scenarios = {}, {}

    def run(self, enough=lambda: False, more_seconds=0):
        """Kills it `more_seconds` after there is `enough`, and returns its status."""
        seen = set()
        with running("sweep", *self.arguments, cwd=self.folder) as sweep:
            while sweep.poll() is None and not enough():
                seen |= processes.descendants(sweep.pid)
                time.sleep(0.5)  # the interval between samples
            time.sleep(more_seconds)
            seen |= processes.descendants(sweep.pid)
        until(lambda: not processes.alive(seen), 60)
        self.kept = finished(self.store.folder, including=self.kept)
        return sweep.returncode

    def has(self, episodes, production):
        for path in set(self.store.paths()) - self.scenarios.keys():
            self.scenarios[path] = read(path).identity.scenario
        recorded = Counter(self.scenarios.values())
        return recorded.total() >= episodes and sum(recorded[name] for name in PRODUCTION) >= production


def same_on_replay(records, folder, concurrency):
    (store := Store(folder)).records.mkdir(parents=True)
    for path in records:
        shutil.copy(path, store.records)
    done = command("rescore", folder, "replay=true", f"concurrency={concurrency}", cwd=folder, timeout=7200)
    print(*(line for line in done.stdout.splitlines() if not line.startswith("same ")), done.stderr, sep="\n")
    return f"{len(records)} of {len(records)} replays gave the same verdict" in done.stdout


def test_no_episode_is_lost_doubled_or_left_running_and_each_replays_alike(tmp_path, prefect_url):
    (tmp_path / "conf/experiment").mkdir(parents=True)
    grids = "".join(f"  - {grid}\n" for number in range(BLOCKS) for grid in block(number))
    (tmp_path / "conf/experiment/everything.yaml").write_text(f"grids:\n{grids}")
    before, rng, script = traces(), random.Random(0), Flaky()
    with ModelServer(script) as model:
        provider = f"llm.base_url={model.url}", "llm.timeout=3", "llm.backoff=0.05"
        sweep = Sweep(tmp_path, "experiment=everything", "concurrency=3", "out=out", *provider)
        for number, turn in product(range(BLOCKS), range(KILLS)):
            # A block's kills come early, so that its production episode can end. One falls as the sweep starts.
            goal = max(number * EPISODES, len(sweep.store.paths())) + (turn != 1) * rng.randrange(1, 30)
            assert sweep.run(partial(sweep.has, goal, number), rng.uniform(0, 4)) == -signal.SIGKILL
        sweep.run()
    episodes = pl.read_parquet(tmp_path / "out/episodes.parquet")
    scored = episodes.filter(status="scored")
    print(Counter(episodes["status"]), f"{script.failures} of {len(model.requests)} requests failed")
    assert episodes.height == episodes["episode_id"].n_unique() == BLOCKS * EPISODES
    assert len(sweep.kept) == scored.height > episodes.height - 5
    assert scored.filter(agent="oracle")["success"].all()
    assert set(scored.filter(agent="react")["success"]) == {True, False} and script.failures
    # Apart, since a production lab needs the cores that would otherwise run four small ones.
    large = {path for path in sweep.kept if read(path).identity.scenario in PRODUCTION}
    assert len(large) == BLOCKS
    assert same_on_replay(large, tmp_path / "large", 1)
    assert same_on_replay(sweep.kept.keys() - large, tmp_path / "small", 4)
    mounts, groups = traces()
    assert mounts == before[0] and groups <= before[1]
