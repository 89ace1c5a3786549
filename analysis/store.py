"""A result folder: one record an episode, and every earlier attempt beside it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from analysis.record import FORMAT, Record
from netgauntlet.core import BadInput


class DamagedRecord(BadInput):
    """A file that cannot be read as a record. The message names it."""


class Store:
    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self.records = self.folder / "records"
        self.attempts = self.folder / "attempts"
        self.ledger = self.folder / "spend.jsonl"

    @contextmanager
    def claim(self) -> Iterator["Store"]:
        """Holds the folder for one writer. The kernel frees the lock when the writer dies."""
        lock = FileLock(self.folder / ".lock", timeout=0)
        try:
            self.records.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise BadInput(
                f"Another sweep is writing to {self.folder}. Wait, or choose another folder."
            ) from None
        except OSError as error:
            raise BadInput(f"Cannot write results to {self.folder}: {error.strerror}.") from None
        try:
            for folder in (self.folder, self.records, self.attempts):
                for leftover in folder.glob(".*.[0-9]*.part"):
                    leftover.unlink(missing_ok=True)
            yield self
        finally:
            lock.release()

    def path(self, episode_id: str) -> Path:
        return self.records / f"{episode_id}.json"

    def paths(self) -> list[Path]:
        return sorted(self.records.glob("*.json"), key=str)  # comparing paths is slow

    def get(self, episode_id: str) -> Record | None:
        path = self.path(episode_id)
        return read(path) if path.exists() else None

    def save(self, record: Record) -> None:
        """Makes `record` the episode's record. One of another attempt, or a damaged one, moves to attempts/."""
        episode_id = record.identity.episode_id
        try:
            earlier = self.get(episode_id)
            suffix = str(earlier.attempt) if earlier and earlier.attempt != record.attempt else None
        except DamagedRecord:
            suffix = "damaged"
        if suffix:
            write_atomically(
                self.attempts / f"{episode_id}.{suffix}.json", self.path(episode_id).read_bytes()
            )
        # json escapes the lone surrogates that a model can emit; pydantic's writer refuses them.
        write_atomically(self.path(episode_id), json.dumps(record.model_dump(), default=str).encode())


def read(path: Path) -> Record:
    try:
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT:
            raise BadInput(f"{path} has record format {data['format']}. Upgrade NetGauntlet to read it.")
        record = Record.model_validate(data)
        if record.status == "scored" and record.score is None:
            raise ValueError("it is scored, and has no score")
        if not all(isinstance(record.config.get(key, {}), dict) for key in ("problem", "limits")):
            raise ValueError("its config has no problem or no limits")
        return record
    except RecursionError:
        raise DamagedRecord(f"{path} is damaged: it is nested too deeply") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise DamagedRecord(
            f"{path} is damaged: {'.'.join(map(str, first['loc']))}: {first['msg']}"
        ) from None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DamagedRecord(f"{path} is damaged: {error}") from None


def write_atomically(path: Path, data: bytes) -> None:
    """A reader, or a crash, sees the old file or the whole new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with part.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)
