"""Our private bare copy of a project. Every commit is read from here, never from a work tree."""

import asyncio
import contextlib
import os
import re
import sys
from collections.abc import Awaitable, Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from guards.masks import mask_diff
from guards.redact import Redactor
from supervisor.git import command, following, submodules
from supervisor.system.errors import Problem
from supervisor.system.process import Finished
from supervisor.system.recent import Recent

T = TypeVar("T")

SYMLINK, GITLINK, ABSENT = "120000", "160000", "000000"
_LARGEST_BUNDLE = 200_000_000
# Git treats a larger file as binary, and so never loads it for a diff.
_BIG_FILES = ("-c", "core.bigFileThreshold=50m")
_OBJECT_NAME = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


@dataclass(frozen=True, slots=True)
class Entry:
    mode: str
    blob: str


@dataclass(frozen=True)
class Change:
    """One changed path. A rename is a removal and an addition."""

    path: str
    old: Entry | None
    new: Entry | None
    added: int
    removed: int


@dataclass(frozen=True)
class Replay:
    commit: str
    conflicts: tuple[str, ...]  # these files hold conflict markers in `commit`


def _fields(output: bytes) -> list[str]:
    return [os.fsdecode(field) for field in output.split(b"\0")[:-1]]


def _entry(mode: str, blob: str) -> Entry | None:
    return None if mode == ABSENT else Entry(mode, blob)


def _entries(listing: bytes) -> dict[str, Entry]:
    rows = (row.split("\t", 1) for row in _fields(listing))
    return {path: Entry(sys.intern(facts[:6]), facts.rpartition(" ")[2]) for facts, path in rows}


_FILES: Recent[dict[str, Entry]] = Recent(3)
_CHANGES: Recent[list[Change]] = Recent(16)
_COMPOSED: Recent[str] = Recent(16)


