"""Tells a repository's tests and test configuration from the code that they test."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from supervisor.setup.manifests import parts

_CODE = re.compile(r"\.(pyi?|pyx|[cm]?[jt]sx?|vue|svelte|go|rs|c|cc|cpp|h|hpp|java|kt|rb|php|pl|sh|cs|swift|lua|exs?)$")
_PROSE = re.compile(r"(?i)\.(md|rst|adoc)$|(^|/)(readme|changes|changelog|history|news|authors|license)[^/]*$|^docs?/")
_TEST_FILE = re.compile(
    r"(^|/)(test_[^/]*\.\w+|tests?\.(py|rs|sh|[cm]?[jt]s)|conftest\.py|test-[^/]*\.[cm]?[jt]s|setupTests\.\w+"
    r"|[^/]*_test\.\w+|[^/]*_tests\.(py|rs)|[^/]*[.-](test|spec|test-d|e2e|cy)\.[cm]?[jt]sx?|[^/]*\.(snap|golden|ambr))$"
)
_ALWAYS_TESTS = re.compile(
    r"^(tests?|e2e)/|(^|/)(tests|__tests__|__mocks__|__snapshots__|__fixtures__|testdata)/"
    r"|^(fixtures?|testing)/|^fixtures?\.\w+$|(^|/)test[_-]?(utils?|helpers?|support)(/|\.\w+$)"
)
_TEST_DATA = re.compile(
    r"(?i)(^|[/._-])(fixtures?|goldens?|expected|snapshots?|test[_-]?data|test[_-]?cases)([/._-]|$)"
)
# These also name libraries, such as django/test, so they count only where they hold a test.
_SOMETIMES_TESTS = {"test", "testing", "spec", "specs", "e2e", "t"}

_CONFIGURATION = re.compile(
    r"^(\.github/(workflows|actions)/|\.circleci/|\.ci/|\.buildkite/|\.woodpecker|\.gitlab-ci|\.travis\.yml"
    r"|Jenkinsfile|azure-pipelines|bitbucket-pipelines|\.?appveyor\.yml|\.drone\.yml)"
    r"|^(src/)?(_?pytest|unittest|doctest|pluggy)(\.py$|/)|(^|/)(node_modules|\.cargo)/"
    r"|(^|/)(\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc|(site|user)customize\.py|[^/]*\.pth"
    r"|(jest|vitest|vite|playwright|cypress|babel|karma|ava)[.\w-]*\.(config|conf|setup|workspace)\.[\w.]+"
    r"|\.(mocharc|babelrc|taprc|c8rc|nycrc|borp)[\w.]*|nextest\.toml|run[_-]?tests?\.(sh|py|[cm]?js))$"
)
_LINT_CONFIGURATION = re.compile(
    r"(^|/)(\.?ruff\.toml|\.?mypy\.ini|\.flake8|\.?pylintrc|pyrightconfig\.json|\.eslint\w+[.\w]*|eslint\.config\.\w+"
    r"|biome\.jsonc?|tsconfig[\w.]*\.json|\.golangci\.\w+|\.?clippy\.toml)$"
)
# The parts of shared files that configure tests, and those that configure linters.
_SECTIONS = {
    "pyproject.toml": (
        "tool/pytest tool/tox tool/coverage project/entry-points/pytest11 tool/hatch/envs tool/poe tool/pdm/scripts",
        "tool/ruff tool/mypy tool/pyright tool/pylint",
    ),
    "setup.cfg": ("tool:pytest pytest tox:tox testenv coverage:run coverage:report", "flake8 mypy pycodestyle"),
    "package.json": ("jest vitest mocha ava tap c8 nyc babel", "eslintConfig eslintIgnore"),
    "Cargo.toml": (
        "test lib/test lib/doctest lib/harness package/autotests profile/test profile/dev features/default "
        "workspace/default-members workspace/exclude",
        "lints workspace/lints",
    ),
}
_TASK_FILES = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile", "Justfile", ".justfile")}
_TEST_TARGET = re.compile(rb"(?m)^[\w-]*(?:test|check)[\w -]*:.*(?:\n[ \t].*)*")
_SCRIPT = re.compile(r"(^|/)[^./]+$|\.(sh|bash|mk|bats)$|(^|/)(run|manage|scripts?/|tools?/|bin/test)[^/]*\.\w+$")


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def is_data(path: str) -> bool:
    return bool(re.search(r"\.(jsonl?|ya?ml|toml|ini|cfg|conf|txt|[ct]sv|xml|dat|out|env)$", path)) and not is_prose(
        path
    )


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path)) and not is_code(path)


def looks_like_test(path: str) -> bool:
    named_as_fixture = not is_code(path) and not is_prose(path) and _TEST_DATA.search(path)
    return bool(_TEST_FILE.search(path) or _ALWAYS_TESTS.search(path) or named_as_fixture)


def _folders(path: str) -> Iterable[str]:
    return (path[: slash.start()] for slash in re.finditer("/", path))


def words(text: str) -> set[str]:
    return {posixpath.normpath(word) for word in re.findall(r"[\w./:-]+", text)}


def scripts_named(text: str, paths: Collection[str]) -> set[str]:
    """The repository's scripts and task files that a command would run."""
    named = words(text)
    named |= {file for program, files in _TASK_FILES.items() if program in named for file in files}
    return {path for path in named if path in paths and _SCRIPT.search(path) and not _TEST_FILE.search(path)}


