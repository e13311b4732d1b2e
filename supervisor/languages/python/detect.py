"""Puts together a Python project's commands."""

import re
from collections.abc import Collection

from supervisor.languages.language import Confidence, Detected, Environment
from supervisor.languages.python import serving, settings
from supervisor.languages.python.checks import further_checks
from supervisor.languages.python.installing import setup_command
from supervisor.languages.python.layout import (
    CONFTEST,
    LOCKS,
    MANAGE,
    PYTEST_FILES,
    manage_command,
    manifest_text,
    requirement_files,
    sample_of_tests,
    workspace_of,
)
from supervisor.languages.python.testing import (
    TEST_SETTINGS,
    django_env,
    import_root,
    static_files,
    test_command,
    tox_env,
)
from supervisor.languages.tables import ProjectFiles, dig
from supervisor.languages.toolchain import DEPENDENCIES

# Packages that have no wheel, and the runtimes that building them takes.
_BUILT_WITH = {"psycopg2": ("cc", "libpq"), "mysqlclient": ("cc", "libmariadb"), "uwsgi": ("cc",)}


def files_to_read(paths: Collection[str]) -> list[str]:
    patterns = (CONFTEST, MANAGE, TEST_SETTINGS, settings.FILES)
    matching = (path for pattern in patterns for path in filter(pattern.fullmatch, paths))
    return [*PYTEST_FILES, "conftest.py", *serving.FILES, *sample_of_tests(paths), *matching]


def _is_declared(project: ProjectFiles) -> bool:
    return project.has(
        "pyproject.toml", "setup.py", "manage.py", "Pipfile", "environment.yml", *requirement_files(project)
    )


def _accepted_version(project: ProjectFiles) -> str:
    pyproject = project.table("pyproject.toml")
    declared = dig(pyproject, "project/requires-python") or dig(pyproject, "tool/poetry/dependencies/python")
    elsewhere = re.search(
        r"""(?m)(?:python_version|python_requires) *= *["']?([<>=~]*3[\d.]*)|[-[,] *python *=?([<>]?=?3[\d.]*)""",
        project.text("Pipfile", "setup.cfg", "setup.py", "environment.yml"),
    )
    return str(declared or (elsewhere and (elsewhere[1] or elsewhere[2])) or "")


def _build_tools(declared: str) -> dict[str, str]:
    built = (name for name in _BUILT_WITH if re.search(rf"""(?mi)(^|["']){name}(?![\w-])""", declared))
    return {tool: "" for name in built for tool in _BUILT_WITH[name]}


def detect(project: ProjectFiles, runner: str = "") -> Detected:
    """`runner` is the one that CI uses, if that is known."""
    test, workspace = test_command(project, runner), workspace_of(project)
    install = setup_command(project, pytest="pytest" in test)
    uninstalled = not (workspace or re.search(r"-e '?\.|^uv |^poetry (?!.*--no-root)|^pdm ", install))
    if test and uninstalled and not test.startswith("cd ") and (folder := import_root(project)):
        test = f"PYTHONPATH={folder} {test}"
    declared = manifest_text(project)
    checks = further_checks(project, declared, manage_command(project)) if install or workspace else {}
    return Detected(
        install,
        test,
        Confidence.SURE if _is_declared(project) else Confidence.STRAY_FILES,
        prepare=static_files(project) if test else "",
        lint=checks.get("lint", ""),
        typecheck=checks.get("typecheck", ""),
        migrations=checks.get("migrations", ""),
        migrate="alembic upgrade head" if project.has("alembic.ini") else "",
        serve=serving.serve_command(project, declared, manage_command(project)) if install or workspace else "",
        runtimes={"python": _accepted_version(project)} | _build_tools(declared),
        env=django_env(project, test) | (tox_env(project) if test else {}),
        required_env=settings.required_env(project, declared),
        addresses=settings.addresses(project),
        stands_alone=bool(workspace) or project.has(*LOCKS),
    )


def own_environment(name: str, setup: str) -> Environment:
    venv = f"{DEPENDENCIES}/venv-{name}"
    return Environment(
        f"venv-{name}",
        f"python -I -m venv {'--without-pip ' if setup.startswith('uv ') and '&& pip' not in setup else ''}{venv}",
        f"export VIRTUAL_ENV={venv} UV_PROJECT_ENVIRONMENT={venv} UV_PYTHON={venv}/bin/python PATH={venv}/bin:$PATH",
    )
