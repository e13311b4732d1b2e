"""Judges a baseline: do the test files that reported match those in the tree?"""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from supervisor.git.mirror import Mirror
from supervisor.languages import files, tracing
from supervisor.languages.registry import has_own_tests, language_of
from supervisor.languages.reports import Outcome
from supervisor.model.proof import Checks, PartBaseline, ProjectPart
from supervisor.proof import errors, reach
from supervisor.proof.baseline import CommitBaseline, SuiteBaseline, tally
from supervisor.proof.results import SuiteRun
from supervisor.proof.runner import check_name

_HAS_A_TEST = re.compile(
    rb"\b(def|func|fn|function|void) (?i:test)|\b(it|test|describe|specify|scenarios?)( ?\(| ['\"]|\.\w)|node:test"
    rb"|@[\w.]*Test\b|\[(Fact|Theory|Test)|#\[(\w+::)?[tT]est|\bTEST\w*\("
)
# No `test` command is expected to run these.
_RUN_APART = re.compile(
    r"(?i)(^|[/._-])(e2e|cypress|playwright|cy|test-d|bench(marks?)?|conftest)[/._-]|(^|/)(_?examples?|_helpers)/"
)
# Playwright's tests may import it through a file of fixtures, and then only their arguments tell.
_NEEDS_A_BROWSER = re.compile(rb"@playwright/test|from playwright\b|async \(\{[\w\s,]*[pP]age\b[\w\s,]*\}\) =>")
_MANY = 3  # failures with one error, for that error to be taken as no fault of the tests


async def test_files(mirror: Mirror, commit: str) -> list[str]:
    """The files in the tree that hold tests."""
    named = (path for path in await mirror.files(commit) if files.is_code(path) and files.has_test_name(path))
    wanted = [path for path in named if has_own_tests(path) and not files.is_foreign(path)]
    contents = await mirror.read(commit, [path for path in wanted if not _RUN_APART.search(path)])
    return [path for path, text in contents.items() if _HAS_A_TEST.search(text) and not _NEEDS_A_BROWSER.search(text)]


def reported_files(runs: Sequence[SuiteRun], paths: Collection[str]) -> set[str]:
    """Some runners name only a file's package, or its class."""
    tests = {test.file: test for run in runs for test in run.counts}
    stems = {stem for file, test in tests.items() if file not in paths for stem in tracing.likely_stems(test)}
    return {
        path
        for path in paths
        if path in tests or (posixpath.dirname(path) or ".") in tests or tracing.file_stem(path) in stems
    }


def _judged(part: ProjectPart, record: SuiteBaseline, obstacle: str, own: set[str], reported: set[str]) -> PartBaseline:
    run, counted = record.first, tally(record.first, record.flaky)
    red = [case.detail for case in run.cases if case.outcome in (Outcome.FAIL, Outcome.BROKEN)]
    error, sharing = errors.commonest(red or ([run.output] if run.code or obstacle else []))
    loaded = len(own & reported)
    if obstacle:
        works, error = False, error or obstacle
    elif record.exit_code_only:
        works = not (run.recognised and own)
    elif not counted.passed:
        works = bool(run.per_file) and sharing < _MANY and not errors.blames_the_environment(error)
    else:
        works = len(run.broken) <= len(run.per_file) and sharing <= max(counted.passed, _MANY)
    return PartBaseline(part.name, counted, len(own), loaded, works, error)


def with_setup_failures(judged: Sequence[PartBaseline], failures: Mapping[str, str]) -> Iterator[PartBaseline]:
    """A part whose set-up failed is named even if it has no tests."""
    untested = (PartBaseline(name) for name in failures if name not in {part.name for part in judged})
    for part in (*judged, *untested):
        cause = failures.get(part.name) if part.has_command else None
        yield replace(part, works=False, error=" ".join(cause.split()), is_set_up=False) if cause else part


def judge(checks: Checks, baseline: CommitBaseline, in_tree: Collection[str]) -> Iterator[PartBaseline]:
    """Each part that has a test command, and then each language with tests that no part runs."""
    tested = [part for part in checks.parts if check_name(part, "test") in baseline.suites]
    reported = reported_files([record.first for record in baseline.suites.values()], {*in_tree})
    owners = {path: reach.part_of(tested, path) for path in in_tree}
    for part in tested:
        name, own = check_name(part, "test"), {path for path, owner in owners.items() if owner is part}
        yield _judged(part, baseline.suites[name], baseline.unusable.get(name, ""), own, reported)
    stray = [language_of(path).name for path, owner in owners.items() if not owner and path not in reported]
    for language in dict.fromkeys(stray):
        yield PartBaseline(language, files=stray.count(language), works=False, has_command=False)
