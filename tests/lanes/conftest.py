import pytest

from bot.demo.model import ScriptedModel, steps
from supervisor.git.workspace import Workspace
from tests import repos
from tests.lanes.talk import Talk


@pytest.fixture
async def model(monkeypatch):
    async with ScriptedModel(steps()) as model:
        # Whatever a client might send to its real vendor stays on this machine.
        for name, value in {"https_proxy": model.url, "http_proxy": model.url, "no_proxy": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
            monkeypatch.setenv(name.upper(), value)
        yield model


@pytest.fixture
async def workspace(tmp_path, home, mirror):
    files = {"README.md": "A project\n", ".gitignore": "vendor/\n", "src/app.py": "def add(a, b):\n    return a + b\n"}
    commit = repos.commit(tmp_path / "project", files)
    repos.git(tmp_path, "clone", "-q", "--bare", "project", mirror.path)
    workspace = Workspace(home, mirror, home.folder("clones") / "1")
    await workspace.create(commit)
    return workspace


@pytest.fixture
def talk():
    return Talk()
