"""Puts exactly what the agent changed into an index, and accounts for whatever cannot go in."""

import asyncio
import os
import posixpath
from collections.abc import Awaitable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Protocol

from supervisor.git import ignored
from supervisor.git.mirror import GITLINK
from supervisor.system.process import Finished

LARGEST_CHANGE = 50_000_000  # the proof reads every changed file into memory
_MOST_LINES_SEARCHED = 20_000

# `index` is the checkout, `filled` its submodules' files, and `staged` the change.
STAGED = 'export GIT_INDEX_FILE="$GIT_DIR/staged"\n'
_START = r"""
rm -rf "$GIT_DIR"/*.lock "$GIT_DIR"/refs/heads/*.lock "$GIT_DIR"/saved.bundle*
cp -p "$GIT_DIR/index" "$GIT_DIR/staged"
find . ! -type l \( ! -readable -o -type d ! -executable \) -exec chmod u+rX {} \; , \
    -name .git -prune ! -path ./.git -printf '%h\0' || true
"""
_CHECKED_OUT = 'GIT_INDEX_FILE="$GIT_DIR/index" git ls-files -z -s'
# Git walks into a nested repository only if the index has an entry under it. `git add` drops the entry again.
_OPEN_NESTED = r"""
sed -z "s|.*|100644 $(git hash-object /dev/null)\t&/.nightwarden-nested|" | git update-index -z --index-info
"""
_SIZES = r"""xargs -0r stat --printf '%s %n\0' -- 2>/dev/null || true"""
# Git calls a file modified if it would now store it otherwise: a CRLF file older than .gitattributes, say.
_UNTOUCHED = r"""
export GIT_INDEX_FILE="$GIT_DIR/$1" fresh="$GIT_DIR/fresh"
rm -rf "$fresh" && mkdir "$fresh" && cat > "$fresh.list"
(cd "$fresh" && GIT_WORK_TREE="$fresh" git checkout-index -q -z --stdin < "$fresh.list") || true
xargs -0r sh -c 'for path; do
    [ ! -L "$path" ] && [ ! -L "$fresh/$path" ] && cmp -s "./$path" "$fresh/$path" || continue
    [ "$(stat -c %A "./$path" | cut -c4)" != "$(stat -c %A "$fresh/$path" | cut -c4)" ] || printf "%s\0" "$path"
done' sh < "$fresh.list"
rm -rf "$fresh"
"""
_ADD = "git add -A --ignore-errors --pathspec-from-file=- --pathspec-file-nul || [ $? = 1 ]"
_REMOVE = "git update-index --force-remove -z --stdin"
_ADD_IGNORED = "git update-index --add -z --stdin"
# Git would convert every line of such a file, so that a one-line edit became a rewrite.
_ADD_WITH_CRLF = r"""
GIT_INDEX_FILE="$GIT_DIR/index" xargs -0r git --literal-pathspecs ls-files -z --eol -- |
sed -znE 's/^i\/(crlf|mixed) +w\/(crlf|mixed) [^\t]*\t//p' | xargs -0r sh -ec 'for path; do
    mode=$(git --literal-pathspecs ls-files -s -- "$path" | cut -c-6)
    [ -n "$mode" ] || continue
    git update-index --cacheinfo "$mode" "$(git hash-object -w --no-filters -- "$path")" "$path"
done' sh
"""
_AGENTS_INDEX = "[ ! -f .git/index ] || GIT_INDEX_FILE=.git/index git ls-files -z || true"
_IGNORED_NAMES = "git check-ignore --no-index -z --stdin || true"
_WITH_PATTERN = 'LC_ALL=C xargs -0r grep -slZiP -D skip -e "$1" -- || true'
# Set-up's files keep their times when they are copied in, so they are older than the clone.
_NEWER_THAN_CLONE = r"""
xargs -0r sh -c 'for path; do [ ! "./$path" -nt "$GIT_DIR/info/exclude" ] || printf "%s\0" "$path"; done' sh
"""
_GENERATED = (
    r"^\W{1,4}.{0,40}(@generated|auto-?generated|do not edit)|^\W{1,8}((file|code) )?generated (by|from)"
    r"|^//# sourceMappingURL=|^Object.defineProperty.exports, .__esModule|^.{2000}"
)
_IN_SUBMODULES = (
    'GIT_INDEX_FILE="$GIT_DIR/filled" xargs -0r git --literal-pathspecs ls-files -z -mo --exclude-standard --'
)


class Shell(Protocol):
    def __call__(self, script: str, *arguments: str, stdin: bytes = b"") -> Awaitable[Finished]: ...


@dataclass
class Remarks:
    """What the owner must hear about a saved change."""

    unsaved: list[str] = field(default_factory=list)  # written, and not in the commit
    unignored: list[str] = field(default_factory=list)  # in the commit, although git ignores them
    maybe_by_hand: list[str] = field(default_factory=list)  # not in the commit: ignored source, probably build output
    oversized: dict[str, int] = field(default_factory=dict)  # not in the commit; with sizes in bytes


def _inside(path: str, folders: Iterable[str]) -> bool:
    return any(f"{path}/".startswith(f"{folder}/") for folder in folders)


def _parents(path: str) -> list[str]:
    """Outermost first, from "" for the top."""
    names = path.split("/")
    return ["/".join(names[:depth]) for depth in range(len(names))]


def _over_the_limit(sizes: dict[str, int]) -> dict[str, int]:
    """The largest files, as many as must go for the rest to fit."""
    excess, dropped = sum(sizes.values()) - LARGEST_CHANGE, {}
    for path in sorted(sizes, key=lambda path: -sizes[path]):
        if excess > 0:
            dropped[path] = sizes[path]
            excess -= sizes[path]
    return dropped


