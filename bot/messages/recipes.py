"""Lines about a project's recipe, and about how its baseline went."""

import re
from collections.abc import Iterator

from bot.messages import phrases
from bot.messages.text import Text, bold, clip, code, count, flatten, joined, labelled, units
from supervisor.model.events import ProjectExamined
from supervisor.model.project import Project
from supervisor.model.proof import Baseline, Checks, PartBaseline, ProjectPart
from supervisor.services.recipes import needs_of

_NO_INTERNET = re.compile(r"getaddrinfo|failure in name resolution|Name or service not known|no such host")
_LABELS = {
    "prepare": "Before each run",
    "e2e": "End to end",
    "lint": "Lint",
    "typecheck": "Types",
    "build": "Build",
    "migrations": "Missing migrations",
    "serve": "Serve",
}
_SHORT = {
    "test": "tests",
    "e2e": "end to end",
    "lint": "lint",
    "typecheck": "types",
    "build": "build",
    "migrations": "migrations",
    "serve": "pages",
}
_ROOM = 2800  # of a message's 4,096, for the parts
_MOST_PARTS = 8
_MANY_FAILURES = 3


def _name(name: str) -> str:
    return clip(name, 60) or "the root"


def _needs(part: ProjectPart) -> str:
    return ", ".join(needs_of(part))


def _commands(project: Project, part: ProjectPart) -> list[Text]:
    target = f"{project.name}/{part.name or '.'}" if len(project.checks.parts) > 1 else project.name
    no_tests = f"none found, so changes will be Unchecked. Name them with /set {target} test COMMAND"
    is_plain = not part.services and not any(runtime.version for runtime in part.runtimes)
    return [
        None if is_plain else f"Needs: {clip(_needs(part), 200)}",
        ["Set-up: ", code(part.setup, 600) if part.setup else "none needed"],
        ["Tests: ", code(part.test, 400) if part.test else no_tests if target == project.name else "none found"],
        *(labelled(f"{label}: ", getattr(part, kind)) for kind, label in _LABELS.items()),
        labelled("Pages to compare: ", " ".join(part.pages) or ("/" if part.serve else "")),
        labelled("Copies: ", ", ".join(f"{each.source} to {each.target}" for each in part.examples)),
    ]


def _origin(checks: Checks) -> list[Text]:
    sources: Text = (
        ["From ", joined(", ", [code(path, 80) for path in checks.sources[:4]]), "."] if checks.sources else None
    )
    return [sources, *(f"⚠️ {clip(remark, 200)}" for remark in checks.remarks[:4])]


def _in_a_line(part: ProjectPart) -> Text:
    kinds = ", ".join(word for kind, word in _SHORT.items() if getattr(part, kind)) or "dependencies only"
    return ["• ", code(_name(part.name)), " ", " · ".join(filter(None, (clip(_needs(part), 120), kinds)))]


def has_more(checks: Checks) -> bool:
    """Whether `in_full` says more than `summary`."""
    return bool(checks.other_parts or checks.env)


def summary(project: Project) -> list[Text]:
    checks = project.checks
    if not checks.other_parts:
        return [*_commands(project, checks), *_origin(checks)]
    rest = len(checks.parts) - _MOST_PARTS
    lines = [*map(_in_a_line, checks.parts[:_MOST_PARTS]), f"…and {rest} more." if rest > 0 else None]
    return [f"I found {count(len(checks.parts), 'part')}:", *lines, *_origin(checks)]


def in_full(project: Project, only: str = "") -> list[Text]:
    """The parts that do not fit in one message get a line each. `only` names a part."""
    checks, room = project.checks, _ROOM
    lines: list[Text] = []
    shown = [part for part in checks.parts if only in (part.name or ".", part.name.rpartition("/")[2])] if only else []
    for part in shown or checks.parts:
        env = labelled("Variables: ", " ".join(f"{name}={value}" for name, value in part.env.items()), 500)
        own: list[Text] = [
            ["\n", bold(_name(part.name))] if checks.other_parts else None,
            *_commands(project, part),
            env,
        ]
        room -= sum(units(piece.text) + 1 for piece in flatten(own))
        lines += own if room > 0 or not lines else [["• ", code(_name(part.name), 30)]]
    by_part = f"\n/set {project.name}/PART shows or changes one part." if checks.other_parts else None
    return [*lines, by_part, *_origin(checks)]


def downloads(news: ProjectExamined) -> Iterator[Text]:
    if news.downloads:
        yield f"I will download {', '.join(news.downloads)} ({max(1, round(news.download_size / 1e6))} MB)."
    yield from (f"⚠️ {clip(sentence, 300)}" for sentence in news.unavailable)


def trouble(project: Project, part: PartBaseline) -> Text:
    if not part.has_command:
        return f"⚠️ No command runs its {count(part.files, f'{part.name.capitalize()} test file')}."
    if not part.is_set_up:
        return [f"⚠️ Nothing can run in {_name(part.name)}.\n", code(part.error, 260)]
    whose = f"The tests in {_name(part.name)}" if project.checks.other_parts else f"{project.name}'s tests"
    loaded = f"{part.loaded} of {count(part.files, 'test file')} loaded"
    extent = loaded if part.loaded < part.files else phrases.tally(part.tally) if part.tally.failed else "none ran"
    return [f"⚠️ {whose} do not work yet: {extent}.", ["\n", code(part.error, 260)] if part.error else None]


def _lacks_files(part: PartBaseline) -> bool:
    return part.loaded < 0.9 * part.files


def is_in_doubt(part: PartBaseline) -> bool:
    """Whether so much is missing or red that the recipe is a likelier cause than the project."""
    return _lacks_files(part) or part.tally.failed >= max(_MANY_FAILURES, part.tally.passed / 10)


def results(project: Project, baseline: Baseline) -> Iterator[Text]:
    """Each part's line, the broken ones first. A project of one part gets one only if it is in doubt."""
    for part in sorted(baseline.parts, key=lambda part: part.works)[:_MOST_PARTS]:
        error: Text = [" ", code(part.error, 200)] if is_in_doubt(part) and part.error else None
        loaded = f"Only {part.loaded} of {count(part.files, 'test file')} ran."
        ran = loaded if _lacks_files(part) else "The commonest error:" if error else ""
        if not part.works:
            yield trouble(project, part)
        elif project.checks.other_parts:
            yield ["• ", code(_name(part.name)), f" {phrases.tally(part.tally)}. {ran}".rstrip(), error]
        elif ran:
            yield [ran, error]


def network_advice(project: Project) -> str | None:
    """For tests that look a host up. Set-up has a network already."""
    errors = [part.error for part in project.baseline.parts] if project.baseline else [project.problem]
    if project.checks.network or not any(_NO_INTERNET.search(each) and "Set-up failed" not in each for each in errors):
        return None
    return f"Checks have no internet. To let them use set-up's proxy: /set {project.name} network on"


def further_checks(baseline: Baseline) -> list[Text]:
    return [
        labelled("Red already, and must not get worse: ", ", ".join(baseline.red_checks)),
        labelled("Cannot run here, so left out: ", ", ".join(baseline.left_out)),
    ]
