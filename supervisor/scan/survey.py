"""Scans a commit for work, with no model."""

import asyncio
from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from supervisor.git.mirror import Mirror
from supervisor.model.signal import Signal, Survey
from supervisor.proof.kept_runs import KeptRuns
from supervisor.proof.measure import kind_of
from supervisor.proof.project_checks import ProjectChecks
from supervisor.scan import docs, duplicates, failures, history, lints, reading, todos, untested
from supervisor.scan.citation import locate
from supervisor.scan.tree import Tree

_CAPS = {
    failures.FAILING: 20,
    failures.FLAKY: 5,
    **dict.fromkeys(lints.KINDS.values(), 8),
    todos.KIND: 25,
    untested.KIND: 10,
    docs.KIND: 15,
    duplicates.KIND: 10,
}
_LEADING_PER_FILE = 3


def best(signals: Iterable[Signal]) -> tuple[Signal, ...]:
    """Sure before doubtful, then by rung, then as given. No one file or kind crowds out the others."""
    distinct: dict[str, Signal] = {}
    for signal in signals:
        distinct.setdefault(signal.fingerprint, signal)
    in_file: Counter[tuple[str, str]] = Counter()
    ranked = []
    for order, signal in enumerate(distinct.values()):
        in_file[place := (signal.kind, signal.citation.path if signal.citation else "")] += 1
        crowding = in_file[place] > _LEADING_PER_FILE
        if not (crowding and signal.kind == docs.KIND):  # one stale table is one job, not twenty
            ranked.append((signal.doubtful, signal.rung, list(_CAPS).index(signal.kind), crowding, order, signal))
    of_kind: Counter[str] = Counter()
    kept = []
    for *_, signal in sorted(ranked):
        of_kind[signal.kind] += 1
        if of_kind[signal.kind] <= _CAPS[signal.kind]:
            kept.append(signal)
    return tuple(kept)


async def survey(mirror: Mirror, commit: str, now: datetime) -> Survey:
    """Reads only the mirror, and runs none of the project's code."""
    signals, count = await asyncio.gather(
        reading.all_signals(mirror, commit, now), history.count_recent(mirror, commit, now)
    )
    return Survey(await asyncio.to_thread(best, signals), count)


async def checked_signals(project_checks: ProjectChecks, commit: str) -> tuple[Signal, ...]:
    """What the project's own checks find. Raises `Problem` if they cannot be run."""
    tree = await Tree.load(project_checks.mirror, commit)
    with project_checks.runner(await project_checks.setup(commit)) as runner:
        baseline = await project_checks.measured(runner, commit)
        runs = KeptRuns(project_checks, runner, commit)
        signals = await failures.find(tree, await failures.run_twice(runs, project_checks.checks, commit, baseline))
        for name, linted in baseline.linters.items():
            # The baseline keeps only the end of what a linter said, so one that failed is run again.
            if not linted.ok and name not in baseline.unusable and kind_of(name) in lints.KINDS:
                signals += await lints.find(tree, runner, project_checks.checks, name)
    return best(signals)


async def _rescan(project_checks: ProjectChecks, commit: str, signal: Signal) -> list[Signal]:
    """The signals of this kind in this place, with no cap: a fault that was crowded out is not gone."""
    tree = await Tree.load(project_checks.mirror, commit)
    match signal.kind:
        case todos.KIND:
            return await todos.find(tree, [signal.subject])
        case docs.KIND:
            return await docs.find(tree, [signal.subject])
        case untested.KIND:
            return await untested.recheck(tree, signal.subject)
        case duplicates.KIND:
            return await reading.duplicate_signals(tree.mirror, commit)
        case kind if kind in lints.KINDS.values():
            with project_checks.runner(await project_checks.setup(commit)) as runner:
                return await lints.find(tree, runner, project_checks.checks, signal.subject)
    return []


async def reproduces(project_checks: ProjectChecks, commit: str, signal: Signal, now: datetime) -> bool:
    """Whether this fault is there at `commit`, whatever `now` is: a fault does not mend by growing old.

    Only the kinds that `checked_signals` finds run the project's code. Any other source's finding is there for as
    long as its citation holds.
    """
    if signal.kind in (failures.FAILING, failures.FLAKY):
        return await failures.persists(project_checks, commit, signal)
    if signal.kind not in _CAPS:
        return bool(signal.citation and await locate(project_checks.mirror, commit, signal.citation))
    return any(found.fingerprint == signal.fingerprint for found in await _rescan(project_checks, commit, signal))
