"""Decides which runs a change needs, and makes them. It draws no conclusions."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from supervisor.languages.probing import Selection
from supervisor.languages.reports import EVERYTHING, Outcome, Test, case
from supervisor.proof.added_tests import only_adds_tests, with_own_edits
from supervisor.proof.baseline import SuiteBaseline
from supervisor.proof.comparison import SuiteComparison
from supervisor.proof.edits import Edits
from supervisor.proof.kept_runs import KeptRuns
from supervisor.proof.nearby_tests import nearby_tests, tests_by_file
from supervisor.proof.results import SuiteRun
from supervisor.proof.runner import Suite

_RETRIES = 3
_MOST_PROVING_TESTS = 25


@dataclass(frozen=True)
class Version:
    """A commit, with the runner that has its dependencies."""

    runner: KeptRuns
    commit: str


@dataclass(frozen=True)
class Versions:
    base: Version
    head: Version
    old_tests: Version
    old_code: Version


@dataclass(frozen=True)
class QuickScope:
    """The few test files that a quick proof runs."""

    files: Sequence[str]
    in_tree: Collection[str]  # a runner that names none of these cannot select files either, so all its results count

    def narrow(self, run: SuiteRun) -> SuiteRun:
        cases = tuple(each for each in run.cases if each.test.file in self.files or each.test.file not in self.in_tree)
        # A part of a suite may end in an error that means nothing, such as too little coverage.
        return replace(run, cases=cases, code=0 if run.recognised else run.code)


def time_limit(run: SuiteRun) -> float:
    """How long a part of the suite may take on code that is meant to be wrong, and so may hang."""
    return 20 + 3 * run.seconds


def _selection(tests: Sequence[Test], comparison: SuiteComparison) -> Selection | None:
    if any(test == comparison.command or test.file == EVERYTHING for test in tests):
        return None
    random = {test.file for test in comparison.before.renamed}
    return Selection(tests, [test.file for test in tests if test.file in random or comparison.is_new(test)])


def _misses_tests(comparison: SuiteComparison) -> bool:
    """Whether a test that ran steadily on the base has not run with the change."""
    run, steady = comparison.run, comparison.before.steady
    return any(run.count(test).ran < steady[test].ran for test in comparison.before.first.unlike(run) if test in steady)


class Observer:
    def __init__(self, suite: Suite, versions: Versions, edits: Edits, scope: QuickScope | None = None) -> None:
        """With a `scope`, the suite is treated as if it had no other tests."""
        self._suite, self._versions, self._edits, self._scope = suite, versions, edits, scope

    async def observe(self, before: SuiteBaseline, seek_proof: bool) -> SuiteComparison:
        if self._scope:
            before = SuiteBaseline(*map(self._scope.narrow, before.runs))
        comparison = await self._first_runs(before)
        challengers = frozenset(filter(self._edits.challengers.holds, comparison.run.counts))
        comparison = replace(comparison, challengers=challengers)
        if comparison.is_unusable(comparison.run) or comparison.run.rigged:
            return comparison
        if any(map(comparison.may_be_renumbered, comparison.worse(comparison.after))):
            comparison = await self._run_old_tests(comparison)
        comparison = await self._settle_failures(comparison)
        if comparison.regressions:
            return comparison
        if await self._needs_old_tests(comparison):
            comparison = await self._run_old_tests(comparison)
        old_tests = self._versions.old_tests
        comparison = await self._repeat(
            comparison, "old_tests", old_tests, lambda seen: seen.disagreeing + seen.greened_by_edits
        )
        return await self._seek_proof(comparison) if seek_proof and not comparison.exit_code_only else comparison

    async def observe_once(self, before: SuiteBaseline) -> SuiteComparison:
        """For changes that each have their own proof. Only what fails runs again."""
        comparison = await self._first_runs(before, once=True)
        if comparison.is_unusable(comparison.run) or comparison.run.rigged:
            return comparison
        return await self._settle_failures(comparison)

    async def _run(self, version: Version, only: Selection | None = None, limit: float | None = None) -> SuiteRun:
        if not self._scope:
            return await version.runner.test(version.commit, self._suite, only, limit)
        only = only or Selection(files=self._scope.files)
        return self._scope.narrow(await version.runner.test(version.commit, self._suite, only, limit))

    async def _first_runs(self, before: SuiteBaseline, once: bool = False) -> SuiteComparison:
        head = self._versions.head
        comparison = SuiteComparison(self._suite.as_test, self._suite.repeats, before, (await self._run(head),))
        if comparison.is_unusable(comparison.run) and not comparison.run.cut:  # a runner can crash by chance
            comparison = replace(comparison, after=(await self._run(head),))
        wanted = self._suite.repeats if self._suite.repeats > 2 else 1
        while not once and len(comparison.after) < wanted and not comparison.is_unusable(comparison.run):
            comparison = replace(comparison, after=(*comparison.after, await self._run(head)))
        if before.second or comparison.is_unusable(comparison.run) or not _misses_tests(comparison):
            return comparison
        # Only a second run of the base tells whether a missing test has a random name, or is flaky.
        second = await self._run(self._versions.base)
        return (
            comparison if comparison.is_unusable(second) else replace(comparison, before=replace(before, second=second))
        )

    async def _repeat(
        self,
        comparison: SuiteComparison,
        field: str,
        version: Version,
        doubted: Callable[[SuiteComparison], list[Test]],
    ) -> SuiteComparison:
        """Runs the doubted tests again until none is left, adding each run to that field of the comparison."""
        for _ in range(_RETRIES):
            if not (tests := doubted(comparison)):
                break
            run = await self._run(version, _selection(tests, comparison), time_limit(comparison.run))
            comparison = replace(comparison, **{field: (*getattr(comparison, field), run)})  # type: ignore[arg-type]
        return comparison

    async def _settle_failures(self, comparison: SuiteComparison) -> SuiteComparison:
        """Tells a regression from a flaky test."""
        comparison = await self._repeat(comparison, "retried", self._versions.head, lambda seen: seen.regressions)
        while comparison.fail_only_together and len(comparison.after) <= _RETRIES:
            comparison = replace(comparison, after=(*comparison.after, await self._run(self._versions.head)))

        def old_and_doubted(seen: SuiteComparison) -> list[Test]:
            doubted = (*seen.regressions, *seen.fail_only_together, *seen.newly_flaky)
            return [test for test in doubted if not seen.is_new(test)]

        comparison = await self._repeat(comparison, "rechecked", self._versions.base, old_and_doubted)
        while comparison.never_pass_alone and len(comparison.base_in_full) < _RETRIES:
            comparison = replace(
                comparison, base_in_full=(*comparison.base_in_full, await self._run(self._versions.base))
            )
        return comparison

    async def _needs_old_tests(self, comparison: SuiteComparison) -> bool:
        """Tests that did not change have had their run, unless the new ones could have hidden a failure in it.

        So those most at risk run without the new ones. Anything but a pass calls for the whole old suite.
        """
        versions, edits, run = self._versions, self._edits, comparison.run
        if comparison.old_tests or versions.old_tests == versions.head:
            return False
        if comparison.exit_code_only or self._suite.junit or _misses_tests(comparison):
            return True
        if not await asyncio.to_thread(only_adds_tests, edits, run.counts):
            return True
        nearby = await nearby_tests(versions.base.runner.mirror, versions.base.commit, edits, comparison)
        grown = await asyncio.to_thread(with_own_edits, edits, comparison.before.steady)
        if not (at_risk := list(dict.fromkeys((*comparison.turned_green, *grown, *nearby)))):
            return False
        if not (only := _selection(at_risk, comparison)):
            return True
        alone = await self._run(versions.old_tests, only, time_limit(run))
        passing = (test for test in at_risk if run.count(test).passed and test not in comparison.before.renamed)
        failed = {*comparison.worse([alone])} - {comparison.command}
        return bool(failed) or comparison.is_unusable(alone) or not all(alone.count(test).green for test in passing)

    async def _run_old_tests(self, comparison: SuiteComparison) -> SuiteComparison:
        version = self._versions.old_tests
        if comparison.old_tests or version == self._versions.head:
            return comparison
        limit = time_limit(comparison.run) + time_limit(comparison.before.first)
        return replace(comparison, old_tests=(await self._run(version, limit=limit),))

    def _searches(self, comparison: SuiteComparison) -> list[Selection | None]:
        """Where to look for a test that shows the change, cheapest first."""
        searches: list[Selection | None] = [Selection(comparison.newly_passing)] if comparison.newly_passing else []
        disagreeing = (test for test in comparison.disagreeing if test in comparison.run.counts)
        altered = list(dict.fromkeys((*with_own_edits(self._edits, comparison.run.counts), *disagreeing)))
        if altered and not comparison.lost:
            searches.append(Selection(altered))
        edited = [file.path for file in self._edits.tests if file.change.new]
        held = tests_by_file((test for test, count in comparison.run.counts.items() if count.ran), edited)
        if with_cases := [path for path in edited if held[path]]:
            searches.append(Selection(files=with_cases))
        return [*searches, None] if len(with_cases) < len(edited) else searches

    async def _run_old_code(self, comparison: SuiteComparison, only: Selection | None) -> SuiteRun:
        run = await self._run(self._versions.old_code, only, time_limit(comparison.run))
        if only and not run.cases and not run.code:  # the runner knows these files by other names
            run = await self._run(self._versions.old_code, None, time_limit(comparison.run))
        if run.cut or run.unfinished or (run.code and not run.cases):  # it hung, crashed or did not build
            unreached = {test.file for test in comparison.newly_passing} - {*run.broken}
            return replace(run, cases=(*run.cases, *(case(file, file, Outcome.BROKEN) for file in sorted(unreached))))
        return run

    async def try_on_old_code(self, comparison: SuiteComparison, tests: Sequence[Test]) -> SuiteComparison:
        """The comparison with these tests, and no others, run on the old code and then on the new."""
        only = Selection(tests)
        old_code = [await self._run_old_code(comparison, only) for _ in range(comparison.repeats)]
        return replace(comparison, old_code=tuple(old_code), confirmed=(await self._run(self._versions.head, only),))

    async def _seek_proof(self, comparison: SuiteComparison) -> SuiteComparison:
        for search in await asyncio.to_thread(self._searches, comparison):
            comparison = replace(comparison, old_code=(await self._run_old_code(comparison, search),))
            if comparison.red_on_old_code:
                break
        if not comparison.red_on_old_code:
            return comparison
        # The same few on both sides, so that running alone is not what makes the difference.
        red = sorted(comparison.red_on_old_code, key=lambda test: test not in comparison.old_code[0].counts)
        only = Selection(red[:_MOST_PROVING_TESTS])
        while len(comparison.old_code) < comparison.repeats:
            comparison = replace(
                comparison, old_code=(*comparison.old_code, await self._run_old_code(comparison, only))
            )
        confirmed = await self._run(self._versions.head, only)
        return replace(comparison, confirmed=(confirmed if confirmed.cases else await self._run(self._versions.head),))
