import re

import pytest
import yaml

from scenarios.faults.steps import vtysh_command
from scenarios.problems import shows
from scenarios.problems.tools import LabTools
from tests.support.episodes import prepared


@pytest.fixture(scope="module")
def step():
    with prepared("fault=none traffic=matrix") as episode:
        yield episode.session.step


@pytest.mark.parametrize(
    ("tool", "arguments", "pattern"),
    [
        ("exec", {"device": "h1", "command": "hostname; exit 3"}, r"^h1\n\[exit code 3\]$"),
        ("vtysh", {"device": "r1", "commands": ["show ip ospf neighbor"]}, "Full/"),
        ("vtysh", {"device": "r1", "commands": "show nonsense"}, "Unknown command"),
        ("reachability", {}, r"\[forbidden\]: fails"),
        ("ping", {"device": "h1", "target": "r1"}, " 0% packet loss"),
        ("traceroute", {"device": "h1", "target": "r1"}, r"\n 1  10\."),
        ("throughput", {"device": "h1", "target": "r1"}, r"^[\d.]+ Mbit/s"),
        ("counters", {"device": "r1"}, "IpInReceives"),
        ("capture", {"device": "r1", "filter": "proto ospf", "count": 1, "seconds": 8}, "OSPFv2"),
    ],
)
def test_each_tool_measures_the_live_lab(step, tool, arguments, pattern):
    assert re.search(pattern, step(tool, arguments))


def test_logs_shows_what_a_daemon_wrote(step):
    step("vtysh", {"device": "r1", "commands": ["clear ip ospf interface"]})
    assert "AdjChg" in step("logs", {"device": "r1"})


def test_the_design_document_tells_the_truth_about_a_healthy_lab(step):
    design = yaml.safe_load(step("describe_network"))
    address = design["devices"]["h1"]["interfaces"]["eth0"]["address"]
    assert address in step("exec", {"device": "h1", "command": "ip address show eth0"})
    assert design["allowed_flows"] and design["forbidden_flows"]
    assert list(yaml.safe_load(step("describe_network", {"device": "h1"}))["devices"]) == ["h1"]


@pytest.mark.parametrize(
    ("scenario", "commands"),
    [
        (
            "ospf",
            ["show ip ospf route", "sh ip ospf border-routers", "show interface brief", "show ipv6 route"],
        ),
        ("bgp", ["show ip bgp", "show bgp ipv4 unicast json", "sho ip route summary", "show evpn vni"]),
        ("isis", ["show isis hostname", "show isis topology", "show isis interface"]),
    ],
)
def test_a_show_that_skips_vtysh_prints_what_vtysh_would(scenario, commands):
    with prepared(f"scenario={scenario} fault=none") as episode:
        lab, tools = episode.world.lab, LabTools(episode.world.lab)
        router = next(device.name for device in lab.network.devices if device.neighbours)
        for lines in [commands, *([line] for line in commands)]:
            assert shows.directly(lab, router, lines, 200) == lab.run(
                router, vtysh_command(lines), max_bytes=200
            )
            assert tools.vtysh(router, lines) == tools.exec(router, vtysh_command(lines))
        for line in (
            "show ip route nonsense",
            "show ip rip",
            "show ip route | include O",
            "show ip route-map",
        ):
            assert shows.directly(lab, router, [line], 200) is None
        lab.halt(router)
        assert "does not respond" in tools.vtysh(router, commands)
