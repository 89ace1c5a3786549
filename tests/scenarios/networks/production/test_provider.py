import json
import re
from functools import cache
from ipaddress import ip_interface, ip_network

import networkx
import pytest

from scenarios.networks.production.provider import Provider
from scenarios.networks.production.provider.rpki import ROAS

CASES = [*(("s", seed) for seed in range(10)), ("m", 0), ("m", 1), ("l", 0)]
every_case = pytest.mark.parametrize(("size", "seed"), CASES)


@cache
def network(size, seed):
    return Provider().generate(size, seed)


def routers(net, kinds="cr|br|ar|dr"):
    return [device for device in net.devices if re.search(rf"_({kinds})\d+$", device.name)]


def shape(net):
    """The same for networks that differ only in names and addresses."""
    graph = networkx.Graph()
    for device in net.devices:
        graph.add_node(device.name, kind=f"{device.role} {bool(device.owner)}")
        for interface in device.interfaces:
            graph.add_node(interface.link, kind="link")
            graph.add_edge(device.name, interface.link)
    return networkx.weisfeiler_lehman_graph_hash(graph, node_attr="kind", iterations=6)


@every_case
def test_sizes(size, seed):
    net = network(size, seed)
    least, most = {"s": (35, 46), "m": (72, 88), "l": (150, 175)}[size]
    assert least <= len(net.devices) <= most
    assert size == "l" or 40 <= len(net.flows) <= 70


def test_one_core_router_can_be_lost_however_many_access_routers_have_a_single_uplink():
    drills = network("l", 18).operations.drills  # this seed asks for as many of them as it has core routers
    assert any(re.search(r"_cr\d+$", drill.name) for drill in drills)


def test_the_seed_alone_decides():
    assert Provider().generate("s", 1) == network("s", 1) != network("s", 2)


def test_the_seed_varies_the_shape_and_not_the_features():
    nets = [network("s", seed) for seed in range(100)]
    assert len({shape(net) for net in nets}) >= 30
    assert len({net.features for net in nets}) == 1


@every_case
def test_configurations_are_long_and_in_several_styles(size, seed):
    net = network(size, seed)
    for router in routers(net, "cr|br|ar"):
        files = [router.files.get(f"/etc/frr/{daemon}.conf", "") for daemon in ("bgpd", "isisd", "staticd")]
        assert 100 <= "".join(files).count("\n") <= 400, router.name
    names = {re.search(r"(?i)ibgp.in.v4", router.files["/etc/frr/bgpd.conf"])[0] for router in routers(net)}
    assert len(names) in (2, 3)


@every_case
def test_every_list_and_map_that_is_used_is_defined(size, seed):
    uses = r"(?m)^ +(?:.* route-map|call|match \S+ address prefix-list|match community|match as-path) (\S+)"
    definitions = r"(?m)^(?:route-map|\S+ prefix-list|bgp community-list \S+|bgp as-path access-list) (\S+)"
    for device in network(size, seed).devices:
        for daemon in ("bgpd", "isisd"):
            text = device.files.get(f"/etc/frr/{daemon}.conf", "")
            assert set(re.findall(uses, text)) <= set(re.findall(definitions, text)), device.name


@every_case
def test_harmless_trouble_is_on_the_operators_devices(size, seed):
    net = network(size, seed)
    assert len(net.operations.oddities) >= 10
    assert not any(net[oddity.device].owner for oddity in net.operations.oddities)


@every_case
def test_each_address_has_one_holder(size, seed):
    devices = network(size, seed).design["devices"].values()
    held = [one for d in devices for nic in d["interfaces"].values() for one in nic["address"].split()]
    held += [one for device in devices for one in device.get("loopback", [])]
    assert len({ip_interface(one).ip for one in held}) == len(held)


@every_case
def test_a_drill_cuts_exactly_the_cables_of_one_other_party(size, seed):
    net = network(size, seed)
    cut = set(net.operations.drills[0].cut)
    [party] = {net[net.far_end(port).device].owner for port in cut}
    ours = [port for port in net.link_at if not net[port.device].owner]
    assert party and cut == {p for p in ours if (far := net.far_end(p)) and net[far.device].owner == party}


@every_case
def test_the_workload_uses_both_families_and_every_kind(size, seed):
    flows = network(size, seed).flows
    for kind in ("icmp", "web", "session"):
        assert {":" in flow.address for flow in flows if flow.kind == kind and flow.allowed} == {True, False}
    assert any(flow.kind == "job" for flow in flows) and sum(not flow.allowed for flow in flows) >= 5


def test_no_old_roa_makes_a_customer_invalid():
    for net in (network("s", seed) for seed in range(100)):
        roas = json.loads(net["rpki1"].files[ROAS])["roas"]
        for oddity in net.operations.oddities:
            if found := re.match(r"a second ROA for (\S+)", oddity.what):
                assert sum(roa["prefix"] == found[1] for roa in roas) == 2


def test_the_rpki_cache_reads_a_local_file():
    files = network("s", 0)["rpki1"].files
    assert f"STAYRTR_CACHE={ROAS}\n" in files["/etc/default/stayrtr"]
    roas = json.loads(files[ROAS])["roas"]
    assert roas and all(ip_network(roa["prefix"]).prefixlen <= roa["maxLength"] for roa in roas)
