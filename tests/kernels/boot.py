"""In the guest: `boot.py NETWORK` boots a production network, and fails if the kernel refuses any of it.

It is not proven healthy, since an emulator is too slow for its timers and its workload.
"""

import re
import sys
from dataclasses import replace

from tests.support.episodes import spec

PATIENCE_SECONDS = 900


def troubles(lab):
    for device in lab.network.devices:
        startup = lab.startups[device.name]
        if not startup.ok or re.sub(r"(?m)^Starting .*: named\.\n", "", startup.output):
            yield f"{device.name}: {startup}"
        for names in re.findall(r"(?m)^systemctl start (.*)", device.startup):
            for name in names.split():
                if not (state := lab.run(device.name, f"systemctl is-active {name}", PATIENCE_SECONDS)).ok:
                    yield f"{device.name}: {name} is {state.output}"


def main(scenario):
    case = spec(f"problem=detect fault=none scenario={scenario}")
    world = case.problem().world(case.setting())
    with world.lab.deploy(replace(world.network, patience_seconds=PATIENCE_SECONDS)) as lab:
        found = list(troubles(lab))
        assert not found, "\n".join(found)


if __name__ == "__main__":
    main(sys.argv[1])
