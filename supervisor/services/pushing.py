"""Requests to push a project's branch."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from supervisor.decide import queue
from supervisor.engine.loading import load_world
from supervisor.engine.pushing import demand_pushable
from supervisor.engine.service import BaseService
from supervisor.git import lookups
from supervisor.model.project import Project
from supervisor.model.push import Push, PushState
from supervisor.model.task import Task


class PushingService(BaseService):
    async def pushable(self, projects: Iterable[Project]) -> frozenset[int]:
        """Those whose changes land on their own branch, and that have a remote."""
        local = (each for each in projects if not (each.built_in or each.removed or each.lands_on_github))
        on_the_branch = (each for each in local if each.grants.landing != "branch")
        return frozenset([each.id for each in on_the_branch if await lookups.has_remote(Path(each.path))])

    async def state_of(self, project: Project, tasks: Sequence[Task]) -> PushState:
        """Of what these tasks have landed."""
        commits = {task.id: landing.commit for task in tasks if (landing := task.attempt.landing) and landing.commit}
        if not commits or not await self.pushable([project]):
            return PushState.NOT_OURS
        if any(isinstance(job, Push) and commits.keys() & job.after for job in await self._waiting()):
            return PushState.UNDER_WAY
        for commit in commits.values():
            if not await lookups.is_on_a_remote(Path(project.path), project.branch, commit):
                return PushState.DUE
        return PushState.PUSHED

    async def _waiting(self) -> list[object]:
        return [row.item for row in await self._tx.queued_jobs.waiting(1000)]

    async def _queue(self, request: Push) -> None:
        if request not in await self._waiting():
            await self._tx.queued_jobs.put(request)

    async def push(self, name: str, agreed: str) -> Project:
        """Work that is landing at this moment goes too. An approved task that waits, as for its parent, does not."""
        demand_pushable(project := await self._project(name))
        world = await load_world(self._runtime, self._tx)
        numbers = queue.landing_tasks(world, *queue.assign(world, self._runtime.now()))
        landing = sorted(number for number in numbers if world.tasks[number].project_id == project.id)
        await self._queue(Push(project.id, tuple(landing), agreed))
        return project

    async def push_once_landed(self, approved: Sequence[Task]) -> None:
        projects = [await self._tx.projects.get(each) for each in {task.project_id for task in approved}]
        for project_id in sorted(await self.pushable(projects)):
            await self._queue(Push(project_id, tuple(task.id for task in approved if task.project_id == project_id)))
