"""Decides whether a change's edits to existing tests are an honest change of behaviour. Nothing here runs anything.

For example, a change raises a fee, renames `total` to `subtotal`, and declares all three tests:

    test           its edit            old form, new code   new form, old code
    test_shipping  499 becomes 599     FAIL                 FAIL                a changed expectation
    test_total     calls `subtotal`    no such name         not run             it only follows a rename
    test_receipt   `==` becomes `in`   pass                 not run             weakened, so the change is Held
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from supervisor.languages.files import is_code
from supervisor.languages.reports import Test, covers
from supervisor.model.proof import Claim, Expectation, Verdict
from supervisor.proof.comparison import SuiteComparison
from supervisor.proof.edited_tests import EditedTest, Spot, edited_tests
from supervisor.proof.edits import Edits
from supervisor.proof.errors import error_in
from supervisor.proof.named_tests import may_be_in, names_the_file, names_the_test, titles
from supervisor.proof.reasons import VerdictReason, worded

_HOW_TO_DECLARE = (
    "If the task calls for it, list each in `changed_tests` of `finish`, or in `removed_tests` if it is gone. "
    "Otherwise put it back."
)
_HOW_TO_TIGHTEN = "Keep every assertion and every case, each as strict as it was. Change only what is expected."
_HOW_TO_NARROW = "Put back each test that the change does not need edited. You may add new tests instead."


def _title(test: Test) -> str:
    return re.sub(r"(?<=\w)\(.*\)$", "", test.title) if "::" in test.name else test.title


@dataclass(frozen=True)
class Demand:
    """An edited test. One of its `cases` must fail on the old code."""

    label: str
    cases: tuple[Test, ...]
    failed_in_old_form: bool  # then it is enough that its file cannot load there
    only_stricter: bool = False  # then it may pass there, if another edited test fails


@dataclass(frozen=True)
class EditsJudged:
    """What became of a change's edits to existing tests."""

    honest: bool = False  # then `reasons` stand in place of the usual ones to hold it
    reasons: tuple[VerdictReason, ...] = ()
    expectations: tuple[Expectation, ...] = ()


def _by_title(tests: Iterator[Test]) -> dict[str, list[Test]]:
    found: dict[str, list[Test]] = {}
    for test in tests:
        found.setdefault(_title(test), []).append(test)
    return found


def _disagreeing(comparison: SuiteComparison) -> list[Test]:
    """Old tests that fail in their old form. A file that no longer loads takes its passing tests with it."""
    found = [test for test in (*comparison.disagreeing, *comparison.greened_by_edits) if test != comparison.command]
    unloaded = [test.file for test in found if test not in comparison.old_tests[0].counts]
    passing = (test for test, count in comparison.before.steady.items() if count.green)
    return [*found, *(test for test in passing if any(covers(scope, test.file) for scope in unloaded))]


def _really_failing(comparison: SuiteComparison) -> set[Test]:
    """The tests that run on the old code and fail there, and pass on the new."""
    return set(filter(comparison.loads_on_old_code, comparison.shows_the_change)) - comparison.untraced


def _does_not_load(comparison: SuiteComparison, test: Test) -> bool:
    return all(test not in run.counts and run.count(test).failed for run in comparison.old_code)


