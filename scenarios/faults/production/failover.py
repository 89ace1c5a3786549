"""What the faults of redundancy have to know: VRRP instances, spanning trees and BFD sessions."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import networkx

from scenarios.faults.base import Change
from scenarios.faults.edits import saved
from scenarios.faults.production.base import in_frr, in_setup, own
from scenarios.faults.routing import setting
from scenarios.measure.facts import DeviceFacts, Facts
from scenarios.network import Port
from scenarios.networks import firewall
from scenarios.networks.production.enterprise.vrrp import KEEPALIVED
from scenarios.operations import CYCLE_SECONDS

PRIORITY_STEP = 4096  # of a bridge
TREE_SECONDS = 8  # for a better root's ports to forward
BFD_PROFILE = "ip ospf bfd profile"


@dataclass(frozen=True)
class Instance:
    """One device's side of a VRRP group."""

    device: str
    text: str
    address: str  # the first that it shares
    master: bool

    def value(self, keyword: str) -> str:
        return re.findall(rf"(?m)^\s+{keyword} (\S+)", self.text)[0]


def vrrp_pairs(facts: Facts) -> list[tuple[Instance, Instance]]:
    """The master and the standby of each group that has one of each."""
    found = []
    for device in own(facts):
        for text in re.findall(r"(?ms)^vrrp_instance .*?^}\n", saved(facts, device.name, KEEPALIVED)):
            address = re.findall(r"virtual_ipaddress \{\s+([^\s/]+)", text)[0]
            found.append(Instance(device.name, text, address, address in device.held))
    return [(a, b) for a in found for b in found if a.address == b.address and a.master and not b.master]


def is_stateful(facts: Facts, device: str) -> bool:
    return "ct state invalid" in saved(facts, device, firewall.PATH)


def drilled(facts: Facts, device: str) -> list[set[str]]:
    """For each drill that touches the device, the interfaces that it loses."""
    drills = facts.network.operations.drills if facts.network.operations else ()
    return [lost for drill in drills if (lost := {port for name, port in drill.cut if name == device})]


def bridge_priorities(facts: Facts) -> dict[str, int]:
    """Of each device that runs spanning tree."""
    bridges = {
        one.name: one.links.get("br0", {}).get("linkinfo", {}).get("info_data", {}) for one in own(facts)
    }
    return {name: bridge["priority"] for name, bridge in bridges.items() if bridge.get("stp_state")}


def starves_a_job(facts: Facts, changed: Mapping[str, int]) -> bool:
    """Whether the tree, with these priorities, takes a job over a link that cannot carry it in a cycle."""
    tree = _tree(facts, bridge_priorities(facts) | dict(changed))
    for flow in (flow for flow in facts.flows if flow.kind == "job"):
        ends = [facts.network.far_end(Port(name, "eth0")) for name in (flow.source, flow.target)]
        switches = [end.device for end in ends if end and end.device in tree]
        if len(switches) == 2 and networkx.has_path(tree, *switches):
            hops = networkx.utils.pairwise(networkx.shortest_path(tree, *switches))
            if any(flow.size * 8e-6 / tree.edges[hop]["mbit"] > CYCLE_SECONDS for hop in hops):
                return True
    return False


def _tree(facts: Facts, priorities: Mapping[str, int]) -> "networkx.Graph":
    """The links that forward: each bridge's cheapest towards its root, and on a tie that to the better bridge."""
    speeds = {link.name: link.mbit for link in facts.network.links}
    ids = {name: (priority, facts[name].links["br0"]["address"]) for name, priority in priorities.items()}
    towards, tree = networkx.DiGraph(), networkx.Graph()
    for port, link in facts.network.link_at.items():
        far = facts.network.far_end(port)
        if far and port.device in ids and far.device in ids:
            member = facts[port.device].links[port.interface].get("linkinfo", {}).get("info_slave_data")
            if member:
                towards.add_edge(port.device, far.device, cost=member["cost"], mbit=speeds[link])
    for names in networkx.weakly_connected_components(towards):
        root = min(names, key=ids.__getitem__)
        costs = networkx.shortest_path_length(towards, target=root, weight="cost")
        for name in names - {root}:
            *_, above = min((costs[far] + edge["cost"], ids[far], far) for far, edge in towards[name].items())
            tree.add_edge(name, above, mbit=towards[name][above]["mbit"])
    return tree


def set_priority(facts: Facts, device: str, priority: int) -> Change:
    """It waits for the new tree, or the pause in which ports do not forward would pass for the symptom."""
    right, wrong = (
        f"ip link set br0 type bridge priority {n}" for n in (bridge_priorities(facts)[device], priority)
    )
    return in_setup(facts, device, f"{right}\n", f"{wrong}\n", f"{wrong} && sleep {TREE_SECONDS}", right)


def fragile_sessions(facts: Facts) -> Iterator[tuple[Port, Port]]:
    """The links without a way round, on which BFD's quickest profile is more than the policers let in."""
    for port in facts.critical:
        far = facts.network.far_end(port)
        if far and port < far and all(_would_starve(facts, end) for end in (port, far)):
            yield port, far


def quicken(facts: Facts, port: Port) -> Change:
    router, heading = facts[port.device], f"interface {port.interface}"
    right = setting(router.section("ospfd", heading), BFD_PROFILE)
    assert right
    return in_frr(port.device, [heading], [f"{BFD_PROFILE} {min(_profiles(router))[1]}"], [right])


def _would_starve(facts: Facts, port: Port) -> bool:
    router = facts[port.device]
    policer = rf"iifname {port.interface} udp dport 3784 limit rate over (\d+)/second"
    limit = re.search(policer, saved(facts, port.device, firewall.PATH))
    now = setting(router.section("ospfd", f"interface {port.interface}"), BFD_PROFILE)
    if not (limit and now and (profiles := _profiles(router))):
        return False
    milliseconds, name = min(profiles)
    return milliseconds < 1000 / int(limit[1]) and now.split()[-1] != name


def _profiles(router: DeviceFacts) -> list[tuple[int, str]]:
    """Each with the milliseconds of silence that end a session. FRR does not print its defaults."""
    found = []
    for name, body in re.findall(r"(?m)^ profile (\S+)\n((?:  .*\n)*)", router.frr.get("bfdd", "")):
        values = dict(re.findall(r"(\S+) (\d+)", body))
        found.append(
            (int(values.get("receive-interval", 300)) * int(values.get("detect-multiplier", 3)), name)
        )
    return found
