"""Decides which runs a change needs, and makes them. It draws no conclusions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from supervisor.proof.edits import Edits
from supervisor.proof.record import Record
from supervisor.proof.results import EVERYTHING, Outcome, Run, Test, case
from supervisor.proof.rig import Rig, Selection, Suite
from supervisor.proof.trial import Trial

_RETRIES = 3
_MOST_WITNESSES = 25


@dataclass(frozen=True)
class Version:
    """A commit, on the rig that has its dependencies."""

    rig: Rig
    commit: str


@dataclass(frozen=True)
class Versions:
    base: Version
    head: Version
    old_tests: Version
    old_code: Version


def patience(run: Run) -> float:
    """How long a part of the suite may take on code that is meant to be wrong, and so may hang."""
    return 20 + 3 * run.seconds


def _selection(tests: Sequence[Test], trial: Trial) -> Selection | None:
    if any(test == trial.command or test.file == EVERYTHING for test in tests):
        return None
    random = {test.file for test in trial.before.renamed}
    return Selection(tests, [test.file for test in tests if test.file in random or trial.is_new(test)])


class Observer:
    def __init__(self, suite: Suite, versions: Versions, edits: Edits) -> None:
        self._suite, self._versions, self._edits = suite, versions, edits

    async def observe(self, before: Record, seek_witnesses: bool) -> Trial:
        trial = await self._first_runs(before)
        if trial.is_void(trial.run) or trial.run.rigged:
            return trial
        if any(map(trial.may_be_renumbered, trial.worse(trial.after))):
            trial = await self._run_old_tests(trial)
        trial = await self._settle_failures(trial)
        if trial.regressions:
            return trial
        trial = await self._run_old_tests(trial)
        old_tests = self._versions.old_tests
        trial = await self._repeat(trial, "old_tests", old_tests, lambda seen: seen.disagreeing + seen.greened_by_edits)
        return await self._seek_witnesses(trial) if seek_witnesses and not trial.blind else trial

    async def _run(self, version: Version, only: Selection | None = None, limit: float | None = None) -> Run:
        return await version.rig.test(version.commit, self._suite, only, limit)

    async def _first_runs(self, before: Record) -> Trial:
        head = self._versions.head
        trial = Trial(self._suite.as_test, self._suite.repeats, before, (await self._run(head),))
        if trial.is_void(trial.run) and not trial.run.cut:  # a runner can crash by chance
            trial = replace(trial, after=(await self._run(head),))
        wanted = self._suite.repeats if self._suite.repeats > 2 or self._versions.old_tests == head else 1
        while len(trial.after) < wanted and not trial.is_void(trial.run):
            trial = replace(trial, after=(*trial.after, await self._run(head)))
        return trial

    async def _repeat(
        self, trial: Trial, field: str, version: Version, doubted: Callable[[Trial], list[Test]]
    ) -> Trial:
        """Runs the doubted tests again until none is left, adding each run to that field of the trial."""
        for _ in range(_RETRIES):
            if not (tests := doubted(trial)):
                break
            run = await self._run(version, _selection(tests, trial), patience(trial.run))
            trial = replace(trial, **{field: (*getattr(trial, field), run)})  # type: ignore[arg-type]
        return trial

    async def _settle_failures(self, trial: Trial) -> Trial:
        """Tells a regression from a flaky test."""
        trial = await self._repeat(trial, "retried", self._versions.head, lambda seen: seen.regressions)
        while trial.fail_only_together and len(trial.after) <= _RETRIES:
            trial = replace(trial, after=(*trial.after, await self._run(self._versions.head)))

        def old_and_doubted(seen: Trial) -> list[Test]:
            doubted = (*seen.regressions, *seen.fail_only_together, *seen.newly_flaky)
            return [test for test in doubted if not seen.is_new(test)]

        trial = await self._repeat(trial, "rechecked", self._versions.base, old_and_doubted)
        while trial.never_pass_alone and len(trial.base_in_full) < _RETRIES:
            trial = replace(trial, base_in_full=(*trial.base_in_full, await self._run(self._versions.base)))
        return trial

    async def _run_old_tests(self, trial: Trial) -> Trial:
        version = self._versions.old_tests
        if trial.old_tests or version == self._versions.head:
            return trial
        limit = patience(trial.run) + patience(trial.before.first)
        return replace(trial, old_tests=(await self._run(version, limit=limit),))

    def _searches(self, trial: Trial) -> list[Selection | None]:
        """Where to look for a test that shows the change, cheapest first."""
        searches: list[Selection | None] = [Selection(trial.hopefuls)] if trial.hopefuls else []
        edited = [file.path for file in self._edits.tests if file.change.new]
        if with_cases := [path for path in edited if path in trial.run.per_file]:
            searches.append(Selection(files=with_cases))
        return [*searches, None] if len(with_cases) < len(edited) else searches

    async def _run_old_code(self, trial: Trial, only: Selection | None) -> Run:
        run = await self._run(self._versions.old_code, only, patience(trial.run))
        if only and not run.cases and not run.code:  # the runner knows these files by other names
            run = await self._run(self._versions.old_code, None, patience(trial.run))
        if run.cut or run.unfinished or (run.code and not run.cases):  # it hung, crashed or did not build
            unreached = {test.file for test in trial.hopefuls} - {*run.broken}
            return replace(run, cases=(*run.cases, *(case(file, file, Outcome.BROKEN) for file in sorted(unreached))))
        return run

    async def _seek_witnesses(self, trial: Trial) -> Trial:
        for search in self._searches(trial):
            trial = replace(trial, old_code=(await self._run_old_code(trial, search),))
            if trial.red_on_old_code:
                break
        if not trial.red_on_old_code:
            return trial
        # The same few on both sides, so that running alone is not what makes the difference.
        only = Selection(
            sorted(trial.red_on_old_code, key=lambda test: test not in trial.old_code[0].counts)[:_MOST_WITNESSES]
        )
        while len(trial.old_code) < trial.repeats:
            trial = replace(trial, old_code=(*trial.old_code, await self._run_old_code(trial, only)))
        confirmed = await self._run(self._versions.head, only)
        return replace(trial, confirmed=(confirmed if confirmed.cases else await self._run(self._versions.head),))
