"""Frees what old, reviewed work holds. Tasks and their results stay; unreviewed work is never touched."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path

from supervisor.git.mirror import Mirror
from supervisor.home import Home
from supervisor.model.events import Cleaning
from supervisor.model.task import End
from supervisor.runtime import Runtime
from supervisor.store.database import Transaction

KEPT_FOR = timedelta(days=21)
_DECIDED = (End.LANDED, End.UNDONE, End.REJECTED, End.CANCELLED)
_CACHES = ("setups", "baselines")


async def _reviewed(runtime: Runtime, tx: Transaction) -> dict[int, set[int]]:
    """By project: tasks that the owner decided, or whose card went out before a brief that they read."""
    rows = await tx.query(
        "SELECT project_id, id FROM tasks WHERE ended_at < ? AND NOT cleaned AND NOT news "
        "AND (step IN (?, ?, ?, ?) OR ended_at <= (SELECT max(closed_at) FROM shifts WHERE read))",
        *(runtime.now() - KEPT_FOR, *_DECIDED),
    )
    by_project = defaultdict(set)
    for project_id, task_id in rows:
        by_project[project_id].add(task_id)
    return by_project


def _stale_caches(home: Home) -> dict[Path, int]:
    """Each entry that has not been used lately, with its size."""
    cutoff = time.time() - KEPT_FOR.total_seconds()
    stale = (path for name in _CACHES for path in home.folder(name).glob("*/*") if path.lstat().st_mtime < cutoff)
    return {entry: sum(path.lstat().st_size for path in (entry, *entry.rglob("*"))) for entry in stale}


def _lines(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


async def _release(mirror: Mirror, task_ids: set[int], confirmed: bool) -> int:
    """Returns the size of the objects that only these tasks keep alive."""
    if not mirror.path.exists():
        return 0
    refs = (await mirror.git("for-each-ref", "--format=%(refname)")).decode(errors="replace").split()
    old = {ref for ref in refs if ref.startswith("refs/tasks/") and int(ref.split("/")[2]) in task_ids}
    wanted = _lines(ref if ref in old else f"^{ref}" for ref in refs if not ref.startswith("refs/tags/"))
    size = int(await mirror.git("rev-list", "--objects", "--disk-usage", "--stdin", stdin=wanted))
    if confirmed:
        await mirror.git("update-ref", "--stdin", stdin=_lines(f"delete {ref}" for ref in old))
        # A running proof uses commits that no ref names; the default two weeks' grace keeps them.
        await mirror.git("gc", "-q")
    return size


async def clean(runtime: Runtime, confirmed: bool) -> Cleaning:
    home = runtime.site.home
    async with runtime.store.transaction() as tx:
        reviewed = await _reviewed(runtime, tx)
    caches = await asyncio.to_thread(_stale_caches, home)
    size = sum(caches.values())
    for project_id, task_ids in reviewed.items():
        if confirmed:
            await _forget(runtime, sorted(task_ids))
        size += await _release(runtime.site.mirror(project_id), task_ids, confirmed)
    for entry in caches if confirmed else ():
        home.discard(entry)
    return Cleaning(sum(map(len, reviewed.values())), len(caches), size, confirmed)


async def _forget(runtime: Runtime, task_ids: list[int]) -> None:
    # In batches, so that commands are answered in between.
    for start in range(0, len(task_ids), 200):
        batch, chosen = task_ids[start : start + 200], "IN (SELECT value FROM json_each(?))"
        async with runtime.store.transaction(quiet=True) as tx:
            await tx.query(f"DELETE FROM calls WHERE round_id IN (SELECT id FROM rounds WHERE task_id {chosen})", batch)
            await tx.query(f"UPDATE tasks SET cleaned = 1 WHERE id {chosen}", batch)
