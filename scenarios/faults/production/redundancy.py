"""Faults in what is there to take over: VRRP, spanning tree, BFD and backup tunnels."""

import re
from random import Random

from scenarios.faults.base import Change, Site
from scenarios.faults.edits import rewrite, saved
from scenarios.faults.overlay import SYNC
from scenarios.faults.production import failover
from scenarios.faults.production.base import FailsAtTimes, FailsDrill, ProductionFault, in_service, own
from scenarios.measure.facts import Facts
from scenarios.network import Port
from scenarios.networks.overlay import WIREGUARD
from scenarios.networks.production.enterprise import vrrp, wan

TRACKING = re.compile(r"    track_interface \{\n\s+(\S+)\n    \}\n")


def _instance(facts: Facts, site: Site) -> failover.Instance:
    sides = (side for pair in failover.vrrp_pairs(facts) for side in pair)
    return next(side for side in sides if (side.device, side.address) == (site.device, site.variant))


class VrrpTwoMasters(ProductionFault):
    """Both routers of a VRRP pair are master, since they differ in the group's number or password.

    Plain routers get away with it. Firewalls do not: a connection that began on one is refused by the other.
    """

    name = "vrrp_two_masters"
    family = "redundancy"
    features = frozenset({"vrrp", "stateful_firewall"})
    symptom = FailsAtTimes
    patience_seconds = 45

    def sites(self, facts: Facts) -> list[Site]:
        return [
            Site(one.device, also=((other.device, None),), variant=one.address)
            for pair in failover.vrrp_pairs(facts)
            for one, other in (pair, pair[::-1])
            if failover.is_stateful(facts, one.device)
        ]

    def concerns(self, facts: Facts, site: Site) -> list[Port]:
        return [Port(name, _instance(facts, site).value("interface")) for name, _ in site.places]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        instance = _instance(facts, site)
        used = {int(master.value("virtual_router_id")) for master, _ in failover.vrrp_pairs(facts)}
        keyword, value = rng.choice(
            [
                ("auth_pass", rng.randbytes(4).hex()),
                ("virtual_router_id", str(rng.choice([n for n in range(10, 250) if n not in used]))),
            ]
        )
        right, wrong = (f"{keyword} {one}\n" for one in (instance.value(keyword), value))
        return in_service(facts, site.device, vrrp.KEEPALIVED, right, wrong, "keepalived")


class VrrpTrackingMissing(ProductionFault):
    """A VRRP master does not yield when its uplink fails.

    It tracks nothing, or the wrong interface, or loses too little priority.
    """

    name = "vrrp_tracking_missing"
    family = "redundancy"
    features = frozenset({"vrrp"})
    symptom = FailsDrill

    def sites(self, facts: Facts) -> list[Site]:
        """A router with an IGP would find another way up."""
        return [
            Site(master.device, variant=master.address)
            for master, _ in failover.vrrp_pairs(facts)
            for uplink in TRACKING.findall(master.text)
            if {uplink} in failover.drilled(facts, master.device) and "ospfd" not in facts[master.device].frr
        ]

    def concerns(self, facts: Facts, site: Site) -> list[Port]:
        instance = _instance(facts, site)
        return [
            Port(site.device, name)
            for name in (*TRACKING.findall(instance.text), instance.value("interface"))
        ]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        instance = _instance(facts, site)
        found = TRACKING.search(instance.text)
        assert found
        right, uplink = found[0], found[1]
        others = (instance.value("interface"), f"{uplink} weight {vrrp.UPLINK_WEIGHT}")
        wrong = rng.choice(["", *(right.replace(uplink, other) for other in others)])
        return in_service(facts, site.device, vrrp.KEEPALIVED, right, wrong, "keepalived")


class StpWrongRoot(ProductionFault):
    """An access switch has the best bridge priority, so the spanning tree sends traffic over its slow uplinks."""

    name = "stp_wrong_root"
    family = "redundancy"
    features = frozenset({"stp"})
    symptom = FailsAtTimes
    patience_seconds = 30

    def sites(self, facts: Facts) -> list[Site]:
        return [
            Site(name)
            for name in failover.bridge_priorities(facts)
            if failover.starves_a_job(facts, {name: 0})
        ]

    def concerns(self, facts: Facts, site: Site) -> list[Port]:
        return [Port(site.device, "br0")]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        steps = range(0, failover.bridge_priorities(facts)[site.device], failover.PRIORITY_STEP)
        enough = max(value for value in steps if failover.starves_a_job(facts, {site.device: value}))
        return failover.set_priority(facts, site.device, enough)


class BfdFlaps(ProductionFault):
    """A link's BFD timers are quicker than its routers' control-plane policers allow, so its adjacency flaps."""

    name = "bfd_flaps"
    family = "redundancy"
    has_halves = True
    features = frozenset({"bfd", "ospf"})
    symptom = FailsAtTimes

    def sites(self, facts: Facts) -> list[Site]:
        return [Site.on_link(facts, port) for port, _ in failover.fragile_sessions(facts)]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        near, far = (failover.quicken(facts, Port(name, port or "")) for name, port in site.places)
        return Change([*near.apply, *far.apply], [*near.repair, *far.repair])


class TunnelStaleKey(ProductionFault):
    """One end of a backup WireGuard tunnel has a public key for its peer that the peer no longer uses."""

    name = "tunnel_stale_key"
    family = "redundancy"
    features = frozenset({"wireguard"})
    symptom = FailsDrill

    def sites(self, facts: Facts) -> list[Site]:
        """Either end of each tunnel that a site is not using, and that a drill will put it on."""
        waiting = {
            device.name
            for device in own(facts)
            if re.search(r"(?m)^ip route 0.0.0.0/0 wg0 \d+$", device.frr.get("staticd", ""))
            and any(
                device.route_to("0.0.0.0").get("dev") in lost for lost in failover.drilled(facts, device.name)
            )
        }
        return [
            Site(device.name, also=((peer, None),), variant=peer)
            for device in own(facts)
            for peer in self._keys(facts, device.name)
            if waiting & {device.name, peer}
        ]

    def concerns(self, facts: Facts, site: Site) -> list[Port]:
        return [Port(name, "wg0") for name, _ in site.places]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        right = self._keys(facts, site.device)[site.variant]
        return rewrite(facts, site.device, WIREGUARD, right, wan.keys(rng)[1], SYNC)

    def _keys(self, facts: Facts, device: str) -> dict[str, str]:
        peers = re.findall(r"PublicKey = (\S+)\nEndpoint = ([\d.]+)", saved(facts, device, WIREGUARD))
        return {facts.owners[address].device: key for key, address in peers if address in facts.owners}
