"""A wire that only loses, corrupts or duplicates frames passes the rest as a healthy wire does."""

import json

import pytest

from scenarios.labs.lab import Impairment
from scenarios.measure.probes import measure
from scenarios.network import Flow, Link, Network
from tests.support.labs import WIRE, host, new_lab, ping

A_TO_C, B_TO_C = Flow("a", "c", "10.0.0.3"), Flow("b", "c", "10.0.0.3")


@pytest.fixture(scope="module")
def hub():
    hosts = tuple(host(name, number) for number, name in enumerate("abc", 1))
    with new_lab("netns").deploy(Network("hub", hosts, (Link("wire"),), ())) as lab:
        yield lab


@pytest.fixture
def lab(hub):
    assert ping(hub).works
    yield hub
    hub.impair(WIRE, None)
    assert ping(hub, 50).loss == ping(hub, 50).duplicates == 0


def hub_ports(lab):
    output = lab.ask("shell.execute", argv=["ip", "-j", "link"], seconds=10, cap=1 << 16)["output"]
    return {link["ifname"] for link in json.loads(output) if link.get("master") == "b0"}


@pytest.mark.parametrize(
    "effects", [{"loss": 0.3}, {"corruption": 0.3}, {"duplication": 0.3}, {"deaf": True}], ids=str
)
def test_sound_frames_pass_through_no_process_and_no_further_link(lab, effects):
    look = "cat /sys/class/net/eth0/{carrier_changes,iflink,ifindex}"
    before = hub_ports(lab), lab.run("a", look).output
    lab.impair(WIRE, Impairment(**effects))
    assert (hub_ports(lab), lab.run("a", look).output) == before
    assert lab.ask("forwarders.relays") == []
    readings = measure(lab, [A_TO_C, B_TO_C], 100)
    assert readings[A_TO_C].loss or readings[A_TO_C].duplicates
    assert not (readings[B_TO_C].loss or readings[B_TO_C].duplicates)


@pytest.mark.parametrize("source", "ab")
def test_a_wire_with_an_mtu_loses_only_larger_packets_until_it_is_mended(lab, source):
    def passes(size):
        return lab.run(source, f"ping -c 1 -W 0.5 -s {size - 28} 10.0.0.{2 if source == 'a' else 1}").ok

    lab.impair(WIRE, Impairment(mtu=1492))
    assert passes(1492) and not passes(1500)
    assert lab.run("a", "cat /sys/class/net/eth0/mtu").output.strip() == "1500"
    lab.impair(WIRE, None)
    assert passes(1500)


def test_a_delay_takes_a_relay(lab):
    lab.impair(WIRE, Impairment(delay_ms=1))
    assert lab.ask("forwarders.relays") and "p0.0" not in hub_ports(lab)


def test_both_ends_count_corrupted_frames_as_errors(lab):
    def errors(name):
        return int(lab.run(name, "nstat -asz IpInHdrErrors").output.split()[-2])

    before = {name: errors(name) for name in "ab"}
    lab.impair(WIRE, Impairment(corruption=0.5))
    assert 0.5 < ping(lab, 200).loss < 0.95  # 0.75, for a request and its reply
    assert all(errors(name) > count for name, count in before.items())


def test_frames_are_duplicated_once_in_each_direction(lab):
    lab.impair(WIRE, Impairment(duplication=1))
    assert (
        "+3 duplicates" in lab.run("a", "ping -q -c 2 -i 0.2 10.0.0.2").output
    )  # it stops at the second reply
