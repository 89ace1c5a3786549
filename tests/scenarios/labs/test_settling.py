from scenarios.faults.places import hops
from scenarios.measure import probes
from tests.support.episodes import prepared


def test_routes_are_at_rest_while_a_learned_path_mtu_runs_out():
    with prepared("scenario=routed fault=none problem=detect") as episode:
        lab, facts = episode.world.lab, episode.world.facts
        flow = next(one for one in facts.flows if one.kind == "icmp" and "." in one.address)
        *_, (outlet, _) = hops(facts, flow.source, flow.address)
        assert lab.run(outlet.device, f"ip link set {outlet.interface} mtu 1300").ok
        lab.run(flow.source, f"ping -c2 -i0.2 -W1 -Mdo -s1400 {flow.address}")
        assert "mtu 1300" in lab.run(flow.source, "ip route show cache").output
        assert probes.settle(lab, 10)
