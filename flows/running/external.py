"""One episode for an agent that the sweep does not build: a script's, a trainer's or an MCP client's."""

import itertools
import logging
import threading
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from filelock import FileLock

from agents.protocol import Agent
from analysis.record import Record
from analysis.store import Store
from flows.planning.grid import Grid
from flows.planning.options import Options
from flows.planning.plan import plan
from netgauntlet.core import BadInput, Json
from netgauntlet.credentials import public
from tasks.episode import Episode
from tasks.session import LiveSession
from tasks.spec import EpisodeSpec, digest

log = logging.getLogger(__name__)


class Result(SimpleNamespace):
    """The episode's columns in episodes.parquet as attributes, and the whole Record as `full`."""

    __slots__ = ("full",)

    def __init__(self, record: Record) -> None:
        from analysis.table import tabulate

        super().__init__(**tabulate([record]).row(0, named=True))
        self.full = record


class ExternalEpisode:
    """Once made, its world is up and proven, and the agent's clock stands until `start`."""

    session: LiveSession

    def __init__(
        self,
        overrides: Sequence[str],
        name: str,
        out: str | None,
        spec: EpisodeSpec | None = None,
        later: bool = False,
    ) -> None:
        """`overrides` are a sweep's arguments. Their `out=` replaces `out`; with neither, nothing is saved.

        `spec` says which episode it is, where they describe several. With `later`, the world waits for `prepare`.
        """
        out = Grid(Options(), list(overrides)).one("out") or out
        self.store = Store(Path(str(out)).expanduser().absolute()) if out else None
        self._plan = None
        if spec is None:
            self._plan = plan([*overrides, "agent=noop"])
            spec = self._plan.only()
        self._filing = _Filing(self.store)
        self.episode = Episode(spec, save=self._filing)
        self._planned = self.episode.spec
        self.describe(name)
        self._waiting = ExitStack()
        self._concluding = threading.Lock()
        self._finish: weakref.finalize | None = None
        if not later:
            self.prepare()

    def prepare(self) -> None:
        if self._plan:
            self._plan.check()
        with self._concluding:
            try:
                self.session = self.episode.prepare()
            except BaseException as error:
                self.episode.finish(error)
                raise
            self._waiting.enter_context(self.session.paused())
            self._finish = weakref.finalize(self, self.episode.finish)  # also when the script ends

    def describe(
        self,
        name: str,
        agent: Json | None = None,
        llm: tuple[str, Json] | None = None,
        steps: int | None = None,
    ) -> None:
        """Says who plays, which the episode's ids depend on. `llm` is a label and its settings."""
        label, settings = llm or (None, None)
        limits = self._planned.config["limits"] | ({"steps": steps} if steps else {})
        setup: Json = public({"agent": agent or {"name": name}, "llm": settings, "limits": limits})
        labels = {"agent": name, "llm": label, "setup_id": digest([name, setup])}
        spec = EpisodeSpec(self._planned.identity.model_copy(update=labels), self._planned.config | setup)
        self.episode.spec = spec
        self.episode.record.identity, self.episode.record.config = spec.identity, public(spec.config)
        if steps:
            self.session.limits = replace(self.session.limits, steps=steps)

    def start(self) -> None:
        self._waiting.close()

    def conclude(self, agent: Agent | None = None) -> Record:
        """Lets `agent` play, if one is given; then grades, tears down and saves. Safe to call twice."""
        with self._concluding:
            if not (self._finish and self._finish.detach()):
                return self.episode.record
            failure = None
            try:
                if agent:
                    self.episode.run_agent(agent)
                self.episode.collect()
            except Exception as error:
                failure = error
            finally:
                record = self.episode.finish(failure)
        if record.detail:
            log.warning("The episode ended with %s: %s", record.stop_reason, record.detail)
        return record

    def abandon(self) -> None:
        """Tears down without grading. Safe to call at any time."""
        self.episode.cancel("The episode was abandoned.")
        with self._concluding:
            if self._finish:
                self._finish()

    def discard(self) -> None:
        """Abandons an episode that nobody has played, and leaves no record of it."""
        self._filing.store = None
        self.abandon()


class _Filing:
    """Saves one episode's record. Playing a case again makes another epoch of it, and overwrites nothing."""

    def __init__(self, store: Store | None) -> None:
        self.store = store
        self._numbered = False
        try:
            if store:
                store.records.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(f"Cannot write results to {error.filename}: {error.strerror}. Set out=.") from None

    def __call__(self, record: Record) -> None:
        store = self.store
        with FileLock(store.folder / ".epochs.lock") if store else ExitStack():
            if not self._numbered:
                self._number(record)
            if store:
                store.save(record)

    def _number(self, record: Record) -> None:
        identity, self._numbered = record.identity, True
        for epoch in itertools.count():
            episode_id = digest([identity.case_id, identity.setup_id, identity.backend, epoch])
            if not (self.store and self.store.path(episode_id).exists()):
                record.identity = identity.model_copy(update={"episode_id": episode_id, "epoch": epoch})
                record.config = record.config | {"epoch": epoch}
                return
