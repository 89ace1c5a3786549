"""The Fault interface."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import ClassVar

from netgauntlet.core import Json, Unsupported
from scenarios.faults.steps import Repair, Step
from scenarios.faults.symptoms import Symptom
from scenarios.labs.lab import Lab
from scenarios.measure.facts import Facts
from scenarios.network import Network, Port


@dataclass(frozen=True)
class Site:
    """Where a fault is, which is what an agent has to name."""

    device: str
    interface: str | None = None
    also: tuple[tuple[str, str | None], ...] = ()  # other right answers
    variant: str = ""  # tells apart several faults in one place, such as one for each neighbour
    involves: tuple[str, ...] = ()  # other devices that it changes, where it could undo a second fault

    @classmethod
    def on_link(cls, facts: Facts, port: Port) -> "Site":
        """Either end of a link is right."""
        far_end = facts.network.far_end(port)
        return cls(*port, also=(far_end,) if far_end else ())

    @property
    def port(self) -> Port:
        assert self.interface
        return Port(self.device, self.interface)

    @property
    def places(self) -> tuple[tuple[str, str | None], ...]:
        return ((self.device, self.interface), *self.also)

    @property
    def devices(self) -> set[str]:
        return {*dict(self.places), *self.involves}

    def __str__(self) -> str:
        return " ".join(filter(None, (self.device, self.interface, self.variant)))


@dataclass(frozen=True)
class Change:
    apply: Sequence[Step]
    repair: Sequence[Repair]


class Draw(ABC):
    """An option of the `fault` axis."""

    @abstractmethod
    def draw(
        self, network: Network, known: Sequence["Fault"], rng: Random, healthy_share: float
    ) -> list[list["Fault"]]:
        """For each fault to inject, the candidates in the order to try them. `known` all fit the network."""


class _OwnModule:
    """The family of a user's fault that declares none."""

    def __get__(self, fault: object, kind: type) -> str:
        return kind.__module__.rpartition(".")[2]


class Fault(Draw):
    """The first paragraph of a subclass's docstring is what agents are told of the cause."""

    name: ClassVar[str]
    family: ClassVar[str] = _OwnModule()  # type: ignore[assignment]  # groups it in reports and suites
    symptom: ClassVar[type[Symptom]]
    features: ClassVar[frozenset[str]] = frozenset()  # what the network has to have
    needs: ClassVar[frozenset[str]] = frozenset()  # what the back end has to offer
    patience_seconds: ClassVar[float] = 2  # how long the symptom may take to appear
    lingers_seconds: ClassVar[float] = 0  # how long it may outlast a second fault that has ended its cause

    # False if it needs a circumstance that is no mistake, so that whatever ends its symptom has removed it.
    has_one_cure: ClassVar[bool] = True
    # True if it is two settings that harm only together, so that undoing either removes it.
    has_halves: ClassVar[bool] = False

    @abstractmethod
    def sites(self, facts: Facts) -> list[Site]:
        """Where it may go, in an order that depends on stable facts alone."""

    @abstractmethod
    def change(self, facts: Facts, site: Site, rng: Random) -> Change: ...

    def try_out(self, lab: Lab, facts: Facts, site: Site, rng: Random) -> bool:
        """For a fault whose sites are only guesses: tries one, and leaves the lab as it was."""
        return True

    def concerns(self, facts: Facts, site: Site) -> list[Port]:
        """The interfaces that it bears on, at either end, where the site names only a device.

        Such a device is still right alone, and with one of these interfaces, but no longer with another.
        They are kept out of the site, which seeds the draws and keeps a case's faults apart.
        """
        return []

    def locate(self, facts: Facts, site: Site) -> Json:
        """The right answers, as the truth holds them. `alone` lists the devices that need no interface."""
        ports = list(dict.fromkeys(self.concerns(facts, site)))
        first = dict(reversed(ports))
        places = [(device, interface or first.get(device)) for device, interface in site.places]
        places += [port for port in ports if port not in places]
        exact = {device for device, _ in site.places} - {device for device, name in site.places if not name}
        alone = {name for name, _ in places if name not in exact or len(facts.network[name].interfaces) == 1}
        return {
            "interface": places[0][1],
            "also": [list(place) for place in places[1:]],
            "alone": sorted(alone),
        }

    @property
    def description(self) -> str:
        return " ".join(inspect.cleandoc(self.__doc__ or self.name).split("\n\n")[0].split())

    def fits(self, network: Network) -> bool:
        return self.features <= network.features

    def draw(
        self, network: Network, known: Sequence["Fault"], rng: Random, healthy_share: float
    ) -> list[list["Fault"]]:
        if not self.fits(network):
            missing = ", ".join(sorted(self.features - network.features)) or "production"
            raise Unsupported(f"{self.name} needs a network with: {missing}")
        return [[self]]
