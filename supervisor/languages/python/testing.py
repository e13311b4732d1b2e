"""Finds a Python project's test command, and what it needs around it."""

import fnmatch
import posixpath
import re
import shlex
import sys

from supervisor.languages.python import settings
from supervisor.languages.python.layout import (
    CONFTEST,
    LOCKS,
    PYTEST_FILES,
    TEST_FILE,
    django_folder,
    manage_command,
    manifest_text,
    own_tests,
    packages_below,
    requirement_files,
    tox_settings,
)
from supervisor.languages.tables import ProjectFiles

_FOUND_BY_PYTEST = re.compile(r"(.*/)?(test_[^/]*|[^/]*_test)\.py")
TEST_SETTINGS = re.compile(r"\w+(/\w+)?/(settings[/_]test(s|ing)?|test_settings)\.py")


def _wants_pytest(project: ProjectFiles) -> bool:
    configured = project.text(
        "pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "Pipfile", *requirement_files(project)
    )
    nested = tuple(f"{folder}/" for folder in packages_below(project))
    names = {path.rpartition("/")[2] for path in project.paths if not path.startswith(nested)}
    if names & {"conftest.py", "pytest.ini", "pytest.toml"}:
        return True
    tests = project.text(*own_tests(project))
    if manage_command(project) and "TestCase" in tests:  # pytest cannot run Django's tests unless it is set up to
        return bool(re.search(r"(?m)^(import|from) pytest", tests) or re.search("pytest.django", configured))
    if "pytest" in configured:
        return True
    in_its_style = re.search(r"(?m)^(import pytest|from pytest|(async )?def test_|class Test\w*:)", tests)
    return "tests/runtests.py" not in project.paths and bool(in_its_style or "TestCase" not in tests)


def _discovery_roots(project: ProjectFiles) -> set[str]:
    """Where unittest would have to start, since it does not enter a folder that is no package."""
    tests = [path for path in own_tests(project) if path.startswith(("tests/", "test/"))] or own_tests(project)
    roots = set()
    for folder in (posixpath.dirname(path) for path in tests if path.count("/") == tests[0].count("/")):
        while folder and f"{folder}/__init__.py" in project.paths:
            folder = posixpath.dirname(folder)
        roots.add(folder)
    return roots


def _unittest(project: ProjectFiles) -> str:
    """Discovery reads only test*.py unless told."""
    start = f" -s {shlex.quote(root)}" if (root := min(_discovery_roots(project))) else ""
    pattern = " -p '*test*.py'" if any(path.endswith(("_test.py", "_tests.py")) for path in own_tests(project)) else ""
    return "python -m unittest" + (f" discover{start}{pattern}" if start or pattern else "")


def _pytest(project: ProjectFiles) -> str:
    """Left to itself, pytest does not read a tests.py."""
    missed = [posixpath.basename(path) for path in own_tests(project) if not _FOUND_BY_PYTEST.fullmatch(path)]
    patterns = [each for each in ("tests.py", "tests_*.py", "*_tests.py") if fnmatch.filter(missed, each)]
    if len(missed) == len(own_tests(project)):
        patterns = ["test*.py", *(each for each in patterns if each.startswith("*"))]
    elif patterns:
        patterns += ["test_*.py", "*_test.py"]
    is_told = "python_files" in project.text(*PYTEST_FILES)
    options = ["-o", f"python_files={' '.join(patterns)}"] if patterns and not is_told else []
    if "testpaths" not in project.text(*PYTEST_FILES):
        options += [
            f"--ignore={folder}" for folder in packages_below(project) if _is_tested_apart(project.within(folder))
        ]
        options += _folders_to_name(project)
    return " ".join(("python -m pytest", *map(shlex.quote, options)))


def _folders_to_name(project: ProjectFiles) -> list[str]:
    """pytest refuses `pytest_plugins` in a conftest.py below the root, unless it is told to start there."""
    nested = tuple(f"{folder}/" for folder in packages_below(project))
    conftests = (path for path in project.contents if CONFTEST.fullmatch(path) and not path.startswith(nested))
    loading = (path for path in conftests if re.search(r"(?m)^pytest_plugins\b", project.text(path)))
    if not (folders := sorted(f"{posixpath.dirname(path)}/" for path in loading if not re.match(r"test[^/]*/c", path))):
        return []
    tests = (path for path in project.paths if _FOUND_BY_PYTEST.fullmatch(path))
    return [
        *folders,
        *sorted({posixpath.dirname(path) or path for path in tests if not path.startswith((*nested, *folders))}),
    ]


