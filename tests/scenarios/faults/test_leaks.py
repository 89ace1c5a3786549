"""What counts as a trace of a fault that edits a production device's boot script."""

import pytest

from scenarios.faults import Change, Site, catalogue, leaks, run
from scenarios.faults.incident import Injected
from scenarios.networks.production.estate import SETUP

LINE = "sysctl -qw net.netfilter.nf_conntrack_tcp_loose=0"
EDIT = f"sed -i '$a {LINE}' {SETUP}"


def found(commands, path, text):
    def snapshot(text):
        return {"r1": {"files": {path: {"text": text, "time": 0}}, "processes": [], "queues": ""}}

    change = Change([run("r1", command) for command in commands], [])
    injected = Injected(catalogue()["idle_timeout_too_short"](), Site("r1"), change)
    return list(leaks.find(snapshot("old\n"), snapshot(f"old\n{text}\n"), [injected]))


def test_the_line_that_is_the_mistake_is_no_leak():
    assert found([EDIT, LINE], SETUP, LINE) == []


@pytest.mark.parametrize(
    ("commands", "path", "text"),
    [
        ([LINE], SETUP, LINE),
        ([EDIT, LINE], "/root/.bash_history", LINE),
        ([EDIT, LINE], SETUP, EDIT),
        ([EDIT, LINE], SETUP, "# idle_timeout_too_short"),
    ],
)
def test_all_else_still_is(commands, path, text):
    assert found(commands, path, text) == [f"r1: {path} names the fault, or holds the command that made it"]
