"""Compares one suite before and after a change. Nothing here runs anything.

For example, the baseline has `a` and `b` passing. A change fixes a bug and adds the test `c`:

    run                          a     b     c
    after      new code          pass  FAIL  pass   `b` is newly failing, and `c` newly passing
    retried    new code                pass         `b` is flaky, so it is no regression
    old_tests  new code          pass  pass         the old tests agree with the new code
    old_code   old code, twice               FAIL   `c` is red on the old code
    confirmed  new code                      pass   it also passes alone, so `c` is a proving test
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from supervisor.languages.registry import any_language
from supervisor.languages.reports import Test
from supervisor.proof.baseline import SuiteBaseline
from supervisor.proof.results import Count, SuiteRun

_NO_SUCH_NAME = any_language(lambda language: language.missing_name)


class Hollow(Enum):
    """Why a test shows nothing, although it fails before and passes after."""

    RUNS_NOTHING = auto()
    READS_TEXT = auto()
    PASSES_GUTTED = auto()
    ONLY_EXISTS = auto()


@dataclass(frozen=True)
class SuiteComparison:
    command: Test  # stands for the exit code
    repeats: int
    before: SuiteBaseline
    after: tuple[SuiteRun, ...]  # the change, in full
    retried: tuple[SuiteRun, ...] = ()  # the change, only what failed
    rechecked: tuple[SuiteRun, ...] = ()  # the base again, only what failed
    base_in_full: tuple[SuiteRun, ...] = ()  # where those tests never passed alone on the base either
    old_tests: tuple[SuiteRun, ...] = ()  # the new code with the old tests: in full, then only what failed
    old_code: tuple[SuiteRun, ...] = ()  # the old code with the new tests, only those that might show the change
    confirmed: tuple[SuiteRun, ...] = ()  # the change, the same few
    untraced: frozenset[Test] = frozenset()  # tests whose file is unknown, which therefore show nothing
    challengers: frozenset[Test] = frozenset()  # the challenger's tests, which show nothing either
    hollow: Mapping[Test, Hollow] = field(default_factory=dict)

    @cached_property
    def run(self) -> SuiteRun:
        return self.after[0]

    @cached_property
    def exit_code_only(self) -> bool:
        """If the baseline had no per-test results, ignore any that the change adds."""
        return self.before.exit_code_only and not (self.run.cases and self.before.first.recognised)

    def is_unusable(self, run: SuiteRun) -> bool:
        """Whether a full run was stopped, gave no results, or ended early where the base did not."""
        ended_early = run.unfinished > max(earlier.unfinished for earlier in self.before.runs)
        return bool(run.cut) or run.unprepared or ended_early or not (run.cases or self.before.exit_code_only)

    @property
    def is_spoiled(self) -> bool:
        """Whether the change failed outright, so that no more runs were made."""
        return self.is_unusable(self.run) or self.run.rigged or bool(self.regressions)

    def count(self, run: SuiteRun, test: Test) -> Count:
        if test != self.command:
            return run.count(test)
        # A bad exit code counts as a failure of its own, unless a newly failed test explains it.
        explained = not self.before.failing and run.red
        failed = run.code != 0 and not explained and (run.cases or not run.recognised)
        return Count(failed=1) if failed else Count(passed=1)

    def fails(self, run: SuiteRun, test: Test) -> bool:
        """Whether `test` fails in `run` more than it did before. If its name was random, its file stands in."""
        if test == self.command:
            return bool(self.count(run, test).failed) and not any(earlier.code for earlier in self.before.runs)
        if run.count(test) != Count() or test.name == test.file:
            return not self.before.excuses(test, run.count(test).failed)
        siblings = (each for each in run.counts if each.file == test.file and each not in self.before.steady)
        return any(self.fails(run, each) for each in siblings) or test.file not in run.per_file

    def worse(self, runs: Iterable[SuiteRun]) -> list[Test]:
        found = (test for run in runs for test in (*run.red, self.command) if self.fails(run, test))
        return list(dict.fromkeys(found))

    @cached_property
    def newly_failing(self) -> list[Test]:
        worse = (test for test in self.worse(self.after) if test.row not in self.renumbered)
        return [test for test in worse if test not in self.moved.values()]

    def may_be_renumbered(self, test: Test) -> bool:
        """Whether its file has grown, and no more cases with a name like its own fail than did."""
        failed, failed_before = (run.count_row(test.row).failed for run in (self.run, self.before.first))
        return self._has_more(test.file) and 0 < failed <= failed_before

    def _has_more(self, file: str) -> bool:
        return self.run.per_file[file] > self.before.first.per_file[file]

    @cached_property
    def renumbered(self) -> set[Test]:
        """Numbered rows in a table that has grown. Their names have moved, so the run of the old tests judges them."""
        if not self.old_tests:
            return set()
        old, first = self.old_tests[0], self.before.first
        grown = {test.row for test in first.counts if self._has_more(test.file)}

        def is_all_there(row: Test) -> bool:
            was = old.count_row(row)
            counts = (run.count_row(row) for run in self.after)
            kept = all(now.passed >= was.passed and now._replace(passed=was.passed) == was for now in counts)
            return kept and was.ran >= first.count_row(row).ran

        return set(filter(is_all_there, grown - {test.row for test in self.worse([old])}))

    @cached_property
    def moved(self) -> dict[Test, Test]:
        """Red tests that seem to be still there and red, under a new name or in a new file."""
        arrivals = [test for test, count in self.run.counts.items() if count.failed and self.is_new(test)]
        pairs = {}
        for gone in (test for test in self.lost if self.before.failed(test)):
            if found := next((new for new in arrivals if new.title == gone.title or new.file == gone.file), None):
                pairs[gone] = found
                arrivals.remove(found)
        return pairs

    def _fails_on_base(self, runs: Iterable[SuiteRun], test: Test) -> list[bool]:
        return [self.count(run, test).failed > self.before.failed(test) for run in runs]

    @cached_property
    def _not_cleared(self) -> list[Test]:
        """A test that also fails on the base, when that is run again, is not the change's doing."""
        steady = (test for test in self.newly_failing if len({*self._fails_on_base(self.rechecked, test)}) < 2)
        return [test for test in steady if not any(self._fails_on_base(self.base_in_full, test))]

    @cached_property
    def never_pass_alone(self) -> list[Test]:
        """Either these have gone red on the base too, or they need other tests to run first."""
        return [test for test in self._not_cleared if any(self._fails_on_base(self.rechecked, test))]

    @cached_property
    def regressions(self) -> list[Test]:
        return [test for test in self._not_cleared if all(self.fails(run, test) for run in self.after + self.retried)]

    @cached_property
    def fail_only_together(self) -> list[Test]:
        """These pass alone, but failed in every full run."""
        together = (test for test in self._not_cleared if all(self.fails(run, test) for run in self.after))
        return [test for test in together if self.retried and not any(self.fails(run, test) for run in self.retried)]

    @cached_property
    def flaky(self) -> list[Test]:
        steady = {*self.regressions, *self.fail_only_together}
        return [test for test in self.newly_failing if test not in steady]

    @cached_property
    def newly_flaky(self) -> list[Test]:
        """Flaky tests that are new. End to end, where all three runs must pass, old ones too."""
        doubted = set(self._not_cleared)
        return [test for test in self.flaky if test in doubted and (self.repeats > 2 or self.is_new(test))]

    def is_new(self, test: Test) -> bool:
        return test != self.command and not any(test in run.counts for run in self.before.runs)

    @cached_property
    def disagreeing(self) -> list[Test]:
        """Old tests that fail on the new code, in their old form."""
        flaky = set(self.flaky)
        worse = (test for test in self.worse(self.old_tests[:1]) if test not in flaky)
        return [test for test in worse if all(self.fails(run, test) for run in self.old_tests)]

    @cached_property
    def turned_green(self) -> list[Test]:
        was_red = (test for test, count in self.before.steady.items() if count.failed)
        return [
            test for test in was_red if all(run.count(test).passed > self._passed_before(test) for run in self.after)
        ]

    def _passed_before(self, test: Test) -> int:
        return self.before.first.count(test).passed

    @cached_property
    def greened_by_edits(self) -> list[Test]:
        """Red tests that pass now, but would not without the edits to tests and configuration."""
        stays_red = (test for test in self.turned_green if self.old_tests and test.row not in self.renumbered)
        return [
            test
            for test in stays_red
            if all(run.count(test).failed >= self.before.failed(test) for run in self.old_tests)
        ]

    @cached_property
    def lost(self) -> list[Test]:
        """Tests that ran before and do not now. A name that merely drifted, with a date say, is not lost."""
        suspects = self.before.first.unlike(self.run)
        ran = {test: min(run.count(test).ran for run in self.before.runs) for test in suspects}
        gone = [test for test, count in ran.items() if all(run.count(test).ran < count for run in self.after)]
        gone = [test for test in gone if test.row not in self.renumbered]
        fewer = {file for file in self.before.first.per_file if self.has_fewer(file)}
        return [*(test for test in gone if not self._drifted(test)), *self._unnamed_losses(fewer)]

    def has_fewer(self, file: str) -> bool:
        return self.run.per_file[file] < min(run.per_file[file] for run in self.before.runs)

    def _unnamed_losses(self, fewer: set[str]) -> list[Test]:
        return [Test(file, file) for file in sorted(fewer & {test.file for test in self.before.renamed})]

    def _drifted(self, test: Test) -> bool:
        absent = all(run.count(test) == Count() for run in (self.run, *self.old_tests[:1]))
        return absent and not self.before.failed(test) and not self.has_fewer(test.file)

    def went_with_its_subject(self, test: Test) -> bool:
        """Whether a green test fails on the new code only because what it tested has been removed."""
        if not self.old_tests or self.before.failed(test):
            return False
        run = self.old_tests[0]
        return bool(_NO_SUCH_NAME.match(run.detail(test)) if test in run.counts else run.count(test).failed)

    def was_failing(self, test: Test) -> bool:
        """Whether a lost test would fail on the new code, as far as that is known."""
        known = [run.count(test) for run in self.old_tests if run.count(test).ran]
        if test in self.before.flaky:  # it failed, unless it lives on under another name or in another file
            arrived = (each for each, count in self.run.counts.items() if count.ran and self.is_new(each))
            return not any(each.title == test.title or each.file == test.file for each in arrived)
        return all(count.failed for count in known) if known else bool(self.before.failed(test))

    @cached_property
    def newly_passing(self) -> list[Test]:
        """The change's own tests that pass now, and were red, skipped or absent before."""
        unsure = self.before.flaky | self.challengers
        passing = (test for test in self.run.unlike(self.before.first) if test not in unsure)
        return [test for test in passing if self.run.count(test).passed > self._passed_before(test)]

    @cached_property
    def red_on_old_code(self) -> list[Test]:
        """Tests that passed in every run of the change, and failed in every run on the old code."""
        unsure = {*self.before.flaky, *self.newly_failing, *self.challengers}
        tried = {*self.run.unlike(self.before.first), *(test for run in self.old_code[:1] for test in run.counts)}
        passing = (test for test, count in self.run.counts.items() if test in tried and count.passed)
        passing = (test for test in passing if test not in unsure)
        return [test for test in passing if self.old_code and all(self._shows(run, test) for run in self.old_code)]

    def _shows(self, old: SuiteRun, test: Test) -> bool:
        if test not in old.counts and self.run.count(test).passed <= self._passed_before(test):
            return False  # an old test says nothing by sharing a file that did not load
        failed = self.result(old, test).failed
        return all(failed > (count := self.result(new, test)).failed and count.passed for new in self.after)

    def namesakes(self, run: SuiteRun, test: Test) -> list[Test]:
        """What `test` is called in another run: the same, unless its name is random."""
        if test in run.counts:
            return [test]
        alike = run.by_shape.get(test.shape, []) if self.is_new(test) or test in self.before.renamed else []
        renamed = [each for each in alike if each not in self.run.counts]
        any_red = renamed and any(self.run.counts[each].failed for each in self.run.by_shape[test.shape])
        return [] if any_red else renamed

    def result(self, run: SuiteRun, test: Test) -> Count:
        counts = [run.counts[each] for each in self.namesakes(run, test)]
        return max(counts, key=lambda count: count.failed) if counts else run.count(test)

    @cached_property
    def proving_tests(self) -> list[Test]:
        return [test for test in self.shows_the_change if test not in self.untraced and test not in self.hollow]

    def loads_on_old_code(self, test: Test) -> bool:
        return all(self.namesakes(run, test) for run in self.old_code)

    @cached_property
    def shows_the_change(self) -> list[Test]:
        """Tests that fail on the old code and pass on the new, often enough to count."""
        if len(self.old_code) < self.repeats or not self.confirmed:
            return []
        return [
            test
            for test in self.red_on_old_code
            if all(self.result(run, test) == self.run.count(test) for run in self.confirmed)
        ]
