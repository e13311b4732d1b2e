"""Runs a proposed recipe from a clean clone, and decides whether it is worth the owner's look."""

import posixpath
import re
import shlex
from collections.abc import Collection
from dataclasses import replace

from supervisor.languages.files import FileKind, is_tooling, kind_of
from supervisor.model.proof import Baseline, Checks
from supervisor.model.trial import Replayed
from supervisor.proof import measure
from supervisor.proof.baseline import CommitBaseline
from supervisor.proof.left_out import left_out
from supervisor.proof.project_checks import ProjectChecks
from supervisor.recipe import log, registries
from supervisor.system.errors import Problem

_LONGEST_OUTPUT = 12_000
_LONGEST_LEFT_OUT = 30_000  # characters; about eight messages


class RecipeRefused(Problem):
    """Its text says why, for the owner and the agent. `output` is for the agent alone."""

    def __init__(self, why: str, output: str = "") -> None:
        super().__init__(why)
        half = _LONGEST_OUTPUT // 2
        self.output = output if len(output) <= _LONGEST_OUTPUT else f"{output[:half]}\n[…]\n{output[-half:]}"

    @property
    def in_full(self) -> str:
        return f"{self}\n\n{self.output}".strip()


def _output(project_checks: ProjectChecks, stage: log.Stage) -> str:
    return log.read(project_checks.home, project_checks.mirror, stage)


async def working_baseline(project_checks: ProjectChecks, commit: str) -> Baseline:
    """Raises RecipeRefused unless some part's tests work."""
    stage: log.Stage = "set-up"
    try:
        await project_checks.setup(commit)
        stage = "baseline"
        baseline = await project_checks.baseline(commit)
    except Problem as problem:
        raise RecipeRefused(str(problem), _output(project_checks, stage)) from None
    if baseline.is_broken or not baseline.tally.passed:
        error = next((part.error for part in baseline.parts if part.error), baseline.why_no_results)
        counts = f"{baseline.tally.passed} pass, {baseline.tally.failed} fail"
        raise RecipeRefused(f"The tests do not work: {counts}. {error}".strip(), _output(project_checks, stage))
    return baseline


def distinct_passes(taken: CommitBaseline) -> int:
    """A test that is run twice counts once."""
    return len({test for record in taken.suites.values() for test, count in record.steady.items() if count.green})


def account(project_checks: ProjectChecks, baseline: Baseline) -> str:
    """A baseline that was just taken, for an agent."""
    lines = (
        f"{part.name or 'The root'}: {part.tally.passed} pass, {part.tally.failed} fail, {part.tally.skipped} skipped; "
        f"{part.loaded} of {part.files} test files loaded. {part.error}".strip()
        for part in baseline.parts
    )
    return RecipeRefused("\n".join(lines), _output(project_checks, "baseline")).in_full


def _sources(checks: Checks, paths: Collection[str]) -> list[str]:
    """Without the scripts that start the tests, if there is other source: breaking those would show nothing."""
    started = {
        posixpath.normpath(posixpath.join(part.folder, word))
        for part in checks.parts
        for word in re.findall(r"[\w./-]+", f"{part.test} {part.e2e}")
    }
    sources = [path for path in paths if kind_of(path) is FileKind.SOURCE and not is_tooling(path)]
    return [path for path in sources if path not in started] or sources


def _past_prepare(checks: Checks) -> Checks:
    """It is the tests that must notice a broken source, so they run even if `prepare` fails."""

    def forgiving(script: str) -> str:
        return script and f"bash -ec {shlex.quote(script)} || true"

    others = tuple(replace(part, prepare=forgiving(part.prepare)) for part in checks.other_parts)
    return replace(checks, prepare=forgiving(checks.prepare), other_parts=others)


async def _count_noticing(project_checks: ProjectChecks, commit: str, taken: CommitBaseline) -> int:
    """How many passing tests stop passing once the source is broken. Every suite that passes must have one."""
    mirror, checks = project_checks.mirror, _past_prepare(project_checks.checks)
    sources = _sources(checks, await mirror.files(commit))
    broken = await mirror.compose(commit, dict.fromkeys(sources, await mirror.store(b"<?php ) broken on purpose (\n")))
    noticing = set()
    with replace(project_checks, checks=checks).runner(await project_checks.setup(commit)) as runner:
        for name, suite in measure.suites(checks).items():
            record = taken.suites[name]
            green = [test for test, count in record.steady.items() if count.green]
            if not green and not (record.exit_code_only and record.first.code == 0):
                continue
            run = await runner.test(broken, suite)
            red = {test for test in green if not run.count(test).green}
            if not (red if green else run.code):
                raise RecipeRefused(f"The {name} command stays green with the source broken, so it checks nothing.")
            noticing |= red
    return len(noticing)


async def _judged(project_checks: ProjectChecks, commit: str, distinct_before: int) -> Replayed:
    baseline = await working_baseline(project_checks, commit)
    taken = await project_checks.results(commit)
    passed = distinct_passes(taken)
    if passed <= distinct_before:
        why = f"It is no better: {passed} different tests pass, and {distinct_before} did before."
        raise RecipeRefused(why, account(project_checks, baseline))
    if any(part.files for part in baseline.parts) and not any(part.loaded for part in baseline.parts):
        raise RecipeRefused("None of the tests that ran is in one of the repository's test files.")
    missing = await left_out(project_checks.mirror, commit, [record.first for record in taken.suites.values()])
    if sum(len(each.file) + sum(map(len, each.tests)) for each in missing) > _LONGEST_LEFT_OUT:
        raise RecipeRefused("It leaves out more tests than a card can list.", account(project_checks, baseline))
    return Replayed(baseline, await _count_noticing(project_checks, commit, taken), missing)


async def replay(project_checks: ProjectChecks, commit: str, distinct_before: int) -> Replayed:
    """Raises RecipeRefused unless the recipe is better, and its tests really run the repository's code."""
    public = await registries.public()
    confined = replace(project_checks, checks=registries.confined(project_checks.checks, public))
    try:
        return replace(await _judged(confined, commit, distinct_before), registries=public)
    except RecipeRefused:
        raise
    except Problem as problem:  # it must not be charged to the project, whose own recipe did not run
        raise RecipeRefused(str(problem)) from None
