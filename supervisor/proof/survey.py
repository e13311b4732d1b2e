"""Measures a commit before any change, and refuses checks that cannot be relied on."""

import asyncio
import re

from guards.redact import Redactor
from supervisor.errors import Problem
from supervisor.git.mirror import Mirror
from supervisor.process import Finished
from supervisor.proof import copies
from supervisor.proof.model import Checks
from supervisor.proof.record import Complaints, Record, Survey
from supervisor.proof.results import Run
from supervisor.proof.rig import Rig, Suite

_KNOWN_RUNNER = re.compile(r"\b(pytest|unittest|vitest|jest|playwright test|go test|cargo test)\b|\bnode\b.* --test\b")
_MISSING_TOOL = re.compile(
    r"(?m)(command not found|: not found|Error 127)$|: No module named \S+$|No rule to make target|Missing script"
)
_DIAGNOSTIC = re.compile(r"(?m)^.*(\.\w+:\d+|\.\w+\(\d+,\d+\)|^\s*\d+:\d+\s).*$")
_NOT_RUNNABLE = (126, 127)


def suites(checks: Checks) -> dict[str, Suite]:
    named = {"test": Suite(checks.test, checks.junit), "e2e": Suite(checks.e2e, repeats=3)}
    return {name: suite for name, suite in named.items() if suite.command.strip()}


def linters(checks: Checks) -> dict[str, str]:
    return {name: line for name, line in (("lint", checks.lint), ("typecheck", checks.typecheck)) if line.strip()}


def complaints(finished: Finished) -> Complaints:
    """Counts the lines that name a place in a file, or all lines if none does."""
    count = len(_DIAGNOSTIC.findall(finished.text)) or len(finished.text.strip().splitlines())
    return Complaints(finished.ok, count, finished.cut or finished.text[-3000:].strip())


def _cannot_run(name: str, cause: str, output: str = "") -> Problem:
    return Problem(Redactor()(f"The {name} command cannot be used: {cause}.\n{output[-1000:]}".strip()))


def _lacks_a_tool(code: int, output: str) -> bool:
    return code in _NOT_RUNNABLE or (code != 0 and bool(_MISSING_TOOL.search(output)))


def _obstacle(suite: Suite, run: Run) -> str | None:
    if run.cut:
        return run.cut
    if run.rigged:
        return "a test that must fail passed, so its results cannot be believed"
    if run.cases:
        return None
    if _lacks_a_tool(run.code, run.output):
        return "something that it needs is missing"
    if suite.junit and not run.recognised:
        return f"it wrote no JUnit report at {suite.junit}"
    crashed = run.unfinished or (run.code != 0 and not run.recognised and _KNOWN_RUNNER.search(suite.command))
    return "it ended before any test reported" if crashed else None


async def _measure(rig: Rig, commit: str, name: str, suite: Suite) -> Run:
    run = await rig.test(commit, suite)
    if obstacle := _obstacle(suite, run):
        raise _cannot_run(name, obstacle, run.output)
    return run


async def _refuse_installed_copy(rig: Rig, mirror: Mirror, commit: str, suite: Suite, record: Record) -> None:
    """With the files that set-up copied ruined, a suite that runs the clone's must go red."""
    green = [test for test, count in record.steady.items() if count.green]
    if not green and not (record.blind and record.first.code == 0):
        return
    for paths in await asyncio.to_thread(copies.suspects, rig.setup, await mirror.files(commit)):
        ruined = await mirror.compose(commit, dict.fromkeys(paths, await mirror.store(b") ruined on purpose (\n")))
        run = await rig.test(ruined, suite)
        if run.code == record.first.code and all(run.count(test).green for test in green):
            fix = "Install the project in editable mode (pip install -e .), or build it in the test command"
            raise _cannot_run("test", f"it runs an installed copy of {paths[0]}, not the repository's. {fix}")


async def take(rig: Rig, mirror: Mirror, checks: Checks, commit: str) -> Survey:
    survey = Survey({}, {})
    for name, suite in suites(checks).items():
        survey.suites[name] = Record(await _measure(rig, commit, name, suite), await _measure(rig, commit, name, suite))
        if name == "test":
            await _refuse_installed_copy(rig, mirror, commit, suite, survey.suites[name])
    for name, command in linters(checks).items():
        finished = await rig.command(commit, command)
        if finished.cut or _lacks_a_tool(finished.code, finished.text):
            raise _cannot_run(name, finished.cut or "something that it needs is missing", finished.text)
        survey.linters[name] = complaints(finished)
    return survey
