"""Finds a Prefect server, or starts one on 127.0.0.1. Its database is kept, so `flows.ui` shows every run."""

import os
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from filelock import FileLock, Timeout

from flows.cli import YOUNG_OBJECTS
from netgauntlet import clock
from netgauntlet.core import BadInput, Outage
from netgauntlet.home import NO_TELEMETRY, state_dir
from netgauntlet.tether import Tethered

START_SECONDS = 600  # a first start makes the database, which takes minutes on a slow machine
PATIENCE_SECONDS = 30  # enough for a restart, and less than Prefect retries a request
RETRIES = 600  # of one request, where Prefect gives up after 5
UVICORN = f"import gc; gc.set_threshold({YOUNG_OBJECTS}); import uvicorn; uvicorn.main()"
SERVER_SETTINGS = {
    # The defaults record one task run at a time, and fall minutes behind a sweep.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "500",
    # Prefect rounds this down to whole seconds, and with 0 it keeps a core busy.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    # The event feed and automations would take a third of the server's time.
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
    "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}
CLIENT_SETTINGS = {
    "PREFECT_LOGGING_LEVEL": "WARNING",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",  # the sweep reports failures itself
    "PREFECT_INTERNAL_LOGGING_LEVEL": "CRITICAL",
    "PREFECT_SERVER_ALLOW_EPHEMERAL_MODE": "false",
}


def home() -> Path:
    folder = state_dir() / "prefect"
    folder.mkdir(exist_ok=True)
    return folder


def configure() -> None:
    """Prefect reads its settings when it is first imported, so this comes before."""
    for name, value in CLIENT_SETTINGS.items():
        os.environ.setdefault(name, value)
    if not os.environ.get("PREFECT_API_URL"):
        os.environ.setdefault("PREFECT_HOME", str(home()))


@contextmanager
def connect() -> Iterator[str]:
    """Points Prefect at PREFECT_API_URL, else at the server of `flows.ui`, else at one of our own."""
    configure()
    if url := os.environ.get("PREFECT_API_URL"):
        if problem := _problem(url):
            raise BadInput(
                f"PREFECT_API_URL is {url}, which does not answer ({problem}). Start it, or unset it."
            )
        with _using(url):
            yield url
        return
    if url := ui_url():
        with _using(url):
            yield url
        return
    with serve(free_port(), ui=False) as (url, _), _using(url):
        yield url


@contextmanager
def serve(port: int, ui: bool) -> Iterator[tuple[str, Tethered]]:
    url, log = f"http://127.0.0.1:{port}/api", home() / "server.log"
    environment = {
        **SERVER_SETTINGS,
        **os.environ,
        **NO_TELEMETRY,
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",  # or its log would not say why it did not start
        "PREFECT_HOME": str(home()),
        "PREFECT_API_URL": url,
        "PREFECT_SERVER_UI_ENABLED": str(ui),
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home() / "ui"),
    }
    command = [sys.executable, "-P", "-c", UVICORN, "--factory", "prefect.server.api.server:create_app"]
    command += ["--host=127.0.0.1", f"--port={port}", "--log-level=warning", "--timeout-graceful-shutdown=2"]
    # Two servers must not migrate the database at once.
    with FileLock(home() / "start.lock") as starting, log.open("w") as messages:
        server = Tethered(command, grace=10, env=environment, stdout=messages, stderr=messages)
        try:
            if not ui:
                import prefect.task_engine  # noqa: F401  # slow, and best done while the server starts
            deadline = time.monotonic() + START_SECONDS
            while _problem(url):
                if server.exit_code is not None or time.monotonic() > deadline:
                    raise Outage(f"The Prefect server did not start. See {log}.")
                time.sleep(0.1)
            starting.release()
            yield url, server
        finally:
            server.stop()


@contextmanager
def announce(url: str) -> Iterator[None]:
    """Offers a server to sweeps for as long as this process holds the lock."""
    with FileLock(home() / "ui.lock"):
        (home() / "ui.url").write_text(url)
        yield


def ui_url() -> str | None:
    try:
        with FileLock(home() / "ui.lock", timeout=0):
            return None
    except Timeout:
        announced = home() / "ui.url"
        url = announced.read_text() if announced.exists() else ""
        return url if url and not _problem(url) else None


def answers() -> bool:
    """Whether the server that `connect` chose is still there."""
    from prefect.settings import PREFECT_API_URL

    return not _problem(PREFECT_API_URL.value())


@contextmanager
def patient() -> Iterator[None]:
    """Waits out a server's rate limit. Only for work that `outlasts` watches, which notices one that has gone."""
    from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

    with temporary_settings(set_defaults={PREFECT_CLIENT_MAX_RETRIES: RETRIES}):
        yield


def outlasts(work: threading.Thread) -> bool:
    """Waits for `work` to end. False as soon as the server has been silent for PATIENCE_SECONDS."""
    heard = clock.now()  # which stands while the machine sleeps
    while True:
        work.join(3)
        if not work.is_alive():
            return True
        asked = clock.now()
        if answers():
            heard = clock.now()
        elif asked - heard > PATIENCE_SECONDS:
            return False


def free_port(wanted: int = 0) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", wanted))
        except (OSError, OverflowError) as error:
            raise BadInput(f"Cannot listen on port {wanted}: {error}") from None
        return probe.getsockname()[1]


@contextmanager
def _using(url: str) -> Iterator[None]:
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with temporary_settings({PREFECT_API_URL: url}):
        yield


def _problem(url: str) -> str | None:
    """Why the server does not answer. A refusal is an answer: Prefect's client has the credentials, and retries."""
    local = url.startswith("http://127.0.0.1:")
    try:
        reply = httpx.get(f"{url.rstrip('/')}/health", timeout=10, trust_env=not local, verify=not local)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return str(error) or type(error).__name__
    return None if reply.status_code in (200, 401, 403, 429) else f"HTTP {reply.status_code}"
