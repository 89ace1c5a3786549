"""Labs share the kernel's buffer for ICMP. These tests fill it, so they run alone."""

import os

import pytest

from scenarios.labs.netns import NetnsLab
from tests.support.labs import pair, ping

pytestmark = pytest.mark.slow


@pytest.fixture
def labs():
    """Two labs on one core. In the first, b's replies wait for a gateway that does not exist."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        with NetnsLab().deploy(pair()) as broken, NetnsLab().deploy(pair()) as healthy:
            assert ping(broken).works and ping(healthy).works
            assert broken.run("b", "ip route add 10.0.0.1/32 via 10.0.0.99").ok
            yield broken, healthy
    finally:
        os.sched_setaffinity(0, cores)


def pile_up(lab):
    assert "250 packets transmitted" in lab.run("a", "ping -q -c 250 -i 0.002 -l 250 -W 0.01 10.0.0.2").output


def test_a_wrong_gateway_in_one_lab_silences_no_ping_in_another(labs):
    broken, healthy = labs
    pile_up(broken)
    assert healthy.run("a", "ping -c 1 -W 1 10.0.0.2").ok


def test_a_probe_asks_again_for_replies_that_the_kernel_had_no_room_for(labs):
    broken, healthy = labs
    assert broken.run("b", "ip ntable change name arp_cache dev eth0 queue 500").ok
    pile_up(broken)
    assert ping(healthy).loss == 0
    assert healthy.ask("icmp.unsent", name="b") > 0
