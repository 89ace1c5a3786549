"""The central syslog: one rsyslogd, which listens behind /dev/log in each of the operator's devices."""

import contextlib
import os
import re
import select
import time
from collections import Counter
from collections.abc import Iterator
from typing import TypedDict

from . import device, linux, station

FOLDER = f"{station.FOLDER}/syslog"
FILE_KIB = 192  # a device has two files, so one that floods loses only its own past
START_SECONDS = 30
# When we work on the devices, all that is shown is what their neighbours and backends did.
CHANGE_OF_STATE = re.compile(
    r"AdjChg|ADJCHANGE|state-change|is (UP|DOWN)|no server available|Entering \w+ STATE"
)
# What `clear bgp` logs at both ends, which goes on for a moment after we have left.
OUR_RESET = re.compile(r"User reset|Administrative Reset|Notification (send|received)|End-of-RIB| Up$")
RESET_SECONDS = 5
# Left out, so that like lines fold into one: nginx's own time, process and connection, and a request's id.
CLUTTER = re.compile(r"^[\d/]{10} [\d:]{8} \[\w+\] \d+#\d+: (\*\d+ )?|\?id=\w+")
SETTINGS = """
global(workDirectory="{folder}" maxMessageSize="1k" oversizemsg.report="off" net.enableDNS="off")
main_queue(queue.type="Direct")
module(load="imuxsock" SysSock.Use="off")
template(name="line" type="string" string="%timegenerated:::date-unixtimestamp%.%timegenerated:::date-subseconds%\\t%syslogseverity%\\t%programname:1:32%\\t%msg%\\n")
action(type="omfile" file="/dev/null")
"""  # noqa: E501
FOR_DEVICE = """
$outchannel to{number},{file},{size},{folder}/rotate {file}
ruleset(name="from{number}") {{
:omfile:$to{number};line
}}
input(type="imuxsock" Socket="{socket}" ruleset="from{number}" UseSysTimeStamp="off")
"""


class Line(TypedDict):
    time: float  # of the last time that it was logged
    device: str
    severity: int
    program: str
    message: str
    times: int


class Found(TypedDict):
    lines: list[Line]  # the newest, in order of time
    matched: int
    sources: dict[str, int]  # how many lines matched, by device and program
    overflowed: list[str]  # the devices whose oldest lines may be gone


def start(names: list[str]) -> None:
    """Comes before the devices boot, while no path in them can lead elsewhere."""
    folder = station.disk("syslog", 2 + len(names) * 2 * (FILE_KIB + 16) // 1024)
    os.mkdir(f"{folder}/logs")
    linux.write(f"{folder}/rotate", '#!/bin/sh\nexec mv -f "$1" "$1.old"\n')
    os.chmod(f"{folder}/rotate", 0o700)
    sockets = {name: device.root(name) + os.readlink("/dev/log") for name in names}
    inputs = (
        FOR_DEVICE.format(
            number=number, folder=folder, file=f"{folder}/logs/{name}", size=FILE_KIB << 10, socket=socket
        )
        for number, (name, socket) in enumerate(sockets.items())
    )
    linux.write(f"{folder}/rsyslog.conf", SETTINGS.format(folder=folder) + "".join(inputs))
    pid = station.launch("rsyslogd", "-n", "-iNONE", "-f", f"{folder}/rsyslog.conf")
    deadline = time.monotonic() + START_SECONDS
    while not all(map(os.path.exists, sockets.values())):
        if station.has_ended(pid) or time.monotonic() > deadline:
            raise OSError("rsyslogd did not start")
        select.select([], [], [], 0.005)


def search(
    names: list[str],
    wanted: list[str],
    unwanted: list[str],
    severity: int,
    span: list[float],
    ours: list[list[float]],
    most: int,
) -> Found:
    """The words are plain text in lower case. `ours` are the spans of time in which we worked on the devices."""
    found: dict[tuple[str, str, str], Line] = {}
    for name in names:
        for line in _read(name):
            text = f"{name} {line['program']}: {line['message']}".lower()
            if (
                span[0] <= line["time"] <= span[1]
                and line["severity"] <= severity
                and all(word in text for word in wanted)
                and not any(word in text for word in unwanted)
                and not _is_ours(line, ours)
            ):
                key = name, line["program"], line["message"]
                line["times"] += found[key]["times"] if key in found else 0
                found[key] = line
    return {
        "lines": sorted(found.values(), key=lambda line: line["time"])[-most:],
        "matched": len(found),
        "sources": dict(Counter(f"{name} {program}" for name, program, _ in found).most_common(12)),
        "overflowed": [name for name in names if os.path.exists(f"{FOLDER}/logs/{name}.old")],
    }


def _read(name: str) -> Iterator[Line]:
    for path in (f"{FOLDER}/logs/{name}.old", f"{FOLDER}/logs/{name}"):
        with contextlib.suppress(FileNotFoundError):
            for row in linux.read(path).split("\n")[:-1]:
                with contextlib.suppress(ValueError):  # half a line, where a file was turned over
                    when, severity, program, message = row.split("\t", 3)
                    yield {
                        "time": float(when),
                        "device": name,
                        "severity": int(severity),
                        "program": program,
                        "message": CLUTTER.sub("", message.strip()),
                        "times": 1,
                    }


def _is_ours(line: Line, ours: list[list[float]]) -> bool:
    for began, ended in ours:
        if began <= line["time"] <= ended and not CHANGE_OF_STATE.search(line["message"]):
            return True
        near = began <= line["time"] <= ended + RESET_SECONDS
        if near and line["program"] == "bgpd" and OUR_RESET.search(line["message"]):
            return True
    return False
