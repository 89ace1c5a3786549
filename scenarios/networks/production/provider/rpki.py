"""Origin validation: stayrtr serves a local file of ROAs to the routers that have external sessions."""

import json

from scenarios.networks.builder import Node
from scenarios.networks.production.provider.plan import FAMILIES, LONGEST, Isp

ROAS, PORT = "/etc/stayrtr/vrps.json", 323
REFRESH_SECONDS = 2
REVALIDATE = "/usr/local/sbin/revalidate-routes"
SCRIPT = """#!/bin/bash
# Run at boot. bgpd does not look again at the routes that it took before it had the ROAs.
# The first command fails until they are here, and the second then does not run.
until vtysh -d bgpd -c 'show rpki prefix-table' -c 'clear bgp * soft in' || ((SECONDS > 150)); do
    sleep 2
done
"""


def roa(prefix: str, longest: int, origin: int) -> str:
    return json.dumps({"prefix": prefix, "maxLength": longest, "asn": f"AS{origin}"})


def run(net: Isp, validator: Node) -> None:
    ours = [(net.space.whole[family], LONGEST[family], net.asn) for family in FAMILIES]
    entries = ",\n".join(f"  {roa(*one)}" for one in sorted([*ours, *net.roas]))
    validator.files[ROAS] = f'{{"roas": [\n{entries}\n]}}\n'
    options = f"-bind :{PORT} -protocol 1 -metrics.addr= -checktime=false -refresh {REFRESH_SECONDS}"
    options += " -rtr.refresh 30 -rtr.retry 2 -loglevel warn"
    validator.files["/etc/default/stayrtr"] = f'STAYRTR_CACHE={ROAS}\nSTAYRTR_ARGS="{options}"\n'
    validator.startup.append("systemctl start stayrtr")
    for router in net.routers:
        if " match rpki invalid" in router.frr["bgpd"] or router in net.access:
            cache = f" rpki cache {validator.ip} {PORT} preference 1"
            router.frr["bgpd"] += ["rpki", " rpki polling_period 30", " rpki retry_interval 2", cache, "exit"]
            router.files[REVALIDATE] = SCRIPT
            router.startup.append(f"setsid -f bash {REVALIDATE} </dev/null &>/dev/null")
