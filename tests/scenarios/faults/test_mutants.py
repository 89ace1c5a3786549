"""Which lines a mutation may take, and what it makes of them."""

from random import Random

import pytest

from scenarios.faults.production import mutants
from scenarios.measure.facts import DeviceFacts, Facts
from scenarios.network import Device, Network

BGPD = """\
ip prefix-list RACK seq 5 permit 10.1.0.0/19 le 30
ip prefix-list FAR seq 5 permit 10.7.0.0/19 le 30
ip prefix-list PUBLIC seq 5 permit 198.51.100.0/24
bgp community-list standard RACK seq 5 permit 65000:200
bgp community-list standard DMZ seq 5 permit 65000:300
route-map IN deny 5
 match community DMZ
route-map IN permit 10
 match community RACK
"""


@pytest.fixture(scope="module")
def facts():
    network = Network("one", (Device("r1", "router", ()),), (), ())
    return Facts(network, [DeviceFacts("r1", "router", {}, [], [], {"bgpd": BGPD})])


def edits(facts, line):
    """Each line that takes its place on some seed. None if it is only dropped."""
    lines = facts["r1"].frr["bgpd"].splitlines()
    [site] = [
        one
        for one in mutants.sites(facts, {"r1": {"10.1.2.3"}})
        if lines[int(one.variant.split()[1])] == line
    ]
    steps = (mutants.change(facts, site, Random(seed)).apply[0].lines for seed in range(40))
    return {None if words[-2].startswith("no ") else words[-2] for words in steps}


def test_a_line_is_a_site_if_it_names_a_passing_address_or_admits_by_a_tag(facts):
    sites = mutants.sites(facts, {"r1": {"10.1.2.3"}})
    assert [int(site.variant.split()[1]) for site in sites] == [0, 3, 4, 8]
    assert mutants.sites(facts, {"r1": set()}) == []


def test_a_prefix_is_dropped_narrowed_or_taken_from_the_same_part_of_the_plan(facts):
    rack = "ip prefix-list RACK seq 5 permit {} le 30".format
    assert edits(facts, rack("10.1.0.0/19")) == {None, rack("10.1.0.0/20"), rack("10.7.0.0/19")}


def test_a_tag_or_a_list_comes_from_the_same_device(facts):
    listed = "bgp community-list standard RACK seq 5 permit {}".format
    assert edits(facts, listed("65000:200")) == {listed("65000:300")}
    assert edits(facts, " match community RACK") == {"match community DMZ"}


def test_a_community_list_is_not_lent_a_value_that_it_has():
    second = "bgp community-list standard RACK seq 10 permit 65000:400\n"
    network = Network("one", (Device("r1", "router", ()),), (), ())
    longer = Facts(network, [DeviceFacts("r1", "router", {}, [], [], {"bgpd": BGPD + second})])
    listed = "bgp community-list standard RACK seq 5 permit {}".format
    assert edits(longer, listed("65000:200")) == {listed("65000:300")}
