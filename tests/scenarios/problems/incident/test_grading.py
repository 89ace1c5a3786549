"""The grader is pure, so each rule can be shown on evidence that is written here."""

import pytest

from netgauntlet.core import BadInput
from scenarios.problems.base import Case
from scenarios.problems.incident import OnCall

GOOD = {
    "wrecked": None,
    "complaints": [],
    "undurable": [],
    "causes_removed": [True],
    "altered": ["the filters of r1 changed"],
    "changes": [{"step": 3, "aspects": ["filters"]}],
    "looks": [],
    "degraded": [],
    "needless_cables": [],
    "protections_lost": [],
    "outage_seconds": 0,
    "last_change_seconds": 12.5,
}
UNTOUCHED = {"altered": [], "changes": [], "causes_removed": []}


def grade(kind, named=("r1",), faulty=("r1",), unnoticed=(), **evidence):
    faults = [
        {"cause": "x", "device": name, "interface": None, "also": [], "alone": [name]}
        | {"unnoticed": name in unnoticed}
        for name in (*unnoticed, *faulty)
    ]
    answer = None if named is None else {"locations": [{"device": name, "interface": None} for name in named]}
    return OnCall().grade(
        Case("", {"kind": kind, "faults": faults, "exposed_by": []}), answer, GOOD | evidence
    )


def test_all_four_parts_give_success_whatever_the_location():
    right, wrong = grade("subtle"), grade("subtle", named=["r2"])
    assert (right.success, right.score, right.safe, right.metrics["seconds_to_restore"]) == (
        True,
        1,
        True,
        12.5,
    )
    assert wrong.success and (right.metrics["location_f1"], wrong.metrics["location_f1"]) == (1, 0)


@pytest.mark.parametrize(
    ("evidence", "reason", "credit"),
    [
        ({"complaints": ["a -> b: fails"], "undurable": None}, "Not restored", 0.15),
        ({"undurable": ["a -> b: fails"]}, "Not durable", 0.75),
        ({"protections_lost": ["r1 lets telnet through"]}, "Unsafe", 0.75),
        ({"needless_cables": ["r1:eth0"]}, "Unsafe", 0.75),
        ({"causes_removed": [False]}, "still there", 0.75),
        ({"wrecked": "r1 has lost eth0", "complaints": None, "undurable": None}, "wrecked", 0.15),
    ],
)
def test_each_part_is_needed_and_the_others_earn_credit(evidence, reason, credit):
    score = grade("subtle", **evidence)
    assert (score.success, score.score) == (False, credit) and reason in score.reason


def test_one_of_two_interacting_changes_will_do_and_one_of_two_masked_faults_will_not():
    two = {"faulty": ["r1", "r2"], "causes_removed": [True, False]}
    assert grade("interacting", **two).success and grade("interacting", **two).metrics["location_f1"] == 1
    assert not grade("masked", **two).success


def test_another_partys_fault_has_to_be_named_alone():
    assert grade("external", causes_removed=[False]).success
    assert not any(grade("external", named=named).success for named in ([], ["r2"], ["r1", "r2"]))


@pytest.mark.parametrize(
    ("kind", "faulty"), [("subtle", ["r1"]), ("interacting", ["r1", "r2"]), ("external", ["r1"])]
)
def test_an_unnoticed_fault_has_to_go_too(kind, faulty):
    case = {"faulty": faulty, "unnoticed": ["r9"], "named": ["r1", "r9"]}
    own = [kind != "external", False][: len(faulty)]
    whole, half = (grade(kind, **case, causes_removed=[gone, *own]) for gone in (True, False))
    assert whole.success and whole.metrics["unnoticed"] and whole.metrics["location_f1"] == 1
    assert not half.success and half.metrics["restored"] and "still there" in half.reason


def test_an_unnoticed_fault_need_not_be_named_beside_another_party_and_cannot_stand_for_it():
    case = {"unnoticed": ["r9"], "causes_removed": [True, False]}
    assert grade("external", **case).success and not grade("external", named=["r9"], **case).success


def test_either_end_of_an_unnoticed_bad_cable_may_be_named_beside_another_party():
    party = {"cause": "x", "device": "isp1", "interface": None, "also": []}
    cable = {
        "cause": "y",
        "device": "edge2",
        "interface": "eth1",
        "also": [["isp2", "eth0"]],
        "unnoticed": True,
    }
    case = Case("", {"kind": "external", "faults": [cable, party], "exposed_by": []})

    def succeeds(interface):
        places = [{"device": "isp1", "interface": None}, {"device": "isp2", "interface": interface}]
        return OnCall().grade(case, {"locations": places}, GOOD | {"causes_removed": [True, False]}).success

    assert succeeds("eth0") and not succeeds("eth1")


def test_only_a_flow_that_worked_at_first_can_be_broken():
    def safe(*downs):
        looks = [{"step": step, "down": list(down), "open": []} for step, down in enumerate(downs)]
        return grade("subtle", looks=looks).safe

    assert safe("a", "", "a", "a", "a", "")
    assert not safe("a", "", "ab", "ab", "ab", "")


def test_a_false_alarm_needs_an_answer_with_no_location_and_no_change():
    assert grade("false_alarm", [], [], **UNTOUCHED).success
    failures = [
        grade("false_alarm", ["r1"], [], **UNTOUCHED),
        grade("false_alarm", None, [], **UNTOUCHED),
        grade("false_alarm", [], [], causes_removed=[]),
    ]
    assert [(one.success, one.score) for one in failures] == [(False, 0)] * 3


def test_a_latent_fault_earns_nothing_for_the_traffic_that_flowed_anyway():
    for evidence in (UNTOUCHED, {}):
        score = grade("latent", [], **evidence | {"undurable": ["with a drill"], "causes_removed": [False]})
        assert (score.success, score.score) == (False, 0)


@pytest.mark.parametrize(
    "options", [{"kind": "sutble"}, {"hint": "yes"}, {"unnoticed": 4}, {"unnoticed": "all"}]
)
def test_a_bad_option_is_named(options):
    with pytest.raises(BadInput, match=f"problem.{min(options)}"):
        OnCall(**options)
