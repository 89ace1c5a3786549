"""Production networks on live labs. One lab takes many faults in turn, since it needs half a minute to be proven."""

import re

import pytest

from netgauntlet.core import BadInput
from scenarios.faults import catalogue
from scenarios.faults.production.base import ProductionFault
from scenarios.measure import objectives, probes
from tasks.audit import audit
from tests.support.episodes import PRODUCTION, healthy, spec
from tests.support.tour import visit

# Each fault is toured on one network, at this seed.
TOURS = {
    ("enterprise", 1): "backup_fills_link bfd_flaps class_rate_wrong connection_limit_reached dhcp_pool_full "
    "dhcp_wrong_mask dhcp_wrong_relay dns_over_tcp_blocked mss_clamp_missing nat_ports_used_up ospf_network_type "
    "ospf_range_too_wide ospf_stub_flag policer_on_wrong_class return_path_round_firewall standby_rules_stale "
    "stp_wrong_root tunnel_stale_key vrrp_tracking_missing vrrp_two_masters",
    (
        "datacenter",
        0,
    ): "anycast_without_service bgp_backup_not_announced certificate_expired control_plane_policer "
    "ecmp_member_bad evpn_duplicate_vtep evpn_route_target health_check_too_shallow kernel_route_unknown mutation "
    "one_resolver_wrong service_filtered stale_secondary_zone store_rate_limited underlay_mtu zone_record_wrong",
    ("provider", 0): "bgp_aggregate_hole bgp_blackhole bgp_community_stripped bgp_duplicate_cluster_id "
    "bgp_export_order bgp_family_inactive bgp_import_order bgp_password bgp_policy_missing bgp_prefix_length "
    "bgp_standby_filtered bgp_ttl_security fragmentation_needed_filtered idle_timeout_too_short ipv6_forwarding_off "
    "ipv6_isis_missing isis_metric_style isis_overload loss_for_one_class loss_for_one_size redistribution_loop "
    "rpki_wrong_roa",
}
SAMPLED = {
    ("enterprise", 1): "dhcp_wrong_relay mss_clamp_missing",
    ("datacenter", 0): "evpn_duplicate_vtep kernel_route_unknown",
    ("provider", 0): "bgp_blackhole ipv6_forwarding_off",
}


def test_every_production_fault_is_in_a_tour_and_the_catalogue_is_large_enough():
    ours = [name for name, kind in catalogue().items() if issubclass(kind, ProductionFault)]
    assert sorted(" ".join(TOURS.values()).split()) == ours
    assert len(catalogue()) >= 125


@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    ("network", "faults"),
    [
        *(pytest.param(*tour, id=f"{tour[0][0]}-sample") for tour in SAMPLED.items()),
        *(pytest.param(*tour, id=f"{tour[0][0]}-all", marks=pytest.mark.slow) for tour in TOURS.items()),
    ],
)
def test_faults_show_their_symptoms_and_are_repaired(network, faults):
    with healthy(*network) as world:
        lines = {name: visit(world, name) for name in faults.split()}
    assert {name: line for name, line in lines.items() if not line.startswith("at ")} == {}


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("scenario", PRODUCTION)
def test_the_drills_are_survived_and_so_is_saving_and_restarting_every_device(scenario):
    with healthy(scenario, 2) as world:
        lab = world.lab
        assert objectives.drill_complaints(lab) == []
        for device in (device for device in world.facts.devices if not lab.network[device.name].owner):
            assert not device.frr or "configuration saved" in lab.run(device.name, "vtysh -w").output.lower()
            assert lab.restart(device.name).ok, device.name
            if device.role != "host":
                probes.settle(lab)
        probes.prove_healthy(lab)
        objectives.prove(lab)


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("scenario", PRODUCTION)
def test_each_further_failure_that_an_incident_states_is_survived(scenario):
    with healthy(scenario, 4) as world:
        drills = world.network.operations.contingencies
        failed = {drill.name: found for drill in drills if (found := objectives.rehearse(world.lab, drill))}
        assert len(drills) > 15 and failed == {}
        objectives.prove(world.lab)


@pytest.mark.parametrize("scenario", PRODUCTION)
def test_an_incident_alone_states_the_further_failures(scenario):
    def stated(problem):
        case = spec(f"problem={problem} scenario={scenario}")
        operations = case.problem().world(case.setting()).network.operations
        lines = [line for line in operations.documents[0].text.splitlines() if "any one of" in line]
        return operations.contingencies, set(re.findall(r"[\w:]+", " ".join(lines)))

    drills, named = stated("incident")
    assert drills and {drill.name.split()[-1] for drill in drills} <= named
    assert not stated("rca")[1]


@pytest.mark.slow
def test_a_released_fault_passes_the_audit_of_a_diagnosis():
    verdict = audit(spec("problem=rca scenario=datacenter fault=link_down"))
    assert (verdict.failures, verdict.unsupported) == ([], None)


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["bgp_hijack", "bgp_import_filter", "fragmentation_needed_filtered"])
@pytest.mark.parametrize(
    ("scenario", "unsupported"), [("datacenter", "has no site in this network"), ("provider", None)]
)
def test_a_fault_goes_only_where_it_shows_and_its_repair_is_enough(fault, scenario, unsupported):
    verdict = audit(spec(f"problem=rca scenario={scenario} fault={fault} seed=1"))
    assert (verdict.failures, verdict.unsupported) == ([], unsupported and f"{fault} {unsupported}")


def test_kathara_says_why_it_cannot_run_one():
    with pytest.raises(BadInput, match=r"needs the netns back end.*desk"):
        spec("scenario=provider backend=kathara fault=none")
