"""Short ways to write a change's steps, and to read a lab for its goals."""

import json
import re
import shlex
from collections.abc import Iterable, Sequence

from netgauntlet.core import Call, Json
from scenarios.faults.edits import substitution
from scenarios.faults.steps import Run, Vtysh
from scenarios.labs.inside import daemons
from scenarios.labs.lab import Lab
from scenarios.networks import firewall
from scenarios.networks.builder import Nic, Node
from scenarios.networks.production.estate import SETUP
from scenarios.problems.change.request import Hazard

LOAD_RULES = f"nft -f {firewall.PATH}"


def shell(node: Node, *commands: str) -> Call:
    return planted(node, *commands).call


def planted(node: Node, *commands: str) -> Run:
    return Run(node.name, " && ".join(commands), saved=False)


def configure(node: Node, *lines: str) -> Call:
    """It is saved too."""
    return Vtysh(node.name, lines).call


def show(node: Node, command: str) -> Call:
    return Call("vtysh", {"device": node.name, "commands": [command]})


def wait(seconds: float) -> Call:
    return Call("wait", {"seconds": seconds})


def new_cable(nic: Nic) -> Call:
    return Call("replace_cable", {"device": nic.node.name, "interface": nic.name})


def everywhere(path: str, old: object, new: object) -> str:
    """A command that replaces an address, or the start of one, throughout a file."""
    pattern = str(old).replace(".", r"\.")
    return shlex.join(["sed", "-i", rf"s|\b{pattern}|{new}|g", path])


def first_rule(chain: str, rule: str) -> tuple[str, str]:
    """The commands that put a rule at the top of a chain in the saved filter, and take it out again."""
    top = f"hook {chain} priority filter; policy accept;\n"
    added = f"{top}\t\t{rule}\n"
    return substitution(firewall.PATH, top, added), substitution(firewall.PATH, added, top)


def remote_rule(name: str, hint: str, routers: Sequence[Node], rule: str, part: str, wider: str) -> Hazard:
    """A rule for forwarded packets, which stands in the change's way until a `part` of it is made `wider`."""
    add, mend = first_rule("forward", rule)[0], substitution(firewall.PATH, rule, rule.replace(part, wider))
    return Hazard(
        name,
        hint,
        shell(routers[0], f"cat {firewall.PATH}"),  # nft lists prefixes that touch as one range
        re.escape(rule),
        plant=[planted(router, add, LOAD_RULES) for router in routers],
        cure=[shell(router, mend, LOAD_RULES) for router in routers],
        remote=True,
    )


def lasting(*commands: str) -> list[str]:
    """Commands that are run now, and at every boot."""
    return [one for command in commands for one in (command, f"echo {shlex.quote(command)} >>{SETUP}")]


def ask(lab: Lab, node: Node, daemon: str, command: str) -> str:
    """Empty if no genuine daemon answers."""
    return lab.ask(daemons.ask, questions=[(node.name, daemon, command)])[0] or ""


def table(lab: Lab, node: Node, daemon: str, command: str) -> Json:
    text = ask(lab, node, daemon, f"{command} json")
    return json.loads(text) if text.lstrip().startswith("{") else {}


def section(config: str, heading: str) -> list[str]:
    """The lines under a heading of a daemon's running configuration."""
    body = config.partition(f"\n{heading}\n")[2].partition("\nexit\n")[0]
    return [line.strip() for line in body.splitlines()]


def kernel(lab: Lab, node: Node, what: str) -> list[Json]:
    """As `ip -json` lists it."""
    result = lab.observe(node.name, f"ip -json {what}")
    return json.loads(result.output) if result.ok else []


def addresses(lab: Lab, node: Node) -> set[str]:
    return {entry["local"] for link in kernel(lab, node, "address") for entry in link["addr_info"]}


def listed(nodes: Iterable[Node]) -> str:
    *most, last = (node.name for node in nodes)
    return f"{', '.join(most)} and {last}" if most else last
