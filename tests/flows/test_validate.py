"""`flows.validate keep=DIR`."""

import json

import pytest

from analysis.store import Store
from flows import validate
from flows.planning.plan import plan
from flows.running.audits import resist
from netgauntlet.core import BadInput, Score
from tasks.episode import Episode


@pytest.fixture
def run(tmp_path, capsys):
    def run(faults="link_down", later=0):
        status = validate.main(["scenario=l2", f"fault={faults}", f"later={later}", f"keep={tmp_path}"])
        return status, capsys.readouterr().out

    return run


def amend(folder, **fields):
    (path,) = (folder / "verdicts").iterdir()
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))
    return path


def test_an_audit_goes_on_from_the_verdicts_that_it_kept(run, tmp_path):
    assert "Kept" not in run()[1]
    assert "Kept" not in run(later=0.1)[1]
    path = amend(tmp_path, code="older", later=0)
    before = path.read_text()
    status, printed = run("link_down,none")
    assert "Kept: 1, of which 1 by other code. To audit: 1." in printed
    assert (status, path.read_text()) == (0, before) and "2 valid, 0 failed" in printed


def test_a_failure_stands_until_the_code_changes(run, tmp_path):
    run()
    path = amend(tmp_path, failures=["it flaked"])
    status, printed = run()
    assert status == 1 and "it flaked" in printed and str(path) in printed
    amend(tmp_path, code="older")
    assert run()[0] == 0 and json.loads(path.read_text())["failures"] == []
    path.write_text("{")
    with pytest.raises(BadInput, match=f"{path.name} is no verdict"):
        run()


def test_two_audits_do_not_share_a_folder(run, tmp_path):
    with Store(tmp_path).claim(), pytest.raises(BadInput, match="is writing to"):
        run()


@pytest.mark.parametrize(("wins", "passes"), [(1, True), (2, False)])
def test_a_shortcut_may_solve_a_tenth_of_its_kept_incidents(tmp_path, capsys, wins, passes):
    planned = plan(["problem=incident", "scenario=provider", "agent=tells", "seed=range(11)"])
    store = Store(tmp_path)
    for spec in planned.episodes:
        record, seed = Episode(spec).record, spec.identity.seed
        alarm_is_false = seed == 10
        record.status, record.truth = "scored", {"faults": [] if alarm_is_false else [{}]}
        record.score = Score(seed < wins or alarm_is_false, 0, "")
        store.save(record)
    assert resist(planned, store) == passes
    assert f"agent=tells solves {wins} of 10" in capsys.readouterr().out
