"""Measures speed and memory side by side, and says whether each target is met.

Rows: episode command vtysh reset group scale planning waiting overhead memory
Only if asked for: production queries report settle

`episode` and `command` need a Docker engine, which tests/with-engine can provide. The ten take about
50 minutes, on a machine that does nothing else. The figures go to DIR/bench.json (default results/bench).
The exit status is 1 if a row falls short or cannot be measured.
"""

import json
import os
import platform
import tempfile
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import netgauntlet
from flows.cli import Parser, run, unknown, whole_number
from netgauntlet.core import BadInput, Error, Json

if TYPE_CHECKING:
    from flows.measures import Row

ROWS = ("episode", "command", "vtysh", "reset", "group", "scale", "planning", "waiting", "overhead", "memory")
MORE_ROWS = ("production", "queries", "report", "settle")


def main(argv: list[str]) -> int:
    out, names, repeats = _arguments(argv)
    from analysis.store import write_atomically

    rows: dict[str, Json] = {}
    machine = {"cores": os.cpu_count(), "system": platform.platform(), "python": platform.python_version()}
    results = {"format": 1, "netgauntlet": netgauntlet.__version__, "machine": machine, "rows": rows}
    with tempfile.TemporaryDirectory() as state:
        os.environ["NETGAUNTLET_STATE"] = (
            state  # thousands of throwaway runs stay out of the user's Prefect UI
        )
        for name in names:
            try:
                row = _measure(name, repeats)
                rows[name] = asdict(row) | {"medians": row.medians, "ratio": row.ratio, "met": row.met}
                print(row.line(), flush=True)
            except Error as error:
                rows[name] = {"met": None, "error": str(error)}
                print(f"NOT MEASURED  {name}: {error}", flush=True)
            write_atomically(out / "bench.json", json.dumps(results, indent=1).encode())
    print(f"Figures: {out / 'bench.json'}")
    return 0 if all(row["met"] for row in rows.values()) else 1


def _measure(name: str, repeats: int) -> "Row":
    if name in MORE_ROWS:
        return import_module(f"flows.measures.{name}").row(repeats)
    from flows.measures import labs, sweeps, training

    return next(getattr(one, name) for one in (labs, sweeps, training) if hasattr(one, name))(repeats)


def _arguments(argv: list[str]) -> tuple[Path, list[str], int]:
    parser = Parser("bench", __doc__)
    parser.add_key("out=DIR", Path, Path("results/bench"), help="where bench.json goes")
    parser.add_key("rows=A,B", lambda text: text.split(","), list(ROWS), help="default: the first ten")
    parser.add_key("repeats=N", whole_number, 3, help="rounds of each row (default: 3)")
    given = parser.parse(argv)
    for name in set(given.rows) - {*ROWS, *MORE_ROWS}:
        raise unknown("row", name, ROWS + MORE_ROWS)
    out = given.out.expanduser()
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"Cannot write to {out}: {error.strerror}.") from None
    return out, given.rows, given.repeats


if __name__ == "__main__":
    run(main)
