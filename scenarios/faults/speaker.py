"""Reads a router's BGP configuration: its neighbours, route maps and lists."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from netgauntlet.core import Json
from scenarios.faults.base import Change
from scenarios.faults.routing import Passage, edit, setting
from scenarios.measure.facts import DeviceFacts

FAMILY = "address-family ipv4 unicast"


@dataclass(frozen=True)
class Speaker:
    """A router's BGP process. A neighbour is what its configuration names: an address, an interface or a group."""

    router: DeviceFacts

    @property
    def heading(self) -> str:
        return setting(self.router.frr.get("bgpd", "").splitlines(), "router bgp") or ""

    @property
    def number(self) -> str:
        return self.heading.split()[2]

    @property
    def lines(self) -> list[str]:
        return self.router.section("bgpd", self.heading)

    @property
    def neighbours(self) -> set[str]:
        return {line.split()[1] for line in self.lines if line.startswith("neighbor ")}

    def value(self, neighbour: str, words: str, end: str = "") -> str | None:
        """The word that follows `neighbor NEIGHBOUR WORDS`, in the line that ends in `end`."""
        start = f"neighbor {neighbour} {words}"
        line = setting((line for line in self.lines if line.endswith(end)), start)
        return line and line.removeprefix(start).split()[0]

    def group(self, neighbour: str) -> str:
        """Its peer group, or else itself."""
        return self.value(neighbour, "peer-group") or neighbour

    def in_force(self, neighbour: str, words: str, end: str = "") -> str | None:
        """As `value`, or else its peer group's."""
        return self.value(neighbour, words, end) or self.value(self.group(neighbour), words, end)

    def neighbour(self, passage: Passage) -> str | None:
        """The one that stands for every next hop of the passage."""
        named = self.neighbours
        peers = {
            address if address in named else name for name, address in self.router.next_hops(passage.address)
        }
        groups = {
            self.value(peer, "peer-group") or self.value(peer, "interface peer-group") or peer
            for peer in peers
        }
        return min(groups) if len(groups) == 1 and peers <= named else None

    def external_paths(self, prefix: str) -> list[Json]:
        paths = self.router.bgp.get(prefix, [])
        return [path for path in paths if path.get("pathFrom") == "external" and path["path"]]

    def trusts(self, address: str, direction: str) -> bool:
        """Whether it has this neighbour, with no route map that picks among the routes going `in` or `out`."""
        if not (name := self.in_force(address, "route-map", f" {direction}")):
            return bool(self.in_force(address, "remote-as"))
        return any(one.action == "permit" and not one.word("match") for one in entries(self.router, name))

    def edit(self, wrong: Iterable[str], right: Iterable[str], *then: str, family: bool = False) -> Change:
        return edit(self.router.name, wrong, right, [self.heading, *([FAMILY] if family else [])], list(then))

    def clear(self, neighbour: str, how: str = "") -> str:
        group = "peer-group " if f"neighbor {neighbour} peer-group" in self.lines else ""
        return f"do clear bgp {group}{neighbour} {how}".strip()


@dataclass(frozen=True)
class Entry:
    """Of a route map."""

    name: str
    action: str
    number: int
    lines: tuple[str, ...]

    @property
    def heading(self) -> str:
        return f"route-map {self.name} {self.action} {self.number}"

    def word(self, start: str) -> str | None:
        """The word after `start`, in the line that begins with it."""
        return next(
            (line[len(start) :].split()[0] for line in self.lines if line.startswith(f"{start} ")), None
        )


def entries(router: DeviceFacts, name: str | None, daemon: str = "bgpd") -> list[Entry]:
    headings = re.findall(r"(?m)^(route-map (\S+) (permit|deny) (\d+))$", router.frr.get(daemon, ""))
    return [
        Entry(title, action, int(number), tuple(router.section(daemon, heading)))
        for heading, title, action, number in headings
        if title == name
    ]


def listed(router: DeviceFacts, start: str, daemon: str = "bgpd") -> list[str]:
    """The lines of a list, such as `ip prefix-list NAME`."""
    return [line for line in router.frr.get(daemon, "").splitlines() if line.startswith(f"{start} seq ")]
