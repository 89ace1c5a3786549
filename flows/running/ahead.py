"""Labs that are deployed and proven in the background, before a trainer asks for them."""

import contextlib
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, InvalidStateError, wait
from fractions import Fraction
from functools import partial
from typing import Generic, TypeVar

from flows.running.executors import default_concurrency
from flows.running.external import ExternalEpisode
from netgauntlet.core import BadInput

MOST_AHEAD = 16  # labs
STALE_SECONDS = 600  # after which a lab's proofs are too old to start an episode on
Key = TypeVar("Key")


def checked(name: str, count: object, least: int) -> int:
    if not isinstance(count, int) or isinstance(count, bool) or not least <= count <= MOST_AHEAD:
        raise BadInput(f"{name} takes a whole number from {least} to {MOST_AHEAD}, not {count!r}.")
    return count


class Ahead(Generic[Key]):
    """`make` gives an episode that is not prepared yet. Each lab is handed out once."""

    def __init__(self, make: Callable[[Key], ExternalEpisode]) -> None:
        self._make = make
        self._room = _Room()
        self._coming: list[tuple[Key, _Coming]] = []
        weakref.finalize(self, _drop_all, self._coming)

    def expect(self, keys: Sequence[Key]) -> None:
        """These are wanted next, in this order. Any other lab is ended."""
        spare = self._coming[:]
        self._coming[:] = [
            (key, _pop(spare, key) or _Coming(partial(self._make, key), self._room))
            for key in keys[:MOST_AHEAD]
        ]
        _drop_all(spare)

    def take(self, key: Key) -> ExternalEpisode:
        """Raises what it would if the lab were made only now."""
        coming = _pop(self._coming, key)
        if not (external := coming and coming.take()):
            external = self._make(key)
            external.prepare()
        return external

    def close(self) -> None:
        self.expect([])


class _Room:
    """A lab of which a sweep would run four at once takes a quarter of the machine while it is set up."""

    def __init__(self) -> None:
        self.turn = threading.Lock()  # held while waiting, or small labs would keep a large one out
        self._free = Fraction(1)
        self._freed = threading.Condition()

    @contextlib.contextmanager
    def taken(self, share: Fraction) -> Iterator[None]:
        with self._freed:
            self._freed.wait_for(lambda: self._free >= share)
            self._free -= share
        try:
            yield
        finally:
            with self._freed:
                self._free += share
                self._freed.notify()


class _Coming:
    def __init__(self, make: Callable[[], ExternalEpisode], room: _Room) -> None:
        self._external: ExternalEpisode | None = None
        self._ready: Future[float] = Future()
        # Not a pool, whose whole queue a program would have to wait for as it exits.
        threading.Thread(target=self._prepare, args=(make, room), daemon=True).start()

    def take(self) -> ExternalEpisode | None:
        """None if it has gone stale."""
        try:
            fresh = time.monotonic() < self._ready.result() + STALE_SECONDS
        except BaseException:
            self.drop()
            raise
        if fresh and self._external and not self._external.episode.machine.overdue:
            return self._external
        self.drop()
        return None

    def drop(self) -> None:
        if not self._ready.cancel():
            if self._external:
                self._external.discard()
            wait([self._ready])

    def _prepare(self, make: Callable[[], ExternalEpisode], room: _Room) -> None:
        try:
            with contextlib.ExitStack() as held:
                with room.turn:
                    if self._ready.cancelled():
                        return
                    self._external = external = make()
                    held.enter_context(room.taken(Fraction(1, default_concurrency([external.episode.spec]))))
                if self._ready.set_running_or_notify_cancel():
                    external.prepare()
                    self._ready.set_result(time.monotonic())
        except BaseException as error:
            with contextlib.suppress(InvalidStateError):  # it has been dropped
                self._ready.set_exception(error)


def _pop(entries: list[tuple[Key, _Coming]], key: Key) -> _Coming | None:
    at = next((at for at, (other, _) in enumerate(entries) if other == key), None)
    return None if at is None else entries.pop(at)[1]


def _drop_all(entries: list[tuple[Key, _Coming]]) -> None:
    for _, coming in reversed(entries):  # or each would start as the one before it ends
        coming.drop()
