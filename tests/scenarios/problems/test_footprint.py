from scenarios.problems.repair.cause import Footprint


def knowing(*prefixes):
    routes = [{"dst": prefix, "protocol": "ospf"} for prefix in prefixes]
    return {"r1": {"lines": {}, "ruleset": "", "switching": "", "routes": routes}}


def test_a_lost_route_has_to_come_back_unless_it_comes_and_goes_by_itself():
    used, spare = "10.1.0.0/24", "10.9.0.0/30"
    footprint = Footprint(knowing(used, spare), knowing(), {"r2"}, [spare])
    assert footprint.is_gone(knowing(used)) and not footprint.is_gone(knowing(spare))
    assert not Footprint(knowing(used, spare), knowing(), {"r2"}).is_gone(knowing(used))
