"""Frees unneeded caches, and what old, reviewed work holds.

Tasks and their results stay; unreviewed work, prototypes and clones are never touched.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from pathlib import Path

from supervisor.engine import old_files
from supervisor.engine.runtime import Runtime
from supervisor.git import spare_trees
from supervisor.git.mirror import Mirror
from supervisor.model.attempt import Attempt
from supervisor.model.events import Cleaning
from supervisor.recipe import cache, runtime_store
from supervisor.system import hardware
from supervisor.system.home import Home
from supervisor.system.retention import KEPT_FOR

_log = logging.getLogger(__name__)
# How many entries a project keeps besides those that its tasks need. A baseline is small, and slow to make.
_KEPT = {"setups": 2, "layers": 2, "downloads": 1, "baselines": 20, "runs": 200}
_KEPT_WHEN_SHORT = _KEPT | {"setups": 1, "layers": 0, "downloads": 0}
_SWEEP_EVERY = timedelta(minutes=1)


def _commits(attempt: Attempt) -> set[str]:
    """Those whose set-up or baseline the task may ask for."""
    trusted_base = attempt.trusted_base_for_head
    return set(filter(None, (attempt.base, attempt.head, trusted_base.commit, trusted_base.manifests)))


def _spare(home: Home, needed: dict[str, set[str]], kept: Mapping[str, int]) -> list[Path]:
    """`needed` has commits by the name of each project's cache folder. A removed project is not in it."""
    cutoff = time.time() - KEPT_FOR.total_seconds()
    of_projects = [
        entry
        for name, keep in kept.items()
        for folder in home.folder(name).iterdir()
        for entry in cache.unneeded(folder, needed.get(folder.name, ()), keep if folder.name in needed else 0, cutoff)
    ]
    return of_projects + runtime_store.unneeded(home, cutoff)


async def _unneeded_caches(runtime: Runtime, kept: Mapping[str, int]) -> list[Path]:
    async with runtime.store.transaction(quiet=True) as tx:
        needed: dict[str, set[str]] = {str(project.id): set() for project in await tx.projects.present()}
        for task in await tx.tasks.open():
            needed.get(str(task.project_id), set()).update(_commits(task.attempt))
    return await asyncio.to_thread(_spare, runtime.machine.home, needed, kept)


async def _free_caches(runtime: Runtime, kept: Mapping[str, int]) -> None:
    spare_trees.free(runtime.machine.home, everything=kept is _KEPT_WHEN_SHORT)
    began = time.time()
    for entry in await _unneeded_caches(runtime, kept):
        with contextlib.suppress(FileNotFoundError):
            if not cache.in_use(entry) and cache.last_used(entry) < began:  # it may have been used since we looked
                runtime.machine.home.discard(entry)


class Housekeeper:
    """Runs unasked, so it frees only what can be rebuilt."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._swept_at: datetime | None = None

    async def tidy(self) -> None:
        home, now = self._runtime.machine.home, self._runtime.now()
        if not self._swept_at or abs(now - self._swept_at) >= _SWEEP_EVERY:
            self._swept_at = now
            try:
                await _free_caches(self._runtime, _KEPT_WHEN_SHORT if hardware.disk_full(home) else _KEPT)
            except Exception:  # the trash must be emptied even so: a full disk may be the cause
                _log.exception("Could not free unneeded caches")
        await home.empty_trash()


def _lines(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


async def _release(mirror: Mirror, task_ids: set[int], confirmed: bool) -> int:
    """Returns the size of the objects that only these tasks keep alive."""
    if not mirror.path.exists():
        return 0
    refs = (await mirror.git("for-each-ref", "--format=%(refname)")).decode(errors="replace").split()
    old = {ref for ref in refs if ref.startswith("refs/tasks/") and int(ref.split("/")[2]) in task_ids}
    wanted = _lines(ref if ref in old else f"^{ref}" for ref in refs if not ref.startswith("refs/tags/"))
    # The mirror of a partial clone lacks old files.
    size = int(
        await mirror.git("rev-list", "--objects", "--disk-usage", "--missing=allow-any", "--stdin", stdin=wanted)
    )
    if confirmed:
        await mirror.git("update-ref", "--stdin", stdin=_lines(f"delete {ref}" for ref in old))
        # A running proof uses commits that no ref names; the default two weeks' grace keeps them.
        await mirror.git("gc", "-q")
    return size


async def clean(runtime: Runtime, confirmed: bool) -> Cleaning:
    async with runtime.store.transaction() as tx:
        reviewed = await tx.tasks.reviewed(runtime.now() - KEPT_FOR)
    caches = await _unneeded_caches(runtime, _KEPT_WHEN_SHORT)
    sizes = await asyncio.to_thread(lambda: list(filter(None, map(cache.size, caches))))  # an empty one is no news
    size = sum(sizes)
    for project_id, task_ids in reviewed.items():
        if confirmed:
            await _forget(runtime, sorted(task_ids))
        size += await _release(runtime.machine.mirror(project_id), task_ids, confirmed)
    size += await old_files.release(runtime, confirmed)
    if confirmed:
        await _free_caches(runtime, _KEPT_WHEN_SHORT)
    return Cleaning(sum(map(len, reviewed.values())), len(sizes), size, confirmed)


async def _forget(runtime: Runtime, task_ids: list[int]) -> None:
    # In batches, so that commands are answered in between.
    for start in range(0, len(task_ids), 200):
        async with runtime.store.transaction(quiet=True) as tx:
            await tx.tasks.clean(task_ids[start : start + 200])
