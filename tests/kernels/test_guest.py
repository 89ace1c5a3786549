"""Debian's own kernels, an ordinary user, cgroups v2 and default limits: `make test-kernels`."""

import re
import shlex

import pytest

from scenarios.faults import catalogue
from tests.contracts.test_faults import FAULTS, SCENARIOS, network
from tests.support.episodes import PRODUCTION
from tests.support.guest import SCOPE

pytestmark = [pytest.mark.slow, pytest.mark.kernels, pytest.mark.timeout(3600)]

PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {SCOPE} python3 -m pytest -p pytest_timeout -q -rs --tb=short"


def cases():
    """A fault of each family, spread over the networks so that each has one."""
    # In an emulator, the repair of controller_down outlasts a command's 10 s, and the sender of congestion
    # cannot keep a 20 Mbit/s link full.
    families = {"sdn": "controller_wrong_port", "load": "small_queue"}
    for name in FAULTS:
        families.setdefault(catalogue()[name].family, name)
    fitting = {
        fault: [name for name in SCENARIOS if catalogue()[fault]().fits(network(name))]
        for fault in families.values()
    }
    chosen = []
    for fault in sorted(fitting, key=lambda fault: len(fitting[fault])):
        used = [name for name, _ in chosen]
        chosen.append((min(fitting[fault], key=used.count), fault))
    return chosen + [(name, "link_down") for name in SCENARIOS if name not in dict(chosen)]


# First, while the kernel has loaded none of the modules that they need.
@pytest.mark.parametrize("scenario", PRODUCTION)
def test_a_production_network_boots_without_complaint(guest, scenario):
    guest.passes(f"{SCOPE} python3 tests/kernels/boot.py {scenario}")


def test_the_doctor_names_what_a_login_session_lacks_and_its_remedy_works(guest):
    said = guest.passes("python3 -m flows.doctor")
    assert re.search(r"ok +kernel modules: .*sch_tbf", said)
    assert re.search(r"optional neighbour table: 1024 entries", said)
    assert re.search(r"optional memory cap: .*systemd-run --user --scope", said)
    assert re.search(r"ok +memory cap", guest.passes(f"{SCOPE} python3 -m flows.doctor"))


@pytest.mark.parametrize("contract", ["lab", "guards", "isolation", "restart", "tunnels"])
def test_the_back_end_keeps_its_contract(guest, contract):
    assert "skipped" not in guest.passes(f"{PYTEST} -k 'not kathara' tests/contracts/test_{contract}.py")


@pytest.mark.parametrize(("scenario", "fault"), cases())
def test_a_case_is_valid(guest, scenario, fault):
    keys = shlex.join([f"scenario={scenario}", f"fault={fault}"])
    assert "1 valid, 0 failed" in guest.passes(f"python3 -m flows.validate {keys}")


def test_a_sweep_is_scored_and_says_that_memory_is_not_capped(guest):
    keys = "scenario=l2 fault=link_down agent=oracle tracker=none out=/tmp/out"
    said = guest.passes(f"python3 -m flows.sweep {keys}")
    assert "memory is not capped" in said and "100%" in said


def test_the_kernel_has_logged_no_trouble(guest):
    assert not guest.trouble()
