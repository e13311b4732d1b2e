"""Finds the parts of a project that a change cannot reach, and that therefore keep their results.

A part depends on another if anything in it names the other's folder, package or modules. When in doubt, it does.
"""

import asyncio
import os
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from supervisor.git.mirror import GITLINK, SYMLINK, Entry, Mirror
from supervisor.languages.files import PACKAGE_FILES, is_prose
from supervisor.languages.manifests import is_manifest
from supervisor.model.proof import COMMANDS, Checks, ProjectPart
from supervisor.proof.nearby_tests import files_naming
from supervisor.recipe import commands

_PACKAGE_NAME = re.compile(rb"""(?m)(?:"name"\s*:|\bname\s*=|^module|<artifactId>)\s*["']?([\w@./-]+)""")
_TOP_MODULE = re.compile(r"(?:src/|lib/)?(\w+)(?:\.py|/[^/]+\.py)")
_IN_EVERY_PART = {"src", "lib", "test", "tests", "conftest", "setup", "manage"}
# These list the parts, to install or deploy them. No check of one part reaches another through them.
_LISTS_PARTS = re.compile(
    r"^\.(github|gitlab-ci\.yml|circleci|devcontainer|vscode|idea|pre-commit-config\.yaml)(/|$)"
    r"|(^|/)(\.\w+ignore|\.gitattributes|CODEOWNERS|Dockerfile[^/]*|(docker-)?compose[^/]*\.ya?ml)$"
    r"|^(package(-lock)?\.json|pnpm-[\w-]+\.yaml|go\.work(\.sum)?|\w+\.lock)$"
)
_MAY_CLIMB = r"""\.\./|["']\.\.["']|\.parents?\b|dirname\(|pardir|/workspace/repo|show-toplevel"""
_UPWARD_PATH = re.compile(r"(?<![\w.])((?:\.\./)+)([\w@.-]*)")
_STEP_UP = re.compile(r"""["']\.\.["']|\bpardir\b""")
_TO_FOLDER = re.compile(r"\.parent\b|\bdirname\(|\.parents\[(\d+)")


def _names(part: ProjectPart, files: Collection[str], manifests: Mapping[str, bytes]) -> set[str]:
    """The words by which other code can reach it."""
    own = (content for path, content in manifests.items() if part.holds(path))
    packages = {found[1].decode() for content in own if (found := _PACKAGE_NAME.search(content))}
    spellings = {name.replace(old, new) for name in packages for old, new in ("-_", "_-")}
    inside = (path.removeprefix(f"{part.folder}/") for path in files if part.holds(path))
    modules = {module[1] for path in inside if (module := _TOP_MODULE.fullmatch(path))}
    return {posixpath.basename(part.folder), *packages, *spellings, *(modules - _IN_EVERY_PART)}


def _leaves(part: ProjectPart, path: str, line: str, stems: Collection[str]) -> bool:
    """Whether this line may lead out of the part to a place that it does not spell out."""
    folder = posixpath.dirname(path)
    for dots, name in _UPWARD_PATH.findall(line):
        if not name or posixpath.normpath(posixpath.join(folder, dots, name)).partition(".")[0] not in stems:
            return True
    depth = path.count("/") - part.folder.count("/") - 1
    # The first of a file's parents is only its own folder.
    parents = sum(int(number or 0) + 1 for number in _TO_FOLDER.findall(line))
    climbs = parents > depth + 1 and bool(re.search(r"__file__|__filename|import\.meta", line))
    return climbs or bool(_STEP_UP.search(line) or re.search(r"/workspace/repo|show-toplevel|cwd\(\)\.parent", line))


class _Dependencies:
    def __init__(self, mirror: Mirror, checks: Checks, commit: str, files: Mapping[str, Entry]) -> None:
        self._mirror, self._checks, self._commit, self._files = mirror, checks, commit, files
        self._parts = [part for part in checks.parts if part.folder]

    async def _roaming(self) -> set[str]:
        """The folders of the parts that may read anything."""
        found = await self._mirror.try_git("grep", "-zIE", "-e", _MAY_CLIMB, self._commit)
        if found.cut or found.code > 1:
            return {part.folder for part in self._parts}

        def judge() -> Iterator[str]:
            places = {place for path in self._files for place in (path, *_folders(path))}
            stems = {place.partition(".")[0] for place in places}
            for row in os.fsdecode(found.stdout).split("\n")[:-1]:
                name, _, line = row.partition("\0")
                if not is_prose(path := name.partition(":")[2]) and not _LISTS_PARTS.search(path):
                    yield from (p.folder for p in self._parts if p.holds(path) and _leaves(p, path, line, stems))
            for path, entry in self._files.items():
                if entry.mode in (SYMLINK, GITLINK):
                    yield from (p.folder for p in self._parts if p.holds(path) or not self._is_in_a_part(path))
            yield from (part.folder for part in self._parts if ".." in _recipe_text(part).replace("...", ""))

        return await asyncio.to_thread(lambda: set(judge()))

    def _is_in_a_part(self, path: str) -> bool:
        return any(part.holds(path) for part in self._parts)

    async def _users(self, used: ProjectPart, manifests: Mapping[str, bytes]) -> list[ProjectPart]:
        names = await asyncio.to_thread(_names, used, self._files, manifests)
        mentioning = await files_naming(self._mirror, self._commit, sorted(names))
        paths = [path for path in mentioning if not (is_prose(path) or _LISTS_PARTS.search(path))]
        # Such as a path alias in configuration that all parts share.
        if not all(map(self._is_in_a_part, paths)):
            return self._parts

        def uses(part: ProjectPart) -> bool:
            nested = part.holds(used.folder) or used.holds(part.folder)
            prepared_by = bool(used.prepare) and used in commands.around(self._checks, part)
            in_recipe = any(name in _recipe_text(part) for name in names)
            return nested or prepared_by or in_recipe or any(map(part.holds, paths))

        return list(filter(uses, self._parts))

    async def reached_by(self, changed: Sequence[str]) -> set[str]:
        """The folders of the parts that hold these files, and of all that depend on those."""
        wanted = [path for path in self._files if posixpath.basename(path) in PACKAGE_FILES]
        manifests = await self._mirror.read(self._commit, wanted)
        reached = await self._roaming() | {part.folder for part in self._parts if any(map(part.holds, changed))}
        waiting = [part for part in self._parts if part.folder in reached]
        while waiting and not all(part.folder in reached for part in self._parts):
            users = [part for part in await self._users(waiting.pop(), manifests) if part.folder not in reached]
            reached |= {part.folder for part in users}
            waiting += users
        return reached


def _folders(path: str) -> Iterator[str]:
    return (path[: slash.start()] for slash in re.finditer("/", path))


def _recipe_text(part: ProjectPart) -> str:
    return "\n".join((*(getattr(part, name) for name in COMMANDS), *part.env.values()))


async def unaffected_parts(mirror: Mirror, checks: Checks, base: str, head: str) -> set[str]:
    """Their names. A part at the root holds every file, so it is never among them."""
    parts = [part for part in checks.parts if part.folder]
    if len(parts) < 2:
        return set()
    changed = [change.path for change in await mirror.changes(base, head)]
    if any(is_manifest(path) or not any(part.holds(path) for part in parts) for path in changed):
        return set()
    files = await mirror.files(base) | await mirror.files(head)  # a module that is gone still has its users
    reached = await _Dependencies(mirror, checks, head, files).reached_by(changed)
    return {part.name for part in parts if part.folder not in reached}
