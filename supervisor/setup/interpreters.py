"""Chooses a Python for a project among those on this machine."""

import glob
import operator
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from guards.sandbox import Mount
from supervisor.errors import Problem

_ORDER = {">=": operator.ge, ">": operator.ge, "<=": operator.le, "<": operator.lt, "!=": operator.ne}


def narrowly(prefix: Path, *parts: str) -> tuple[Mount, ...]:
    """Mounts only these parts of an installation: its prefix may be a folder such as ~/.local."""
    paths = (path for part in parts for path in sorted(prefix.glob(part)))
    return tuple(Mount(path, str(path)) for path in paths if path.exists() and not path.is_relative_to("/usr"))


@dataclass(frozen=True)
class Python:
    program: Path
    version: tuple[int, int]

    @property
    def mounts(self) -> tuple[Mount, ...]:
        return narrowly(self.program.parent.parent, f"bin/{self.program.name}", "lib", "lib64", "include")


def own() -> Python:
    """The installation behind the environment that we run in."""
    return Python(Path(os.path.realpath(getattr(sys, "_base_executable", sys.executable))), sys.version_info[:2])


def installed() -> list[Python]:
    """Ours, then the others, newest first."""
    home = Path.home()
    managed = (os.environ.get("PYENV_ROOT", f"{home}/.pyenv") + "/versions", f"{home}/.local/share/uv/python")
    folders = [*os.get_exec_path(), *(folder for root in managed for folder in sorted(glob.glob(f"{root}/*/bin")))]
    programs = (Path(os.path.realpath(path)) for folder in folders for path in glob.glob(f"{folder}/python3.*"))
    found = [
        Python(program, (3, int(match[1])))
        for program in programs
        if (match := re.fullmatch(r"python3\.(\d+)", program.name))
        and os.path.exists(program.parent.parent / "lib" / program.name)  # a version manager's shim has none
    ]
    return [own(), *sorted(found, key=lambda python: python.version, reverse=True)]


def satisfies(version: tuple[int, int], requirement: str) -> bool:
    """Whether some release of this minor version meets a `requires-python` or Poetry range."""

    def meets(sign: str, major: str, minor: str, patch: str) -> bool:
        bound = (int(major), int(minor)) if minor else (int(major),)
        if sign == "^" or (sign == "~=" and not patch):
            return version >= bound
        if patch and sign == "!=":
            return True
        return bool(
            _ORDER.get("<=" if sign == "<" and patch.strip("0") else sign, operator.eq)(version[: len(bound)], bound)
        )

    clauses = (re.findall(r"([<>=!~^]*)\s*(\d+)(?:\.(\d+))?(?:\.(\d+))?", part) for part in requirement.split("||"))
    return any(all(meets(*clause) for clause in alternative) for alternative in clauses)


def choose(pinned: str, required: str) -> Python:
    """The version in .python-version if it is here, or else the first that the project accepts."""
    if not pinned and satisfies(own().version, required):
        return own()
    accepted = [python for python in installed() if satisfies(python.version, required)]
    if not accepted:
        raise Problem(
            f"The project needs Python {required}, which is not on this machine. Install it with uv or pyenv."
        )
    return next((python for python in accepted if satisfies(python.version, pinned)), accepted[0])
