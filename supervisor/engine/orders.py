"""Writes the order for a round, from what the store knows."""

from dataclasses import replace
from pathlib import Path

from supervisor.decide.flow import Role
from supervisor.decide.models import as_chosen, effort_for
from supervisor.decide.tries import tries_left
from supervisor.engine import night_stacks, owners_work
from supervisor.engine.ceilings import ceilings_of
from supervisor.engine.runtime import Runtime
from supervisor.git import submodules
from supervisor.model.attempt import Attempt, TrustedBase
from supervisor.model.contest import ContestStage
from supervisor.model.memory import Origin
from supervisor.model.project import Project
from supervisor.model.round import Round
from supervisor.model.task import End, Task
from supervisor.round.order import OWNERS_NOTE, Assignment, Order
from supervisor.store.database import Transaction

_FAILING_NAMED = 10


def _is_only_on_a_branch(task: Task) -> bool:
    return task.step == End.LANDED and bool(task.attempt.landing and task.attempt.landing.branch)


async def _starting_point(runtime: Runtime, project: Project, task: Task, parent: Task | None) -> Attempt:
    """A task with no change yet starts from the newest commit: the target's, or that of its unlanded parent."""
    if task.attempt.changed:
        # The owner may have checked out a submodule since the last round.
        await submodules.collect(runtime.machine.mirror(project.id), Path(project.path), task.attempt.base)
        return task.attempt
    if parent and parent.attempt.landable and (not parent.ended_at or _is_only_on_a_branch(parent)):
        return replace(
            task.attempt,
            base=parent.attempt.head,
            head=parent.attempt.head,
            trusted_base=parent.attempt.trusted_base_for_head,
        )
    if task.start:
        work = await owners_work.latest(runtime, project, task, task.start)
        trusted_base = TrustedBase(work.trusted, None) if work.trusted else None
        return replace(task.attempt, base=work.commit, head=work.commit, trusted_base=trusted_base)
    tip = await runtime.fetch(project)
    return replace(task.attempt, base=tip, head=tip, trusted_base=None)


def _lesson(kind: str, score: int) -> str:
    """Names the kind of work and not its goal, which is no business of another task."""
    return f"Work of the kind “{kind.replace('_', ' ')}” was {'useful' if score > 0 else 'not wanted'}."


async def _follows(tx: Transaction, task: Task) -> str:
    notes = await tx.notes.of(task.id)
    if task.steered or (notes and notes[-1].author == "owner"):
        return OWNERS_NOTE
    return next((each.outcome for each in reversed(await tx.rounds.of(task.id)) if each.ended_at), "")


async def _worklog(tx: Transaction, task: Task, role: Role) -> tuple[str, ...]:
    """A reviewer reads only its own notes and what passed with the owner, so that no writer's claim sways it."""
    notes = await tx.notes.of(task.id)
    if role.reviews:
        notes = [
            each for each in notes if each.author in ("owner", role.name) or each.text.startswith("Asked the owner")
        ]
    return tuple(f"{note.author}: {note.text}" for note in notes)


async def _assignment(
    runtime: Runtime, tx: Transaction, round: Round, task: Task, project: Project, role: Role
) -> Assignment:
    preferences = await tx.preferences.get()
    feedback = await tx.feedback.latest(project.id) if role.hands else []
    memory = await tx.memories.of(project.id) if role.hands else []
    role = as_chosen(role, preferences)
    role = replace(role, effort=effort_for(role, round.lane, task.attempt, await tx.rounds.of(task.id)))
    await tx.rounds.change(round.id, effort=role.effort)
    assert round.deadline
    return Assignment(
        role=role,
        lane=round.lane,
        rules="\n".join(filter(None, (preferences.rules, project.grants.rules, task.rules))),
        memory=tuple(each for each in memory if each.origin is not Origin.PROPOSED and each.task_id != task.id),
        lessons=tuple(dict.fromkeys(_lesson(*row) for row in feedback)),
        worklog=await _worklog(tx, task, role),
        unusable=project.baseline.left_out if project.baseline else (),
        failing=project.baseline.failing[:_FAILING_NAMED] if project.baseline else (),
        date=f"{round.started_at.astimezone(runtime.zone(preferences)):%Y-%m-%d, a %A}",
        number=await tx.rounds.count_by_agents(round.task_id),
        seconds=(round.deadline - round.started_at).total_seconds(),
        follows=await _follows(tx, task),
        tries=tries_left(runtime.playbook.flows[task.flow], task, round.step),
        owner_waits=round.shift_id is None,
        dollars=round.allowance,
        blocked=project.grants.blocked,
        ceilings=await ceilings_of(tx, round),
    )


async def role_at(runtime: Runtime, tx: Transaction, task: Task, step: str) -> Role | None:
    """None unless it is an agent's step."""
    if not (usual := runtime.playbook.flows[task.flow].steps[step].agent):
        return None
    return runtime.playbook.cast(usual, (await tx.teams.get(task.team_id)).roles if task.team_id else {})


def bare_order(round: Round, task: Task, project: Project) -> Order:
    """Without the step's check or assignment."""
    comparing = task.contest.stage is ContestStage.COMPARING
    return Order(
        round_id=round.id,
        task_id=task.id,
        project_id=project.id,
        step=round.step,
        rivals=tuple(each for each in task.contest.others if comparing and each.landable),
        signal=task.signal,
        goal=task.goal,
        checks=project.checks,
        attempt=task.attempt,
    )


async def write_order(runtime: Runtime, round: Round, task: Task, project: Project) -> Order:
    step, assignment = runtime.playbook.flows[task.flow].steps[round.step], None
    async with runtime.store.transaction(quiet=True) as tx:
        parent = await tx.tasks.get(task.parent_id) if task.parent_id else None
        stack = await night_stacks.order(tx, project.id) if runtime.playbook.policy(task).stacks else None
        if role := await role_at(runtime, tx, task, round.step):
            assignment = replace(await _assignment(runtime, tx, round, task, project, role), document=step.writes)
            if not task.fallback and not task.contending:  # or work that never heard the note could be the one shown
                await tx.tasks.mark_note_read(task.id)
    # A check judges the commit that the last round saw.
    fresh = step.agent or not task.attempt.base
    attempt = await _starting_point(runtime, project, task, parent) if fresh else task.attempt
    return replace(
        bare_order(round, task, project), attempt=attempt, check=step.check, assignment=assignment, stack=stack
    )
