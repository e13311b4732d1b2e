"""The owner's repository. It is only read, until they approve; then it is only ever moved forward."""

import asyncio
import json
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from supervisor.git import all_or_nothing, command
from supervisor.git.mirror import Mirror
from supervisor.system import process
from supervisor.system.errors import Problem
from supervisor.system.process import Finished

FETCH = ("fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
_LONGEST_MOVE = 1800  # seconds


async def owner_git(
    folder: Path, *arguments: str, finish_alone: bool = False, env: Mapping[str, str] | None = None
) -> Finished:
    env = command.owner_env() | dict(env or {})
    return await command.run(folder, *arguments, env=env, finish_alone=finish_alone)


async def create(folder: Path, files: Mapping[str, str], message: str) -> None:
    """A new repository of our own."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    for arguments in (("init", "-q", "--initial-branch=main"), ("add", "-A"), ("commit", "-q", "-m", message)):
        command.output(await command.run(folder, *arguments, env=command.private_env()))


async def clone(url: str, into: Path, sign_in: Mapping[str, str]) -> None:
    cloned = await owner_git(
        into.parent, "-c", "protocol.ext.allow=never", "clone", "-q", "--", url, str(into), env=sign_in
    )
    if not cloned.ok:
        raise Problem(f"I could not clone {url}: {cloned.complaint}")


@dataclass(frozen=True)
class Obstacle:
    """Why a branch did not move."""

    text: str
    halfway: bool = False  # git had begun to write, and `text` says what became of that


def _some(paths: Sequence[str]) -> str:
    return ", ".join(paths[:5]) + (f" and {len(paths) - 5} more" if len(paths) > 5 else "")


def _obstacle(outcome: all_or_nothing.MoveResult) -> Obstacle | None:
    if outcome.moved:
        return None
    if outcome.in_the_way:  # git's advice is to stash, which is the owner's choice
        return Obstacle(f"Your uncommitted work is in the way: {_some(outcome.in_the_way)}")
    if outcome.damaged:
        fate = (
            f"I could not put back {_some(outcome.damaged)}. They held no uncommitted work, so git restore mends them"
        )
    elif outcome.halfway:
        fate = "I put your checkout back exactly as it was"
    else:
        return Obstacle(outcome.complaint)
    return Obstacle(f"Git failed halfway, and {fate}.\n{outcome.complaint}", halfway=True)


@dataclass(frozen=True)
class Checkout:
    path: Path

    async def _line(self, *arguments: str) -> str | None:
        finished = await owner_git(self.path, *arguments)
        return command.line(finished) if finished.ok else None

    async def tip(self, branch: str) -> str | None:
        return await self._line("rev-parse", "-q", "--verify", f"refs/heads/{branch}^{{commit}}")

    async def origin(self) -> str:
        return await self._line("config", "remote.origin.url") or ""

    async def verify(self, branch: str) -> str:
        """Returns `branch`, or the default one to work on. Raises `Problem` if it does not exist."""
        if not self.path.is_dir():
            raise Problem(f"There is no folder at {self.path}. If it has moved or is mistyped, /add the right path.")
        found = await owner_git(self.path, "rev-parse", "--show-prefix")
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

    async def tree_of(self, branch: str) -> Path | None:
        listing = os.fsdecode(command.output(await owner_git(self.path, "worktree", "list", "--porcelain", "-z")))
        trees = (entry.split("\0") for entry in listing.split("\0\0"))
        return next((Path(tree[0].partition(" ")[2]) for tree in trees if f"branch refs/heads/{branch}" in tree), None)

    async def move(self, branch: str, commit: str, *git_command: str) -> Obstacle | None:
        """Runs a git command that takes the checked-out `branch` to `commit`: wholly, or not at all."""
        program = [sys.executable, "-I", "-S", all_or_nothing.__file__]
        order = json.dumps([str(self.path), branch, commit, command.argv(self.path), git_command])
        moving = asyncio.ensure_future(
            process.run(program, env=command.owner_env(), stdin=order.encode(), timeout=_LONGEST_MOVE)
        )
        try:
            finished = await asyncio.shield(moving)
        finally:
            await asyncio.wait([moving])  # even at shutdown, the owner's tree is never left half changed
        if not finished.stdout:
            return Obstacle(f"It was cut off ({finished.complaint}). Look at git status in {self.path}.", halfway=True)
        return _obstacle(all_or_nothing.MoveResult(*json.loads(finished.stdout)))

    async def fast_forward(self, branch: str, mirror: Mirror, ref: str, commit: str) -> Obstacle | None:
        """Git itself refuses to touch uncommitted work."""
        if (tree := await self.tree_of(branch)) is None:
            moved = await owner_git(
                self.path, *FETCH, str(mirror.path), f"{ref}:refs/heads/{branch}", finish_alone=True
            )
            return None if moved.ok else Obstacle(moved.complaint)
        command.output(await owner_git(self.path, *FETCH, str(mirror.path), ref))
        options = ("-q", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore")
        return await Checkout(tree).move(branch, commit, "merge", *options)

    async def leave_branch(self, name: str, mirror: Mirror, ref: str, commit: str) -> str:
        """Never overwrites: if the name is taken by other work, the branch gets a longer one."""
        if await self.tip(name) not in (None, commit):
            name = f"{name}-{commit[:7]}"
        command.output(
            await owner_git(self.path, *FETCH, str(mirror.path), f"{ref}:refs/heads/{name}", finish_alone=True)
        )
        return name

    async def drop_branch(self, name: str, commit: str) -> None:
        """Deletes the branch, unless it has moved since we made it."""
        if await self.tip(name) == commit:
            await owner_git(self.path, "branch", "-D", name, finish_alone=True)
