"""Turns an install command into one that brings an earlier install up to date, and leaves nothing extra in it."""

import json
import posixpath
import re
import shlex
from collections.abc import Mapping

from supervisor.languages.python.manifests import REQUIREMENTS

# Files that only say which packages are wanted. Any other input of set-up must be as it was.
PACKAGE_LISTS = re.compile(
    rf"{REQUIREMENTS}|(^|/)(pyproject\.toml|uv\.lock|package(-lock)?\.json|pnpm-lock\.yaml)$",
)
INSTALL_HOOK = re.compile(r"(pre|post)?(install|prepare)|prepublish|dependencies")

_ARGUMENTS = r"""(?: +(?:[\w.,=@/\[\]-]+|'[^']*'|"[^"$`\\]*"))*"""
_PIP = re.compile(rf"(?:python3? -m )?pip3? install{_ARGUMENTS}")
_UV = re.compile(rf"uv (?:sync|pip install){_ARGUMENTS}")
_NODE = re.compile(r"(?:npm (?:ci|install)|pnpm install)(?: --[\w=-]+)*")
_WITH_FALLBACK = re.compile(r"\{ (npm [^|;]*) \|\| npm [^|;]*; \}")
_UNUSUAL = re.compile(r" (-q+|-t|--(quiet|target|prefix|root|user|inexact|global|no-editable))\b")
_NPM_TABLES = ("dependencies", "devDependencies", "optionalDependencies")

_PIP_LOG = "/tmp/pip-install.log"
# pip removes nothing, but it names every package that is still wanted.
_PRUNE = r"""
import importlib.metadata, re, subprocess, sys
normal = lambda name: re.sub(r"[-_.]+", "-", name).lower()
said = open(sys.argv[1], errors="replace").read()
wanted = re.findall(r"(?m)^Requirement already satisfied: ([\w.-]+)", said)
for line in re.findall(r"(?m)^Successfully installed (.*)", said):
    wanted += [each.rpartition("-")[0] for each in line.split()]
if not wanted:
    sys.exit("pip named no package")
kept = {*map(normal, wanted), "pip", "setuptools" if sys.version_info < (3, 12) else ""}
installed = {normal(each.metadata["Name"]): each for each in importlib.metadata.distributions()}
files = lambda names: {str(file) for name in names for file in installed[name].files or ()}
extra = installed.keys() - kept
if extra and files(extra) & files(installed.keys() & kept):
    sys.exit("A package that must go shares files with one that stays")
if extra:
    sys.exit(subprocess.call([sys.executable, "-I", "-m", "pip", "uninstall", "-qy", *extra]))
"""


def _first_choice(command: str) -> str:
    """An update needs no fallback: if it fails, the whole command runs afresh."""
    return _WITH_FALLBACK.sub(r"\1", command).strip()


def installs_python(command: str) -> bool:
    return not _NODE.fullmatch(_first_choice(command))


def updating_command(command: str) -> str | None:
    """None unless `command` only calls pip, uv, npm or pnpm."""
    command = _first_choice(command)
    steps = [step.strip() for step in command.split("&&")]
    if _UNUSUAL.search(command):
        return None
    if all(map(_PIP.fullmatch, steps)):
        logged = (f"{step} | tee -a {_PIP_LOG}" for step in steps)
        pruning = f"python -I -c {shlex.quote(_PRUNE)} {_PIP_LOG}"
        return " && ".join(("set -o pipefail", f": >{_PIP_LOG}", *logged, pruning))
    if all(map(_UV.fullmatch, steps)):  # `uv sync` is exact by itself
        return " && ".join((steps[0].replace("uv pip install", "uv pip install --exact", 1), *steps[1:]))
    if not _NODE.fullmatch(command):
        return None
    if command.startswith("pnpm"):
        return f"{command} --config.modules-cache-max-age=0"
    return command.replace("npm ci", "npm install --no-save", 1)  # `npm ci` would begin by deleting everything


def _npm_is_plain(lists: Mapping[str, str]) -> bool:
    """No script of the project's own runs on install, and each lock file is one that `npm ci` would accept."""
    tables = {path: json.loads(text) for path, text in lists.items() if path.endswith(".json")}
    for path, table in tables.items():
        hooks = (script for name, script in table.get("scripts", {}).items() if INSTALL_HOOK.fullmatch(name))
        if any(not re.fullmatch(r"husky( install)?", script) for script in hooks):
            return False
        for folder, locked in table["packages"].items() if path.endswith("package-lock.json") else ():
            package = tables.get(posixpath.join(posixpath.dirname(path), folder, "package.json"))
            if package and any(package.get(name, {}) != locked.get(name, {}) for name in _NPM_TABLES):
                return False
    return True


def _loosens(old: str, new: str) -> bool:
    """Whether a package has a new range. An update would keep its old version, and a fresh install would not."""
    before, after = (set(re.findall(r"""(?m)([A-Za-z][\w.-]*)([^\n,#]*)""", text)) for text in (old, new))
    altered = {name.lower() for name, _ in before - after} - {"version"}
    return any(name.lower() in altered and not re.search(r"==[\w.]+(?![\w.*])", rest) for name, rest in after - before)


def can_update(old: Mapping[str, str], new: Mapping[str, str]) -> bool:
    """Whether an update gives what a fresh install would. Both hold the text of each of `PACKAGE_LISTS`, by path."""

    def is_locked(path: str) -> bool:
        names = ("package-lock.json", "pnpm-lock.yaml") if path.endswith("package.json") else ("uv.lock",)
        folders = [posixpath.dirname(each) for each in new if posixpath.basename(each) in names]
        is_governed = path.endswith(("package.json", "pyproject.toml"))
        return is_governed and any(not folder or path.startswith(f"{folder}/") for folder in folders)

    unlocked = (path for path in new if "lock" not in posixpath.basename(path) and not is_locked(path))
    try:
        return _npm_is_plain(new) and not any(_loosens(old.get(path, ""), new[path]) for path in unlocked)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return False
