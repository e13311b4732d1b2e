"""The lines and buttons that cards share."""

from bot.messages import pages, phrases, proof_lines
from bot.messages.text import Button, Text, bold, clip, count, folded, italic, joined, labelled, link, prose
from supervisor.model.attempt import Attempt
from supervisor.model.proof import Finding, Verdict
from supervisor.model.task import Task
from supervisor.services.views import TaskView

FOR_A_FORWARD = "Fix what the forwarded message reports"
_TITLE = 100
_GOAL = 300
_ICONS = {
    Verdict.PROVEN: "✅",
    Verdict.CHANGES_BEHAVIOUR: "🔁",
    Verdict.CHECKED: "☑️",
    Verdict.UNCHECKED: "❔",
    Verdict.HELD: "✋",
    Verdict.THROWN_OUT: "🗑",
}


def _own_title(task: Task) -> str:
    """Every forward that came with no words has the same, so its own first words tell it from the others."""
    quote = next((part.text for part in task.goal.enclosed if part.text.strip() and not part.file), "")
    return f"Fwd: {' '.join(quote[:400].split())}" if quote and task.title == FOR_A_FORWARD else task.title


def title_of(task: Task) -> str:
    return task.signal.title if task.signal else task.attempt.title or _own_title(task)


def verdict_icon(task: Task) -> str:
    return _ICONS[task.attempt.verdict] if task.attempt.verdict else "📄"


def heading(view: TaskView, icon: str, word: str) -> Text:
    title = italic(title_of(view.task), _TITLE)
    return [f"{icon} ", bold(f"#{view.task.id} {word}"), f" · {view.project.name}: ", title]


def verdict_heading(view: TaskView) -> Text:
    return heading(view, verdict_icon(view.task), view.task.attempt.verdict or "Change")


def asked(task: Task) -> Text:
    """Only where the heading does not hold it all."""
    if task.signal and (cited := task.signal.citation):
        return labelled("Found at ", f"{cited.path}:{cited.line}")
    if task.issue or task.signal:
        return ["From ", link(task.issue.url)] if task.issue else None
    if task.source != "owner":
        return ["The task: ", italic(task.goal.text, _GOAL)]
    words = task.goal.words.strip()
    return ["You asked: ", italic(words, _GOAL)] if words and words != clip(title_of(task), _TITLE) else None


def _finding(finding: Finding) -> Text:
    return [finding.text, phrases.listed(finding.names)]


def evidence(attempt: Attempt) -> Text:
    if not (proof := attempt.proof) or not attempt.verdict:
        return None
    first, *others = [*map(_finding, proof.findings)] or [None]
    measured = (proof_lines.measured(proof), proof_lines.notes(proof), pages.lines(attempt))
    return joined("\n", [first, proof_lines.expectations(proof), *others, *measured])


def clashes(view: TaskView) -> Text:
    others = ", ".join(f"#{number}" for number in view.clashes)
    return others and f"It clashes with {others}: whichever lands second is redone on the first."


def size(attempt: Attempt) -> Text:
    return (
        f"{count(attempt.patch.files, 'file')}, +{attempt.patch.added} −{attempt.patch.removed}"
        if attempt.patch
        else None
    )


def agents_words(attempt: Attempt, most: int = 2000) -> Text:
    words = attempt.words.strip()
    return ["The agent says:\n", folded(prose(clip(words, most)))] if words else None


def button(view: TaskView, label: str, command: str) -> Button:
    return Button(label, command, view.task.id, view.proposal.id if view.proposal else 0)


def answers(view: TaskView, yes: str, no: str = "Reject") -> list[Button | None]:
    diff = button(view, "Diff", "diff") if view.task.attempt.patch else None
    return [button(view, yes, "approve"), diff, button(view, "Change it", "redo"), button(view, no, "reject")]


def second_try(view: TaskView) -> list[Button | None]:
    attempt = button(view, "See the attempt", "diff") if view.task.attempt.patch else button(view, "Log", "log")
    return [attempt, button(view, "Try again tonight", "again")]
