from datetime import UTC, datetime

import pytest

from supervisor.scan.survey import survey
from tests.repos import commit, git


class Project:
    """A repository to commit to and scan."""

    def __init__(self, folder, mirror):
        self.folder = folder
        self.mirror = mirror

    def commit(self, files, message="Change"):
        return commit(self.folder, files, message)

    def git(self, *arguments):
        return git(self.folder, *arguments)

    async def tip(self):
        return await self.mirror.follow(self.folder, "main")

    async def survey(self, now=None):
        return await survey(self.mirror, await self.tip(), now or datetime.now(UTC))

    async def signals(self, kind, files=None, message="Change"):
        if files:
            self.commit(files, message)
        return [signal for signal in (await self.survey()).signals if signal.kind == kind]


@pytest.fixture
def project(tmp_path, mirror):
    return Project(tmp_path / "project", mirror)
