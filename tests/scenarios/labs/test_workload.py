from itertools import combinations, pairwise

import pytest

from scenarios.labs.inside.workload import DRIFT, PING_SECONDS, until_turn
from scenarios.operations import CYCLE_SECONDS

CYCLES = 6  # as many as a proof of health may take


def turns(gap, phase, drift):
    age, found = 0, []
    while (age := age + until_turn(age, gap, phase, CYCLE_SECONDS, drift)) < CYCLES * CYCLE_SECONDS:
        found.append(age)
        age += 0.001
    return found


@pytest.mark.parametrize("gap", [1 / 6, PING_SECONDS])
@pytest.mark.parametrize("phase", [0.05, 0.5, 0.95])
def test_no_short_request_meets_the_job_at_the_same_moment_twice(gap, phase):
    all_turns = turns(gap, phase, DRIFT)
    job_starts = [(number + 0.3) * CYCLE_SECONDS for number in range(CYCLES)]
    lags = [min(turn - start for turn in all_turns if turn >= start) for start in job_starts]
    assert min(abs(one - other) for one, other in combinations(lags, 2)) > gap / 20
    assert abs(len(all_turns) - CYCLES * CYCLE_SECONDS / gap) < CYCLES


def test_a_turn_without_drift_keeps_its_gap():
    assert [b - a for a, b in pairwise(turns(CYCLE_SECONDS, 0.3, 0))] == pytest.approx([CYCLE_SECONDS] * 5)
