"""Questions about where flows go, which several families ask when they list their sites."""

from collections.abc import Iterator

from scenarios.measure.facts import DeviceFacts, Facts
from scenarios.network import Flow, Port

PROTOCOLS = {"ospf": "ospfd", "bgp": "bgpd", "rip": "ripd", "isis": "isisd"}


def source_address(facts: Facts, flow: Flow) -> str | None:
    """The IPv4 address that a flow's packets leave their source with."""
    source = facts[flow.source]
    interfaces = [name for name, _ in source.next_hops(flow.address) if "." in flow.address]
    return next((str(source.addresses[name].ip) for name in interfaces if name in source.addresses), None)


def legs(facts: Facts, flow: Flow) -> list[tuple[str, str]]:
    """For an IPv4 flow, the device that sends and the address that it sends to: there, and then back."""
    back = source_address(facts, flow)
    return [(flow.source, flow.address), (flow.target, back)] if back else []


def forwarded(facts: Facts, router: DeviceFacts) -> Iterator[tuple[Flow, str, list[Port]]]:
    """Each leg that has to pass the router: its flow, its destination, and the router's ports that it must use."""
    for flow in facts.flows:
        for sender, address in legs(facts, flow) if router.name not in (flow.source, flow.target) else []:
            ports = sorted(port for port in facts.crossed(sender, address) if port.device == router.name)
            if ports and router.next_hops(address):
                yield flow, address, ports


def relied_on(facts: Facts, router: DeviceFacts) -> list[str]:
    """The protocols whose routes the router needs, for flows that have no way round it."""
    return sorted(
        {
            protocol
            for _, address, ports in forwarded(facts, router)
            if (protocol := router.route_to(address).get("protocol")) in PROTOCOLS
            and not set(ports).isdisjoint(facts.critical)
        }
    )


def pinged(facts: Facts, port: Port) -> bool:
    """Whether IPv4 pings cross it: the probes that tell of loss, delay and packet size."""
    return any(flow.kind == "icmp" and "." in flow.address for flow in facts.carrying[port])


def hops(facts: Facts, sender: str, address: str) -> list[tuple[Port, Port]]:
    """Each routed hop that some packet from `sender` to `address` may take, whichever way ECMP sends it."""
    found, waiting = [], [sender]
    for name in waiting:
        for interface, neighbour in [] if address in facts[name].held else facts[name].next_hops(address):
            if end := facts.owners.get(neighbour):
                found.append((Port(name, interface), end))
                waiting += [] if end.device in waiting else [end.device]
    return found
