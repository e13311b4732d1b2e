"""Finds the version of a runtime that a project asks for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from supervisor.languages.language import RuntimePins
from supervisor.languages.registry import listed
from supervisor.languages.tables import ProjectFiles, dig
from supervisor.recipe import versions
from supervisor.recipe.variables import as_table
from supervisor.recipe.workflows import CiJob
from supervisor.system.errors import Problem

RUNTIMES = {runtime.name: runtime for runtime in listed(lambda language: language.runtimes)}
DEVCONTAINERS = (".devcontainer/devcontainer.json", ".devcontainer.json")
_MISE = ("mise.toml", ".mise.toml")
FILES = {".tool-versions", *_MISE, *(name for runtime in RUNTIMES.values() for name in runtime.version_files)}


def _release(runtime: RuntimePins, text: str) -> str:
    """3.13 for "python-3.13.2". Empty for "lts/*", "3.x" and the like."""
    text = runtime.nicknames.get(text.strip().lower(), text)
    found = re.match(r"(?:v|c?python[-@]|ruby-|temurin-|openjdk-)?(\d+(?:\.\d+)*)", text.strip())
    numbers = found[1].split(".") if found else []
    numbers = numbers[1:] if runtime.digits == 1 and numbers[:1] == ["1"] else numbers  # Java 8 is also 1.8
    if len(numbers) < runtime.digits:
        return ""
    return max(".".join(numbers[: runtime.digits]), runtime.oldest, key=versions.numbers)


def _is_accepted(release: str, accepted: str) -> bool:
    try:
        spans = versions.parse(accepted)
    except Problem:
        return True
    return any(not (span & versions.series(versions.numbers(release))).empty for span in spans)


def _in_version_files(runtime: RuntimePins, folder: ProjectFiles) -> Iterator[str]:
    for each in (folder, *folder.above()):
        yield from (re.sub(r"(?m)^#.*", "", each.text(name)) for name in runtime.version_files)
        for name in (runtime.name, *runtime.other_names):
            yield from re.findall(rf"(?m)^{name}\s+(\S+)", each.text(".tool-versions"))
            yield from (str(dig(each.table(file), f"tools/{name}") or "") for file in _MISE)


def _in_devcontainer(runtime: RuntimePins, repository: ProjectFiles) -> Iterator[str]:
    for table in map(repository.table, DEVCONTAINERS):
        yield from re.findall(rf"[/-]{runtime.name}:(?:\d-)?(\d[\d.]*)", str(table.get("image")))
        for feature, options in as_table(table.get("features")).items():
            yield from [str(dig(options, "version") or "")] if f"/{runtime.name}:" in feature else ()


def _in_dockerfile(runtime: RuntimePins, folder: ProjectFiles) -> Iterator[str]:
    for each in (folder, *folder.above()):
        yield from re.findall(rf"(?mi)^FROM +(?:--\S+ +)?(?:\S+/)?{runtime.name}:(\d[\d.]*)", each.text("Dockerfile"))


def _in_jobs(name: str, jobs: Sequence[CiJob]) -> list[list[str]]:
    return [job.inputs.get(f"{name}-version", "").split("||") for job in jobs]


def wanted(
    name: str,
    accepted: str,
    folder: ProjectFiles,
    test_jobs: Sequence[CiJob],
    jobs: Sequence[CiJob],
    idle_since: date | None,
) -> str:
    """The first that the manifest's range accepts, in the order of the candidates below; else that range."""
    if not (runtime := RUNTIMES.get(name)):
        return accepted
    candidates = [[text] for text in _in_version_files(runtime, folder)]
    candidates += _in_jobs(name, test_jobs)
    candidates += [[text] for text in _in_dockerfile(runtime, folder)]
    candidates += _in_jobs(name, jobs)
    candidates += [[text] for text in _in_devcontainer(runtime, folder.outer or folder) if not accepted]
    candidates += [[*runtime.in_use_on(idle_since)]] if idle_since and runtime.in_use_on else []
    named = [[*dict.fromkeys(filter(None, (_release(runtime, text) for text in choices)))] for choices in candidates]
    if not (usable := [kept for each in named if (kept := [one for one in each if _is_accepted(one, accepted)])]):
        is_too_old = () < versions.pinned(accepted)[: runtime.digits] < versions.numbers(runtime.oldest)
        return runtime.oldest if is_too_old and len(versions.pinned(accepted)) >= runtime.digits else accepted
    releases = usable[0]
    if runtime.odd_are_brief and all(int(release) % 2 for release in releases):
        releases.append(str(int(releases[-1]) + 1))
    return f">={releases[0]}" if runtime.newer_will_do else " || ".join(releases)


def newest(ranges: Iterable[str]) -> str:
    """The range that starts highest, for parts that must share one runtime. An exact release wins a tie."""

    def start(text: str) -> tuple[list[int], bool]:
        found = re.search(r"\d+(\.\d+)*", text)
        return [int(number) for number in found[0].split(".")] if found else [], text[:1].isdigit()

    return max(ranges, key=start)
