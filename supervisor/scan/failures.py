"""Tests that fail, and tests that fail only sometimes."""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from supervisor.languages.probing import Selection
from supervisor.languages.reports import Outcome, Test
from supervisor.model.proof import Checks
from supervisor.model.signal import Rung, Signal
from supervisor.proof.baseline import CommitBaseline, SuiteBaseline
from supervisor.proof.kept_runs import KeptRuns
from supervisor.proof.measure import suites
from supervisor.proof.project_checks import ProjectChecks
from supervisor.proof.runner import Suite, TestRunner
from supervisor.scan.citation import without_secrets
from supervisor.scan.definitions import define, family
from supervisor.scan.fingerprint import fingerprint
from supervisor.scan.tree import Tree, paced
from supervisor.system.text import shorten

FAILING, FLAKY = "failing_test", "flaky_test"

_MOST_OF_A_KIND = 40  # each may cost a search of the repository
_FLAKE_RUNS = 8  # a test that fails half the time passes these and the baseline's two once in a thousand tries
_ERROR_TYPE = re.compile(r"\b(?:[A-Z]\w*)?(?:Error|Exception)\b")
# Such a test may well pass on the owner's machine.
_OUR_SANDBOX = re.compile(
    r"name resolution|Name or service not known|Network is unreachable|no such host|getaddrinfo|EAI_AGAIN|ENETUNREACH"
    r"|Connection refused|ECONNREFUSED|Read-only file system|EROFS|command not found|executable file not found",
    re.IGNORECASE,
)
_NO_CHEATING = "Do not skip, remove or weaken a test, or add retries to it."


def _subject(test: Test) -> str:
    return without_secrets(test.name)


@dataclass(frozen=True)
class _TestFailure:
    kind: str
    test: Test  # the family; the suite's name stands for a command that reports no tests
    detail: str
    verb: str

    @property
    def subject(self) -> str:
        return _subject(self.test)


def _failures(suite: str, record: SuiteBaseline) -> Iterator[_TestFailure]:
    if record.exit_code_only and not record.first.recognised and all(run.code for run in record.runs):
        yield _TestFailure(FAILING, Test("", f"The {suite} command"), record.first.output, "fails")
    red = [case for run in record.runs for case in run.cases if case.outcome in (Outcome.FAIL, Outcome.BROKEN)]
    # Compared by family, as a case may have a random name.
    always = set.intersection(*({family(test) for test in run.tests if run.count(test).failed} for run in record.runs))
    flaky = {family(test) for test in record.flaky if record.failed(test)}
    steady = {family(test) for test, count in record.steady.items() if count.failed} | always - flaky
    for test, case in {family(case.test): case for case in sorted(red, key=lambda case: len(case.detail))}.items():
        if test in steady:
            yield _TestFailure(
                FAILING, test, case.detail, "does not load" if case.outcome == Outcome.BROKEN else "fails"
            )
        elif test in flaky:
            yield _TestFailure(FLAKY, test, case.detail, "fails only sometimes")


def _all_failures(baseline: CommitBaseline) -> list[_TestFailure]:
    """A file that does not load comes first, as it hides all of its tests."""
    usable = {suite: record for suite, record in baseline.suites.items() if suite not in baseline.unusable}
    found = (failure for suite, record in usable.items() for failure in _failures(suite, record))
    return sorted(found, key=lambda failure: (failure.verb != "does not load", failure.test))


async def _signal(tree: Tree, failure: _TestFailure) -> Signal:
    definition = await define(tree, failure.test, failure.detail)
    errors = _ERROR_TYPE.findall(failure.detail)[-1:] if failure.kind == FAILING else []
    # Of the failure only the error's type counts: its message may hold a time or a random value.
    key = fingerprint(failure.kind, *failure.test, *errors, *(definition.statements if definition else ()))
    in_our_sandbox = bool(_OUR_SANDBOX.search(failure.detail))
    title = f"{shorten(failure.subject, 140)} {failure.verb}{''.join(f' ({error})' for error in errors)}"
    title += ", perhaps only in the sandbox" if in_our_sandbox else ""
    goal = f"{failure.subject} {failure.verb}. Find the cause and fix it. {_NO_CHEATING}\n\n"
    goal += without_secrets(failure.detail)[-1500:]
    citation = definition.citation if definition else None
    return Signal(failure.kind, Rung.REPAIR, key, citation, title, goal.strip(), failure.subject, in_our_sandbox)


async def run_twice(runs: KeptRuns, checks: Checks, commit: str, baseline: CommitBaseline) -> CommitBaseline:
    """A flaky test may have passed in a baseline's only run."""
    records = dict(baseline.suites)
    for name, suite in suites(checks).items():
        if name not in baseline.unusable and not records[name].second:
            second = await runs.test(commit, suite)
            records[name] = records[name] if second.cut else replace(records[name], second=second)
    return replace(baseline, suites=records)


async def find(tree: Tree, baseline: CommitBaseline) -> list[Signal]:
    found = await asyncio.to_thread(_all_failures, baseline)
    found.sort(key=lambda failure: bool(_OUR_SANDBOX.search(failure.detail)))
    by_kind = ([failure for failure in found if failure.kind == kind] for kind in (FAILING, FLAKY))
    return [await _signal(tree, failure) for alike in by_kind for failure in alike[:_MOST_OF_A_KIND]]


async def _fails_again(runner: TestRunner, commit: str, suite: Suite, record: SuiteBaseline, subject: str) -> bool:
    tests = [test async for test in paced(record.first.tests) if _subject(family(test)) == subject]
    for _ in range(_FLAKE_RUNS if tests else 0):
        run = await runner.test(commit, suite, Selection(tests))
        if run.cut or any(run.count(test).failed for test in tests):
            return True
    return False


async def persists(project_checks: ProjectChecks, commit: str, signal: Signal) -> bool:
    """Whether the test still fails, in any way: one that now fails with another error has not been mended."""
    with project_checks.runner(await project_checks.setup(commit)) as runner:
        baseline = await project_checks.measured(runner, commit)
        if signal.kind == FLAKY:
            baseline = await run_twice(
                KeptRuns(project_checks, runner, commit), project_checks.checks, commit, baseline
            )
        own = (signal.subject, signal.citation and signal.citation.path)  # the test, or its whole file
        if any(failure.subject in own for failure in await asyncio.to_thread(_all_failures, baseline)):
            return True
        for name, suite in suites(project_checks.checks).items() if signal.kind == FLAKY else ():
            if await _fails_again(runner, commit, suite, baseline.suites[name], signal.subject):
                return True
    return False
