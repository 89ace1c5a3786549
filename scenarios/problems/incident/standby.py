"""Searches a live lab for a mistake on a path that traffic needs only after a failure."""

from collections.abc import Callable, Collection, Iterable, Iterator
from random import Random

import networkx

from scenarios.faults.base import Fault, Site
from scenarios.labs.lab import Lab
from scenarios.measure import objectives
from scenarios.measure.facts import Facts
from scenarios.network import Port
from scenarios.operations import Drill
from scenarios.problems.incident.standby_faults import StandbyFault, taken

MOST_TRIES = 3  # of one fault in one drill
Trial = tuple[StandbyFault, Site]


def moving(facts: Facts, drills: Iterable[Drill]) -> list[Drill]:
    """Those that move some traffic, each once."""
    busy = {port for hop in taken(facts) for port in hop}
    distinct = {frozenset(Port(*end) for end in drill.cut): drill for drill in drills}
    return [drill for cut, drill in distinct.items() if busy & {*cut, *map(facts.network.far_end, cut)}]


def waking(facts: Facts, drills: list[Drill]) -> list[Drill]:
    """Those in which something idle may take over: the standard ones, and those that tear today's paths apart."""
    assert facts.network.operations
    cuts = {frozenset(drill.cut) for drill in facts.network.operations.drills}
    standard = [drill for drill in drills if frozenset(drill.cut) in cuts]

    def parts(cut: Collection[tuple[str, str]]) -> int:
        lost = {*cut, *(facts.network.far_end(Port(*end)) for end in cut)}
        kept = [(near.device, far.device) for near, far in taken(facts) if lost.isdisjoint((near, far))]
        return int(networkx.number_connected_components(networkx.Graph(kept)))

    return standard + [drill for drill in drills if drill not in standard and parts(drill.cut) > parts(())]


def promising(
    lab: Lab,
    facts: Facts,
    drill: Drill,
    faults: Iterable[StandbyFault],
    barred: Collection[str],
    rng: Callable[[Fault, Site], Random],
) -> Iterator[Trial]:
    """The edits that stop a few flows in that failure. The network is whole again as each is given."""
    trials: list[Trial] | None = None
    while trials is None or trials:
        with objectives.failure(lab, drill) as failing:
            if failing:  # an earlier fault's doing
                return
            if trials is None:
                trials, in_failure = [], Facts.learn(lab)
                for fault in faults:
                    ranks = fault.exposed(facts, in_failure)
                    order = {site: (rank, rng(fault, site).random()) for site, rank in ranks.items()}
                    sites = sorted((one for one in ranks if one.device not in barred), key=order.__getitem__)
                    trials += [(fault, site) for site in sites[:MOST_TRIES]]
            while trials and not trials[0][0].try_out(lab, facts, trials[0][1], rng(*trials[0])):
                trials.pop(0)
        if trials:
            yield trials.pop(0)
