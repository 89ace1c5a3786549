"""What counts as a trace of a fault on a production network."""

import pytest

from scenarios.faults import Change, Site, catalogue, leaks, run
from scenarios.faults.incident import Injected
from scenarios.faults.steps import impair
from scenarios.labs.lab import Impairment
from scenarios.network import Port
from scenarios.networks.production.estate import SETUP
from scenarios.problems.incident.outside import OtherPartyDrops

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


def test_both_ends_of_a_bad_cable_are_compared_unless_one_drops_as_another_party():
    site = Site("r1", "eth0", also=(Port("theirs", "eth1"),))
    cable = Injected(
        catalogue()["loss"](), site, Change([impair(Port("r1", "eth0"), Impairment(cut=True))], [])
    )
    drops = Injected(
        OtherPartyDrops(), Site("theirs"), Change([run("theirs", "nft -f /etc/nftables.conf")], [])
    )
    assert leaks.wired_devices([cable]) == ["r1", "theirs"]
    assert leaks.wired_devices([cable, drops]) == ["r1"]
