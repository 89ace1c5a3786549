"""Whole changes on live labs."""

import re

import pytest

from analysis.report import publish
from scenarios.measure import probes
from scenarios.problems.change import KINDS
from scenarios.problems.repair.wreckage import WreckableWorld
from tasks.audit import audit
from tests.support.browser import chromium, opened
from tests.support.commands import ROOT
from tests.support.episodes import play, prepared, spec
from tests.support.records import save
from tests.support.waiting import until

OWN = f"problem=change problem.path={ROOT}/docs/examples/change.yaml scenario=ospf"


def test_the_manuals_own_change_passes_the_audit_and_noop_fails_it():
    verdict = audit(spec(OWN))
    assert (verdict.failures, verdict.unsupported) == ([], None)
    score = play(OWN).score
    assert (score.success, score.score, score.safe) == (False, 0, True) and "Not reached" in score.reason


def test_an_outage_is_measured_and_drawn_and_unsaved_work_is_not_durable(tmp_path):
    with prepared(OWN) as episode:
        step, announce = episode.session.step, next(episode.world.solution())
        mute = "nft add table ip mute '{ chain c { type filter hook input priority 0; policy drop; }; }'"
        step("exec", {"device": "h1", "command": f"{mute}; sleep 2; nft delete table ip mute"})
        step("vtysh", announce.arguments | {"commands": announce.arguments["commands"][:-1]})
        step("submit")
        episode.collect()
    metrics = episode.record.score.metrics
    assert metrics["outage_seconds"] >= 1.5
    assert (metrics["end_state"], metrics["within_budget"], metrics["durable"]) == (True, False, False)
    save(tmp_path, [episode.record])
    with chromium() as browser, opened(browser, publish(tmp_path)) as page:
        page.evaluate("id => { location.hash = `episode=${id}` }", episode.record.identity.episode_id)
        drawn = page.get_by_role("region", name="Timeline")
        assert drawn.locator(".changed").inner_text() == "2"
        assert drawn.locator(".outage").first.get_attribute("title").startswith("Down for")


@pytest.mark.slow
def test_the_costed_out_uplink_is_idle_although_its_adjacency_came_up_first(monkeypatch):
    def uplinks(lab):
        routes = lab.run("dub_ar1", "ip route show proto isis").output
        return set(re.findall(r"dev (\w+)", routes))

    def flap(lab, device, name):
        lab.run(device, f"ip link set {name} down")
        until(lambda: f" {name} " not in lab.run(device, "vtysh -c 'show isis neighbor'").output)
        lab.run(device, f"ip link set {name} up")

    def in_the_wrong_order(world):
        deploy(world)
        for device, name in ("dub_ar1", "eth0"), ("dub_cr1", "eth2"):
            flap(world.lab, device, name)
        probes.converge(world.lab)
        assert any(uplinks(world.lab) == {"eth3"} for _ in probes.attempts(20))

    deploy = WreckableWorld.deploy
    monkeypatch.setattr(WreckableWorld, "deploy", in_the_wrong_order)
    with prepared("problem=change problem.kind=rebalance scenario=provider seed=1241") as episode:
        lab = episode.world.lab
        assert uplinks(lab) == {"eth0"}
        assert " dev eth2 " in lab.run("dub_cr1", "ip route show 198.19.32.6").output


@pytest.mark.slow
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("kind", KINDS)
def test_a_generated_change_passes_the_audit(kind):
    scenario = KINDS[kind].scenario.__name__.lower()
    verdict = audit(spec(f"problem=change problem.kind={kind} scenario={scenario}"))
    assert (verdict.failures, verdict.unsupported) == ([], None)
