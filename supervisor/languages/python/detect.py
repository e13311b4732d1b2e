"""Finds a Python project's set-up and test commands."""

import fnmatch
import posixpath
import re
import shlex
import sys
from collections.abc import Collection, Iterable

from supervisor.languages.language import Confidence, Detected, Environment
from supervisor.languages.python import serving, settings, test_tools
from supervisor.languages.python.checks import further_checks
from supervisor.languages.python.manifests import REQUIREMENTS, requirements
from supervisor.languages.tables import ProjectFiles, dig
from supervisor.languages.toolchain import DEPENDENCIES

_TEST_GROUPS = ("test", "tests", "testing", "dev", "develop", "development", "local", "ci")
_PYTEST_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml")
_FOUND_BY_PYTEST = re.compile(r"(.*/)?(test_[^/]*|[^/]*_test)\.py")
_REQUIREMENT = re.compile(r"[A-Za-z][\w.-]*(\[[\w,-]+\])?\s*([<>=!~][\w.*<>=!~, ]*)?")
_TEST_FILE = re.compile(r"(.*/)?(test[^/]*|[^/]*_tests?)\.py")
_MANAGE = re.compile(r"([\w-]+/)?manage\.py")
_CONFTEST = re.compile(r"([^/]+/){1,3}conftest\.py")
_SAMPLED_TESTS = 60
_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock")
_PACKAGE_FILES = ("pyproject.toml", "setup.py", "requirements.txt", "Pipfile")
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
_HAS_NO_WHEEL = re.compile(r"""(?mi)(^|["'])(psycopg2|mysqlclient|uwsgi)(?![\w-])""")
_TEST_SETTINGS = re.compile(r"\w+(/\w+)?/(settings[/_]test(s|ing)?|test_settings)\.py")


def _sample_of_tests(paths: Iterable[str]) -> list[str]:
    """Nearest the root first."""
    return sorted(filter(_TEST_FILE.fullmatch, paths), key=lambda path: path.count("/"))[:_SAMPLED_TESTS]


def files_to_read(paths: Collection[str]) -> list[str]:
    patterns = (_CONFTEST, _MANAGE, _TEST_SETTINGS, settings.FILES)
    matching = (path for pattern in patterns for path in filter(pattern.fullmatch, paths))
    return [*_PYTEST_FILES, "conftest.py", *serving.FILES, *_sample_of_tests(paths), *matching]


def _packages_below(project: ProjectFiles) -> list[str]:
    """Folders with a manifest of their own. A tests/requirements.txt makes no package."""
    folders = (posixpath.dirname(path) for path in project.paths if posixpath.basename(path) in _PACKAGE_FILES)
    return sorted({folder for folder in folders if folder and not re.search(r"(^|/)tests?(/|$)", folder)})


def _tests(project: ProjectFiles) -> list[str]:
    nested = tuple(f"{folder}/" for folder in _packages_below(project))
    sample = _sample_of_tests(path for path in project.contents if not path.startswith(nested))
    with_tests = (path for path in sample if re.search(rb"def test|TestCase", project.contents[path]))
    # Django starts every app with a tests.py that only imports TestCase.
    return [path for path in with_tests if re.search(rb"def |class ", project.contents[path])]


def _django_folder(project: ProjectFiles) -> str | None:
    """Where Django's manage.py is, which may be one folder down. Flask projects have a script of that name too."""
    scripts = (path for path in project.paths if _MANAGE.fullmatch(path) and "flask" not in project.text(path).lower())
    return min((each for each in map(posixpath.dirname, scripts) if each not in _packages_below(project)), default=None)


def _manage(project: ProjectFiles) -> str:
    folder = _django_folder(project)
    return "" if folder is None else f"cd {folder} && python manage.py" if folder else "python manage.py"


def _workspace_of(project: ProjectFiles) -> ProjectFiles | None:
    members = ((outer, dig(outer.table("pyproject.toml"), "tool/uv/workspace/members")) for outer in project.above())
    return next((outer for outer, patterns in members if project.is_member(outer, patterns)), None)


def _test_group(names: Iterable[str] | None) -> str | None:
    """By its name, unless only another holds pytest."""
    usual = [name for name in _TEST_GROUPS if name in (names or ())]
    tables = names if isinstance(names, dict) else {}
    with_pytest = [name for name in (*usual, *tables) if "pytest" in str(tables.get(name))]
    return next((name for name in (*with_pytest, *usual) if re.fullmatch(r"[\w.-]+", name)), None)


