"""Finds source files of which set-up made a second copy, by installing or by building them."""

import posixpath
import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from supervisor.proof.layout import looks_like_test
from supervisor.setup.install import Setup

_MOST_PACKAGES = 4
# Careless packages install folders with these names, so finding one says nothing.
_NOT_SHIPPED = {"docs", "doc", "examples", "scripts", "tools", "benchmarks", "setup.py", "__init__.py"}


def _installed_packages(setup: Setup, files: Collection[str]) -> Iterator[list[str]]:
    projects = {"", *(posixpath.dirname(path) for path in files if path.endswith(("pyproject.toml", "setup.py")))}
    roots = {posixpath.join(project, folder) for project in projects for folder in ("", "src/", "lib/")}
    folders = setup.site_packages()
    installed = {path.name for folder in folders for path in folder.iterdir()} - _NOT_SHIPPED
    packages: dict[str, list[str]] = {}
    for root in sorted(roots):
        for path in files:
            module = path.removeprefix(root)
            name = module.partition("/")[0]
            is_source = (
                name in installed and path.startswith(root) and path.endswith(".py") and not looks_like_test(path)
            )
            if is_source and any((folder / module).exists() for folder in folders):
                packages.setdefault(root + name, []).append(path)
    yield from packages.values()


def _built_scripts(setup: Setup, files: Collection[str]) -> Iterator[list[str]]:
    built = {path.stem for path in (setup.entry / "copied").rglob("*") if path.suffix in (".js", ".mjs", ".cjs")}
    scripts = (path for path in files if re.search(r"\.[cm]?[jt]sx?$", path) and not re.search(r"config\.|^\.", path))
    sources = [path for path in scripts if not looks_like_test(path)]
    if built & {PurePosixPath(path).stem for path in sources}:
        yield sorted(sources, key=lambda path: PurePosixPath(path).stem not in built)


def suspects(setup: Setup, files: Collection[str]) -> list[list[str]]:
    """The files of each package that the suite might be loading from its copy."""
    return [*_installed_packages(setup, files), *_built_scripts(setup, files)][:_MOST_PACKAGES]
