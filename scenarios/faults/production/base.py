"""What the faults of production networks share: their symptoms, and edits to a device's files."""

import re
from typing import ClassVar

from scenarios.faults.base import Change, Fault, Site
from scenarios.faults.edits import rewrite, saved, then
from scenarios.faults.steps import vtysh
from scenarios.faults.symptoms import Symptom
from scenarios.labs.lab import Lab
from scenarios.measure import objectives, probes
from scenarios.measure.facts import DeviceFacts, Facts
from scenarios.network import Flow, Network
from scenarios.networks import firewall
from scenarios.networks.production.estate import SETUP

Half = tuple[Site, Change, str]  # one of two changes that interact, with the reason for which it was made
Pair = tuple[Half, Half]


class ProductionFault(Fault):
    """`features` are what it needs beyond a production network."""

    patience_seconds: ClassVar[float] = 20

    def fits(self, network: Network) -> bool:
        return "production" in network.features and super().fits(network)


class Fails(Symptom):
    """A service fails often enough for a few tries to show it, or a closed flow is open."""

    complaint = "From {source}, I often cannot get through to {target}."
    kind = "web"

    def find(self, lab: Lab, facts: Facts) -> dict[Flow, str]:
        # Twice, since a failure may be a route's that is still moving.
        return probes.failing(lab, probes.failing(lab, facts.network.flows, 5), 10)


class FailsAtTimes(Symptom):
    """Only a whole cycle of the workload shows it: it touches few tries, long connections, or the busy hour."""

    complaint = "Between {source} and {target} things go wrong now and then."
    kind = "web"
    steady = False

    def find(self, lab: Lab, facts: Facts) -> dict[Flow, str]:
        return objectives.during_cycle(lab)


class Leaks(Symptom):
    complaint = "The people who run {source} say that we send them routes that we should not."

    def find(self, lab: Lab, facts: Facts) -> dict[Flow, str]:
        return objectives.leaks(lab)


class FailsDrill(Symptom):
    """All works, until one of the failures comes that the objectives say have to be survived."""

    complaint = "During the last failover, {source} lost {target} until it was over."
    kind = "web"
    steady = False

    def find(self, lab: Lab, facts: Facts) -> dict[Flow, str]:
        return next(objectives.failed_drills(lab), {})


def own(facts: Facts) -> list[DeviceFacts]:
    """The operator's devices."""
    return [device for device in facts.devices if not facts.network[device.name].owner]


def in_frr(device: str, under: list[str], wrong: list[str], right: list[str], *afterwards: str) -> Change:
    """Lines of FRR's configuration below the headings `under`. `afterwards` are commands such as `clear bgp`."""
    end = ["end", *afterwards] if afterwards else []
    return Change([vtysh(device, *under, *wrong, *end)], [vtysh(device, *under, *right, *end)])


def in_firewall(facts: Facts, device: str, right: str, wrong: str) -> Change:
    return rewrite(facts, device, firewall.PATH, right, wrong, f"nft -f {firewall.PATH}")


def in_setup(facts: Facts, device: str, right: str, wrong: str, apply: str, repair: str) -> Change:
    """Text of the device's boot script, with the commands that have the same effect at once."""
    return then(rewrite(facts, device, SETUP, right, wrong), device, apply, repair)


def in_service(facts: Facts, device: str, path: str, right: str, wrong: str, service: str) -> Change:
    """Add the service to `cover.RESTARTS`, or its start time gives the device away."""
    verb = "reload" if service == "keepalived" else "restart"
    return rewrite(facts, device, path, right, wrong, f"systemctl {verb} {service}")


def add_rule(facts: Facts, device: str, chain: str, rule: str) -> Change:
    """Puts a rule first in one of the device's filter chains."""
    found = re.search(rf"hook {chain} priority filter; policy \w+;\n", saved(facts, device, firewall.PATH))
    assert found
    return in_firewall(facts, device, found[0], f"{found[0]}\t\t{rule}\n")


def add_setup(facts: Facts, device: str, command: str, undo: str) -> Change:
    """A further line of the device's boot script, which also runs now. It follows the addresses that it may need."""
    lines = saved(facts, device, SETUP).splitlines(keepends=True)
    above = [line for line in lines if line.startswith(("#!", "ip address add"))][-1]
    return in_setup(facts, device, above, f"{above}{command}\n", command, undo)


def joined(*changes: Change) -> Change:
    return Change(
        [step for one in changes for step in one.apply], [step for one in changes for step in one.repair]
    )
