"""Long runs under stress: `make test-slow`."""

import random
import sys
import time

import polars as pl
import psutil
import pytest

from netgauntlet.tether import Tethered
from tests.support import processes
from tests.support.commands import command, running
from tests.support.records import finished
from tests.support.soaks import NETWORKS, traces
from tests.support.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(7200)]

# `detect` draws a healthy lab half the time, and the expert then reports whatever symptom it sees.
MIXED = f"""
grids:
  - {NETWORKS} problem=detect agent=expert seed=range(1000,1060)
  - {NETWORKS} problem=rca,repair agent=oracle seed=range(1060,1075)
  - problem=policy,capacity agent=oracle seed=range(50)
"""
LIGHT = "scenario=l2", "fault=link_down", "agent=oracle", "out=out"


def test_a_thousand_mixed_episodes_beside_a_cpu_hog(tmp_path, prefect_url):
    (tmp_path / "conf/experiment").mkdir(parents=True)
    (tmp_path / "conf/experiment/mixed.yaml").write_text(MIXED)
    (tmp_path / "tmp").mkdir()
    before, started, descriptors = traces(), set(), []
    hog = Tethered([sys.executable, "-c", "while True: pass"])
    try:
        environment = {"TMPDIR": str(tmp_path / "tmp")}
        with running(
            "sweep", "experiment=mixed", "concurrency=4", "out=out", cwd=tmp_path, env=environment
        ) as sweep:
            while sweep.poll() is None:
                started |= processes.descendants(sweep.pid)
                descriptors.append(psutil.Process(sweep.pid).num_fds())
                time.sleep(0.5)  # the interval between samples
    finally:
        hog.stop()
    episodes = pl.read_parquet(tmp_path / "out/episodes.parquet")
    healthy = episodes.filter(problem="detect", faulty=False)
    print(
        episodes["status"].value_counts(), f"{healthy.height} healthy, at most {max(descriptors)} descriptors"
    )
    assert episodes.height == 1000
    assert (episodes["status"] != "scored").sum() < 5
    assert healthy.height > 200 and not healthy["said_faulty"].any()
    assert episodes.filter(agent="oracle")["success"].all()
    until(lambda: not processes.alive(started), 60)
    mounts, groups = traces()
    # A lab also removes a stale group that has its process id in its name, so there may be fewer.
    assert mounts == before[0] and groups <= before[1] and not list((tmp_path / "tmp").iterdir())
    third = len(descriptors) // 3
    assert max(descriptors[-third:]) < 1.5 * max(descriptors[:third])


def test_kill_9_at_twenty_random_moments(tmp_path, prefect_url):
    rng, kept, arguments = random.Random(0), {}, [*LIGHT, "seed=range(150)"]
    for number in range(20):
        with running("sweep", *arguments, cwd=tmp_path) as sweep:
            if number % 4:  # the others fall while it starts
                until(lambda: len(finished(tmp_path / "out")) > len(kept))  # noqa: B023
            time.sleep(rng.uniform(0, 0.7 if number % 4 else 4))
            started = processes.descendants(sweep.pid)
            assert sweep.poll() is None
        until(lambda: not processes.alive(started), 60)  # noqa: B023
        kept = finished(tmp_path / "out", including=kept)
    assert command("sweep", *arguments, cwd=tmp_path).returncode == 0
    episodes = pl.read_parquet(tmp_path / "out/episodes.parquet")
    assert len(finished(tmp_path / "out", including=kept)) == 150
    assert sorted(episodes.filter(status="scored")["seed"]) == list(range(150))


def test_two_sweeps_that_both_have_to_build_the_image_after_a_third_was_killed_at_it(tmp_path):
    fresh = {"NETGAUNTLET_CACHE": str(tmp_path / "cache"), "NETGAUNTLET_STATE": str(tmp_path / "state")}
    with running("sweep", *LIGHT, cwd=tmp_path, env=fresh) as killed:
        until(lambda: "apt-get" in processes.names(processes.descendants(killed.pid)))
        started = processes.descendants(killed.pid)
    until(lambda: not processes.alive(started), 90)
    (tmp_path / "log").unlink()
    with (
        running("sweep", *LIGHT, "seed=range(10)", "out=a", cwd=tmp_path, env=fresh) as one,
        running("sweep", *LIGHT, "seed=range(10)", "out=b", cwd=tmp_path, env=fresh) as other,
    ):
        statuses = one.wait(), other.wait()
    log = (tmp_path / "log").read_text()
    assert statuses == (0, 0), log
    assert log.count("Building the device image") == 1
    assert [len(finished(tmp_path / name)) for name in "ab"] == [10, 10]
