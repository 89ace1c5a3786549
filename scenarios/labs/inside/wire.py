"""The wires between devices, which live in the keeper's network where no device can look."""

import contextlib
import heapq
import itertools
import json
import os
import random
import select
import socket
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from typing import Any, NotRequired, TypedDict

from . import damage, device, forwarders, job, linux, power, shell

MTU = 9500
FIRST_INDEX = 10_000  # the kernel reports carrier up to a second late where both ends share an index
SOL_PACKET, PACKET_VNET_HDR, PACKET_IGNORE_OUTGOING, ETH_P_ALL, ETH_P_IP = 263, 15, 23, 3, 0x800
IP_HEADER = 10 + 14  # behind the virtio header, which carries checksum offloads, and the Ethernet header


class Wire(TypedDict):
    device: str
    interface: str
    port: str  # the keeper's end
    bridge: str
    mbit: float
    pps: int
    mac: NotRequired[str | None]  # only `connect` needs it


def connect(wires: list[Wire]) -> None:
    """Gives each link a hub, and each port a veth pair from its device to that hub."""
    for name in ("ipv6/conf/default/disable_ipv6=1", "bridge/bridge-nf-call-iptables=0"):
        with contextlib.suppress(OSError):
            linux.write(*f"/proc/sys/net/{name}".split("="))
    links = [
        f"link add {bridge} up type bridge ageing_time 0 mcast_snooping 0 group_fwd_mask 0xfff8"
        for bridge in dict.fromkeys(wire["bridge"] for wire in wires)
    ]
    for index, wire in enumerate(wires, FIRST_INDEX):
        address = f"address {wire['mac']}" if wire["mac"] else ""
        links.append(
            f"link add {wire['port']} index {index} up mtu {MTU} master {wire['bridge']} type veth "
            f"peer name {wire['interface']} {address} mtu 1500 gso_max_segs 1 netns {device.pid(wire['device'])}"
        )
    _batch("ip", links)
    _batch("tc", [_shaper(wire["port"], wire) for wire in wires])


def impair(
    wires: list[Wire], cut: bool, flap_seconds: Sequence[float] | None, mtu: int | None = None, **effects: Any
) -> Generator[None, None, None]:
    """Damages the first wire until stopped. The second, on a two-port link, loses its carrier with it."""
    if cut or flap_seconds:
        yield from _interrupt([wire["port"] for wire in wires], flap_seconds)
        return
    wire = wires[0]
    port, near, far = wire["port"], f"n{wire['port']}", f"f{wire['port']}"
    _batch("ip", [f"link add {far} up mtu {MTU} type veth peer name {near} mtu {MTU}", f"link set {near} up"])
    if mtu:
        _batch("ip", [f"link set {port} mtu {mtu}"])
    hub = json.loads(shell.tool("ip", "-j", "link", "show", "master", wire["bridge"]))
    others = [link["ifname"] for link in hub if link.get("ifname") not in (None, port)]
    # A relay slows every frame a little, so it is kept for what slows frames anyway.
    timed = any(effects[name] for name in ("delay_ms", "jitter_ms", "mbit"))
    untimed = {name: effects[name] for name in ("loss", "corruption", "duplication", "deaf")}
    if not timed and damage.apply(port, others, (near, far), **untimed):
        yield from _corrupt({_tap(far): others, _tap(near): [port]}, random.Random(effects["seed"]))
        damage.remove(port)
    else:
        _batch("tc", [_shaper(far, wire)])
        at_device, at_hub = _tap(port), _tap(near)
        _batch("ip", [f"link set {port} nomaster", f"link set {far} master {wire['bridge']}"])
        with forwarders.as_relay():
            yield
            _Relay(at_device, at_hub, **effects).run()
    # The device may have deleted its end of the wire.
    mend = f"link del {far}\nlink set {port} mtu {MTU} master {wire['bridge']}\n"
    shell.execute(["ip", "-force", "-batch", "-"], 30, 0, mend)


def _corrupt(onward: dict[socket.socket, list[str]], rng: random.Random) -> Iterator[None]:
    """Spoils the frames that the kernel has set aside, which it may not do itself in a user namespace."""
    sender = socket.socket(socket.AF_PACKET, socket.SOCK_RAW | os.O_NONBLOCK, 0)
    sender.setsockopt(SOL_PACKET, PACKET_VNET_HDR, 1)
    sender.setsockopt(socket.SOL_SOCKET, socket.SO_MARK, damage.SPARED)
    yield
    while not job.stopped:
        watched: list[socket.socket | int] = [*onward, job.wake]
        for tap in select.select(watched, [], [])[0]:
            if isinstance(tap, socket.socket):
                with contextlib.suppress(OSError):
                    frame = _flip(tap.recv(1 << 17), rng)
                    for port in onward[tap]:
                        sender.sendto(frame, (port, ETH_P_IP))


