"""Works out a project's recipe by reading its files. None of its code runs."""

import asyncio
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date

from supervisor.git.mirror import Mirror
from supervisor.languages.language import CiCommands, Detected, Language
from supervisor.languages.manifests import is_manifest
from supervisor.languages.registry import LANGUAGES
from supervisor.languages.tables import ProjectFiles
from supervisor.model.proof import FURTHER_CHECKS, Checks, ProjectPart, RuntimeVersion
from supervisor.recipe import containers, folders, idle, lifting, pins, services, surroundings, workflows
from supervisor.recipe.folders import Found
from supervisor.recipe.lifting import TestJob
from supervisor.recipe.workflows import CiJob

_BY_NAME = {language.name: language for language in LANGUAGES}
_IN_EACH_FOLDER = ("Makefile", "Dockerfile", ".gitignore", *pins.FILES, *surroundings.EXAMPLE_ENV)
_MOST_PARTS = 24


def _files_to_read(paths: Collection[str]) -> Iterator[str]:
    yield from (path for path in paths if is_manifest(path) or _is_ci(path) or workflows.FILES.fullmatch(path))
    yield from pins.DEVCONTAINERS
    for folder in folders.candidates(paths):
        inside = ProjectFiles(paths, {}).within(folder).paths
        picked = (name for each in LANGUAGES if each.files_to_read for name in each.files_to_read(inside))
        yield from (posixpath.join(folder, name) for name in (*_IN_EACH_FOLDER, *picked))


def _is_ci(path: str) -> bool:
    return bool(workflows.WORKFLOW.fullmatch(path) or containers.COMPOSE.fullmatch(path))


def _make_target(project: ProjectFiles) -> str:
    target = re.search(r"(?m)^(test|check)\s*:(?!=)", project.text("Makefile"))
    return f"make {target[1]}" if target else ""


def _in_turn(lines: Iterable[str]) -> str:
    return " && ".join(dict.fromkeys(filter(None, lines)))


def _each_of(lines: Iterable[str]) -> str:
    """One red command must not hide the next."""
    lines = list(filter(None, lines))
    if len(lines) < 2:
        return "".join(lines)
    return (
        "".join(f"({line}) || failed=1; " if "cd " in line else f"{line} || failed=1; " for line in lines)
        + "exit ${failed:-0}"
    )


def _with_ci(
    language: Language, found: Detected, files: ProjectFiles, own: Sequence[TestJob], jobs: Sequence[CiJob]
) -> Detected:
    if not language.with_ci:
        return found
    folder = files.folder
    before = [step.line for each in own for step in each.before if lifting.runs_in(step, folder)]
    tests = (each for each in own if each.test.line and (each.below or lifting.runs_in(each.test, folder)))
    test, below = next(((each.test.line, each.below) for each in tests if not each.in_container), ("", ""))
    steps = (step.line for job in jobs for step in job.steps if lifting.runs_in(step, folder))
    return language.with_ci(files, found, CiCommands(before, test, below, [line for line in steps if "$" not in line]))


