"""The data centre while it is being drawn: its measures, its numbering and what has been built so far."""

from dataclasses import dataclass, field
from ipaddress import IPv4Network
from typing import NamedTuple

from scenarios.networks.builder import Nic, Node
from scenarios.networks.production.datacenter.styles import STYLES, Config, Style
from scenarios.networks.production.estate import Estate

PUBLIC = IPv4Network("198.51.100.0/24")
COMPANIES = ("alder", "birch", "cedar", "hazel", "larch", "maple", "rowan", "willow")


class Scale(NamedTuple):
    """A tuple holds the counts that the seed chooses from."""

    cores: tuple[int, ...]
    spines: tuple[tuple[int, ...], ...]  # for each pod
    leaves: tuple[tuple[int, ...], ...]
    applications: tuple[int, ...]  # behind each public service
    stores: int
    tenants: int
    tenant_hosts: int
    users: tuple[int, ...]
    builders: int


SCALES = {
    "s": Scale((2,), ((2,), (2, 2, 3)), ((2,), (2, 3)), (2,), 2, 2, 3, (2, 3), 1),
    "m": Scale((2, 3), ((2, 3),) * 3, ((3, 4),) * 3, (5, 6, 7), 4, 4, 4, (4, 5), 5),
    "l": Scale((4,), ((3, 4),) * 4, ((6, 7),) * 4, (12, 13, 14), 6, 8, 6, (8, 9), 10),
}


@dataclass
class Pod:
    number: int
    block: IPv4Network
    spines: list[Node] = field(default_factory=list)
    leaves: list[Node] = field(default_factory=list)


@dataclass
class Tenant:
    name: str
    vni: int
    hosts: list[Node] = field(default_factory=list)


class Hall(Estate):
    def __init__(self, size: str, seed: int) -> None:
        super().__init__("datacenter", size, seed)
        self.scale = SCALES[size]
        self.zone = f"{self.rng.choice(COMPANIES)}.test"
        self.mtu = self.rng.choice([9000, 9100, 9216])
        self.loopbacks, self.vteps = (IPv4Network(f"10.{self._site}.{n}.0/24") for n in (0, 1))
        self.transfers = IPv4Network(f"10.{self._site}.4.0/22")  # for the links between routers
        self.racks = IPv4Network(f"10.{self._site}.128.0/17")
        self.standby = IPv4Network(f"10.{self._site + 1}.0.0/22")
        self.anycast, self.dmz = self.rng.sample(list(PUBLIC.subnets(new_prefix=27)), 2)
        self.public_as, *self.transit_as = self.rng.sample(range(64496, 64512), 4)
        self.private_as = self.rng.sample(range(64600, 65400), 60)  # still free
        self.fabric_as = self.private_as.pop()  # the cores', and the first half of communities and targets
        self.styles = self.rng.sample(STYLES, len(STYLES))
        self.cores: list[Node] = []
        self.borders: list[Node] = []
        self.pods: list[Pod] = []
        self.rack: dict[Node, IPv4Network] = {}  # of each leaf
        self.tenants: list[Tenant] = []
        self.former_tenant = Tenant("", 0)
        self.configs: dict[Node, Config] = {}
        self._transfers = self.transfers.subnets(new_prefix=30)

    @property
    def leaves(self) -> list[Node]:
        return [leaf for pod in self.pods for leaf in pod.leaves]

    @property
    def spines(self) -> list[Node]:
        return [spine for pod in self.pods for spine in pod.spines]

    def router(self, name: str, about: str, number: int, style: Style) -> Node:
        """One of our own, with a loopback and a BGP process in AS `number`."""
        node = self.device(name, "router", f"{about}, AS {number}")
        address = str(self.loopbacks[len(self.configs) + 1])
        self.loopback(node, f"{address}/32")
        self.speak(node, number, address, style)
        return node

    def speak(self, node: Node, number: int, router_id: str, style: Style) -> Config:
        node.design |= {"as": number, "router_id": router_id}
        self.configs[node] = Config(node, style, self.far)
        return self.configs[node]

    def link(self, a: Node, b: Node, mbit: float = 100) -> list[Nic]:
        return self.join(a, b, str(next(self._transfers)), mbit=mbit)

    def plug(self, router: Node, host: Node, subnet: IPv4Network) -> None:
        """Gives the host a routed port of its own."""
        host.gateway = self.join(router, host, str(subnet))[0].ip

    def server_ports(self, router: Node) -> list[Nic]:
        return [nic for nic in router.nics if nic.addresses and self.far(nic).node.role != "router"]

    def target(self, vni: int) -> str:
        return f"{self.fabric_as}:{vni}"


def subnet_of(nic: Nic) -> IPv4Network:
    return IPv4Network(nic.addresses[0], strict=False)
