"""How a commit does before any change: each command's results, and what follows from them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from pydantic import model_validator

from supervisor.languages.reports import Outcome, Test
from supervisor.model.proof import Tally
from supervisor.proof.results import Count, SuiteRun


@dataclass(frozen=True)
class SuiteBaseline:
    """One full run of a suite, and a second on the same code if anything was left in doubt."""

    first: SuiteRun
    second: SuiteRun | None = None

    @model_validator(mode="after")
    def _indexed(self) -> Self:
        """As for a run: in the thread that reads it."""
        _ = self.steady, self.flaky, self.renamed
        return self

    @property
    def runs(self) -> tuple[SuiteRun, ...]:
        return (self.first, self.second) if self.second else (self.first,)

    @property
    def exit_code_only(self) -> bool:
        return not any(run.cases for run in self.runs)

    @cached_property
    def steady(self) -> dict[Test, Count]:
        """The tests that every run had, with the same result."""
        last = self.runs[-1]
        return {test: count for test in self.first.tests if (count := self.first.count(test)) == last.count(test)}

    @cached_property
    def flaky(self) -> frozenset[Test]:
        shared = {*self.first.tests} & {*self.runs[-1].tests}
        return frozenset(test for test in shared if test not in self.steady)

    @cached_property
    def renamed(self) -> frozenset[Test]:
        """The tests that only one run had: their names are random."""
        return frozenset({*self.first.tests} ^ {*self.runs[-1].tests})

    @cached_property
    def _red_under_random_names(self) -> frozenset[str]:
        return frozenset(test.file for test in self.renamed if self.failed(test))

    def failed(self, test: Test) -> int:
        return max(run.count(test).failed for run in self.runs)

    def excuses(self, test: Test, failed: int) -> bool:
        """Whether failing this often is nothing new."""
        unknown = test not in self.steady and test not in self.flaky and test.name != test.file
        return failed <= self.failed(test) or (unknown and test.file in self._red_under_random_names)

    @cached_property
    def failing(self) -> list[Test]:
        return [test for test in self.first.red if test not in self.flaky]


def tally(run: SuiteRun, flaky: frozenset[Test]) -> Tally:
    outcomes = [case.outcome for case in run.cases if case.test not in flaky]
    failed = outcomes.count(Outcome.FAIL) + len({*run.broken.values()} - flaky)
    return Tally(outcomes.count(Outcome.PASS), failed, outcomes.count(Outcome.SKIP), len(flaky & {*run.tests}))


@dataclass(frozen=True)
class LintResult:
    """What a further check, such as lint or the build, said."""

    ok: bool
    count: int
    output: str

    def worse_than(self, before: "LintResult") -> bool:
        return not self.ok and (before.ok or self.count > before.count)


@dataclass(frozen=True)
class CommitBaseline:
    """All that is cached for a commit. Keys are such as "test" and "frontend/lint"."""

    suites: dict[str, SuiteBaseline]
    linters: dict[str, LintResult]
    unusable: dict[str, str] = field(default_factory=dict)  # why each of these says nothing of a change
