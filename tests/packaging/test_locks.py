import re
from importlib import metadata

import pytest
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from tests.packaging.locks import PYPROJECT, applying, lock_file, pins

PROJECT = PYPROJECT["project"]
PYTHONS = [f"3.{minor}" for minor in range(30) if f"3.{minor}" in SpecifierSet(PROJECT["requires-python"])]
TO_RUN = [*PYPROJECT["build-system"]["requires"], *PROJECT["dependencies"]]
WANTED = {"run": TO_RUN, "dev": [*TO_RUN, f"{PROJECT['name']}[dev]"]}


def needs_of(name, version):
    """What a pinned release needs in its turn. Offline, that is known only if it is the one installed."""
    installed = next(iter(metadata.distributions(name=name)), None)
    return installed.requires or [] if installed and installed.version == version else []


def unmet(lines, pinned, python):
    faults, seen, waiting = [], set(), applying(lines, python)
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        if name == PROJECT["name"]:
            for extra in wanted.extras:
                waiting += applying(PROJECT["optional-dependencies"][extra], python)
        elif name not in pinned or not wanted.specifier.contains(pinned[name], prereleases=True):
            faults.append(f"{name}{wanted.specifier}")
        else:
            for extra in {"", *wanted.extras}:
                if (name, extra) not in seen:
                    seen.add((name, extra))
                    waiting += applying(needs_of(name, pinned[name]), python, extra)
    return faults


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("lock", WANTED)
def test_the_lock_satisfies_pyproject(lock, python):
    assert unmet(WANTED[lock], pins(lock, python), python) == [], "Run .ci/lock"


def test_a_stale_lock_is_noticed():
    pinned = {"pytest": pytest.__version__, "ruff": "1.0"}
    assert {"ruff>=2", "absent"} < set(faults := unmet(["ruff>=2", "absent", "pytest"], pinned, "3.11"))
    assert any(fault.startswith("pluggy") for fault in faults)
    assert "mypy" in unmet([f"{PROJECT['name']}[dev]"], pinned, "3.11")


@pytest.mark.parametrize("python", PYTHONS)
def test_the_tests_see_the_versions_that_users_run(python):
    assert pins("run", python).items() <= pins("dev", python).items()


@pytest.mark.parametrize("lock", WANTED)
def test_a_lock_holds_exact_versions_and_no_address(lock):
    lines = lock_file(lock).read_text().splitlines()
    assert [line for line in lines if not re.fullmatch(r"[\w.-]+==[\w.!]+( ; [^/@#]+)?", line)] == []
