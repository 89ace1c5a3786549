"""OSPF with BFD in each router's house style, and what protects a router's control plane."""

from ipaddress import IPv4Interface, IPv4Network

from scenarios.networks.builder import Nic, Node
from scenarios.networks.ospf import run_ospf
from scenarios.networks.production.enterprise.company import Company

# Milliseconds between packets, and how many may be missed. A session runs at the pace of its slower end.
PROFILES = {"standard": (1000, 5), "fast": (100, 3)}
BFD_POLICER = "udp dport 3784 limit rate over 3/second burst 10 packets counter drop"


def summarise(net: Company, area: int, borders: list[Node], inner: list[Node], *ranges: IPv4Network) -> None:
    """Makes a stub area, which hears only a default route or also the other areas' summaries."""
    stub = f" area {area} stub" + net.rng.choice(["", " no-summary"])
    for router in borders:
        net.process[router] += [stub, *(f" area {area} range {prefix}" for prefix in ranges)]
    for router in inner:
        net.process[router].append(f" area {area} stub")


def write(net: Company, management: IPv4Network) -> None:
    for router in net.with_role("router"):
        if router.name not in net.owners:
            router.sysctls["net.ipv4.conf.all.ignore_routes_with_linkdown"] = "1"
            if any("area" in nic.design for nic in router.nics):
                _ospf(net, router)
            if router.frr:
                _describe(net, router)
                _protect(net, router, management)


def _ospf(net: Company, router: Node) -> None:
    style, bridge = net.style(router), net.bridges.get(router)
    run_ospf(net, router)
    # A link that is known to be broken is not waited for.
    router.neighbours["ospf"] -= sum("spare" in nic.design and "area" in nic.design for nic in router.nics)
    at = router.frr["ospfd"].index("router ospf")
    interfaces, process = router.frr["ospfd"][:at], router.frr["ospfd"][at:]
    if bridge:
        interfaces += [
            f"interface {bridge.name}",
            f" ip ospf area {bridge.design['area']}",
            " ip ospf passive",
        ]
    members = [nic for nic in (*router.nics, *filter(None, [bridge])) if "area" in nic.design]
    for nic in members:
        at = interfaces.index(f"interface {nic.name}") + 1
        if profile := nic.design.get("bfd"):
            interfaces[at:at] = [" ip ospf bfd", f" ip ospf bfd profile {style.name(profile)}"]
        if nic.design.get("passive") and "cost" in nic.design:
            interfaces.insert(at, f" ip ospf cost {nic.design['cost']}")
        if nic.design.get("spare") == "broadcast":
            interfaces[interfaces.index(" ip ospf network point-to-point", at)] = " ip ospf network broadcast"
    if style.network_statements:
        interfaces = [line for line in interfaces if not line.startswith(" ip ospf area ")]
        process += [f" network {_subnet(nic)} area {nic.design['area']}" for nic in members]
    lists = router.design.pop("ospf_policy", [])
    router.frr["ospfd"] = [*lists, *interfaces, *process, *net.process[router]]
    router.frr["bfdd"] = ["bfd"]
    for name, (interval, missed) in PROFILES.items():
        timers = [
            f"detect-multiplier {missed}",
            f"transmit-interval {interval}",
            f"receive-interval {interval}",
        ]
        router.frr["bfdd"] += [f" profile {style.name(name)}", *(f"  {line}" for line in timers), " exit"]


def _describe(net: Company, router: Node) -> None:
    for nic in router.nics:
        peer = net.far(nic)
        text = net.style(router).description.format(device=peer.node.name, port=peer.name)
        router.frr.setdefault("zebra", []).extend([f"interface {nic.name}", f" description {text}"])


def _protect(net: Company, router: Node, management: IPv4Network) -> None:
    for nic in router.nics:
        if "bfd" in nic.design:
            net.guard(router, "input", f"iifname {nic.name} {BFD_POLICER}", "control-plane policing")
            stranger = f"iifname {nic.name} ip protocol ospf ip saddr != {_subnet(nic)} counter drop"
            net.guard(router, "input", stranger, "OSPF from the neighbour only")
        elif nic.design.get("passive"):
            net.guard(
                router, "input", f"iifname {nic.name} ip protocol ospf counter drop", "no OSPF from hosts"
            )
    for service, why in (("tcp dport 22", "SSH"), ("udp dport 161", "SNMP"), ("udp dport 123", "NTP")):
        net.guard(
            router, "input", f"ip saddr != {management} {service} counter drop", f"{why} from the farm only"
        )
    net.guard(router, "input", "iifname != lo tcp dport 2601-2620 counter drop", "the daemons' consoles")


def _subnet(nic: Nic) -> IPv4Network:
    return IPv4Interface(nic.addresses[0]).network
