"""The verdicts that `flows.validate keep=DIR` has reached, so that a long audit can stop and go on."""

import json
from pathlib import Path

from pydantic import BaseModel

from analysis.store import write_atomically
from flows.running.version import version
from netgauntlet.core import BadInput
from tasks.audit import Verdict
from tasks.spec import EpisodeSpec


class _Saved(BaseModel):
    case: str  # for a reader of the folder
    code: str
    later: float
    failures: list[str]
    unsupported: str | None
    skipped_sites: int


class Verdicts:
    def __init__(self, folder: Path, later: float) -> None:
        self.folder, self.later = folder / "verdicts", later
        self.code = version()  # now, since another commit may be checked out during the audit
        self.of_other_code = 0

    def path(self, spec: EpisodeSpec) -> Path:
        return self.folder / f"{spec.identity.episode_id}.json"

    def get(self, spec: EpisodeSpec) -> Verdict | None:
        """A failure stands until the code changes: trying again until it passes would hide a flaky case."""
        if not (path := self.path(spec)).exists():
            return None
        try:
            saved = _Saved.model_validate(json.loads(path.read_bytes()))
        except (OSError, ValueError):
            raise BadInput(f"{path} is no verdict. Delete it, and its case is audited again.") from None
        changed = saved.code != self.code
        if saved.later != self.later or (changed and (saved.failures or saved.unsupported)):
            return None
        self.of_other_code += changed
        return Verdict(spec, saved.failures, saved.unsupported, saved.skipped_sites)

    def save(self, verdict: Verdict, case: str) -> None:
        saved = _Saved(
            case=case,
            code=self.code,
            later=self.later,
            failures=verdict.failures,
            unsupported=verdict.unsupported,
            skipped_sites=verdict.skipped_sites,
        )
        write_atomically(self.path(verdict.spec), json.dumps(saved.model_dump()).encode())
