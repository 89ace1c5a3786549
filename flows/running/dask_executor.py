"""Runs episodes on a Dask cluster. An episode is one Dask task, so its lab stays on one worker."""

import importlib.util
import logging
import math
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from analysis.store import Store
from flows.cli import prepare_environment
from flows.planning.options import Options
from flows.planning.plan import Plan
from flows.running import server
from flows.running.version import version
from netgauntlet.core import BadInput, Outage

if TYPE_CHECKING:
    from prefect.task_runners import TaskRunner

    from flows.running.cluster.roster import Roster


def dask_setup(worker: object) -> None:
    """Dask calls this in a worker that is started with `--preload flows.running.dask_executor`."""
    prepare_environment()
    Options()  # a user's own classes are then found where a sweep finds them
    version()  # of the code that it starts with, whatever is checked out under it later


class Dask:
    shares_folder = False

    def __init__(self, address: str | None = None, workers: int = 2, timeout: float = 60) -> None:
        if not importlib.util.find_spec("prefect_dask"):
            raise BadInput("executor=dask needs Dask. In the project's folder: pip install '.[dask]'")
        if type(workers) is not int or workers < 1:
            raise BadInput(f"executor.workers takes a whole number from 1 up, not {workers!r}.")
        self.address, self.workers, self.timeout = address, workers, timeout
        self.on_this_machine = not address
        self._roster: Roster | None = None

    def prepare(self, plan: Plan, say: Callable[[str], object]) -> None:
        """Learns what a sweep asks of its workers. Without this, the cluster is a plain one for any task."""
        server.configure()
        from flows.running.cluster.roster import Roster

        self._roster, self._spending = Roster(plan, say), Store(plan.out).ledger.absolute()

    def places(self) -> int | None:
        if not self.address:
            return None
        from distributed import Client

        try:
            with Client(self.address, timeout=self.timeout, set_as_default=False) as client:
                if self._roster:
                    self._roster.check_scheduler(client)
                deadline = time.monotonic() + self.timeout
                while True:
                    threads = client.nthreads()
                    if fit := self._roster.fit(client, list(threads)) if self._roster else threads:
                        return sum(threads[address] for address in fit)
                    if time.monotonic() > deadline:
                        raise TimeoutError(f"it has had no fit worker for {self.timeout:g} s")
                    time.sleep(0.5)
        except (OSError, ValueError) as error:
            raise Outage(f"The Dask cluster at {self.address} cannot run episodes: {error}") from None

    def runner(self, concurrency: int) -> "TaskRunner[Any]":
        from prefect_dask import DaskTaskRunner

        from flows.running.cluster.runner import Runner

        make: Any = partial(Runner, self._roster, self._spending) if self._roster else DaskTaskRunner
        if self.address:
            return make(address=self.address)
        return make(
            cluster_kwargs={
                "n_workers": self.workers,
                "threads_per_worker": math.ceil(concurrency / self.workers),
                # Whoever reaches a scheduler can run code on it.
                "host": "127.0.0.1",
                "dashboard_address": "127.0.0.1:0",
                "scheduler_kwargs": {"dashboard": False},
                "memory_limit": 0,
                "silence_logs": logging.CRITICAL,
            }
        )
