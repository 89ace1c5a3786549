"""A fault from no list: one plausible edit to a device's own configuration, kept if it breaks a little."""

import contextlib
import time
from collections.abc import Collection, Iterator
from random import Random
from typing import ClassVar

from netgauntlet.core import Invalid, Outage
from scenarios.faults.base import Change, Site
from scenarios.faults.production import mutants
from scenarios.faults.production.base import Fails, ProductionFault
from scenarios.faults.steps import Run, Vtysh, vtysh_command
from scenarios.faults.symptoms import Symptom
from scenarios.labs.inside import state
from scenarios.labs.lab import Lab
from scenarios.measure import probes
from scenarios.measure.facts import Facts
from scenarios.network import Flow

MOST_SITES = 80
FEW = 1 / 3  # of the flows
SETTLING_SECONDS = 3
POLICY_SECONDS = 1.2  # bgpd applies a changed list or map after a second


class Mutation(ProductionFault):
    """One line of a filter or of a routing configuration has a value from elsewhere, is missing, or is out of order."""

    name = "mutation"
    family = "mutation"
    symptom: ClassVar[type[Symptom]] = Fails

    def sites(self, facts: Facts) -> list[Site]:
        return sample(facts, mutants.sites(facts, mutants.passing(facts)))

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        return mutants.change(facts, site, rng)

    def try_out(self, lab: Lab, facts: Facts, site: Site, rng: Random) -> bool:
        return stops_a_few(lab, facts, self.change(facts, site, rng))


def sample(facts: Facts, sites: list[Site]) -> list[Site]:
    """Most lines of policy bear on no flow, so they get a third of the places."""
    rng = Random(len(sites))
    addressed = [site for site in sites if mutants.names_an_address(facts, site)]
    policy = [site for site in sites if site not in addressed]
    addressed = rng.sample(addressed, min(len(addressed), MOST_SITES * 2 // 3))
    return [*addressed, *rng.sample(policy, min(len(policy), max(1, len(addressed) // 2)))]


def stops_a_few(lab: Lab, facts: Facts, change: Change) -> bool:
    """Only a flow that stops altogether counts, so that a seed always gives the same edit."""
    with _tried(lab, facts, change, 3) as broken:
        again = probes.failing(lab, broken, 3)
        readings = probes.measure(lab, again, 5) if _few(facts, again) else {}
        return any(one.works != flow.allowed for flow, one in readings.items())


def harms_a_few(lab: Lab, facts: Facts, change: Change) -> bool:
    """A quick look, for an edit that is proven afterwards."""
    with _tried(lab, facts, change, 2) as broken:
        return _few(facts, broken)


def _few(facts: Facts, broken: Collection[Flow]) -> bool:
    return 0 < len(broken) <= FEW * len(facts.flows)


@contextlib.contextmanager
def _tried(lab: Lab, facts: Facts, change: Change, count: int) -> Iterator[dict[Flow, str]]:
    """Carries out its commands, gives the flows that fail any of `count` tries, and undoes them."""
    edits, undos = (
        [one for one in steps if isinstance(one, Run | Vtysh)] for steps in (change.apply, change.repair)
    )
    edit, broken = edits[-1], {}
    before = _routing(lab, edit.device)
    with contextlib.suppress(Outage):  # the device may refuse the line
        for step in edits:
            step.perform(lab)
        _await_effect(lab, edit)
        broken = probes.failing(lab, facts.network.flows, count)
    yield broken
    # Past any line that is refused, since only a part of the edit may have been taken.
    for undo in undos:
        lab.run(undo.device, undo.command if isinstance(undo, Run) else _regardless(undo), seconds=30)
    _await_effect(lab, edit)
    for _ in probes.attempts(lab.network.patience_seconds):
        if not (broken := probes.failing(lab, broken, 3)):
            break
    if broken or _routing(lab, edit.device) != before:
        raise Invalid(f"This edit could not be undone: {edit}")


def _regardless(step: Vtysh) -> str:
    return vtysh_command(["configure terminal", *step.lines]) + " --noerror"


def _routing(lab: Lab, device: str) -> list[str]:
    requests = [(device, daemon, ["write terminal"]) for daemon in mutants.DAEMONS]
    return sorted(
        line for text in lab.ask(state.vty, requests=requests) for line in (text or "").splitlines()
    )


def _await_effect(lab: Lab, step: Run | Vtysh) -> None:
    time.sleep(POLICY_SECONDS if isinstance(step, Vtysh) else 0)
    probes.settle(lab, SETTLING_SECONDS)
