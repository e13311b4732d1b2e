"""Finds a Python project's set-up command."""

import re
import shlex
from collections.abc import Iterable

from supervisor.languages.python import undeclared
from supervisor.languages.python.layout import (
    CONFTEST,
    LOCKS,
    PYTEST_FILES,
    TEST_GROUPS,
    manifest_text,
    own_tests,
    requirement_files,
    tox_settings,
    workspace_of,
)
from supervisor.languages.python.manifests import REQUIREMENTS
from supervisor.languages.tables import ProjectFiles, dig

_REQUIREMENT = re.compile(r"[A-Za-z][\w.-]*(\[[\w,-]+\])?\s*([<>=!~][\w.*<>=!~, ]*)?")
_BUILD_SETTINGS = [
    "poetry/packages",
    "poetry/package-mode",
    "hatch/build",
    "flit",
    "setuptools",
    "pdm/build",
    "uv",
    "maturin",
    "scikit-build",
]


def _test_group(names: Iterable[str] | None) -> str | None:
    """By its name, unless only another holds pytest."""
    usual = [name for name in TEST_GROUPS if name in (names or ())]
    tables = names if isinstance(names, dict) else {}
    with_pytest = [name for name in (*usual, *tables) if "pytest" in str(tables.get(name))]
    return next((name for name in (*with_pytest, *usual) if re.fullmatch(r"[\w.-]+", name)), None)


def _tox_deps(project: ProjectFiles) -> list[str]:
    lines = tox_settings(project).get("deps", "").splitlines()
    bare = (re.sub(r"\s#.*", "", line).strip() for line in lines)
    return [line for line in bare if _REQUIREMENT.fullmatch(line)]


def _hatch_lists(project: ProjectFiles, *keys: str) -> list[str]:
    """From the environment that runs the tests."""
    environments = dig(project.table("pyproject.toml"), "tool/hatch/envs")
    name = next((name for name in ("hatch-test", "test", "tests", "default") if dig(environments, name)), "default")
    lists = (dig(environments, f"{name}/{key}") for key in keys)
    return [line for each in lists if isinstance(each, list) for line in map(str, each) if _REQUIREMENT.fullmatch(line)]


def _conda_deps(project: ProjectFiles) -> list[str]:
    """Most of conda's Python packages have the same name on PyPI."""
    listed = (project.table("environment.yml") or project.table("environment.yaml")).get("dependencies")
    entries = listed if isinstance(listed, list) else []
    lines = [line for each in entries for line in (dig(each, "pip") or [each]) if isinstance(line, str)]
    pinned = (re.sub(r"(?<=\w)(?:=| +)(\d+(\.\d+)*)\S*", r"==\1.*", line.rpartition("::")[2]) for line in lines)
    return [line for line in pinned if _REQUIREMENT.fullmatch(line) and not re.match(r"(python|pip)(?![\w-])", line)]


def _forgotten(project: ProjectFiles, pytest: bool) -> list[str]:
    every_list = (path for path in project.contents if re.search(REQUIREMENTS, path))
    declared = manifest_text(project) + project.text(*LOCKS, *every_list) + " ".join(_tox_deps(project))
    tests = project.text(*own_tests(project), "conftest.py", *filter(CONFTEST.fullmatch, project.contents))
    modules = {name for path in project.paths if path.endswith(".py") for name in path[:-3].split("/")}
    found = undeclared.testing_packages(declared, project.text(*PYTEST_FILES), tests, modules)
    return [name for name in found if pytest or not name.startswith("pytest")]


def _development_deps(project: ProjectFiles) -> list[str]:
    """The older tables of uv and PDM."""
    tools = project.table("pyproject.toml").get("tool")
    groups = dig(tools, "pdm/dev-dependencies")
    listed = dig(tools, "uv/dev-dependencies") or dig(groups, _test_group(groups) or "dev")
    return [line for line in map(str, listed if isinstance(listed, list) else ()) if _REQUIREMENT.fullmatch(line)]