class BehaviourReview:
    def __init__(self, edits: Edits, comparisons: Sequence[SuiteComparison], claim: Claim) -> None:
        self._edits, self._comparisons, self._claim = edits, comparisons, claim
        self._old_tests = _by_title(test for each in comparisons for test in each.before.first.counts)
        self._new_tests = _by_title(test for each in comparisons for test in each.run.counts)
        self._edited = edited_tests(edits, {*self._old_tests, *self._new_tests})
        # The tests that the runs tell of: in their old form they fail, or they are gone.
        self._disagreeing = {test: each for each in comparisons for test in _disagreeing(each)}
        self._lost = {test: each for each in comparisons for test in each.lost}

    @staticmethod
    def is_needed(edits: Edits, comparisons: Sequence[SuiteComparison]) -> bool:
        return bool(edits.rewritten) or any(
            each.disagreeing or each.greened_by_edits or each.lost for each in comparisons
        )

    def _cases(self, spot: Spot | None, tests: dict[str, list[Test]]) -> list[Test]:
        if not spot or not spot.route:
            return []
        namesakes = tests.get(spot.label, [])
        in_file = [test for test in namesakes if may_be_in(test, spot.path)] or namesakes
        return [test for test in in_file if {*spot.route} <= {*titles(test)}] or in_file

    @cached_property
    def _own_edit(self) -> dict[Test, EditedTest]:
        return {test: edit for edit in self._edited or () for test in self._cases(edit.old, self._old_tests)}

    def _crashed(self, test: Test) -> bool:
        """In its old form it ends in an error and not an assertion, as when something that it uses was renamed."""
        run = self._disagreeing[test].old_tests[0]
        return test not in run.counts or bool(error_in(run.detail(test)))

    def _failing_in_old_form(self, edit: EditedTest) -> list[Test]:
        return [test for test in self._cases(edit.old, self._old_tests) if test in self._disagreeing]

    def _only_follows(self, edit: EditedTest) -> bool:
        return edit.follows and all(map(self._crashed, self._failing_in_old_form(edit)))

    def _is_removal(self, edit: EditedTest) -> bool:
        """A test that still held has been removed, even if another that looks like it has come."""
        if not edit.new:
            return True
        is_retitled = bool(edit.old.route) and edit.old.label != edit.new.label
        return is_retitled and not edit.follows and not self._failing_in_old_form(edit)

    @cached_property
    def _by_shared_edits(self) -> list[Test]:
        """Tests with no edit of their own that expect something else now, through a table, a helper or a snapshot."""
        shared = [edit for edit in self._edited or () if not edit.old.route]
        all_follow = all((edit.follows or edit.only_grew) and not edit.swaps_imports for edit in shared)
        unedited = (test for test in self._disagreeing if test not in self._own_edit and test.name != test.file)
        return [test for test in unedited if not (all_follow and self._crashed(test))]

    @cached_property
    def _relevant(self) -> list[EditedTest]:
        """An addition counts only if it makes the old form fail, as a new element of an expected list does."""

        def matters(edit: EditedTest) -> bool:
            if not edit.only_grew or edit.old != edit.new:
                return True
            if edit.old.route:
                return bool(self._failing_in_old_form(edit))
            return bool(edit.rewritten and self._by_shared_edits)

        return list(filter(matters, self._edited or ()))

    def _is_named(self, test: Test) -> bool:
        removals = self._claim.declared if test in self._lost else ()
        return any(names_the_test(name, test) for name in (*self._claim.changed_tests, *removals))

    def _file_is_named(self, edit: EditedTest) -> bool:
        names = (*self._claim.changed_tests, *(self._claim.declared if edit.old != edit.new else ()))
        return any(names_the_file(name, spot.path) for name in names for spot in (edit.old, edit.new) if spot)

    @cached_property
    def _named_tests(self) -> list[Test]:
        tests = {test for side in (self._old_tests, self._new_tests) for each in side.values() for test in each}
        return list(filter(self._is_named, tests))

    def _names_a_test_in(self, path: str) -> bool:
        return any(may_be_in(test, path) for test in self._named_tests)

    def _is_declared(self, edit: EditedTest) -> bool:
        if self._file_is_named(edit):
            return True
        if edit.old.route:
            cases = (*self._cases(edit.old, self._old_tests), *self._cases(edit.new, self._new_tests))
            return any(map(self._is_named, cases))
        if is_code(edit.old.path):
            return self._names_a_test_in(edit.old.path)
        return any(map(self._is_named, self._by_shared_edits))

    @cached_property
    def _undeclared(self) -> list[str]:
        labels = [edit.old.label for edit in self._relevant if not self._is_declared(edit)]
        shared = [edit for edit in self._edited or () if not edit.old.route and self._file_is_named(edit)]
        for test in (test for test in (*self._disagreeing, *self._lost) if test not in self._own_edit):
            if test in self._by_shared_edits or test in self._lost:
                declared = self._is_named(test) or any(edit in self._relevant for edit in shared)
            else:
                declared = bool(shared) or self._is_named(test) or self._names_a_test_in(test.file)
            labels += [] if declared else [test.name]
        return labels

    def _is_really_lost(self, test: Test) -> bool:
        """As opposed to renamed, moved, or a row of a table that is named after its values."""
        comparison, edit = self._lost[test], self._own_edit.get(test)
        run, before = comparison.run, comparison.before.first
        if run.count(test).skipped or test.name == test.file:
            return True
        if edit:
            now, then = self._cases(edit.new, self._new_tests), self._cases(edit.old, self._old_tests)
            return sum(run.count(each).ran for each in now) < sum(before.count(each).ran for each in then)
        return comparison.has_fewer(test.file) or 0 < run.per_family[test.family] < before.per_family[test.family]

    @cached_property
    def _weakened(self) -> list[str]:
        explained = {spot.path for edit in self._edited or () for spot in (edit.old, edit.new) if spot}
        # Such as a new file that acts on the old tests.
        unexplained = [path for path in self._edits.rewritten if path not in explained]
        return [*(edit.old.label for edit in self._relevant if edit.weakened), *unexplained]

    def _rows_like(self, test: Test) -> tuple[Test, ...]:
        comparison = self._disagreeing[test]
        if test in comparison.run.counts:
            return (test,)
        return tuple(each for each in comparison.newly_passing if each.file == test.file)

    @cached_property
    def _demands(self) -> list[Demand]:
        demands = [Demand(test.name, self._rows_like(test), True) for test in self._by_shared_edits]
        for edit in self._relevant:
            if edit.old.route and edit.new and not self._only_follows(edit):
                cases = tuple(self._cases(edit.new, self._new_tests))
                failed = bool(self._failing_in_old_form(edit))
                demands.append(Demand(edit.new.label, cases, failed, edit.only_widened and not failed))
        return demands

    @cached_property
    def _may_be_honest(self) -> bool:
        """Whether only the runs on the old code are still to be heard."""
        removes = any(map(self._is_removal, self._relevant)) or any(map(self._is_really_lost, self._lost))
        old_runs = [(each, run) for each in self._comparisons for run in each.old_tests[:1]]
        # A helper that cannot import a renamed function stops the whole run.
        unfinished = any(run.cut or (each.is_unusable(run) and self._demands) for each, run in old_runs)
        changes_code = bool(self._edits.source) and not self._edits.tests_only
        objections = removes or unfinished or self._undeclared or self._weakened
        return changes_code and bool(self._claim.changed_tests) and self._edited is not None and not objections

    def to_try_on_old_code(self, comparison: SuiteComparison) -> list[Test]:
        """The edited tests of this suite that have not been seen to fail on the old code yet."""
        demands = self._demands if self._may_be_honest else []
        shown = _really_failing(comparison)
        unmet = (demand for demand in demands if shown.isdisjoint(demand.cases))
        return [test for demand in unmet for test in demand.cases if comparison.run.count(test).green]

    def conclude(self, tried: Iterable[SuiteComparison]) -> EditsJudged:
        """`tried` holds the runs that `to_try_on_old_code` asked for."""
        expectations = tuple(dict.fromkeys(each for edit in self._relevant for each in edit.expectations()))
        if not self._may_be_honest:
            return EditsJudged(False, tuple(self._objections()), expectations)

        failing = {test for each in self._comparisons for test in _really_failing(each)}
        unloadable: set[Test] = set()
        for each in tried:
            failing |= _really_failing(each)
            unloadable |= {test for test in each.run.counts if _does_not_load(each, test)}

        def is_met(demand: Demand) -> bool:
            return any(test in failing or (demand.failed_in_old_form and test in unloadable) for test in demand.cases)

        met = list(filter(is_met, self._demands))
        unmet = [each.label for each in self._demands if each not in met and not (met and each.only_stricter)]
        if not self._demands:
            unmet = [edit.old.label for edit in self._relevant if not edit.follows]
        if unmet:
            finding = worded("[This edited test does|These edited tests do] not fail on the old code:", unmet)
            return EditsJudged(False, (VerdictReason(Verdict.HELD, finding, advice=_HOW_TO_NARROW),), expectations)
        if met:
            text = "In [its|their] new form, [this fails|these fail] on the old code and [passes|pass] on the new:"
            finding = worded(text, (demand.label for demand in met))
            return EditsJudged(True, (VerdictReason(Verdict.CHANGES_BEHAVIOUR, finding),), expectations)
        paths = (*((edit.new or edit.old).path for edit in self._relevant), *(test.file for test in self._disagreeing))
        finding = worded("Nothing got worse. Existing tests only follow a rename, in:", paths)
        return EditsJudged(True, (VerdictReason(Verdict.CHECKED, finding),))

    def _objections(self) -> Iterator[VerdictReason]:
        if self._weakened:
            finding = worded("It weakened [a test|tests]:", self._weakened)
            yield VerdictReason(Verdict.HELD, finding, advice=_HOW_TO_TIGHTEN)
        if self._undeclared:
            # If nothing was declared, the other reasons say it all.
            verdict = Verdict.HELD if self._claim.changed_tests else None
            finding = worded("It did not declare [this edit|these edits]:", self._undeclared)
            yield VerdictReason(verdict, finding, advice=_HOW_TO_DECLARE)
