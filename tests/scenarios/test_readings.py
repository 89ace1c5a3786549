import pytest

from scenarios.measure.objectives import MISSED, chance_of_clean
from scenarios.measure.probes import Reading


def test_jitter_is_reported_of_many_pings_and_not_of_a_few_requests():
    rtts = [2.0, 12.0, 14.0, 30.0]
    assert str(Reading(4, rtts)) == "0% loss, 13.00 ms"
    assert str(Reading(20, rtts * 5)) == "0% loss, 13.00 ms, jitter 18 ms"


@pytest.mark.parametrize(
    ("rounds", "sure"),
    [
        (["a", "a", "ab", "a", "a"], True),  # one flow has no other way
        (["abcd", "abc", "abd", "acd", "bcd"], True),  # each of several fails mostly
        (["a", "b", "c", "ad", "e"], False),  # no round was clean, but by luck
        (["", "", "", "", ""], False),  # it came back just after the drill's time
        ([], False),
    ],
)
def test_a_drill_fails_surely_only_if_a_clean_round_is_unlikely(rounds, sure):
    assert (chance_of_clean(rounds) <= MISSED) is sure
