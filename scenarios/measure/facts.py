"""What is learned from a healthy lab, for faults to choose their sites by."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from ipaddress import IPv4Interface, ip_address, ip_network
from random import Random

import networkx

from netgauntlet.core import Json
from scenarios.labs.inside import state
from scenarios.labs.lab import Lab
from scenarios.network import Flow, Network, Port

FRR_DAEMONS = ("zebra", "staticd", "ospfd", "ospf6d", "bgpd", "ripd", "ripngd", "isisd", "bfdd")
FULL_IP = "iproute2"  # among a device's programs, if its ip is not BusyBox's
LIST_PROGRAMS = (
    f'ip -V 2>&1 | grep -q iproute2 && echo {FULL_IP}; IFS=:; for folder in $PATH; do ls "$folder"; done'
)


@dataclass(frozen=True, eq=False)
class DeviceFacts:
    name: str
    role: str
    links: dict[str, Json]  # by interface, as `ip -json -details address` gives them
    routes: list[Json]  # the main table of both families, as `ip -json route` gives it
    programs: list[str]
    frr: dict[str, str]  # the running configuration of each daemon
    # Each prefix's paths, as `show ip bgp json` gives them.
    bgp: dict[str, list[Json]] = field(default_factory=dict)
    installed: frozenset[str] | None = None  # the programs of an image of the lab's own

    @cached_property
    def held(self) -> set[str]:
        """Every address that it has."""
        return {entry["local"] for link in self.links.values() for entry in link["addr_info"]}

    @cached_property
    def addresses(self) -> dict[str, IPv4Interface]:
        """The first IPv4 address of each interface that has one, apart from lo."""
        return {
            name: IPv4Interface(f"{entry['local']}/{entry['prefixlen']}")
            for name, link in self.links.items()
            for entry in reversed(link["addr_info"])
            if entry["family"] == "inet" and name != "lo"
        }

    @cached_property
    def gateway(self) -> str | None:
        defaults = (route.get("gateway", "") for route in self.routes if route["dst"] == "default")
        return next((gateway for gateway in defaults if "." in gateway), None)

    def section(self, daemon: str, heading: str) -> list[str]:
        """The lines under a heading of a daemon's configuration, such as `interface eth0`."""
        lines, inside = [], False
        for line in self.frr.get(daemon, "").splitlines():
            if not line.startswith(" "):
                inside = line == heading
            elif inside:
                lines.append(line.strip())
        return lines

    def route_to(self, address: str) -> Json:
        """The route that a packet for `address` matches. Empty if there is none."""
        target = ip_address(address)
        matches = []
        for route in self.routes:
            everything = "::/0" if "pref" in route else "0.0.0.0/0"  # only IPv6 routes have a preference
            prefix = ip_network(everything if route["dst"] == "default" else route["dst"])
            if target in prefix:
                matches.append((-prefix.prefixlen, route.get("metric", 0), route))
        return min(matches, key=lambda match: match[:2])[2] if matches else {}

    def next_hops(self, address: str) -> list[tuple[str, str]]:
        """Each (interface, neighbour's address) that a packet for `address` may leave by."""
        best = self.route_to(address)
        return [
            (hop["dev"], hop.get("gateway", address)) for hop in best.get("nexthops", [best]) if "dev" in hop
        ]


