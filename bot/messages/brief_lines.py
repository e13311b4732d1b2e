"""The brief's line for each task: questions first, then what needs an eye, then each batch, then the rest."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

from bot.messages import batches
from bot.messages.card_parts import title_of
from bot.messages.text import Part, Text, flatten, italic, joined
from supervisor.model.attempt import Attempt
from supervisor.model.batch import Batch, BatchState, Exclusion, KeptOut
from supervisor.model.proof import Finding, Verdict
from supervisor.model.shift import fits_in_a_brief
from supervisor.model.task import Asking, End, Proposal
from supervisor.services import PROPOSALS
from supervisor.services.views import BriefView, TaskView

_LETTERS_FOR_A_WORD = 8  # bounds a title that has no spaces
_MOST_QUEUED_LINES = 8
_LIKE_OURS = re.compile("[✅⚠❓]\ufe0f?")


class _Section(IntEnum):
    QUESTIONS = 0
    NEEDS_AN_EYE = 1
    BATCH = 2
    OTHER = 3
    QUEUED = 4


_ENDINGS: Mapping[str, tuple[_Section, str, str]] = {
    End.THROWN_OUT: (_Section.NEEDS_AN_EYE, "🗑", "thrown out"),
    End.GAVE_UP: (_Section.NEEDS_AN_EYE, "🏳", "gave up"),
    End.FAILED: (_Section.NEEDS_AN_EYE, "⚠️", "failed"),
    End.ANSWERED: (_Section.OTHER, "💬", "answered"),
    End.LANDED: (_Section.OTHER, "📝", "landed"),
    End.TAKEN_OVER: (_Section.OTHER, "👋", "taken over"),
}
_VERDICTS = {Verdict.CHECKED: "no test shows it"}


@dataclass(frozen=True)
class _Line:
    view: TaskView
    section: _Section
    icon: str
    warning: Text = None  # it is never shortened
    remarks: tuple[str, ...] = ()  # in a tight brief, all but the first are only counted
    question: str = ""


def _in_short(note: Finding) -> str:
    """Such as "has a migration", from "It has a migration:"."""
    words = note.text.removeprefix("It ").removesuffix(":").removesuffix(", at")
    return words[:1].lower() + words[1:]


def _remarks(view: TaskView) -> Iterator[str]:
    attempt = view.task.attempt
    if attempt.review:
        yield "its reviewer objects"
    if view.task.contest.disagreement:
        yield "two attempts disagree"
    yield from map(_in_short, attempt.proof.notes if attempt.proof else ())
    if attempt.challenge and any(not each.fixed and not each.blocks for each in attempt.challenge.objections):
        yield "a challenger has doubts"
    if attempt.challenge and attempt.challenge.obstacle:
        yield "not challenged"


def _has_pictures(attempt: Attempt) -> bool:
    changes = attempt.proof.pages.changes if attempt.proof and attempt.proof.pages else ()
    return any(change.picture for change in changes) or any(each.file.picture for each in attempt.attached)


def _before_deploying(attempt: Attempt) -> Text:
    if not attempt.before_you_deploy:
        return None
    if not fits_in_a_brief(attempt.before_you_deploy):
        return "read its card before you deploy"
    return ["before you deploy: ", italic("; ".join(attempt.before_you_deploy))]


def _shortfall(attempt: Attempt) -> str:
    if attempt.partial:
        return "partly done"
    verdict = attempt.verdict
    return "" if verdict is None or verdict is Verdict.PROVEN else _VERDICTS.get(verdict, verdict.lower())


def _why_out(doubt: KeptOut) -> Text:
    attempt = doubt.task.attempt
    lines = attempt.proof.lines if attempt.proof else None
    if doubt.why in (Exclusion.VERDICT, Exclusion.NOT_DONE):
        return _shortfall(attempt) or batches.why_out(doubt)
    if doubt.why is Exclusion.UNTESTED and lines and lines.total and not lines.ran:
        why: Text = f"no test runs its {lines.total} lines" if lines.total > 1 else "no test runs its line"
    else:
        why = batches.why_out(doubt)
    return (
        why if attempt.verdict is Verdict.CHECKED and not attempt.partial else joined(", ", [_shortfall(attempt), why])
    )


def _change(view: TaskView, brief: BriefView, is_member: bool) -> _Line:
    attempt = view.task.attempt
    if doubt := brief.doubts.get(view.task.id):
        return _Line(view, _Section.NEEDS_AN_EYE, "⚠️", _why_out(doubt))  # its card follows, with the rest
    proof = attempt.proof
    is_docs = attempt.verdict in (Verdict.CHECKED, Verdict.UNCHECKED) and proof and not proof.lines
    shortfall = "" if is_docs and not attempt.partial else _shortfall(attempt)
    notes: list[Text] = [
        shortfall,
        "to retry" if view.proposal and view.proposal.subject.asking is Asking.RETRY else None,
        None if is_member else "approve separately",
        _before_deploying(attempt),
        "📷" if _has_pictures(attempt) else None,
    ]
    section = _Section.BATCH if is_member else _Section.NEEDS_AN_EYE
    return _Line(view, section, "⚠️" if shortfall else "✅", joined(" · ", notes), tuple(_remarks(view)))


def _asking(view: TaskView, proposal: Proposal) -> _Line:
    kind = PROPOSALS[proposal.subject.asking]
    if proposal.subject.asking is Asking.QUESTION:
        return _Line(view, _Section.QUESTIONS, kind.icon, question=proposal.subject.text)
    section = _Section.OTHER if kind.suggestion else _Section.NEEDS_AN_EYE
    return _Line(view, section, kind.icon or "⚠️", kind.counted_as[0])


def _line(view: TaskView, brief: BriefView, members: set[int]) -> _Line:
    task, proposal = view.task, view.proposal
    if proposal and (task.id in members or proposal.subject.asking is Asking.CHANGE):
        return _change(view, brief, task.id in members)
    if proposal:
        return _asking(view, proposal)
    if not task.ended_at:
        return _Line(view, _Section.QUEUED, "⏳", "unfinished" if task.attempt.changed else "queued")
    return _Line(view, *_ENDINGS.get(task.step, (_Section.OTHER, "▫️", task.step.replace("_", " "))))


def _title(line: _Line, most_words: int) -> Part:
    """Without our separator and icons, it cannot seem to hold a note or a line of ours."""
    most_words *= 2 if line.question else 1
    words = _LIKE_OURS.sub("", (line.question or title_of(line.view.task))[:1000]).replace("·", "-").split()
    return italic(" ".join(words[:most_words]) + ("…" if words[most_words:] else ""), most_words * _LETTERS_FOR_A_WORD)


def _notes(line: _Line, *, roomy: bool) -> Text:
    first, others = line.remarks[:1], line.remarks[1:]
    remarks = ", ".join(line.remarks) if roomy or not others else f"{first[0]} +{len(others)}"
    return joined(" · ", [remarks, line.warning])


def _in_full(line: _Line, brief: BriefView, title_words: int, *, roomy: bool) -> Text:
    project = f"{line.view.project.name}: " if brief.names_projects else None
    start: Text = [f"{line.icon} #{line.view.task.id} ", project, _title(line, title_words)]
    return joined(" · ", [start, _notes(line, roomy=roomy)])


def _by_number(lines: Sequence[_Line]) -> list[Text]:
    """Those that would say the same share a line, with no titles."""
    alike = defaultdict(list)
    for line in lines:
        alike[line.icon, tuple(flatten(_notes(line, roomy=False)))].append(f"#{line.view.task.id}")
    return [joined(" · ", [f"{icon} {' '.join(numbers)}", notes]) for (icon, notes), numbers in alike.items()]


def _proved(batch: Batch, brief: BriefView) -> Text:
    project = f"{batch.project.name}: " if brief.names_projects else ""
    if batch.before and batch.after:
        counts = f": {batch.before.passed} → {batch.after.passed} pass" if batch.after.passed else ""
        state = f"proved together on {batch.project.branch}{counts}."
    elif batch.state is BatchState.SEPARATE:
        return None
    else:
        state = "not yet proved together; they land once they are."
    return f"{project}{state}" if project else state[0].upper() + state[1:]


def sections(brief: BriefView, title_words: int, *, roomy: bool) -> list[list[Text]]:
    """The brief's paragraphs of tasks. With no words for a title, tasks are only numbered."""
    members = {task.id for batch in brief.batches for task in batch.members}
    lines = sorted((_line(view, brief, members) for view in brief.tasks), key=lambda line: line.section)

    def worded(chosen: Sequence[_Line], *, titled: bool = True) -> list[Text]:
        if not titled or not title_words:
            return _by_number(chosen)
        return [_in_full(line, brief, title_words, roomy=roomy) for line in chosen]

    def within(*wanted: _Section) -> list[_Line]:
        return [line for line in lines if line.section in wanted]

    def of_batch(batch: Batch) -> list[Text]:
        own = [line for line in within(_Section.BATCH) if line.view.project.id == batch.project.id]
        return [_proved(batch, brief), *worded(sorted(own, key=lambda line: line.view.task.id))]

    queued = within(_Section.QUEUED)
    return [
        worded(within(_Section.QUESTIONS, _Section.NEEDS_AN_EYE)),
        *map(of_batch, brief.batches),
        [*worded(within(_Section.OTHER)), *worded(queued, titled=len(queued) <= _MOST_QUEUED_LINES)],
    ]
