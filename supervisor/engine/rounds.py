"""Attends an open round from its start to its record."""

import asyncio
from dataclasses import astuple, replace
from pathlib import Path

from supervisor.decide import advance, meters
from supervisor.engine import escalation, landing, landing_news, moves, night_stacks, tasks
from supervisor.engine.journal import Journal
from supervisor.engine.orders import bare_order, role_at, write_order
from supervisor.engine.runtime import Runtime
from supervisor.git.mirror import Mirror
from supervisor.model.attempt import Attempt
from supervisor.model.events import Card
from supervisor.model.project import Project
from supervisor.model.report import Report
from supervisor.model.round import Interruption, Round
from supervisor.model.task import Asking, Priority, Task
from supervisor.round.filtering import filtered
from supervisor.round.order import round_ref
from supervisor.round.run import run_round
from supervisor.round.saving import salvage
from supervisor.round.stacking import moved_onto
from supervisor.store.database import Transaction
from supervisor.system import hardware
from supervisor.system.errors import Problem


async def _load(runtime: Runtime, round_id: int) -> tuple[Round, Task, Project]:
    async with runtime.store.transaction() as tx:
        round = await tx.rounds.get(round_id)
        task = replace(await tx.tasks.get(round.task_id), attempt=await tx.attempts.get(round.attempt_id))
        return round, task, await tx.projects.get(task.project_id)


async def _note_effects(runtime: Runtime, tx: Transaction, round: Round, task: Task, report: Report) -> None:
    """What a report says of things other than its task."""
    if report.lane:
        running = await tx.rounds.count_running_on(round.lane)
        await tx.lanes.save(meters.after_round(await tx.lanes.named(round.lane), report.lane, running, runtime.now()))
    if report.interruption is Interruption.UNREADY:
        await tx.projects.change(task.project_id, problem=report.cause)
    if report.stacked:
        await night_stacks.record(runtime, tx, task.project_id, report.stacked)
    if round.landing and report.outcome == "landed":
        await tx.stackings.outdate(task.project_id)


async def _move_on(runtime: Runtime, tx: Transaction, round: Round, task: Task, report: Report, told: bool) -> None:
    """`told` means that another message tells of it, so that only a card which it has already is changed."""
    flow = runtime.playbook.flows[task.flow]
    if round.landing and report.outcome == "conflict" and Asking.CHANGE not in task.preapproved:
        task = replace(task, priority=Priority.URGENT)  # approved work waits for no shift
    move = advance.after_round(flow, task, report, runtime.now())
    move = await escalation.consider(runtime, tx, round, move)
    if not round.landing:
        move = await moves.completed(runtime, tx, move, report.cross_checks)
        await moves.commit(runtime, tx, move, awaited=round.shift_id is None)
        return
    # The owner is watching the card of a change that they have just approved, so it changes in place.
    watched = round.shift_id is None and Asking.CHANGE not in task.preapproved
    await tasks.commit_move(runtime, tx, move, announce=not watched)
    if watched and (move.needs_card or not report.interruption) and (not told or await tx.cards.message_of(task.id)):
        await tx.outbox.put(Card(task.id, edit=True), urgent=True)


async def _write(runtime: Runtime, tx: Transaction, round: Round, report: Report, told: bool = False) -> None:
    attempt = replace(report.attempt, id=round.attempt_id)
    report = replace(report, attempt=attempt, cause=runtime.machine.redact(report.cause))
    task = await tx.tasks.get(round.task_id)
    flow = runtime.playbook.flows[task.flow]
    await _note_effects(runtime, tx, round, task, report)
    outcome = report.interruption or (report.request.asking if report.request else report.outcome)
    verdict = report.attempt.verdict if flow.steps[round.step].check and not report.interruption else None
    await tx.rounds.change(round.id, ended_at=runtime.now(), outcome=outcome, verdict=verdict)
    await tx.attempts.save(attempt)
    if advance.still_waits_for(task, round):
        await _move_on(runtime, tx, round, task, report, told)


async def _record(runtime: Runtime, round: Round, project: Project, report: Report) -> None:
    async with runtime.store.transaction() as tx:
        await _write(runtime, tx, round, report)
    runtime.machine.round_clone(project.id, round.id).discard()  # the next clone may be made of it
    runtime.machine.home.discard(runtime.machine.round_folder(round.id))


async def _without_lost_commits(mirror: Mirror, attempt: Attempt) -> Report | None:
    """If the mirror has lost a commit of this task's, the task must start afresh, and no other is the worse."""
    commits = (
        attempt.base,
        attempt.head,
        attempt.manifests,
        *(astuple(attempt.trusted_base) if attempt.trusted_base else ()),
    )
    if not (lost := await mirror.missing(filter(None, commits))):
        return None
    afresh = attempt.restarted()
    if not attempt.changed and not attempt.trusted_base:
        return Report(attempt=afresh, interruption=Interruption.STOPPED)
    cause = f"Its commit {lost[0][:7]} is gone from my copy of the project. If you try again, it starts afresh."
    return Report(attempt=afresh, interruption=Interruption.BROKEN, cause=cause)


