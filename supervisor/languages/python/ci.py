"""Improves a Python project's commands with what its own CI runs."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from supervisor.languages.language import CiCommands, Detected
from supervisor.languages.python import detect
from supervisor.languages.tables import ProjectFiles, dig

_IN_CI = {
    "lint": re.compile(r"(python3? -m )?(ruff (check|format .*--check)|flake8|black .*--check)(?!.*--version)"),
    "typecheck": re.compile(r"(python3? -m )?mypy (?!.*--(version|install-types))"),
}
_TEST_OPTIONS = {
    "pytest": re.compile(
        r"""(?<= )(?:-m|-c|--d[sc]|--ignore|--deselect|--(?:import|asyncio)-mode)[ =](?:"[^"$`]*"|'[^']*'|[\w./:-]+)"""
    ),
    "manage.py test": re.compile(r"--(?:settings|configuration|exclude-tag)[ =][\w.]+"),
}
_INSTALL_OPTIONS = {
    "uv sync": re.compile(r"--all-(?:extras|groups|packages)|--(?:extra|group)[ =][\w-]+"),
    "poetry install": re.compile(r"--all-(?:extras|groups)|--(?:extras|with)[ =][\w,-]+"),
}
_PIP_INSTALL = re.compile(r"(?:python3? -m |uv )?pip3? install ([^$`|;<>]*(?:[<>]=?\d[^$`|;]*)?)")
_NAMING_A_LIST = ("-r", "--requirement", "--group")
_BEFORE_A_PACKAGE = re.compile(r"-[reUqv]+|--(requirement|group|editable|upgrade|quiet|system|user|no-cache(-dir)?)")
_NOT_FOR_TESTS = re.compile(
    r"(pip|uv|poetry|pdm|pipenv|hatch|tox|nox|wheel|setuptools|virtualenv|build|twine|coveralls|codecov)\b"
)


def _further_packages(setup: str, lines: Sequence[str]) -> Iterator[str]:
    """What CI installs and the manifests did not tell us of. The project itself must stay editable."""
    for match in filter(None, map(_PIP_INSTALL.fullmatch, lines)):
        try:
            words = shlex.split(match[1])
        except ValueError:
            continue
        for before, word in zip(("", *words), words, strict=False):
            is_plain = re.fullmatch(r"[\w.][\w./,<>=!~*\[\]-]*", word) and not re.search(r"\.(whl|gz)$", word)
            is_value = before.startswith("-") and not _BEFORE_A_PACKAGE.fullmatch(before)
            if (
                is_plain
                and not is_value
                and (before in _NAMING_A_LIST or not _NOT_FOR_TESTS.match(word))
                and word != "."
                and shlex.quote(word) not in setup.split()
            ):
                option = f"{before} " if before in _NAMING_A_LIST else "-e " if word.startswith(".") else ""
                yield option + shlex.quote(word)


def _as_pip_install(project: ProjectFiles, line: str) -> str:
    """A project with no lock file is installed with pip, whatever its CI uses."""
    if not line.startswith(("uv sync", "uv run")):
        return re.sub(r"\binstall -\w+r ", "install -r ", line)
    pyproject = project.table("pyproject.toml")
    extras, groups = (re.findall(rf"--{option}[ =]([\w-]+)", line) for option in ("extra", "group"))
    extras += [*(dig(pyproject, "project/optional-dependencies") or ())] if "--all-extras" in line else []
    groups += [*(pyproject.get("dependency-groups") or ())] if "--all-groups" in line else []
    words = [f".[{','.join(map(str, extras))}]"] if extras else []
    return f"pip install {shlex.join([*words, *(word for group in groups for word in ('--group', str(group)))])}"


def with_ci(project: ProjectFiles, found: Detected, ci: CiCommands) -> Detected:
    before, test, everywhere = ci.before, ci.test, ci.everywhere
    if runner := next((name for name in _TEST_OPTIONS if re.search(rf"\b{name}\b", test)), ""):
        found = detect.detect(project, runner) if found.test and runner not in found.test else found
    if "python -m pytest" in found.test and "cd " not in found.test and "pytest" in test and ci.test_folder:
        found = replace(found, test=f"cd {shlex.quote(ci.test_folder)} && python -m pytest")
    setup = found.setup
    for installer, pattern in _INSTALL_OPTIONS.items():
        options = dict.fromkeys(each for line in before if line.startswith(installer) for each in pattern.findall(line))
        if options and setup.startswith(installer):
            _, separator, rest = setup.partition(" && ")
            setup = " ".join((installer, *(["--frozen"] if "--frozen" in setup else []), *options))
            setup += (
                (" --all-packages" if "--all-packages" in found.setup and "--all-packages" not in setup else "")
                + separator
                + rest
            )
    if setup.startswith("uv sync") and test.startswith("uv run "):
        lacking = [each for each in _INSTALL_OPTIONS["uv sync"].findall(test) if each not in setup]
        setup = " ".join(("uv sync", *lacking)) + setup.removeprefix("uv sync")
        if "--all-extras" in setup:  # uv refuses it beside --extra
            setup = re.sub(r" --extra[ =][\w-]+", "", setup)
    installs = [_as_pip_install(project, line) for line in (*before, test)]
    if setup.startswith("pip ") and (packages := dict.fromkeys(_further_packages(setup, installs))):
        setup += f" && {{ pip install {' '.join(packages)} || true; }}"
    chosen = (
        option
        for runner, pattern in _TEST_OPTIONS.items()
        if runner in found.test
        for option in pattern.findall(test.partition(runner)[2])
    )
    checks = {}
    for kind, pattern in _IN_CI.items():
        if getattr(found, kind) and (lines := dict.fromkeys(line for line in everywhere if pattern.match(line))):
            checks[kind] = " && ".join(re.sub(r" --output-format[ =]\w+", "", line) for line in lines)
    return replace(
        found,
        setup=setup,
        test=" ".join((found.test, *chosen)),
        lint=checks.get("lint", found.lint),
        typecheck=checks.get("typecheck", found.typecheck),
    )
