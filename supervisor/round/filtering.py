"""Files that the owner's git stores through a clean filter, such as git-crypt's or Git LFS's.

A sandbox has neither the filters nor their keys, so the saved change is filtered here before anything else sees it.
A file that cannot be filtered leaves the change: no commit that can land or be pushed holds its plain text.
"""

import asyncio
import os
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from guards.masks import adds_mask
from supervisor.git import command
from supervisor.git.mirror import GITLINK, SYMLINK, Change, Entry, Mirror
from supervisor.model.attempt import Attempt
from supervisor.round.saving import moved_to
from supervisor.system.errors import Problem
from supervisor.system.recent import Recent

UNFILTERED = "These files need a git filter of yours, and have not been through it:"
# These only strip a notebook's outputs, and many contributors never install them.
_OPTIONAL = re.compile(r"(?i)nbstrip|nb-?clean|nbdev|notebook|ipynb|jupyter")
_TELLING_BYTES = 16
_ATTRIBUTES: Recent[dict[str, str]] = Recent(16)


async def _attributes(mirror: Mirror, commit: str, paths: list[str], checkout: Path | None) -> dict[str, str]:
    """Each path's filter by the commit's .gitattributes, and by the private attributes of `checkout`."""
    asking, request = ("check-attr", "--cached", "-z", "--stdin", "filter"), os.fsencode("\0".join(paths))
    with tempfile.TemporaryDirectory() as scratch:
        env = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_OBJECT_DIRECTORY": str(mirror.path / "objects")}
        await mirror.git("read-tree", commit, env=env)
        answers = await mirror.git(*asking, stdin=request, env=env)
        if checkout:
            answers += (await command.run(checkout, *asking, env=command.owner_env() | env, stdin=request)).stdout
    fields = os.fsdecode(answers).split("\0")[:-1]
    named = zip(fields[::3], fields[2::3], strict=True)
    return {path: name for path, name in named if name not in ("unspecified", "unset", "set")}


@dataclass(frozen=True)
class Filters:
    """The filters of a change's paths, before it and after it."""

    changes: list[Change]
    before: Mapping[str, str]
    after: Mapping[str, str]

    @classmethod
    async def of(cls, mirror: Mirror, attempt: Attempt, checkout: Path | None = None) -> "Filters":
        changes = await mirror.changes(attempt.base, attempt.head) if attempt.changed else []
        if not (paths := [change.path for change in changes]):
            return cls([], {}, {})

        async def at(commit: str) -> dict[str, str]:
            if checkout:  # its private attributes may change at any time
                return await _attributes(mirror, commit, paths, checkout)
            return await mirror.recall(
                _ATTRIBUTES, [commit], lambda: _attributes(mirror, commit, paths, None), (*paths,)
            )

        return cls(changes, *await asyncio.gather(at(attempt.base), at(attempt.head)))

    def name(self, change: Change) -> str:
        return self.after.get(change.path) or self.before.get(change.path, "")

    def is_vital(self, change: Change) -> bool:
        return bool(self.name(change)) and not _OPTIONAL.search(self.name(change))

    def pending(self, attempt: Attempt) -> list[Change]:
        """The changes whose content has yet to be filtered. A file that only moved needs no filtering."""
        stored = {(each.old.blob, self.before.get(each.path)) for each in self.changes if each.old}
        return [
            change
            for change in self.changes
            if self.name(change) and change.new and change.new.mode not in (SYMLINK, GITLINK)
            if change.new.blob not in attempt.filtered and (change.new.blob, self.name(change)) not in stored
        ]

    def unfiltered(self, attempt: Attempt) -> tuple[str, ...]:
        return tuple(change.path for change in self.pending(attempt) if self.is_vital(change))

    def unreadable(self, attempt: Attempt) -> tuple[str, ...]:
        """The changed files that the checks and the diff see only as they are stored."""
        return tuple(
            change.path
            for change in self.changes
            if self.is_vital(change) or (change.new and change.new.blob in attempt.filtered)
        )


async def demand_filtered(mirror: Mirror, attempt: Attempt) -> None:
    if paths := (await Filters.of(mirror, attempt)).unfiltered(attempt):
        raise Problem(f"{UNFILTERED} {', '.join(paths[:5])}. Redo the task, and they will be.")


@dataclass(frozen=True)
class _Cleaner:
    mirror: Mirror
    checkout: Path
    name: str
    path: str

    async def _clean(self, content: bytes) -> str | None:
        """The blob that the owner's git would store, or None if that filter is not set up there or fails."""
        env = command.owner_env() | {"GIT_OBJECT_DIRECTORY": str(self.mirror.path / "objects")}
        with tempfile.NamedTemporaryFile("w") as attributes:
            # The checkout may be on another branch, with other attributes.
            print(f"* filter={self.name}", file=attributes, flush=True)
            git = ("-c", f"core.attributesFile={attributes.name}", "-c", f"filter.{self.name}.required=true")
            chosen = await command.run(self.checkout, *git, "check-attr", "-z", "filter", "--", self.path, env=env)
            if not chosen.stdout.endswith(os.fsencode(f"\0filter\0{self.name}\0")):
                return None
            storing = ("hash-object", "-w", "--stdin", f"--path={self.path}")
            stored = await command.run(self.checkout, *git, *storing, env=env, stdin=content)
        return command.line(stored) if stored.ok else None

    async def _content(self, entry: Entry | None) -> bytes:
        return await self.mirror.git("cat-file", "blob", entry.blob) if entry and entry.mode != GITLINK else b""

    async def cleaned(self, seen: Entry | None, new: Entry) -> Entry | None:
        """`seen` is the stored form that the agent had. An edit of ciphertext is refused: it would destroy the file."""
        old, content = await self._content(seen), await self._content(new)
        if adds_mask(old.decode(errors="replace"), content.decode(errors="replace"), self.mirror.redact):
            return None
        is_edit = old and (old[:_TELLING_BYTES] in content or old[-_TELLING_BYTES:] in content)
        if seen and is_edit and await self._clean(old) != seen.blob:
            return None
        return Entry(new.mode, blob) if (blob := await self._clean(content)) else None


async def filtered(mirror: Mirror, checkout: Path, earlier: Attempt, attempt: Attempt, *, for_github: bool) -> Attempt:
    """`attempt` as the owner's git would store it. `earlier` is what the round started from."""
    filters = await Filters.of(mirror, attempt, checkout)
    if not (pending := filters.pending(attempt)):
        return attempt
    files = await mirror.files(earlier.head) if earlier.filtered else {}
    entries: dict[str, Entry | None] = {}
    blobs, unsaved = [*attempt.filtered], [*attempt.unsaved]
    for change in pending:
        assert change.new
        path, name = change.path, filters.after.get(change.path)
        seen = files[path] if path in files and files[path].blob in earlier.filtered else change.old
        # Our push would send GitHub a pointer, and not the file that it points to.
        usable = name and not (for_github and name == "lfs")
        entry = await _Cleaner(mirror, checkout, name, path).cleaned(seen, change.new) if name and usable else None
        if filters.is_vital(change):
            entries[path] = entry or seen
            if entry:
                blobs.append(entry.blob)
            else:
                unsaved.append(path)
        elif entry:
            entries[path] = entry
    head = await mirror.commit(
        await mirror.compose(attempt.head, entries), attempt.base, await mirror.message(attempt.head) + "\n"
    )
    attempt = replace(attempt, filtered=tuple(dict.fromkeys(blobs)), unsaved=tuple(dict.fromkeys(unsaved)))
    return await moved_to(
        mirror, attempt, attempt.base, head if await mirror.changes(attempt.base, head) else attempt.base
    )
