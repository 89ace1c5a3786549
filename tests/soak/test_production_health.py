"""A busy machine is not taken for a fault in a production network: `make test-slow`."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from netgauntlet.tether import Tethered
from tests.support.episodes import PRODUCTION, healthy

pytestmark = [pytest.mark.slow, pytest.mark.timeout(7200)]


def prove(seed):
    scenario, began = PRODUCTION[seed % len(PRODUCTION)], time.monotonic()
    with healthy(scenario, seed):
        print(f"{scenario} {seed} is healthy after {time.monotonic() - began:.0f} s", flush=True)


def test_a_hundred_healthy_labs_beside_a_cpu_hog():
    hog = Tethered([sys.executable, "-c", "while True: pass"])
    try:
        with ThreadPoolExecutor(2) as pool:
            proofs = {seed: pool.submit(prove, seed) for seed in range(3000, 3100)}
    finally:
        hog.stop()
    assert {seed: proof.exception() for seed, proof in proofs.items() if proof.exception()} == {}
