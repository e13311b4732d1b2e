"""The files of finished clones, kept for the next one: resetting a large tree takes a tenth of checking it out.

A spare is a work tree and the index that our own git wrote for it, which no command of the project could reach.
"""

import contextlib
import hashlib
import os
import time
from pathlib import Path

from supervisor.system.home import Home

SMALLEST_INDEX = 50_000  # bytes, or about 500 files. A smaller tree is as quick to check out.
_MOST = 4  # of all projects together
_KEPT_SECONDS = 1800
# After a power cut, a file may not hold what the index says. So no spare outlives its process.
_PROCESS = os.urandom(8)


def kind(*facts: object) -> str:
    """A spare serves only clones for which these facts are the same."""
    return hashlib.sha256(_PROCESS + repr(facts).encode()).hexdigest()[:24]


def _newest_first(home: Home) -> list[Path]:
    return sorted(home.folder("spares").iterdir(), key=lambda spare: spare.name, reverse=True)


def keep(home: Home, kind: str, tree: Path, index: Path) -> None:
    """Moves both away, if they are worth it. Nothing may still be running in the tree."""
    with contextlib.suppress(OSError):  # the clone was never finished, or the disk is full
        if index.stat().st_size < SMALLEST_INDEX:
            return
        (draft := tree.with_name("spare")).mkdir()
        tree.rename(draft / "tree")
        index.rename(draft / "index")
        draft.rename(home.folder("spares") / f"{time.time_ns()}-{kind}")
    for spare in _newest_first(home)[_MOST:]:
        home.discard(spare)


def take(home: Home, kind: str, tree: Path, index: Path) -> bool:
    """Moves a spare to these paths, if there is one."""
    spare = next((spare for spare in _newest_first(home) if spare.name.endswith(kind)), None)
    if spare:
        (spare / "tree").rename(tree)
        (spare / "index").rename(index)
        spare.rmdir()
    return spare is not None


def free(home: Home, *, everything: bool) -> None:
    """Those that have waited long, or else all."""
    for spare in _newest_first(home):
        if everything or abs(time.time() - spare.lstat().st_mtime) > _KEPT_SECONDS:
            home.discard(spare)
