"""Tells of changes that land together in one message, in place of a card for each."""

import asyncio
from collections.abc import Collection, Sequence

from supervisor.engine.runtime import Runtime
from supervisor.model.events import BatchLanded, Card, Notice
from supervisor.model.project import Project
from supervisor.model.report import Report
from supervisor.model.task import Asking, Task
from supervisor.store.database import Transaction

_QUIET_SECONDS = 20.0


async def tell_if_slow(runtime: Runtime, project: Project, tasks: Sequence[Task]) -> None:
    """A press on a brief gets only a toast. A lone change has its card, which says that it is landing."""
    numbers = [f"#{task.id}" for task in tasks if Asking.CHANGE not in task.preapproved]
    if len(numbers) < 2:
        return
    await asyncio.sleep(_QUIET_SECONDS)
    text = (
        f"⏳ Still landing {', '.join(numbers)} on {project.name}. If {project.branch} has moved, or they were not "
        "proved together, the checks run first. I will say how it ends."
    )
    async with runtime.store.transaction() as tx:
        await tx.outbox.put(Notice(text, warning=False), urgent=True)


async def _announce_pull_requests(tx: Transaction, results: Sequence[tuple[Task, Report]]) -> set[int]:
    """The first task's card speaks for all that share one."""
    by_branch: dict[str, list[Task]] = {}
    for task, report in results:
        if report.outcome == "published" and (link := (await tx.tasks.get(task.id)).pull):
            by_branch.setdefault(link.branch, []).append(task)
    shared = [tasks for tasks in by_branch.values() if len(tasks) > 1]
    for first, *_ in shared:
        if not first.pull or first.pull.closed:  # it is new
            await tx.outbox.put(Card(first.id), urgent=True)
    return {task.id for tasks in shared for task in tasks}


async def announce(tx: Transaction, results: Sequence[tuple[Task, Report]]) -> set[int]:
    """Returns the tasks that it tells of."""
    told = [
        task.id
        for task, report in results
        if report.outcome in ("landed", "obstructed") and Asking.CHANGE not in task.preapproved
    ]
    published = await _announce_pull_requests(tx, results)
    if len(told) < 2:
        return published
    await tx.outbox.put(BatchLanded(tuple(told)), urgent=True)
    return published | set(told)


async def show_the_rest(tx: Transaction, results: Sequence[tuple[Task, Report]], told: Collection[int]) -> None:
    """After one press for several changes, the owner watches no card, so an edit to an old one would go unseen."""
    if len(results) < 2:
        return
    for task, report in results:
        is_news = task.id not in told and not report.interruption and Asking.CHANGE not in task.preapproved
        if is_news and await tx.cards.message_of(task.id):
            await tx.outbox.put(Card(task.id), urgent=True)
