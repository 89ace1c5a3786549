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


def test_what_an_earlier_try_left_on_the_device_may_stay_and_the_fault_may_not():
    left, rule = ["mtu=1476"], "ip daddr 10.1.0.9 drop"
    healthy, faulty = holding(), holding(left, ruleset=rule)
    footprint = Footprint(healthy, faulty, {"r1"}, tried=holding(left))
    assert footprint.is_gone(holding(left)) and not footprint.is_gone(holding(ruleset=rule))
    assert not Footprint(healthy, faulty, {"r1"}).is_gone(holding(left))


def test_a_route_that_was_lost_before_a_try_still_has_to_come_back():
    used, other = "10.1.0.0/24", "10.2.0.0/24"
    footprint = Footprint(knowing(used, other), knowing(other), {"r1"}, tried=knowing(other))
    assert footprint.is_gone(knowing(used, other)) and not footprint.is_gone(knowing(other))
