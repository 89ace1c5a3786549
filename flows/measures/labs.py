"""Times labs in this process, with no Prefect."""

import contextlib
import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

import psutil

from flows.measures import Row, in_turns
from flows.planning.plan import single
from netgauntlet.core import Outage
from scenarios.labs.lab import Lab
from scenarios.problems.tools import LabTools
from scenarios.problems.worlds import LabWorld
from tasks.episode import Episode

CASE = ["scenario=ospf", "size=s", "fault=link_down", "agent=expert"]
BACKENDS = ("kathara", "netns")
MOST_MIB = 20


def episode(repeats: int) -> Row:
    def play(backend: str, seed: int) -> float:
        spec = single([*CASE, f"backend={backend}", f"seed={seed}"])
        began = time.perf_counter()
        record = Episode(spec).run()
        if not (record.score and record.score.success):
            raise Outage(
                f"The expert did not solve seed {seed} on {backend}: {record.detail or record.score}"
            )
        return time.perf_counter() - began

    sides = {backend: partial(play, backend) for backend in BACKENDS}
    in_turns(1, sides)  # fills the page cache for both
    return Row("A whole episode", "s", in_turns(3 * repeats, sides), at_least=10)


def command(repeats: int) -> Row:
    def turn(lab: Lab, number: int) -> float:
        return median(run(lab, device.name) for device in 2 * lab.network.devices)

    def run(lab: Lab, device: str) -> float:
        began = time.perf_counter()
        if lab.run(device, "echo here").output != "here\n":
            raise Outage("A command did not answer.")
        return 1000 * (time.perf_counter() - began)

    with contextlib.ExitStack() as labs:
        sides = {name: partial(turn, labs.enter_context(healthy(f"backend={name}"))[0]) for name in BACKENDS}
        # A turn is many commands: Docker goes on working after each, which the other side would pay for.
        samples = in_turns(3 * repeats, sides)
    return Row("One command in a device", "ms", samples, at_least=15)


def vtysh(repeats: int) -> Row:
    def turn(call: Callable[[str], str], sign: str, number: int) -> float:
        routers = [device.name for device in lab.network.devices if device.neighbours]
        return median(timed(call, name, sign) for name in 3 * routers)

    def timed(call: Callable[[str], str], device: str, sign: str) -> float:
        began = time.perf_counter()
        if sign not in call(device):
            raise Outage("A command did not answer.")
        return 1000 * (time.perf_counter() - began)

    with healthy() as (lab, _):
        tools = LabTools(lab)
        sides = {
            "vtysh": partial(turn, lambda name: tools.vtysh(name, "show ip ospf neighbor"), "Full"),
            "echo": partial(turn, lambda name: tools.exec(name, "echo here"), "here"),
        }
        samples = in_turns(3 * repeats, sides)
        whole = turn(lambda name: tools.vtysh(name, "show running-config"), "router ospf", 0)
    return Row("The vtysh tool", "ms", samples, at_most=4, also={"ms for show running-config": whole})


def scale(repeats: int) -> Row:
    also: dict[str, float] = {}
    memory = []

    def start(size: str, seed: int) -> float:
        others = set(psutil.Process().children(recursive=True))
        with healthy(f"size={size}", f"seed={seed}") as (lab, seconds):
            also[f"devices in {size}"] = devices = len(lab.network.devices)
            memory.append(mib(set(psutil.Process().children(recursive=True)) - others) / devices)
            return seconds

    samples = in_turns(repeats, {f"size {size}": partial(start, size) for size in "ls"})
    also["MiB a device"] = max(memory)
    return Row("Time to a healthy lab", "s", samples, at_most=15, also=also, also_met=max(memory) < MOST_MIB)


@contextlib.contextmanager
def healthy(*arguments: str) -> Iterator[tuple[Lab, float]]:
    """A lab that is proven healthy, and the seconds that it took."""
    world = Episode(single([*CASE, *arguments])).world
    assert isinstance(world, LabWorld)
    with world.lab:
        began = time.perf_counter()
        world.deploy()
        if world.network.operations:
            world.start_traffic()  # whose workload is part of the proof
        world.prove_healthy()
        yield world.lab, time.perf_counter() - began


def mib(processes: set[psutil.Process]) -> float:
    """Their proportional set size: a page that several share counts once."""
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / (1 << 20)
