"""The project as others install it: each way must play the demo, far from the checkout."""

import os
import shutil
import sys

import pytest

from supervisor.languages.python import interpreters
from tests import repos
from tests.packaging.commands import NOBODY, run, succeed
from tests.packaging.locks import PYPROJECT, lock_file, pins
from tests.packaging.project import assert_is_the_whole_demo, copy_work_tree
from tests.packaging.venvs import OUR_PYTHON, make_venv

pytestmark = pytest.mark.slow

# Someone else's project, whose names clash with ours. Reading any of it ends the demo.
DECOYS = {
    **{f"{package}/__init__.py": "raise SystemExit('theirs')\n" for package in ("bot", "supervisor", "guards")},
    "migrations/0001_start.sql": "This is not SQL;\n",
    "migrations/0099_theirs.sql": "Nor is this;\n",
    ".env": "NIGHTWARDEN_TELEGRAM_TOKEN=wrong\nNIGHTWARDEN_ROUND_MINUTES=never\n",
}


@pytest.fixture
def snapshot(folder):
    return copy_work_tree(folder / "snapshot")


def pip(venv, *arguments):
    succeed(sys.executable, "-m", "pip", "--python", venv / "bin/python", *arguments, cwd=venv)


def new_venv(folder, python=sys.executable):
    """Holds the run lock and none of the development tools."""
    venv = folder / "venv"
    make_venv(venv, pins("run", OUR_PYTHON), python)
    pip(venv, "install", "--no-deps", "--requirement", lock_file("run"))
    return venv


def install_wheel(venv, snapshot):
    pip(venv, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", venv / "wheels", snapshot)
    pip(venv, "install", "--no-index", *(venv / "wheels").glob("*.whl"))


def install_git_url(venv, snapshot):
    pip(venv, "install", "--no-index", "--no-build-isolation", f"git+{snapshot.as_uri()}")


def assert_plays_the_demo(venv, folder, **user):
    theirs, home = folder / "theirs", folder / "user"
    repos.write(theirs, DECOYS)
    home.mkdir()
    os.chown(home, user.get("user", -1), user.get("group", -1))
    env = {"PATH": os.environ["PATH"], "HOME": str(home)}
    assert_is_the_whole_demo(succeed(venv / "bin/nightwarden", "demo", cwd=theirs, env=env, **user))
    assert list(home.iterdir()) == []
    assert {str(path.relative_to(theirs)) for path in theirs.rglob("*") if path.is_file()} == set(DECOYS)


def test_an_install_from_git_plays_the_demo_in_someone_elses_project(folder, snapshot):
    venv = new_venv(folder)
    install_git_url(venv, snapshot)
    shutil.rmtree(snapshot)
    assert_plays_the_demo(venv, folder)


def open_to_nobody(python):
    """Root's own Python often lives in root's home folder."""
    try:
        return run(python.program, "-c", "import sqlite3", cwd="/", **NOBODY).returncode == 0
    except PermissionError:
        return False


def python_for_nobody():
    required, ours = PYPROJECT["project"]["requires-python"], interpreters.own().version
    suitable = [each for each in interpreters.installed() if interpreters.satisfies(each.version, required)]
    python = next(filter(open_to_nobody, sorted(suitable, key=lambda each: each.version != ours)), None)
    if not python:
        pytest.skip("no Python here can be run by another user")
    return python.program


def test_a_wheel_plays_the_demo_there_with_no_privileges(folder, snapshot):
    python, user = (python_for_nobody(), NOBODY) if os.geteuid() == 0 else (sys.executable, {})
    venv = new_venv(folder, python)
    install_wheel(venv, snapshot)
    shutil.rmtree(snapshot)
    assert_plays_the_demo(venv, folder, **user)
