"""The configuration archive: a past drawn from the seed, and among it the changes that were really made."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import unified_diff
from random import Random

from netgauntlet.core import Json, Output
from scenarios.faults import texts
from scenarios.problems.actions import Misuse
from scenarios.problems.desk import reasons
from scenarios.problems.desk.pages import MOST_CHARACTERS, paged, words
from scenarios.problems.desk.past import Past, spare_copies
from scenarios.problems.desk.weave import NOW, Weave

Files = Mapping[str, Mapping[str, str]]  # by device and path
FEWEST, MOST = 50, 200
RECENT = 15  # so many changes fall in the last few days
RECENT_HOURS, OLDEST_HOURS = 72, 24 * 400
FATES = {"recent": 0.2, "old": 0.4, "unrecorded": 0.4}
UNRECORDED = math.inf  # as an age
PER_PAGE = 15
CONTEXT = 2  # lines of a diff
SAME_JOB = 0.02  # hours between the files of one change
# The files that share routing policy, the likeliest to use it first.
SHARERS = [
    f"/etc/frr/{name}.conf"
    for name in ("bgpd", "ospfd", "isisd", "ospf6d", "ripd", "staticd", "bfdd", "zebra")
]


@dataclass(frozen=True)
class Edit:
    """What was really done to one device. The seed draws what is None."""

    device: str
    before: Mapping[str, str]
    after: Mapping[str, str]
    reason: str | None = None
    hours: float | None = None  # ago


@dataclass(frozen=True)
class Entry:
    id: str
    date: str
    device: str
    team: str
    reason: str
    path: str
    diff: str
    old: list[str]
    new: list[str]
    real: bool  # never shown

    def __str__(self) -> str:
        return f"{self.id} {self.date} {self.device} ({self.team}): {self.reason}\n{self.diff}\n"

    def data(self) -> Json:
        undo = texts.calls(self.device, self.path, self.old, self.new)
        shown = ("id", "date", "device", "team", "reason", "path", "diff")
        return {key: getattr(self, key) for key in shown} | {"undo": [vars(call) for call in undo]}


def history(files: Files, edits: Sequence[Edit], key: str, now: datetime) -> list[Entry]:
    """Newest first. `files` are as they were before the `edits`."""
    rng = Random(f"archive/{key}")
    weaves = {(name, path): Weave(name, path, text) for name in files for path, text in files[name].items()}
    count = rng.randint(FEWEST, MOST - 10)
    made: dict[
        float, tuple[Weave, str | None, float]
    ] = {}  # by time, with its reason and the time of its job
    for number, edit in enumerate(edits):
        own = Random(f"archive/{key}/{number}/{edit.device}")
        fate = own.choices(*zip(*FATES.items(), strict=True))[0]
        if edit.hours is not None:
            hours = edit.hours
        else:
            hours = UNRECORDED if fate == "unrecorded" and not edit.reason else _age(own, fate == "recent")
        job = -hours - own.random() * SAME_JOB
        for at, path in enumerate(_changed(edit)):
            weave = weaves.setdefault((edit.device, path), Weave(edit.device, path, ""))
            time = NOW + 1 if hours == UNRECORDED else job - at * SAME_JOB
            weave.become(edit.after[path], time)
            if hours != UNRECORDED:
                made[time] = weave, edit.reason, job
    real = set(made)
    for name in files:
        spare_copies([weaves[name, path] for path in SHARERS if path in files[name]])
    _invent(made, [weave for weave in weaves.values() if weave.lines], count, rng)
    entries, number = [], rng.randrange(1000, 8000)
    jobs: dict[float, tuple[str, str]] = {}
    for time, (weave, reason, job) in sorted(made.items()):
        old, new = weave.before(time), weave.after(time)
        if diff := _diff(weave.path, old, new):
            touched = "\n".join(line for line in diff.splitlines() if line[0] != " ")
            mixed = len({other.path for other, _, its in made.values() if its == job}) > 1
            team, drawn = jobs.setdefault(job, reasons.draw("" if mixed else touched, rng))
            number += rng.randint(1, 6)
            date = f"{now + timedelta(hours=time):%Y-%m-%d %H:%M}"
            parts = weave.device, team, reason or drawn, weave.path, diff, old, new
            entries.append(Entry(f"CHG-{number}", date, *parts, real=time in real))
    return entries[::-1]


def answer(entries: Sequence[Entry], query: str, device: str | None, page: int) -> Output:
    wanted, unwanted = words(query)
    found = [
        entry
        for entry in entries
        if device in (None, entry.device)
        and all(word in str(entry).lower() for word in wanted)
        and not any(word in str(entry).lower() for word in unwanted)
    ]
    written = [str(entry) for entry in found]
    pages = paged(written, PER_PAGE)
    if page > len(pages):
        raise Misuse(f"the last page is {len(pages)}")
    shown = [_bounded(written[at]) for at in pages[page - 1]] or ["No change matches."]
    if page < len(pages):
        shown.append(
            f"[Page {page} of {len(pages)}, of {len(found)} changes. "
            "Ask for the next `page`, or narrow it with words or `device`.]"
        )
    data = {
        "changes": [found[at].data() for at in pages[page - 1]],
        "matched": len(found),
        "pages": len(pages),
    }
    return Output("\n".join(shown).rstrip(), data)


def _bounded(text: str) -> str:
    cut = "\n[The diff is cut here. The file on the device has the rest.]\n"
    return text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + cut


def _age(rng: Random, recent: bool) -> float:
    return rng.uniform(0.3, RECENT_HOURS) if recent else rng.uniform(RECENT_HOURS, OLDEST_HOURS)


def _invent(
    made: dict[float, tuple[Weave, str | None, float]], weaves: list[Weave], count: int, rng: Random
) -> None:
    past, sizes = Past(weaves, rng), [len(weave.lines) for weave in weaves]
    for number in range(count if weaves else 0):
        if len(made) >= count:
            return
        job = -_age(rng, number < RECENT)
        # A change whose age the world has set may be only minutes old, and should not be alone in that.
        job = max(job, max(made) * rng.random()) if number < 3 and made and max(made) > -2 else job
        for weave in rng.choices(weaves, sizes, k=60):
            if past.edit(weave, job):
                made[job] = weave, None, job
                if rng.random() < 0.2:  # in a second place too
                    any(past.edit(weave, job) for _ in range(5))
                others = [
                    one
                    for one in weaves
                    if one is not weave and (one.path == weave.path or one.device == weave.device)
                ]
                if others and rng.random() < 0.15:
                    other, time = rng.choice(others), job - SAME_JOB
                    if any(past.edit(other, time) for _ in range(5)):
                        made[time] = other, None, job
                break


def _changed(edit: Edit) -> list[str]:
    """vtysh gives a route map or a prefix list to every daemon. It is entered once, for the likeliest to use it."""
    paths = [path for path, text in edit.after.items() if text != edit.before.get(path, "")]
    daemons = [path for path in SHARERS if path in paths]
    both = {
        path: (set(edit.before.get(path, "").splitlines()), set(edit.after[path].splitlines()))
        for path in daemons
    }
    # A daemon that only gained a copy comes after one that had the list before.
    daemons.sort(key=lambda path: not _knew(*both[path]))
    for at, path in enumerate(daemons):
        moved = both[path][0] ^ both[path][1]
        if any(moved <= both[other][0] | both[other][1] for other in daemons[:at]):
            paths.remove(path)
    return paths


def _knew(old: set[str], new: set[str]) -> bool:
    names = {
        tuple(line.split()[: 2 if line.startswith("route-map") else 3])
        for line in old ^ new
        if line[:1] != " "
    }
    return all(any(tuple(line.split()[: len(name)]) == name for line in old) for name in names)


def _diff(path: str, old: list[str], new: list[str]) -> str:
    """Unified, and each hunk names the headings that it is under."""
    lines = list(unified_diff(old, new, f"a{path}", f"b{path}", n=CONTEXT, lineterm=""))
    for at, line in enumerate(lines):
        if hunk := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            skipped = next(n for n, text in enumerate(lines[at + 1 :]) if text[0] != " ")
            side, start = (old, hunk[1]) if lines[at + 1 + skipped][0] == "-" else (new, hunk[2])
            lines[at] = f"{line} {' > '.join(texts.headings(side, int(start) - 1 + skipped))}".rstrip()
    return "\n".join(lines)
