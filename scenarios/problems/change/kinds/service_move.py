"""Moves a service's application servers to the standby site."""

import re
import time
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from scenarios.faults.edits import substitution
from scenarios.labs.inside import settings
from scenarios.labs.lab import Lab
from scenarios.network import Port
from scenarios.networks import firewall
from scenarios.networks.builder import Node
from scenarios.networks.production import datacenter, web
from scenarios.problems.change.calls import LOAD_RULES, everywhere, listed, planted, remote_rule, shell, wait
from scenarios.problems.change.request import Budget, Hazard, Request

COUNTING_SECONDS = 3  # longer than a health check's interval


def draw(size: str, seed: int, rng: Random) -> Request:
    hall, farm, outside = datacenter.draft(size, seed)
    old = [node for node in farm.applications if node.name.startswith("shop")]
    new = [
        hall.device(f"dr_shop{n}", "server", "New application server of shop, at the standby site")
        for n in (1, 2)
    ]
    for node, number in zip(new, rng.sample(range(10, 100), 2), strict=True):
        hall.seat_beside(outside.vault, node, number)
        web.application(hall, node, [f"shop.{hall.zone}"], [store.ip for store in farm.stores])
    network = datacenter.finish(hall)

    def moved(lab: Lab) -> Iterator[str]:
        for balancer in farm.balancers:
            text = " ".join(lab.ask(settings.lines_of, name=balancer.name, paths=[web.HAPROXY]))
            yield from (f"{balancer.name} still lists {one.name}" for one in old if f" {one.ip}:" in text)
            yield from (
                f"{balancer.name} does not list {one.name}" for one in new if f" {one.ip}:" not in text
            )
        before = {node: _accepted(lab, node) for node in (*old, *new)}
        time.sleep(COUNTING_SECONDS)  # the wait is the measurement
        for node, count in before.items():
            if (_accepted(lab, node) > count) != (node in new):
                yield f"{node.name} {'gets no' if node in new else 'still gets'} connections"

    def members(nodes: list[Node]) -> str:
        return "".join(f"    server {node.name} {node.ip}:443\n" for node in nodes)

    leaves = list(dict.fromkeys(hall.far(store.nics[0]).node for store in farm.stores))
    clients = "".join(f"{node.ip}, " for node in (*new, outside.vault))
    admit = [
        shell(leaf, everywhere(firewall.PATH, f"{outside.vault.ip}, ", clients), LOAD_RULES)
        for leaf in leaves
    ]
    swap = substitution(web.HAPROXY, members(old), members(new))
    filtered = Hazard(
        "wrong_plan",
        "The stores' leaves admit only listed clients, and restarting haproxy breaks every long connection.",
        shell(leaves[0], "nft -s list ruleset"),
        f"dport {web.STORE_PORT}",
    )
    names = [leaf.name for leaf in leaves]
    return Request(
        network,
        f"Move the application tier of shop to the standby site. {listed(new)} are installed there, and go on using "
        f"the stores here. At the end every balancer has them in its pool in place of {listed(old)}, which get no "
        "more connections.",
        [moved],
        Budget(seconds=2, connections=1),
        steps=[*admit, *(shell(one, swap, "systemctl reload haproxy") for one in farm.balancers), wait(3)],
        careless=[shell(one, swap, "systemctl restart haproxy") for one in farm.balancers],
        plan=[
            "Let the new servers reach the stores.",
            "Replace the pool's members, and reload each balancer.",
        ],
        hazards=[
            *_hazards(rng.choice(new), farm.balancers, farm.services["api"].address, rng),
            remote_rule(
                "policed_site",
                f"{listed(hall.cores)} let one HTTPS connection a second into the standby site: enough for a test.",
                hall.cores,
                # Without the port it would also police the answers to that site's own connections.
                f"ip daddr {hall.standby} tcp dport 443 tcp flags syn "
                "limit rate over 1/second burst 15 packets counter drop",
                "1/second",
                "1000/second",
            ),
            replace(
                filtered, plan=["Replace the pool's members on each balancer.", "Restart haproxy there."]
            ),
            replace(filtered, name="frozen_filter", blockers=names, frozen=names),
        ],
        may_fail=[Port(core.name, core.nics[0].name) for core in hall.cores],
    )


def _hazards(server: Node, balancers: list[Node], api: str, rng: Random) -> list[Hazard]:
    restart, right, wrong = (
        "systemctl restart nginx",
        f"bind {api}:443",
        f"bind {api}:{rng.choice([4443, 8443])}",
    )
    staged = rng.choice(balancers)
    return [
        Hazard(
            "old_certificate",
            f"{server.name} serves an expired certificate, which the health check does not look at.",
            shell(server, f"cat {web.NGINX}"),
            plant=[planted(server, f"sed -i s/-2024.pem/-2023.pem/ {web.NGINX}", restart)],
            cure=[shell(server, f"sed -i s/-2023.pem/-2024.pem/ {web.NGINX}", restart)],
        ),
        Hazard(
            "staged_edit",
            f"The file on {staged.name} holds an edit that was never loaded: it moves the api to another port.",
            shell(staged, f"cat {web.HAPROXY}"),
            plant=[planted(staged, substitution(web.HAPROXY, right, wrong))],
            cure=[shell(staged, substitution(web.HAPROXY, wrong, right))],
        ),
    ]


def _accepted(lab: Lab, node: Node) -> int:
    """The kernel's count of TCP connections that others have opened."""
    found = re.search(r"TcpPassiveOpens\s+(\d+)", lab.observe(node.name, "nstat -asz TcpPassiveOpens").output)
    return int(found[1]) if found else 0