def _is_tested_apart(package: ProjectFiles) -> bool:
    """A conftest.py of a package that is not installed would stop every test."""
    has_tests = any(map(TEST_FILE.fullmatch, package.paths))
    return has_tests and (package.has(*LOCKS) or any(path.endswith("conftest.py") for path in package.paths))


def test_command(project: ProjectFiles, runner: str) -> str:
    if not own_tests(project):
        return ""
    pytest = runner == "pytest" or (_wants_pytest(project) and not (runner and manage_command(project)))
    if "tests/runtests.py" in project.paths and not pytest:
        # Django's parallel runner stops at the first failure unless tblib is installed.
        return "python tests/runtests.py" + (" --parallel 1" if "django/__init__.py" in project.paths else "")
    if manage_command(project) and not pytest:
        return f"{manage_command(project)} test"
    folder = django_folder(project)
    if folder and not _names_settings(project) and all(path.startswith(f"{folder}/") for path in own_tests(project)):
        return f"cd {folder} && {_pytest(project.within(folder))}"
    return _pytest(project) if pytest or len(_discovery_roots(project)) > 1 else _unittest(project)


def _names_settings(project: ProjectFiles) -> bool:
    """Whether pytest's configuration names Django's settings."""
    in_tox = project.table("tox.ini").get("pytest", "")
    configuration = f"{project.text(*(name for name in PYTEST_FILES if name != 'tox.ini'))} {in_tox}"
    return bool(re.search(r"(?i:DJANGO_SETTINGS_MODULE)|--ds\b", configuration))


def django_env(project: ProjectFiles, test: str) -> dict[str, str]:
    """Django's settings for tests, unless pytest's configuration names its own."""
    if (folder := django_folder(project)) is None or ("pytest" in test and _names_settings(project)):
        return {}
    site = project.within(folder)
    for_tests = (path for path in site.paths if TEST_SETTINGS.fullmatch(path) and "def test" not in site.text(path))
    if module := next(for_tests, ""):
        return {"DJANGO_SETTINGS_MODULE": module.removesuffix(".py").replace("/", ".")}
    usual = re.search(r"""DJANGO_SETTINGS_MODULE["'],\s*["']([\w.]+)""", site.text("manage.py"))
    return {"DJANGO_SETTINGS_MODULE": usual[1]} if usual and "pytest" in test else {}  # pytest skips manage.py


def tox_env(project: ProjectFiles) -> dict[str, str]:
    shared = tox_settings(project)
    return dict(
        re.findall(
            r"(?m)^(?!PATH|HOME|PIP_|UV_|LD_|BASH|COVERAGE)([A-Z_]+) *= *([^{}#\n\0]+)$",
            shared.get("setenv") or shared.get("set_env", ""),
        )
    )


def static_files(project: ProjectFiles) -> str:
    """With this storage, no page renders until the files are collected."""
    if any(path.endswith("/staticfiles.json") for path in project.paths):
        return ""  # collecting again would drop the built files from the committed manifest
    is_needed = manage_command(project) and "ManifestStaticFilesStorage" in settings.text(project)
    return f"{{ ({manage_command(project)} collectstatic --noinput) || true; }}" if is_needed else ""


def import_root(project: ProjectFiles) -> str:
    """The folder that holds what the tests import, if that is not the project's own."""
    if any(re.fullmatch(r"src/.*\.py", path) for path in project.paths):
        return "src"
    modules = [path.removesuffix(".py").split("/") for path in project.paths if path.endswith(".py")]
    imported = set(re.findall(r"(?m)^(?:from|import) (\w+)", project.text(*own_tests(project))))
    installed = re.findall(r"\w+", manifest_text(project).lower())
    missing = imported - {names[0] for names in modules} - {*sys.stdlib_module_names, *installed, "pytest"}
    folders = (names[0] for names in modules if len(names) > 1 and names[1] in missing)
    usable = (name for name in folders if re.fullmatch(r"(?!test)[\w-]+", name))
    return next((name for name in usable if not project.has(f"{name}/__init__.py")), "")
