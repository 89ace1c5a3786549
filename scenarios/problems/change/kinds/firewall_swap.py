"""Moves NAT and filtering to the standby firewall, under long connections."""

import re
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from netgauntlet.core import Call
from scenarios.faults.edits import substitution
from scenarios.labs.lab import Lab
from scenarios.network import Port
from scenarios.networks import firewall
from scenarios.networks.builder import Node
from scenarios.networks.production import enterprise
from scenarios.networks.production.documents import with_objectives
from scenarios.networks.production.enterprise.parts import Parts
from scenarios.networks.production.enterprise.state_sync import CONNTRACKD
from scenarios.networks.production.enterprise.vrrp import KEEPALIVED, PRIORITIES
from scenarios.networks.production.enterprise.workload import DRILL_SECONDS
from scenarios.operations import Drill
from scenarios.problems.change.calls import LOAD_RULES, addresses, listed, planted, remote_rule, shell, wait
from scenarios.problems.change.request import Budget, Hazard, Request


def draw(size: str, seed: int, rng: Random) -> Request:
    net, parts = enterprise.draft(size, seed)
    network = enterprise.finish(net, parts)
    active, standby = parts.perimeter.firewalls
    shared = set(re.findall(r"([\d.]+)/24 dev", "\n".join(net.vrrp[active])))

    def swapped(lab: Lab) -> Iterator[str]:
        yield from (f"{standby.name} does not hold {one}" for one in sorted(shared - addresses(lab, standby)))
        yield from (f"{active.name} still holds {one}" for one in sorted(shared & addresses(lab, active)))

    lower = substitution(KEEPALIVED, f"priority {PRIORITIES[0]}", "priority 50")
    hand_over = shell(active, lower, "systemctl reload keepalived")
    drill = Drill(
        f"the loss of {standby.name}", tuple((standby.name, n.name) for n in standby.nics), DRILL_SECONDS
    )
    title = parts.buildings[0].lan.title
    return Request(
        network,
        f"Make {standby.name} the active firewall for good, with all the shared addresses. {active.name} stays on as "
        f"the standby, so from now on the loss of {standby.name} has to be survived as well.",
        [swapped],
        Budget(seconds=2, connections=6),
        steps=[hand_over, wait(10)],
        careless=[shell(active, lower), Call("restart_device", {"device": active.name})],
        plan=[f"Lower the VRRP priority on {active.name}, and reload keepalived.", "Check the addresses."],
        hazards=[
            *_hazards(active, standby, rng.choice([f"the CRM, for {title}", "customers"]), rng),
            _known_senders(parts, active, standby),
        ],
        final=with_objectives(network, [drill]),
        may_fail=[Port(parts.cores[0].name, parts.cores[0].nics[0].name)],
    )


def _known_senders(parts: Parts, active: Node, standby: Node) -> Hazard:
    edges = [uplink.node for uplink in parts.internet.uplinks]
    known, new = active.nics[1].mac, standby.nics[1].mac
    senders = ", ".join(
        sorted([known, parts.perimeter.concentrator.mac, *(one.nics[1].mac for one in edges)])
    )
    return remote_rule(
        "known_senders",
        f"{listed(edges)} forward only for listed MAC addresses, and that of {standby.name} is not among them.",
        edges,
        f"# our own equipment only\n\t\tiifname eth1 ether saddr != {{ {senders} }} counter drop",
        known,
        f"{known}, {new}",
    )


def _hazards(active: Node, standby: Node, comment: str, rng: Random) -> list[Hazard]:
    *_, above, rule = re.split(r"(?<=\n)", active.files[firewall.PATH].partition(f'"{comment}"')[0])
    both = f'{above}{rule}"{comment}"\n'
    drop, restore = substitution(firewall.PATH, both, above), substitution(firewall.PATH, above, both)
    rules = shell(standby, "nft -s list table inet perimeter")
    stale = Hazard(
        "stale_rules",
        f'{standby.name} lacks the rule "{comment}".',
        rules,
        plant=[planted(standby, drop, LOAD_RULES)],
        cure=[shell(standby, restore, LOAD_RULES)],
    )
    port, restart = f"Port {rng.choice([3708, 3781, 3870])}", "systemctl restart conntrackd"
    return [
        stale,
        Hazard(
            "unsaved_rule",
            f'The rule "{comment}" is only in the running rules of {active.name}, and in neither file.',
            rules,
            plant=[planted(active, drop), planted(standby, drop, LOAD_RULES)],
            cure=[shell(active, restore), shell(standby, restore, LOAD_RULES)],
        ),
        Hazard(
            "no_state",
            f"{standby.name} gets no copy of the connections, because its conntrackd is on another port.",
            shell(standby, f"cat {CONNTRACKD}"),
            plant=[planted(standby, substitution(CONNTRACKD, "Port 3780", port), restart)],
            cure=[
                shell(standby, substitution(CONNTRACKD, port, "Port 3780"), restart, "conntrackd -n"),
                wait(3),
            ],
        ),
        Hazard(
            "wrong_plan",
            f"A restart gives {standby.name} no notice, so the shared addresses are dead until VRRP times out.",
            shell(active, f"cat {KEEPALIVED}"),
            "advert_int",
            plan=[
                f"Lower the VRRP priority in the file on {active.name}.",
                f"Restart {active.name} to hand over.",
            ],
        ),
        replace(stale, name="frozen_standby", cure=(), blockers=[standby.name], frozen=[standby.name]),
    ]
