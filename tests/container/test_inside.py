"""The image's entry point and health check, and how the product finds the machine outside."""

import contextlib
import os
import subprocess
import time

import httpx
import pytest

from supervisor.lanes.local.lane import discover
from tests.local.server import FakeLocalModel
from tests.packaging.commands import run
from tests.packaging.locks import ROOT


@pytest.fixture
def env(tmp_path):
    return {"PATH": f"{tmp_path}:{os.defpath}", "TMPDIR": str(tmp_path), "NIGHTWARDEN_HOME": str(tmp_path)}


@pytest.fixture
def entered(tmp_path, env):
    """Starts the entry point, with a script in the place of `nightwarden`."""
    with contextlib.ExitStack() as stack:

        def enter(word, script):
            (tmp_path / "nightwarden").write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / "nightwarden").chmod(0o755)
            entry = subprocess.Popen([ROOT / "container/entry", word], env=env, stderr=subprocess.PIPE, text=True)
            stack.enter_context(entry)
            stack.callback(entry.kill)
            return entry

        yield enter


def is_healthy(env):
    return run(ROOT / "container/health", env=env).returncode == 0


@pytest.mark.parametrize(("word", "code"), [("run", 78), ("unattended", 1), ("unattended", 0)])
def test_an_exit_code_is_passed_on(entered, word, code):
    assert entered(word, f'[ "$1" = run ] && exit {code}; exit 99').wait(60) == code


def test_a_fault_that_needs_the_owner_leaves_it_idle_and_unhealthy_until_a_restart(entered, env, tmp_path):
    (tmp_path / "last-poll").touch()
    entry = entered("unattended", "exit 78")
    assert "needs something fixed" in entry.stderr.readline()
    with pytest.raises(subprocess.TimeoutExpired):
        entry.wait(0.2)
    assert not is_healthy(env)
    entered("unattended", "exit 0").wait(60)
    assert is_healthy(env)


def test_a_stop_waits_for_the_bot(entered):
    entry = entered("unattended", "trap 'sleep 0.1; exit 3' TERM; sleep 0.1; echo up >&2; while sleep 0.05; do :; done")
    entry.stderr.readline()
    entry.terminate()
    assert entry.wait(60) == 3


@pytest.mark.parametrize(("age", "healthy"), [(None, False), (100, True), (200, False)])
def test_health_follows_the_last_poll(env, tmp_path, age, healthy):
    if age:
        (tmp_path / "last-poll").touch()
        os.utime(tmp_path / "last-poll", (time.time() - age,) * 2)
    assert is_healthy(env) == healthy


@pytest.mark.parametrize(("outside", "found"), [("127.0.0.1", True), ("127.0.0.2", False), ("", True)])
async def test_a_local_models_localhost_is_the_machine_outside(monkeypatch, outside, found):
    monkeypatch.setenv("NIGHTWARDEN_CONTAINER_HOST", outside)
    async with FakeLocalModel(str) as model:
        assert await discover([httpx.URL(model.url).port]) == ([(model.url, "tiny-coder")] if found else [])
