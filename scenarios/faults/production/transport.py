"""Faults that pings do not show: they need large segments, many connections, or long ones."""

from collections import Counter
from random import Random

from scenarios.faults.base import Change, Site
from scenarios.faults.places import legs
from scenarios.faults.production.base import Fails, FailsAtTimes, ProductionFault, add_rule, add_setup, joined
from scenarios.faults.production.classes import answering
from scenarios.measure.facts import Facts
from scenarios.network import Flow, Port

LARGE = 4000  # bytes of an answer, which then fills whole segments
SMALL_MTUS = (1400, 1440, 1476, 1492)
CONNTRACK = "net.netfilter.nf_conntrack_tcp"


class LossForOneSize(ProductionFault):
    """A filter that was written against a flood drops packets of a range of sizes."""

    name = "loss_for_one_size"
    family = "partial"
    symptom = Fails

    def sites(self, facts: Facts) -> list[Site]:
        return [Site(port.device, variant=port.interface) for port in downhill(facts)]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        match = f"oifname {site.variant} meta l4proto tcp meta length > {rng.choice([1300, 1350, 1400])}"
        return add_rule(facts, site.device, "forward", f"{match} counter drop")


class FragmentationNeededFiltered(ProductionFault):
    """A router before a link with a small MTU filters its own "fragmentation needed", so large segments vanish."""

    name = "fragmentation_needed_filtered"
    has_one_cure = False
    family = "partial"
    symptom = Fails

    def sites(self, facts: Facts) -> list[Site]:
        # ICMP for an anycast address may reach another front, so there the small MTU would harm by itself.
        anycast = downhill(facts, [flow for flow in facts.flows if flow.stand_ins])
        return [
            Site(port.device, variant=port.interface, involves=(far.device,))
            for port, far in narrowable(facts)
            if port not in anycast
        ]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        """The small MTU stays, since it is no mistake."""
        silence = silenced(facts, site.device)
        narrow = narrowed(facts, Port(site.device, site.variant), rng)
        return Change([*silence.apply, *narrow.apply], silence.repair)


class ConnectionLimitReached(ProductionFault):
    """A limit on connections is so low that the long ones use it up."""

    name = "connection_limit_reached"
    family = "state"
    symptom = Fails
    patience_seconds = 30

    def sites(self, facts: Facts) -> list[Site]:
        return [Site(device, variant=service) for device, service in sorted(_held(facts))]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        address, port = site.variant.split()
        limit = f"ct state new ct count over {_held(facts)[site.device, site.variant]}"
        rule = f"ip daddr {address} tcp dport {port} {limit} counter reject with tcp reset"
        return add_rule(facts, site.device, _chain(facts, site.device), rule)


class IdleTimeoutTooShort(ProductionFault):
    """A stateful filter forgets a connection sooner than its keepalive comes."""

    name = "idle_timeout_too_short"
    family = "state"
    has_halves = True
    symptom = FailsAtTimes
    patience_seconds = 30

    def sites(self, facts: Facts) -> list[Site]:
        return [Site(device, variant=service) for device, service in sorted(_held(facts))]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        address, port = site.variant.split()
        rule = f"ip daddr {address} tcp dport {port} ct state invalid counter reject with tcp reset"
        timeout = f"sysctl -qw {CONNTRACK}_loose={{}} {CONNTRACK}_timeout_established={{}}"
        return joined(
            add_rule(facts, site.device, _chain(facts, site.device), rule),
            add_setup(
                facts, site.device, timeout.format(0, rng.choice([2, 3, 4])), timeout.format(1, 432000)
            ),
        )


def downhill(facts: Facts, flows: list[Flow] | None = None) -> list[Port]:
    """The routers' ports that large answers have to leave by, in `flows` or else in all."""
    flows = facts.flows if flows is None else flows
    large = [flow for flow in flows if flow.kind == "web" and flow.size >= LARGE]
    ports = {port for flow in large for port in answering(facts, flow)}
    return [port for port in sorted(ports) if facts[port.device].role == "router"]


def narrowable(facts: Facts) -> list[tuple[Port, Port]]:
    """Those of them that have a plain Ethernet cable to another router, each with its far end."""
    ends = [(port, facts.network.far_end(port)) for port in downhill(facts)]
    return [
        (port, far)
        for port, far in ends
        if far
        and facts[far.device].role == "router"
        and all(facts[end.device].links[end.interface]["mtu"] == 1500 for end in (port, far))
    ]


def narrowed(facts: Facts, port: Port, rng: Random) -> Change:
    """Lowers the MTU at both ends, which does no harm while senders are told of it."""
    mtu, far = rng.choice(SMALL_MTUS), facts.network.far_end(port)
    commands = [(end.device, f"ip link set {end.interface} mtu") for end in (port, far) if end]
    return joined(
        *(add_setup(facts, device, f"{words} {mtu}", f"{words} 1500") for device, words in commands)
    )


def silenced(facts: Facts, router: str) -> Change:
    return add_rule(facts, router, "output", "icmp type destination-unreachable icmp code 4 counter drop")


def _held(facts: Facts) -> Counter[tuple[str, str]]:
    """The long connections to each service that a device sees both ways, where short ones pass it too."""
    held: Counter[tuple[str, str]] = Counter()
    asked = set()
    for flow in facts.flows:
        ways = [{port.device for port in facts.crossed(*leg)} for leg in legs(facts, flow)]
        on_the_way = (
            {name for name in set.intersection(*ways) if facts[name].role == "router"} if ways else set()
        )
        # Of several fronts, chance decides which has a connection.
        for name in on_the_way | ({flow.target} if ways and not flow.stand_ins else set()):
            key = name, f"{_seen_by(facts, name, flow)} {flow.port}"
            held[key] += flow.connections * (flow.kind == "session")
            asked |= {key} if flow.kind == "web" else set()
    return Counter({key: count for key, count in held.items() if count and key in asked})


def _seen_by(facts: Facts, device: str, flow: Flow) -> str:
    """The flow's address in the device's filters, which come after a translation of it."""
    server = facts[flow.target]
    translated = not flow.stand_ins and flow.address not in server.held
    if translated and (device == flow.target or flow.address in facts[device].held):
        return str(next(iter(server.addresses.values())).ip)
    return flow.address


def _chain(facts: Facts, device: str) -> str:
    return "forward" if facts[device].role == "router" else "input"
