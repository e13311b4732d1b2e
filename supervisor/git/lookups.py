"""Looks at the names in the owner's repository while a message waits for its answer, so never for long."""

import os
from collections.abc import Iterable
from pathlib import Path

from supervisor.git import command
from supervisor.system import process

_SECONDS = 2


async def _listing(repository: Path, *arguments: str) -> str:
    """Empty if the repository is gone, or too slow."""
    finished = await process.run([*command.argv(repository), *arguments], env=command.owner_env(), timeout=_SECONDS)
    return os.fsdecode(finished.stdout) if finished.ok else ""


async def branches(repository: Path) -> dict[str, str]:
    """Each branch's ref, by the names that the owner may call it. A local branch hides the origin's."""
    refs = (await _listing(repository, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")).split()
    named = {
        ref.removeprefix(prefix): ref
        for prefix in ("refs/remotes/", "refs/remotes/origin/", "refs/heads/")
        for ref in refs
        if ref.startswith(prefix)
    }
    return {name: ref for name, ref in named.items() if not ref.endswith("/HEAD")}


async def files_named(repository: Path, names: Iterable[str]) -> list[str]:
    """The tracked files with one of these names, in any folder."""
    patterns = [f":(glob,icase)**/{name}" for name in names]
    return (await _listing(repository, "ls-files", "-z", "--", *patterns)).split("\0")[:-1] if patterns else []


async def has_remote(repository: Path) -> bool:
    return bool(await _listing(repository, "remote"))


async def is_on_a_remote(repository: Path, branch: str, commit: str) -> bool:
    """As far as the repository knows from its last push or fetch."""
    return bool(await _listing(repository, "for-each-ref", f"--contains={commit}", f"refs/remotes/*/{branch}"))
