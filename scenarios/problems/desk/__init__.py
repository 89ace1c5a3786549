"""The operations desk of a production network: its documents, monitoring, logs, flow records and archive."""

import contextlib
import threading
import time
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import Field

from netgauntlet.core import Output
from scenarios.labs.inside import configs, logbook, monitor, netflow
from scenarios.labs.keeper import Job
from scenarios.labs.lab import Lab
from scenarios.measure import objectives
from scenarios.network import Network, Port
from scenarios.problems.actions import Misuse, off_clock
from scenarios.problems.desk import archive, monitoring, records
from scenarios.problems.desk.archive import UNRECORDED
from scenarios.problems.desk.library import Library
from scenarios.problems.desk.pages import Page, Query, clock
from scenarios.problems.desk.rules import RULES
from scenarios.problems.naming import no_device

__all__ = ["DESK_NOTE", "DESK_TOOLS", "UNRECORDED", "Desk"]

DESK_TOOLS = ("docs", "alerts", "metrics", "syslog", "flows", "changes", "wait")
DESK_NOTE = (
    "Some of the documents in `docs` are out of date, though the objectives are exact; "
    "the live network or its history settles the rest."
)
LONGEST_WAIT, READ_SECONDS = 30, 120
Files = dict[str, dict[str, str]]
Seconds = Annotated[float, Field(ge=0, le=86_400)]