async def _carry_out(runtime: Runtime, round: Round, task: Task, project: Project) -> Report:
    mirror = runtime.machine.mirror(project.id)
    try:
        await mirror.drop_broken_refs()
        if report := await _without_lost_commits(mirror, task.attempt):
            return report
        order = await write_order(runtime, round, task, project)
    except Problem as problem:
        return Report(attempt=task.attempt, interruption=Interruption.UNREADY, cause=str(problem))
    if round.worker and runtime.fleet:
        return await runtime.fleet.run(round.worker, order, Journal(runtime, round, task))
    return await run_round(runtime.machine, order, Journal(runtime, round, task))


async def _off_a_stale_base(runtime: Runtime, project: Project, task: Task, report: Report) -> Report:
    """A set-up that fails on a task's older base is no fault of the project's: the work moves to the tip."""
    attempt = report.attempt
    if task.start and report.interruption is Interruption.UNREADY:  # the project's own branch may be fine
        cause = f"The checks cannot run on your own work, which it starts from: {report.cause}"
        return replace(report, interruption=Interruption.BROKEN, cause=cause)
    if report.interruption is not Interruption.UNREADY or not (attempt.changed or attempt.trusted_base):
        return report
    try:
        if (tip := await runtime.fetch(project)) == attempt.trusted_base_for_head.commit:
            return report
        if attempt.trusted_base:
            await runtime.machine.project_checks(project.id, project.checks).setup(tip)
    except Problem:
        return report
    if attempt.trusted_base:  # it stands on another task's work, which only that task can move
        cause = f"The older commit that it builds on can no longer be used: {report.cause}"
        return replace(report, interruption=Interruption.BROKEN, cause=cause)
    try:
        moved, _ = await moved_onto(runtime.machine.mirror(project.id), task.id, attempt, tip)
    except Problem as problem:
        return replace(report, interruption=Interruption.BROKEN, cause=f"Its work cannot be moved on: {problem}")
    return Report(attempt=moved, interruption=Interruption.STOPPED)


async def _filtered(runtime: Runtime, round: Round, project: Project, task: Task, report: Report) -> Report:
    """What an agent brought home goes through the owner's git filters before it becomes the task's work."""
    if not round.lane or not report.attempt.changed:
        return report
    mirror, checkout = runtime.machine.mirror(project.id), Path(project.path)
    try:
        attempt = await filtered(mirror, checkout, task.attempt, report.attempt, for_github=project.lands_on_github)
        if attempt.head != report.attempt.head:
            await mirror.keep(round_ref(task.id, round.id), attempt.head)
    except Problem as problem:
        if hardware.disk_full(runtime.machine.home):
            raise
        cause = report.cause or f"Its work could not be saved: {problem}"
        return Report(attempt=task.attempt, interruption=Interruption.BROKEN, cause=cause, lane=report.lane)
    request = report.request
    if request and request.head == report.attempt.head:
        request = replace(request, head=attempt.head)
    return replace(report, attempt=attempt, request=request)


async def _land_together(runtime: Runtime, round_id: int, project: Project) -> None:
    """The first of a project's landing rounds to get the lock does the work of all, and they end as one."""
    mirror = runtime.machine.mirror(project.id)
    async with runtime.locks[project.id]:
        async with runtime.store.transaction() as tx:
            if (await tx.rounds.get(round_id)).ended_at:
                return
            rounds = {each.task_id: each for each in await tx.rounds.open() if each.landing}
            approved = {task.id: task for task in await tx.tasks.open_in(project.id) if task.id in rounds}
        await mirror.drop_broken_refs()
        lost = {
            task.id: report
            for task in approved.values()
            if (report := await _without_lost_commits(mirror, task.attempt))
        }
        to_land = [each for each in approved.values() if each.id not in lost]
        telling = asyncio.create_task(landing_news.tell_if_slow(runtime, project, to_land))
        try:
            reports = await landing.land(runtime, project, to_land)
        finally:
            telling.cancel()
        async with runtime.store.transaction() as tx:
            results = [(approved[number], reports[number]) for number in reports]
            told = await landing_news.announce(tx, results)
            for number, report in (reports | lost).items():
                await _write(runtime, tx, rounds[number], report, number in told)
            await landing_news.show_the_rest(tx, results, told)


async def run(runtime: Runtime, round_id: int) -> None:
    """If this is cancelled or fails, the round stays open, and the planner calls for `recover`."""
    round, task, project = await _load(runtime, round_id)
    if round.landing:
        await _land_together(runtime, round_id, project)
        return
    report = await _off_a_stale_base(runtime, project, task, await _carry_out(runtime, round, task, project))
    await _record(runtime, round, project, await _filtered(runtime, round, project, task, report))


async def recover(runtime: Runtime, round_id: int) -> None:
    """A round on a worker is joined again. Of one on this machine, only what it left can be saved."""
    round, task, project = await _load(runtime, round_id)
    journal = Journal(runtime, round, task)
    if round.worker:
        joined = await runtime.fleet.rejoin(round.id, journal, stop=round.stopping) if runtime.fleet else None
        report = joined or Report(attempt=task.attempt, interruption=Interruption.STOPPED)
    else:
        async with runtime.store.transaction() as tx:
            role = await role_at(runtime, tx, task, round.step)
        ending = Interruption.STOPPED if round.stopping else Interruption.LOST
        report = await salvage(runtime.machine, bare_order(round, task, project), role, ending, journal)
    await _record(runtime, round, project, await _filtered(runtime, round, project, task, report))
