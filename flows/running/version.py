"""Names the code that this process runs."""

import hashlib
import sys
from functools import cache
from pathlib import Path

import netgauntlet
from flows.planning.sources import PACKAGES
from scenarios.labs import image
from tasks.spec import digest


@cache
def version() -> str:
    """With a hash of the source, as every commit between two releases has the same number."""
    root = Path(netgauntlet.__file__).parents[1]
    files = {
        path.relative_to(root).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for package in PACKAGES
        for path in (root / package).rglob("[!.]*")
        if path.suffix in (".py", ".yaml") and not path.is_relative_to(root / "netgauntlet/examples")
    }
    code = digest([files, image.recipe_digest()])[:8]
    return f"NetGauntlet {netgauntlet.__version__} (code {code}) on Python 3.{sys.version_info.minor}"
