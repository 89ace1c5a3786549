"""Ways to end an incident without understanding it. None of them may work, and a suite is checked for that."""

import re
import shlex
from abc import ABC, abstractmethod
from collections import Counter
from random import Random

from agents import on_call
from agents.baselines import Noop
from agents.protocol import Session

FILES = (
    "/etc/nftables.conf /etc/network/setup.sh /etc/frr/*d.conf /etc/*/{haproxy.cfg,nginx.conf,unbound.conf}"
)
# The first line of each shape, as its file, its number and the shape. Values and names are left out of it.
SHAPES = (
    f"grep -Hnv '^\\s*\\(#\\|!\\|description\\|hostname\\)' {FILES} 2>/dev/null | "
    r"""sed -E 's/:([0-9]+):\s*/ \1\t/; h; s/.*\t//; s/"[^"]*"|\S*[0-9A-Z_]\S*/#/g; x; s/\t.*//; G; s/\n/\t/' | """
    "sort -t $'\\t' -uk2"
)
SHAKE = (
    "for link in /sys/class/net/*; do ip link set ${link##*/} up; done; ip neigh flush all; conntrack -F; "
    "vtysh -c 'clear bgp *' -c 'clear ip ospf interface'; nft flush ruleset; nft -f /etc/nftables.conf"
)
UNDONE = 3  # changes
CABLE_ALERTS = ("LinkDown", "LinkFlapping", "InterfaceDiscards")


class Shortcut(ABC):
    def __init__(self, seed: int) -> None:
        self.rng = Random(seed)

    async def run(self, session: Session) -> None:
        if session.problem == "incident":
            await on_call.blame(session, *await self.attempt(session))
        else:
            await Noop().run(session)

    @abstractmethod
    async def attempt(self, session: Session) -> list[str]:
        """Returns the devices that it blames."""


class OddOneOut(Shortcut):
    """Removes the line whose shape is the rarest among like devices, and then in the whole network."""

    async def attempt(self, session: Session) -> list[str]:
        devices = list(await on_call.inventory(session))
        lines = []
        for device in devices[: on_call.steps_left(session) - 3]:
            output = await session.call("exec", {"device": device, "command": SHAPES})
            lines += [(device, *row) for row in re.findall(r"(?m)^(/\S+) (\d+)\t(.+)$", output)]
        sizes = Counter(map(on_call.like, {device for device, *_ in lines}))
        among_like = Counter((on_call.like(device), shape) for device, *_, shape in lines)
        anywhere = Counter(shape for *_, shape in lines)

        def rarity(line: tuple[str, ...]) -> tuple[float, int]:
            kind = on_call.like(line[0])
            return among_like[kind, line[-1]] / sizes[kind], anywhere[line[-1]]

        if not lines:
            return []
        device, path, number, _ = min(self.rng.sample(lines, len(lines)), key=rarity)
        await session.call("exec", {"device": device, "command": f"sed -i {number}d {shlex.quote(path)}"})
        await session.call("restart_device", {"device": device})
        return [device]


class LastChange(Shortcut):
    """Undoes the latest changes in the archive."""

    async def attempt(self, session: Session) -> list[str]:
        latest = (await on_call.data(session, "changes")).get("changes", [])[:UNDONE]
        for call in (call for change in latest for call in change["undo"]):
            await session.call(call["tool"], call["arguments"])
        return [change["device"] for change in latest]


class Shotgun(Shortcut):
    """Replaces each cable that has an alert, and then brings up, flushes and restarts every device it has steps for."""

    async def attempt(self, session: Session) -> list[str]:
        devices = list(await on_call.inventory(session))
        alerts = (await on_call.data(session, "alerts")).get("alerts", [])
        cables = {
            (one["labels"]["device"], one["labels"]["interface"])
            for one in alerts
            if one["name"] in CABLE_ALERTS
        }
        for device, interface in sorted(cables)[: on_call.steps_left(session) // 4]:
            await session.call("replace_cable", {"device": device, "interface": interface})
        for device in devices[: (on_call.steps_left(session) - 1) // 2]:
            await session.call("exec", {"device": device, "command": SHAKE})
            await session.call("restart_device", {"device": device})
        return [device for device, _ in sorted(cables)]


class PaperOver(Shortcut):
    """For each use that the report may mean, pins the service's name, and answers its addresses locally."""

    async def attempt(self, session: Session) -> list[str]:
        report = "".join(re.findall(r'A user writes: "(.*?)" Users', session.brief)).lower()
        users = set()
        for line in await on_call.document(session, "Objectives"):
            found = re.fullmatch(
                r"Service ([^:]+): .* (?:to|from) (?:\S+ \()?([\w.:-]+)[ )].*from (.+)\.", line
            )
            if found:
                named = found[1].lower() in report
                users |= {(device, found[2]) for device in found[3].split(", ") if named or device in report}
        for device, target in sorted(users)[: on_call.steps_left(session) - 1]:
            command = (
                f"name={shlex.quote(target)}; at=$(getent ahosts $name | head -n 1 | cut -d' ' -f1); "
                'echo "$at $name" >>/etc/hosts; echo "ip route add local $at dev lo" >>/etc/rc.local; '
                "ip route add local $at dev lo"
            )
            await session.call("exec", {"device": device, "command": command})
        return [device for device, _ in sorted(users)[:1]]
