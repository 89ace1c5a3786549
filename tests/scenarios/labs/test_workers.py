"""The keeper's workers serve one request after another, and carry nothing over."""

import pytest

from netgauntlet.core import Outage
from scenarios.labs import keeper
from scenarios.labs.inside import loader
from scenarios.labs.inside.keeper import MOST_IDLE
from scenarios.labs.netns import NetnsLab
from scenarios.network import Link, Network
from tests.support.labs import eventually, host, pair, ping

# The keeper is process 1. The worker that runs this is left out.
OTHER_WORKERS = "pgrep -P 1 -x python3 | grep -vx $PPID"


@pytest.fixture(scope="module")
def lab():
    with NetnsLab().deploy(pair()) as lab:
        yield lab


def test_a_command_changes_nothing_for_the_next(lab):
    look = "pwd; umask; ulimit -n; env; ls /proc/self/fd; cat /proc/self/oom_score_adj"
    first = lab.run("a", look)
    assert lab.run("a", "cd /tmp; umask 077; ulimit -n 9; export LEFT=1; exec 7</dev/null").ok
    assert lab.run("a", look) == first


def test_a_probe_leaves_no_socket_for_an_agent_to_see(lab):
    assert ping(lab).works
    assert lab.run("a", "ss -Haw").output == ""


def test_a_failed_instrument_does_not_affect_the_next(lab):
    with pytest.raises(Outage, match="no-such-device"):
        lab.ask("power.restamp", files={"no-such-device": []})
    assert lab.ask("device.names") == ["a", "b"]


def test_idle_workers_are_few_and_may_be_killed():
    names = [f"h{number}" for number in range(MOST_IDLE + 4)]
    hosts = tuple(host(name, number) for number, name in enumerate(names, 1))
    with NetnsLab().deploy(Network("many", hosts, (Link("wire"),))) as lab:
        for _ in range(2):
            assert [lab.run(name, "hostname").output.strip() for name in names] == names
            eventually(lambda: len(lab.observe("h0", OTHER_WORKERS).output.split()) <= MOST_IDLE + 1)
            lab.observe("h0", f"kill -9 $({OTHER_WORKERS})")
            eventually(lambda: not lab.observe("h0", OTHER_WORKERS).output)


def test_the_keeper_compiles_its_own_code_for_another_python(monkeypatch):
    monkeypatch.setattr(loader, "PYTHON", "cpython-399")
    monkeypatch.setattr(keeper, "compile", lambda *arguments: "not code", raising=False)
    monkeypatch.setattr(keeper, "_sources", keeper._sources.__wrapped__)
    with NetnsLab().deploy(pair()) as lab:
        assert ping(lab).works
