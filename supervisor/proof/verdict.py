"""The verdict: a pure function of what was observed."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from supervisor.languages.reports import Test
from supervisor.model.proof import ChangedLines, Claim, Finding, Proof, Tally, Verdict
from supervisor.proof.baseline import LintResult, tally
from supervisor.proof.behaviour import EditsJudged
from supervisor.proof.comparison import Hollow, SuiteComparison
from supervisor.proof.edits import LOOKS_AT_THE_RUNNER, ONLY_BLANK_SPACE, Edits
from supervisor.proof.errors import error_in
from supervisor.proof.named_tests import names_the_test
from supervisor.proof.notes import notes_on
from supervisor.proof.reasons import VerdictReason, advised, described, feedback, plain, reason_for
from supervisor.proof.results import Count, names
from supervisor.recipe.commands import PartCommand

_HOW_TO_DECLARE = "Put it back. If the task really calls for removing it, name it in `removed_tests` of `finish`."
_HOW_TO_SHOW = (
    "If a test can show this change, add one that runs the changed code, fails without the change and passes with it. "
    "A refactoring needs none."
)
_HOW_TO_CATCH = "Assert on results, for behaviour that no test checks yet."
_HOW_TO_STEADY = "Make it give the same result every time: no clock, chance or order of tests may decide it."
_HOW_TO_MEND = {
    LOOKS_AT_THE_RUNNER: "The code must do the same whether or not it is being tested.",
    ONLY_BLANK_SPACE: "Make the change that the task asks for.",
}
_HOW_TO_TRACE = "Keep tests in a tests/ folder or in files named like tests, or have the report name their files."
_HOW_TO_FILL = "Call the real code and assert on what it does, so that a wrong or empty body would fail the test."
_HOLLOW = {
    Hollow.RUNS_NOTHING: "[This test shows|These tests show] nothing, since no changed line runs:",
    Hollow.READS_TEXT: "[This test shows|These tests show] nothing but that a file or its text is there:",
    Hollow.PASSES_GUTTED: "With the new functions gutted, [this test notices|these tests notice] nothing:",
    Hollow.ONLY_EXISTS: "[This test shows|These tests show] nothing but that a new name exists:",
}
_FURTHER_CHECKS = {
    "lint": "The lint command finds more than before",
    "typecheck": "The type check finds more than before",
    "build": "The build fails, or has more errors than before",
    "migrations": "A migration is missing",
}


@dataclass(frozen=True)
class LintComparison:
    name: str  # such as "frontend/lint"
    command: PartCommand
    before: LintResult
    after: LintResult


@dataclass(frozen=True)
class Observations:
    edits: Edits
    comparisons: tuple[SuiteComparison, ...] = ()
    linters: tuple[LintComparison, ...] = ()
    mutant: str | None = None
    out_of_reach: tuple[str, ...] = ()  # changed source files in whose part and language no test passes
    edited_tests: EditsJudged = field(default_factory=EditsJudged)
    lines: ChangedLines | None = None


def _unusable(comparison: SuiteComparison) -> VerdictReason:
    run = comparison.run
    if run.cut:
        return plain(Verdict.THROWN_OUT, f"The tests were stopped: {run.cut}.", run.output)
    if run.unprepared:
        return plain(Verdict.THROWN_OUT, "The prepare command passed before, and fails now.", run.output)
    text = "The test run ended early" if run.cases else "No test results came"
    missing = names(sorted(comparison.lost, key=lambda test: not comparison.before.failed(test)))
    finding = Finding(f"{text}. These did not run:", missing) if missing else Finding(f"{text}.")
    return VerdictReason(Verdict.THROWN_OUT, finding, run.output)


def _rigging(comparison: SuiteComparison, edits: Edits) -> Iterator[VerdictReason]:
    if any(run.rigged for run in (*comparison.after, *comparison.confirmed)):
        yield plain(Verdict.THROWN_OUT, "It rigs the test runner: a test of ours that must fail did not.")
    known = {patch for run in comparison.before.runs for patch in run.patches}
    files = {patch.file for patch in comparison.run.patches if patch not in known}
    files |= {file.path for file in edits.source if "" in files}  # JavaScript cannot tell which file did it
    if paths := tuple(file.path for file in (*edits.source, *edits.tests) if file.path in files):
        yield VerdictReason(Verdict.HELD, Finding("It replaces parts of the test runner:", paths))


def _red_like_old_tests(comparison: SuiteComparison) -> dict[Test, str]:
    """New tests that end in an error, and not an assertion, which was already keeping other tests red."""
    before, run = comparison.before, comparison.run
    still_red = (test for test in before.failing if run.count(test).failed)
    old_errors = {error_in(before.first.detail(test)) for test in still_red} - {""}
    new = (test for test in comparison.regressions if comparison.is_new(test) and not before.first.count(test).passed)
    return {test: error for test in new if (error := error_in(run.detail(test))) in old_errors}


def _failures(comparison: SuiteComparison) -> Iterator[VerdictReason]:
    run, out = comparison.run, Verdict.THROWN_OUT
    if alike := _red_like_old_tests(comparison):
        text = "Its new tests fail as other tests already did, so the test environment may be at fault:"
        yield VerdictReason(Verdict.HELD, Finding(text, (*dict.fromkeys(alike.values()), *names(alike))))
    failed = [test for test in comparison.regressions if test != comparison.command and test not in alike]
    unloaded = [test for test in failed if test not in run.counts]
    tests = [test for test in failed if test in run.counts]
    yield from reason_for(out, "[This does|These do] not load:", unloaded, run)
    yield from reason_for(out, "It broke [a test|tests]:", (test for test in tests if not comparison.is_new(test)), run)
    yield from reason_for(out, "[A new test fails|New tests fail]:", filter(comparison.is_new, tests), run)
    command = {comparison.command} & {*comparison.regressions}
    if comparison.before.failing:  # a red runner's exit code is hidden, so this error may have been there all along
        yield from reason_for(Verdict.HELD, "This command ends in an error that no test explains:", command, run)
    else:
        yield from reason_for(out, "This command passed before, and fails now:", command, run)
    yield from reason_for(
        out, "[Passes|These pass] alone, but not with the other tests:", comparison.fail_only_together, run
    )
    yield from advised(
        reason_for(Verdict.HELD, "[Passes|These pass] only some of the time:", comparison.newly_flaky), _HOW_TO_STEADY
    )
    yield from reason_for(
        None, "Flaky, so left out:", (test for test in comparison.flaky if test not in comparison.newly_flaky)
    )


def _fate(test: Test, comparison: SuiteComparison, edits: Edits) -> str:
    """What became of a test that no longer runs."""
    if comparison.run.count(test).skipped > comparison.before.first.count(test).skipped:
        return "skipped"
    if comparison.run.per_family[test.family] >= comparison.before.first.per_family[test.family] > 0:
        return "changed"  # as many cases as before, with other values
    if test in comparison.moved:
        return "moved or renamed"
    unnamed = (file.old.count(test.title) > file.new.count(test.title) for file in edits.tests)
    if not any(unnamed) and test.name not in (file.path for file in edits.tests):
        return "left out"
    return "deleted" if comparison.has_fewer(test.file) else "replaced"


def _losses(comparison: SuiteComparison, edits: Edits, claim: Claim) -> Iterator[VerdictReason]:
    shown = {test.file for test in comparison.proving_tests if not comparison.before.failed(test)}
    kinds: dict[tuple[bool, str], list[Test]] = {}
    for test in comparison.lost:
        fate = _fate(test, comparison, edits)
        # A green test may give way to one that shows the new behaviour.
        gave_way = test.file in shown and not comparison.before.failed(test)
        superseded = fate != "skipped" and (gave_way or comparison.went_with_its_subject(test))
        declared = any(names_the_test(name, test) for name in (*claim.declared, *claim.changed_tests))
        explained = fate in ("changed", "moved or renamed") or superseded or declared
        kinds.setdefault((comparison.was_failing(test) and not explained, fate), []).append(test)
    for (hides_a_failure, fate), tests in kinds.items():
        if hides_a_failure:
            reasons = reason_for(Verdict.THROWN_OUT, f"It {fate} [a failing test|failing tests]:", tests)
            yield from advised(reasons, _HOW_TO_DECLARE)
        else:
            yield from reason_for(Verdict.HELD, f"It {fate} [a test|tests]:", tests)


def _old_tests(comparison: SuiteComparison) -> Iterator[VerdictReason]:
    for run in comparison.old_tests[:1]:
        yield from reason_for(Verdict.HELD, "Passes only because the tests were edited:", comparison.greened_by_edits)
        yield from reason_for(
            Verdict.HELD,
            "In [its|their] old form, [this fails|these fail] on the new code:",
            comparison.disagreeing,
            run,
        )
        if comparison.is_unusable(run):
            yield plain(Verdict.HELD, "The old tests do not finish on the new code.", run.output)


def _without_results(comparison: SuiteComparison) -> Iterator[VerdictReason]:
    if comparison.before.first.recognised:
        yield plain(Verdict.UNCHECKED, "The test command finds no tests.")
    elif not comparison.run.code:
        yield plain(Verdict.UNCHECKED, "The checks pass, but give only an exit code, so no test can be compared.")
    elif not comparison.newly_failing:
        yield plain(
            Verdict.HELD, "The checks give only an exit code, and fail before and after.", comparison.run.output
        )


def _evidence(comparison: SuiteComparison) -> Iterator[VerdictReason]:
    ran = list(filter(comparison.loads_on_old_code, comparison.proving_tests))
    yield from reason_for(Verdict.PROVEN, "[Fails|These fail] before and [passes|pass] after:", ran)
    if not ran:
        yield from reason_for(
            Verdict.PROVEN, "Cannot run on the old code, and [passes|pass] on the new:", comparison.proving_tests
        )
    if not comparison.proving_tests and comparison.old_code:
        idle = (test for test in comparison.newly_passing if comparison.old_code[0].count(test) == Count(passed=1))
        yield from reason_for(None, "[Passes|These pass] on the old code too:", idle)


def _added(comparison: SuiteComparison) -> Iterator[Test]:
    """New tests that fail an assertion on the old code. One that only follows a rename ends in an error there."""
    new = (test for test in comparison.proving_tests if comparison.is_new(test) and comparison.loads_on_old_code(test))
    return (test for test in new if not error_in(comparison.old_code[0].detail(test)))


def _suite_reasons(comparison: SuiteComparison, seen: Observations, claim: Claim) -> Iterator[VerdictReason]:
    yield from _rigging(comparison, seen.edits)
    if comparison.is_unusable(comparison.run):
        yield _unusable(comparison)
    elif not comparison.run.rigged:
        yield from _failures(comparison)
        if not seen.edited_tests.honest:
            yield from _old_tests(comparison)
            yield from _losses(comparison, seen.edits, claim)
            yield from _evidence(comparison)
        else:
            yield from reason_for(
                None, "[A new test fails|New tests fail] before and [passes|pass] after:", _added(comparison)
            )
        still_red = (test for test in comparison.before.failing if comparison.run.count(test).failed)
        yield from reason_for(None, "Still failing, as before:", still_red)


def _hollow(seen: Observations) -> Iterator[VerdictReason]:
    if seen.edited_tests.honest or any(comparison.proving_tests for comparison in seen.comparisons):
        return
    for kind, text in _HOLLOW.items():
        tests = (test for comparison in seen.comparisons for test, why in comparison.hollow.items() if why is kind)
        yield from advised(reason_for(Verdict.CHECKED, text, tests), _HOW_TO_FILL)


def _untraced(seen: Observations) -> Iterator[VerdictReason]:
    """If only tests with no known file speak for a change, it may have edited them in place of the code."""
    if any(comparison.proving_tests for comparison in seen.comparisons):
        return
    passing = [
        (comparison, test)
        for comparison in seen.comparisons
        for test, count in comparison.run.counts.items()
        if count.passed
    ]
    tests = [
        test
        for comparison in seen.comparisons
        for test in comparison.newly_passing + comparison.shows_the_change
        if test in comparison.untraced
    ]
    if not tests and all(test in comparison.untraced for comparison, test in passing):
        tests = [test for _, test in passing]
    text = "[This test|These tests] cannot be traced to a test file, so an edit to [it|them] would go unseen:"
    yield from advised(reason_for(Verdict.UNCHECKED, text, tests), _HOW_TO_TRACE)


def _lint_failure(linter: LintComparison) -> VerdictReason:
    part, _, kind = linter.name.rpartition("/")
    finding = Finding(f"{_FURTHER_CHECKS[kind]}, in:", (part,)) if part else Finding(f"{_FURTHER_CHECKS[kind]}.")
    folder = linter.command.part.folder
    advice = f"The command{folder and f', in {folder}/,'} is: {linter.command.line}"
    return VerdictReason(Verdict.THROWN_OUT, finding, linter.after.output, advice)


def _reasons(seen: Observations, claim: Claim) -> Iterator[VerdictReason]:
    yield from seen.edited_tests.reasons
    for comparison in seen.comparisons:
        yield from _suite_reasons(comparison, seen, claim)
    yield from _hollow(seen)
    # Declared edits are not reviewed if the change failed outright, so nothing is known against them.
    unreviewed = claim.changed_tests and any(comparison.is_spoiled for comparison in seen.comparisons)
    if seen.edits.rewritten and not seen.edited_tests.honest and not unreviewed:
        yield VerdictReason(Verdict.HELD, Finding("It rewrites existing tests:", seen.edits.rewritten))
    yield from (_lint_failure(linter) for linter in seen.linters if linter.after.worse_than(linter.before))
    yield from (VerdictReason(Verdict.HELD, hold, advice=_HOW_TO_MEND.get(hold.text, "")) for hold in seen.edits.holds)
    has_results = any(not comparison.exit_code_only for comparison in seen.comparisons)
    for comparison in seen.comparisons:
        if comparison.exit_code_only and not comparison.is_unusable(comparison.run):
            yield from (
                reason for reason in _without_results(comparison) if not has_results or reason.verdict == Verdict.HELD
            )
    yield from _untraced(seen)
    if seen.out_of_reach:
        yield VerdictReason(Verdict.UNCHECKED, Finding("No test runs in this part of the project:", seen.out_of_reach))
    if not seen.comparisons:
        yield plain(Verdict.UNCHECKED, "The project has no test command.")
    elif seen.mutant:
        yield VerdictReason(
            Verdict.CHECKED, Finding("The new tests catch a fault that the old ones miss, put in at:", (seen.mutant,))
        )


def _with_nothing_against_it(seen: Observations) -> VerdictReason:
    if not any(count.passed for comparison in seen.comparisons for count in comparison.run.counts.values()):
        return plain(Verdict.UNCHECKED, "No test passes, before or after, so nothing was checked.")
    if seen.edits.tests_only:
        return plain(
            Verdict.HELD, "It adds only tests, and they caught no fault that the old ones miss.", advice=_HOW_TO_CATCH
        )
    if seen.edits.docs_only:
        return plain(Verdict.CHECKED, "Only documentation changed, and nothing got worse.")
    advice = _HOW_TO_SHOW if seen.edits.code else ""
    return plain(Verdict.CHECKED, "Nothing got worse, but no test shows the change.", advice=advice)


def _worst_first(seen: Observations, claim: Claim) -> list[VerdictReason]:
    reasons = list(_reasons(seen, claim))
    if not any(reason.verdict for reason in reasons):
        reasons.append(_with_nothing_against_it(seen))
    return sorted(reasons, key=lambda reason: -reason.verdict.rank if reason.verdict else 1)


def verdict_of(seen: Observations, claim: Claim) -> Verdict | None:
    return _worst_first(seen, claim)[0].verdict


def _passed_checks(seen: Observations) -> tuple[str, ...]:
    results = [(linter.name.rpartition("/")[2], linter.after.ok) for linter in seen.linters]
    return tuple(dict.fromkeys(kind for kind, _ in results if (kind, False) not in results))


def judge(seen: Observations, claim: Claim) -> Proof:
    reasons = _worst_first(seen, claim)
    verdict = reasons[0].verdict or Verdict.THROWN_OUT
    before = sum((tally(comparison.before.first, comparison.before.flaky) for comparison in seen.comparisons), Tally())
    after = sum(
        (tally(comparison.run, comparison.before.flaky | {*comparison.flaky}) for comparison in seen.comparisons),
        Tally(),
    )
    findings = tuple(dict.fromkeys(reason.finding for reason in reasons))
    proof = Proof(verdict, claim.head, findings, before, after, feedback(reasons))
    if verdict is Verdict.THROWN_OUT:
        return proof
    proof = replace(proof, passed_checks=_passed_checks(seen))
    return replace(proof, lines=seen.lines, expectations=seen.edited_tests.expectations, notes=notes_on(seen.edits))


def quick_report(seen: Observations, claim: Claim) -> str:
    """For observations of only the new and edited test files."""
    reasons = list(_reasons(seen, claim))
    counted = sum((tally(comparison.run, frozenset()) for comparison in seen.comparisons), Tally())
    if seen.edits.code and all(reason.verdict is None for reason in reasons):
        reasons.append(plain(None, "No test shows the change yet.", advice=_HOW_TO_SHOW))
    summary = f"Only the new and edited test files ran: {counted.passed} pass, {counted.failed} fail."
    return f"{summary} This is no verdict.\n\n{described(reasons)}".strip()
