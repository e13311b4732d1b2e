"""Which cards go out, and in what order."""

from supervisor.model.events import Card, MoreCards
from supervisor.model.task import Asking, End, Proposal, Task
from supervisor.store.database import Transaction

CARDS_AT_ONCE = 5
_BEST_FIRST = (
    *(Asking.RETRY, Asking.CHANGE, Asking.QUESTION, Asking.DEPENDENCY, Asking.COMMAND, End.ANSWERED),
    *(End.THROWN_OUT, End.GAVE_UP, End.FAILED, Asking.IDEA),
)


def topic(task: Task, proposal: Proposal | None) -> str:
    return proposal.subject.asking if proposal else task.step


def _worth(task: Task, proposal: Proposal | None) -> tuple[int, int, int, int]:
    kind, verdict = topic(task, proposal), task.work.verdict
    place = _BEST_FIRST.index(kind) if kind in _BEST_FIRST else len(_BEST_FIRST)
    return place, verdict.rank if verdict else 0, task.priority, task.id


async def mark_shown(tx: Transaction, task_id: int) -> None:
    await tx.query("UPDATE tasks SET news = 0 WHERE id = ? AND news", task_id)
    await tx.query("UPDATE proposals SET shown = 1 WHERE task_id = ? AND answer IS NULL AND NOT shown", task_id)


async def deal(tx: Transaction) -> int:
    """Sends the best few of the cards that are due, and returns how many were due."""
    proposals = await tx.proposals.open()
    due = sorted(await tx.tasks.with_news(), key=lambda task: _worth(task, proposals.get(task.id)))
    for task in due[:CARDS_AT_ONCE]:
        await mark_shown(tx, task.id)
        await tx.outbox.put(Card(task.id))
    if len(due) > CARDS_AT_ONCE:
        await tx.outbox.put(MoreCards(len(due) - CARDS_AT_ONCE))
    return len(due)