def _flip(frame: bytes, rng: random.Random) -> bytes:
    """A veth has no frame check, so the bit is flipped where the IPv4 header checksum catches it."""
    at = IP_HEADER + rng.randrange(4, 12)
    return frame[:at] + bytes([frame[at] ^ 1 << rng.randrange(8)]) + frame[at + 1 :]


def _interrupt(ports: list[str], flap_seconds: Sequence[float] | None) -> Iterator[None]:
    def carrier(on: bool) -> None:
        for port in ports:
            with contextlib.suppress(OSError):
                power.set_link(port, on)

    carrier(False)
    yield
    for on in itertools.cycle((False, True)):
        carrier(on)
        select.select([job.wake], [], [], flap_seconds[not on] if flap_seconds else None)
        if job.stopped:
            break
    carrier(True)


class _Relay:
    """Carries frames between a device and its hub. It stands in for netem, which many kernels lack."""

    def __init__(
        self,
        at_device: socket.socket,
        at_hub: socket.socket,
        loss: float,
        delay_ms: float,
        jitter_ms: float,
        corruption: float,
        duplication: float,
        mbit: float | None,
        queue_packets: int,
        deaf: bool,
        seed: int,
    ) -> None:
        self.onward = {at_device: at_hub, at_hub: at_device}
        self.loss = {at_hub: loss, at_device: 1 if deaf else loss}
        self.queues: dict[socket.socket, deque[float]] = {at_device: deque(), at_hub: deque()}
        self.delay, self.jitter = delay_ms / 1000, jitter_ms / 1000
        self.corruption, self.duplication = corruption, duplication
        self.mbit, self.queue_packets = mbit, queue_packets
        self.rng = random.Random(seed)
        self.flying: list[tuple[float, int, socket.socket, bytes]] = []
        self.order = itertools.count()

    def run(self) -> None:
        while not job.stopped:
            wait = max(0, self.flying[0][0] - time.monotonic()) if self.flying else None
            watched: list[socket.socket | int] = [*self.onward, job.wake]
            for tap in select.select(watched, [], [], wait)[0]:
                if isinstance(tap, socket.socket):
                    with contextlib.suppress(OSError):
                        for _ in range(64):
                            self.admit(tap.recv(1 << 17), self.onward[tap])
            while self.flying and self.flying[0][0] <= time.monotonic():
                _, _, tap, frame = heapq.heappop(self.flying)
                with contextlib.suppress(OSError):
                    tap.send(frame)

    def admit(self, frame: bytes, tap: socket.socket) -> None:
        due = time.monotonic()
        if self.rng.random() < self.loss[tap] and not _is_discovery(frame, self.loss[tap]):
            return
        if self.mbit:
            queue = self.queues[tap]
            while queue and queue[0] <= due:
                queue.popleft()
            if len(queue) >= self.queue_packets:
                return
            due = (queue[-1] if queue else due) + len(frame) * 8e-6 / self.mbit
            queue.append(due)
        if self.rng.random() < self.corruption and frame[IP_HEADER - 2 : IP_HEADER] == b"\x08\x00":
            frame = _flip(frame, self.rng)
        due += self.delay + self.rng.random() * self.jitter
        for _ in range(1 + (self.rng.random() < self.duplication)):
            heapq.heappush(self.flying, (due, next(self.order), tap, frame))


def _is_discovery(frame: bytes, loss: float) -> bool:
    """ARP is spared partial loss: a few unlucky frames would turn a lossy wire into a dead one for seconds."""
    return loss < 1 and frame[IP_HEADER - 2 : IP_HEADER] == b"\x08\x06"


def _tap(interface: str) -> socket.socket:
    tap = socket.socket(socket.AF_PACKET, socket.SOCK_RAW | os.O_NONBLOCK, 0)
    tap.setsockopt(SOL_PACKET, PACKET_VNET_HDR, 1)
    tap.setsockopt(SOL_PACKET, PACKET_IGNORE_OUTGOING, 1)
    tap.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
    tap.bind((interface, ETH_P_ALL))
    return tap


def _shaper(interface: str, wire: Wire) -> str:
    """The link's speed. Charging small frames a minimum size caps the packet rate, and so a layer-2 loop."""
    rate = int(wire["mbit"] * 1e6)
    smallest = max(64, min(rate // 8 // wire["pps"], 60_000))
    burst = max(rate // 800, 16_000, 16 * smallest)
    return f"qdisc add dev {interface} root tbf rate {rate} burst {burst} latency 50ms mpu {smallest}"


def _batch(program: str, lines: list[str]) -> None:
    shell.tool(program, "-batch", "-", stdin="\n".join(lines) + "\n")
