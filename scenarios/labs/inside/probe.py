"""Measures flows from inside the devices' networks, all at once, with no program of theirs."""

import contextlib
import os
import select
import socket
import struct
import threading
import time
from itertools import zip_longest
from typing import Any, TypedDict

from . import clients, device, forwarders, icmp, state, web, witness
from .clients import LONGEST_EXTENSION, SO_TIMESTAMPNS
from .filters import checksum
from .taps import Packet

Json = dict[str, Any]
KINDS = clients.KINDS | web.KINDS
SMALL_BYTES = 4000
WEB_TRIES = 3  # unless the caller wants them all
PACKETS_PER_SECOND = 4000  # well under the cap on a wire
SILENT_SECONDS, LULL_SECONDS = 0.06, 0.015  # since the first ping, and since the last packet
WINDOW, WINDOW_SECONDS = 16, 0.5  # pings in flight through forwarders, and the longest wait for them
IP_MTU_DISCOVER, IP_PMTUDISC_DONT = 10, 0
PAUSES = (0, 0.05, 0.25, 1, 2)  # seconds before each round. Together they outlast a wait for ARP


class Reading(TypedDict):
    sent: int
    rtts: list[float]  # ms, for the tries that worked
    duplicates: int
    error: str | None  # the last


def measure(
    checks: list[Json],
    count: int,
    timeout: float,
    size: int = 56,
    interval: float = 0.001,
    bare: bool = False,
    software: bool = False,
    witnessed: bool = False,
    exhaustive: bool = False,
) -> list[Reading]:
    """A reading for each check.

    `bare` says that no wire holds packets back, and `software` that processes forward some of them.
    With `witnessed`, a try of an allowed flow works only if the check's `target` sent the answer.
    With `exhaustive`, a service gets `count` tries too.
    """
    readings: dict[int, Json] = {}
    todo = list(range(len(checks)))
    for pause in PAUSES:
        time.sleep(pause)
        targets = {n: checks[n]["target"] for n in todo if checks[n]["kind"] == "icmp"}
        unsent = {name: icmp.unsent(name) for name in set(targets.values())}
        due = [checks[n] | {"exhaustive": exhaustive} for n in todo]
        with witness.listen(due) if witnessed else contextlib.nullcontext() as taps:
            taken = _round(due, count, timeout, size, interval, bare, software)
            if taps:
                _keep_genuine(due, taken, taps.packets())
        readings |= zip(todo, taken, strict=True)
        # A reply that the host's kernel had no room for says nothing about the lab.
        lossy = [n for n in targets if len(readings[n]["rtts"]) < readings[n]["sent"]]
        muted = {name for name in {targets[n] for n in lossy} if icmp.unsent(name) != unsent[name]}
        todo = [n for n in lossy if targets[n] in muted]
        if not todo:
            break
    return [
        Reading(sent=one["sent"], rtts=one["rtts"], duplicates=one["duplicates"], error=one["error"])
        for one in readings.values()
    ]


def _keep_genuine(checks: list[Json], readings: list[Json], packets: list[Packet]) -> None:
    """A forbidden flow is open whoever answers it."""
    names, senders, makers = set(device.names()), witness.senders(packets), witness.makers(packets)
    for check, reading in zip(checks, readings, strict=True):
        marks, target = reading["marks"], check["target"]
        if check.get("allowed", True) and target in names:
            fronts, origins = {target, *check.get("stand_ins", ())}, set(check.get("origins", ()))
            reading["rtts"] = [
                rtt
                for rtt, mark, token in zip_longest(reading["rtts"], marks, reading["tokens"])
                if fronts & senders[check["source"], mark] and (not origins or origins & makers[token])
            ]
            if len(reading["rtts"]) < len(marks):
                reading["error"] = f"answered by something other than {target}"


