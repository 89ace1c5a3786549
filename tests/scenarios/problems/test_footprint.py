from scenarios.problems.repair.cause import Footprint


def knowing(*prefixes):
    routes = [{"dst": prefix, "protocol": "ospf"} for prefix in prefixes]
    return {"r1": {"lines": {}, "ruleset": "", "switching": "", "routes": routes}}


def test_a_lost_route_has_to_come_back_unless_it_comes_and_goes_by_itself():
    used, spare = "10.1.0.0/24", "10.9.0.0/30"
    footprint = Footprint(knowing(used, spare), knowing(), {"r2"}, [spare])
    assert footprint.is_gone(knowing(used)) and not footprint.is_gone(knowing(spare))
    assert not Footprint(knowing(used, spare), knowing(), {"r2"}).is_gone(knowing(used))


def holding(sysctls=(), files=(), ruleset=""):
    return {"r1": {"lines": {"sysctls": sysctls, "files": files}, "ruleset": ruleset, "switching": ""}}


def test_half_a_fault_is_gone_with_either_setting_and_not_with_an_edited_file():
    timeout, rule = ["timeout=2"], "ct state invalid reject"
    footprint = Footprint(holding(), holding(timeout, ["setup 1"], rule), {"r1"})
    assert footprint.is_half_gone(holding(ruleset=rule)) and footprint.is_half_gone(holding(timeout))
    assert not footprint.is_gone(holding(ruleset=rule))
    assert not footprint.is_half_gone(holding(timeout, ["setup 2"], rule))
