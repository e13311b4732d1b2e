"""Gives each open task a round, or a reason why it has none."""

from dataclasses import replace
from datetime import datetime, timedelta

from supervisor.decide import pacing, routing, schedule
from supervisor.decide.world import World
from supervisor.model.project import Project
from supervisor.model.reason import Reason, Why
from supervisor.model.round import Round
from supervisor.model.shift import Shift
from supervisor.model.task import End, Priority, Task

# A round that starts with less time than this would only be cut off.
_SHORTEST_ROUND = timedelta(seconds=20)


def rank(task: Task) -> tuple[int, bool, int]:
    started = bool(task.work.base)
    return min(task.priority, Priority.STARTED) if started else task.priority, not started, task.id


def _project_reason(project: Project) -> Reason | None:
    if project.problem:
        return Reason(Why.PROJECT, project.name, project.problem)
    if project.preparing:
        return Reason(Why.PREPARING, project.name)
    if not project.trusted:
        return Reason(Why.UNTRUSTED, project.name)
    return Reason(Why.READ_ONLY, project.name) if project.grants.autonomy == "brief" else None


def _parent_reason(world: World, task: Task) -> Reason | None:
    """A stacked task starts on its parent's proved commit, and lands only after it."""
    parent = world.tasks.get(task.parent_id or 0)
    if parent is None or parent.step in (End.LANDED, End.ANSWERED):
        return None
    if parent.ended_at:
        return Reason(Why.PARENT_ENDED, str(parent.id))
    offered = parent.work.landable and not world.step(parent).agent
    return Reason(Why.PARENT, str(parent.id)) if world.step(task).land or not (task.work.changed or offered) else None


def _obstacle(world: World, task: Task) -> Reason | None:
    if task.id in world.asked:
        return Reason(Why.ANSWER)
    if world.disk_full:
        return Reason(Why.DISK)
    landing = world.step(task).land
    return (None if landing else _project_reason(world.projects[task.project_id])) or _parent_reason(world, task)


def _landing(world: World, round: Round, rounds: list[Round]) -> Round | Reason:
    project_id = world.tasks[round.task_id].project_id
    others = (world.tasks[other.task_id] for other in rounds if other.shift_id is None)
    return Reason(Why.LANDING) if any(other.project_id == project_id for other in others) else round


def _on_a_lane(world: World, round: Round, shift: Shift, rounds: list[Round], sharers: int) -> Round | Reason:
    task, now = world.tasks[round.task_id], round.started_at
    holds = []
    for lane in routing.candidates(world, task):
        if reason := pacing.hold(world, lane, shift, rounds, now):
            holds.append(reason)
            continue
        return replace(
            round,
            lane=lane.name,
            deadline=min(now + world.round_length, shift.ends_at),
            allowance=pacing.allowance(world, rounds, sharers) if lane.metered else None,
        )
    nowhere = Reason(Why.NO_LANE, world.projects[task.project_id].name)
    return min(holds, key=lambda reason: (reason.until is None, reason.until or now), default=nowhere)


def _place(world: World, task: Task, rounds: list[Round], ready: int, now: datetime) -> Round | Reason:
    step = world.step(task)
    round = Round(task_id=task.id, step=task.step, started_at=now)
    if step.land:
        return _landing(world, round, rounds)
    allows, moment = (schedule.working, now + _SHORTEST_ROUND) if step.agent else (schedule.checking, now)
    shift = next((shift for shift in reversed(world.shifts) if allows(shift, moment)), None)
    if shift is None:
        return Reason(Why.NO_SHIFT)
    free = world.mode.slots - sum(other.shift_id is not None for other in rounds)
    if free <= 0:
        return Reason(Why.SLOTS)
    round = replace(round, shift_id=shift.id)
    return _on_a_lane(world, round, shift, rounds, min(free, ready)) if step.agent else round


def assign(world: World, now: datetime) -> tuple[list[Round], dict[int, Reason]]:
    """The rounds to start, and why each other task waits."""
    rounds = list(world.rounds)
    running = {round.task_id for round in rounds}
    queue = sorted((task for task in world.tasks.values() if not task.ended_at and task.id not in running), key=rank)
    obstacles = {task.id: _obstacle(world, task) for task in queue}
    ready = sum(obstacle is None for obstacle in obstacles.values())
    reasons = {}
    for task in queue:
        placed = obstacles[task.id] or _place(world, task, rounds, ready, now)
        if isinstance(placed, Round):
            rounds.append(placed)
            ready -= 1
        else:
            reasons[task.id] = placed
    return rounds[len(world.rounds) :], reasons
