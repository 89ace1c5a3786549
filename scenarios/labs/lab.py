"""The Lab interface. A back end makes devices and wires; the lab's keeper does the rest."""

import base64
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, ParamSpec, Self, overload

from netgauntlet.core import Outage, Unsupported
from scenarios.labs.inside import power, shell, state, storms, sysctls, wire
from scenarios.labs.keeper import Job, KeeperClient, Killed, Reply, name_of
from scenarios.network import Device, Network, Port

Arguments = ParamSpec("Arguments")
SHELL_GRACE_SECONDS = 30  # for the keeper to report on a command, past that command's own deadline
FAILED = "@@failed"  # in the output of a user's startup script, with an exit code and the command
_REPORT = rf'printf "\n{FAILED} %s %s\n" $? "${{BASH_COMMAND//[[:space:]]/ }}" >&2'
REPORTING = f"""[ -z "$BASH" ] || {{ set -E; trap '{_REPORT}' ERR; }}; """  # on the script's first line

# Kathará's defaults, and what a new namespace would otherwise inherit from the host.
SYSCTLS = {
    "net.ipv4.ip_forward": "1",
    "net.ipv4.icmp_ratelimit": "0",
    "net.ipv4.icmp_ratemask": "0",
    "net.ipv4.icmp_echo_ignore_all": "0",
    "net.ipv4.ip_default_ttl": "64",
    "net.ipv4.conf.*.forwarding": "1",
    "net.ipv4.conf.*.rp_filter": "0",
    "net.ipv4.conf.*.arp_ignore": "0",
    "net.ipv4.conf.*.proxy_arp": "0",
}
IPV6_OFF = {"net.ipv6.conf.*.disable_ipv6": "1"}
IPV6_ON = {
    "net.ipv6.conf.*.disable_ipv6": "0",
    "net.ipv6.conf.*.forwarding": "1",
    "net.ipv6.conf.all.accept_ra": "0",
    "net.ipv6.icmp.ratelimit": "0",
}


@dataclass(frozen=True)
class Result:
    exit_code: int | None  # None when the command was stopped, or the device is off
    output: str  # stdout and stderr, as they came; bytes that are not UTF-8 are replaced
    truncated: bool = False
    timed_out: bool = False

    @property
    def ok(self) -> bool:
        return self.exit_code == 0


# When a device uses up the memory, the kernel may take the process of ours that is starting a command there.
KILLED = Result(137, "Killed\n")


@dataclass(frozen=True)
class Impairment:
    """What a wire does to frames, in each direction. Shares are from 0 to 1."""

    loss: float = 0
    delay_ms: float = 0
    jitter_ms: float = 0  # up to this much is added to the delay
    corruption: float = 0
    duplication: float = 0
    mbit: float | None = None
    queue_packets: int = 100  # frames that can wait behind `mbit`
    deaf: bool = False  # nothing reaches the port, though what it sends gets through
    cut: bool = False  # no carrier
    flap_seconds: tuple[float, float] | None = None  # with carrier, without it, and so on
    seed: int = 0
    mtu: int | None = None  # larger packets are lost, and nobody is told


@dataclass(frozen=True)
class Caps:
    """What a lab's devices may take from the host."""

    memory_mib: int = 96  # for each device, pooled over the lab
    disk_mib: int = 64  # for each device
    processes: int = 256  # for each device
    packets_per_second: int = 10_000  # towards each port


