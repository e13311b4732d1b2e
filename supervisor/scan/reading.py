"""The part of a scan that only reads a commit. A large one is read in another process."""

import asyncio
from collections.abc import Callable, Coroutine
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVarTuple

from supervisor.git.mirror import Mirror
from supervisor.languages.files import FileKind
from supervisor.model.signal import Signal
from supervisor.scan import docs, duplicates, history, todos, untested
from supervisor.scan.tree import Tree
from supervisor.system.apart import apart

Arguments = TypeVarTuple("Arguments")

MOST_FILES_HERE = 200  # reading these takes less time than starting a process


async def _all_signals(path: Path, commit: str, now: datetime) -> list[Signal]:
    mirror = Mirror(path)
    tree, commits = await asyncio.gather(Tree.load(mirror, commit), history.recent(mirror, commit, now))
    active = {path for recent in commits for path in recent.statuses}
    found = await asyncio.gather(
        todos.find(tree, sorted(tree.paths(*todos.FILE_KINDS), key=lambda path: path not in active)),
        untested.find(tree, commits),
        docs.find(tree, tree.paths(FileKind.DOC)),
        duplicates.find(tree),
    )
    return [signal for signals in found for signal in signals]


async def _duplicates(path: Path, commit: str) -> list[Signal]:
    return await duplicates.find(await Tree.load(Mirror(path), commit))


async def _read(
    find: Callable[[Path, str, *Arguments], Coroutine[Any, Any, list[Signal]]],
    mirror: Mirror,
    commit: str,
    *more: *Arguments,
) -> list[Signal]:
    if (await mirror.git("ls-tree", "-rz", "--name-only", commit)).count(0) <= MOST_FILES_HERE:
        return await find(mirror.path, commit, *more)
    return await apart(find, mirror.path, commit, *more)


async def all_signals(mirror: Mirror, commit: str, now: datetime) -> list[Signal]:
    return await _read(_all_signals, mirror, commit, now)


async def duplicate_signals(mirror: Mirror, commit: str) -> list[Signal]:
    return await _read(_duplicates, mirror, commit)