def _wants_pytest(project: ProjectFiles) -> bool:
    configured = project.text(
        "pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "Pipfile", *_requirement_files(project)
    )
    nested = tuple(f"{folder}/" for folder in _packages_below(project))
    names = {path.rpartition("/")[2] for path in project.paths if not path.startswith(nested)}
    if names & {"conftest.py", "pytest.ini", "pytest.toml"}:
        return True
    tests = project.text(*_tests(project))
    if _manage(project) and "TestCase" in tests:  # pytest cannot run Django's tests unless it is set up to
        return bool(re.search(r"(?m)^(import|from) pytest", tests) or re.search("pytest.django", configured))
    if "pytest" in configured:
        return True
    in_its_style = re.search(r"(?m)^(import pytest|from pytest|(async )?def test_|class Test\w*:)", tests)
    return "tests/runtests.py" not in project.paths and bool(in_its_style or "TestCase" not in tests)


def _requirement_files(project: ProjectFiles) -> list[str]:
    def first(*names: str) -> list[str]:
        return [name for name in names if name in project.paths][:1]

    forms = [form for mark in "-_." for form in (f"requirements{mark}{{}}.txt", f"{{}}{mark}requirements.txt")]
    forms += ["requirements/{}.txt", "requirements/requirements-{}.txt"]
    for_tests = [form.format(group) for group in _TEST_GROUPS for form in forms]
    beside_tests = ("tests/requirements.txt", "test/requirements.txt")
    main = [f"requirements/{name}.txt" for name in ("base", "common", "requirements", "main", "prod", "production")]
    files = [*first("requirements.txt", *main), *first(*beside_tests, *for_tests)]
    return [path for path in files if requirements(path, project.contents.get(path, b""))]


def _tox_settings(project: ProjectFiles) -> dict[str, str]:
    """What all tox environments share, if those start a runner that we would."""
    shared = project.table("tox.ini").get("testenv", {})
    return shared if re.search(r"py\.?test|unittest|manage\.py test", shared.get("commands", "")) else {}


def _tox_deps(project: ProjectFiles) -> list[str]:
    lines = _tox_settings(project).get("deps", "").splitlines()
    bare = (re.sub(r"\s#.*", "", line).strip() for line in lines)
    return [line for line in bare if _REQUIREMENT.fullmatch(line)]


def _hatch_deps(project: ProjectFiles) -> list[str]:
    environments = dig(project.table("pyproject.toml"), "tool/hatch/envs")
    name = next((name for name in ("hatch-test", "test", "tests", "default") if dig(environments, name)), "default")
    lists = (dig(environments, f"{name}/{key}") for key in ("dependencies", "extra-dependencies"))
    return [line for each in lists if isinstance(each, list) for line in map(str, each) if _REQUIREMENT.fullmatch(line)]


def _conda_deps(project: ProjectFiles) -> list[str]:
    """Most of conda's Python packages have the same name on PyPI."""
    listed = (project.table("environment.yml") or project.table("environment.yaml")).get("dependencies")
    entries = listed if isinstance(listed, list) else []
    lines = [line for each in entries for line in (dig(each, "pip") or [each]) if isinstance(line, str)]
    pinned = (re.sub(r"(?<=\w)(?:=| +)(\d+(\.\d+)*)\S*", r"==\1.*", line.rpartition("::")[2]) for line in lines)
    return [line for line in pinned if _REQUIREMENT.fullmatch(line) and not re.match(r"(python|pip)(?![\w-])", line)]


def _manifest_text(project: ProjectFiles) -> str:
    return project.text("pyproject.toml", "setup.cfg", "setup.py", "Pipfile", *_requirement_files(project))


