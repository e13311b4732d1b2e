"""Adding, trusting, changing and removing projects."""

import os
import re
from dataclasses import replace
from pathlib import Path

from guards.redact import MASK
from supervisor.decide import routing
from supervisor.engine import tasks
from supervisor.engine.loading import load_lanes
from supervisor.engine.projects import FULL_NAME
from supervisor.engine.runtime import fetching
from supervisor.engine.service import BaseService, project_name
from supervisor.model.events import ListRepositories
from supervisor.model.project import Project
from supervisor.model.task import End
from supervisor.recipe import log
from supervisor.services.grants import with_setting
from supervisor.system.errors import Problem

_URL = re.compile(r"(?:https?|ssh|git|file)://\S+|[\w.-]+@[\w.-]+:\S+", re.IGNORECASE)
_LONGEST_NAME = 100


class ProjectsService(BaseService):
    def _locate(self, text: str) -> tuple[str, str, str]:
        """The name, the path and the URL that `text` stands for."""
        text = text.strip("\"'“”‘’<> ")
        if not _URL.fullmatch(text) and not (self._runtime.github and FULL_NAME.fullmatch(text)):
            if not text.startswith(("/", "~")) or "\0" in text:
                raise Problem(f"{text[:100]} is neither a full path, such as ~/code/api, nor a git URL.")
            path = Path(os.path.normpath(os.path.expanduser(text)))
            return project_name(path.name.removesuffix(".git") or path.parent.name), str(path), ""
        if MASK in text or re.match(r"https?://[^/]*@", text, re.IGNORECASE):
            raise Problem("That URL holds a login. I take no secret from the chat: let git on the machine sign in.")
        name = re.split("[/:]", text.rstrip("/").removesuffix("/.git"))[-1].removesuffix(".git")
        return name, str(self._runtime.machine.home.folder("clones") / f"{name}-{os.urandom(3).hex()}"), text

    async def add(self, text: str) -> Project:
        """Adding a project again looks at it anew. Another place or another recipe must be trusted anew."""
        name, path, url = self._locate(text)
        if not name.strip(".") or len(name) > _LONGEST_NAME:
            raise Problem(f"I cannot name a project after {text[:100]}.")
        known = await self._find_project(name)
        if known is None:
            return await self._tx.projects.add(Project(name=name, path=path, url=url))
        if (known.url or known.path) != (url or path):
            if known.built_in or (known.found and (known.url or Path(known.path).exists())):
                raise Problem(f"{known.name} already names {known.url or known.path}. /remove it first.")
            known = replace(known, path=path, url=url, trusted=False)
        known = replace(known.to_be_examined(), baseline=None, problem="")
        await self._tx.projects.save(known)
        return known

    async def trust(self, name: str) -> Project:
        project = replace((await self._project(name)).as_offered, baseline=None, problem="")
        await self._tx.projects.save(project)
        return project

    async def set(self, name: str, key: str, value: str) -> Project:
        project = with_setting(await self._project(name), key, value)
        await self._tx.projects.save(project)
        return project

    async def remove(self, name: str) -> tuple[Project, int]:
        """Returns the project, and how many of its tasks were cancelled. No repository is touched."""
        project = await self._project(name)
        dropped = await self._tx.tasks.open_in(project.id)
        for task in dropped:
            await self._refuse_while_landing(task)
            await tasks.end(self._runtime, self._tx, task, End.CANCELLED)
        await self._tx.projects.change(project.id, removed=True)
        self._runtime.alarms.worked(fetching(project))  # or a failed fetch would keep /health red
        return project, len(dropped)

    async def all(self) -> list[Project]:
        return await self._tx.projects.owners()

    async def suggest(self) -> None:
        """Asks GitHub for the owner's recently active repositories, if there is a token."""
        if self._runtime.github:
            await self._tx.queued_jobs.put(ListRepositories())

    async def named(self, name: str) -> Project:
        return await self._project(name)

    def output_of(self, project: Project) -> str:
        """What its last set-up and baseline printed."""
        return log.read(self._runtime.machine.home, self._runtime.machine.mirror(project.id))

    async def get(self, project_id: int) -> Project:
        return await self._tx.projects.get(project_id)

    async def queued_in(self, project: Project) -> int:
        return await self._tx.tasks.count_queued_in(project.id)

    async def lanes_of(self, project: Project) -> list[str]:
        """The lanes that would see its code."""
        lanes = routing.permitted(await load_lanes(self._runtime, self._tx), project)
        return [lane.name for lane in lanes if not lane.missing]
