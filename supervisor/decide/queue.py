"""Gives each open task a round, or a reason why it has none."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from supervisor.decide import budget, pacing, routing, schedule, slots
from supervisor.decide.flow import FlowPolicy
from supervisor.decide.world import World
from supervisor.model.project import Project
from supervisor.model.reason import Reason, Why
from supervisor.model.round import Round
from supervisor.model.shift import Occasion, Shift
from supervisor.model.task import FULFILLED, Priority, Task

# A round that starts with less time than this would only be cut off.
_SHORTEST_ROUND = timedelta(seconds=20)
_LONGEST_ASIDE = timedelta(minutes=10)
_WAIT_FOR_A_WORKER = timedelta(minutes=1)


def rank(task: Task) -> tuple[int, int, bool, int]:
    started = bool(task.attempt.base)
    priority = min(task.priority, Priority.STARTED) if started else task.priority
    if task.contending and not task.contest.asked:  # it has a result already, so the owner's other tasks go first
        priority = Priority.FOUND
    return task.place, priority, not started, abs(task.id)


def _project_reason(project: Project, policy: FlowPolicy) -> Reason | None:
    if project.problem and not (policy.mends_project and project.found):
        return Reason(Why.PROJECT, project.name, project.problem)
    if project.preparing:
        return Reason(Why.PREPARING, project.name)
    if not project.trusted:
        return Reason(Why.UNTRUSTED, project.name)
    read_only = project.grants.autonomy == "brief" and not policy.read_only
    return Reason(Why.READ_ONLY, project.name) if read_only else None


def _parent_reason(world: World, task: Task) -> Reason | None:
    """A stacked task starts on its parent's proved commit, and lands only after it."""
    parent = world.tasks.get(task.parent_id or 0)
    if parent is None or parent.step in FULFILLED:
        return None
    if parent.ended_at:
        return Reason(Why.PARENT_ENDED, str(parent.id))
    if world.step(task).land and world.step(parent).land and not _obstacle(world, parent):
        # They land together, unless the parent has a round to finish first.
        return Reason(Why.PARENT, str(parent.id)) if any(each.task_id == parent.id for each in world.rounds) else None
    offered = parent.attempt.landable and (world.step(parent).ask or world.step(parent).land)
    return (
        Reason(Why.PARENT, str(parent.id)) if world.step(task).land or not (task.attempt.changed or offered) else None
    )


def _obstacle(world: World, task: Task) -> Reason | None:
    focus = world.preferences.focus
    if task.id in world.asked:
        return Reason(Why.ANSWER)
    if task.held or world.disk_full:
        return Reason(Why.HELD if task.held else Why.DISK)
    project = world.projects[task.project_id]
    if task.aside and project.trusted and project.found:  # it only reads, so it needs neither checks nor a parent
        return None
    if task.start and not task.start.copied:
        return Reason(Why.PREPARING, "the copy of your work")
    if world.step(task).land and project.trusted and not project.preparing:
        return _parent_reason(world, task)
    if focus and world.policy(task).free_time and task.project_id != focus.project_id:
        return Reason(Why.FOCUS)
    return _project_reason(project, world.policy(task)) or _parent_reason(world, task)


def _landing(world: World, round: Round) -> Round | Reason:
    """All of a project's approved tasks start together. Those approved meanwhile wait, and then do the same."""
    project_id = world.tasks[round.task_id].project_id
    taken = any(other.landing and world.tasks[other.task_id].project_id == project_id for other in world.rounds)
    return Reason(Why.LANDING) if taken else replace(round, landing=True)


def _on_a_lane(world: World, round: Round, shift: Shift, rounds: list[Round], saving_up: bool) -> Round | Reason:
    """`saving_up` means that an earlier task waits for dollars, which a stream of cheaper rounds would never free."""
    task, now = world.tasks[round.task_id], round.started_at
    free, holds = slots.free(world, task, rounds), []
    for lane in routing.candidates(world, task):
        if reason := pacing.hold(world, replace(round, lane=lane.name), lane, shift, rounds):
            holds.append(reason)
        elif saving_up and lane.metered and not task.aside:
            holds.append(budget.PROMISED_TO_OTHERS)
        elif free[lane.worker] <= 0 or not slots.lane_is_free(lane, rounds):
            holds.append(Reason(Why.SLOTS, until=now))
        else:
            return replace(
                round,
                lane=lane.name,
                worker=lane.worker,
                deadline=min(now + world.round_length, shift.ends_at),
                allowance=budget.allowance(world, round, rounds) if lane.metered else None,
            )
    if budget.PROMISED_TO_OTHERS in holds:
        return budget.PROMISED_TO_OTHERS
    nowhere = Reason(Why.NO_LANE, world.projects[task.project_id].name)
    soonest = min(holds, key=lambda reason: (reason.until is None, reason.until or now), default=nowhere)
    return Reason(Why.SLOTS) if soonest.why is Why.SLOTS else soonest


def _shift_for(world: World, task: Task, now: datetime) -> Shift | None:
    if not world.policy(task).needs_shift:
        length = min(world.round_length, _LONGEST_ASIDE) if task.aside else world.round_length
        return Shift(occasion=Occasion.NOW, starts_at=now, ends_at=now + length, brief_at=None)
    allows, moment = (schedule.working, now + _SHORTEST_ROUND) if world.step(task).agent else (schedule.checking, now)
    return next((shift for shift in reversed(world.shifts) if allows(shift, moment) and shift.runs(task.id)), None)


def _place(world: World, task: Task, rounds: list[Round], now: datetime, saving_up: bool) -> Round | Reason:
    step = world.step(task)
    round = Round(task_id=task.id, attempt_id=task.attempt.id, step=task.step, started_at=now)
    if step.land:
        return _landing(world, round)
    if (shift := _shift_for(world, task, now)) is None:
        return Reason(Why.NO_SHIFT)
    if not (free := slots.free(world, task, rounds)):
        # A worker may be back in a moment, so even /now waits a little for one.
        patient = now < max(shift.starts_at, world.last_round_end or shift.starts_at) + _WAIT_FOR_A_WORKER
        return Reason(Why.NO_WORKER, detail=world.workers_problem, until=shift.starts_at if patient else None)
    roomiest = max(free, key=free.__getitem__)
    if free[roomiest] <= 0:
        return Reason(Why.SLOTS)
    round = replace(round, shift_id=shift.id or None)
    return _on_a_lane(world, round, shift, rounds, saving_up) if step.agent else replace(round, worker=roomiest)


def assign(world: World, now: datetime) -> tuple[list[Round], dict[int, Reason]]:
    """The rounds to start, and why each other task waits."""
    rounds = list(world.rounds)
    running = {round.task_id for round in rounds}
    queue = sorted((task for task in world.tasks.values() if not task.ended_at and task.id not in running), key=rank)
    reasons, saving_up = {}, False
    for task in queue:
        placed = _obstacle(world, task) or _place(world, task, rounds, now, saving_up)
        if isinstance(placed, Round):
            rounds.append(placed)
        elif placed == budget.PROMISED_TO_OTHERS:
            reasons[task.id], saving_up = Reason(Why.SLOTS), True
        else:
            reasons[task.id] = placed
    return rounds[len(world.rounds) :], reasons


def landing_tasks(world: World, starting: list[Round], reasons: Mapping[int, Reason]) -> set[int]:
    """Those that are landing, start to now, or wait only for another landing."""
    landing = {round.task_id for round in (*world.rounds, *starting) if round.landing}
    return landing | {number for number, reason in reasons.items() if reason.why is Why.LANDING}
