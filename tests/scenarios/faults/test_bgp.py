"""Where released BGP faults may go on a production network, and what they write."""

from random import Random

import pytest

from scenarios.faults.routing import deny
from scenarios.faults.speaker import Speaker
from scenarios.measure.facts import DeviceFacts

BGPD = """\
router bgp 65001
 neighbor SPINES peer-group
 neighbor SPINES remote-as 65002
 neighbor 10.0.0.1 peer-group SPINES
 neighbor 10.0.0.5 remote-as 65003
 address-family ipv4 unicast
  neighbor SPINES route-map OWN out
  neighbor 10.0.0.5 route-map ANY in
route-map OWN permit 10
 match ip address prefix-list RACK
route-map OWN deny 20
route-map ANY permit 10
 match community BLACKHOLE
route-map ANY permit 20
 set local-preference 90
"""
ROUTER = DeviceFacts("r1", "router", {}, [], [], {"bgpd": BGPD})


@pytest.mark.parametrize(
    ("address", "direction", "trusted"),
    [
        ("10.0.0.1", "out", False),
        ("10.0.0.1", "in", True),
        ("10.0.0.5", "in", True),
        ("10.0.0.5", "out", True),
        ("10.0.0.9", "in", False),
    ],
)
def test_a_neighbour_is_trusted_unless_every_permit_has_a_condition(address, direction, trusted):
    assert Speaker(ROUTER).trusts(address, direction) is trusted


def test_a_host_route_is_denied_with_its_length():
    wrong, right = deny(ROUTER, "bgpd", "PEER-IN", "10.1.0.7", Random(0))
    assert wrong[0].endswith(" deny 10.1.0.7/32") and right == [f"no {wrong[0]}"]