def _part(
    repository: ProjectFiles,
    jobs: Sequence[CiJob],
    part_folders: Collection[str],
    folder: str,
    found: Found,
    idle_since: date | None,
) -> tuple[ProjectPart, list[str]]:
    """The part, and the files that it was read from."""
    files = repository.within(folder)
    tested = [name for name, each in found.items() if each.test]
    own = {name: lifting.test_jobs(jobs, _BY_NAME[name], folder, part_folders) for name in tested or found}
    chosen = [job for each in own.values() for job in each]
    detected = [_with_ci(_BY_NAME[name], each, files, own.get(name, ()), jobs) for name, each in found.items()]
    around = surroundings.find(repository, files, chosen, detected)
    needs_build = any(not (asks := _BY_NAME[name].runs_built_code) or asks(files) for name in own)
    lifted = lifting.preparation([step for each in chosen for step in each.before], folder, part_folders, needs_build)
    has_database = any(each.kind in ("postgres", "mysql") for each in around.services)
    unmigrated = has_database and not any(each.test.line and not each.in_container for each in chosen)
    migrating = [f"{{ {each.migrate} || true; }}" for each in detected if each.migrate and unmigrated]
    further = {kind: _each_of(getattr(each, kind) for each in detected) for kind in FURTHER_CHECKS}
    accepted = {name: version for each in detected for name, version in each.runtimes.items()}
    test_jobs, test = [each.job for each in chosen], _each_of(each.test for each in detected)
    part = ProjectPart(
        setup=idle.as_of(idle_since, _in_turn(each.setup for each in detected)),
        test=test and lifting.git_settings(chosen) + test,
        junit="".join(each.junit for each in detected),
        name=folder,
        folder=folder,
        languages=tuple(found),
        prepare=_in_turn((*(each.prepare for each in detected), *lifted, *migrating)),
        lint=further["lint"],
        typecheck=further["typecheck"],
        build=further["build"],
        migrations=further["migrations"],
        serve=next((each.serve for each in detected if each.serve), ""),
        runtimes=tuple(
            RuntimeVersion(name, pins.wanted(name, version, files, test_jobs, jobs, idle_since))
            for name, version in accepted.items()
        ),
        env={name: value for each in detected for name, value in each.env.items()} | around.env,
        examples=tuple({each.target: each for each in around.examples}.values()),
        services=tuple(dict.fromkeys(around.services)),
        guessed=tuple(kind for kind, line in further.items() if line),
    )
    return part, around.sources


def _groups(found: Found) -> list[Found]:
    """A folder's languages make one part, but a runner that writes a JUnit report cannot share a command."""
    shared = {name: each for name, each in found.items() if not (each.junit and each.test)}
    apart = [{name: each} for name, each in found.items() if name not in shared]
    return [*([shared] if shared else []), *apart]


def _with_one_version_each(parts: Sequence[ProjectPart]) -> Iterator[ProjectPart]:
    asked = [runtime for part in parts for runtime in part.runtimes]
    newest = {one.name: pins.newest(each.version for each in asked if each.name == one.name) for one in asked}
    for part in parts:
        yield replace(part, runtimes=tuple(RuntimeVersion(each.name, newest[each.name]) for each in part.runtimes))


def _remarks(repository: ProjectFiles, parts: Sequence[ProjectPart]) -> Iterator[str]:
    for path in filter(_is_ci, repository.contents):
        if "" in repository.table(path):
            yield f"{path} is too large or not valid YAML, so I skipped it."
    for kind in dict.fromkeys(each.kind for part in parts for each in part.services if each.kind not in services.KINDS):
        yield f"Its tests expect {kind}, which I cannot start."
    if left_out := [part.name for part in parts[_MOST_PARTS:]]:
        yield f"I left out {len(left_out)} more packages, from {left_out[0]} on."


def recipe_of(repository: ProjectFiles, idle_since: date | None = None) -> Checks:
    jobs, packages = list(workflows.jobs(repository)), folders.packages(repository)
    parts, sources = [], []
    for folder, found in packages.items():
        for index, group in enumerate(_groups(found)):
            part, read = _part(repository, jobs, packages, folder, group, idle_since)
            parts.append(replace(part, name=posixpath.join(folder, part.languages[0])) if index else part)
            sources += read
    kept = list(_with_one_version_each(parts[:_MOST_PARTS]))
    root = kept.pop(0) if kept and not kept[0].name else ProjectPart()
    if not any(part.test for part in parts):
        root = replace(root, test=_make_target(repository))
    return Checks(
        **vars(root),
        other_parts=tuple(kept),
        sources=tuple(dict.fromkeys(sources)),
        remarks=tuple(_remarks(repository, parts)),
    )


async def detect(mirror: Mirror, commit: str) -> Checks:
    paths = await mirror.files(commit)
    wanted = await asyncio.to_thread(lambda: sorted({*_files_to_read(paths)} & paths.keys()))
    repository = ProjectFiles(paths, await mirror.read(commit, wanted))
    return await asyncio.to_thread(recipe_of, repository, await idle.since(mirror, commit))
