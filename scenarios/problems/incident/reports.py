"""What the user tells the person on call. It is vague, and its guess at the cause is right half of the time."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from scenarios.faults.incident import Injected
from scenarios.network import Network

# None says more than any kind of incident could give, a false alarm too, and none names a whole flow.
COMPLAINTS = (
    "{service} has been unreliable for some of us. Sometimes it is fine.",
    "People say that {service} failed earlier. I have not tried it myself.",
    "Something is off on {source}, and I doubt that I am the only one.",
    "We had errors on {source}. Is the network all right?",
)
GUESSES = {
    "services": "It smells of DNS or the servers to me.",
    "state": "I think that something is overloaded.",
    "partial": "It looks like a bad link somewhere.",
    "redundancy": "Did something fail over?",
    "bgp": "Somebody said that it is routing.",
    "external": "I bet that it is the provider again.",
    "interaction": "Was there a change lately?",
}
GUESSES |= {"igp": GUESSES["bgp"], "evpn": GUESSES["bgp"], "mutation": GUESSES["interaction"]}


class Report(NamedTuple):
    text: str
    named: str  # the service, or the source
    source: str


def write(network: Network, injected: Sequence[Injected], rng: Random) -> Report:
    """It is about the newest fault, which hides any other."""
    flows = [flow for flow in network.flows if flow.allowed and flow.service]
    rng.shuffle(flows)  # before the choice, so that one flow more or less in a measurement seldom alters it
    seen = list(injected[-1].seen) if injected else flows
    # Who hears a leaked route, or finds a closed flow open, is the one to speak up.
    flow = next((flow for flow in flows if flow in seen), seen[0])
    service = flow.service or ("our routes" if flow.kind == "route" else f"access to {flow.target}")
    right = GUESSES.get(injected[-1].fault.family) if injected else None
    wrong = sorted(set(GUESSES.values()) - {right})
    guess = right if rng.random() < 0.5 and right else rng.choice(wrong)
    form = rng.choice(COMPLAINTS)
    complaint = form.format(service=service, source=flow.source)
    named = service if "{service}" in form else flow.source
    return Report(f"{complaint[0].upper()}{complaint[1:]} {guess}", named, flow.source)