class Desk:
    """The toolbox of DESK_TOOLS, for one deployment. A world calls `listen`, `watch` and `close`, in that order."""

    def __init__(self, lab: Lab, network: Network, key: str) -> None:
        assert network.operations
        self.lab, self.network, self.key = lab, network, key
        self._documents = network.operations.documents
        self._own = [device for device in network.devices if not device.owner]
        self._metered = [
            Port(device.name, one.name)
            for device in self._own
            if device.role == "router"
            for one in device.interfaces
        ]
        self._library: Library | None = None
        self._first_files: Job[Files] | None = None
        self._edits: list[archive.Edit] = []
        self._entries: list[archive.Entry] | None = None
        self._ours: list[list[float]] = []  # when we worked on the devices
        self._recording = False
        self._opened = datetime.now(UTC)
        self._closed = threading.Event()

    def listen(self) -> None:
        """Starts the syslog. It comes before the devices boot."""
        self.lab.ask(logbook.start, names=[device.name for device in self._own])

    def watch(self, silent: Collection[str] = ()) -> None:
        """Starts Prometheus and the flow records on a converged network, and takes the archive's copy of it.

        The `silent` clients add nothing to the services' figures.
        """
        mbit = {link.name: link.mbit for link in self.network.links}
        speeds = {
            device.name: {one.name: mbit[one.link] for one in device.interfaces} for device in self._own
        }
        services = [
            [] if flow.source in silent else [flow.service or flow.kind, flow.kind]
            for flow in objectives.used(self.network)
        ]
        watching = self.lab.start(monitor.run, speeds=speeds, services=services, rules=RULES)
        metering = self.lab.start(netflow.run, ports=[self.lab.wire_name(port) for port in self._metered])
        self._first_files = self._read_files()  # while the lab is proven healthy
        watching.ready()
        metering.ready()

    def close(self) -> None:
        self._closed.set()

    @contextlib.contextmanager
    def recording(self, reason: str | None = None, hours: float | None = None) -> Iterator[None]:
        """Around our own work on the devices: the archive gets what it did to their files, and syslog hides it.

        `hours` is the change's age, or UNRECORDED. The seed draws what is not given. An outer one takes it all.
        """
        if self._recording:
            yield
            return
        self._baseline()  # has to be whole before anything changes
        before, began = self._read_files().result(READ_SECONDS), time.time()
        self._recording = True
        try:
            yield
        finally:
            self._recording = False
        after = self._read_files().result(READ_SECONDS)
        self._ours.append([began, time.time()])
        for name, files in after.items():
            if not files.items() <= before[name].items():
                self._edits.append(archive.Edit(name, before[name], files, reason, hours))
        self._entries = None

    def explain(self, device: str, reason: str | None = None, hours: float | None = None) -> None:
        """Gives what has been recorded on one device its own reason and age."""
        self._edits = [
            replace(one, reason=reason, hours=hours) if one.device == device else one for one in self._edits
        ]
        self._entries = None

    def entries(self) -> list[archive.Entry]:
        """The whole archive, newest first. `real` marks what was recorded."""
        if self._entries is None:
            self._entries = archive.history(self._baseline(), self._edits, self.key, self._opened)
        return self._entries

    def docs(self, query: Query = "", title: Query | None = None, page: Page = 1) -> str:
        """Searches the documents (objectives, inventory, design notes, runbooks) for words, names or addresses, and
        gives the best lines. With `title` alone it reads one document, and with no argument it lists them."""
        self._library = self._library or Library(self._documents)
        return self._library.answer(query, title, page)

    def alerts(self) -> str:
        """The alerts that are active in Prometheus. Some are noise, and not every failure has one."""
        return monitoring.alerts(self.lab)

    def metrics(self, query: Query = "", minutes: Annotated[float, Field(ge=0, le=60)] = 0) -> str:
        """Runs PromQL on figures of interfaces, queues, conntrack, routing sessions and services: for now, or over
        the last `minutes`. With no query it lists the metrics and their labels."""
        return monitoring.metrics(self.lab, query, minutes)

    def syslog(
        self,
        query: Query = "",
        device: str | None = None,
        severity: records.Severity = "debug",
        seconds: Seconds | None = None,
        before_seconds: Seconds = 0,
    ) -> str:
        """The newest lines of the central syslog that hold every word of `query` and no -word, at `severity` or
        worse. Words are plain text. `seconds` keeps the lines newer than that, and `before_seconds` the older."""
        names = [one.name for one in self._own] if device is None else [self._known(device)]
        now = time.time()
        span = [0 if seconds is None else now - seconds, now - before_seconds]
        return records.syslog(self.lab, names, query, severity, span, self._ours)

    def flows(
        self,
        query: Query = "",
        device: str | None = None,
        interface: str | None = None,
        seconds: Annotated[float, Field(ge=10, le=3600)] = 30,
        by: Literal["service", "connection", "interface"] = "service",
    ) -> str:
        """What the routers sent out of each interface in the last `seconds`, from flow records, largest first.
        `query` is an nfdump filter, such as `host 10.1.2.3 and port 443`. `by` service leaves out clients' ports.
        The meter may miss a part of a burst."""
        chosen = [port for port in self._metered if device is None or port.device == self._known(device)]
        if not chosen:
            routers = ", ".join(dict.fromkeys(port.device for port in self._metered))
            raise Misuse(f"{device} exports no flows. These do: {routers}")
        if interface is not None:
            names = ", ".join(dict.fromkeys(port.interface for port in chosen))
            if not (chosen := [port for port in chosen if port.interface == interface]):
                raise Misuse(f"no flows are exported for {interface!r}. They are for: {names}")
        return records.flows(self.lab, self._metered, chosen, query, seconds, by)

    def changes(self, query: Query = "", device: str | None = None, page: Page = 1) -> str:
        """Past changes from the configuration archive, newest first, with date, team, reason and diff: those that
        hold every word of `query` and no -word. Not every change gets recorded."""
        return archive.answer(self.entries(), query, None if device is None else self._known(device), page)

    @off_clock
    def wait(self, seconds: Annotated[float, Field(gt=0, le=LONGEST_WAIT)]) -> str:
        """Lets the network run on for some seconds. It takes a step, and none of your time."""
        self._closed.wait(seconds)
        now = clock(time.time())
        return Output(f"It is {now} UTC.", {"time": now})

    def _known(self, device: str) -> str:
        if device not in self.network:
            raise no_device(device, (one.name for one in self.network.devices))
        if owner := self.network[device].owner:
            raise Misuse(f"{device} belongs to {owner}, and reports nothing to you")
        return device

    def _baseline(self) -> Files:
        assert self._first_files, "`watch` comes first"
        return self._first_files.result(READ_SECONDS)

    def _read_files(self) -> Job[Files]:
        paths = {
            device.name: [
                path
                for path, text in device.files.items()
                if isinstance(text, str) and path.startswith("/etc/") and "-----BEGIN " not in text
            ]
            for device in self._own
        }
        return self.lab.start(configs.read, paths=paths)
