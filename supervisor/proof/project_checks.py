"""One project's set-up and baselines, each made once and kept on disk."""

import asyncio
import contextlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from guards.redact import Redactor
from supervisor.git.mirror import Mirror
from supervisor.git.workspace import SandboxExtras, Workspace
from supervisor.model.proof import Baseline, Checks, Tally
from supervisor.proof import measure, soundness
from supervisor.proof.baseline import CommitBaseline, SuiteBaseline, tally
from supervisor.proof.result_files import ResultFile
from supervisor.proof.results import names
from supervisor.proof.run_records import RESULTS_FORMAT, RunRecords
from supervisor.proof.runner import TestRunner
from supervisor.recipe import cache, layers, log
from supervisor.recipe.install import Setup, install
from supervisor.system.home import Home

_BASELINE = ResultFile(CommitBaseline, "survey.json", most_in_memory=2)
_FAILURES_LOGGED = 30
NO_CHECKS = "The project has no test command."


def _why_no_results(records: list[SuiteBaseline]) -> str:
    if not records:
        return NO_CHECKS
    if not all(record.exit_code_only for record in records):
        return ""
    if records[0].first.recognised:
        return "The test command finds no tests."
    return f"The test command gives only an exit code, and it {'fails' if records[0].first.code else 'passes'}."


def _outputs(taken: CommitBaseline) -> Iterator[tuple[str, str]]:
    for name, record in taken.suites.items():
        yield name, record.first.long_output
        yield from ((test.name, record.first.detail(test)) for test in record.failing[:_FAILURES_LOGGED])
    yield from ((name, result.output) for name, result in taken.linters.items())


@dataclass(frozen=True)
class ProjectChecks:
    home: Home
    mirror: Mirror
    checks: Checks

    async def open(
        self, folder: Path, base: str, head: str, manifests: str | None = None
    ) -> tuple[Workspace, SandboxExtras]:
        """A clone of `head` in the empty `folder`, with the set-up of `base` read-only, and no network."""
        setup = await self.setup(base, manifests, head)
        workspace = Workspace(self.home, self.mirror, folder)
        await setup.clone(workspace, head)
        return workspace, setup.extras(workspace)

    async def baseline(self, commit: str) -> Baseline:
        with self.runner(await self.setup(commit)) as runner:
            taken = await self.measured(runner, commit)
        log.write(self.home, self.mirror, "baseline", _outputs(taken))
        records, redact = list(taken.suites.values()), Redactor()
        test_files = await soundness.test_files(self.mirror, commit)
        judged = await asyncio.to_thread(lambda: list(soundness.judge(self.checks, taken, test_files)))
        parts = soundness.with_setup_failures(judged, runner.setup.failures)
        return Baseline(
            sum((tally(record.first, record.flaky) for record in records), Tally()),
            names(test for record in records for test in record.failing),
            _why_no_results(records),
            tuple(replace(part, error=redact(part.error)) for part in parts),
            red_checks=tuple(name for name, each in taken.linters.items() if not (each.ok or name in taken.unusable)),
            left_out=tuple(name for name in taken.linters if name in taken.unusable),
        )

    async def setup(self, base: str, manifests: str | None = None, head: str | None = None) -> Setup:
        """With the packages that `head` adds, if they can be installed unasked."""
        setup = await install(self.home, self.mirror, self.checks, base, manifests)
        return await layers.with_layer(self.home, self.mirror, self.checks, setup, head or manifests or base)

    def runner(self, setup: Setup) -> contextlib.closing[TestRunner]:
        return contextlib.closing(TestRunner(self.home, self.mirror, self.checks, setup))

    def records(self, setup: Setup) -> RunRecords:
        return RunRecords(self.home, self.mirror, self.checks, setup)

    async def results(self, commit: str) -> CommitBaseline:
        """For a caller that needs no runner afterwards."""
        with self.runner(await self.setup(commit)) as runner:
            return await self.measured(runner, commit)

    async def measured(self, runner: TestRunner, commit: str) -> CommitBaseline:
        key = cache.key(RESULTS_FORMAT, commit, runner.setup.key, asdict(replace(self.checks, protected=(), minutes=0)))
        entry = self.home.folder("baselines") / self.mirror.path.stem / key

        async def take() -> CommitBaseline:
            taken = await measure.measure(runner, self.records(runner.setup), commit)
            if problem := measure.refusal(self.checks, taken):
                log.write(self.home, self.mirror, "baseline", _outputs(taken))
                raise problem
            return taken

        return await _BASELINE.ensure(self.home, entry, take, commit)
