"""Measures speed and memory side by side, and says whether each target is met.

usage: python -m flows.bench [out=DIR] [rows=A,B] [repeats=3]

Rows: episode command scale planning waiting overhead memory

`episode` and `command` need a Docker engine, which tests/with-engine can provide. All rows take about
45 minutes, on a machine that does nothing else. The figures go to DIR/bench.json (default results/bench).
The exit status is 1 if a row falls short or cannot be measured.
"""

import json
import os
import platform
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import netgauntlet
from flows.cli import run, unknown, wants_help
from netgauntlet.core import BadInput, Error, Json

if TYPE_CHECKING:
    from flows.measures import Row

ROWS = ("episode", "command", "scale", "planning", "waiting", "overhead", "memory")


def main(argv: list[str]) -> int:
    if wants_help(argv, __doc__):
        return 0
    out, names, repeats = _arguments(argv)
    from analysis.store import write_atomically
    from flows.measures import labs, sweeps

    rows: dict[str, Json] = {}
    machine = {"cores": os.cpu_count(), "system": platform.platform(), "python": platform.python_version()}
    results = {"format": 1, "netgauntlet": netgauntlet.__version__, "machine": machine, "rows": rows}
    with tempfile.TemporaryDirectory() as state:
        os.environ["NETGAUNTLET_STATE"] = (
            state  # thousands of throwaway runs stay out of the user's Prefect UI
        )
        for name in names:
            try:
                row = getattr(labs if hasattr(labs, name) else sweeps, name)(repeats)
                rows[name] = asdict(row) | {"medians": row.medians, "ratio": row.ratio, "met": row.met}
                print(_line(row), flush=True)
            except Error as error:
                rows[name] = {"met": None, "error": str(error)}
                print(f"NOT MEASURED  {name}: {error}", flush=True)
            write_atomically(out / "bench.json", json.dumps(results, indent=1).encode())
    print(f"Figures: {out / 'bench.json'}")
    return 0 if all(row["met"] for row in rows.values()) else 1


def _arguments(argv: list[str]) -> tuple[Path, list[str], int]:
    given = {"out": "results/bench", "rows": ",".join(ROWS), "repeats": "3"}
    for key, _, value in (argument.partition("=") for argument in argv):
        if key not in given:
            raise unknown("key", key, given)
        given[key] = value
    for name in set(given["rows"].split(",")) - set(ROWS):
        raise unknown("row", name, ROWS)
    if not given["repeats"].isdecimal() or not int(given["repeats"]):
        raise BadInput(f"repeats takes a whole number from 1 up, not {given['repeats']!r}.")
    out = Path(given["out"]).expanduser()
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"Cannot write to {out}: {error.strerror}.") from None
    return out, given["rows"].split(","), int(given["repeats"])


def _line(row: "Row") -> str:
    sides = " against ".join(f"{side} {_figure(value)} {row.unit}" for side, value in row.medians.items())
    target = f"at least {row.at_least:g}×" if row.at_least else f"at most {row.at_most:g}×"
    also = "".join(f"; {name}: {_figure(value)}" for name, value in row.also.items())
    return f"{'met' if row.met else 'SHORT':14}{row.what}: {row.ratio:.2f}× ({target}); {sides}{also}"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


if __name__ == "__main__":
    run(main)
