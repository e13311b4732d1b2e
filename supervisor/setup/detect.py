"""Finds a project's set-up and test commands by reading its files. None of its code runs."""

import re
import shlex
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from supervisor.git.mirror import Mirror
from supervisor.proof.model import Checks
from supervisor.setup.manifests import dependencies, dig, is_manifest, parse

_PYTHON_TEST = re.compile(r"(.*/)?(test[^/]*|[^/]*_test)\.py")
_TEST_GROUPS = ("test", "tests", "testing", "dev", "develop", "development")
_SAMPLED_TESTS = 60


@dataclass(frozen=True)
class _Project:
    paths: Collection[str]
    contents: Mapping[str, bytes]
    python_tests: list[str]

    def table(self, path: str) -> dict[str, Any]:
        return parse(path, self.contents.get(path, b""))

    def text(self, *paths: str) -> str:
        return b"\n".join(self.contents.get(path, b"") for path in paths).decode(errors="replace")


def _test_group(names: Iterable[str] | None) -> str | None:
    return next((name for name in _TEST_GROUPS if name in (names or ())), None)


def _wants_pytest(project: _Project) -> bool:
    configured = project.text("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", *_requirement_files(project))
    names = {path.rpartition("/")[2] for path in project.paths}
    if "pytest" in configured or names & {"conftest.py", "pytest.ini", "pytest.toml"}:
        return True
    tests = project.text(*project.python_tests)
    in_its_style = re.search(r"(?m)^(import pytest|from pytest|(async )?def test_|class Test\w*:)", tests)
    return "tests/runtests.py" not in project.paths and bool(in_its_style or "TestCase" not in tests)


def _requirement_files(project: _Project) -> list[str]:
    def first(*names: str) -> list[str]:
        return [name for name in names if name in project.paths][:1]

    forms = ("requirements-{}.txt", "requirements_{}.txt", "{}-requirements.txt", "{}_requirements.txt")
    for_tests = [form.format(group) for group in _TEST_GROUPS for form in (*forms, "requirements/{}.txt")]
    beside_tests = ("tests/requirements.txt", "test/requirements.txt")
    files = [*first("requirements.txt", "requirements/base.txt"), *first(*beside_tests, *for_tests)]
    return [path for path in files if dependencies("requirements.txt", project.contents.get(path, b""))]


def _pip_setup(project: _Project, pytest: bool) -> str:
    pyproject, config = project.table("pyproject.toml"), project.table("setup.cfg")
    script = project.text("setup.py")
    extra = _test_group(
        dig(pyproject, "project/optional-dependencies")
        or config.get("options.extras_require")
        # The table may be given a name long before it is passed.
        or re.findall(r"""["'](\w+)["']\s*(?::|\]\s*=)""", script if "extras_require" in script else "")
    )
    group = None if extra in _TEST_GROUPS[:3] else _test_group(pyproject.get("dependency-groups"))
    extra = None if group in _TEST_GROUPS[:3] else extra
    words = [word for path in _requirement_files(project) for word in ("-r", path)]
    declared = dig(pyproject, "project/dependencies") or []
    in_src = any(path.startswith("src/") and path.endswith(".py") for path in project.paths)
    if "build-system" in pyproject or "setup.py" in project.paths or ("project" in pyproject and in_src):
        needs_nothing = "project" in pyproject and not (declared or dig(pyproject, "project/dynamic") or words)
        if needs_nothing and not (pytest or in_src or extra or group or "setup.py" in project.paths):
            return ""
        words += ["-e", f".[{extra}]" if extra else "."]
    else:  # an application, which may not be installable
        words += [*declared, *(dig(pyproject, f"project/optional-dependencies/{extra}") or [])]
    words += [*(["--group", group] if group else []), *(["pytest"] if pytest else [])]
    upgrade = "pip install 'pip>=25.1' && " if group else ""
    return f"{upgrade}pip install {shlex.join(map(str, words))}" if words else ""


def _python_setup(project: _Project, pytest: bool) -> str:
    pyproject = project.table("pyproject.toml")
    extra = _test_group(dig(pyproject, "project/optional-dependencies") or dig(pyproject, "tool/poetry/extras"))
    if "uv.lock" in project.paths:
        group = _test_group(pyproject.get("dependency-groups"))
        options = (f" --extra {extra}" if extra else "") + (f" --group {group}" if group not in (None, "dev") else "")
        missing = pytest and 'name = "pytest"' not in project.text("uv.lock")
        return f"uv sync --frozen{options}" + (" && uv pip install pytest" if missing else "")
    if "poetry.lock" in project.paths or dig(pyproject, "tool/poetry/dependencies"):
        group = _test_group(dig(pyproject, "tool/poetry/group"))
        options = (f" --extras {extra}" if extra else "") + (f" --with {group}" if group else "")
        missing = pytest and not re.search(r"""(?m)^pytest\b|["']pytest\b""", project.text("pyproject.toml"))
        return f"poetry install{options}" + (" && pip install pytest" if missing else "")
    return _pip_setup(project, pytest)


