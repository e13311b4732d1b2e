"""Gets any runner to report each test, with nothing added to the project.

The probes are mounted read-only. They read the plan from a report folder, and write their results there.
"""

import contextlib
import json
import os
import re
import shutil
import stat
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from guards.sandbox import Mount
from supervisor.languages.instrumenting import MARK_STEM
from supervisor.languages.registry import merged
from supervisor.languages.reports import RunnerReport, Test, read_junit, read_probe
from supervisor.languages.toolchain import PROBES, REPORT
from supervisor.system.process import MAX_OUTPUT

COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
READERS = {"probe": read_probe, "junit": read_junit} | merged(lambda language: language.report_readers)

_SOURCES = Path(__file__).with_name("probes")
PROBE_MOUNT = Mount(_SOURCES, PROBES)
PROBE_ENV = {"PATH": f"{REPORT}/bin"} | merged(lambda language: language.probe_env)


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
    (folder / "canary").write_text(canary)  # these three are for the shell shims
    if only and (names or whole):
        functions = {name.rpartition(": ")[2].partition("/")[0] for chosen in names.values() for name in chosen}
        (folder / "functions").write_text("|".join(sorted(filter(str.isidentifier, functions))))
        (folder / "files").write_text("".join(f"{path}\n" for path in sorted(whole)))


def _write_shims(folder: Path, programs: Collection[Path]) -> None:
    """Copies, because an installer need not keep a file executable."""
    folder.mkdir()
    for program in programs:
        if (shim := _SOURCES / "bin" / program.name).exists():
            Path(shutil.copy(shim, folder)).chmod(0o755)


def _read(path: Path) -> str:
    """The sandbox wrote this folder, so a name may be a link, a pipe or a flood."""
    with contextlib.suppress(OSError):
        if stat.S_ISREG(path.lstat().st_mode):
            with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb") as file:
                return COLOURS.sub("", file.read(MAX_OUTPUT).decode(errors="replace"))
    return ""


def prepare_report_folder(folder: Path, programs: Collection[Path], canary: str, only: Selection | None) -> None:
    """`canary` names a test that the probes add, and that must not pass."""
    _write_plan(folder, canary, only)
    _write_shims(folder / "bin", programs)


def read_reports(folder: Path) -> RunnerReport:
    report = RunnerReport()
    with contextlib.suppress(OSError):
        for path in sorted(folder.iterdir()):
            if reader := READERS.get(path.stem):
                reader(_read(path), report)
            elif mark := re.fullmatch(rf"{MARK_STEM}\.([0-9]{{1,9}})", path.name):
                report.marks.add(int(mark[1]))
    return report
