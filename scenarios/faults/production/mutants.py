"""The lines of a network's own configuration that traffic may depend on, and plausible edits to each."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from ipaddress import IPv4Network, ip_address, ip_network
from random import Random

from scenarios.faults import texts
from scenarios.faults.base import Change, Site
from scenarios.faults.edits import saved
from scenarios.faults.places import hops, legs
from scenarios.faults.production.base import own
from scenarios.faults.steps import Run, Vtysh, run, vtysh
from scenarios.measure.facts import Facts
from scenarios.network import Port
from scenarios.networks import firewall

Addresses = Mapping[str, set[str]]  # by device
DAEMONS = ("bgpd", "ospfd", "staticd")
# FRR takes these back cleanly. Denying a neighbour's AS or group would drop all else about it.
ADDRESSED = re.compile(r" *(ip prefix-list|ip route|network|aggregate-address|area \S+ range) ")
FILTERING = re.compile(r"\b(accept|snat|dnat)\b|!=")
PREFIX = re.compile(r"\d+(?:\.\d+){3}(?:/\d+)?")
# Lines that name no address, each with the part that another line of the same device may lend it.
TAGGED = re.compile(r"(bgp community-list standard \S+ seq \d+ permit | set community )(\d+:\d+)(.*)")
MATCHING = re.compile(r"( match community | match ip address prefix-list )(\S+)()")


def sites(facts: Facts, passing: Addresses) -> list[Site]:
    """On the devices in `passing`: the lines that name one of their addresses, and those that tag or match routes."""
    return [
        Site(name, variant=f"{path} {at}")
        for name, path, lines in _files(facts)
        if (addresses := passing.get(name))
        for at, line in enumerate(lines)
        if (
            _is_policy(lines, at)
            or (
                (ADDRESSED.match(line) if texts.is_frr(path) else FILTERING.search(line))
                and any(_names(line, address) for address in addresses)
                and not (facts[name].role == "router" and "chain input {" in texts.headings(lines, at))
            )
        )
    ]


def names_an_address(facts: Facts, site: Site) -> bool:
    _, lines, at = _place(facts, site)
    return bool(PREFIX.search(lines[at]))


def change(facts: Facts, site: Site, rng: Random) -> Change:
    path, right, at = _place(facts, site)
    line = right[at]
    if PREFIX.search(line):
        others = [*_readdressed(facts, line, rng)[:2], *_narrowed(line, rng)]
        edits = [(1, []), *((1, [other]) for other in others)]
    else:
        edits = [(1, [other]) for other in _lent(right, line)] or [(1, [])]
    if re.search(r"\b(drop|reject)\b", right[at + 1]) and not texts.is_frr(path):
        edits.append((2, [right[at + 1], line]))
    count, lines = rng.choice(edits)
    wrong = [*right[:at], *lines, *right[at + count :]]
    return Change([_step(site.device, path, right, wrong)], [_step(site.device, path, wrong, right)])


@lru_cache(maxsize=2)
def passing(facts: Facts) -> Addresses:
    """For each device, both ends of each flow that may pass it."""
    return by_device(_uses(facts, lambda *way: (port for _, port in hops(facts, *way))))


def unavoidable(facts: Facts) -> set[tuple[Port, str]]:
    """Each port, with both ends of each flow that has to pass it."""
    return set(_uses(facts, facts.crossed))


def _uses(facts: Facts, ports: Callable[[str, str], Iterable[Port]]) -> Iterator[tuple[Port, str]]:
    for flow in facts.flows:
        ways = legs(facts, flow)
        yield from ((port, address) for way in ways for port in ports(*way) for _, address in ways)


def by_device(uses: Iterable[tuple[Port, str]]) -> Addresses:
    found: dict[str, set[str]] = defaultdict(set)
    for port, address in uses:
        found[port.device].add(address)
    return found


def _place(facts: Facts, site: Site) -> tuple[str, list[str], int]:
    path, number = site.variant.split()
    return path, next(lines for *key, lines in _files(facts) if key == [site.device, path]), int(number)


@lru_cache(maxsize=2)
def _files(facts: Facts) -> list[tuple[str, str, list[str]]]:
    return [one for device in own(facts) for one in _files_of(facts, device.name)]


def _files_of(facts: Facts, name: str) -> Iterator[tuple[str, str, list[str]]]:
    yield name, firewall.PATH, saved(facts, name, firewall.PATH).splitlines()
    seen: set[str] = set()  # each daemon holds a copy of the lists
    for daemon in DAEMONS:
        text = facts[name].frr.get(daemon, "")
        lines = [line for line in text.splitlines() if line[:1] == " " or line not in seen]
        seen |= {line for line in lines if ADDRESSED.match(line)}
        yield name, f"/etc/frr/{daemon}.conf", [*lines, "!"]


def _is_policy(lines: list[str], at: int) -> bool:
    line = lines[at]
    return bool(TAGGED.match(line) or (MATCHING.match(line) and " permit " in texts.headings(lines, at)[0]))


def _names(line: str, address: str) -> bool:
    prefixes = (ip_network(text, strict=False) for text in PREFIX.findall(line))
    return any(prefix.prefixlen and ip_address(address) in prefix for prefix in prefixes)


def _readdressed(facts: Facts, line: str, rng: Random) -> list[str]:
    """The line with one of its addresses taken from the same place in a like line of this network."""
    values, shape = list(PREFIX.finditer(line)), texts.shape(line).split()[:2]
    like = [one for *_, lines in _files(facts) for one in lines if texts.shape(one).split()[:2] == shape]
    found = [
        (value[0], other, line[: value.start()] + other + line[value.end() :])
        for one in like
        for value, other in zip(values, PREFIX.findall(one), strict=False)
        if other not in line and ("/" in other) == ("/" in value[0])
    ]
    # One from another part of the address plan would be seen at a glance.
    near = {edited for old, new, edited in found if _outline(old) == _outline(new)}
    return rng.sample(sorted(near), len(near))


def _outline(prefix: str) -> tuple[str, str]:
    return prefix.partition(".")[0], prefix.partition("/")[2]


def _narrowed(line: str, rng: Random) -> list[str]:
    """The line with a prefix one bit longer, which keeps half of what it held."""
    blocks = [found for found in PREFIX.finditer(line) if re.search(r"/(1[6-9]|2\d)$", found[0])]
    if not blocks or re.match(r" *(network|ip route) ", line):
        return []
    found = rng.choice(blocks)
    half = next(IPv4Network(found[0], strict=False).subnets())
    longest = re.search(r" [lg]e (\d+)", line)
    fits = not longest or int(longest[1]) > half.prefixlen
    return [f"{line[: found.start()]}{half}{line[found.end() :]}"] if fits else []


def _lent(lines: list[str], line: str) -> list[str]:
    pattern = TAGGED if TAGGED.match(line) else MATCHING
    (start, value, end), kind = pattern.findall(line)[0], line.split()[:2]
    like = [one for one in lines if pattern.match(one) and (pattern is TAGGED or one.split()[:2] == kind)]
    # FRR drops a value that a community list has already, and taking it back would remove the first one.
    same_list = [one for one in like if " seq " in line and one.startswith(line.partition(" seq ")[0] + " ")]
    taken = {value, *(pattern.findall(one)[0][1] for one in same_list)}
    return [start + other + end for other in sorted({pattern.findall(one)[0][1] for one in like} - taken)]


def _step(device: str, path: str, old: list[str], new: list[str]) -> Run | Vtysh:
    (call,) = texts.calls(device, path, new, old)
    if call.tool == "exec":
        return run(device, call.arguments["command"], saved=False)
    return vtysh(device, *call.arguments["commands"][1:-1])
