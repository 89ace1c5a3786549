"""Tells a repair that removed a fault from one that went round it, by what is in force on the devices."""

import json
import re
from collections import defaultdict
from collections.abc import Collection

from netgauntlet.core import Json
from scenarios.labs.inside.settings import LEARNED
from scenarios.measure.inventory import Inventory

Lines = dict[tuple[str, str], set[str]]  # by device and aspect
# What these lose can come back in other words. It shows in the learned routes and in the flows.
BY_EFFECT = {"configuration", "programs", "sysctls", "links", "queues", "filters", "files"}
HALVES = {"configuration", "sysctls", "filters"}  # where the settings of a fault that `has_halves` are
UNDESIGNED = "persistent_keepalive"  # no design states it, so a peer that is back need not have it


class Footprint:
    """How the faults made the lab differ from the healthy one."""

    def __init__(
        self,
        healthy: Inventory,
        faulty: Inventory,
        mended_on: set[str],
        unsteady: Collection[str] = (),
        tried: Inventory | None = None,
    ) -> None:
        """`mended_on` are the devices that the repair touches. Elsewhere, only what routers have learned counts.

        The routes to `unsteady` prefixes differ through no fault. Nor do the settings that devices have in `tried`.
        """
        before, after = lines_in(healthy), lines_in(faulty)
        before |= {key: lines for key, lines in lines_in(tried or {}).items() if key[1] != "learned"}
        for lines in (
            lines for side in (before, after) for key, lines in side.items() if key[1] == "learned"
        ):
            lines -= {line for line in lines if line.split()[0] in unsteady}
        keys = [key for key in before.keys() | after.keys() if key[0] in mended_on or key[1] == "learned"]
        self._added = {key: lines for key in keys if (lines := after[key] - before[key])}
        self._lost = {
            key: {line for line in before[key] - after[key] if not line.startswith(UNDESIGNED)}
            for key in keys
            if key[1] not in BY_EFFECT
        }
        for name in mended_on:  # a rule for an outlet that does not exist translates nothing
            if self._lost.get((name, "translation")):
                self._added.pop((name, "translation"), None)

    def is_gone(self, now: Inventory) -> bool:
        """What was lost is back. Of what was added in one place, such as a mode and its key, a part has to go."""
        lines = lines_in(now)
        back = all(lost <= lines[key] for key, lost in self._lost.items())
        return back and not any(added <= lines[key] for key, added in self._added.items())

    def is_half_gone(self, now: Inventory) -> bool:
        """One of the added settings is out of force. An edit of a file, or a route that has moved, is not enough."""
        lines = lines_in(now)
        return any(key[1] in HALVES and not added <= lines[key] for key, added in self._added.items())


def alterations(before: Inventory, now: Inventory) -> list[str]:
    """Where the settings of the devices in `now` differ. A restart alters none."""
    old, new = lines_in({name: before[name] for name in now}), lines_in(now)
    keys = sorted(key for key in old.keys() | new.keys() if key[1] not in ("", "learned", "programs"))
    return [
        f"the {aspect} of {name} changed" for name, aspect in keys if old[name, aspect] != new[name, aspect]
    ]


def _without_drawn_mac(line: str) -> str:
    """A bridge or a tunnel gets another each time that it is made."""
    name, _, *rest = link = json.loads(line)
    return json.dumps([name, *rest]) if link[-1] else line


def lines_in(inventory: Inventory) -> Lines:
    found: Lines = defaultdict(set)
    for name, listing in inventory.items():
        for aspect, lines in listing["lines"].items():
            found[name, aspect] = set(map(_without_drawn_mac, lines) if aspect == "links" else lines)
        for route in listing.get("routes", []):
            aspect, line = _route(route)
            found[name, aspect].add(line)
        for rule in listing["ruleset"].splitlines():
            if re.search(r"\b(masquerade|snat)\b", rule):
                found[name, "translation"].add(" ".join(re.findall(r'oif(?:name)? "(\S+)"', rule)))
            elif re.search(r"\b(drop|reject)\b", rule):
                found[name, "filters"].add(rule.strip())
        found[name, "switching"] = {
            re.sub(r".*priority=\d+", "", one) for one in listing["switching"].splitlines()
        }
    return found


def _route(route: Json) -> tuple[str, str]:
    """Without what two operators would write differently: its metric, and the tool that it was typed into."""
    protocol = route.get("protocol", "boot")
    if protocol == "kernel":
        return "", ""  # it follows from the addresses
    if protocol in LEARNED - {"196"}:  # FRR's static routes
        return "learned", f"{route['dst']} {protocol}"
    return "routes", f"{route.get('type', 'unicast')} {route['dst']} {route.get('gateway')}"
