"""Measures a commit before any change, and refuses checks that cannot be relied on."""

import asyncio
import re
from collections.abc import Iterable

from guards.redact import Redactor
from supervisor.git.mirror import Mirror
from supervisor.languages.files import is_code, is_test
from supervisor.languages.probing import Selection
from supervisor.languages.registry import LANGUAGES, any_language
from supervisor.languages.reports import EVERYTHING
from supervisor.model.proof import FURTHER_CHECKS, Checks
from supervisor.proof import errors, reach
from supervisor.proof.baseline import CommitBaseline, LintResult, SuiteBaseline
from supervisor.proof.results import SuiteRun
from supervisor.proof.run_records import LINT, RUN, RunRecords, lint_request, suite_request
from supervisor.proof.runner import NOT_PREPARED, Suite, TestRunner, check_name
from supervisor.recipe import progress
from supervisor.recipe.commands import PartCommand
from supervisor.recipe.install import Setup
from supervisor.system.errors import Problem
from supervisor.system.process import Finished

_KNOWN_RUNNER = any_language(lambda language: language.runner_commands)
_MISSING_TOOL = re.compile(
    r"(?m)(command not found|: not found|Error 127)$|: No module named \S+$|No rule to make target|Missing script"
)
_DIAGNOSTIC = re.compile(r"(?m)^.*(\.\w+:\d+|\.\w+\(\d+,\d+\)|^\s*\d+:\d+\s).*$")
_NOT_RUNNABLE = (126, 127)
_MOST_COPIED_PACKAGES = 4
_RUIN = ") ruined on purpose ("
_SAMPLED = 3  # test files, which usually show what the whole suite would


def suites(checks: Checks) -> dict[str, Suite]:
    named = {}
    for part in checks.parts:
        named[check_name(part, "test")] = Suite(part.test, part.junit, part=part)
        named[check_name(part, "e2e")] = Suite(part.e2e, repeats=3, part=part)
    return {name: suite for name, suite in named.items() if suite.command.strip()}


def linters(checks: Checks) -> dict[str, PartCommand]:
    """Each part's further checks: lint, types, build and missing migrations."""
    named = {
        check_name(part, kind): PartCommand(getattr(part, kind), part)
        for part in checks.parts
        for kind in FURTHER_CHECKS
    }
    return {name: command for name, command in named.items() if command.line.strip()}


def kind_of(name: str) -> str:
    return name.rpartition("/")[2]


def lint_result(finished: Finished) -> LintResult:
    """Counts the lines that name a place in a file, or all lines if none does."""
    count = len(_DIAGNOSTIC.findall(finished.text)) or len(finished.text.strip().splitlines())
    return LintResult(finished.ok, count, finished.cut or finished.text[-3000:].strip())


def _cannot_run(name: str, cause: str, output: str) -> Problem:
    error = errors.commonest([output])[0] or output[-1000:]
    return Problem(Redactor()(f"The {name} command cannot be used: {cause}.\n{error}".strip()))


def _lacks_a_tool(code: int, output: str) -> bool:
    return code in _NOT_RUNNABLE or (code != 0 and bool(_MISSING_TOOL.search(output)))


def _obstacle(suite: Suite, run: SuiteRun) -> str | None:
    if run.cut:
        return run.cut
    if run.rigged:
        return "a test that must fail passed, so its results cannot be believed"
    if run.cases:
        return None
    if run.unprepared:
        return "the prepare command fails"
    if _lacks_a_tool(run.code, run.output):
        return "something that it needs is missing"
    if suite.junit and not run.recognised:
        return f"it wrote no JUnit report at {suite.junit}"
    crashed = run.unfinished or (run.code != 0 and not run.recognised and _KNOWN_RUNNER.search(suite.command))
    return "it ended before any test reported" if crashed else None


def _copied_packages(setup: Setup, paths: Iterable[str]) -> list[list[str]]:
    """The files of each package that the suite might load from a copy which set-up installed or built."""
    sources = [path for path in paths if not is_test(path)]
    finders = (language.copied_sources for language in LANGUAGES if language.copied_sources)
    return [package for find in finders for package in find(setup.entry, sources)][:_MOST_COPIED_PACKAGES]


