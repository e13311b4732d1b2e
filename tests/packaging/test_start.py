"""The real ./start, in a tiny project whose commands report how they were called."""

import json
import os
import pty
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests import repos
from tests.packaging import tiny_backend
from tests.packaging.commands import NOBODY, run, succeed
from tests.packaging.locks import ROOT
from tests.packaging.venvs import make_venv

PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "tiny_backend"\nbackend-path = ["."]\n'
UNPRIVILEGED = NOBODY if os.geteuid() == 0 else {}


def lock(clone, version):
    pins = f"part=={version}\n"
    repos.write(clone, {"requirements/run.txt": pins, "requirements/dev.txt": f"{pins}runner==1\n"})


@pytest.fixture
def clone(folder):
    clone = folder / "a clone"
    repos.write(clone, {"pyproject.toml": PYPROJECT})
    lock(clone, 1)
    shutil.copy(ROOT / "start", clone)
    shutil.copy(tiny_backend.__file__, clone)
    return clone


@pytest.fixture
def own_venv(clone):
    """One that the owner made by hand. ./start uses it, which spares a test the seconds that installing pip takes."""
    make_venv(clone / ".venv", ["pip"])


@pytest.fixture
def env(folder):
    """Only a pip settings file tells where the packages are."""
    wheels = folder / "wheels"
    wheels.mkdir()
    for version in (1, 2):
        tiny_backend.write_wheel(wheels, "part", version, {"part.py": f"VERSION = {version}\n"})
    tiny_backend.write_wheel(wheels, "runner", 1, {}, command="pytest")
    repos.write(folder, {"pip.conf": f"[global]\nno-index = true\nfind-links = {wheels.as_uri()}\n"})
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    return {"PATH": path, "HOME": str(folder), "LANG": "C.UTF-8", "PIP_CONFIG_FILE": str(folder / "pip.conf")}


def start(clone, env, *arguments, **options):
    return json.loads(succeed(clone / "start", *arguments, env=env, **options))


@pytest.mark.slow
def test_the_command_gets_the_callers_folder_environment_and_input(clone, own_venv, env, folder):
    repos.write(folder, {"theirs/part.py": "raise SystemExit('theirs')\n"})
    env |= {"PYTHONPATH": str(folder / "theirs"), "name": "kept", "lock": "kept", "python": "kept"}
    seen = start(clone, env, "demo", "two words", "", cwd=folder, input="a token\n")
    assert (seen["program"], seen["arguments"]) == ("nightwarden", ["demo", "two words", ""])
    assert (seen["folder"], seen["input"]) == (str(folder), "a token\n")
    assert {name: value for name, value in seen["environment"].items() if name not in ("PWD", "SHLVL", "_")} == env

    (folder / "link").symlink_to(clone / "start")
    assert run(folder / "link", "--fail", env=env).returncode == 3

    del env["PYTHONPATH"]
    seen = start(clone, env, "test", "-k", "two words", cwd=folder)
    assert (seen["program"], seen["folder"]) == ("pytest", str(clone))
    assert seen["arguments"] == ["--numprocesses", "auto", "--dist", "worksteal", "-k", "two words"]


@pytest.mark.slow
def test_it_installs_once_and_again_when_the_lock_changes(clone, env, folder):
    with ThreadPoolExecutor() as pool:
        together = list(pool.map(lambda _: run(clone / "start", env=env), range(2)))
    assert [done.returncode for done in together] == [0, 0]
    assert sum("Installing" in done.stderr for done in together) == 1

    lock(clone, 2)
    assert start(clone, env)["part"] == 2

    # With nothing to download from, the tests cannot be installed, and what was installed still runs.
    shutil.rmtree(folder / "wheels")
    failed = run(clone / "start", "test", env=env)
    assert failed.returncode == 1 and "runner==1" in failed.stderr
    after = run(clone / "start", env=env)
    assert (after.returncode, after.stderr) == (0, "")


@pytest.mark.slow
def test_an_install_that_was_cut_short_is_made_again(clone, own_venv, env):
    # The backend runs inside pip, midway: it damages a package, then kills ./start and all its children.
    cut = "import os, part\nos.remove(part.__file__)\nos.killpg(0, 9)\n"
    repos.write(clone, {"tiny_backend.py": cut})
    assert run(clone / "start", env=env, start_new_session=True).returncode == -9
    shutil.copy(tiny_backend.__file__, clone)
    assert start(clone, env)["part"] == 1


@pytest.mark.slow
def test_a_moved_clone_still_runs(clone, own_venv, env, folder):
    start(clone, env, "test")
    assert start(clone.rename(folder / "moved"), env, "test")["program"] == "pytest"


def bare_machine(folder, *programs):
    """A PATH with no git, bubblewrap or shfmt. Each of `programs` only says how it was called."""
    tools = folder / "bin"
    tools.mkdir()
    for name in ("bash", "sh", "dirname", "readlink", "setpriv"):
        (tools / name).symlink_to(shutil.which(name))
    for name in programs:
        (tools / name).write_text(f'#!/bin/sh\necho "CALLED {name} $*" >&2\nexit 1\n')
        (tools / name).chmod(0o755)
    return {"PATH": str(tools)}


@pytest.mark.parametrize(
    ("manager", "command"),
    [("apt-get", "apt-get install -y -qq"), ("dnf", "dnf install -y"), ("pacman", "pacman -S --needed --noconfirm")],
)
def test_with_no_terminal_and_no_root_it_says_what_to_run(clone, folder, manager, command):
    done = run(clone / "start", "demo", env=bare_machine(folder, manager, "sudo"), cwd="/", **UNPRIVILEGED)
    assert done.returncode == 1
    assert "sudo sh -c" in done.stderr and f"{command} git bubblewrap shfmt" in done.stderr
    assert "CALLED" not in done.stderr


@pytest.mark.parametrize(("answer", "used"), [("y", True), ("n", False), ("", False)])
def test_at_a_terminal_it_asks_before_sudo(clone, folder, answer, used):
    env = bare_machine(folder, "dnf", "sudo")
    ours, theirs = pty.openpty()
    with open(ours, "r+b", buffering=0) as terminal, open(theirs, "wb", buffering=0) as other_end:
        terminal.write(f"{answer}\n".encode())
        subprocess.run([clone / "start"], env=env, cwd="/", stdin=theirs, stderr=theirs, timeout=600, **UNPRIVILEGED)
        other_end.write(b"END")
        shown = b""
        while not shown.endswith(b"END"):
            shown += terminal.read(4096)
    assert b"with sudo? [y/N]" in shown
    assert (b"CALLED sudo sh -c dnf install" in shown) == used
