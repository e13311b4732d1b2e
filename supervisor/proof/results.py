"""The results of one run of a test command, in a form that every runner shares."""

import operator
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from pydantic import model_validator

from supervisor.languages.reports import EVERYTHING, Case, Outcome, Test, covers


class Count(NamedTuple):
    """Names can repeat, so a test's result is a count."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0

    @property
    def ran(self) -> int:
        return self.passed + self.failed

    @property
    def green(self) -> bool:
        return self.passed > 0 and not self.failed


_ONE = {Outcome.PASS: Count(passed=1), Outcome.FAIL: Count(failed=1), Outcome.SKIP: Count(skipped=1)}


@dataclass(frozen=True)
class SuiteRun:
    cases: tuple[Case, ...] = ()
    code: int = 0
    cut: str = ""  # the limit at which we stopped it
    recognised: bool = False  # a runner that we know started
    unfinished: int = 0  # runners or files that began and never ended
    rigged: bool = False  # our must-fail test did not fail
    patches: tuple[Test, ...] = ()  # parts of the runner that the repository's files replaced
    output: str = ""
    seconds: float = 0
    long_output: str = ""  # for /log
    unprepared: bool = False  # the recipe's `prepare` failed, so the suite never started
    marks: frozenset[int] = frozenset()  # those that ran, in a marked copy of the code

    @model_validator(mode="after")
    def _indexed(self) -> Self:
        """A kept run is read in a thread. Counted there, 20,000 tests do not hold up replies at their first use."""
        _ = self.counts, self.per_file, self.red
        return self

    @cached_property
    def counts(self) -> dict[Test, Count]:
        return self._counted_as(lambda test: test)

    @cached_property
    def _row_counts(self) -> dict[Test, Count]:
        return self._counted_as(lambda test: test.row)

    def _counted_as(self, name: Callable[[Test], Test]) -> dict[Test, Count]:
        counts: dict[Test, Count] = {}
        for case in self.cases:
            if one := _ONE.get(case.outcome):
                test = name(case.test)
                counts[test] = Count(*map(operator.add, counts[test], one)) if test in counts else one
        return counts

    @cached_property
    def broken(self) -> dict[str, Test]:
        return {case.test.file: case.test for case in self.cases if case.outcome == Outcome.BROKEN}

    @cached_property
    def per_file(self) -> Counter[str]:
        """How many cases ran in each file."""
        return Counter(case.test.file for case in self.cases if case.outcome in (Outcome.PASS, Outcome.FAIL))

    @cached_property
    def per_family(self) -> Counter[Test]:
        return Counter(case.test.family for case in self.cases if case.outcome in (Outcome.PASS, Outcome.FAIL))

    @cached_property
    def by_shape(self) -> dict[Test, list[Test]]:
        shapes: dict[Test, list[Test]] = {}
        for test in self.counts:
            shapes.setdefault(test.shape, []).append(test)
        return shapes

    @property
    def tests(self) -> list[Test]:
        return [*self.counts, *self.broken.values()]

    @cached_property
    def red(self) -> list[Test]:
        return [test for test in self.tests if self.count(test).failed]

    def unlike(self, other: "SuiteRun") -> list[Test]:
        """Its tests, but for those that `other` reported alike. Most are, and need no closer look."""
        theirs, unloaded = other.counts, (test for test in self.broken.values() if test not in self.counts)
        return [*(test for test, count in self.counts.items() if theirs.get(test) != count), *unloaded]

    def count(self, test: Test) -> Count:
        """A test whose file did not load has failed. The file itself passes once its tests run."""
        if test in self.counts:
            return self.counts[test]
        if self._is_broken(test.file):
            return Count(failed=1)
        is_file = test.name == test.file or test.file == EVERYTHING
        return Count(passed=int(is_file and any(covers(test.file, file) for file in self.per_file)))

    def count_row(self, row: Test) -> Count:
        return self._row_counts.get(row, Count())

    def _is_broken(self, file: str) -> bool:
        return file in self.broken or (file not in self.per_file and any(covers(scope, file) for scope in self.broken))

    def detail(self, test: Test) -> str:
        own = (case.detail for case in self.cases if case.test == test and case.detail)
        return next(own, "")


def names(tests: Iterable[Test]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(test.name for test in tests))
