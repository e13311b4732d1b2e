"""The owner's repository. It is only read, until they approve; then it is only ever moved forward."""

import asyncio
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from supervisor.errors import Problem
from supervisor.git import command
from supervisor.git.mirror import Mirror
from supervisor.process import Finished

_FETCH = ("fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")


async def _git(
    folder: Path, *arguments: str, finish_alone: bool = False, env: Mapping[str, str] | None = None
) -> Finished:
    env = command.owner_env() | dict(env or {})
    return await command.attempt(folder, *arguments, env=env, finish_alone=finish_alone)


async def create(folder: Path, files: Mapping[str, str], message: str) -> None:
    """A new repository of our own."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    for arguments in (("init", "-q", "--initial-branch=main"), ("add", "-A"), ("commit", "-q", "-m", message)):
        command.output(await command.attempt(folder, *arguments, env=command.private_env()))


async def clone(url: str, into: Path, sign_in: Mapping[str, str]) -> None:
    cloned = await _git(into.parent, "-c", "protocol.ext.allow=never", "clone", "-q", "--", url, str(into), env=sign_in)
    if not cloned.ok:
        raise Problem(f"I could not clone {url}: {cloned.complaint}")


@dataclass(frozen=True)
class Checkout:
    path: Path

    async def _line(self, *arguments: str) -> str | None:
        finished = await _git(self.path, *arguments)
        return command.line(finished) if finished.ok else None

    async def tip(self, branch: str) -> str | None:
        return await self._line("rev-parse", "-q", "--verify", f"refs/heads/{branch}^{{commit}}")

    async def origin(self) -> str:
        return await self._line("config", "remote.origin.url") or ""

    async def verify(self, branch: str) -> str:
        """Returns `branch`, or with none given the one to work on. Says why if there is no such thing."""
        if not self.path.is_dir():
            raise Problem(f"There is no folder at {self.path}. If the project has moved, /add its new path.")
        found = await _git(self.path, "rev-parse", "--show-prefix")
        if not found.ok:
            reason = "" if "not a git repository" in found.complaint else f" {found.complaint}"
            raise Problem(f"{self.path} is not a git repository that I can read.{reason}")
        if command.line(found):
            top = await self._line("rev-parse", "--show-toplevel")
            raise Problem(f"{self.path} is not a git repository of its own: it lies inside {top}. Add that folder.")
        current = await self._line("symbolic-ref", "-q", "HEAD") or ""
        for name in [branch] if branch else filter(None, [current.removeprefix("refs/heads/"), "main", "master"]):
            if await self.tip(name):
                return name
        if not await self._line("for-each-ref", "--count=1"):
            raise Problem(f"{self.path} is an empty repository: it has no commits yet. Commit something first.")
        raise Problem(f"{self.path} has no branch called {branch or 'main'}. Choose one with /set NAME branch BRANCH.")

    async def pull(self, branch: str, sign_in: Mapping[str, str]) -> None:
        """Only for our own clone of a URL, which keeps what has landed on it. Offline, it stays as it is."""
        theirs = f"refs/remotes/origin/{branch}"
        before, ours = await self._line("rev-parse", "-q", "--verify", theirs), await self.tip(branch)
        fetched = await _git(self.path, *_FETCH, "origin", env=sign_in)
        if not fetched.ok or not await self._line("rev-parse", "-q", "--verify", theirs):
            return
        command.output(await _git(self.path, "switch", "-q", "--", branch, finish_alone=True))
        # With nothing of ours on it, the branch follows even a force-push.
        follow = ("reset", "-q", "--keep") if ours in (None, before) else ("merge", "-q", "--no-edit", "--no-autostash")
        moved = await _git(self.path, *follow, theirs, finish_alone=True, env=command.IDENTITY)
        if not moved.ok:
            await _git(self.path, "merge", "--abort", finish_alone=True)
            raise Problem(
                f"What has landed in {self.path} clashes with its origin. Merge them there: {moved.complaint}"
            )

    async def _tree_of(self, branch: str) -> Path | None:
        listing = os.fsdecode(command.output(await _git(self.path, "worktree", "list", "--porcelain", "-z")))
        trees = (entry.split("\0") for entry in listing.split("\0\0"))
        return next((Path(tree[0].partition(" ")[2]) for tree in trees if f"branch refs/heads/{branch}" in tree), None)

    async def _move(self, branch: str, mirror: Mirror, ref: str, commit: str) -> Finished:
        if (tree := await self._tree_of(branch)) is None:
            return await _git(self.path, *_FETCH, str(mirror.path), f"{ref}:refs/heads/{branch}", finish_alone=True)
        command.output(await _git(self.path, *_FETCH, str(mirror.path), ref))
        options = ("-q", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore")
        merging = asyncio.ensure_future(_git(tree, "merge", *options, commit, finish_alone=True))
        try:
            return await asyncio.shield(merging)
        finally:
            await asyncio.wait([merging])  # even at shutdown, the owner's tree is never left half changed

    async def fast_forward(self, branch: str, mirror: Mirror, ref: str, commit: str) -> str | None:
        """Returns what stood in the way, if anything did. Git itself refuses to touch uncommitted work."""
        moved = await self._move(branch, mirror, ref, commit)
        if moved.ok:
            return None
        # Git's advice is to stash, which is the owner's choice; the indented lines name the files.
        files = [line.strip() for line in moved.complaint.splitlines() if line.startswith("\t")]
        return f"Your uncommitted work is in the way: {', '.join(files[:5])}" if files else moved.complaint

    async def leave_branch(self, name: str, mirror: Mirror, ref: str, commit: str) -> str:
        """Never overwrites: if the name is taken by other work, the branch gets a longer one."""
        if await self.tip(name) not in (None, commit):
            name = f"{name}-{commit[:7]}"
        command.output(await _git(self.path, *_FETCH, str(mirror.path), f"{ref}:refs/heads/{name}", finish_alone=True))
        return name

    async def drop_branch(self, name: str, commit: str) -> None:
        """Only while it is exactly as we left it."""
        if await self.tip(name) == commit:
            await _git(self.path, "branch", "-D", name, finish_alone=True)
