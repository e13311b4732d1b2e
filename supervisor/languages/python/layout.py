"""Where a Python project keeps its tests, manifests and Django site."""

import posixpath
import re
from collections.abc import Iterable

from supervisor.languages.python.manifests import requirements
from supervisor.languages.tables import ProjectFiles, dig

TEST_GROUPS = ("test", "tests", "testing", "dev", "develop", "development", "local", "ci")
PYTEST_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml")
TEST_FILE = re.compile(r"(.*/)?(test[^/]*|[^/]*_tests?)\.py")
MANAGE = re.compile(r"([\w-]+/)?manage\.py")
CONFTEST = re.compile(r"([^/]+/){1,3}conftest\.py")
_SAMPLED_TESTS = 60
LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock")
_PACKAGE_FILES = ("pyproject.toml", "setup.py", "requirements.txt", "Pipfile")


def sample_of_tests(paths: Iterable[str]) -> list[str]:
    """Nearest the root first."""
    return sorted(filter(TEST_FILE.fullmatch, paths), key=lambda path: path.count("/"))[:_SAMPLED_TESTS]


def packages_below(project: ProjectFiles) -> list[str]:
    """Folders with a manifest of their own. A tests/requirements.txt makes no package."""
    folders = (posixpath.dirname(path) for path in project.paths if posixpath.basename(path) in _PACKAGE_FILES)
    return sorted({folder for folder in folders if folder and not re.search(r"(^|/)tests?(/|$)", folder)})


def own_tests(project: ProjectFiles) -> list[str]:
    nested = tuple(f"{folder}/" for folder in packages_below(project))
    sample = sample_of_tests(path for path in project.contents if not path.startswith(nested))
    with_tests = (path for path in sample if re.search(rb"def test|TestCase", project.contents[path]))
    # Django starts every app with a tests.py that only imports TestCase.
    return [path for path in with_tests if re.search(rb"def |class ", project.contents[path])]


def django_folder(project: ProjectFiles) -> str | None:
    """Where Django's manage.py is, which may be one folder down. Flask projects have a script of that name too."""
    scripts = (path for path in project.paths if MANAGE.fullmatch(path) and "flask" not in project.text(path).lower())
    return min((each for each in map(posixpath.dirname, scripts) if each not in packages_below(project)), default=None)


def manage_command(project: ProjectFiles) -> str:
    folder = django_folder(project)
    return "" if folder is None else f"cd {folder} && python manage.py" if folder else "python manage.py"


def workspace_of(project: ProjectFiles) -> ProjectFiles | None:
    members = ((outer, dig(outer.table("pyproject.toml"), "tool/uv/workspace/members")) for outer in project.above())
    return next((outer for outer, patterns in members if project.is_member(outer, patterns)), None)


def requirement_files(project: ProjectFiles) -> list[str]:
    def first(*names: str) -> list[str]:
        return [name for name in names if name in project.paths][:1]

    forms = [form for mark in "-_." for form in (f"requirements{mark}{{}}.txt", f"{{}}{mark}requirements.txt")]
    forms += ["requirements/{}.txt", "requirements/requirements-{}.txt"]
    for_tests = [form.format(group) for group in TEST_GROUPS for form in forms]
    beside_tests = ("tests/requirements.txt", "test/requirements.txt")
    main = [f"requirements/{name}.txt" for name in ("base", "common", "requirements", "main", "prod", "production")]
    files = [*first("requirements.txt", *main), *first(*beside_tests, *for_tests)]
    return [path for path in files if requirements(path, project.contents.get(path, b""))]


def tox_settings(project: ProjectFiles) -> dict[str, str]:
    """What all tox environments share, if those start a runner that we would."""
    shared = project.table("tox.ini").get("testenv", {})
    return shared if re.search(r"py\.?test|unittest|manage\.py test", shared.get("commands", "")) else {}


def manifest_text(project: ProjectFiles) -> str:
    return project.text("pyproject.toml", "setup.cfg", "setup.py", "Pipfile", *requirement_files(project))
