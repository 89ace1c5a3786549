"""Looks through the devices for anything that would give an injected fault away."""

import re
from collections.abc import Iterator, Sequence

from scenarios.faults.incident import Injected
from scenarios.faults.steps import Impair, Run
from scenarios.labs.inside import traces
from scenarios.labs.lab import Lab
from scenarios.networks.production.estate import SETUP

# What daemons keep for themselves. Their own messages are fair evidence.
DAEMON_FOLDERS = ("/var/log/", "/var/lib/", "/var/cache/", "/var/tmp/frr/", "/run/")


def snapshot(lab: Lab, since: float, wired: Sequence[str] = ()) -> dict[str, traces.Traces]:
    return lab.ask(traces.snapshot, since=since, wired=list(wired))


def wired_devices(injected: Sequence[Injected]) -> list[str]:
    """The devices at either end of a damaged wire, but for one whose rules another party's fault has changed."""
    on_wires = [one for one in injected if all(isinstance(step, Impair) for step in one.change.apply)]
    changed = {one.site.device for one in injected if one.fault.family == "external"}
    return [device for one in on_wires for device, _ in one.site.places if device not in changed]


def find(
    healthy: dict[str, traces.Traces], faulty: dict[str, traces.Traces], injected: Sequence[Injected]
) -> Iterator[str]:
    """Compares the snapshots from before and after the injection."""
    names = [re.escape(one.fault.name) for one in injected]
    commands = [step.command for one in injected for step in one.change.apply if isinstance(step, Run)]
    naming = rf"\b({'|'.join([*names, 'netgauntlet'])})\b"
    telling = re.compile("|".join([naming, *map(re.escape, commands)]))
    # A line that a fault adds to the boot script, and also runs, is the mistake itself and no trace of ours.
    edits = [re.escape(command) for command in commands if SETUP in command]
    special = {SETUP: re.compile("|".join([naming, *edits]))} if edits else {}
    for device, after in faulty.items():
        before = healthy[device]
        found = _in_files(before["files"], after["files"], telling, special)
        yield from (f"{device}: {leak}" for leak in found)
        for process in after["processes"]:
            if process not in before["processes"] and (word := telling.search(process)):
                yield f"{device}: a process shows {word[0]!r}"
        if after["queues"] and after["queues"] != before["queues"]:
            yield f"{device}: its qdiscs or rules changed with a wire"


def _in_files(
    before: dict[str, traces.File],
    after: dict[str, traces.File],
    usual: re.Pattern[str],
    special: dict[str, re.Pattern[str]],
) -> Iterator[str]:
    edited = {path for path in before.keys() & after.keys() if before[path]["text"] != after[path]["text"]}
    configuration = {path for path in edited if not path.startswith(DAEMON_FOLDERS)}
    healthy_texts = {before[path]["text"]: path for path in configuration if before[path]["text"].strip()}
    for path, file in after.items():
        old, telling = before.get(path), special.get(path, usual)
        if file["text"] in healthy_texts:
            yield f"{path} is a healthy copy of {healthy_texts[file['text']]}"
        elif old is None and not path.startswith(DAEMON_FOLDERS):
            yield f"{path} appeared with the fault"
        elif path in configuration and old and file["time"] != old["time"]:
            yield f"the time of {path} shows that it was edited"
        known = set(telling.findall(old["text"])) if old else set()
        if (old is None and telling.search(path)) or set(telling.findall(file["text"])) - known:
            yield f"{path} names the fault, or holds the command that made it"
