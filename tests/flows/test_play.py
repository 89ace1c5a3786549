"""Cases played from a shell, one command at a time."""

import psutil
import pytest

from analysis.table import load
from tests.support.commands import command
from tests.support.waiting import until


@pytest.fixture
def play(tmp_path):
    def run(*words, status=0, stdin=""):
        done = command("play", *words, cwd=tmp_path, stdin=stdin, env={"NETGAUNTLET_STATE": str(tmp_path)})
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    yield run
    command("play", "stop", cwd=tmp_path, env={"NETGAUNTLET_STATE": str(tmp_path)})


def tables(folder):
    ours = [one for one in psutil.process_iter(["cmdline", "cwd"]) if one.info["cwd"] == str(folder)]
    return [one for one in ours if "flows.running.table" in (one.info["cmdline"] or [])]


def test_a_game_gives_nothing_away_until_it_stops(play, tmp_path):
    seen = [play("start", "scenario=l2", "problem=detect", "fault=cable_cut,none", "--fresh")]
    assert "Case 1 of 2" in seen[0] and "A game of player is running" in play("start", status=2)
    assert play("next") == seen[0]
    (table,) = until(lambda: len(tables(tmp_path)) == 1 and tables(tmp_path))
    seen += [" ".join(one.cmdline()) for one in (table, *table.children())]
    seen.append(play("do", "-", stdin='exec("h1", "echo it\'s $((6 * 7))\'")'))
    assert "$((6 * 7))" in seen[-1] and "[step 1 of 30]" in seen[-1]
    assert "Error" in play("do", "nonsense") and "Steps left: 28" in play("task")
    seen += [play("do", "submit(faulty=True)"), play("do", "reachability()", status=2), play("next")]
    seen += [play("do", "submit(faulty=True)"), play("next")]
    assert not any(word in text for text in seen for word in ("cable_cut", "Right", "Wrong", "seed"))
    assert "Solved 1 of 2" in play("stop") and "No game of player" in play("task", status=2)
    rows = load(tmp_path / "results/play-player")
    assert dict(rows.select("fault", "success").rows()) == {"cable_cut": True, "none": False}
    assert rows["seed"].n_unique() == 2 and rows["seed"].min() >= 10**6 and set(rows["agent"]) == {"player"}


def test_a_game_that_is_left_alone_ends_and_is_graded(play, tmp_path):
    play("start", "scenario=l2", "problem=detect", "--idle", "0.5", "--name", "ada")
    until(lambda: not tables(tmp_path))
    assert load(tmp_path / "results/play-ada").select("status", "stop_reason").rows() == [
        ("scored", "gave_up")
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["start", "fault=los"], "Did you mean loss"),
        (["do"], "one call"),
        (["task", "--name", "../x"], "--name"),
    ],
)
def test_bad_words_are_named(play, words, message):
    assert message in play(*words, status=2)
