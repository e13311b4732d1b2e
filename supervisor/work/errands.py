"""Requests of the owner that need I/O. Each stays in its queue until its answer is in the outbox."""

from dataclasses import replace

from supervisor.decide.world import RunErrand
from supervisor.errors import Problem
from supervisor.lanes.model import Ending
from supervisor.model.events import Card, Checkup, Clean, Event, Health, Notice, Undo
from supervisor.model.task import End
from supervisor.runtime import Runtime
from supervisor.work import cleaning, health, landing


async def _undo(runtime: Runtime, task_id: int) -> Event:
    async with runtime.store.transaction() as tx:
        task = await tx.tasks.get(task_id)
        project = await tx.projects.get(task.project_id)
    assert task.work.landing
    try:
        commit = await landing.revert(runtime, project, task, task.work.landing)
    except Problem as problem:
        raise Problem(f"I could not undo #{task_id}, and changed nothing. {problem}") from None
    work = replace(task.work, landing=replace(task.work.landing, reverted_by=commit))
    async with runtime.store.transaction() as tx:
        await tx.tasks.change(task_id, step=End.UNDONE, work=work)
    return Card(task_id, edit=True)


async def _checkup(runtime: Runtime) -> Event:
    async with runtime.store.transaction() as tx:
        projects = await tx.projects.present()
    lanes, others = await health.examine(runtime.site, projects)
    async with runtime.store.transaction() as tx:
        for name, vital in lanes.items():
            lane = await tx.lanes.named(name)
            if vital.fine and lane.trouble and lane.trouble.ending is not Ending.LIMITED:
                await tx.lanes.change(lane.id, trouble=None)
    return Health((*lanes.values(), *others))


async def run(runtime: Runtime, job: RunErrand) -> None:
    try:
        match job.errand:
            case Undo(task_id):
                event = await _undo(runtime, task_id)
            case Checkup():
                event = await _checkup(runtime)
            case Clean(confirmed):
                event = await cleaning.clean(runtime, confirmed)
    except Problem as problem:
        event = Notice(str(problem))
    async with runtime.store.transaction() as tx:
        await tx.errands.done(job.errand_id)
        await tx.outbox.put(event, urgent=True)
