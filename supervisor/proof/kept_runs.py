"""Keeps a proof's runs, so that proving the same tree again repeats none of them. It never keeps a verdict."""

import contextlib
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

from supervisor.languages.probing import Selection
from supervisor.proof import measure
from supervisor.proof.baseline import LintResult
from supervisor.proof.project_checks import ProjectChecks
from supervisor.proof.result_files import ResultFile
from supervisor.proof.results import SuiteRun
from supervisor.proof.run_records import LINT, RUN, lint_request, suite_request
from supervisor.proof.runner import Suite, TestRunner
from supervisor.recipe.commands import PartCommand

_Result = TypeVar("_Result")
_KEPT_SECONDS = 12 * 3600  # for one night, so that a run which a busy machine spoiled is not held against the next


class KeptRuns:
    """Stands before a runner for the length of one proof.

    A proof repeats a run to see whether it is steady. So repeats are numbered, and each is a real run of its own.
    """

    def __init__(self, project_checks: ProjectChecks, runner: TestRunner, base: str) -> None:
        self.live, self._base = runner, base
        self.setup, self.mirror = runner.setup, project_checks.mirror
        self._records = project_checks.records(runner.setup)
        self._asked: Counter[str] = Counter()

    async def test(
        self, commit: str, suite: Suite, only: Selection | None = None, limit: float | None = None
    ) -> SuiteRun:
        async def run() -> SuiteRun:
            made = await self.live.test(commit, suite, only, limit)
            return replace(made, long_output="") if only else made  # a full run may become a baseline, for /log

        # A run of the base checks the baseline, so it must not be the run that the baseline was taken from.
        purpose = ("recheck",) if commit == self._base else ()
        return await self.kept(RUN, run, commit, *suite_request(suite, only), *purpose)

    async def lint(self, commit: str, command: PartCommand) -> LintResult:
        async def run() -> LintResult:
            return measure.lint_result(await self.live.command(commit, command))

        return await self.kept(LINT, run, commit, *lint_request(command))

    async def kept(
        self, kind: ResultFile[_Result], run: Callable[[], Awaitable[_Result]], commit: str, *request: object
    ) -> _Result:
        home, key = self._records.home, await self._records.key(commit, request)
        self._asked[key] += 1
        entry = self._records.entry(key, self._asked[key])
        with contextlib.suppress(OSError):
            if (entry / kind.name).stat().st_mtime < time.time() - _KEPT_SECONDS:
                home.discard(entry)
        return await kind.ensure(home, entry, run)
