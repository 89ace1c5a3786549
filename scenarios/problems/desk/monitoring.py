"""Puts PromQL to the lab's Prometheus, and words its answers and its alerts."""

import json
import math
import re
import time
from datetime import datetime
from itertools import pairwise
from urllib.parse import urlencode

from netgauntlet.core import Json, Outage, Output
from scenarios.labs.inside import monitor
from scenarios.labs.lab import Lab
from scenarios.problems.actions import Misuse
from scenarios.problems.desk.pages import clock, fitting

MOST_SERIES, MOST_POINTS, MOST_ALERTS, MOST_LABEL = 60, 24, 60, 100
MOST_STEPS = 20_000
UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "y": 31_536_000}
SEVERITIES = ("critical", "warning", "info")
CATALOGUE = f"""Scraped every {monitor.SCRAPE_SECONDS} s, so take rates over 15 s or more. \
A total includes what failed while the network was starting: only its growth tells of trouble. Labels are in braces.
{{device}}: device_up, conntrack_entries, conntrack_limit, ip_header_errors_total, ip_no_route_total, \
ip_fragmentation_failures_total, tcp_segments_sent_total, tcp_retransmissions_total
{{device, interface}}: interface_enabled, interface_carrier, interface_carrier_changes_total, \
interface_speed_bytes (a second), interface_receive_bytes_total, interface_receive_packets_total, \
interface_receive_errors_total, interface_receive_drops_total, and the last four with transmit for receive
{{device, interface, queue, kind}}: queue_sent_bytes_total, queue_drops_total, queue_backlog_bytes
{{device, protocol, peer}}: session_up (bgp, ospf, isis, bfd; a lost ospf or isis neighbour has no series), \
session_prefixes_received
{{service, kind}}: service_requests_total, service_failures_total, service_milliseconds_total (of those that worked)
{{alertname, alertstate}}: ALERTS"""


def metrics(lab: Lab, query: str, minutes: float) -> Output:
    if not query.strip():
        return Output(CATALOGUE)
    _check_subqueries(query)
    form: Json = {"query": query}
    step = monitor.SCRAPE_SECONDS * math.ceil(minutes * 60 / monitor.SCRAPE_SECONDS / MOST_POINTS)
    if minutes:
        now = time.time()
        form |= {"start": now - minutes * 60 // step * step, "end": now, "step": step}
    data = _ask(lab, "query_range" if minutes else "query", urlencode(form, errors="replace"))
    found = data["result"]
    if data["resultType"] in ("scalar", "string"):
        found = [{"metric": {}, "value": found}]
    series = [_series(one) for one in found]
    lines = [_line(one) for one in series]
    shown = fitting(lines, MOST_SERIES)
    notes = [] if series else ["No series matches. `metrics()` lists the names."]
    if shown < len(series):
        notes.append(
            f"[{shown} of {len(series)} series. Narrow it with labels, a comparison, topk() or sum by ().]"
        )
    if any(len(one.get("values", ())) > MOST_POINTS + 1 for one in found[:shown]):
        notes.append(
            f"[Only the last {MOST_POINTS + 1} points of a series. Use `minutes` for a longer view.]"
        )
    return Output("\n".join([*lines[:shown], *notes]), {"series": series[:shown], "matched": len(series)})


def alerts(lab: Lab) -> Output:
    active = [_alert(one) for one in _ask(lab, "alerts", "")["alerts"]]
    active.sort(key=lambda one: (SEVERITIES.index(one["severity"]), one["name"], str(one["labels"])))
    lines = [
        f"{one['severity']} {one['name']}{_braced(one['labels'])} {one['state']} since {one['since']}: {one['summary']}"
        for one in active
    ]
    shown = fitting(lines, MOST_ALERTS)
    notes = [] if active else ["No alert is active."]
    if shown < len(active):
        notes.append(
            f"[{shown} of {len(active)} alerts. For the rest, ask `metrics` for ALERTS with labels.]"
        )
    now = f"It is {clock(time.time())} UTC."
    return Output(
        "\n".join([now, *lines[:shown], *notes]), {"alerts": active[:shown], "matched": len(active)}
    )


def _check_subqueries(query: str) -> None:
    """Prometheus would work through every step, past its own deadline, and then have to be started again."""

    def seconds(duration: str) -> float:
        return sum(float(n) * UNITS[unit] for n, unit in re.findall(r"(\d+)(ms|[smhdwy])", duration))

    found = re.findall(r"\[(\w+):(\w*)\]", "".join(query.split()))
    step = min((seconds(step) or monitor.SCRAPE_SECONDS for _, step in found), default=1)
    if sum(seconds(span) for span, _ in found) / step > MOST_STEPS:
        raise Misuse(
            f"a subquery may have {MOST_STEPS} steps at most. Shorten its range, or lengthen its step"
        )


def _ask(lab: Lab, path: str, form: str) -> Json:
    result = lab.ask(monitor.ask, path=path, form=form)
    if result["exit_code"] != 0 and not form:
        raise Outage(f"Prometheus did not answer: {result['output'][:200]}")
    if result["exit_code"] != 0 or result.get("truncated"):
        raise Misuse("the query is too heavy for Prometheus. Ask for fewer series, or a shorter time")
    answer = json.loads(result["output"])
    if answer["status"] != "success":
        raise Misuse(f"Prometheus says: {answer['error'][:500]}")
    return answer["data"]


def _labels(labels: Json, *without: str) -> Json:
    return {
        key: text[:MOST_LABEL] for key, text in labels.items() if key not in ("instance", "job", *without)
    }


def _braced(labels: Json) -> str:
    return "{" + ", ".join(f"{key}={json.dumps(text)}" for key, text in labels.items()) + "}"


def _series(one: Json) -> Json:
    points = one.get("values") or [one["value"]]
    return {
        "name": one["metric"].get("__name__", "")[:MOST_LABEL],
        "labels": _labels(one["metric"], "__name__"),
        "points": [[round(when), _number(value)] for when, value in points[-MOST_POINTS - 1 :]],
    }


def _number(text: str) -> float | str:
    """NaN, the infinities and PromQL's strings stay text, since JSON has no such numbers."""
    try:
        value = float(text)
        return round(value) if abs(value) >= 1000 or value == int(value) else float(f"{value:.4g}")
    except (ValueError, OverflowError):
        return text


def _line(series: Json) -> str:
    name, points = series["name"] + _braced(series["labels"]), series["points"]
    if len(points) == 1 and abs(points[0][0] - time.time()) < monitor.SCRAPE_SECONDS:
        return f"{name} {points[0][1]}"
    gaps = [later[0] - earlier[0] for earlier, later in pairwise(points)]
    if gaps and max(gaps) - min(gaps) <= 1:
        return f"{name} from {clock(points[0][0])}, every {gaps[0]} s: {' '.join(str(value) for _, value in points)}"
    return f"{name} {' '.join(f'{clock(when)}={value}' for when, value in points)}"


def _alert(one: Json) -> Json:
    return {
        "name": one["labels"]["alertname"],
        "severity": one["labels"]["severity"],
        "labels": _labels(one["labels"], "alertname", "severity"),
        "state": one["state"],
        "since": clock(datetime.fromisoformat(one["activeAt"]).timestamp()),
        "summary": one["annotations"]["summary"],
    }
