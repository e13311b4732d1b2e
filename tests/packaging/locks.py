"""Reads pyproject.toml and the lock files."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def lock_file(name):
    return ROOT / "requirements" / f"{name}.txt"


def applying(lines, python, extra=""):
    """The requirements among `lines` that hold on Linux with this Python, such as "3.12"."""
    setting = {"python_version": python, "python_full_version": f"{python}.0", "sys_platform": "linux", "extra": extra}
    return [each for each in map(Requirement, lines) if not each.marker or each.marker.evaluate(setting)]


def pins(name, python):
    pinned = applying(lock_file(name).read_text().splitlines(), python)
    return {canonicalize_name(each.name): str(each.specifier).removeprefix("==") for each in pinned}