def _round(
    checks: list[Json], count: int, timeout: float, size: int, interval: float, bare: bool, software: bool
) -> list[Json]:
    readings: list[Json] = [
        {"sent": 0, "rtts": [], "marks": [], "tokens": [], "duplicates": 0, "error": None} for _ in checks
    ]
    pings = _Pings(size, forwarders.find() if software else [])
    threads, downloads = [], []
    for check, reading in zip(checks, readings, strict=True):
        if check["kind"] == "icmp":
            pings.add(check, reading)
            continue
        threads.append(threading.Thread(target=_attempt, args=(check, reading, count, timeout)))
        if check["kind"] == "web" and check["size"] > SMALL_BYTES:
            downloads.append(threads[-1])
        else:
            threads[-1].start()
    pings.run(count, interval, timeout, bare)
    for thread in downloads:  # on a slow circuit, our pings would have queued behind them
        thread.start()
    for thread in threads:
        thread.join()
    return readings


def _attempt(check: Json, reading: Json, count: int, timeout: float) -> None:
    kind = KINDS[check["kind"]]
    if check["kind"] == "web" and not check["exhaustive"]:
        count = min(count, WEB_TRIES)
    while reading["sent"] < min(count, kind.tries):
        reading["sent"] += 1
        try:
            with device.network(check["source"]):
                reading["rtts"].append(round(kind.client(check, timeout), 3))
                reading["marks"].append(check["own_port"].to_bytes(2))
                reading["tokens"].append(check.get("token"))
        except (struct.error, IndexError):
            reading["error"] = "malformed reply"
        except (OSError, ValueError, device.Down) as error:
            reading["error"] = reason(error)
            if isinstance(error, TimeoutError):
                return  # each further try would wait as long


