import gc
import os
import re

import pytest
from hypothesis import settings

from bot import lean_aiogram  # noqa: F401 (the tests get aiogram as the bot does)
from supervisor.git.mirror import Mirror
from supervisor.system.home import Home

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Landing reads the owner's git settings, and must never sign with the key of whoever runs the tests.
os.environ |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

# A test that uses one of these plays a night, or holds a whole conversation with a model.
_SLOW_FIXTURES = {"unstarted", "model", "reviewer", "round_"}


def pytest_addoption(parser):
    parser.addoption("--external", action="store_true", help="also run the tests that are marked external")


def pytest_xdist_auto_num_workers():
    """A test often waits: for a sandbox to start, for the disk, or for a timeout."""
    return len(os.sched_getaffinity(0)) + 1


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(config, items):
    for item in items:
        if _SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")
    if not config.getoption("external"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("external")])
        items[:] = [item for item in items if not item.get_closest_marker("external")]


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported is never garbage, so the garbage collector need not walk it, then or later."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI, a test that would be skipped fails, so that a missing program cannot hide a fault."""
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped in CI. {report.longrepr[-1]}"
    return report


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture
def mirror(home):
    return Mirror(home.folder("mirrors") / "1.git")


@pytest.fixture
def no_indexes(tmp_path, monkeypatch):
    """An owner with no package indexes or proxies but the test's."""
    for name in os.environ:
        if re.match(r"(?i)pip_|uv_|npm_config|cargo_|goproxy|\w+_proxy$|xdg_config", name):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "cargo"))
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("NPM_CONFIG_USERCONFIG", str(tmp_path / "npmrc"))
