"""When the queue is read, and what becomes of the reading."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta

from supervisor.decide import schedule
from supervisor.decide.world import Feed, Poll, When, World
from supervisor.engine import asides, tasks
from supervisor.engine.loading import load_world
from supervisor.engine.runtime import Runtime
from supervisor.features.evening import doubts
from supervisor.model.events import EveningDoubts
from supervisor.model.goal import Goal, GoalPart
from supervisor.model.reason import Reason
from supervisor.model.task import End, Task
from supervisor.store.database import Transaction

NAME = "evening"  # of the source, and of its flow
ASKED = "Asked the owner in the evening: "  # begins a line of the task's worklog
_QUIET_FOR = timedelta(minutes=2)  # the owner may be typing the next task
_STILL_AWAKE = timedelta(minutes=30)
_TIME_TO_ANSWER = timedelta(minutes=5)
_A_DAY = timedelta(days=1)
_READINGS_A_DAY = 3  # of one project
_MOST_TASKS, _LONGEST_TASK = 20, 3000


def tonights(world: World) -> list[Task]:
    return [task for task in world.tasks.values() if not (task.ended_at or task.aside or task.id in world.asked)]


def _is_fresh(task: Task) -> bool:
    return task.source == "owner" and task.ordinary and not task.ended_at and not task.attempt.base


def is_time(world: World, now: datetime) -> bool:
    """Shortly after the owner's last task, or their /arm, and in good time for a shift that is really to come."""
    queued = [task.created_at for task in tonights(world) if _is_fresh(task)]
    if not queued or world.shifts or schedule.stance(world, now) is not schedule.Stance.ARMED:
        return False
    if not _QUIET_FOR <= now - max(*queued, world.preferences.armed_at or queued[0]) <= _STILL_AWAKE:
        return False
    start = schedule.next_start(world, now)
    return start is not None and _TIME_TO_ANSWER <= start - now <= _A_DAY and not schedule.due(world, now)


def _is_new(task: Task, readings: Iterable[Task]) -> bool:
    return all(each.created_at < task.created_at for each in readings if each.project_id == task.project_id)


def _reading(project_id: int, queued: list[Task], earlier: list[Task], now: datetime) -> Task:
    def entry(task: Task) -> GoalPart:
        remark = "" if _is_new(task, earlier) else " (read before: it may only be joined to a newer one)"
        return GoalPart(f"## Task #{task.id}{remark}\n{task.goal.text[:_LONGEST_TASK]}")

    goal = Goal.of("Read tonight's tasks", *map(entry, queued[-_MOST_TASKS:]))
    return Task(project_id=project_id, goal=goal, flow=NAME, source=NAME, created_at=now)


async def _due(tx: Transaction, world: World, now: datetime) -> list[Task]:
    """An unsaved reading for each project that has new tasks."""
    if not is_time(world, now):
        return []
    earlier, fresh = await tx.tasks.from_source(NAME, now - _A_DAY), list(filter(_is_fresh, tonights(world)))
    due = []
    for project_id in dict.fromkeys(task.project_id for task in fresh if _is_new(task, earlier)):
        if sum(each.project_id == project_id for each in earlier) < _READINGS_A_DAY:
            due.append(_reading(project_id, [task for task in fresh if task.project_id == project_id], earlier, now))
    return due if all(each.ended_at for each in earlier) else []


class EveningSource:
    async def feeds(self, runtime: Runtime, tx: Transaction, world: World) -> Iterable[Feed]:
        wanted = runtime.settings.evening_questions and await _due(tx, world, runtime.now())
        return [Feed(Poll(NAME), When.ALWAYS, _QUIET_FOR)] if wanted else []

    async def poll(self, runtime: Runtime, key: str) -> None:
        async with runtime.store.transaction() as tx:
            for reading in await _due(tx, await load_world(runtime, tx), runtime.now()):
                await asides.create(runtime, tx, reading)


async def _doubts_that_hold(tx: Transaction, reading: Task, earlier: list[Task]) -> list[doubts.Doubt]:
    """The reader may speak only of its own project's waiting tasks, and of nothing twice."""
    waiting = {task.id: task for task in await tx.tasks.open_in(reading.project_id) if _is_fresh(task)}
    return [
        doubt
        for doubt in doubts.read(reading.attempt.words if reading.step == End.ANSWERED else "")
        if waiting.keys() >= set(doubt.numbers) and any(_is_new(waiting[each], earlier) for each in doubt.numbers)
    ]


async def deliver(runtime: Runtime, tx: Transaction, reading: Task, obstacle: Reason | None) -> None:
    """Keeps the doubts as the reading's plan. The last reading of an evening's batch sends them all."""
    readings = await tx.tasks.from_source(NAME, reading.created_at - _A_DAY)
    held = await _doubts_that_hold(tx, reading, [each for each in readings if each.created_at < reading.created_at])
    await tx.tasks.change(reading.id, attempt=replace(reading.attempt, plan="\n".join(map(str, held))))
    for doubt in (doubt for doubt in held if doubt.kind == "ask"):
        note = f"{ASKED}{doubt.question} If no answer follows, state your assumption."
        await tasks.write_note(runtime, tx, doubt.numbers[0], "supervisor", note)
    batch = [await tx.tasks.get(each.id) for each in readings if each.created_at == reading.created_at]
    if all(each.ended_at for each in batch) and (found := [each.id for each in batch if each.attempt.plan]):
        await tx.outbox.put(EveningDoubts(tuple(sorted(found, reverse=True))))
