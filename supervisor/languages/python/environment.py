"""A project's virtual environment: how it is made, and what set-up left in it."""

import asyncio
import contextlib
import os
import posixpath
import re
import shlex
from collections.abc import Collection, Iterator
from pathlib import Path

from supervisor.languages.python import interpreters
from supervisor.languages.python.manifests import REQUIREMENTS
from supervisor.languages.toolchain import BIN, DEPENDENCIES, PROBES, Needs, Toolchain, standalone_program

VENV = f"{DEPENDENCIES}/venv"

# Reaches a Python whose wrapper has replaced PYTHONPATH. The folder is there only while a proof runs.
_HOOK = f"{PROBES}/python\nimport os; os.path.isdir('{PROBES}') and __import__('nightwarden_probe.boot')\n"
_VENVS = ("deps/venv*", "mounted/*", "copied/.*/*")
# Careless packages install folders with these names, so finding one says nothing.
_NOT_SHIPPED = {"docs", "doc", "examples", "scripts", "tools", "benchmarks", "setup.py", "__init__.py"}


def _interpreter(needs: Needs) -> Path:
    if chosen := needs.chosen.get("python"):
        return chosen
    required = needs.setting("pyproject.toml", "project/requires-python")
    required = required or needs.setting("pyproject.toml", "tool/poetry/dependencies/python")
    pinned = re.search(rb"\d+\.\d+", needs.contents.get(".python-version", b""))
    return interpreters.choose(pinned[0].decode() if pinned else "", required).program


def _python(needs: Needs) -> Toolchain:
    if not needs.wants("python", r"python[\d.]*|pip3?|pytest|uv|poetry|pdm|pipenv|tox|nox", r"\.py$"):
        return Toolchain()
    python = _interpreter(needs)
    venv = f"{shlex.quote(str(python))} -I -m venv"  # -I: the repository may have a venv.py
    # Installing pip takes seconds, so it is left out where neither the command nor a script of the project can call it.
    scripts = {os.path.normpath(word) for word in needs.setup.split()} & {*needs.paths}
    callers = re.search(r"(?<!uv )\b(pip3?|make|just|task|poetry|pdm|pipenv)\b", needs.setup)
    wants_pip = callers or any(not re.search(rf"{REQUIREMENTS}|\.(toml|lock|cfg|json)$", path) for path in scripts)
    prepare = [f"{venv} {'' if wants_pip else '--without-pip '}{VENV}"]
    uv = standalone_program("uv") if needs.uses(r"uv|poetry|pdm|pipenv|as-of \S+ pip", r"^uv\.lock$") else Toolchain()
    old_lock = re.search(rb'lock-version = "(1\.|2\.0)', needs.contents.get("poetry.lock", b""))
    for tool, package in (
        ("uv", "uv"),
        ("poetry", "'poetry<2'" if old_lock else "poetry"),
        ("pdm", "'pdm[locked]'"),  # its latest dependencies have broken it
        ("pipenv", "pipenv"),
    ):
        if needs.names(tool) and not (tool == "uv" and uv):
            own = f"{DEPENDENCIES}/{tool}"
            # An old pip takes minutes over these. uv does not know all of pip's settings, so pip may still be needed.
            with_uv = f"{venv} --without-pip {own} && uv pip install -q --python {own} {package} || " if uv else ""
            with_pip = f"{{ {venv} {own} && {own}/bin/pip install -q {package}; }}"
            prepare += [f"{with_uv}{with_pip} || exit", f"ln -s {own}/bin/{tool} {BIN}"]
    env = {
        "PATH": f"{VENV}/bin",
        "VIRTUAL_ENV": VENV,
        "UV_PROJECT_ENVIRONMENT": VENV,
        "UV_PYTHON": f"{VENV}/bin/python",
    }
    env |= {"UV_PYTHON_DOWNLOADS": "never", "UV_LINK_MODE": "copy", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    env |= {"UV_COMPILE_BYTECODE": "1"}  # the environment is read-only later, so Python cannot cache it then
    env |= {"PDM_CHECK_UPDATE": "false", "PIPENV_VERBOSITY": "-1"}
    return Toolchain(interpreters.mounts(python) + (uv.mounts if uv else ()), env, tuple(prepare), (python,))


async def toolchain(needs: Needs) -> Toolchain:
    return await asyncio.to_thread(_python, needs)


def site_packages(entry: Path, *venvs: str) -> list[Path]:
    found = (path for venv in venvs for path in entry.glob(f"{venv}/lib/python*/site-packages"))
    return [path for path in found if path.resolve().is_relative_to(entry.resolve())]


def add_probe_hook(made: Path) -> None:
    for folder in site_packages(made, *_VENVS):
        with contextlib.suppress(FileExistsError), (folder / "nightwarden.pth").open("x") as hook:
            hook.write(_HOOK)


def installed_packages(made: Path, sources: Collection[str]) -> Iterator[list[str]]:
    projects = {"", *(posixpath.dirname(path) for path in sources if path.endswith(("pyproject.toml", "setup.py")))}
    roots = {posixpath.join(project, folder) for project in projects for folder in ("", "src/", "lib/")}
    folders = site_packages(made, *_VENVS)
    installed = {path.name for folder in folders for path in folder.iterdir()} - _NOT_SHIPPED
    packages: dict[str, list[str]] = {}
    for root in sorted(roots):
        for path in sources:
            module = path.removeprefix(root)
            name = module.partition("/")[0]
            is_module = name in installed and path.startswith(root) and path.endswith(".py")
            if is_module and any((folder / module).exists() for folder in folders):
                packages.setdefault(root + name, []).append(path)
    yield from packages.values()
