"""Searches the lab's syslog and flow records, and words what is found."""

import re
import time
from collections.abc import Sequence
from typing import Literal, get_args

from netgauntlet.core import Output
from scenarios.labs.inside import logbook, netflow
from scenarios.labs.lab import Lab
from scenarios.network import Port
from scenarios.problems.actions import Misuse
from scenarios.problems.desk.pages import clock, fitting, words

Severity = Literal["emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"]
SEVERITIES = get_args(Severity)
MOST_LINES, MOST_FLOWS = 50, 40
# nfdump's language reads a file after `@include`, and takes regular expressions in quotes.
NOT_IN_A_FILTER = re.compile(r"[^A-Za-z0-9 .:/()\[\],<>=!&|-]")
FILTER_EXAMPLE = "such as `host 10.1.2.3 and port 443`, `src net 10.1.0.0/16` or `proto udp`"


def syslog(
    lab: Lab,
    names: list[str],
    query: str,
    severity: Severity,
    span: list[float],
    ours: list[list[float]],
) -> Output:
    wanted, unwanted = words(query)
    found = lab.ask(
        logbook.search,
        names=names,
        wanted=wanted,
        unwanted=unwanted,
        severity=SEVERITIES.index(severity),
        span=span,
        ours=ours,
        most=MOST_LINES,
    )
    rows = [
        {**line, "time": clock(line["time"]), "severity": SEVERITIES[line["severity"]]}
        for line in found["lines"]
    ]
    lines = [
        "{time} {device} {program} {severity}: {message}".format(**row)
        + (f" [{row['times']} times]" if row["times"] != 1 else "")
        for row in rows
    ]
    first = len(lines) - fitting(reversed(lines), MOST_LINES)
    notes = [] if lines else ["No line matches."]
    if len(lines) - first < found["matched"]:
        sources = ", ".join(f"{source} {count}" for source, count in found["sources"].items())
        notes.append(
            f"[The newest {len(lines) - first} of {found['matched']} lines. Most are from: {sources}. "
            "Narrow it with words, -words, `device` or `severity`, or go back with `before_seconds`.]"
        )
    if found["overflowed"]:
        notes.append(
            f"[So much was logged that the oldest lines may be gone for: {', '.join(found['overflowed'])}.]"
        )
    text = "\n".join([f"It is {clock(time.time())} UTC.", *lines[first:], *notes])
    return Output(text, {"lines": rows[first:], "matched": found["matched"]})


def flows(
    lab: Lab, metered: Sequence[Port], chosen: Sequence[Port], query: str, seconds: float, by: str
) -> Output:
    query = " ".join(query.split()) or "any"
    if stray := NOT_IN_A_FILTER.search(query):
        raise Misuse(f"a flow filter cannot hold {stray[0]!r}. It is in nfdump's language, {FILTER_EXAMPLE}")
    tags = " or ".join(f"src vlan {metered.index(port) + 1}" for port in chosen)
    expression = f"({query}) and ({tags})" if len(chosen) < len(metered) else f"({query})"
    found = lab.ask(netflow.search, expression=expression, seconds=seconds, by=by, most=MOST_FLOWS)
    if found["error"]:
        raise Misuse(
            f"nfdump says: {found['error']}. A filter names addresses, not devices, {FILTER_EXAMPLE}"
        )
    rows, lines = [], []
    for row in found["rows"]:
        port = metered[row["wire"]]
        rows.append(port._asdict() | {key: value for key, value in row.items() if key != "wire"})
        ends = (
            f"{_end(row['source'], row['source_port'])} > {_end(row['destination'], row['destination_port'])}"
        )
        what = "" if by == "interface" else f" {row['protocol']} {ends}"
        flags = f" flags {row['flags']}" if row["flags"] else ""
        lines.append(
            f"out of {port}{what} dscp {row['dscp']}{flags}: {row['packets']} packets, {row['bytes']} bytes"
        )
    if not rows:
        lines.append("No flow matches. Records come up to 10 s late.")
    if len(rows) < found["matched"]:
        lines.append(
            f"[The largest {len(rows)} of {found['matched']}. Narrow it with `device`, `interface` or a filter, "
            f"{FILTER_EXAMPLE}.]"
        )
    if found["partial"]:
        lines.append(f"[Only the first {netflow.MOST_RECORDS} records were read. Ask for fewer `seconds`.]")
    return Output("\n".join(lines), {"flows": rows, "matched": found["matched"]})


def _end(address: str, port: int | None) -> str:
    return address if port is None else f"[{address}]:{port}" if ":" in address else f"{address}:{port}"
