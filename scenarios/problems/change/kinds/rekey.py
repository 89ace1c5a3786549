"""Rotates the OSPF keys of two links, one of which has no backup, and the key of an office's only tunnel."""

import re
import shlex
from base64 import b64decode
from collections.abc import Iterator
from random import Random

from netgauntlet.core import Call
from scenarios.faults.edits import substitution
from scenarios.faults.steps import vtysh_command
from scenarios.labs.inside import settings
from scenarios.labs.lab import Lab
from scenarios.networks import frr
from scenarios.networks.builder import Nic, Node
from scenarios.networks.overlay import WIREGUARD
from scenarios.networks.production import enterprise
from scenarios.networks.production.enterprise import wan
from scenarios.problems.change.calls import ask, configure, planted, section, shell, show, table
from scenarios.problems.change.request import Budget, Hazard, Request

DEAD_SECONDS = 6  # short enough for the world to wait it out, so that a quick agent gains nothing
KEY_ID = 38  # where an OSPF packet has it, from the start of its IP header
SYNC = "wg syncconf wg0 <(wg-quick strip wg0)"


def draw(size: str, seed: int, rng: Random) -> Request:
    net, parts = enterprise.draft(size, seed)
    trunks = [nics for nics in net.links.values() if "bfd" in nics[0].design]
    plant = parts.plants[0].routers[-1].name.replace("_r2", "_r1")
    fibre = next(nics for nics in trunks if nics[0].node.name == plant)
    core = fibre[1].node
    links = [fibre, next(nics for nics in trunks if [n.node for n in nics] == [parts.wan.router, core])]
    old, key = frr.password(rng), frr.password(rng)
    for nic in (nic for nics in links for nic in nics):
        nic.design |= {"md5_key": old, "dead_seconds": DEAD_SECONDS}
    network = enterprise.finish(net, parts)
    hub, office = parts.wan.hub, parts.wan.offices[0].lan.routers[0]
    private, public = wan.keys(rng)
    former, endpoint, allowed = _found(hub, rf"# {office.name}\nPublicKey = (.*)\n.* = (.*)\n.* = (.*)")
    (secret,) = _found(office, r"PrivateKey = (.*)")

    def rotated(lab: Lab) -> Iterator[str]:
        for nic in (nic for nics in links for nic in nics):
            lines = section(ask(lab, nic.node, "ospfd", "write terminal"), f"interface {nic.name}")
            keys = [line.split()[-1] for line in lines if "message-digest-key" in line]
            if keys != [key] or "ip ospf authentication message-digest" not in lines:
                yield f"{nic.node.name} does not sign {nic.name} with the new key alone"
            if "Full" not in str(table(lab, nic.node, "ospfd", f"show ip ospf neighbor {nic.name}")):
                yield f"{nic.node.name} has no neighbour on {nic.name}"
        peers = " ".join(lab.ask(settings.listing, name=hub.name)["lines"].get("tunnels", []))
        if b64decode(public).hex() not in peers or b64decode(former).hex() in peers:
            yield f"{hub.name} does not accept the new key of {office.name} alone"

    near, far = [nics[1] for nics in links], [nics[0] for nics in links]
    add, drop = f"ip ospf message-digest-key 2 md5 {key}", "no ip ospf message-digest-key 1"
    # ospfd signs with the key that was entered last, and accepts no other. So each far end waits to hear key 2.
    followers = [
        shell(
            nic.node,
            _later(
                f"tcpdump -c 1 -i {nic.name} 'ip proto 89 and ip[{KEY_ID}] = 2' && "
                + vtysh_command(_on([nic], add, drop).arguments["commands"])
            ),
        )
        for nic in far
    ]
    # The hub moves the office's addresses to the new key at the moment when the office first uses it.
    follow = (
        f"until wg show wg0 latest-handshakes | grep -F {public} | grep -qv '\\s0$'; do sleep 0.1; done; "
        f"wg set wg0 peer {public} allowed-ips {allowed.replace(' ', '')} peer {former} remove"
    )
    on_hub = substitution(WIREGUARD, former, public)
    on_office = shell(office, substitution(WIREGUARD, secret, private), SYNC)
    return Request(
        network,
        f"Rotate two kinds of key. The OSPF links on {core.name} {near[0].name} and {near[1].name} get the MD5 key "
        f"{key}, and accept no other. The tunnel of {office.name} gets the private key {private}, whose public key is "
        f"{public}, and the hub no longer accepts the old one.",
        [rotated],
        Budget(seconds=3, connections=0),
        steps=[
            *followers,
            _on(near, add, drop),
            shell(hub, on_hub, f"wg set wg0 peer {public} endpoint {endpoint}", _later(follow)),
            on_office,
        ],
        careless=[
            _on(near, add),
            *(_on([nic], add, drop) for nic in far),
            shell(hub, on_hub, SYNC),
            on_office,
        ],
        plan=[
            "Change both ends of each link together.",
            "Do the same with the tunnel.",
        ],
        hazards=_hazards(office, fibre[0].node, parts.wan.router, near[0], str(net.remote)),
        needs=r"does not sign its ospf",
        linger=DEAD_SECONDS,
        pitfall="ospfd signs with and accepts only the key that was entered last, and a WireGuard peer has one key "
        "too. Both ends have to switch at one moment, or the traffic needs another way meanwhile.",
    )


def _hazards(office: Node, plant: Node, far: Node, fibre: Nic, remote: str) -> list[Hazard]:
    everything, narrow = "AllowedIPs = 0.0.0.0/0", f"AllowedIPs = {remote}"
    core = fibre.node
    return [
        Hazard(
            "stale_file",
            f"The tunnel's file on {office.name} allows fewer addresses than the running tunnel does.",
            shell(office, f"grep AllowedIPs {WIREGUARD}"),
            plant=[planted(office, substitution(WIREGUARD, everything, narrow))],
            cure=[shell(office, substitution(WIREGUARD, narrow, everything))],
        ),
        Hazard(
            "wrong_plan",
            f"The plan changes one end after the other, and {plant.name} has a single link.",
            show(core, f"show ip ospf interface {fibre.name}"),
            f"Dead {DEAD_SECONDS}s",
            plan=[
                f"Add the new key on {core.name}, beside the old.",
                "Replace the key at each far end, and then remove the old one.",
                f"Change the key in the hub's file and load it, and then do the same on {office.name}.",
            ],
        ),
        Hazard(
            "frozen_neighbour",
            f"One of the links ends on {far.name}, which is frozen.",
            Call("docs", {"query": core.name, "title": "Inventory"}),
            far.name,
            blockers=[far.name],
            frozen=[far.name],
        ),
    ]


def _later(script: str) -> str:
    return f"setsid -f bash -c {shlex.quote(script)} </dev/null &>/dev/null"


def _on(nics: list[Nic], *lines: str) -> Call:
    return configure(nics[0].node, *(line for nic in nics for line in (f"interface {nic.name}", *lines)))


def _found(node: Node, pattern: str) -> tuple[str, ...]:
    found = re.search(pattern, node.files[WIREGUARD])
    assert found
    return found.groups()
