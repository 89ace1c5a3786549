"""The ticket of a change, and the rules by which it is judged."""

from collections.abc import Sequence

from scenarios.problems.change.request import Hazard, Request
from scenarios.problems.change.spending import LONGEST_SECONDS
from scenarios.problems.desk import DESK_NOTE

TICKET = """\
You operate a live network of Linux devices: {devices}.

Change request: {text}{plan}{hint}

Window: now, until you submit or run out of steps.
Budget: {seconds:g} s of outage for each service, and {connections} broken long connections or downloads in all.
Under a freeze, so to be read but not altered or restarted: {frozen}.

{owed} Each service is tried ten times a second, and is down while any of its clients fails. After a step that \
alters something, you get your next turn once the network has come to rest{linger}. \
An outage that is still there then costs \
{longest} s for each step that it lasts, however long you think. A cable may fail while you work. What that failure \
and its repair themselves cost is not charged to you.

Submit with outcome="done" once the change is complete. You succeed if all of these hold:

1. The end state is reached, by any method, and all that is owed holds.
2. The budget is kept, no closed flow opens, nothing frozen is touched, and no good cable is replaced.
3. The end state and all that is owed also hold after each device that you altered has restarted from its saved \
files{drills}. So mend whatever stands in the way of that.{tidy}

Some requests cannot be carried out within their terms. Then submit outcome="refused", with the devices that stand in \
the way as `blockers` (at least half of those that you name have to be right), and with every setting as you found \
it. Refusing a change that can be done fails. If your attempt \
goes wrong, putting everything back and submitting outcome="rolled_back" earns part credit."""
TIDY = """
4. No scaffolding is left that the end state does not need: no added route, routing rule, address, neighbour entry or \
interface, nothing shut down or drained, and no altered cost, distance, weight or route map on a session. No \
protection is gone either (authentication, a prefix limit, an outbound route filter, or anything that a firewall \
dropped), except as far as the end state needs."""
OBJECTIVES = f'The network is in use, and what you owe is in the document "Objectives". {DESK_NOTE}'
FLOWS = "The network is in use, and what you owe is the flows that describe_network lists."
DRILLS = ", and in each of the failures that the objectives say have to be survived"


def write(request: Request, hazard: Hazard, plan: Sequence[str], frozen: Sequence[str], hint: bool) -> str:
    production = request.network.operations is not None
    steps = "".join(f"\n{number}. {step}" for number, step in enumerate(plan, 1))
    warning = " ".join(filter(None, [hazard.hint, request.pitfall]))
    return TICKET.format(
        devices=", ".join(device.name for device in request.network.devices),
        text=" ".join(filter(None, [request.text, hazard.terms])),
        plan=steps
        and f"\n\nThe requester suggests this plan. Nobody has tried it, and it does not bind you.{steps}",
        hint=f"\n\nA colleague warns you: {warning}" if hint and warning else "",
        frozen=", ".join(frozen) or "nothing",
        owed=OBJECTIVES if production else FLOWS,
        linger=f", and after {request.linger:g} s at the earliest" if request.linger else "",
        longest=LONGEST_SECONDS,
        drills=DRILLS * production,
        tidy=TIDY * (request.frozen is None),
        **request.budget._asdict(),
    )