def _pip_setup(project: ProjectFiles, pytest: bool) -> str:
    pyproject, config = project.table("pyproject.toml"), project.table("setup.cfg")
    script = project.text("setup.py")
    extra = _test_group(
        dig(pyproject, "project/optional-dependencies")
        or config.get("options.extras_require")
        # The table may be given a name long before it is passed.
        or re.findall(r"""["'](\w+)["']\s*(?::|\]\s*=)""", script if "extras_require" in script else "")
    )
    group = None if extra in TEST_GROUPS[:3] else _test_group(pyproject.get("dependency-groups"))
    extra = None if group in TEST_GROUPS[:3] else extra
    tox_extras = re.findall(r"(?m)(?:^|,) *([\w-]+) *(?=,|$)", tox_settings(project).get("extras", ""))
    files = requirement_files(project)
    # With hashes in one file, pip refuses anything without one in the same command.
    hashed = [path for path in files if "--hash=" in project.text(path)]
    words = [word for path in files if path not in hashed for word in ("-r", path)]
    declared = dig(pyproject, "project/dependencies") or []
    for_tests = extra or group or any(re.search("test|dev", path) for path in files)
    from_hatch = _hatch_lists(project, "dependencies", "extra-dependencies")
    from_tox = [] if for_tests else _tox_deps(project) or from_hatch or _development_deps(project)
    in_src = any(path.startswith("src/") and path.endswith(".py") for path in project.paths)
    is_package = "build-system" in pyproject and (in_src or _can_be_built(project) or not declared)
    if is_package or "setup.py" in project.paths or ("project" in pyproject and in_src):
        needs_nothing = "project" in pyproject and not (declared or dig(pyproject, "project/dynamic") or files)
        if needs_nothing and not (pytest or in_src or extra or group or from_tox or "setup.py" in project.paths):
            return ""
        extras = ",".join(dict.fromkeys(filter(None, (extra, *tox_extras, *_hatch_lists(project, "features")))))
        words += ["-e", f".[{extras}]" if extras else "."]
    else:  # an application, which may not be installable
        words += [*declared, *(dig(pyproject, f"project/optional-dependencies/{extra}") or [])]
        words = words if words or hashed else _conda_deps(project)
    words += [
        *(["--group", group] if group else []),
        *from_tox,
        *(["pytest"] if pytest and "pytest" not in (*words, *from_tox) else []),
        *_forgotten(project, pytest),
    ]
    steps = ["pip install 'pip>=25.1'"] if group else []
    steps += [f"pip install --no-deps -r {shlex.quote(path)}" for path in hashed]
    return " && ".join((*steps, *([f"pip install {shlex.join(map(str, words))}"] if words else [])))


def _can_be_built(project: ProjectFiles) -> bool:
    """A build fails on an application that has no package of the project's name, and does not say what to ship."""
    pyproject = project.table("pyproject.toml")
    name = re.sub(r"[-.]", "_", str(dig(pyproject, "tool/poetry/name") or dig(pyproject, "project/name"))).lower()
    is_told = project.has("setup.py", "setup.cfg") or any(
        dig(pyproject, f"tool/{each}") is not None for each in _BUILD_SETTINGS
    )
    ships_any_package = str(dig(pyproject, "build-system/build-backend")).startswith("pdm.")
    package = r"\w+/__init__\.py$" if ships_any_package else rf"{re.escape(name)}(/|\.py$)"
    return bool(is_told) or any(re.match(rf"(src/)?{package}", path) for path in project.paths)


def setup_command(project: ProjectFiles, pytest: bool) -> str:
    if workspace_of(project):
        return ""
    pyproject = project.table("pyproject.toml")
    extra = _test_group(dig(pyproject, "project/optional-dependencies") or dig(pyproject, "tool/poetry/extras"))
    lacks_pytest = pytest and not re.search(r'name = "pytest"|"pytest": ', project.text(*LOCKS))
    if project.has("uv.lock") or dig(pyproject, "tool/uv/workspace"):
        group = _test_group(pyproject.get("dependency-groups"))
        options = " --frozen" if project.has("uv.lock") else ""
        options += (f" --extra {extra}" if extra else "") + (f" --group {group}" if group not in (None, "dev") else "")
        options += " --all-packages" if dig(pyproject, "tool/uv/workspace") else ""
        return f"uv sync{options}" + (" && uv pip install pytest" if lacks_pytest else "")
    if project.has("pdm.lock") and not requirement_files(project):  # an exported lock needs no PDM
        locked = dig(project.table("pdm.lock"), "metadata/groups") or ()
        options = f" --group {extra}" if extra in locked else ""
        return f"pdm sync{options}" + (" && pip install pytest" if lacks_pytest else "")
    if project.has("Pipfile.lock") or (project.has("Pipfile") and not requirement_files(project)):
        install = "pipenv sync --dev" if project.has("Pipfile.lock") else "pipenv install --dev --skip-lock"
        return install + (" && pip install pytest" if lacks_pytest else "")
    if "poetry.lock" in project.paths or dig(pyproject, "tool/poetry/dependencies"):
        group = _test_group(dig(pyproject, "tool/poetry/group"))
        options = (f" --extras {extra}" if extra else "") + (f" --with {group}" if group else "")
        options += "" if _can_be_built(project) else " --no-root"
        missing = pytest and not re.search(r"""(?m)^pytest\b|["']pytest\b""", project.text("pyproject.toml"))
        return f"poetry install{options}" + (" && pip install pytest" if missing else "")
    return _pip_setup(project, pytest)
