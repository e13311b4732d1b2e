from datetime import UTC, datetime

import pytest

from supervisor.github.client import GitHub
from tests.github.server import FakeGitHub
from tests.repos import commit


class Clock:
    def __init__(self):
        self.time = datetime(2030, 1, 1, tzinfo=UTC)  # far from the server's, which must not matter

    def __call__(self):
        return self.time


@pytest.fixture
def token():
    return "dummy-token-of-no-known-shape"


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def server(tmp_path, token):
    async with FakeGitHub(tmp_path / "github", token) as server:
        yield server


@pytest.fixture
async def github(server, token, clock):
    client = GitHub(token, server.url, pause=0, now=clock)
    yield client
    await client.close()


@pytest.fixture
def source(tmp_path):
    commit(tmp_path / "source", {"a.txt": "a\n", ".github/workflows/ci.yml": "on: [push, pull_request]\n"})
    return tmp_path / "source"


@pytest.fixture
def fake(server, source):
    return server.create_repository("owner/shop", source)


@pytest.fixture
def repository(github, fake):
    return github.repository("owner/shop")


@pytest.fixture
async def base(mirror, source):
    return await mirror.follow(source, "main")


@pytest.fixture
def change(mirror, base):
    """Makes a commit in the mirror."""

    async def make(files, message="Change", parent=base):
        entries = {path: text and await mirror.store(text.encode()) for path, text in files.items()}
        return await mirror.commit(await mirror.compose(parent, entries), parent, message)

    return make
