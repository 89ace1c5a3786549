"""Helps to draw a production network: named devices, a workload, objectives, documents and harmless trouble."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from ipaddress import ip_network
from typing import Any

from scenarios.network import Device, Flow, Network
from scenarios.networks.builder import Builder, Nic, Node
from scenarios.networks.production import documents
from scenarios.networks.production.certificates import Authority
from scenarios.operations import Document, Drill, Oddity, Operations, Withheld

SETUP = "/etc/network/setup.sh"  # what a device does with ip, tc and sysctl as it boots
EF, AF41, CS1 = 46, 34, 8
SIZES = (0, 600, 4_000, 60_000)  # of the objects that a request may ask for


@dataclass(frozen=True)
class Service:
    """Something that users fetch from."""

    title: str  # as the objectives and the metrics call it
    fronts: tuple[Node, ...]  # any of them may take a connection
    address: str
    port: int = 443  # which alone has TLS
    name: str | None = None  # that users look up. Without one they use the address
    origins: tuple[Node, ...] = ()  # the stores that have the last word, if they are not the fronts


class Estate(Builder):
    def __init__(self, name: str, size: str, seed: int) -> None:
        super().__init__(name, size, seed)
        self.authority = Authority(f"{name}/{size}/{seed}")
        self.owners: dict[str, str] = {}
        self.drills: list[Drill] = []
        self.contingencies: list[Drill] = []
        self.unsteady: list[str] = []
        self.withheld: list[Withheld] = []
        self.documents: list[Document] = []
        self.oddities: list[Oddity] = []
        self.worn: dict[tuple[str, str], dict[str, Any]] = {}

    def device(self, name: str, role: str, about: str, owner: str | None = None) -> Node:
        """`about` is its line in the inventory. One with an `owner` is another party's, and takes no login."""
        node = self.nodes[name] = Node(name, role, design={"about": about})
        if owner:
            node.design["owner"] = self.owners[name] = owner
        return node

    def join(self, a: Node, b: Node, *subnets: str, mbit: float = 100) -> list[Nic]:
        """A link on the first two hosts of each subnet."""
        nics = self.wire(a, b, mbit=mbit)
        for subnet in map(ip_network, subnets):
            for nic, address in zip(nics, subnet.hosts(), strict=False):
                nic.addresses.append(f"{address}/{subnet.prefixlen}")
        return nics

    def far(self, nic: Nic) -> Nic:
        return next(end for nics in self.links.values() if nic in nics for end in nics if end is not nic)

    def towards(self, node: Node, others: list[Node]) -> list[Nic]:
        return [nic for nic in node.nics if self.far(nic).node in others]

    def seat_beside(self, neighbour: Node, node: Node, number: int) -> None:
        """Puts a machine on the wire and in the subnet of another, with the subnet's nth address."""
        other = neighbour.nics[0]
        subnet, mac = ip_network(other.addresses[0], strict=False), "02:" + self.rng.randbytes(5).hex(":")
        node.nics.append(Nic(node, "eth0", other.link, mac, [f"{subnet[number]}/{subnet.prefixlen}"]))
        node.gateway = neighbour.gateway
        next(nics for nics in self.links.values() if other in nics).append(node.nics[0])

    def loopback(self, node: Node, *addresses: str) -> None:
        node.startup += [f"ip address add {address} dev lo" for address in addresses]
        node.design.setdefault("loopback", []).extend(addresses)

    def ping(self, source: Node, target: Node, service: str, dscp: int = 0, address: str = "") -> None:
        """A marked flow is voice or video: it has to keep its mark both ways, and its latency."""
        self._add(Flow(source.name, target.name, address or target.ip, service=service, dscp=dscp))

    def fetch(self, source: Node, service: Service, size: int = 600, dscp: int = 0) -> None:
        """Short connections, each from a port of its own."""
        self._use(source, service, "web", size=size, dscp=dscp)

    def hold(self, source: Node, service: Service, connections: int = 1) -> None:
        """Long connections, which are idle between keepalives."""
        self._use(source, service, "session", connections=connections)

    def job(self, source: Node, service: Service, size: int) -> None:
        """A download in each cycle, in the lowest class. It should fill its link for about three seconds."""
        self._use(source, service, "job", size=size, dscp=CS1)

    def closed(self, source: Node, target: Node, port: int | None = None, address: str = "") -> None:
        """Ping, or a TCP port that listens, that must stay closed. Rejecting is quicker to prove than dropping."""
        kind = "icmp" if port is None else "tcp"
        self._add(Flow(source.name, target.name, address or target.ip, kind, port, allowed=False))

    def drill(self, name: str, nics: Iterable[Nic], seconds: float = Drill.seconds) -> None:
        self.drills.append(_drill(name, nics, seconds))

    def can_lose(
        self, devices: Iterable[Node], cables: Iterable[Nic], seconds: float = Drill.seconds
    ) -> None:
        """Any one of them at a time. A cable is given by one of its ends."""
        cuts = {node.name: node.nics for node in devices}
        cuts |= {f"the cable on {nic.node.name}:{nic.name}": [nic] for nic in cables}
        self.contingencies += [_drill(f"the loss of {what}", nics, seconds) for what, nics in cuts.items()]

    def document(self, title: str, paragraphs: Sequence[str]) -> None:
        self.documents.append(Document(title, "\n".join(paragraphs)))

    def oddity(self, node: Node, what: str) -> None:
        """Takes note of harmless trouble that the generator has made."""
        self.oddities.append(Oddity(node.name, what))

    def wear(self, nic: Nic, **impairment: Any) -> None:
        """Makes a cable bad in the healthy lab. No objective may depend on it."""
        self.worn[nic.node.name, nic.name] = impairment
        self.oddity(nic.node, f"the cable on {nic.name} is bad")

    def finish(self, summary: str, features: set[str], **more: Any) -> Network:
        """`more` sets other fields of the Network."""
        for node in self.with_role("host", "server"):
            node.files[documents.TRUST] = self.authority.certificate
        more = {"patience_seconds": 60, "quiet_seconds": 0.3} | more
        network = self.build(summary, {*features, "production"}, **more)
        operations = Operations(
            tuple(self.drills),
            tuple(self.withheld),
            oddities=tuple(self.oddities),
            worn=dict(self.worn),
            contingencies=tuple(self.contingencies),
            unsteady=tuple(self.unsteady),
        )
        written = (*documents.standard(network, operations), *self.documents)
        return replace(
            network, needs=network.needs | {"desk"}, operations=replace(operations, documents=written)
        )

    def _use(self, source: Node, service: Service, kind: str, **more: Any) -> None:
        first, *others = (node.name for node in service.fronts)
        more |= {"stand_ins": tuple(others), "origins": tuple(node.name for node in service.origins)}
        more |= {"name": service.name, "service": service.title}
        self._add(Flow(source.name, first, service.address, kind, service.port, **more))

    def _add(self, flow: Flow) -> None:
        if flow not in self.flows:
            self.flows.append(flow)

    def _slow_some_hosts(self) -> bool:
        """A production network's generator sets every speed itself."""
        for link, nics in self.links.items():
            for nic in nics if link.mbit != 100 else []:
                nic.design["mbit"] = link.mbit
        return False

    def _device(self, node: Node) -> Device:
        """Unlike a textbook lab's, all that it does at boot is in files that an operator can read and edit."""
        device = super()._device(node)
        lines = device.startup.splitlines()
        # A lease has to come before the routes that use it.
        starts = [
            line for line in lines if line.startswith(("systemctl ", "nft -f ")) and "dhclient" not in line
        ]
        setup = [f"sysctl -qw {name}={value!r}".replace("'", '"') for name, value in node.sysctls.items()]
        setup += [line for line in lines if line not in starts and "dhclient" not in line]
        leases = [line for line in lines if "dhclient" in line]
        files = {**device.files, SETUP: "\n".join(["#!/bin/bash", *setup, ""])}
        for path, text in files.items():
            if path.startswith("/etc/frr/") and isinstance(text, str):
                files[path] = text.replace("informational\n", "informational\nlog syslog informational\n", 1)
        return replace(
            device,
            startup="\n".join([*leases, f"bash {SETUP}", *starts, ""]),
            files=files,
            sysctls={},
            owner=self.owners.get(node.name),
        )


def _drill(name: str, nics: Iterable[Nic], seconds: float) -> Drill:
    return Drill(name, tuple((nic.node.name, nic.name) for nic in nics), seconds)
