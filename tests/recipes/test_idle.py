"""A project that has lain idle gets the releases of its last day."""

import platform

import pytest

from supervisor.git.command import private_env
from supervisor.model.proof import Tally

FILES = {
    ".python-version": platform.python_version(),
    "requirements.txt": "six",
    "test_a.py": "import six, unittest\nclass A(unittest.TestCase):\n def test(s): assert six.__version__ == '1.15.0'",
}


async def test_a_project_in_use_gets_the_latest(project):
    assert (await project.start(FILES)).project_checks.checks.setup == "pip install -r requirements.txt"


@pytest.mark.slow
@pytest.mark.download
async def test_an_unpinned_package_stays_as_it_was(project, monkeypatch):
    monkeypatch.setattr("tests.repos.private_env", lambda: private_env() | {"GIT_COMMITTER_DATE": "2021-01-01T12:00Z"})
    assert (await (await project.start(FILES)).baseline()).tally == Tally(passed=1)
