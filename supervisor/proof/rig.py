"""Runs a project's commands on any commit, in one clone that is wiped between runs."""

import asyncio
import contextlib
import json
import os
import re
import secrets
import shutil
import stat
import time
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, replace
from pathlib import Path

from guards.sandbox import Mount
from supervisor.git.mirror import Mirror
from supervisor.git.workspace import Fittings, Workspace
from supervisor.home import Home
from supervisor.process import MAX_OUTPUT, Finished
from supervisor.proof.model import Checks
from supervisor.proof.reports import READERS, Report
from supervisor.proof.results import Outcome, Run, Test
from supervisor.setup import network
from supervisor.setup.install import PROBES, Setup
from supervisor.setup.toolchains import Toolchain

_PROBES = Path(__file__).with_name("probes")
_REPORT = "/workspace/report"
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_PROBE_ENV = {
    "PATH": f"{_REPORT}/bin",
    "PYTHONPATH": f"{PROBES}/python",
    "TOX_OVERRIDE": "testenv.pass_env+=PYTHONPATH",
}
_OWN_LOOPBACK = dict.fromkeys(("no_proxy", "NO_PROXY"), "localhost,127.0.0.1,::1")
# A report that the commit itself holds must not be mistaken for a result.
_WITH_JUNIT = f"""
shopt -s globstar nullglob; IFS=
rm -f -- $2
bash -c "$1"; code=$?
for file in $2; do cp -- "$file" "$(mktemp {_REPORT}/junit.XXXXXX)"; done
exit $code
"""


@dataclass(frozen=True)
class Suite:
    command: str
    junit: str = ""
    repeats: int = 2  # how often a result must be seen before it counts as proof

    @property
    def as_test(self) -> Test:
        """Stands for the whole command, when its exit code says what no test does."""
        return Test("$", self.command)


@dataclass(frozen=True)
class Selection:
    """The least that a targeted run must run. A runner that cannot select runs more."""

    tests: Collection[Test] = ()
    files: Collection[str] = ()  # whole ones


def _write_plan(folder: Path, canary: str, only: Selection | None) -> None:
    names: dict[str, list[str]] = {}
    for test in only.tests if only else ():
        names.setdefault(test.file, []).append(test.family.name)
    whole = {*(only.files if only else ()), *(file for file in names if file in names[file])}
    plan = {
        "canary": canary,
        "files": sorted({*names, *whole}) if only else None,
        "names": {file: chosen for file, chosen in names.items() if file not in whole},
    }
    (folder / "plan.json").write_text(json.dumps(plan))
    (folder / "canary").write_text(canary)  # these two are for the shell shims
    if only and names and not whole:
        functions = {name.rpartition(": ")[2].partition("/")[0] for chosen in names.values() for name in chosen}
        (folder / "functions").write_text("|".join(sorted(filter(str.isidentifier, functions))))


def _write_shims(folder: Path, toolchain: Toolchain) -> None:
    """Copies, because an installer need not keep a file executable."""
    folder.mkdir()
    for program in toolchain.programs:
        if (shim := _PROBES / "bin" / program.name).exists():
            Path(shutil.copy(shim, folder)).chmod(0o755)


def _read(path: Path) -> str:
    """The sandbox wrote this folder, so a name may be a link, a pipe or a flood."""
    with contextlib.suppress(OSError):
        if stat.S_ISREG(path.lstat().st_mode):
            with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb") as file:
                return _COLOURS.sub("", file.read(MAX_OUTPUT).decode(errors="replace"))
    return ""


def _gather(folder: Path, canary: str, finished: Finished) -> Run:
    report = Report()
    with contextlib.suppress(OSError):
        for path in sorted(folder.iterdir()):
            if reader := READERS.get(path.stem):
                reader(_read(path), report)
    canaries = [case for case in report.cases if canary in case.test.name]
    return Run(
        cases=tuple(case for case in report.cases if canary not in case.test.name),
        code=finished.code,
        cut=finished.cut or "",
        recognised=report.started > 0,
        unfinished=report.unfinished,
        rigged=report.rigged or any(case.outcome == Outcome.PASS for case in canaries),
        patches=tuple(dict.fromkeys(report.patches)),
        output=_COLOURS.sub("", finished.text)[-3000:].strip(),
    )


class Rig:
    def __init__(self, home: Home, mirror: Mirror, checks: Checks, setup: Setup) -> None:
        self._home, self._mirror, self._checks = home, mirror, checks
        self.setup = setup
        self._workspace: Workspace | None = None

    def close(self) -> None:
        if self._workspace:
            self._workspace.discard()

    async def command(self, commit: str, command: str) -> Finished:
        return await self._execute(commit, ["bash", "-c", command], Fittings(), None)

    async def test(self, commit: str, suite: Suite, only: Selection | None = None, limit: float | None = None) -> Run:
        folder = self._home.scratch()
        try:
            canary = f"test_{secrets.token_hex(6)}"
            _write_plan(folder, canary, only)
            _write_shims(folder / "bin", self.setup.toolchain)
            fittings = Fittings((Mount(folder, _REPORT, writable=True),))
            if suite.junit:
                argv = ["bash", "-c", _WITH_JUNIT, "bash", suite.command, suite.junit]
            else:
                argv = ["bash", "-c", suite.command]
                fittings |= Fittings((Mount(_PROBES, PROBES),), _PROBE_ENV)
            started = time.monotonic()
            finished = await self._execute(commit, argv, fittings, limit)
            return replace(
                await asyncio.to_thread(_gather, folder, canary, finished), seconds=time.monotonic() - started
            )
        finally:
            self._home.discard(folder)

    async def _execute(self, commit: str, argv: list[str], extra: Fittings, limit: float | None) -> Finished:
        if self._workspace:
            await self.setup.switch(self._workspace, commit)
        else:
            self._workspace = Workspace(self._home, self._mirror, self._home.scratch())
            await self.setup.clone(self._workspace, commit)
        timeout = min(self._checks.minutes * 60, limit or float("inf"))
        async with self._network() as granted:
            fittings = granted | self.setup.fittings(self._workspace) | extra
            return await self._workspace.run(argv, fittings, timeout=timeout, keep=1 << 22)

    @contextlib.asynccontextmanager
    async def _network(self) -> AsyncIterator[Fittings]:
        if not self._checks.network:
            yield Fittings()
            return
        async with network.opened(self._home, self._checks.hosts) as opened:
            yield opened.fittings | Fittings(env=_OWN_LOOPBACK)
