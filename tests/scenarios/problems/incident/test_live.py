"""Whole incidents, on a small network that has a production one's parts."""

import pytest

from flows.running.audits import SHORTCUTS
from scenarios.faults.base import Change, Site
from scenarios.faults.production.base import add_setup
from scenarios.measure import inventory, objectives
from scenarios.problems.incident.plot import Plot
from scenarios.problems.incident.standby_faults import PinnedRoute
from scenarios.problems.repair.cause import alterations
from tasks.audit import audit
from tests.support.episodes import play, prepared, spec
from tests.support.small_estate import SMALL

INCIDENT = f"{SMALL} problem=incident"


def test_a_silent_client_is_in_no_figure_and_the_brief_says_so():
    with prepared(f"{INCIDENT} problem.kind=false_alarm") as episode:
        world = episode.world
        heard = [flow for flow in objectives.used(world.network) if flow.source not in world.silent]
        assert world.silent and f"only from these clients: {heard[0].source}." in episode.session.brief
        series = world.desk.metrics("service_requests_total").data["series"]
        assert {one["labels"]["service"] for one in series} == {flow.service for flow in heard}
        assert world.lab.run("ns", "systemctl reload named && rndc status").ok
        world.lab.restart("app1")
        assert alterations(world.review.faulty, inventory.take(world.lab, ["app1"])) == []


@pytest.mark.slow
def test_a_setting_that_a_passed_over_fault_left_is_no_part_of_the_next_on_that_device():
    with prepared(f"{INCIDENT} problem.kind=false_alarm") as episode:
        world, plot = episode.world, episode.world.incident
        stays = add_setup(world.facts, "r1", "ip link set lo mtu 60000", "true")
        plot.put(PinnedRoute(), Site("r1"), Change(stays.apply, []))
        plot.pass_over()
        one = plot.put(PinnedRoute(), Site("r1", variant="192.0.2.9/32 dev lo"))
        world.review.begin()
        assert not world.review.is_gone([one], 0)
        for step in one.change.repair:
            plot.carry_out(step.call)
        assert world.review.is_gone([one], 0)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["subtle", "latent", "false_alarm"])
def test_a_case_passes_the_audit(kind):
    verdict = audit(spec(f"{INCIDENT} size=m problem.kind={kind}"))
    assert (verdict.failures, verdict.unsupported) == ([], None)


@pytest.mark.slow
def test_mending_only_what_was_reported_restores_the_network_and_does_not_last():
    with prepared(f"{INCIDENT} size=m problem.kind=subtle problem.unnoticed=1") as episode:
        world = episode.world
        first = episode.record.truth["faults"][0]
        assert (first["device"], first["unnoticed"]) == ("r2", True)
        changes = world.desk.metrics('interface_carrier_changes_total{device="r1"}').data["series"]
        assert len({one["points"][0][1] for one in changes}) == 1
        for step in world.incident.injected[1].change.repair:
            episode.session.step(step.call.tool, step.call.arguments)
        episode.session.step("submit", {"locations": []})
        episode.collect()
    score = episode.record.score
    assert (
        score.metrics["restored"] and not score.success and "with the loss of the direct link" in score.reason
    )


@pytest.mark.slow
def test_a_second_agent_gets_the_same_faults_with_no_search_and_none_is_in_the_archive(monkeypatch):
    case = f"{INCIDENT} size=m problem.kind=latent seed=7"
    with prepared(case) as first:
        truth = first.record.truth
    monkeypatch.setattr(Plot, "scout", lambda plot: pytest.fail("searched again"))
    with prepared(case) as second:
        assert second.record.truth == truth and truth["drills"]
        assert not any(entry.real for entry in second.world.desk.entries())


@pytest.mark.slow
@pytest.mark.parametrize("agent", [*SHORTCUTS, "expert"])
def test_each_rule_based_agent_plays_to_its_answer(agent):
    record = play(f"{INCIDENT} size=m problem.kind=subtle agent={agent}")
    assert (record.status, record.stop_reason) == ("scored", "submitted"), record.detail


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "gone"),
    [
        ("sysctl -w net.netfilter.nf_conntrack_tcp_timeout_established=3600", True),
        ("sed -i '/ct state invalid/d' /etc/nftables.conf && nft -f /etc/nftables.conf", True),
        ("sed -i '/ct state invalid/i accept' /etc/nftables.conf && nft -f /etc/nftables.conf", False),
    ],
)
def test_either_half_of_a_short_timeout_may_be_undone_but_not_bypassed(command, gone):
    with prepared(f"{SMALL} problem=repair fault=idle_timeout_too_short") as episode:
        world = episode.world
        [one] = world.incident.injected
        assert world.lab.run(one.site.device, command).ok
        assert world.review.is_gone([one], 0) is gone
