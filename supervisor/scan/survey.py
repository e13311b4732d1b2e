"""Scans a commit for work, with no model."""

import asyncio
from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from supervisor.git.mirror import Mirror
from supervisor.scan import docs, duplicates, history, todos, untested
from supervisor.scan.model import Signal, Survey
from supervisor.scan.roles import Role
from supervisor.scan.tree import Tree

_CAPS = {todos.KIND: 25, untested.KIND: 10, docs.KIND: 15, duplicates.KIND: 10}
_LEADING_PER_FILE = 3


def best(signals: Iterable[Signal]) -> tuple[Signal, ...]:
    """Sure before doubtful, then down the ladder, then as given. No one file or kind crowds out the others."""
    distinct: dict[str, Signal] = {}
    for signal in signals:
        distinct.setdefault(signal.fingerprint, signal)
    in_file: Counter[tuple[str, str]] = Counter()
    ranked = []
    for order, signal in enumerate(distinct.values()):
        in_file[place := (signal.kind, signal.citation.path if signal.citation else "")] += 1
        ranked.append((signal.doubtful, signal.rung, in_file[place] > _LEADING_PER_FILE, order, signal))
    of_kind: Counter[str] = Counter()
    kept = []
    for *_, signal in sorted(ranked):
        of_kind[signal.kind] += 1
        if of_kind[signal.kind] <= _CAPS[signal.kind]:
            kept.append(signal)
    return tuple(kept)


async def survey(mirror: Mirror, commit: str, now: datetime) -> Survey:
    """Reads only the mirror, and runs none of the project's code."""
    tree, commits, count = await asyncio.gather(
        Tree.load(mirror, commit), history.recent(mirror, commit, now), history.count_recent(mirror, commit, now)
    )
    active = {path for recent in commits for path in recent.statuses}
    found = await asyncio.gather(
        todos.find(tree, sorted(tree.paths(*todos.ROLES), key=lambda path: path not in active)),
        untested.find(tree, commits),
        docs.find(tree, tree.paths(Role.DOC)),
        duplicates.find(tree),
    )
    return Survey(best(signal for signals in found for signal in signals), count)
