"""Audits every case of a plan, and prints each verdict as it comes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager

from analysis.record import Record
from analysis.store import Store
from flows.planning.plan import Plan
from flows.running.executors import default_concurrency
from flows.running.pressure import Brake
from flows.running.verdicts import Verdicts
from tasks.audit import Verdict, audit
from tasks.episode import Episode
from tasks.spec import EpisodeSpec

SHORTCUTS = ("tells", "odd_one_out", "last_change", "shotgun", "paper_over")
MOST_SOLVED = 0.1  # by a shortcut, of the cases in which there is something to do


def audit_all(planned: Plan, later: float, shown: Sequence[str], store: Store | None = None) -> bool:
    """Whether some case is valid and none fails. `shown` are the axes that name a case."""
    kept = Verdicts(store.folder, later) if store else None
    earlier = [kept and kept.get(spec) for spec in planned.episodes]
    todo = [spec for spec, verdict in zip(planned.episodes, earlier, strict=True) if not verdict]
    verdicts = [verdict for verdict in earlier if verdict]
    if kept and verdicts:
        for verdict in verdicts:
            _show(verdict, shown, *([f"kept in {kept.path(verdict.spec)}"] if verdict.failures else []))
        old = kept.of_other_code
        print(f"Kept: {len(verdicts)}, of which {old} by other code. To audit: {len(todo)}.", flush=True)
    audited = Brake().on(audit)
    with _pool(planned) as pool:
        for future in as_completed([pool.submit(audited, spec, later) for spec in todo]):
            verdicts.append(verdict := future.result())
            if kept:
                kept.save(verdict, verdict.spec.cell(*shown))
            _show(verdict, shown)
    outcomes = Counter(map(_outcome, verdicts))
    valid_faults = {verdict.spec.identity.fault for verdict in verdicts if _outcome(verdict) == "valid"}
    if nowhere := {spec.identity.fault for spec in planned.episodes} - valid_faults - {None}:
        print(f"Valid nowhere: {', '.join(sorted(map(str, nowhere)))}")
    print(
        f"{outcomes['valid']} valid, {outcomes['FAILED']} failed, {outcomes['unsupported']} unsupported.",
        f"Masked sites skipped: {sum(verdict.skipped_sites for verdict in verdicts)}.",
    )
    return bool(outcomes["valid"]) and not outcomes["FAILED"]


def resist(planned: Plan, store: Store | None = None) -> bool:
    """Whether each of the plan's agents solves few enough of its incidents."""

    def play(spec: EpisodeSpec) -> Record:
        earlier = store.get(spec.identity.episode_id) if store else None
        if earlier and earlier.score:
            return earlier
        record = Episode(spec, earlier.attempt + 1 if earlier else 1).run()
        if store:
            store.save(record)
        return record

    solved = defaultdict(list)
    incidents = [spec for spec in planned.episodes if spec.problem_type() == "incident"]
    with _pool(planned) as pool:
        for record in pool.map(Brake().on(play), incidents):
            if record.score and record.truth and record.truth["faults"]:
                solved[record.identity.agent].append(record.score.success)
    within = {agent: sum(won) <= MOST_SOLVED * len(won) for agent, won in solved.items()}
    for agent, won in solved.items():
        print(f"{'valid' if within[agent] else 'FAILED':12}agent={agent} solves {sum(won)} of {len(won)}")
    if not solved:
        print("No shortcut was played: they need problem=incident, with something wrong.")
    return bool(solved) and all(within.values())


def _outcome(verdict: Verdict) -> str:
    return "unsupported" if verdict.unsupported else "FAILED" if verdict.failures else "valid"


def _show(verdict: Verdict, shown: Sequence[str], *more: str) -> None:
    masked = [f"masked sites skipped: {verdict.skipped_sites}"] if verdict.skipped_sites else []
    notes = filter(None, [verdict.unsupported, *verdict.failures, *masked, *more])
    print("\n    ".join([f"{_outcome(verdict):12}{verdict.spec.cell(*shown)}", *notes]), flush=True)


@contextmanager
def _pool(planned: Plan) -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(planned.grid.one("concurrency") or default_concurrency(planned.episodes))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
