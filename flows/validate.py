"""Audits cases on live labs: healthy, symptomatic, solvable, and with no leak.

  python -m flows.validate scenario=ospf fault='glob(*)' seed='range(3)'

The exit status is 1 if any case fails.
"""

import re
from contextlib import nullcontext
from pathlib import Path

from flows.cli import Parser, run, yes_or_no
from netgauntlet import axes

SHOWN = tuple(key for key in axes.SHOWN if key not in ("agent", "llm"))


def main(argv: list[str]) -> int:
    parser = Parser("validate", __doc__)
    parser.add_sweep_keys("as for flows.sweep")
    parser.add_key("later=SECONDS", _seconds, 1.0, help="how long a symptom has to last (default: 1)")
    parser.add_key("shortcuts=true", yes_or_no, False, help="also play the five shortcuts on each incident")
    parser.add_key("keep=DIR", _folder, help="keep the verdicts there, and go on from those that it has")
    given = parser.parse(argv)
    from analysis.store import Store
    from flows.planning.plan import plan
    from flows.running.audits import SHORTCUTS, audit_all, resist

    planned = plan([*given.keys, "agent=oracle", "epochs=1"])
    for notice in planned.notices:
        print(notice)
    planned.check()
    with Store(given.keep).claim() if given.keep else nullcontext() as store:
        valid = audit_all(planned, given.later, SHOWN, store)
        if given.shortcuts:
            valid &= resist(plan([*given.keys, f"agent={','.join(SHORTCUTS)}", "epochs=1"]), store)
    return 0 if valid else 1


def _folder(text: str) -> Path:
    if not text:
        raise ValueError("a folder")
    return Path(text).expanduser()


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d{1,3}(\.\d+)?", text):
        raise ValueError("a number of seconds under 1000")
    return float(text)


if __name__ == "__main__":
    run(main)
