"""Completes a task's move with what its flow cannot know: the project's settings, and the task's other attempts."""

from collections.abc import Sequence
from dataclasses import replace

from supervisor.decide import advance, contest
from supervisor.decide.advance import Advance
from supervisor.decide.world import SkipStep
from supervisor.engine import tasks
from supervisor.engine.orders import role_at
from supervisor.engine.runtime import Runtime
from supervisor.languages.files import is_prose, is_test
from supervisor.model.attempt import Attempt
from supervisor.model.challenge import Challenge
from supervisor.model.contest import CrossCheck
from supervisor.model.events import Card
from supervisor.model.project import Project
from supervisor.model.task import Task
from supervisor.store.database import Transaction

_NO_VERDICT = "It gave no verdict."


def _needs_challenge(project: Project, attempt: Attempt) -> bool:
    """Documents and tests have no behaviour to break."""
    if project.built_in or not project.grants.challenge or not attempt.patch:
        return False
    paths = attempt.patch.paths
    return attempt.patch.files > len(paths) or not all(is_prose(path) or is_test(path) for path in paths)


async def _at_a_review(runtime: Runtime, tx: Transaction, move: Advance) -> Advance:
    """Until a review has run, the attempt says that it has not, so the card is true however the step ends."""
    task, attempt = move.task, move.task.attempt
    role = await role_at(runtime, tx, task, task.step) if task.fallback else None
    if not role or not role.reviews:
        return move
    if not role.challenges:
        return Advance(replace(task, attempt=replace(attempt, review=_NO_VERDICT)))
    flow, project = runtime.playbook.flows[task.flow], await tx.projects.get(task.project_id)
    if not _needs_challenge(project, attempt):
        # That a challenger found nothing in an earlier version says nothing of this one.
        earlier = attempt.challenge if attempt.challenge and attempt.challenge.objections else None
        return advance.skip(flow, replace(task, attempt=replace(attempt, challenge=earlier)), "", runtime.now())
    challenge = replace(attempt.challenge or Challenge(), obstacle="it was cut short")
    task = replace(task, attempt=replace(attempt, challenge=challenge))
    if project.baseline and project.baseline.why_no_results:
        return advance.skip(flow, task, "the project has no tests that report one by one", runtime.now())
    return Advance(task)


async def begin_attempt(runtime: Runtime, tx: Transaction, task: Task) -> Advance:
    used = {round.effort for round in await tx.rounds.of(task.id)}
    return contest.begin(runtime.playbook.flows[task.flow], task, used, runtime.now())


async def _count_the_verdict(tx: Transaction, task: Task) -> None:
    """Statistics take a task's last recorded verdict, and the work that is shown may have been judged earlier."""
    ended = [round for round in await tx.rounds.of(task.id) if round.ended_at]
    recorded = [round.verdict for round in ended if round.verdict]
    if recorded and task.attempt.verdict not in (None, recorded[-1]):
        await tx.rounds.change(ended[-1].id, verdict=task.attempt.verdict)


async def completed(runtime: Runtime, tx: Transaction, move: Advance, checks: Sequence[CrossCheck] = ()) -> Advance:
    flow, now = runtime.playbook.flows[move.task.flow], runtime.now()
    move = contest.after_move(flow, await _at_a_review(runtime, tx, move), checks, now)
    if move.task.contest.owed and contest.has_come_to_rest(flow, move.task):
        return await begin_attempt(runtime, tx, move.task)
    if move.needs_card:
        await _count_the_verdict(tx, move.task)
    return advance.heeding_the_owner(flow, move, now)


async def commit(runtime: Runtime, tx: Transaction, move: Advance, *, awaited: bool) -> None:
    """The card of work that the owner is waiting for goes out at once. Any other follows the next brief."""
    await tasks.commit_move(runtime, tx, move, announce=not awaited)
    if awaited and move.needs_card and not move.task.aside:
        await tx.outbox.put(Card(move.task.id), urgent=True)


async def skip(runtime: Runtime, tx: Transaction, action: SkipStep) -> None:
    task = await tx.tasks.get(action.task_id)
    flow, now = runtime.playbook.flows[task.flow], runtime.now()
    await tx.rounds.stop_task(task.id)
    move = advance.skip(flow, task, action.cause, now) if task.fallback else contest.call_off(flow, task, now)
    awaited = not runtime.playbook.policy(task).needs_shift
    await commit(runtime, tx, await completed(runtime, tx, move), awaited=awaited)
