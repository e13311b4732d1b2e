"""What every part of the desk shares: the transaction, and finding things by what the owner calls them."""

import re

from supervisor.errors import Problem
from supervisor.model.events import Event
from supervisor.model.project import Project
from supervisor.model.task import Task
from supervisor.runtime import Runtime
from supervisor.store.database import Transaction


def project_name(text: str) -> str:
    """One word, so that it can stand in a command."""
    return "-".join(text.split())


class Counter:
    def __init__(self, runtime: Runtime, tx: Transaction) -> None:
        self._runtime = runtime
        self._tx = tx

    async def _tell(self, event: Event) -> None:
        await self._tx.outbox.put(event, urgent=True)

    async def _task(self, number: int) -> Task:
        if task := await self._tx.tasks.first("id = ?", min(number, 2**62)):
            return task
        raise Problem(f"There is no task #{number}. /queue lists them.")

    async def _find_project(self, name: str) -> Project | None:
        """Buttons name a project as `=id`, since a name may not fit in one."""
        if found := re.fullmatch(r"=(\d{1,9})", name):
            return await self._tx.projects.first("id = ? AND NOT removed", int(found[1]))
        wanted = project_name(name).casefold()
        return next((each for each in await self._tx.projects.present() if each.name.casefold() == wanted), None)

    async def _project(self, name: str) -> Project:
        if project := await self._find_project(name):
            return project
        names = ", ".join(project.name for project in await self._tx.projects.present())
        known = f"I know: {names[:500]}." if names else "Add one with /add PATH."
        raise Problem(f"There is no project called {name[:60]}. {known}")
