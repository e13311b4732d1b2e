"""A project's batch: what is in it and what is not, and how its landing went."""

from collections.abc import Sequence

from bot.messages import notices, phrases, pushes
from bot.messages.card_parts import title_of
from bot.messages.text import Button, Message, Text, bold, clip, code, count, italic, joined, paragraphs, prose, say
from supervisor.model.attempt import Landing
from supervisor.model.batch import Batch, BatchState, Exclusion, KeptOut
from supervisor.model.project import Project
from supervisor.model.push import PushState
from supervisor.model.task import End, Task

_NAMES_SHOWN = 2
_MOST_UNDO_BUTTONS = 40
_WHY = {
    Exclusion.VERDICT: "it is not Proven",
    Exclusion.OBJECTION: "a challenger's objection is open",
    Exclusion.DISAGREEMENT: "two attempts disagree",
    Exclusion.NOT_DONE: "part of it is not done",
    Exclusion.DEPENDENCY: "it has a new dependency",
    Exclusion.UNTESTED: "no test runs its lines in ",
    Exclusion.DROPPED: "you dropped it",
    Exclusion.UNLISTED: "it came after the brief",
    Exclusion.APART: "it needs an approval of its own",
    Exclusion.ON_HOLD: "its issue has the hold label",
    Exclusion.PARENT: "it waits for ",
    Exclusion.CLASH: "it clashes with other work in ",
    Exclusion.BREAKS: "with the other work it breaks ",
    Exclusion.DUPLICATE: "other work already makes this change",
    Exclusion.CHANGED: "it must change to fit the other work",
    Exclusion.UNCHECKABLE: "I could not check it with the other work: ",
}


def why_out(kept_out: KeptOut) -> Text:
    names, text = kept_out.names, _WHY[kept_out.why]
    if kept_out.why is Exclusion.PARENT:
        return [text, names]
    if kept_out.why is Exclusion.BREAKS and not names:
        return [text, "the checks"]
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else None
    return [text, joined(", ", [code(name, 100) for name in names[:_NAMES_SHOWN]]), more]


def land_button(batches: Sequence[Batch], label: str = "Land") -> Button | None:
    if not (filled := [batch for batch in batches if batch.members]):
        return None
    size = sum(len(batch.members) for batch in filled)
    argument = f"all ={filled[0].project.id}" if len(filled) == 1 else "all"
    what = f"the {size}" if size > 1 else f"#{filled[0].members[0].id}"
    return Button(f"{label} {what}", "approve", argument, filled[0].shift_id)


def pick_button(batch: Batch, task: Task) -> Button | None:
    """Where no other change is in the batch, Approve does as much."""
    if not any(each.id != task.id for each in batch.members):
        return None
    if any(each.id == task.id for each in batch.members):
        return Button("Drop from the batch", "batch", f"drop {task.id}")
    can_add = any(each.task.id == task.id and each.can_add for each in batch.kept_out)
    return Button("Add to the batch", "batch", f"add {task.id}") if can_add else None


def _state(batch: Batch) -> str:
    if batch.before and batch.after:
        return f", proved together on {batch.project.branch}: {batch.before.passed} → {batch.after.passed} pass"
    return "" if batch.state is BatchState.SEPARATE else ". They land once I have proved them together"


def _lines(batch: Batch) -> list[Text]:
    members: list[Text] = [[f"✅ #{task.id} ", italic(title_of(task), 60)] for task in batch.members]
    return [
        [bold(batch.project.name), f": {count(len(batch.members), 'change')} in the batch{_state(batch)}."],
        *members,
        *([f"➖ #{each.task.id} is out: ", why_out(each)] for each in batch.kept_out),
    ]


def listing(batches: Sequence[Batch]) -> Message:
    if not (shown := [batch for batch in batches if batch.members or batch.kept_out]):
        return say("No change is waiting to land.")
    return say(paragraphs(*map(_lines, shown)), buttons=[land_button(shown)])


def _numbers(tasks: Sequence[Task]) -> str:
    return ", ".join(f"#{task.id}" for task in tasks)


def approved(tasks: Sequence[Task]) -> str:
    if not tasks:
        return "Nothing in that batch is waiting to land. /batch shows what is left."
    return clip(f"Approved {_numbers(tasks)}.", 180)


def _landing(task: Task) -> Landing:
    return task.attempt.landing or Landing()


def _landed_line(task: Task) -> Text:
    landing = _landing(task)
    where: Text = code(landing.branch) if landing.branch else landing.commit[:7] or "was there already"
    return joined("\n", [[f"#{task.id} ", italic(title_of(task), 60), " · ", where], notices.both(task.attempt)])


def _obstacles(tasks: Sequence[Task]) -> list[Text]:
    by_cause: dict[str, list[Task]] = {}
    for task in tasks:
        by_cause.setdefault(_landing(task).obstacle, []).append(task)
    lines: list[Text] = []
    for cause, stopped in by_cause.items():
        landing = _landing(stopped[0])
        untouched = "" if landing.halfway else "; nothing of yours was touched"
        lines += [[f"⚠️ Not landed: {_numbers(stopped)}{untouched}. ", prose(clip(cause, 1200))]]
        lines += [["The changes are on the branch ", code(landing.branch), "."] if landing.branch else None]
    return lines


def landed(project: Project, tasks: Sequence[Task], retries: Sequence[int], pushing: PushState) -> Message:
    """Of changes that went to land together. `retries` are the proposals of those that met an obstacle."""
    done = [task for task in tasks if task.step in (End.LANDED, End.UNDONE)]
    stopped = [task for task in tasks if not task.ended_at and _landing(task).obstacle]
    lines: list[Text] = []
    if done:
        landing = _landing(done[-1])
        where = "on branches" if landing.branch else f"on {project.name}/{project.branch}"
        pushed = "" if landing.url else pushes.state_in_brackets(pushing)
        again = f" I ran the checks again: {phrases.tally(landing.reproved)}." if landing.reproved else ""
        lines = [f"✅ Landed {count(len(done), 'change')} {where}{pushed}.{again}", *map(_landed_line, done)]
        lines += [landing.remark]
        lines += [["My clone is at ", code(project.path)] if project.url and not landing.url else None]
    undoable = [task for task in done if _landing(task).commit and not (_landing(task).branch or _landing(task).url)]
    return say(
        paragraphs(lines, _obstacles(stopped)) or f"{_numbers(tasks)} went to land, and have moved on since.",
        buttons=[
            pushes.push_button(project) if pushing is PushState.DUE and undoable else None,
            Button("Retry", "retry", min(retries), max(retries)) if retries else None,
            *(Button(f"Undo #{task.id}", "unland", task.id) for task in undoable[:_MOST_UNDO_BUTTONS]),
        ],
        per_row=4,
    )