async def _installed_copy(
    runner: TestRunner, mirror: Mirror, checks: Checks, commit: str, suite: Suite, record: SuiteBaseline
) -> str | None:
    """With the files that set-up copied ruined, a suite that runs the clone's must go red."""
    green = [test for test, count in record.steady.items() if count.green]
    if not green and not (record.exit_code_only and record.first.code == 0):
        return None
    own = [
        path
        for path in await mirror.files(commit)
        if not is_code(path) or reach.part_of(checks.parts, path) is suite.part
    ]
    for paths in await asyncio.to_thread(_copied_packages, runner.setup, own):
        ruined = await mirror.compose(commit, dict.fromkeys(paths, await mirror.store(f"{_RUIN}\n".encode())))
        if green and not suite.junit:
            sample = await runner.test(ruined, suite, Selection(files=sorted({test.file for test in green})[:_SAMPLED]))
            if any(_RUIN in text for text in (sample.output, *(case.detail for case in sample.cases))):
                continue
        run = await runner.test(ruined, suite)
        if run.code == record.first.code and all(run.count(test).green for test in green):
            fix = "Install the project in editable mode (pip install -e .), or build it in the prepare command"
            return f"it runs an installed copy of {paths[0]}, not the repository's. {fix}"
    return None


async def _is_settled(runner: TestRunner, commit: str, suite: Suite, first: SuiteRun) -> bool:
    """Whether one full run will do: all passed, or what failed fails alone too."""
    if suite.repeats > 2:
        return False
    if not (failing := SuiteBaseline(first).failing):
        return first.code == 0
    if suite.junit or any(test.file == EVERYTHING for test in failing):  # these cannot be run alone
        return False
    again = await runner.test(commit, suite, Selection(failing))
    return all(again.count(test) == first.count(test) for test in failing)


async def _measure_suite(
    runner: TestRunner, records: RunRecords, commit: str, suite: Suite
) -> tuple[SuiteBaseline, str | None]:
    """The runs, and why they cannot be relied on."""
    mirror, checks = records.mirror, records.checks
    proved = await records.recall(RUN, commit, suite_request(suite))
    runs = [proved if proved and not _obstacle(suite, proved) else await runner.test(commit, suite)]
    if not _obstacle(suite, runs[0]) and not await _is_settled(runner, commit, suite, runs[0]):
        runs.append(await runner.test(commit, suite))
    if obstacle := _obstacle(suite, runs[-1]):
        return SuiteBaseline(runs[-1]), obstacle
    record = SuiteBaseline(*runs)
    if len(checks.parts) > 1 and record.exit_code_only and all(run.code for run in runs):
        return record, "it fails, and reports no test"  # or it would hold every change to the other parts
    is_main = suite.command == suite.part.test
    return record, await _installed_copy(runner, mirror, checks, commit, suite, record) if is_main else None


def refusal(checks: Checks, baseline: CommitBaseline) -> Problem | None:
    """Why no change can be judged. One part's broken suite, or a check that was only a guess, stops nothing else."""
    others_work = len(checks.parts) > 1 and bool(baseline.suites.keys() - baseline.unusable.keys())
    for name, cause in baseline.unusable.items():
        if name in baseline.suites and not others_work:
            return _cannot_run(name, cause, baseline.suites[name].first.output)
        if name in baseline.linters and kind_of(name) not in linters(checks)[name].part.guessed:
            return _cannot_run(name, cause, baseline.linters[name].output)
    return None


async def measure(runner: TestRunner, records: RunRecords, commit: str) -> CommitBaseline:
    """What a proof has already run on this very tree is not run again."""
    checks, baseline = records.checks, CommitBaseline({}, {})
    for name, suite in suites(checks).items():
        progress.now(f"running {name}")
        baseline.suites[name], obstacle = await _measure_suite(runner, records, commit, suite)
        if obstacle:
            baseline.unusable[name] = obstacle
    for name, command in linters(checks).items() if not refusal(checks, baseline) else ():
        if (proved := await records.recall(LINT, commit, lint_request(command))) and proved.ok:
            baseline.linters[name] = proved
            continue
        progress.now(f"running {name}")
        finished = await runner.command(commit, command)
        baseline.linters[name] = lint_result(finished)
        if finished.text.startswith(NOT_PREPARED):
            baseline.unusable[name] = "the prepare command fails"
        elif finished.cut or _lacks_a_tool(finished.code, finished.text):
            baseline.unusable[name] = finished.cut or "something that it needs is missing"
    return baseline
