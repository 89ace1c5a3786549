"""A planned change as data: what is asked, what may go wrong, and one way to do it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from netgauntlet.core import Call
from scenarios.faults.steps import Step
from scenarios.labs.lab import Lab
from scenarios.network import Network, Port
from scenarios.operations import Document

Goal = Callable[[Lab], Iterable[str]]  # each way in which the lab falls short of the end state
FIRMWARE_SECONDS = 4  # for which a restart that the ticket asks for lasts. A bare one would fit in the budget


class Budget(NamedTuple):
    seconds: float  # of outage, for each service
    connections: int  # long ones and downloads that may break, in all


@dataclass(frozen=True)
class Hazard:
    """What a careful check finds beforehand."""

    name: str
    hint: str = ""
    look: Call | None = None  # the read-only call that shows it
    sign: str = (
        ""  # a pattern for what that shows. Without one, its output differs once the hazard is planted
    )
    plant: Sequence[Step] = ()
    cure: Sequence[Call] = ()  # comes before the request's steps
    plan: Sequence[str] = ()  # a wrong one, which the ticket supplies
    documents: Sequence[Document] = ()
    # It lies on a device that the ticket does not name, is saved as it runs, and takes no session or link down.
    remote: bool = False
    # The rest make the change impossible within its terms.
    blockers: Sequence[str] = ()  # the devices that a refusal may name
    frozen: Sequence[str] = ()
    terms: str = ""  # a further demand of the ticket
    goals: Sequence[Goal] = ()  # which measure that


NO_HAZARD = Hazard("none")


@dataclass(frozen=True)
class Request:
    network: Network
    text: str
    goals: Sequence[Goal]
    budget: Budget
    steps: Sequence[Call]  # that do it within the budget, once any hazard is cured
    careless: Sequence[
        Call
    ] = ()  # that break the budget with nothing planted: the wrong plan, followed blindly
    plan: Sequence[str] = ()  # a sound one, which knows of no hazard
    hazards: Sequence[Hazard] = ()
    final: Network | None = None  # if the objectives are not the same afterwards
    needs: str = "(?!)"  # a pattern for the leftovers and lost protections that the end state brings with it
    restarts: Sequence[str] = ()  # devices that have to have been restarted
    linger: float = 0  # seconds for which a step's effect may stay hidden, as behind a dead interval
    may_fail: Sequence[Port] = ()  # cables, one of which fails in some cases
    frozen: Sequence[str] | None = None  # a user's own list. Otherwise the seed draws one
    pitfall: str = ""  # a hazard of every case of the kind, which a hint therefore tells too
    priming: Sequence[Step] = ()  # taken in every case, once the lab has converged and before it has traffic

    def naive(self, hazard: Hazard) -> Sequence[Call]:
        return self.steps if hazard.plant else self.careless
