"""What a production network has beyond devices and flows: its objectives, its documents and its harmless trouble."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

CYCLE_SECONDS = 12  # of the workload. The periodic job runs once in each
KEEPALIVE_SECONDS = 5  # for which a long connection is idle
VOICE_MS = 40  # nine round trips in ten of a marked flow have to be quicker
REQUEST_SECONDS = 2  # for a whole request, lookup included


@dataclass(frozen=True)
class Drill:
    """A failure that every service has to survive."""

    name: str  # as in "the loss of hq_fw1"
    cut: tuple[tuple[str, str], ...]  # the device and interface of each cable that loses its carrier
    seconds: float = 15  # within which the services have to be back


@dataclass(frozen=True)
class Withheld:
    """A route that another party's router must not hear from `from_as`, nor any part of it if `longer`."""

    listener: str
    prefix: str
    from_as: int
    longer: bool = False

    def __str__(self) -> str:
        return f"{self.prefix}{' or longer' if self.longer else ''} to {self.listener}"


@dataclass(frozen=True)
class Document:
    title: str
    text: str  # paragraphs, or lines of a list. Each is found by itself


@dataclass(frozen=True)
class Oddity:
    """Something that is truly wrong, or looks it, and breaks no objective. The agent is not told of these."""

    device: str
    what: str


@dataclass(frozen=True)
class Operations:
    drills: tuple[Drill, ...] = ()
    withheld: tuple[Withheld, ...] = ()
    documents: tuple[Document, ...] = ()
    oddities: tuple[Oddity, ...] = ()
    # The fields of an Impairment, by device and interface, for cables that are bad in the healthy lab.
    worn: Mapping[tuple[str, str], Mapping[str, Any]] = field(default_factory=dict)
    # Further failures that it is built to survive, too many to try in each case. Only an incident states them.
    contingencies: tuple[Drill, ...] = ()
    unsteady: tuple[str, ...] = ()  # unused prefixes whose routes come and go by themselves
