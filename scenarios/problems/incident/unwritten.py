"""Faults on backup paths that no configuration shows, so that only a test or a look at the live state finds them."""

from dataclasses import replace
from random import Random

from scenarios.faults.base import Change, Site
from scenarios.faults.production import failover
from scenarios.faults.production.transport import SMALL_MTUS
from scenarios.faults.steps import impair, replace_cable, run
from scenarios.labs.lab import Impairment, Lab
from scenarios.measure import probes
from scenarios.measure.facts import Facts
from scenarios.network import Port
from scenarios.problems.incident import witness
from scenarios.problems.incident.standby_faults import StandbyFault, taken


class IdleCableBad(StandbyFault):
    """A cable that carries no traffic today loses large frames."""

    name = "idle_cable_bad"

    def exposed(self, usual: Facts, in_failure: Facts) -> dict[Site, int]:
        busy = {port for hop in taken(usual) for port in hop}
        return {
            replace(Site.on_link(usual, near), variant=str(address.ip)): 0
            for hop in sorted(taken(in_failure))
            for near, far in (hop, hop[::-1])
            if near not in busy and near in usual.network.link_at and not _has_igp(usual, near)
            if (address := usual[far.device].addresses.get(far.interface))
        }

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        return Change([impair(site.port, Impairment(mtu=rng.choice(SMALL_MTUS)))], [replace_cable(site.port)])

    def try_out(self, lab: Lab, facts: Facts, site: Site, rng: Random) -> bool:
        """Only where a ping to the neighbour tells, so that it can be found without the failure."""
        change = self.change(facts, site, rng)
        ping = witness.look_at(site, change).arguments["command"]
        whole = lab.run(site.device, ping).output
        change.apply[0].perform(lab)
        tells = lab.run(site.device, ping).output != whole
        readings = probes.measure(lab, [flow for flow in facts.flows if flow.allowed]) if tells else {}
        lab.impair(site.port, None)
        return any(reading.loss for reading in readings.values())


def _has_igp(facts: Facts, port: Port) -> bool:
    """Its packets fill the MTU, so the neighbour would be lost, which is another fault."""
    design = facts.network.design["devices"][port.device]["interfaces"][port.interface]
    return ("area" in design or "metric" in design) and not design.get("passive")


class StandbyNotRunning(StandbyFault):
    """The VRRP daemon of a standby has ended. A standby sends nothing, so nothing is missed."""

    name = "standby_not_running"
    share = 0.5

    def exposed(self, usual: Facts, in_failure: Facts) -> dict[Site, int]:
        pairs = failover.vrrp_pairs(usual)
        masters = {master.device for master, _ in pairs}
        return {
            Site(standby.device): 0
            for _, standby in pairs
            if standby.device not in masters and standby.address in in_failure[standby.device].held
        }

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        stop, start = (run(site.device, f"systemctl {verb} keepalived", False) for verb in ("stop", "start"))
        return Change([stop], [start])

    def try_out(self, lab: Lab, facts: Facts, site: Site, rng: Random) -> bool:
        return True  # it holds the address in this failure


UNWRITTEN_FAULTS = (IdleCableBad, StandbyNotRunning)