class Lab(ABC):
    """One live network. Its methods may be called from several threads."""

    network: Network

    def __init__(self, **caps: int) -> None:
        self.caps = Caps(**caps)
        self.impairments: dict[Port, Impairment] = {}
        self.startups: dict[str, Result] = {}
        self.witnessed = False  # once an agent may change it, probes check who has answered them
        self._relays: dict[Port, Job[None]] = {}
        self._keeper: KeeperClient | None = None

    @abstractmethod
    def check(self) -> None:
        """Raises BadInput, with the remedy, if this machine cannot run the back end. May build the image."""

    @abstractmethod
    def lacks(self) -> Mapping[str, str]:
        """What this back end cannot offer here, each with its reason."""

    @abstractmethod
    def versions(self) -> dict[str, str]: ...

    @abstractmethod
    def _create(self) -> None:
        """Sets `_keeper`, and makes the devices and wires of `network`, not yet booted."""

    def require(self, needs: Iterable[str]) -> None:
        lacks = self.lacks()
        for need in sorted(set(needs) & set(lacks)):
            raise Unsupported(lacks[need])

    def deploy(self, network: Network, before_boot: Callable[[], None] | None = None) -> Self:
        """Returns once every startup script has run. Routing may still be converging."""
        self.require(network.needs)
        self.network = network
        try:
            self._create()
            # More than all of a device's wires can deliver.
            limits = {
                device.name: self.caps.packets_per_second * (len(device.interfaces) + 1)
                for device in network.devices
            }
            self.start(storms.watch, limits=limits)
            if before_boot:
                before_boot()
            devices = network.devices
            if network.foreign:
                devices = tuple(replace(device, startup=REPORTING + device.startup) for device in devices)
            self.startups = self._boot(devices)
        except BaseException:
            self.destroy()
            raise
        return self

    def run(
        self, device: str, command: str, seconds: float = 10, max_bytes: int = 65_536, stdin: str = ""
    ) -> Result:
        """Runs a bash command as the device's root. What it puts in the background keeps running."""
        try:
            job = self.start(
                shell.run, device=device, command=command, seconds=seconds, cap=max_bytes, stdin=stdin
            )
            answer = job.result(seconds + SHELL_GRACE_SECONDS)
        except Killed:
            return KILLED
        for leader in answer.pop("overdue", []):
            self.ask(shell.end, device=device, leader=leader)
        rest: shell.Result = answer
        return Result(**rest)

    def observe(
        self, device: str, command: str, seconds: float = 10, max_bytes: int = 1 << 20, stdin: str = ""
    ) -> Result:
        """Runs our own command in the device's network, with programs that the device cannot alter.

        The device's files are under `$DEVICE_ROOT`. An agent's text must never be passed here.
        """
        job = self.start(
            shell.observe, device=device, command=command, seconds=seconds, cap=max_bytes, stdin=stdin
        )
        return Result(**job.result(seconds + SHELL_GRACE_SECONDS))

    # A ParamSpec cannot say "by name only", hence `*_` and the two ignores.
    @overload
    def start(
        self,
        instrument: Callable[Arguments, Generator[None, None, Reply]],
        /,
        *_: Arguments.args,
        **arguments: Arguments.kwargs,
    ) -> Job[Reply]: ...
    @overload
    def start(
        self, instrument: Callable[Arguments, Reply], /, *_: Arguments.args, **arguments: Arguments.kwargs
    ) -> Job[Reply]: ...
    @overload
    def start(self, instrument: str, /, **arguments: Any) -> Job[Any]: ...
    def start(self, instrument: Callable[..., Any] | str, /, **arguments: Any) -> Job[Any]:  # type: ignore[misc]
        """Starts a function of labs/inside/ beside the devices, where none of them can see it.

        Its arguments go by name. `"module.function"` may stand for the function, and then no type is checked.
        """
        name = instrument if isinstance(instrument, str) else name_of(instrument)
        if self._keeper is None:
            raise Outage("The lab is not running.")
        return self._keeper.start(name, arguments)

    @overload
    def ask(
        self, instrument: Callable[Arguments, Reply], /, *_: Arguments.args, **arguments: Arguments.kwargs
    ) -> Reply: ...
    @overload
    def ask(self, instrument: str, /, deadline: float = 60, **arguments: Any) -> Any: ...
    def ask(self, instrument: Any, /, deadline: float = 60, **arguments: Any) -> Any:  # type: ignore[misc]
        """Starts it and waits for the reply. For a typed call with another deadline, use `start(...).result(...)`."""
        return self.start(instrument, **arguments).result(deadline)

    def impair(self, port: Port, impairment: Impairment | None) -> None:
        """Damages the wire at `port`, or with None mends it. No device can see how."""
        if relay := self._relays.pop(port, None):
            relay.stop()
        self.impairments.pop(port, None)
        if impairment:
            ends = [end for end in (port, self.network.far_end(port)) if end]
            wires = [self._wire(end) for end in ends]
            self._relays[port] = self.start(wire.impair, wires=wires, **asdict(impairment)).ready()
            self.impairments[port] = impairment

    def halt(self, device: str) -> None:
        """Switches a device off: its processes and network state are lost, and its files stay."""
        self.ask(power.halt, device=device, interfaces=[asdict(i) for i in self.network[device].interfaces])

    def restart(self, device: str, before_rc_local: Callable[[], None] | None = None) -> Result:
        """Boots a device afresh from its files."""
        self.halt(device)
        startup = self.network[device].startup + ("\nexit\n" if before_rc_local else "")
        try:
            if "sysctl" not in self.lacks():  # where no device can set one, none is left over
                self.ask(sysctls.reset, device=device)
            self._drop_adjacencies(device)
            result = self._boot([replace(self.network[device], files={}, startup=startup)])[device]
        except Killed:
            return KILLED
        if before_rc_local:
            before_rc_local()
            self.run(device, "[ ! -f /etc/rc.local ] || bash /etc/rc.local", self.network.patience_seconds)
        return result

    def wire_name(self, port: Port) -> str:
        """What the keeper calls its end of the wire at `port`."""
        return self._wire(port)["port"]

    def destroy(self) -> None:
        """Safe to call twice, and while other calls are under way: they raise Outage."""
        keeper, self._keeper = self._keeper, None
        if keeper:
            keeper.close()
        self._relays.clear()
        self.impairments.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.destroy()

    def _drop_adjacencies(self, device: str) -> None:
        """What a lost carrier would do at the far ends, which our hubs do not pass on.

        With MD5, an OSPF neighbour that remembers the device takes its packets for replays, for up to a dead interval.
        """
        ends = (self.network.far_end(Port(device, one.name)) for one in self.network[device].interfaces)
        requests = [
            (end.device, "ospfd", [f"clear ip ospf interface {end.interface}"])
            for end in ends
            if end and all(self.network[name].neighbours.get("ospf") for name in (device, end.device))
        ]
        self.ask(state.vty, requests=requests)

    def _boot(self, devices: Sequence[Device]) -> dict[str, Result]:
        seconds = self.network.patience_seconds
        jobs = {
            device.name: self.start(power.boot, script=device.startup, seconds=seconds, **self._setup(device))
            for device in devices
        }
        return {name: Result(**job.result(seconds + 300)) for name, job in jobs.items()}

    def _setup(self, device: Device) -> power.Setup:
        return {
            "device": device.name,
            "interfaces": [interface.name for interface in device.interfaces],
            "sysctls": {**SYSCTLS, **(IPV6_ON if device.ipv6 else IPV6_OFF), **device.sysctls},
            "files": {
                path: base64.b64encode(data.encode() if isinstance(data, str) else data).decode()
                for path, data in device.files.items()
            },
        }

    def _wiring(self) -> list[wire.Wire]:
        return [
            self._wire(Port(device.name, interface.name)) | {"mac": interface.mac}
            for device in self.network.devices
            for interface in device.interfaces
        ]

    def _wire(self, port: Port) -> wire.Wire:
        name = self.network.link_at[port]
        number, link = next((n, link) for n, link in enumerate(self.network.links) if link.name == name)
        return {
            "device": port.device,
            "interface": port.interface,
            "port": f"p{number}.{self.network.ends[name].index(port)}",
            "bridge": f"b{number}",
            "mbit": link.mbit,
            "pps": self.caps.packets_per_second,
        }
