"""BGP and static routes on the provider's own routers.

Each core router reflects for the routers that are cabled to it. Packets follow plain IP routes from hop to hop,
and sessions that follow the cables keep every hop's choice of exit consistent.
"""

from scenarios.networks.builder import Node
from scenarios.networks.production.provider.plan import (
    DISCARD,
    FAMILIES,
    HOLD,
    IP,
    KEEPALIVE,
    Isp,
    Session,
    address,
    loopback,
)
from scenarios.networks.production.provider.policy import BLACKHOLE_TAG, CUSTOMER_TAG, Policy

LIMITS = {"customer": (20, 50, 100), "peer": (200, 500), "transit": (2000, 5000)}  # of prefixes
COMMON = (
    "bgp log-neighbor-changes",
    "no bgp default ipv4-unicast",
    "no bgp network import-check",
    "bgp bestpath compare-routerid",  # or the older of two equal paths would win
    "bgp deterministic-med",
    "coalesce-time 0",
    f"timers bgp {KEEPALIVE} {HOLD}",
)


class Process:
    """The lines of `router bgp`, and of each of its address families."""

    def __init__(self, asn: int | None, router_id: str) -> None:
        self.asn = asn
        self.lines = [f"bgp router-id {router_id}", *COMMON]
        self.families: dict[int, list[str]] = {family: ["maximum-paths 1"] for family in FAMILIES}

    def neighbour(self, name: str, family: int, session: list[str], routes: list[str]) -> None:
        self.lines += [f"neighbor {name} {line}" for line in session]
        self.families[family] += [f"neighbor {name} {line}" for line in routes]

    def text(self) -> list[str]:
        lines = [f"router bgp {self.asn}", *(f" {line}" for line in self.lines)]
        for family, inner in self.families.items():
            lines += [f" address-family ipv{family} unicast", *(f"  {one}" for one in inner)]
            lines.append(" exit-address-family")
        return lines


def protections(session: Session) -> list[str]:
    """What both ends of a session have to agree on."""
    return [f"password {session.key}"] * bool(session.key) + ["ttl-security hops 1"] * session.gtsm


def run_bgp(net: Isp) -> None:
    for router in net.routers:
        policy, process = Policy(net, router), Process(net.asn, router.design["router_id"])
        router.startup.append(f"ip route add blackhole {DISCARD}/32")
        router.neighbours["bgp"] = 0
        _internal(net, router, policy, process)
        for session in net.sessions_at(router):
            if session.party.asn and session.configured:
                _external(net, session, policy, process)
                router.neighbours["bgp"] += len(session.families) * session.alive
        _originate(net, router, policy, process)
        router.frr["bgpd"] = ["bgp route-map delay-timer 1", *policy.lines(), *process.text()]


def bring_up(net: Isp, session: Session) -> list[str]:
    """The lines that our end lacks, of a session that is not configured."""
    policy, process = Policy(net, session.near.node), Process(net.asn, "")
    process.lines, process.families = [], {family: [] for family in FAMILIES}
    _external(net, session, policy, process)
    return [line.strip() for line in (*policy.lines(), *process.text())]


def _internal(net: Isp, router: Node, policy: Policy, process: Process) -> None:
    if router in net.cores:
        router.design["cluster_id"] = f"0.0.0.{1 + net.cores.index(router)}"
        process.lines.append(f"bgp cluster-id {router.design['cluster_id']}")
        clients = [client for client, cores in net.reflectors.items() if router in cores]
        groups = [
            ("mesh", [core for core in net.cores if core is not router], []),
            ("clients", clients, ["route-reflector-client"]),
        ]
    else:
        groups = [("reflectors", net.reflectors[router], ["next-hop-self"])]
    for family in FAMILIES:
        process.families[family].append("maximum-paths ibgp 1")
        session = [f"remote-as {net.asn}", f"update-source {loopback(router, family)}"]
        session += [f"password {net.ibgp_key}", "timers connect 1"]
        for title, members, own in groups:
            routes = ["activate", *own, *([f"route-map {policy.from_inside()} in"] if family == 4 else [])]
            group = policy.style.name(title, f"v{family}")
            if policy.style.groups:
                process.neighbour(group, family, ["peer-group", *session], routes)
            for member in members:
                name, description = loopback(member, family), f"description {member.name}"
                if policy.style.groups:
                    process.neighbour(name, family, [f"peer-group {group}", description], [])
                else:
                    process.neighbour(name, family, [*session, description], routes)
            router.neighbours["bgp"] += len(members)


def _external(net: Isp, session: Session, policy: Policy, process: Process) -> None:
    party, limit = session.party, net.rng.choice(LIMITS[session.relation])
    if session.relation == "customer" and "bgp disable-ebgp-connected-route-check" not in process.lines:
        process.lines.append("bgp disable-ebgp-connected-route-check")  # for the discard next hop
    for family in FAMILIES:
        name = address(session.far, family)
        lines = [f"remote-as {party.asn}", f"description {party.title}", *protections(session)]
        lines.append(f"timers connect {1 if session.alive else 30}")
        routes = ["activate"] * (family in session.families)
        routes += ["default-originate"] * (party.homing in ("single", "dual"))
        routes += ["soft-reconfiguration inbound", f"maximum-prefix {limit}"]
        routes += [f"route-map {policy.imports(session, family)} in"]
        routes += [f"route-map {policy.exports(session, family)} out"]
        process.neighbour(name, family, lines, routes)
        if not session.communities:
            process.families[family].append(f"no neighbor {name} send-community")


def _originate(net: Isp, router: Node, policy: Policy, process: Process) -> None:
    statics = [f"ip route {host}/32 blackhole tag {BLACKHOLE_TAG}" for host in net.blackholed[router]]
    process.families[4] += [f"aggregate-address {prefix}" for prefix in net.aggregates[router]]
    for family, lines in process.families.items():
        # From the core, so that a border router that is cut off stops drawing traffic.
        if router in net.cores[:2]:
            router.startup.append(f"ip route add unreachable {net.space.whole[family]}")
            lines.append(f"network {net.space.whole[family]} route-map {policy.originated('own')}")
        lines += [
            f"network {lan[family]} route-map {policy.originated('internal')}" for lan in net.lans[router]
        ]
        if router in net.access:
            lines.append(f"redistribute connected route-map {policy.handoffs(family)}")
        if router in (*net.access, *net.gateways):
            lines.append(f"redistribute static route-map {policy.statics()}")
            statics += [
                f"{IP[family]} route {one.party.block[family]} {address(one.far, family)} tag {CUSTOMER_TAG}"
                for one in net.sessions_at(router)
                if not one.party.asn
            ]
            router.frr["staticd"] = statics