@dataclass(frozen=True)
class Staging:
    shell: Shell
    written: Collection[str]  # with Write or Edit

    async def _list(self, script: str, *arguments: str) -> list[str]:
        return _paths(await self.shell(STAGED + script, *arguments))

    async def _feed(self, paths: Iterable[str], script: str, *arguments: str) -> list[str]:
        """Runs a script that reads paths, unless there are none."""
        stdin = os.fsencode("".join(f"{path}\0" for path in paths))
        return _paths(await self.shell(STAGED + script, *arguments, stdin=stdin)) if stdin else []

    async def _sizes(self, paths: Iterable[str]) -> dict[str, int]:
        """The size in bytes of each path that exists."""
        rows = (row.partition(" ") for row in await self._feed((f"./{path}" for path in paths), _SIZES))
        return {path.removeprefix("./"): int(size) for size, _, path in rows}

    async def _ignored_folders(self, paths: Collection[str]) -> dict[str, str | None]:
        """A folder is ignored, by `lib/` or by `lib/*`, if a name that no rule knows would be ignored in it."""
        probes = {posixpath.join(folder, "any name"): folder for path in paths for folder in _parents(path)}
        hidden = {probes[probe[2:]] for probe in await self._feed((f"./{probe}" for probe in probes), _IGNORED_NAMES)}
        return {path: next((folder for folder in _parents(path) if folder in hidden), None) for path in paths}

    async def _sort_ignored(self, found: Collection[str], tracked: Collection[str]) -> ignored.Sorted:
        if not (paths := [path for path in found if ignored.may_be_work(path) and not path.endswith("/")]):
            return ignored.Sorted()
        set_up = set(await self._list('git ls-files -z -oi --exclude-from="$GIT_DIR/info/exclude"'))
        sources = set(filter(ignored.is_source, paths))
        touched = set(await self._feed(sources & set_up, _NEWER_THAN_CLONE))
        evidence = ignored.Evidence(
            folders=await self._ignored_folders(paths),
            tracked=tracked,
            forced=set(await self._list(_AGENTS_INDEX)),
            written=self.written,
            set_up=set_up,
            touched=touched,
            generated=set(await self._feed((sources - set_up) | touched, _WITH_PATTERN, _GENERATED)),
        )
        return await asyncio.to_thread(ignored.sort, evidence)

    async def _untrack(self) -> None:
        """Follows `git rm --cached` of files that the agent has also told git to ignore."""
        if (ignored_now := await self._list("git ls-files -z -ci --exclude-per-directory=.gitignore")) and (
            kept := set(await self._list(_AGENTS_INDEX))
        ):
            await self._feed((path for path in ignored_now if path not in kept), _REMOVE)

    async def _edits_in(self, submodules: Collection[str]) -> list[str]:
        edited = await self._feed(submodules, _IN_SUBMODULES)
        return sorted({*edited} - {*await self._feed(edited, _UNTOUCHED, "filled")})

    async def _needed(self, paths: Collection[str]) -> list[str]:
        if not paths:
            return []
        script = f"git diff-index --cached -p -U0 HEAD | grep -a '^+[^+]' | cut -b-500 | head -n {_MOST_LINES_SEARCHED}"
        return list(ignored.referred_to(paths, (await self.shell(STAGED + script)).text.split("\n")))

    async def stage(self, remarks: Remarks) -> None:
        nested, checked_out = await asyncio.gather(self._list(_START), self._list(_CHECKED_OUT))
        repositories = [folder.removeprefix("./") for folder in nested]
        modes = {row.partition("\t")[2]: row[:6] for row in checked_out}
        submodules = list(await self._sizes(path for path, mode in modes.items() if mode == GITLINK))
        await self._feed((folder for folder in repositories if not _inside(folder, submodules)), _OPEN_NESTED)

        changed, found_ignored = await asyncio.gather(
            self._list("git ls-files -z -mo --exclude-standard"), self._list("git ls-files -z -oi --exclude-standard")
        )
        sizes = await self._sizes(changed)
        small = (path for path, size in sizes.items() if path in modes and size <= LARGEST_CHANGE)
        unchanged = {*await self._feed(small, _UNTOUCHED, "index"), *submodules}
        hidden = await self._sort_ignored(found_ignored, {*modes, *sizes})
        sizes = {path: size for path, size in sizes.items() if path not in unchanged}
        sizes |= await self._sizes(hidden.included)
        remarks.oversized = _over_the_limit(sizes)
        remarks.unignored = [path for path in hidden.included if path not in remarks.oversized]

        if changed:
            await self._feed((".", *(f":(exclude,literal){path}" for path in (*unchanged, *remarks.oversized))), _ADD)
        if any(posixpath.basename(path) == ".gitignore" for path in sizes):
            await self._untrack()
        await self._feed(remarks.unignored, _ADD_IGNORED)
        await self._feed((path for path in sizes if path in modes and path not in remarks.oversized), _ADD_WITH_CRLF)

        untracked = await self._list("git ls-files -z -o --exclude-standard") if changed else []
        refused = {*untracked} - {*remarks.oversized}
        left = (*await self._edits_in(submodules), *hidden.reported, *await self._needed(hidden.doubtful), *refused)
        remarks.unsaved = list(left)
        remarks.maybe_by_hand = [path for path in hidden.maybe_by_hand if path not in remarks.unsaved]


def _paths(finished: Finished) -> list[str]:
    return os.fsdecode(finished.stdout).split("\0")[:-1]
