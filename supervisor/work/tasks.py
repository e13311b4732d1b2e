"""Writes a task's moves to the store."""

from dataclasses import replace

from supervisor.decide import advance
from supervisor.decide.advance import Advance
from supervisor.errors import Problem
from supervisor.model.task import Answer, End, Note, Proposal, Task
from supervisor.runtime import Runtime
from supervisor.store.database import Transaction

MAX_OPEN_TASKS = 500


async def commit_move(runtime: Runtime, tx: Transaction, move: Advance) -> Task:
    await tx.tasks.save(move.task)
    if move.subject:
        await tx.proposals.add(Proposal(task_id=move.task.id, subject=move.subject, created_at=runtime.now()))
    return move.task


async def has_room(tx: Transaction) -> bool:
    return await tx.tasks.count("ended_at IS NULL") < MAX_OPEN_TASKS


async def create(runtime: Runtime, tx: Transaction, draft: Task) -> Task:
    """Puts `draft` at the start of its flow. One that starts with a question has a card due at once."""
    if not await has_room(tx):
        raise Problem(f"The queue is full at {MAX_OPEN_TASKS} open tasks. Answer or /cancel some first.")
    flow = runtime.playbook.flows[draft.flow]
    move = advance.enter(flow, await tx.tasks.add(draft), draft.step or flow.start, runtime.now())
    return await commit_move(runtime, tx, replace(move, task=replace(move.task, news=move.needs_card)))


async def offer(runtime: Runtime, tx: Transaction, draft: Task) -> Task | None:
    """Like `create`, for work that nobody asked for: a repeat, or one too many, is passed over."""
    if (draft.fingerprint and await tx.tasks.known(draft.project_id, draft.fingerprint)) or not await has_room(tx):
        return None
    return await create(runtime, tx, draft)


async def write_note(runtime: Runtime, tx: Transaction, task_id: int, author: str, text: str) -> None:
    await tx.notes.add(Note(task_id=task_id, at=runtime.now(), author=author, text=runtime.site.redact(text)))


async def cancel(runtime: Runtime, tx: Transaction, task: Task) -> None:
    now = runtime.now()
    if proposal := await tx.proposals.open_for(task.id):
        await tx.proposals.change(proposal.id, answer=Answer.REJECTED, answered_at=now)
    await tx.query("UPDATE rounds SET stopping = 1 WHERE task_id = ? AND ended_at IS NULL", task.id)
    await tx.tasks.change(task.id, step=End.CANCELLED, ended_at=now, news=False)
