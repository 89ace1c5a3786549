"""A few read-only calls that lead from a report to its cause, each using only names that have been shown."""

import re

import networkx

from netgauntlet.core import Call
from scenarios.faults.base import Change, Site
from scenarios.faults.steps import Impair, Run
from scenarios.network import Network

MOST_CALLS = 12


def look_at(site: Site, change: Change) -> Call:
    """The call that shows the mistake itself."""
    step = next((step for step in reversed(change.apply) if _device(step) == site.device), change.apply[0])
    if isinstance(step, Impair) and step.impairment.mtu:  # the site names the neighbour
        return _exec(site.device, f"ping -nq -c 3 -i 0.2 -W 1 -s 1472 {site.variant} | grep -o '. received'")
    if isinstance(step, Impair):
        return _exec(step.port.device, f"ip -s link show {step.port.interface}")
    edits = [one.command for one in change.apply if isinstance(one, Run) and one.device == _device(step)]
    if paths := re.findall(r"/etc/[\w./-]+", " ".join(edits)):
        return _exec(_device(step), f"cat {paths[-1]}")
    if any(edit.startswith("systemctl stop ") for edit in edits):
        return _exec(_device(step), "ps -e -o comm= | sort -u")
    if edits:
        return _exec(_device(step), "ip -d address; ip route show table all; ip rule; nft -s list ruleset")
    return Call("vtysh", {"device": _device(step), "commands": ["show running-config"]})


def trail(network: Network, named: str, source: str, look: Call) -> list[Call]:
    """From what the report has `named` to the objective and its source, and on from there."""
    objective = Call("docs", {"query": named, "title": "Objectives"})
    return [Call("alerts"), objective, *along_cables(network, source, look)]


def along_cables(network: Network, source: str, look: Call) -> list[Call]:
    """Through the inventory, from `source` to the device that `look` is for."""
    graph = networkx.Graph()
    for ports in network.ends.values():
        graph.add_edges_from((a.device, b.device) for a in ports for b in ports if a.device < b.device)
    way = networkx.shortest_path(graph, source, look.arguments["device"])
    return [*(Call("docs", {"query": name, "title": "Inventory"}) for name in way[:-1]), look]


def _device(step: object) -> str:
    return step.port.device if isinstance(step, Impair) else getattr(step, "device", "")


def _exec(device: str, command: str) -> Call:
    return Call("exec", {"device": device, "command": command})
