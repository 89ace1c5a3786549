"""Mistakes that take one service away from all of its users, and leave the others alone."""

import re
from abc import abstractmethod
from random import Random

from scenarios.faults.base import Change, Site
from scenarios.faults.edits import rewrite, saved
from scenarios.faults.production.base import Fails, ProductionFault, add_rule, own
from scenarios.faults.production.dns import addresses_of, former
from scenarios.measure.facts import Facts
from scenarios.network import Flow
from scenarios.networks.production.names import zone_file


class Outright(ProductionFault):
    symptom = Fails

    @abstractmethod
    def victims(self, facts: Facts, site: Site) -> set[Flow]:
        """The flows that it stops altogether."""


class ZoneRecordWrong(Outright):
    """A zone's primary gives a service an address at which it is not."""

    name = "zone_record_wrong"
    family = "services"

    def sites(self, facts: Facts) -> list[Site]:
        names = sorted(
            {flow.name for flow in facts.flows if flow.kind == "web" and flow.name and "." in flow.address}
        )
        return [
            Site(device.name, variant=name)
            for device in own(facts)
            for name in names
            if saved(facts, device.name, zone_file(name.partition(".")[2]))
            and len(addresses_of(facts, name)) == 1
        ]

    def victims(self, facts: Facts, site: Site) -> set[Flow]:
        return {flow for flow in facts.flows if flow.name == site.variant and "." in flow.address}

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        host, _, zone = site.variant.partition(".")
        (right,), path = addresses_of(facts, site.variant), zone_file(zone)
        serial = re.search(r"hostmaster (\d+)", saved(facts, site.device, path))
        assert serial
        # The secondaries follow only a higher serial, also on the way back.
        raise_to = f"sed -i 's/hostmaster [0-9]*/hostmaster {{}}/' {path} && systemctl restart named"
        record = f"\n{host} A {{}}\n".format
        texts = record(right), record(former(facts, right, rng))
        there, back = (
            rewrite(facts, site.device, path, *texts, raise_to.format(int(serial[1]) + n)) for n in (1, 2)
        )
        return Change(there.apply, back.repair)


class ServiceFiltered(Outright):
    """A filter on the way to a service has a rule that stops it."""

    name = "service_filtered"
    family = "services"

    def sites(self, facts: Facts) -> list[Site]:
        found = {
            (port.device, flow.address)
            for flow in facts.flows
            for port in facts.crossed(flow.source, flow.address)
            if facts[port.device].role == "router"
            and port.device not in (flow.source, flow.target, *flow.stand_ins)
            and flow.address not in facts[port.device].held  # which it translates before it filters
        }
        return [Site(device, variant=address) for device, address in sorted(found) if "." in address]

    def victims(self, facts: Facts, site: Site) -> set[Flow]:
        return {
            flow
            for flow in facts.flows
            if flow.address == site.variant
            and len(addresses_of(facts, flow.name or "")) <= 1
            and flow.source != site.device
            and any(port.device == site.device for port in facts.crossed(flow.source, flow.address))
        }

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        return add_rule(facts, site.device, "forward", f"ip daddr {site.variant} counter drop")
