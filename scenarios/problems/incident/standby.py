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
                    ranks = _relied_on(facts, Facts.learn(lab))
                    sites = [one for one in ranks if one.device not in barred]
                    sites = sorted(sites, key=lambda site: (ranks[site], rng(self, site).random()))[
                        :MOST_TRIES
                    ]
                while sites and not self.try_out(lab, facts, sites[0], rng(self, sites[0])):
                    sites.pop(0)
            if sites:
                yield sites.pop(0)


def _relied_on(facts: Facts, in_failure: Facts) -> dict[Site, int]:
    """Each with its rank. Those of a device that only gains a port come last, since they may do harm at once."""
    usual, needed = mutants.unavoidable(facts), mutants.unavoidable(in_failure)

    def newly(before: mutants.Addresses, filters: bool) -> list[Site]:
        added = {name: now - before.get(name, set()) for name, now in mutants.by_device(needed).items()}
        return [
            one for one in mutants.sites(facts, added) if one.variant.startswith(firewall.PATH) == filters
        ]

    # A filter acts on whatever passes. A routing mistake is hidden for as long as there is a way round it.
    likely = [*newly(mutants.passing(facts), True), *newly(mutants.by_device(usual), False)]
    possible = mutants.sites(facts, mutants.by_device(needed - usual))
    return dict.fromkeys(mutation.sample(facts, possible), 1) | dict.fromkeys(
        mutation.sample(facts, likely), 0
    )
