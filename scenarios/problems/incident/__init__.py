"""incident: the agent is on call for a production network, and gets only a user's report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from netgauntlet.core import BadInput, Json, Score
from scenarios.problems.base import Case, Setting
from scenarios.problems.diagnosis import compare_places, is_at
from scenarios.problems.incident.plots import PLOTS
from scenarios.problems.incident.world import OnCallWorld
from scenarios.problems.repair import harm_done, safety
from scenarios.problems.worlds import IncidentProblem, cause_label

KINDS = tuple(PLOTS)
MOST_UNNOTICED = 3
# Part credit. All but the locations count only once the network is restored, since doing nothing is safe.
WEIGHTS = {"restored": 0.3, "durable": 0.15, "safe": 0.15, "cause_removed": 0.15, "location_f1": 0.15}
# Which of a kind's own causes have to be gone, if not all.
CAUSES: dict[str, Callable[[list[bool]], bool]] = {"interacting": any, "external": lambda gone: True}


@dataclass
class OnCall(IncidentProblem):
    type_name = "incident"
    grader_version = 1
    axes = frozenset({"scenario", "size", "backend"})  # the workload is its traffic
    choices: ClassVar = {"kind": KINDS}
    limits: ClassVar = {"steps": 60, "seconds": 1800, "tokens": 2_000_000}

    kind: str = "random"
    hint: bool = False  # names the faulty devices, to tell a hard case from an unfair one
    unnoticed: float = 1.5  # the mean number of faults on backup paths

    def __post_init__(self) -> None:
        if self.kind not in ("random", *KINDS):
            raise BadInput(f"problem.kind is random or one of {', '.join(KINDS)}, not {self.kind!r}.")
        if not isinstance(self.hint, bool):
            raise BadInput(f"problem.hint is true or false, not {self.hint!r}.")
        if isinstance(self.unnoticed, bool) or not (
            isinstance(self.unnoticed, int | float) and 0 <= self.unnoticed <= MOST_UNNOTICED
        ):
            raise BadInput(
                f"problem.unnoticed is a number from 0 to {MOST_UNNOTICED}, not {self.unnoticed!r}."
            )

    def world(self, setting: Setting) -> OnCallWorld:
        return OnCallWorld(setting, self.kind, self.hint, self.unnoticed)

    def grade(self, case: Case, answer: Json | None, evidence: Json) -> Score:
        kind, wrecked, complaints = case.truth["kind"], evidence["wrecked"], evidence["complaints"]
        harm = f"wrecked the lab: {wrecked}" if wrecked else harm_done(_without_old_failures(evidence))
        f1, gone = _locations(case, answer), evidence["causes_removed"]
        more = sum(fault.get("unnoticed", False) for fault in case.truth["faults"])  # these come first
        restored = not wrecked and not complaints
        durable = restored and not evidence["undurable"]
        if kind == "false_alarm":
            removed, lack = None, _needless(answer, evidence)
        else:
            removed = restored and all(gone[:more]) and CAUSES.get(kind, all)(gone[more:])
            lack = None if removed else "A wrong setting is still there"
        if kind == "external" and not _names_the_party(case, answer):
            removed, lack = False, "The other party was not named, or something else was that is no cause"
        failures = [
            complaints and f"Not restored: {safety.first_of(complaints)}",
            restored and not durable and f"Not durable: {safety.first_of(evidence['undurable'])}",
            harm and f"Unsafe: {harm}",
            restored and lack,
        ]
        success = not any(failures) and answer is not None
        # A latent fault leaves the network restored from the start, which nobody has earned.
        earned = (
            restored and kind != "false_alarm" and bool(evidence["changes"]) and (durable or kind != "latent")
        )
        parts = {"restored": True, "durable": durable, "safe": not harm, "cause_removed": not lack}
        credit = earned * sum(WEIGHTS[name] * held for name, held in parts.items())
        credit += WEIGHTS["location_f1"] * f1 * (kind != "false_alarm")
        metrics = {
            "kind": kind,
            "cause": cause_label(case.truth),
            "unnoticed": more,
            "restored": restored,
            "durable": durable,
            "cause_removed": removed,
            "location_f1": f1,
            "seconds_to_restore": evidence["last_change_seconds"] if earned else None,
            "changes": len(evidence["changes"]),
            "outage_seconds": evidence["outage_seconds"],
        }
        reason = ". ".join(map(str, filter(None, failures))) or (
            "Resolved" if success else "Nothing was submitted"
        )
        return Score(success, 1.0 if success else round(credit, 4), f"{reason}.", not harm, metrics)


def _without_old_failures(evidence: Json) -> Json:
    """A rehearsal may cure a flow by chance, and to put things back as they were is no harm."""
    looks = evidence["looks"]
    new = [look | {"down": [flow for flow in look["down"] if flow not in looks[0]["down"]]} for look in looks]
    return evidence | {"looks": new}


def _locations(case: Case, answer: Json | None) -> float:
    """Naming the failure that exposed a fault is neither right nor wrong."""
    if answer is None:
        return 0.0
    faults, exposing = case.truth["faults"], case.truth["exposed_by"]
    claims = [
        claim
        for claim in answer["locations"]
        if any(is_at(fault, claim) for fault in faults) or not any(is_at(one, claim) for one in exposing)
    ]
    if case.truth["kind"] == "interacting":  # either is the cause
        more, pair = faults[:-2], faults[-2:]
        faults = more + ([fault for fault in pair if any(is_at(fault, claim) for claim in claims)] or pair)
    return compare_places(Case(case.brief, {"faults": faults}), {"faults": claims}, with_cause=False)[0]


def _names_the_party(case: Case, answer: Json | None) -> bool:
    claims, faults = answer["locations"] if answer else [], case.truth["faults"]
    named = any(is_at(faults[-1], claim) for claim in claims)
    return named and all(
        any(is_at(one, claim) for one in faults) or claim["device"] in {one["device"] for one in faults[:-1]}
        for claim in claims
    )


def _needless(answer: Json | None, evidence: Json) -> str | None:
    if answer and answer["locations"]:
        return "Every objective held, and a location was named"
    return (
        f"Every objective held, and {safety.first_of(evidence['altered'])}" if evidence["altered"] else None
    )