def used_scripts(commands: str, package: bytes) -> dict[str, str]:
    """The scripts in a package.json that the commands reach, directly or through each other."""
    scripts = parts("package.json", package, ["scripts"]).get("scripts")
    used: dict[str, str] = {}
    while isinstance(scripts, dict):
        named = words(" ".join((commands, *used.values())))
        stems = tuple(word for word in named if word.endswith(":"))  # as in `run-s test:*`
        reached = {
            name: str(script)
            for name, script in scripts.items()
            if {name, name.removeprefix("pre"), name.removeprefix("post")} & named or name.startswith(stems)
        }
        if reached == used:
            break
        used = reached
    return used


@dataclass(frozen=True)
class Layout:
    test_files: frozenset[str]  # those in which the baseline ran tests, and data that only tests read
    test_folders: frozenset[str]
    scripts: frozenset[str]  # those that the check commands run
    commands: str
    linted: bool

    @staticmethod
    def of(
        paths: Collection[str], reported: Iterable[str], scripts: Iterable[str], commands: str, linted: bool
    ) -> "Layout":
        test_files = frozenset(path for path in reported if path in paths)
        holders = {folder for path in (*test_files, *filter(_TEST_FILE.search, paths)) for folder in _folders(path)}
        folders = frozenset(folder for folder in holders if posixpath.basename(folder) in _SOMETIMES_TESTS)
        return Layout(test_files, folders, frozenset(scripts), commands, linted)

    def is_test(self, path: str) -> bool:
        return looks_like_test(path) or path in self.test_files or not self.test_folders.isdisjoint(_folders(path))

    def reconfigures(self, path: str, old: bytes, new: bytes) -> bool:
        """Whether this edit changes how the checks are run."""
        if path in self.scripts or (self.linted and _LINT_CONFIGURATION.search(path)):
            return True
        name = posixpath.basename(path)
        if any(name in files for files in _TASK_FILES.values()):  # the owner and their CI may run it, if we do not
            return _TEST_TARGET.findall(old) != _TEST_TARGET.findall(new)
        if name in _SECTIONS:
            return self._settings(name, old) != self._settings(name, new)
        return bool(_CONFIGURATION.search(path)) and not ("node_modules/" in path and _TEST_DATA.search(path))

    def _settings(self, name: str, content: bytes) -> Mapping[str, object]:
        for_tests, for_linters = _SECTIONS[name]
        settings = parts(name, content, f"{for_tests} {for_linters if self.linted else ''}".split())
        return settings | (used_scripts(f"test {self.commands}", content) if name == "package.json" else {})
