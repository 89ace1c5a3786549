"""Whether another machine would play an episode as this one does."""

import hashlib
import inspect
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from flows.running.version import version
from netgauntlet.core import BadInput, Json
from scenarios.labs import image
from tasks.spec import build, target

MOST_NAMED = 3


@dataclass(frozen=True)
class Needs:
    """Of one sweep."""

    image: bool = False
    classes: tuple[str, ...] = ()  # each `_target_`
    models: tuple[Json, ...] = ()


@dataclass(frozen=True)
class Machine:
    version: str
    packages: dict[str, str] | None  # of its device image, each with its version
    sources: dict[str, str | None]  # a hash of the file of each class that it can load
    complaint: str | None  # about a model, such as a missing key

    def fault(self, wanted: "Machine") -> str | None:
        """Why it cannot stand in for `wanted`."""
        if self.version != wanted.version:
            return f"It runs {self.version}, and this sweep {wanted.version}. Update it, and start it again."
        for name, source in wanted.sources.items():
            if self.sources.get(name, "") != source:
                has = "has another version of" if name in self.sources else "cannot load"
                return (
                    f"It {has} {name}. Give it that class's module and its file in conf/, and start it again."
                )
        if wanted.packages is None or self.packages == wanted.packages:
            return self.complaint
        remedy = f"Copy {image.folder()}/debian-* into the image folder of its cache, and start it again."
        if self.packages is None:
            return f"It has no device image. {remedy}"
        names = sorted({name for name, _ in self.packages.items() ^ wanted.packages.items()})
        named = [
            f"{name} is {self.packages.get(name, 'absent')} there and {wanted.packages.get(name, 'absent')} here"
            for name in names[:MOST_NAMED]
        ]
        more = [f"and {len(names) - MOST_NAMED} more differ"] if len(names) > MOST_NAMED else []
        return f"It has another device image: {', '.join(named + more)}. {remedy}"


def describe(needs: Needs) -> Machine:
    # Two builds from the same packages differ in their bytes, so the image's own hash would part them.
    packages = image.installed(image.ensure().layers[0]) if needs.image and image.is_built() else None
    sources, complaint = {}, None
    for name in needs.classes:
        with suppress(BadInput):
            sources[name] = _source(name)
    try:
        for model in needs.models:
            build(model).check()
    except BadInput as error:
        complaint = str(error)
    return Machine(version(), packages, sources, complaint)


@cache
def _source(name: str) -> str | None:
    """As it was first loaded, since a worker goes on with that after the file has changed."""
    kind = target({"_target_": name})
    try:
        return hashlib.sha256(Path(inspect.getfile(kind)).read_bytes()).hexdigest()
    except (OSError, TypeError):
        return None
