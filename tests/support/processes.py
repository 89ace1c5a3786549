"""Finds the processes that a test has started, so that it can see them go."""

import contextlib
from pathlib import Path


def _table():
    """Each living process as (id, start time), with its parent's id."""
    # A pattern with "/stat" would look into each folder, and raise if its process has just ended.
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            fields = (path / "stat").read_text().rpartition(")")[2].split()
            if fields[0] != "Z":
                yield (int(path.name), fields[19]), int(fields[1])


def descendants(pid):
    table, found, parents = list(_table()), set(), {pid}
    while children := {process for process, parent in table if parent in parents} - found:
        found |= children
        parents = {number for number, _ in children}
    return found


def alive(processes):
    return processes & {process for process, _ in _table()}


def names(processes):
    found = set()
    for pid, _ in processes:
        with contextlib.suppress(OSError):
            found.add(Path(f"/proc/{pid}/comm").read_text().strip())
    return found


def has_pending_signal(pid):
    """Two signals of one kind count as one until the first is delivered."""
    with contextlib.suppress(OSError):
        status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
        return "Z" not in status["State"] and int(status["ShdPnd"], 16) != 0
    return False
