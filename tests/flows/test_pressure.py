import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import pairwise
from types import SimpleNamespace

import psutil
import pytest

from analysis.store import Store, read
from flows.planning.plan import plan
from flows.running import machine, pressure


@pytest.fixture
def table(tmp_path, monkeypatch):
    def fill(entries, limit=1024):
        (tmp_path / "limit").write_text(f"{limit}\n")
        (tmp_path / "usage").write_text(f"entries allocs\n{entries:08x} 00000957\n")

    monkeypatch.setattr(pressure, "TABLES", {tmp_path / "limit": tmp_path / "usage"})
    monkeypatch.setattr(pressure.os, "getloadavg", lambda: (0, 0, 0))
    fill(0)
    return fill


def test_each_strain_is_named(table, monkeypatch):
    assert pressure.strain() is None
    monkeypatch.setattr(pressure.os, "getloadavg", lambda: (10_000, 0, 0))
    assert "overloaded" in pressure.strain()
    table(1000)
    assert "neighbour table" in pressure.strain()
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1, total=100))
    assert "Memory" in pressure.strain()


def test_under_strain_work_goes_on_one_at_a_time_and_afterwards_together(table, monkeypatch, caplog):
    monkeypatch.setattr(pressure, "POLL_SECONDS", 0.001)
    brake, events = pressure.Brake(), []

    def work(number):
        events.append("start")
        threading.Event().wait(0.02)
        events.append("end")

    with ThreadPoolExecutor(4) as pool:
        table(1000)
        list(pool.map(brake.on(work), range(4)))
        assert len(events) == 8 and all(one != other for one, other in pairwise(events))
        table(0)
        together = threading.Barrier(4, timeout=120)
        assert sorted(pool.map(brake.on(lambda _: together.wait()), range(4))) == [0, 1, 2, 3]
    assert caplog.text.count("fewer episodes run at once") == 1


def test_a_sweep_under_strain_finishes_one_episode_at_a_time(tmp_path, prefect_url):
    strained = "from flows import cli, sweep; from flows.running import pressure; pressure.MOST_LOAD = -1"
    keys = [
        "agent=noop",
        "scenario=l2",
        "fault=none",
        "seed=0,1,2",
        "concurrency=3",
        "tracker=none",
        "out=out",
    ]
    command = [sys.executable, "-c", f"{strained}; cli.run(sweep.main)", *keys]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "fewer episodes run at once" in done.stderr, done.stderr
    spans = sorted(
        (datetime.fromisoformat(record.started_at).timestamp(), record.seconds_total)
        for record in map(read, Store(tmp_path / "out").paths())
    )
    assert len(spans) == 3 and all(
        began + took <= later + 0.05 for (began, took), (later, _) in pairwise(spans)
    )


def test_a_sweep_is_warned_of_a_small_table_and_of_uncapped_memory(table, monkeypatch):
    small, large = plan(["agent=noop"]), plan(["agent=noop", "size=l"])
    monkeypatch.setattr(machine, "check_machine", lambda: "cgroups")
    assert not [*machine.warnings(small, 4), *machine.warnings(large, 1)]
    (warning,) = machine.warnings(large, 4)
    assert "table of 1024 entries" in warning and "sysctl" in warning
    monkeypatch.setattr(machine, "check_machine", lambda: "rlimits")
    assert list(machine.warnings(small, 4)) == [machine.UNCAPPED]
    assert not list(machine.warnings(plan(["agent=noop", "backend=kathara"]), 4))