def _unittest(project: _Project) -> str:
    """Discovery does not enter a folder that is no package, and reads only test*.py unless told."""
    tests = project.python_tests
    folder = next((name for name in ("tests", "test") if any(path.startswith(f"{name}/") for path in tests)), "")
    start = f" -s {folder}" if folder and f"{folder}/__init__.py" not in project.paths else ""
    pattern = " -p '*test*.py'" if any(path.endswith("_test.py") for path in tests) else ""
    return "python -m unittest" + (f" discover{start}{pattern}" if start or pattern else "")


def _python(project: _Project) -> Checks | None:
    if not project.python_tests:
        return None
    pytest = _wants_pytest(project)
    if "tests/runtests.py" in project.paths and not pytest:
        # Django's parallel runner stops at the first failure unless tblib is installed.
        test = "python tests/runtests.py" + (" --parallel 1" if "django/__init__.py" in project.paths else "")
    elif "manage.py" in project.paths and not pytest:
        test = "python manage.py test"
    else:
        test = "python -m pytest" if pytest else _unittest(project)
    setup = _python_setup(project, pytest)
    uninstalled = not re.search(r"-e \.|^uv |^poetry ", setup)
    if uninstalled and any(re.fullmatch(r"src/.*\.py", path) for path in project.paths):
        test = f"PYTHONPATH=src {test}"
    return Checks(setup, test)


def _node_setup(project: _Project, manager: str) -> str:
    if manager == "pnpm":
        return "pnpm install" + (" --frozen-lockfile" if "pnpm-lock.yaml" in project.paths else "")
    if manager == "yarn":
        return "yarn install" + (" --frozen-lockfile" if "yarn lockfile v1" in project.text("yarn.lock") else "")
    if not dependencies("package.json", project.contents["package.json"]):
        return ""
    return "npm ci" if {"package-lock.json", "npm-shrinkwrap.json"} & {*project.paths} else "npm install"


def _node(project: _Project) -> Checks | None:
    if "package.json" not in project.contents:
        return None
    package = project.table("package.json")
    locked = "pnpm" if "pnpm-lock.yaml" in project.paths else "yarn" if "yarn.lock" in project.paths else "npm"
    named = str(package.get("packageManager")).partition("@")[0]
    manager = named if named in ("npm", "pnpm", "yarn") else locked
    script = str(dig(package, "scripts/test") or "")
    if script and "no test specified" not in script:
        test = f"{manager} test"
    elif runner := next((name for name in ("vitest", "jest") if dig(package, f"devDependencies/{name}")), None):
        test = f"npx {runner}"
    elif any(re.search(r"(^|/)test/.*\.[cm]?js$|[._-]test\.[cm]?js$", path) for path in project.paths):
        test = "node --test"
    else:
        return None
    return Checks(_node_setup(project, manager), test)


def _go(project: _Project) -> Checks | None:
    # Compiling the tests once fills the build cache that every run starts from.
    setup = "go mod download && { go test -exec true ./... || true; }"
    return Checks(setup, "go test ./...") if "go.mod" in project.paths else None


def _cargo(project: _Project) -> Checks | None:
    test = "cargo test --workspace" if "workspace" in project.table("Cargo.toml") else "cargo test"
    return Checks(f"cargo fetch && {{ {test} --no-run || true; }}", test) if "Cargo.toml" in project.paths else None


def _make(project: _Project) -> Checks:
    target = re.search(r"(?m)^(test|check)\s*:(?!=)", project.text("Makefile"))
    return Checks(test=f"make {target[1]}") if target else Checks()


def _main_languages(project: _Project) -> list[Checks]:
    """Leaves out a stray Python script's test, and a package.json that only serves a project in another language."""
    python, node, compiled = _python(project), _node(project), [_go(project), _cargo(project)]
    declared = {"pyproject.toml", "setup.py", "manage.py", *_requirement_files(project)} & {*project.paths}
    if not declared and (node or any(compiled)):
        python = None
    if (python or any(compiled)) and not re.search(r"vitest|jest|mocha|--test\b", project.text("package.json")):
        node = None
    return [checks for checks in (python, node, *compiled) if checks]


async def detect(mirror: Mirror, commit: str) -> Checks:
    """`test` is empty if no checks are found. A project in several languages gets the commands of each."""
    paths = await mirror.files(commit)
    tests = sorted((path for path in paths if _PYTHON_TEST.fullmatch(path)), key=lambda path: path.count("/"))
    sample = tests[:_SAMPLED_TESTS]
    wanted = [*filter(is_manifest, paths), "tox.ini", "Makefile", *sample]
    contents = await mirror.read(commit, wanted)
    real_tests = [path for path in sample if re.search(rb"def test|TestCase", contents.get(path, b""))]
    project = _Project(paths, contents, real_tests)
    found = _main_languages(project)
    if not found:
        return Checks(_python_setup(project, pytest=False), _make(project).test)
    setup = " && ".join(checks.setup for checks in found if checks.setup)
    each = "".join(f"{checks.test} || failed=1; " for checks in found)  # one red suite must not hide the next
    return Checks(setup, found[0].test if len(found) == 1 else f"{each}exit ${{failed:-0}}")