def _undeclared(project: ProjectFiles, pytest: bool) -> list[str]:
    every_list = (path for path in project.contents if re.search(REQUIREMENTS, path))
    declared = _manifest_text(project) + project.text(*_LOCKS, *every_list) + " ".join(_tox_deps(project))
    tests = project.text(*_tests(project), "conftest.py", *filter(_CONFTEST.fullmatch, project.contents))
    modules = {name for path in project.paths if path.endswith(".py") for name in path[:-3].split("/")}
    found = test_tools.undeclared(declared, project.text(*_PYTEST_FILES), tests, modules)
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
    group = None if extra in _TEST_GROUPS[:3] else _test_group(pyproject.get("dependency-groups"))
    extra = None if group in _TEST_GROUPS[:3] else extra
    tox_extras = re.findall(r"(?m)(?:^|,) *([\w-]+) *(?=,|$)", _tox_settings(project).get("extras", ""))
    files = _requirement_files(project)
    # With hashes in one file, pip refuses anything without one in the same command.
    hashed = [path for path in files if "--hash=" in project.text(path)]
    words = [word for path in files if path not in hashed for word in ("-r", path)]
    declared = dig(pyproject, "project/dependencies") or []
    for_tests = extra or group or any(re.search("test|dev", path) for path in files)
    from_tox = [] if for_tests else _tox_deps(project) or _hatch_deps(project) or _development_deps(project)
    in_src = any(path.startswith("src/") and path.endswith(".py") for path in project.paths)
    is_package = "build-system" in pyproject and (in_src or _can_be_built(project) or not declared)
    if is_package or "setup.py" in project.paths or ("project" in pyproject and in_src):
        needs_nothing = "project" in pyproject and not (declared or dig(pyproject, "project/dynamic") or files)
        if needs_nothing and not (pytest or in_src or extra or group or from_tox or "setup.py" in project.paths):
            return ""
        extras = ",".join(dict.fromkeys(filter(None, (extra, *tox_extras))))
        words += ["-e", f".[{extras}]" if extras else "."]
    else:  # an application, which may not be installable
        words += [*declared, *(dig(pyproject, f"project/optional-dependencies/{extra}") or [])]
        words = words if words or hashed else _conda_deps(project)
    words += [
        *(["--group", group] if group else []),
        *from_tox,
        *(["pytest"] if pytest and "pytest" not in (*words, *from_tox) else []),
        *_undeclared(project, pytest),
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
    return bool(is_told) or any(re.match(rf"(src/)?{re.escape(name)}(/|\.py$)", path) for path in project.paths)


def _setup(project: ProjectFiles, pytest: bool) -> str:
    if _workspace_of(project):
        return ""
    pyproject = project.table("pyproject.toml")
    extra = _test_group(dig(pyproject, "project/optional-dependencies") or dig(pyproject, "tool/poetry/extras"))
    lacks_pytest = pytest and not re.search(r'name = "pytest"|"pytest": ', project.text(*_LOCKS))
    if project.has("uv.lock") or dig(pyproject, "tool/uv/workspace"):
        group = _test_group(pyproject.get("dependency-groups"))
        options = " --frozen" if project.has("uv.lock") else ""
        options += (f" --extra {extra}" if extra else "") + (f" --group {group}" if group not in (None, "dev") else "")
        options += " --all-packages" if dig(pyproject, "tool/uv/workspace") else ""
        return f"uv sync{options}" + (" && uv pip install pytest" if lacks_pytest else "")
    if project.has("pdm.lock") and not _requirement_files(project):  # an exported lock needs no PDM
        locked = dig(project.table("pdm.lock"), "metadata/groups") or ()
        options = f" --group {extra}" if extra in locked else ""
        return f"pdm sync{options}" + (" && pip install pytest" if lacks_pytest else "")
    if project.has("Pipfile.lock") or (project.has("Pipfile") and not _requirement_files(project)):
        install = "pipenv sync --dev" if project.has("Pipfile.lock") else "pipenv install --dev --skip-lock"
        return install + (" && pip install pytest" if lacks_pytest else "")
    if "poetry.lock" in project.paths or dig(pyproject, "tool/poetry/dependencies"):
        group = _test_group(dig(pyproject, "tool/poetry/group"))
        options = (f" --extras {extra}" if extra else "") + (f" --with {group}" if group else "")
        options += "" if _can_be_built(project) else " --no-root"
        missing = pytest and not re.search(r"""(?m)^pytest\b|["']pytest\b""", project.text("pyproject.toml"))
        return f"poetry install{options}" + (" && pip install pytest" if missing else "")
    return _pip_setup(project, pytest)


def _discovery_roots(project: ProjectFiles) -> set[str]:
    """Where unittest would have to start, since it does not enter a folder that is no package."""
    tests = [path for path in _tests(project) if path.startswith(("tests/", "test/"))] or _tests(project)
    roots = set()
    for folder in (posixpath.dirname(path) for path in tests if path.count("/") == tests[0].count("/")):
        while folder and f"{folder}/__init__.py" in project.paths:
            folder = posixpath.dirname(folder)
        roots.add(folder)
    return roots


def _unittest(project: ProjectFiles) -> str:
    """Discovery reads only test*.py unless told."""
    start = f" -s {shlex.quote(root)}" if (root := min(_discovery_roots(project))) else ""
    pattern = " -p '*test*.py'" if any(path.endswith(("_test.py", "_tests.py")) for path in _tests(project)) else ""
    return "python -m unittest" + (f" discover{start}{pattern}" if start or pattern else "")


def _pytest(project: ProjectFiles) -> str:
    """Left to itself, pytest does not read a tests.py."""
    missed = [posixpath.basename(path) for path in _tests(project) if not _FOUND_BY_PYTEST.fullmatch(path)]
    patterns = [each for each in ("tests.py", "tests_*.py", "*_tests.py") if fnmatch.filter(missed, each)]
    if len(missed) == len(_tests(project)):
        patterns = ["test*.py", *(each for each in patterns if each.startswith("*"))]
    elif patterns:
        patterns += ["test_*.py", "*_test.py"]
    is_told = "python_files" in project.text(*_PYTEST_FILES)
    options = ["-o", f"python_files={' '.join(patterns)}"] if patterns and not is_told else []
    if "testpaths" not in project.text(*_PYTEST_FILES):
        options += [
            f"--ignore={folder}" for folder in _packages_below(project) if _is_tested_apart(project.within(folder))
        ]
        options += _folders_to_name(project)
    return " ".join(("python -m pytest", *map(shlex.quote, options)))


def _folders_to_name(project: ProjectFiles) -> list[str]:
    """pytest refuses `pytest_plugins` in a conftest.py below the root, unless it is told to start there."""
    nested = tuple(f"{folder}/" for folder in _packages_below(project))
    conftests = (path for path in project.contents if _CONFTEST.fullmatch(path) and not path.startswith(nested))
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
    has_tests = any(map(_TEST_FILE.fullmatch, package.paths))
    return has_tests and (package.has(*_LOCKS) or any(path.endswith("conftest.py") for path in package.paths))


def _is_declared(project: ProjectFiles) -> bool:
    return project.has(
        "pyproject.toml", "setup.py", "manage.py", "Pipfile", "environment.yml", *_requirement_files(project)
    )


def _test(project: ProjectFiles, runner: str) -> str:
    if not _tests(project):
        return ""
    pytest = runner == "pytest" or (_wants_pytest(project) and not (runner and _manage(project)))
    if "tests/runtests.py" in project.paths and not pytest:
        # Django's parallel runner stops at the first failure unless tblib is installed.
        return "python tests/runtests.py" + (" --parallel 1" if "django/__init__.py" in project.paths else "")
    if _manage(project) and not pytest:
        return f"{_manage(project)} test"
    folder = _django_folder(project)
    if folder and not _names_settings(project) and all(path.startswith(f"{folder}/") for path in _tests(project)):
        return f"cd {folder} && {_pytest(project.within(folder))}"
    return _pytest(project) if pytest or len(_discovery_roots(project)) > 1 else _unittest(project)


def _names_settings(project: ProjectFiles) -> bool:
    """Whether pytest's configuration names Django's settings."""
    in_tox = project.table("tox.ini").get("pytest", "")
    configuration = f"{project.text(*(name for name in _PYTEST_FILES if name != 'tox.ini'))} {in_tox}"
    return bool(re.search(r"(?i:DJANGO_SETTINGS_MODULE)|--ds\b", configuration))


def _django_env(project: ProjectFiles, test: str) -> dict[str, str]:
    """Django's settings for tests, unless pytest's configuration names its own."""
    if (folder := _django_folder(project)) is None or ("pytest" in test and _names_settings(project)):
        return {}
    site = project.within(folder)
    for_tests = (path for path in site.paths if _TEST_SETTINGS.fullmatch(path) and "def test" not in site.text(path))
    if module := next(for_tests, ""):
        return {"DJANGO_SETTINGS_MODULE": module.removesuffix(".py").replace("/", ".")}
    usual = re.search(r"""DJANGO_SETTINGS_MODULE["'],\s*["']([\w.]+)""", site.text("manage.py"))
    return {"DJANGO_SETTINGS_MODULE": usual[1]} if usual and "pytest" in test else {}  # pytest skips manage.py


def _tox_env(project: ProjectFiles) -> dict[str, str]:
    shared = _tox_settings(project)
    return dict(
        re.findall(
            r"(?m)^(?!PATH|HOME|PIP_|UV_|LD_|BASH|COVERAGE)([A-Z_]+) *= *([^{}#\n\0]+)$",
            shared.get("setenv") or shared.get("set_env", ""),
        )
    )


def _static_files(project: ProjectFiles) -> str:
    """With this storage, no page renders until the files are collected."""
    is_needed = _manage(project) and "ManifestStaticFilesStorage" in settings.text(project)
    return f"{{ ({_manage(project)} collectstatic --noinput) || true; }}" if is_needed else ""


def _accepted_version(project: ProjectFiles) -> str:
    pyproject = project.table("pyproject.toml")
    declared = dig(pyproject, "project/requires-python") or dig(pyproject, "tool/poetry/dependencies/python")
    elsewhere = re.search(
        r"""(?m)(?:python_version|python_requires) *= *["']?([<>=~]*3[\d.]*)|[-[,] *python *=?([<>]?=?3[\d.]*)""",
        project.text("Pipfile", "setup.cfg", "setup.py", "environment.yml"),
    )
    return str(declared or (elsewhere and (elsewhere[1] or elsewhere[2])) or "")


def _import_root(project: ProjectFiles) -> str:
    """The folder that holds what the tests import, if that is not the project's own."""
    if any(re.fullmatch(r"src/.*\.py", path) for path in project.paths):
        return "src"
    modules = [path.removesuffix(".py").split("/") for path in project.paths if path.endswith(".py")]
    imported = set(re.findall(r"(?m)^(?:from|import) (\w+)", project.text(*_tests(project))))
    installed = re.findall(r"\w+", _manifest_text(project).lower())
    missing = imported - {names[0] for names in modules} - {*sys.stdlib_module_names, *installed, "pytest"}
    folders = (names[0] for names in modules if len(names) > 1 and names[1] in missing)
    usable = (name for name in folders if re.fullmatch(r"(?!test)[\w-]+", name))
    return next((name for name in usable if not project.has(f"{name}/__init__.py")), "")


def detect(project: ProjectFiles, runner: str = "") -> Detected:
    """`runner` is the one that CI uses, if that is known."""
    test, workspace = _test(project, runner), _workspace_of(project)
    install = _setup(project, pytest="pytest" in test)
    uninstalled = not (workspace or re.search(r"-e '?\.|^uv |^poetry (?!.*--no-root)|^pdm ", install))
    if test and uninstalled and not test.startswith("cd ") and (folder := _import_root(project)):
        test = f"PYTHONPATH={folder} {test}"
    declared = _manifest_text(project)
    checks = further_checks(project, declared, _manage(project)) if install or workspace else {}
    return Detected(
        install,
        test,
        Confidence.SURE if _is_declared(project) else Confidence.STRAY_FILES,
        prepare=_static_files(project) if test else "",
        lint=checks.get("lint", ""),
        typecheck=checks.get("typecheck", ""),
        migrations=checks.get("migrations", ""),
        migrate="alembic upgrade head" if project.has("alembic.ini") else "",
        serve=serving.serve_command(project, declared, _manage(project)) if install or workspace else "",
        runtimes={"python": _accepted_version(project)} | ({"cc": ""} if _HAS_NO_WHEEL.search(declared) else {}),
        env=_django_env(project, test) | (_tox_env(project) if test else {}),
        required_env=settings.required_env(project, declared),
        addresses=settings.addresses(project),
        stands_alone=bool(workspace) or project.has(*_LOCKS),
    )


def own_environment(name: str, setup: str) -> Environment:
    venv = f"{DEPENDENCIES}/venv-{name}"
    return Environment(
        f"venv-{name}",
        f"python -I -m venv {'--without-pip ' if setup.startswith('uv ') and '&& pip' not in setup else ''}{venv}",
        f"export VIRTUAL_ENV={venv} UV_PROJECT_ENVIRONMENT={venv} UV_PYTHON={venv}/bin/python PATH={venv}/bin:$PATH",
    )
