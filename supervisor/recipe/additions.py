"""Reads what a commit asks for beyond a set-up, and refuses anything but plain names and versions."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from supervisor.git.mirror import Mirror
from supervisor.languages.language import Language
from supervisor.languages.manifests import is_manifest
from supervisor.languages.packages import Ecosystem, NeedsOwner, PackageChange, PlainRequirement
from supervisor.languages.registry import LANGUAGES, source_languages
from supervisor.languages.tables import ProjectFiles
from supervisor.model.proof import Checks, ProjectPart
from supervisor.recipe import commands


@dataclass(frozen=True)
class Manifest:
    """A file that may hold plain requirements, in a part of its language."""

    path: str
    language: Language
    ecosystem: Ecosystem
    part: ProjectPart
    setup: str  # the commands of the parts around it
    installed: str  # where a set-up keeps its packages

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    def plain(self, repository: ProjectFiles) -> frozenset[PlainRequirement]:
        return self.ecosystem.declared(self.path, repository.contents.get(self.path, b"")).plain

    def is_read(self, repository: ProjectFiles) -> bool:
        folder = self.part.folder
        return self.ecosystem.is_read(
            posixpath.relpath(self.path, folder or "."), self.setup, repository.within(folder)
        )


@dataclass(frozen=True)
class Additions:
    changes: Sequence[tuple[Manifest, PackageChange]]  # one for each folder of installed packages
    locks: dict[str, Manifest]  # the lock files to bring up to date, each with a manifest that it covers
    edited: tuple[str, ...]  # the manifests that changed


def manifest_at(checks: Checks, path: str) -> Manifest | None:
    for language in LANGUAGES:
        if (ecosystem := language.packages) and is_manifest(path) and re.search(ecosystem.manifests, path):
            around = [part for part in checks.parts if part.holds(path)]
            own = [part for part in around if not part.languages or language.name in source_languages(part.languages)]
            if part := max(own, key=lambda part: len(part.folder), default=None):
                environment = commands.own_environment(checks, part, language)
                installed = ecosystem.folder(posixpath.dirname(path), environment.name if environment else "")
                return Manifest(path, language, ecosystem, part, "\n".join(each.setup for each in around), installed)
    return None


def usual_manifests(checks: Checks) -> Iterator[list[Manifest]]:
    """For each part and language, the places where a requirement could go, the best first."""
    for folder in dict.fromkeys(part.folder for part in checks.parts):
        for ecosystem in (language.packages for language in LANGUAGES if language.packages):
            found = (manifest_at(checks, posixpath.join(folder, name)) for name in ecosystem.usual_manifests)
            if own := [each for each in found if each and each.part.folder == folder]:
                yield own


def likely_manifests(checks: Checks, repository: ProjectFiles) -> list[Manifest]:
    """The one place for a new requirement in each part and language. One that does not exist yet is a last resort."""
    chosen = []
    for own in usual_manifests(checks):
        present = [each for each in own if repository.has(each.path)]
        read = [each for each in present if each.is_read(repository)]
        chosen.append(max(read or present, key=lambda each: bool(each.plain(repository)), default=own[-1]))
    return [each for each in chosen if repository.has(each.path) or each.part.languages] or chosen


def _never_read(checks: Checks, repository: ProjectFiles) -> list[Manifest]:
    """The manifests of parts whose set-up reads none, because they had no dependencies when the recipe was made."""
    unread = (own for own in usual_manifests(checks) if not any(each.is_read(repository) for each in own))
    wanted = (each for own in unread for each in own if each.setup.strip() or not each.part.setup_cleared)
    manifests = (each for each in wanted if each.part.languages or not each.setup.strip())
    return [each for each in manifests if not re.search(r"(?<!\S)-r\b", each.setup)]  # it may read an unusual one


async def outgrown(mirror: Mirror, checks: Checks, commit: str) -> bool:
    """Whether the commit has requirements that its set-up commands know nothing of."""
    if not (paths := [each.path for each in _never_read(checks, ProjectFiles((), {}))]):
        return False
    repository = ProjectFiles(paths, await mirror.read(commit, paths))
    return any(each.plain(repository) for each in _never_read(checks, repository))


async def manifests_of(mirror: Mirror, commit: str) -> ProjectFiles:
    paths = await mirror.files(commit)
    inputs = re.compile("|".join(language.packages.lock_inputs for language in LANGUAGES if language.packages))
    return ProjectFiles(
        paths, await mirror.read(commit, [path for path in paths if is_manifest(path) or inputs.search(path)])
    )


def _locks_of(manifest: Manifest, trusted: ProjectFiles) -> list[str]:
    """Those in the nearest folder that has any, of the tools that set-up uses."""
    start = trusted.within(manifest.folder)
    for folder in (start, *start.above()):
        names = [name for name in manifest.ecosystem.locks if folder.has(name)]
        if names:
            used = (name for name in names if manifest.ecosystem.keeps_lock(name, manifest.setup))
            return [posixpath.join(folder.folder, name) for name in used]
    return []


def _demand_plain(manifest: Manifest, trusted: ProjectFiles, head: ProjectFiles) -> None:
    before, after = (
        manifest.ecosystem.declared(manifest.path, each.contents.get(manifest.path, b"")) for each in (trusted, head)
    )
    if before.rest != after.rest:
        raise NeedsOwner(f"{manifest.path} changes more than the names and versions of packages.")
    if own := {each.name for each in after.plain - before.plain} & {*manifest.ecosystem.own_names(head)}:
        raise NeedsOwner(f"{min(own)} comes from the repository itself, and not from the index.")


def _change(
    alike: Sequence[Manifest], unread: Collection[str], trusted: ProjectFiles, head: ProjectFiles
) -> PackageChange:
    """`alike` share one folder of installed packages."""
    before = {one for each in alike if each.path not in unread for one in each.plain(trusted)}
    used = [each for each in alike if each.path in unread or each.is_read(head)]
    after = {one for each in used for one in each.plain(head)}
    # A line that is new to a manifest counts even if another has it: set-up may not install all of that one.
    wanted = {
        one for each in used for one in each.plain(head) - (frozenset() if each.path in unread else each.plain(trusted))
    }
    wanted = {one for one in wanted if one.name not in alike[0].ecosystem.own_names(head)}
    for each in alike:
        if each not in used and {one.name for one in each.plain(head) - each.plain(trusted)} - {
            one.name for one in after
        }:
            raise NeedsOwner(f"Set-up does not read {each.path}.")
    dropped = {one.name for one in before} - {one.name for each in alike for one in each.plain(head)}
    return PackageChange(tuple(sorted(wanted)), tuple(sorted(dropped)), tuple(sorted(after - wanted)))


def between(checks: Checks, trusted: ProjectFiles, head: ProjectFiles, changed: Collection[str]) -> Additions:
    """`changed` are the manifests and lock files whose dependencies differ."""
    known = [each for path in sorted({*trusted.contents, *head.contents}) if (each := manifest_at(checks, path))]
    edited = [each for each in known if each.path in changed]
    locks = {lock: each for each in edited for lock in _locks_of(each, trusted)}
    if others := {*changed} - {*locks, *(each.path for each in edited)}:
        raise NeedsOwner(f"A change to {min(others)} is not installed unasked.")
    for each in edited:
        _demand_plain(each, trusted, head)
    unread = [each for each in _never_read(checks, head) if each.path in head.contents]
    changes = []
    for installed, first in {each.installed: each for each in (*unread, *edited)}.items():
        alike = [each for each in known if each.installed == installed]
        change = _change(alike, {each.path for each in unread}, trusted, head)
        changes += [(first, change)] if change.wanted or change.dropped else []
    return Additions(changes, locks, tuple(each.path for each in edited))