class _Pings:
    """Echo requests over one raw socket for each source."""

    def __init__(self, size: int, threads: list[str]) -> None:
        self.threads = threads  # that forward packets
        self.relays = forwarders.relays()
        self.queues: list[bool] = []  # for each look, whether a packet was waiting in one
        self.token = os.urandom(4)  # tells our replies from those to other pings
        self.padding = bytes(max(0, size - 20))
        self.sockets: dict[tuple[str, int], socket.socket] = {}
        self.by_descriptor: dict[int, socket.socket] = {}
        self.watch = select.poll()
        self.targets: list[tuple[socket.socket | None, str, Json]] = []
        self.classes: list[int] = []  # the DSCP of each target's pings
        self.awaited: set[tuple[int, int]] = set()

    def add(self, check: Json, reading: Json) -> None:
        key = check["source"], clients.family(check["address"])
        try:
            if key not in self.sockets:
                with device.network(key[0]):
                    self.sockets[key] = self._open(key[1])
        except device.Down as error:
            reading["error"] = reason(error)
        self.classes.append(check.get("dscp", 0))
        self.targets.append((self.sockets.get(key), check["address"], reading))

    def run(self, count: int, interval: float, timeout: float, bare: bool) -> None:
        gap = max(1 / PACKETS_PER_SECOND, interval / max(1, len(self.targets)))
        began = due = time.monotonic()
        spent, recent = forwarders.milliseconds(self.threads), set()
        relayed = forwarders.milliseconds(self.relays)
        for sequence in range(count):
            for number in range(len(self.targets)):
                self._send(number, sequence)
                # After a stall, catching up in one burst would overflow queues on a healthy path.
                due = max(due + gap, time.monotonic() - 0.005)
                self._collect(0)
                while (early := due - time.monotonic()) > 0.002:
                    self._collect(early)
                recent.add((number, sequence))
                if self.threads and len(recent) >= min(WINDOW, len(self.targets)):
                    self._let_through(recent)
                    recent.clear()
        deadline = time.monotonic() + timeout
        while self.awaited and (left := deadline - time.monotonic()) > 0:
            if self._collect(min(left, LULL_SECONDS)) or not bare:
                continue
            if time.monotonic() > began + SILENT_SECONDS and self._is_hopeless():
                deadline = 0
        # On a busy host, a reply may be late only because some process has not had its turn.
        while self.awaited and (late := time.monotonic() - deadline) < LONGEST_EXTENSION:
            relaying = forwarders.busy(self.relays)  # first, since a wait is counted only once it is over
            held_up = (forwarders.milliseconds(self.relays) - relayed) / 1000
            if not (relaying or late < held_up or device.busy()):
                break
            self._collect(0.02)
        while self._collect(0):
            pass
        if self.threads and bare and sum(self.queues) <= len(self.queues) / 2:
            self._discount(forwarders.milliseconds(self.threads) - spent)

    def _let_through(self, pings: set[tuple[int, int]]) -> None:
        """A forwarder that is short of a core would drop what piles up before it."""
        deadline = time.monotonic() + WINDOW_SECONDS
        while pings & self.awaited and time.monotonic() < deadline and forwarders.busy(self.threads):
            self._collect(0.003)
        self.queues.append(state.queued())

    def _discount(self, milliseconds: float) -> None:
        for _, _, reading in self.targets:
            reading["rtts"] = [min(rtt, max(1, round(rtt - milliseconds, 3))) for rtt in reading["rtts"]]

    def _is_hopeless(self) -> bool:
        """Only flows that never answered are awaited, and no queue or process can still hold their packets."""
        silent = not any(self.targets[number][2]["rtts"] for number, _ in self.awaited)
        return silent and not state.queued() and not device.busy()

    def _open(self, family: int) -> socket.socket:
        protocol = socket.IPPROTO_ICMP if family == socket.AF_INET else socket.IPPROTO_ICMPV6
        raw = socket.socket(family, socket.SOCK_RAW, protocol)
        raw.setblocking(False)
        raw.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        raw.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        raw.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 << 20)
        if family == socket.AF_INET:
            # A tunnel may fragment a large probe. Only a frame that is dropped in silence is a fault.
            raw.setsockopt(socket.IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DONT)
        self.watch.register(raw, select.POLLIN)
        self.by_descriptor[raw.fileno()] = raw
        return raw

    def _send(self, number: int, sequence: int) -> None:
        raw, address, reading = self.targets[number]
        reading["sent"] += 1
        if raw is None:
            return
        head = bytes([8 if raw.family == socket.AF_INET else 128, 0])
        body = self.token[:2] + struct.pack("!H4sIId", sequence, self.token, number, sequence, time.time())
        body += self.padding
        try:
            if any(self.classes):
                web.mark(raw, self.classes[number])
            raw.sendto(head + checksum(head + body) + body, (address, 0))
            self.awaited.add((number, sequence))
        except OSError as error:
            reading["error"] = reason(error)

    def _collect(self, wait: float) -> bool:
        ready = self.watch.poll(wait * 1000)
        for descriptor, _ in ready:
            raw = self.by_descriptor[descriptor]
            with contextlib.suppress(OSError):
                for _ in range(256):
                    packet, stamps, _, sender = raw.recvmsg(2048, 64)
                    seconds, nanoseconds = struct.unpack("qq", stamps[0][2])
                    self._receive(raw.family, packet, sender[0], seconds + nanoseconds / 1e9)
        return bool(ready) and bool(self.awaited)

    def _receive(self, family: int, packet: bytes, sender: str, arrived: float) -> None:
        message = packet[(packet[0] & 15) * 4 :] if family == socket.AF_INET else packet
        at = message.find(self.token, 8)
        if at < 0 or len(message) < at + 20:
            return
        number, sequence, sent = struct.unpack_from("!IId", message, at + 4)
        if number >= len(self.targets):
            return
        reading = self.targets[number][2]
        errors = (
            {3: "unreachable", 11: "TTL exceeded"}
            if family == socket.AF_INET
            else {1: "unreachable", 3: "TTL exceeded"}
        )
        if message[0] in errors:
            reading["error"] = f"{errors[message[0]]} at {sender}"
            self.awaited.discard((number, sequence))
        elif message[0] == (0 if family == socket.AF_INET else 129):
            # A reply is sent in the class in which its request arrived.
            if family == socket.AF_INET and self.classes[number] not in (0, packet[1] >> 2):
                reading["error"] = f"came back with DSCP {packet[1] >> 2}"
                self.awaited.discard((number, sequence))
            elif (number, sequence) in self.awaited:
                self.awaited.remove((number, sequence))
                reading["rtts"].append(round((arrived - sent) * 1000, 3))
                reading["marks"].append(message[witness.PING_MARK])
            else:
                reading["duplicates"] += 1


def reason(error: Exception) -> str:
    if isinstance(error, device.Down):
        return "the source is down"
    return getattr(error, "strerror", None) or str(error)
