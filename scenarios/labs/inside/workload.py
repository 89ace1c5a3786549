"""The users of a production network: they go on using its services, and count what fails."""

import json
import os
import random
import select
import struct
import threading
import time
from collections.abc import Callable, Generator
from typing import Any, TypedDict

from . import device, job, linux, probe, web

Json = dict[str, Any]
FIGURES = "/run/workload.json"
REQUESTS_PER_SECOND = 12  # over all flows
PING_SECONDS, MARKED_PING_SECONDS = 2.0, 0.25
# Of a gap, in each cycle. A job fills a queue at the same moment of every cycle, and a lookup or a ping
# that kept in step with it would be dropped every time. By the golden ratio no two cycles are alike.
DRIFT = 0.618
FAILURES = (OSError, ValueError, IndexError, struct.error, device.Down)


class Tally(TypedDict):
    """Counts since the start, for one flow."""

    tries: int
    failed: int
    late: int  # of marked pings
    resets: int  # of long connections
    ms: float  # the sum over the tries that worked
    error: str | None  # the last


class Figures(TypedDict):
    seconds: float
    tallies: list[Tally]  # in the order of the checks


def run(checks: list[Json], cycle: float, keepalive: float, late_ms: float) -> Generator[None, None, Figures]:
    """Until stopped. `read` gives the figures meanwhile."""
    users = _Users(checks, cycle, keepalive, late_ms)
    publish(FIGURES, users.figures())
    yield
    while not select.select([job.wake], [], [], 0.25)[0]:
        publish(FIGURES, users.figures())
    job.afterwards.append(lambda: None)  # the worker ends, and its threads with it
    return users.figures()


def read() -> Figures | None:
    """None if no workload runs."""
    return json.loads(linux.read(FIGURES)) if os.path.exists(FIGURES) else None


def publish(path: str, figures: object) -> None:
    linux.write(f"{path}.part", json.dumps(figures))
    os.replace(f"{path}.part", path)


def until_turn(age: float, gap: float, phase: float, cycle: float, drift: float) -> float:
    """The seconds to wait. A turn that was missed while the last one waited is skipped."""
    return (gap * (phase + drift * (age // cycle)) - age) % gap


class _Users:
    def __init__(self, checks: list[Json], cycle: float, keepalive: float, late_ms: float) -> None:
        self.checks, self.cycle, self.keepalive, self.late_ms = checks, cycle, keepalive, late_ms
        self.tallies = [Tally(tries=0, failed=0, late=0, resets=0, ms=0, error=None) for _ in checks]
        self.began = time.monotonic()
        self._counting = threading.Lock()
        kinds = [check["kind"] for check in checks]
        gap = min(cycle / 2, max(1, kinds.count("web")) / REQUESTS_PER_SECOND)
        for number, check in enumerate(checks):
            if check["kind"] == "web":
                self._every(gap, self._request, number, drift=DRIFT)
            elif check["kind"] == "job":
                self._every(cycle, self._download, number, phase=0.3)
            elif check["kind"] == "session":
                for _ in range(check["connections"]):
                    self._every(keepalive, self._keep_alive, number, [])
        for marked, seconds in ((False, PING_SECONDS), (True, MARKED_PING_SECONDS)):
            pings = [
                n for n, kind in enumerate(kinds) if kind == "icmp" and bool(checks[n]["dscp"]) == marked
            ]
            if pings:
                self._every(seconds, self._ping, pings, drift=DRIFT)

    def figures(self) -> Figures:
        with self._counting:
            return {"seconds": time.monotonic() - self.began, "tallies": [one.copy() for one in self.tallies]}

    def _every(
        self,
        seconds: float,
        work: Callable[..., None],
        *what: Any,
        phase: float | None = None,
        drift: float = 0,
    ) -> None:
        def loop() -> None:
            own = random.random() if phase is None else phase
            while True:
                time.sleep(until_turn(time.monotonic() - self.began, seconds, own, self.cycle, drift))
                work(*what)

        threading.Thread(target=loop, daemon=True).start()

    def _count(self, number: int, ms: float = 0, error: str | None = None, reset: bool = False) -> None:
        tally, check = self.tallies[number], self.checks[number]
        with self._counting:
            tally["tries"] += 1
            tally["failed"] += bool(error)
            tally["resets"] += reset
            tally["late"] += check["kind"] == "icmp" and bool(check["dscp"]) and ms > self.late_ms
            tally["ms"] += ms
            tally["error"] = error or tally["error"]

    def _timed(self, number: int, work: Callable[[Json], object], held: bool = False) -> bool:
        began, check = time.monotonic(), dict(self.checks[number])
        try:
            with device.network(check["source"]):
                work(check)
        except FAILURES as error:
            self._count(number, error=probe.reason(error), reset=held)
            return False
        self._count(number, (time.monotonic() - began) * 1000)
        return True

    def _request(self, number: int) -> None:
        self._timed(number, lambda check: web.web(check, 0))

    def _download(self, number: int) -> None:
        def download(check: Json) -> None:
            connection = web.Connection(check, time.monotonic() + web.REQUEST_SECONDS)
            try:
                connection.deadline += 0.8 * self.cycle - web.REQUEST_SECONDS
                connection.get(check["size"])
            finally:
                connection.close()

        self._timed(number, download)

    def _keep_alive(self, number: int, held: list[web.Connection]) -> None:
        def use(check: Json) -> None:
            deadline = time.monotonic() + web.REQUEST_SECONDS
            if not held:
                held.append(web.Connection(check, deadline))
            else:
                # Its user sits out a pause in which TCP sends again, as when a route moves.
                held[0].deadline = deadline + 2 * web.REQUEST_SECONDS
            held[0].get(check["size"])

        if not self._timed(number, use, held=bool(held)) and held:
            held.pop().close()

    def _ping(self, numbers: list[int]) -> None:
        readings = probe.measure([dict(self.checks[n]) for n in numbers], count=1, timeout=0.6)
        for number, reading in zip(numbers, readings, strict=True):
            worked = reading["rtts"]
            self._count(number, sum(worked), None if worked else reading["error"] or "no reply")
