"""The generated requests and users' files, with no lab."""

import re

import pytest

from flows.planning.plan import plan
from netgauntlet.core import BadInput
from scenarios.network import Port
from scenarios.problems.change import KINDS
from scenarios.problems.change.kinds.loads import after_failure, busiest
from tasks.episode import Episode
from tests.support.commands import ROOT
from tests.support.episodes import spec

EXAMPLE = (ROOT / "docs/examples/change.yaml").read_text()
REMOTE_HAZARDS = {
    "firewall_swap": "known_senders",
    "renumber": "listed_sites",
    "service_move": "policed_site",
    "drain": "lone_prefix",
    "mtu": "small_burst",
    "reflector_swap": "listed_speakers",
    "transit_swap": "barred_path",
}


def world(kind, more=""):
    scenario = KINDS[kind].scenario.__name__.lower()
    return Episode(spec(f"problem=change problem.kind={kind} scenario={scenario} {more}")).world


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_gives_one_case_whose_brief_does_not_name_its_hazard(kind):
    one, again = world(kind, "seed=3"), world(kind, "seed=3")
    calls = list(one.solution())
    assert (one.case(), calls, one.network) == (again.case(), list(again.solution()), again.network)
    assert len(calls) <= 30 and not {call.arguments.get("device") for call in calls} & set(one.frozen)
    hazards = one.request.hazards
    assert len(hazards) >= 3 and all(h.look and h.hint and h.hint not in one.case().brief for h in hazards)


@pytest.mark.parametrize(("kind", "name"), REMOTE_HAZARDS.items())
def test_a_remote_hazard_lies_on_devices_that_the_request_does_not_name(kind, name):
    case = world(kind, f"problem.hazard={name}")
    devices = {step.device for step in case.hazard.plant}
    assert case.hazard.remote and devices and not devices & set(re.findall(r"\w+", case.request.text))
    assert {call.arguments["device"] for call in case.hazard.cure if call.tool != "wait"} == devices


def test_a_planted_hazard_leaves_the_request_as_it_is_and_a_hint_tells_it():
    plain, planted = (world("mtu", f"problem.hazard={name}") for name in ("none", "small_link"))
    assert re.sub("Under a freeze.*", "", plain.case().brief) == re.sub(
        "Under a freeze.*", "", planted.case().brief
    )
    assert planted.hazard.hint in world("mtu", "problem.hazard=small_link problem.hint=true").case().brief


@pytest.mark.parametrize("hazard", ["none", "stale_file"])
def test_only_a_hint_tells_the_pitfall_that_every_rotation_of_keys_has(hazard):
    plain, hinted = (world("rekey", f"problem.hazard={hazard} problem.hint={on}") for on in (False, True))
    assert "entered last" in hinted.case().brief and "entered last" not in plain.case().brief


def test_a_migration_may_set_metrics_in_its_new_protocol_but_not_in_the_old():
    needs = world("igp_migration").request.needs
    assert re.search(needs, "hq_wan1 still has `interface eth2: isis metric 40`")
    assert not re.search(needs, "hq_wan1 still has `interface eth0: ip ospf cost 40`")
    assert not re.search(needs, "hq_wan1 still has `router isis WAN: set-overload-bit`")


def test_a_kind_on_another_network_cannot_exist():
    planned = plan(["problem=change", "problem.kind=mtu", "scenario=datacenter,provider,ospf", "agent=noop"])
    assert len(planned.episodes) == 1
    assert "mtu is a change for scenario=datacenter" in planned.notices[0]
    assert "needs a production network" in planned.notices[1]


@pytest.mark.parametrize(
    ("arguments", "told"),
    [("problem.kind=mut", "one of firewall_swap"), ("problem.kind=mtu problem.hazard=x", "none, small_link")],
)
def test_a_bad_setting_is_refused(arguments, told):
    with pytest.raises(BadInput, match=told):
        spec(f"problem=change scenario=datacenter {arguments}")


@pytest.mark.parametrize(
    ("right", "wrong", "told"),
    [
        ("[r2]", "[r77]", r"line 4: frozen\[0\]: there is no device 'r77'"),
        ("outage_seconds: 1", "outage_seconds: soon", "line 3: budget.outage_seconds"),
        ("device: h1", "device: pc", r"line 8: goals\[0\].checks\[0\].device: there is no device"),
        ("[r2]", "[r1]", r"line 13: solution\[0\].device: r1 is locked"),
        (EXAMPLE, "- a list", "it should map request, budget and goals"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, right, wrong, told):
    (tmp_path / "c.yaml").write_text(EXAMPLE.replace(right, wrong))
    with pytest.raises(BadInput, match=told):
        spec(f"problem=change scenario=ospf problem.path={tmp_path}/c.yaml")


def test_an_edited_file_is_another_case(tmp_path):
    ids = set()
    for seconds in (1, 2):
        (tmp_path / "c.yaml").write_text(EXAMPLE.replace("seconds: 1", f"seconds: {seconds}"))
        ids.add(spec(f"problem=change scenario=ospf problem.path={tmp_path}/c.yaml").identity.case_id)
    assert len(ids) == 2


def test_a_forecast_is_split_over_equal_paths_and_avoids_an_overloaded_router():
    square = [(Port(a, b), Port(b, a)) for a, b in ("ab", "bd", "ac", "cd")]
    arcs = {near: (far, 10) for ends in square for near, far in (ends, ends[::-1])}
    demands = {("a", "d"): 60}
    assert busiest(arcs, demands)[0] == 30
    assert busiest(arcs, demands, ["b"])[0] == after_failure(arcs, demands)[0] == 60
    assert after_failure(arcs, demands, ["b"])[0] == float("inf")
