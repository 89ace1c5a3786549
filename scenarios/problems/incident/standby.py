"""A mistake from no list, on a path that traffic needs only after a failure."""

from collections.abc import Callable, Collection, Iterator
from random import Random

from scenarios.faults.base import Fault, Site
from scenarios.faults.production import mutants, mutation
from scenarios.faults.production.base import FailsDrill
from scenarios.labs.lab import Lab
from scenarios.measure import objectives
from scenarios.measure.facts import Facts
from scenarios.networks import firewall
from scenarios.operations import Drill

MOST_TRIES = 12  # for one drill


class StandbyMutation(mutation.Mutation):
    """One line on a backup path has a value from elsewhere, is missing, or is out of order."""

    name = "standby_mutation"
    symptom = FailsDrill

    def promising(
        self,
        lab: Lab,
        facts: Facts,
        drill: Drill,
        barred: Collection[str],
        rng: Callable[[Fault, Site], Random],
    ) -> Iterator[Site]:
        """The sites whose edit stops a few flows in that failure. The network is whole again as each is given."""
        sites: list[Site] | None = None
        while sites is None or sites:
            with objectives.failure(lab, drill):
                if sites is None:
                    sites = [one for one in _relied_on(facts, Facts.learn(lab)) if one.device not in barred]
                    sites = sorted(sites, key=lambda site: rng(self, site).random())[:MOST_TRIES]
                while sites and not self.try_out(lab, facts, sites[0], rng(self, sites[0])):
                    sites.pop(0)
            if sites:
                yield sites.pop(0)


def _relied_on(facts: Facts, in_failure: Facts) -> list[Site]:
    """A filter acts on whatever passes. A routing mistake is hidden for as long as there is a way round it."""

    def newly(before: mutants.Addresses) -> list[Site]:
        needed = mutants.unavoidable(in_failure)
        return mutants.sites(facts, {name: needed[name] - before.get(name, set()) for name in needed})

    filters = [site for site in newly(mutants.passing(facts)) if site.variant.startswith(firewall.PATH)]
    routing = [
        site for site in newly(mutants.unavoidable(facts)) if not site.variant.startswith(firewall.PATH)
    ]
    return mutation.sample(facts, [*filters, *routing])