class Facts:
    def __init__(self, network: Network, devices: list[DeviceFacts]) -> None:
        self.network = network
        self.devices = devices
        self._by_name = {device.name: device for device in devices}
        self._crossed: dict[tuple[str, str], frozenset[Port]] = {}

    @classmethod
    def learn(cls, lab: Lab) -> "Facts":
        states = lab.ask(state.read)
        daemons = [
            (name, daemon) for name in states for daemon in FRR_DAEMONS if daemon in states[name]["programs"]
        ]
        configs: dict[str, dict[str, str]] = defaultdict(dict)
        texts = lab.ask(state.vty, requests=[(*key, ["write terminal"]) for key in daemons])
        for (name, daemon), text in zip(daemons, texts, strict=True):
            configs[name][daemon] = text or ""
        speakers = [name for name, daemon in daemons if daemon == "bgpd"]
        texts = lab.ask(state.vty, requests=[(name, "bgpd", ["show ip bgp json"]) for name in speakers])
        tables = {
            name: json.loads(text or "{}").get("routes", {})
            for name, text in zip(speakers, texts, strict=True)
        }
        devices = [
            DeviceFacts(
                device.name,
                device.role,
                {link["ifname"]: link for link in sorted(found["links"], key=lambda link: link["ifname"])},
                [route for route in found["routes"] if route.get("table", "main") == "main"],
                found["programs"],
                configs[device.name],
                tables.get(device.name, {}),
                frozenset(lab.run(device.name, LIST_PROGRAMS, 30, 1 << 20).output.split())
                if device.image
                else None,
            )
            for device in lab.network.devices
            if (found := states.get(device.name))
        ]
        return cls(lab.network, devices)

    def __getitem__(self, name: str) -> DeviceFacts:
        return self._by_name[name]

    @property
    def hosts(self) -> list[DeviceFacts]:
        return [device for device in self.devices if device.role in ("host", "server")]

    @property
    def routers(self) -> list[DeviceFacts]:
        return [device for device in self.devices if device.role == "router"]

    @cached_property
    def flows(self) -> list[Flow]:
        """The flows that work."""
        return [flow for flow in self.network.flows if flow.allowed]

    @cached_property
    def owners(self) -> dict[str, Port]:
        """Where each address is."""
        return {
            entry["local"]: Port(device.name, name)
            for device in self.devices
            for name, link in device.links.items()
            for entry in link["addr_info"]
            if entry["scope"] != "host"
        }

    def free_address(self, device: DeviceFacts, rng: Random) -> str:
        """An address that nothing holds, in the subnet of the device's gateway or else in its first."""
        return str(rng.choice(self.free_addresses(device)))

    def free_addresses(self, device: DeviceFacts) -> list[str]:
        subnets = [address.network for address in device.addresses.values()]
        subnets.sort(key=lambda subnet: not (device.gateway and ip_address(device.gateway) in subnet))
        pool = [
            str(subnet[n]) for subnet in subnets[:1] for n in range(1, min(subnet.num_addresses, 256) - 1)
        ]
        return [address for address in pool if address not in self.owners]

    @cached_property
    def carrying(self) -> dict[Port, list[Flow]]:
        """For each port, the flows that cross it, there or back, whichever way ECMP sends them."""
        flows: dict[Port, list[Flow]] = defaultdict(list)
        for flow in self.flows:
            ports = self.crossed(flow.source, flow.address)
            for interface, _ in self[flow.source].next_hops(flow.address)[:1]:
                if source := self[flow.source].addresses.get(interface):
                    ports |= self.crossed(flow.target, str(source.ip))
            for port in ports:
                flows[port].append(flow)
        return {port: flows[port] for port in sorted(flows)}

    @cached_property
    def critical(self) -> list[Port]:
        """The carrying ports that no other wire can stand in for."""
        cuts = {frozenset(edge) for edge in networkx.bridges(self.wiring)}
        return [port for port in self.carrying if frozenset((port, port.device)) in cuts]

    def crossed(self, device: str, address: str) -> frozenset[Port]:
        """The ports that every packet from `device` to `address` passes, as far as the routes tell."""
        key = device, address
        if key not in self._crossed:
            self._crossed[key] = frozenset()  # ends a routing loop
            arrived = address in self.owners and self.owners[address].device == device
            ways = (
                []
                if arrived
                else [self._way(device, address, *hop) for hop in self[device].next_hops(address)]
            )
            self._crossed[key] = frozenset.intersection(*ways) if ways else frozenset()
        return self._crossed[key]

    def _way(self, device: str, address: str, interface: str, neighbour: str) -> frozenset[Port]:
        start = Port(device, interface)
        end = self.owners.get(neighbour) or self.network.far_end(start)
        if end is None:
            return frozenset({start} & self.network.link_at.keys())
        nodes = self.between(start, end)
        return frozenset(node for node in nodes if isinstance(node, Port)) | self.crossed(end.device, address)

    def between(self, start: Port, end: Port) -> list[object]:
        """The nodes of `wiring` that a frame passes on its way from one interface to its neighbour."""
        # An interface with no wire, such as a bridge, stands for its device.
        ends = [port if port in self.wiring else port.device for port in (start, end)]
        switched = networkx.subgraph_view(self.wiring, filter_node=lambda n: n in ends or self._switches(n))
        try:
            return networkx.shortest_path(switched, *ends)
        except networkx.NetworkXNoPath:
            # A tunnel: only the wires at its mouths are known.
            mouths = {start, end} & self.network.link_at.keys()
            return [*mouths, *map(self.network.far_end, mouths)]

    def _switches(self, node: object) -> bool:
        """Whether frames pass this node of the graph. A port with an address is no part of a bridge."""
        if isinstance(node, Port):
            return node.interface not in self[node.device].addresses
        return not isinstance(node, str) or self[node].role == "switch"

    @cached_property
    def wiring(self) -> "networkx.Graph":
        """Each port, joined to its device and to its link."""
        graph = networkx.Graph()
        graph.add_nodes_from(self._by_name)
        for port, link in self.network.link_at.items():
            graph.add_edges_from([(port.device, port), (port, (link,))])
        return graph
