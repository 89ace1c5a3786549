"""Labs that are made ready in advance, and groups of rollouts."""

import os
import subprocess
import sys
import threading

import gymnasium
import pytest

from analysis.table import records
from flows import Env
from flows.running import ahead
from flows.running.external import ExternalEpisode
from netgauntlet.core import BadInput, Call, Unsupported
from tests.support import processes
from tests.support.own_agents import SMALL
from tests.support.waiting import until

SUBMIT = Call("submit", {"faulty": True})


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ready(env):
    """The episodes that wait, once all are proven."""
    coming = [one for _, one in env._labs._coming]
    until(lambda: all(one._ready.done() for one in coming))
    return [one._external for one in coming]


def test_a_reset_takes_the_lab_that_was_made_ready_and_unused_ones_leave_nothing():
    others = processes.descendants(os.getpid())
    with Env([*SMALL, "seed=0", "out=rollouts"], ahead=1) as env:
        env.reset()
        [second] = ready(env)
        assert env.reset()[1]["seed"] == 1 and env._rollout.external is second
        assert env.step(SUBMIT)[1:3] == (1, True)
        ready(env)
        assert env.reset(seed=7)[1]["seed"] == 7 and env.step(SUBMIT)[1] == 1
        ours = processes.descendants(os.getpid()) - others
    assert ours and not processes.alive(ours)
    saved = {record.identity.seed: record for record in records(["rollouts"])}
    assert set(saved) == {0, 1, 7}
    assert {"prove_healthy", "prove_symptom"} <= {one.state for one in saved[1].transitions}


def test_a_stale_lab_is_made_again(monkeypatch):
    monkeypatch.setattr(ahead, "STALE_SECONDS", 0)
    with Env(["problem=capacity", "seed=0"], ahead=1) as env:
        env.reset()
        [old] = ready(env)
        assert env.reset()[1]["seed"] == 1 and env._rollout.external is not old


def test_each_rollout_of_a_group_has_the_same_case_and_a_lab_of_its_own():
    with Env([*SMALL, "out=rollouts"]) as env:
        first, second = env.group(2)
        assert first.info == second.info and first.opening == second.opening
        first.step(Call("exec", {"device": "h1", "command": "touch /tmp/mine"}))
        assert "No such file" in second.step(Call("exec", {"device": "h1", "command": "ls /tmp/mine"}))[0]
        assert [first.step(SUBMIT)[1], second.step(Call("submit", {"faulty": False}))[1]] == [1, 0]
        with pytest.raises(BadInput, match="ended"):
            first.step(SUBMIT)
    assert sorted(record.identity.epoch for record in records(["rollouts"])) == [0, 1]


@pytest.mark.parametrize(("scenario", "at_once"), [("l2", 4), ("datacenter", 1)])
def test_as_many_labs_are_set_up_at_once_as_a_sweep_would_run(monkeypatch, scenario, at_once):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {0, 1})
    made, begun, ends = [], [], threading.Semaphore(0)

    class Held(ExternalEpisode):
        def prepare(self):
            begun.append(self)
            ends.acquire()

    def make(seed):
        made.append(Held([f"scenario={scenario}", f"seed={seed}"], "held", None, later=True))
        return made[-1]

    labs = ahead.Ahead(make)
    labs.expect(range(at_once + 2))
    try:
        for ended in range(2):
            until(lambda: len(made) == at_once + ended + 1 and len(begun) == at_once + ended)  # noqa: B023
            assert set(begun) == set(made[:-1])
            ends.release()
    finally:
        ends.release(at_once + 2)
        labs.close()


def test_a_case_that_cannot_be_made_fails_at_its_own_reset():
    with (
        Env(["scenario=l2", "fault=ospf_area_mismatch"], ahead=1) as env,
        pytest.raises((Unsupported, BadInput)),
    ):
        env.reset()


@pytest.mark.parametrize("count", [-1, 17, 1.5, True, "2"])
def test_the_number_of_labs_is_bounded(count):
    with pytest.raises(BadInput, match="from 0 to 16"):
        Env(SMALL, ahead=count)


def test_gymnasium_draws_the_same_cases_with_labs_made_ready():
    def cases(**more):
        with gymnasium.make("netgauntlet.gym:NetGauntlet-v0", overrides="problem=capacity", **more) as env:
            return [env.reset(seed=seed)[1]["case_id"] for seed in (3, None, None, 3)]

    assert cases(ahead=2) == cases()


def test_labs_that_wait_end_with_a_killed_owner():
    script = f"from flows import Env; env = Env({SMALL}, ahead=1); env.reset(); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as owner:
        owner.stdout.readline()
        labs = processes.descendants(owner.pid)
        owner.kill()
    assert labs and until(lambda: not processes.alive(labs))
