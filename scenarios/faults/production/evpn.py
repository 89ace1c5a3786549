"""Faults that part a tenant's hosts, while the fabric under them routes as before."""

import re
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from scenarios.faults.base import Change, Site
from scenarios.faults.edits import saved
from scenarios.faults.places import hops
from scenarios.faults.production.base import Fails, ProductionFault, add_setup, in_frr, in_setup
from scenarios.faults.routing import unique
from scenarios.faults.speaker import Speaker
from scenarios.measure.facts import Facts
from scenarios.network import Port
from scenarios.networks.production.estate import SETUP


class End(NamedTuple):
    """Where a tenant's host enters the tunnels."""

    leaf: str
    vni: int
    vtep: str


class EvpnFault(ProductionFault):
    family = "evpn"
    features = frozenset({"evpn"})
    symptom = Fails


def tunnels(facts: Facts) -> Iterator[tuple[End, End]]:
    """From where to where tenants' traffic goes, in both directions."""
    for flow in facts.flows:
        near, far = _end(facts, flow.source), _end(facts, flow.target)
        if near and far and near.leaf != far.leaf:
            yield from ((near, far), (far, near))


def _end(facts: Facts, host: str) -> End | None:
    port = facts.network.far_end(Port(host, "eth0"))
    links = facts[port.device].links if port else {}
    bridge = port and links[port.interface].get("master")
    for link in links.values():
        if port and bridge and link.get("master") == bridge and link["linkinfo"].get("info_kind") == "vxlan":
            return End(
                port.device, link["linkinfo"]["info_data"]["id"], link["linkinfo"]["info_data"]["local"]
            )
    return None


class EvpnRouteTarget(EvpnFault):
    """A leaf imports or exports a tenant's routes with a route target that the other leaves do not use."""

    name = "evpn_route_target"

    def sites(self, facts: Facts) -> list[Site]:
        return unique(Site(near.leaf, variant=str(near.vni)) for near, _ in tunnels(facts))

    def concerns(self, facts: Facts, site: Site) -> list[Port]:
        return [Port(site.device, f"vni{site.variant}")]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        leaf = facts[site.device]
        found = re.search(rf"route-target export (\d+):{site.variant}\n", leaf.frr["bgpd"])
        assert found
        words = f"route-target {rng.choice(['import', 'export'])} {found[1]}"
        right, wrong = (f"{words}:{int(site.variant) + off}" for off in (0, rng.choice([-10, 10])))
        under = [Speaker(leaf).heading, "address-family l2vpn evpn", f"vni {site.variant}"]
        return in_frr(site.device, under, [wrong, f"no {right}"], [right, f"no {wrong}"])


class EvpnDuplicateVtep(EvpnFault):
    """A leaf also holds another leaf's VTEP address, so no tunnel between the two works."""

    name = "evpn_duplicate_vtep"

    def sites(self, facts: Facts) -> list[Site]:
        return unique(Site(near.leaf, "lo", variant=far.vtep) for near, far in tunnels(facts))

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        add, delete = (f"ip address {verb} {site.variant}/32 dev lo" for verb in ("add", "del"))
        return add_setup(facts, site.device, add, delete)


class UnderlayMtu(EvpnFault):
    """One port of the fabric has an MTU that leaves no room for VXLAN's headers."""

    name = "underlay_mtu"

    def sites(self, facts: Facts) -> list[Site]:
        """The port that receives, since a sender would fragment."""
        return unique(
            Site.on_link(facts, port)
            for near, far in tunnels(facts)
            for _, port in hops(facts, near.leaf, far.vtep)
        )

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        found = re.search(rf"(ip link set {site.interface} mtu) \d+", saved(facts, site.device, SETUP))
        assert found
        wrong = f"{found[1]} 1500"
        return in_setup(facts, site.device, found[0], wrong, wrong, found[0])
