"""Measures a commit before any change, and refuses checks that cannot be relied on."""

import asyncio
import re
from pathlib import PurePosixPath

from guards.redact import Redactor
from supervisor.errors import Problem
from supervisor.git.mirror import Mirror
from supervisor.process import Finished
from supervisor.proof.layout import is_code, looks_like_test
from supervisor.proof.model import Checks
from supervisor.proof.record import Complaints, Record, Survey
from supervisor.proof.results import Run
from supervisor.proof.rig import Rig, Suite
from supervisor.setup.install import Setup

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


def _import_path(path: str, files: set[str]) -> str:
    """Where an installer would put a module: below the folder that holds its outermost package."""
    folder = PurePosixPath(path).parent
    while folder.name and f"{folder}/__init__.py" in files:
        folder = folder.parent
    inside = str(PurePosixPath(path).relative_to(folder))
    return inside if "/" in inside else path.removeprefix("src/")


def _copied_sources(setup: Setup, files: set[str]) -> list[str]:
    """The source files of which set-up may have made a copy, by installing or by building them."""
    sources = sorted(path for path in files if is_code(path) and not looks_like_test(path))
    folders = setup.site_packages()
    modules = (path for path in sources if path.endswith(".py"))
    installed = [path for path in modules if any((folder / _import_path(path, files)).exists() for folder in folders)]
    built = {path.stem for path in (setup.entry / "copied").rglob("*") if path.suffix in (".js", ".mjs", ".cjs")}
    scripts = [path for path in sources if re.search(r"\.[cm]?[jt]sx?$", path) and not re.search(r"config\.|^\.", path)]
    return installed or (scripts if built & {PurePosixPath(path).stem for path in scripts} else [])


async def _refuse_installed_copy(rig: Rig, mirror: Mirror, commit: str, suite: Suite, record: Record) -> None:
    """With those files ruined, a suite that runs them must go red."""
    files = await mirror.files(commit)
    copied = await asyncio.to_thread(_copied_sources, rig.setup, set(files))
    green = [test for test, count in record.steady.items() if count.green]
    if not copied or not (green or (record.blind and record.first.code == 0)):
        return
    ruined = await mirror.compose(commit, dict.fromkeys(copied, await mirror.store(b") ruined on purpose (\n")))
    run = await rig.test(ruined, suite)
    if run.code == record.first.code and all(run.count(test).green for test in green):
        fix = "Install the project in editable mode (pip install -e .), or build it in the test command"
        raise _cannot_run("test", f"it runs an installed copy, and not the repository's code. {fix}")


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
