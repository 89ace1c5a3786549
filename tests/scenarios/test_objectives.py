"""What counts as a clean cycle, on a workload whose figures are scripted."""

from itertools import count
from types import SimpleNamespace

import pytest

from scenarios.measure import objectives
from scenarios.network import Flow

JOB = Flow("pc", "store", "10.0.0.2", "job", 8000)


@pytest.mark.parametrize(
    ("good", "bad", "complaint"),
    [
        ([5, 17], [], None),
        ([20], [1], None),
        ([], [1, 20, 32], "1 of 1 tries failed (timed out)"),  # more than a cycle lies between the first two
        ([], [], "no download ended in two cycles"),
    ],
)
def test_a_cycle_is_clean_only_once_its_download_has_succeeded(monkeypatch, good, bad, complaint):
    clock = count()

    def figures(lab):
        now = next(clock)
        tries, failed = (sum(end <= now for end in ends) for ends in (good + bad, bad))
        tally = {"tries": tries, "failed": failed, "late": 0, "resets": 0, "error": "timed out"}
        return {"seconds": now, "tallies": [tally]}

    monkeypatch.setattr(objectives, "figures", figures)
    monkeypatch.setattr(objectives, "time", SimpleNamespace(sleep=lambda seconds: None))
    lab = SimpleNamespace(network=SimpleNamespace(flows=[JOB]))
    assert objectives.watch(lab, 3).get(JOB) == complaint
