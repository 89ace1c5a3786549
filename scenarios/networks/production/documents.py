"""The documents that every production network has. These are exact; a generator's own may be out of date."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from scenarios.network import Flow, Network
from scenarios.operations import (
    CYCLE_SECONDS,
    KEEPALIVE_SECONDS,
    REQUEST_SECONDS,
    VOICE_MS,
    Document,
    Drill,
    Operations,
    Withheld,
)

TRUST = "/etc/ssl/certs/ca-certificates.crt"
TERMS = (
    "These objectives are exact and current, and they are all that the operator owes.",
    f"The workload repeats every {CYCLE_SECONDS} s. An objective holds if no try of it fails in a whole cycle.",
    f"A request has to be answered in full, by the real service, within {REQUEST_SECONDS} s, its lookup included.",
    "A request is GET /objects/BYTES?id=ANY, over TLS on port 443 and plain HTTP on any other.",
    f"A long connection sends a request every {KEEPALIVE_SECONDS} s, and must never break.",
    "A periodic job is a download that starts once in each cycle, and has to end before the next.",
    f"A marked ping stands for voice or video. It has to come back with its DSCP, and 9 in 10 within {VOICE_MS} ms.",
)
HOUSE_RULES = (
    "Devices run no systemd, but systemctl start, stop, restart, reload and status work.",
    "A device boots from its files: /etc/network/setup.sh (addresses, routes, queues, sysctls), /etc/nftables.conf, "
    "each service's own configuration, and last /etc/rc.local. FRR saves with `write memory`.",
    "An interface that you take down does not take the carrier from the far end, as a cut cable does. To rehearse "
    "a failure, take down both ends, or first shut the sessions with another party.",
    "Devices that belong to another party forward traffic and answer probes, and take no login.",
)


def standard(network: Network, operations: Operations) -> list[Document]:
    return [
        Document("Objectives", "\n".join([*TERMS, *_objectives(network, operations)])),
        Document("Inventory", "\n".join(_inventory(network))),
        Document("Working on devices", "\n".join(HOUSE_RULES)),
        Document("Overview", network.design["summary"]),
    ]


def with_objectives(
    network: Network, drills: Iterable[Drill] = (), withheld: Iterable[Withheld] = ()
) -> Network:
    """The network with further ones."""
    old = network.operations
    assert old
    new = replace(
        old, drills=tuple(dict.fromkeys([*old.drills, *drills])), withheld=(*old.withheld, *withheld)
    )
    return replace(network, operations=new)


def with_contingencies(network: Network) -> Network:
    """Its objectives also state the further failures that it can survive."""
    assert network.operations
    drills, (objectives, *others) = network.operations.contingencies, network.operations.documents
    cables = [":".join(one.cut[0]) for one in drills if "the cable" in one.name]
    devices = [one.cut[0][0] for one in drills if "the cable" not in one.name]
    lines = [
        f"Has to be survived: the loss of any one of {what} {', '.join(names)}, {_back(drills[0])}."
        for what, names in (("the devices", devices), ("the cables on", cables))
        if names
    ]
    documents = (Document(objectives.title, "\n".join([objectives.text, *lines])), *others)
    return replace(network, operations=replace(network.operations, documents=documents))


def _back(drill: Drill) -> str:
    return f"with new requests working within {drill.seconds:g} s"


def _objectives(network: Network, operations: Operations) -> Iterator[str]:
    users: dict[str, list[str]] = defaultdict(list)
    for flow in network.flows:
        users[_use(flow)].append(flow.source)
    for use, sources in sorted(users.items()):
        yield f"{use}, from {', '.join(sources)}."
    for route in operations.withheld:
        yield f"Must not be exported by AS {route.from_as}: {route}."
    for drill in operations.drills:
        cables = ", ".join(":".join(port) for port in drill.cut)
        yield f"Has to be survived: {drill.name} (no carrier on {cables}), {_back(drill)}."


def _use(flow: Flow) -> str:
    where = f"{flow.name or flow.address}{f' port {flow.port}' if flow.port else ''}"
    if not flow.allowed:
        return f"Must stay closed: {'ping' if flow.kind == 'icmp' else flow.kind} to {flow.target} ({where})"
    marked = f" with DSCP {flow.dscp}" if flow.dscp else ""
    over = " over IPv6" if ":" in flow.address else ""
    sizes = "" if over else ", small and of full size,"
    what = {
        "icmp": f"pings{marked}{sizes} to {flow.target} ({where})",
        "web": f"requests{marked} for {flow.size} bytes to {where}{over}",
        "session": f"{flow.connections} long connections to {where}{over}",
        "job": f"a periodic job{marked} of {flow.size} bytes from {where}{over}",
        "dhcp": "an offer of the reserved address, the gateway and the resolver by DHCP",
    }.get(flow.kind, f"{flow.kind} to {where}")
    return f"Service {flow.service or flow.kind}: {what}"


def _inventory(network: Network) -> Iterator[str]:
    for name, design in network.design["devices"].items():
        owner = f" It belongs to {design['owner']}." if "owner" in design else ""
        loopback = f" Loopback {' '.join(design['loopback'])}." if "loopback" in design else ""
        ports = [
            " ".join(filter(None, [port, entry.get("address"), "to", entry["to"]]))
            + (f" ({entry['mbit']:g} Mbit/s)" if "mbit" in entry else "")
            for port, entry in design["interfaces"].items()
        ]
        yield f"{name}: {design['about']}.{owner}{loopback} {'; '.join(ports)}."