@dataclass(frozen=True)
class Mirror:
    path: Path
    redact: Redactor = field(default_factory=Redactor, compare=False)
    _fetching: asyncio.Lock = field(default_factory=asyncio.Lock, compare=False)

    async def try_git(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> Finished:
        full_env = {**command.private_env(), "GIT_DIR": str(self.path), **(env or {})}
        return await command.run(self.path, *arguments, env=full_env, stdin=stdin)

    async def git(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        return command.output(await self.try_git(*arguments, stdin=stdin, env=env))

    async def _line(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return command.line(await self.try_git(*arguments, stdin=stdin, env=env))

    async def follow(self, repository: Path, branch: str) -> str:
        """Fetches `branch`, its tags and its submodules from the owner's repository, and returns its tip."""
        async with self._fetching:
            if not (self.path / "objects").exists():
                hashes = command.line(await following.ask(repository, "rev-parse", "--show-object-format"))
                self.path.mkdir(parents=True, exist_ok=True)
                await self.git("init", "-q", "--bare", "--template=", f"--object-format={hashes}")
            await self.drop_broken_refs()
            await following.copy_ref(self.path, repository, f"refs/heads/{branch}", following.TARGET)
            await following.copy_tags(self.path, repository, branch)
            tip = await self._line("rev-parse", following.TARGET)
            await submodules.collect(self, repository, tip)
            return tip

    async def copy(self, repository: Path, theirs: str, ours: str) -> str:
        """Fetches another ref of the repository that it follows, and returns its commit."""
        async with self._fetching:
            await following.copy_ref(self.path, repository, theirs, ours)
            return await self._line("rev-parse", ours)

    async def is_partial(self) -> bool:
        """Whether it follows a partial clone, and so lacks the files of old commits."""
        return (await self.try_git("config", "remote.partial.promisor")).ok

    async def missing(self, objects: Iterable[str]) -> list[str]:
        """Those of these objects that the mirror has lost, or never had."""
        names = sorted(set(objects))
        if not (self.path / "objects").exists():
            return names
        request = "".join(f"{name}\n" for name in names).encode()
        answers = (await self.git("cat-file", "--batch-check=found", stdin=request)).splitlines()
        return [name for name, answer in zip(names, answers, strict=True) if answer != b"found"]

    async def drop_broken_refs(self) -> None:
        """One ref to a lost commit would fail every fetch, whichever task it belongs to."""
        if not (self.path / "objects").exists():
            return
        await asyncio.to_thread(self._drop_empty_objects)
        listing = await self.git("for-each-ref", "--format=%(refname) %(objectname)")
        refs = dict(row.split(" ") for row in os.fsdecode(listing).split("\n")[:-1])
        lost = await self.missing(refs.values())
        for ref in (ref for ref, target in refs.items() if target in lost):
            await self.git("update-ref", "-d", ref)

    def _drop_empty_objects(self) -> None:
        """A power cut leaves them, and git would never write them again."""
        for file in self.path.glob("objects/??/[0-9a-f]*"):
            with contextlib.suppress(FileNotFoundError):
                if not file.stat().st_size:
                    file.unlink()

    async def receive(self, bundle: Path, ref: str) -> None:
        """Imports a bundle from a sandbox, checking every object."""
        if bundle.stat().st_size > _LARGEST_BUNDLE:
            raise Problem(f"The change is over {_LARGEST_BUNDLE // 10**6} MB, compressed.")
        # Before 2.46, a fetch checks no object of a bundle, whatever it is told.
        pack = (await asyncio.to_thread(bundle.read_bytes)).partition(b"\n\n")[2]
        await self.git("index-pack", "--stdin", "--strict", "--fix-thin", stdin=pack)
        options = ("-q", "--no-tags", "--no-write-fetch-head")
        await self.git("fetch", *options, str(bundle), f"+refs/heads/saved:{ref}")

    async def resolve(self, name: str) -> str | None:
        found = await self.try_git("rev-parse", "-q", "--verify", name)
        return found.text.strip() if found.ok else None

    async def keep(self, ref: str, commit: str) -> None:
        await self.git("update-ref", ref, commit)

    async def contains(self, tip: str, commit: str) -> bool:
        return (await self.try_git("merge-base", "--is-ancestor", commit, tip)).ok

    async def recall(
        self, recent: Recent[T], commits: Sequence[str], find: Callable[[], Awaitable[T]], question: Hashable = None
    ) -> T:
        """For an answer that depends only on these commits and the `question`. A ref may move, so it is never kept."""
        if all(map(_OBJECT_NAME.fullmatch, commits)):
            return await recent.get((self.path, *commits, question), find)
        return await find()

    async def files(self, commit: str) -> dict[str, Entry]:
        async def find() -> dict[str, Entry]:
            return await asyncio.to_thread(_entries, await self.git("ls-tree", "-rz", commit))

        return dict(await self.recall(_FILES, [commit], find))

    async def read(self, commit: str, paths: Sequence[str]) -> dict[str, bytes]:
        """The contents of those `paths` that are files in `commit`."""
        if not (paths := [path for path in paths if "\n" not in path]):
            return {}
        request = b"".join(os.fsencode(f"{commit}:{path}\n") for path in paths)
        stream = await self.git("cat-file", "--batch=%(objecttype) %(objectsize)", stdin=request)
        contents, position = {}, 0
        for path in paths:
            end = stream.index(b"\n", position)
            kind, _, size = stream[position:end].rpartition(b" ")
            position = end + 1
            if size.isdigit():
                if kind == b"blob":
                    contents[path] = stream[position : position + int(size)]
                position += int(size) + 1
        return contents

    async def mentions(self, commit: str, text: str) -> list[str]:
        """The text files in `commit` that hold `text`."""
        found = await self.try_git("grep", "-lzIF", "-e", text, commit)
        return [name.partition(":")[2] for name in _fields(found.stdout)]

    async def changes(self, old: str, new: str) -> list[Change]:
        return list(await self.recall(_CHANGES, (old, new), lambda: self._changes(old, new)))

    async def _changes(self, old: str, new: str) -> list[Change]:
        options = ("-r", "-z", "--no-renames", "--raw", "--numstat")
        fields = _fields(await self.git(*_BIG_FILES, "diff-tree", *options, old, new))
        count = len(fields) // 3
        changes = []
        for facts, counts in zip(fields[: 2 * count : 2], fields[2 * count :], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = facts[1:].split()
            added, removed, path = counts.split("\t", 2)
            lines = (0, 0) if added == "-" else (int(added), int(removed))
            changes.append(Change(path, _entry(old_mode, old_blob), _entry(new_mode, new_blob), *lines))
        return changes

    async def diff(self, old: str, new: str, *paths: str, context: int = 3) -> str:
        arguments = ("-c", "core.quotePath=false", "--literal-pathspecs", "diff-tree", "-p", "-M", f"-U{context}")
        return (await self.git(*_BIG_FILES, *arguments, old, new, "--", *paths)).decode(errors="replace")

    async def masked_diff(self, old: str, new: str, *paths: str, context: int = 3) -> str:
        """The diff as a person or a model may see it."""
        return await asyncio.to_thread(mask_diff, await self.diff(old, new, *paths, context=context), self.redact)

    async def sizes(self, entries: Iterable[Entry | None]) -> dict[str, int]:
        """The size in bytes of each file's blob."""
        blobs = list({entry.blob for entry in entries if entry and entry.mode != GITLINK})
        request = "".join(f"{blob}\n" for blob in blobs).encode()
        answers = (await self.git("cat-file", "--batch-check=%(objectsize)", stdin=request)).splitlines()
        return {blob: int(size) for blob, size in zip(blobs, answers, strict=True) if size.isdigit()}

    async def commit(self, tree: str, parent: str, message: str) -> str:
        return await self._line("commit-tree", f"{tree}^{{tree}}", "-p", parent, stdin=message.encode())

    async def message(self, commit: str) -> str:
        return (await self.git("log", "-1", "--format=%B", commit)).decode(errors="replace").strip()

    async def store(self, content: bytes, mode: str = "100644") -> Entry:
        return Entry(mode, await self._line("hash-object", "-w", "--stdin", stdin=content))

    async def compose(self, commit: str, entries: Mapping[str, Entry | None]) -> str:
        """A commit on `commit` with these paths replaced, or removed where the entry is None."""
        made = await self.recall(_COMPOSED, [commit], lambda: self._compose(commit, entries), (*entries.items(),))
        return await self._compose(commit, entries) if await self.missing([made]) else made  # no ref keeps it

    async def _compose(self, commit: str, entries: Mapping[str, Entry | None]) -> str:
        index = self.path / f"index-{os.urandom(8).hex()}"
        env = {"GIT_INDEX_FILE": str(index)}
        removal = Entry("0", "0" * len(commit))
        rows = (f"{(entry or removal).mode} {(entry or removal).blob}\t{path}\0" for path, entry in entries.items())
        try:
            await self.git("read-tree", commit, env=env)
            await self.git("update-index", "--replace", "-z", "--index-info", stdin=os.fsencode("".join(rows)), env=env)
            return await self.commit(await self._line("write-tree", env=env), commit, "Composed for a check")
        finally:
            index.unlink(missing_ok=True)

    async def replay(self, old: str, new: str, onto: str, message: str) -> Replay:
        """Applies the difference from `old` to `new` on top of `onto`, whatever their histories are."""
        # Giving both sides `old` as their parent makes it the merge base, even after a force-push.
        ours, theirs = await asyncio.gather(self.commit(onto, old, "target"), self.commit(new, old, "change"))
        merged = await self.try_git("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
        tree, *conflicts = _fields(merged.stdout if merged.code == 1 else command.output(merged))
        return Replay(await self.commit(tree, onto, message), tuple(conflicts))
