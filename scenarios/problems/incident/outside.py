"""Trouble in another party's network, which the operator can only steer round."""

import re
from collections.abc import Iterator
from random import Random

from scenarios.faults.base import Change, Site
from scenarios.faults.edits import saved
from scenarios.faults.production.base import FailsAtTimes, ProductionFault, add_rule
from scenarios.faults.steps import Repair, vtysh
from scenarios.measure.facts import Facts
from scenarios.network import Port
from scenarios.networks import firewall
from scenarios.operations import Drill


class OtherPartyDrops(ProductionFault):
    """Another party's router drops a share of what it forwards, while its sessions stay up."""

    name = "other_party_drops"
    family = "external"
    symptom = FailsAtTimes

    def sites(self, facts: Facts) -> list[Site]:
        """Only where a drill shows that the network can do without that party's cables."""
        assert facts.network.operations
        return [site for drill in facts.network.operations.drills if (site := site_of(facts, drill))]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        theirs = ", ".join(str(name) for device, name in site.also if device == site.device)
        # By connection, as when one member of a bundle is bad.
        share = f"symhash mod {rng.choice([4, 6, 8])} 0"
        trouble = add_rule(facts, site.device, "forward", f"iifname {{ {theirs} }} {share} drop")
        return Change(trouble.apply, list(_steer_round(facts, site)))


def site_of(facts: Facts, drill: Drill) -> Site | None:
    """The other party's router, if the drill cuts cables to one and to nothing else."""
    cables = [_cable(facts, Port(*port)) for port in drill.cut]
    if all(cables) and len(parties := {cable[1].device for cable in cables if cable}) == 1:
        ends = [end for cable in cables if cable for end in cable]
        if saved(facts, party := parties.pop(), firewall.PATH) and facts[party].role == "router":
            return Site(party, also=tuple(ends))
    return None


def _cable(facts: Facts, port: Port) -> tuple[Port, Port] | None:
    """Our end and theirs, if it leads to another party from a router of ours."""
    far = facts.network.far_end(port)
    for ours, theirs in ((port, far), (far, port)):
        if ours and theirs and facts.network[theirs.device].owner and not facts.network[ours.device].owner:
            return (ours, theirs) if facts[ours.device].frr else None
    return None


def _steer_round(facts: Facts, site: Site) -> Iterator[Repair]:
    """Sessions first, since a hub does not pass a lost carrier on and the far end would go on sending."""
    for device, interface in site.also:
        if device != site.device:
            config = facts[device].frr.get("bgpd", "")
            peers = re.findall(r"(?m)^ neighbor (\S+) (?:interface )?(?:remote-as|peer-group) \S", config)
            theirs = [
                peer
                for peer in dict.fromkeys(peers)
                if peer == interface or (peer in facts.owners and facts.owners[peer].device == site.device)
            ]
            lines = []
            if heading := theirs and re.search(r"router bgp \d+", config):
                lines = [heading[0], *(f"neighbor {peer} shutdown" for peer in theirs), "exit"]
            # A VRRP master would go on drawing traffic for which it has no route.
            if not lines or "keepalived" in facts[device].programs:
                lines += [f"interface {interface}", "shutdown"]
            yield vtysh(device, *lines)
