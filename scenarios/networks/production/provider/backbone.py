"""The provider's own routers, the trunks between them, and IS-IS."""

from ipaddress import ip_network
from itertools import combinations, cycle

from scenarios.networks import frr
from scenarios.networks.builder import Nic, Node
from scenarios.networks.production.provider.plan import FAMILIES, IP, STYLES, Isp, family_of
from scenarios.networks.production.provider.policy import Policy

HELLO, MULTIPLIER = 1, 40
LSP_BYTES = 1250  # isisd does not start on a link whose MTU is smaller
# Two uplinks cost more than any way round the core that matters, so an edge router carries no through traffic.
CORE_METRICS, UPLINK_METRICS = range(5, 20), range(45, 61)
ABOUT = {
    "cr": "Core router and route reflector",
    "br": "Border router, for transit and peers",
    "ar": "Access router, for customers",
    "dr": "Data centre router",
    "rr": "New route reflector, not yet in service",
}


def draw(net: Isp) -> None:
    rng, shape = net.rng, net.shape
    net.cores += [new_router(net, "cr", city) for city in net.cities]
    ring = list(zip(net.cores, [*net.cores[1:], net.cores[0]], strict=True))
    chords = [(a, b) for a, b in combinations(net.cores, 2) if (a, b) not in ring and (b, a) not in ring]
    for a, b in ring + rng.sample(chords, min(len(chords), rng.randint(shape.cores // 6, shape.cores // 2))):
        trunk(net, a, b, rng.choice(CORE_METRICS))

    # The first access routers have one uplink each, and so one reflector. A drill needs a core router with none.
    spurs = min(rng.randint(1, shape.access // 2), shape.cores - 1)
    homes = cycle(rng.sample(range(shape.cores), shape.cores))
    kinds = (("ar", net.access, shape.access), ("br", net.borders, shape.borders), ("dr", net.gateways, 2))
    for kind, routers, count in kinds:
        for number, home in zip(range(count), homes, strict=False):
            router = new_router(net, kind, net.cities[home])
            cores = [net.cores[home], net.cores[(home + rng.choice([-1, 1])) % shape.cores]]
            net.reflectors[router] = cores[: 1 if kind == "ar" and number < spurs else 2]
            for core, metric in zip(
                net.reflectors[router], sorted(rng.sample(UPLINK_METRICS, 2)), strict=False
            ):
                trunk(net, router, core, metric)
            routers.append(router)
    styles = cycle(rng.sample(STYLES, rng.randint(2, 3)))
    net.styles |= dict(zip(rng.sample(net.routers, len(net.routers)), styles, strict=False))


def trunk(net: Isp, a: Node, b: Node, metric: int) -> list[Nic]:
    nics = net.join(a, b, *net.space.link(net.first_slot + 1).values())
    key = {"md5_key": frr.password(net.rng)} if net.rng.random() < 0.6 else {}
    for nic in nics:
        nic.design |= {"metric": metric, **key}
    net.trunks.append(nics)
    return nics


def run_isis(net: Isp) -> None:
    far_ends = {
        near: far for nics in net.links.values() if len(nics) == 2 for near, far in (nics, nics[::-1])
    }
    for router in net.routers:
        policy = Policy(net, router)
        octets = "".join(f"{int(octet):03}" for octet in router.design["router_id"].split("."))
        router.design["net"] = f"49.0001.{octets[:4]}.{octets[4:8]}.{octets[8:]}.00"
        # The intervals come first, or the first LSP waits out their defaults.
        process = [
            "lsp-gen-interval 1",
            "spf-interval 1",
            "is-type level-2-only",
            f"net {router.design['net']}",
        ]
        process += [f"lsp-mtu {LSP_BYTES}", "log-adjacency-changes", *net.isis_extras[router]]
        if router in net.access:
            process.append(f"redistribute ipv4 bgp level-2 route-map {_fast_reroute(net, router, policy)}")
        lines = [*policy.lines(), "router isis CORE", *(f" {line}" for line in process), *_interface("lo")]
        for nic in router.nics:
            if "metric" in nic.design or nic.design.get("passive"):
                lines += _interface(nic.name, nic.design.get("metric"), nic.design.get("md5_key"))
            if far := far_ends.get(nic):
                description = net.styles[router].name(far.node.name, far.name)
                router.frr.setdefault("zebra", []).extend(
                    [f"interface {nic.name}", f" description {description}"]
                )
        router.frr["isisd"] = lines
        router.neighbours["isis"] = sum("metric" in nic.design for nic in router.nics)


def new_router(net: Isp, kind: str, city: str) -> Node:
    number = 1 + sum(name.startswith(f"{city}_{kind}") for name in net.nodes)
    router = net.dual(f"{city}_{kind}{number}", "router", ABOUT[kind])
    subnets = map(ip_network, net.space.lan(net.first_slot).values())
    addresses = [subnet[len(net.nodes)] for subnet in subnets]
    net.loopback(router, *(f"{one}/{one.max_prefixlen}" for one in addresses))
    router.design |= {"city": city, "as": net.asn, "router_id": str(addresses[0])}
    return router


def _fast_reroute(net: Isp, router: Node, policy: Policy) -> str:
    """An older product: the IGP carries one prefix of a customer that has no other way in."""
    parties = [one.party for one in net.sessions_at(router) if one.party.homing == "single"]
    prefixes = [
        next(prefix for prefix, tags in party.announced.items() if family_of(prefix) == 4 and not tags)
        for party in parties
        if len(net.reflectors[router]) > 1
    ]
    listed = policy.prefixes(4, "fast-converge", prefixes or net.retired[:1])
    return policy.route_map(["bgp", "to", "isis"], [["permit", listed]])


def _interface(name: str, metric: int | None = None, key: str | None = None) -> list[str]:
    lines = [f"interface {name}", *(f" {IP[family]} router isis CORE" for family in FAMILIES)]
    if metric is None:
        return [*lines, " isis passive"]
    return [
        *lines,
        " isis network point-to-point",
        f" isis metric {metric}",
        f" isis hello-interval {HELLO}",
        f" isis hello-multiplier {MULTIPLIER}",
        " no isis hello padding",
        *([f" isis password md5 {key}"] if key else []),
    ]
