"""What a machine needs. Each check says what it found, or raises an error that says how to get it."""

import shutil
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from flows.running import pressure
from netgauntlet.core import BadInput
from scenarios.labs.netns import TRACKED_RULE, NetnsLab, check_machine

if TYPE_CHECKING:
    from flows.planning.plan import Plan

ROOMY_TABLE = 8192
MODULES = {
    "veth": "ip link add type veth",
    "bridge": "ip link add type bridge",
    "vxlan": "ip link add type vxlan id 1 dstport 4789",
    "sch_tbf": "tc qdisc replace dev lo root tbf rate 1mbit burst 10k limit 10k",
    "sch_htb": "tc qdisc replace dev lo root htb",
    "nf_tables": "nft add table inet probe",
    "nft_ct": f"nft '{TRACKED_RULE}'",
}
UNCAPPED = (
    "A lab's memory is not capped, since this user may make no cgroup here; only each process is. "
    "For a cap, start the command with: systemd-run --user --scope"
)


def warnings(plan: "Plan", concurrency: int) -> Iterator[str]:
    """What a sweep on this machine should know before its labs start."""
    from flows.running.executors import DEVICE_NEIGHBOURS, networks_of
    from tasks.spec import target

    if (
        any(target(backend) is NetnsLab for backend in plan.distinct("backend"))
        and check_machine() != "cgroups"
    ):
        yield UNCAPPED
    limit = pressure.neighbour_limit()
    if limit and limit < ROOMY_TABLE:
        devices = concurrency * max((len(one.devices) for one in networks_of(plan.episodes)), default=0)
        if devices * DEVICE_NEIGHBOURS > limit:
            yield (
                f"{devices} devices at once can fill the kernel's neighbour table of {limit} entries, and then "
                f"lose packets for no fault of the lab's. Enlarge it with: {pressure.RAISE_TABLE}"
            )


def checks() -> Iterator[tuple[str, bool, Callable[[], str]]]:
    from agents import sandbox
    from flows.planning.grid import Grid
    from flows.planning.options import Options
    from tasks.spec import build

    options = Options()

    def model(name: str) -> str:
        (option,) = Grid(options, [f"llm={name}"]).variants("llm")
        build(option.value).check()
        return f"its key is set, or it needs none. `python -m flows.doctor llm={name}` tries it"

    yield "Python", True, lambda: sys.version.split()[0]
    yield "namespaces", True, lambda: f"labs can start; their memory is capped by {check_machine()}"
    yield "device image", True, _image
    yield "kernel modules", True, _modules
    yield "memory cap", False, _memory
    yield "tunnels", False, _tunnels
    yield "neighbour table", False, _neighbours
    yield "agent.sandbox", False, sandbox.check
    yield "backend=kathara", False, _docker
    for name in options.names("llm"):
        yield f"llm={name}", False, lambda name=name: model(name)  # type: ignore[misc]


def _image() -> str:
    from scenarios.labs import image

    if not image.is_built():
        tool = "" if shutil.which("mmdebstrap") else "sudo apt-get install mmdebstrap, then "
        raise BadInput(f"not built. Run `make setup`; or {tool}`python -m flows.doctor --build`.")
    return f"FRR {image.ensure().versions['frr']}, in {image.folder()}"


def _memory() -> str:
    if check_machine() != "cgroups":
        raise BadInput(UNCAPPED)
    return "each lab has a cgroup, and no swap"


def _modules() -> str:
    """Tries each in a lab of one device, since a module may be built in, loadable or blocked."""
    from scenarios.labs import image
    from scenarios.network import Device, Network

    if not image.is_built():
        raise BadInput("not tried, since that needs the device image.")
    with NetnsLab().deploy(Network("doctor", (Device("probe", "host"),), ())) as lab:
        if missing := [name for name, command in MODULES.items() if not lab.run("probe", command).ok]:
            raise BadInput(f"this kernel lacks them. Try: sudo modprobe -a {' '.join(missing)}")
    return ", ".join(MODULES)


def _tunnels() -> str:
    NetnsLab().require(["tun"])
    return "labs can open /dev/net/tun"


def _docker() -> str:
    from scenarios.labs.kathara import describe_engine

    return describe_engine()


def _neighbours() -> str:
    size = pressure.neighbour_limit()
    if size and size < ROOMY_TABLE:
        raise BadInput(
            f"{size} entries, shared by all labs, are too few for size l or many labs at once. "
            f"Raise it with: {pressure.RAISE_TABLE}"
        )
    return f"{size or 'an unknown number of'} entries"
