"""The card of a change that waits for approval: its warnings, its evidence, and then as much of the change as fits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.messages import batches, challenges, dependencies, limits, models, notices, pull_cards, queued
from bot.messages.card_parts import asked, button, clashes, evidence, size, verdict_heading
from bot.messages.text import (
    Attachment,
    Button,
    Message,
    Part,
    Text,
    clip,
    code,
    count,
    folded,
    joined,
    link,
    paragraphs,
    prose,
    say,
    units,
)
from supervisor.model.batch import Exclusion
from supervisor.model.preview import ChangedFile
from supervisor.model.task import Subject
from supervisor.services import ProposalKind
from supervisor.services.views import TaskView

_FILES_UNFOLDED = 6
_FEWEST_DIFF_LINES = 4
_SHORTEST_SUMMARY = 200
_FEWEST_FILES = 10
_SAID_ELSEWHERE = (
    *(Exclusion.VERDICT, Exclusion.OBJECTION, Exclusion.NOT_DONE, Exclusion.UNTESTED),
    *(Exclusion.DISAGREEMENT, Exclusion.APART, Exclusion.UNLISTED),
)


@dataclass(frozen=True)
class _Shown:
    """How much there is room for, of the three things that may give way."""

    diff_lines: int
    summary_length: int
    files: int


def _summary(view: TaskView) -> str:
    return (view.task.attempt.summary or view.task.attempt.words).strip()


def _the_rest(view: TaskView) -> str:
    return f"task-{view.task.id}.txt"


def _fate(file: ChangedFile) -> str:
    if file.moved_from:
        return f"(was {file.moved_from})"
    if file.deleted:
        return "(deleted)"
    counts = [f"+{file.added}" if file.added else "", f"−{file.removed}" if file.removed else ""]
    return " ".join(filter(None, ["(new)" if file.new else "", *counts]))


def _listing(files: Sequence[ChangedFile]) -> str:
    return "\n".join(f"{file.path} {_fate(file)}".rstrip() for file in files)


def _files(view: TaskView, shown: int) -> Text:
    """One entity holds all the names, since a message may have only a hundred."""
    files = view.preview.files
    names = Part(_listing(files[:shown]), "code")
    left_out = len(files) - shown
    return joined(
        "\n",
        [
            [size(view.task.attempt), ":"] if files else size(view.task.attempt),
            folded(names) if len(files) > _FILES_UNFOLDED else names,
            [code(_the_rest(view)), f" names the other {count(left_out, 'file')}."] if left_out else None,
        ],
    )


def _agents_summary(view: TaskView, length: int) -> Text:
    if not (summary := _summary(view)):
        return None
    rest: Text = ["\n", code(_the_rest(view)), " has the rest."] if units(summary) > length else None
    return ["The agent says:\n", folded(prose(clip(summary, length))), rest]


def _has_whole_diff(view: TaskView, lines: int) -> bool:
    return view.preview.whole and lines == len(view.preview.diff)


def _diff(view: TaskView, lines: int) -> Text:
    if not lines:
        return None
    label = "The diff:" if _has_whole_diff(view, lines) else "The start of the diff:"
    return [f"{label}\n", folded(Part("\n".join(view.preview.diff[:lines]), "pre", language="diff"))]


def _not_landed(view: TaskView) -> Text:
    if not (landing := view.task.attempt.landing):
        return None
    why = landing.obstacle or f"{view.project.branch} had moved, and the verdict there is weaker."
    return ["Not landed. ", prose(why)]


def _out_of_the_batch(view: TaskView) -> Text:
    """Only the reasons that the rest of the card does not give."""
    kept_out = (each for each in (view.batch.kept_out if view.batch else ()) if each.task.id == view.task.id)
    reason = next((each for each in kept_out if each.why not in _SAID_ELSEWHERE), None)
    return ["Not in the batch: ", batches.why_out(reason), "."] if reason else None


def _draft(view: TaskView) -> Text:
    pull = view.task.pull
    return ["A draft is open, with CI held back: ", link(pull.url)] if pull and pull.draft and pull.url else None


def _warnings_and_evidence(view: TaskView) -> Text:
    task, attempt = view.task, view.task.attempt
    return paragraphs(
        [
            verdict_heading(view),
            _not_landed(view),
            pull_cards.revision(task),
            notices.partly_done(attempt, view.steps),
            notices.before_you_deploy(attempt),
        ],
        [
            evidence(attempt),
            challenges.challenge(attempt),
            challenges.review(attempt),
            dependencies.added(view),
            clashes(view),
            _out_of_the_batch(view),
        ],
        [challenges.attempts(task), challenges.disagreement(task)],
        [asked(task), queued.whose_lines(view), _draft(view)],
    )


def _buttons(view: TaskView, kind: ProposalKind, shown: _Shown) -> list[Button | None]:
    return [
        button(view, kind.yes, "approve"),
        None if view.project.built_in else button(view, "Try it", "try"),
        button(view, "Change it", "redo"),
        button(view, kind.no, "reject"),
        button(view, "Keep going", "keepgoing") if view.task.attempt.partial else None,
        challenges.take_the_other(view),
        None if _has_whole_diff(view, shown.diff_lines) else button(view, "Diff", "diff"),
        batches.pick_button(view.batch, view.task) if view.batch else None,
    ]


def _body(view: TaskView, top: Text, shown: _Shown) -> Message:
    return say(
        paragraphs(
            [top],
            [_files(view, shown.files), _agents_summary(view, shown.summary_length), _diff(view, shown.diff_lines)],
        )
    )


def _what_fits(view: TaskView, top: Text) -> _Shown:
    """The diff gives way first, then the summary, then the list of files. What is above them never does."""

    def card(shown: _Shown) -> Message:
        return models.with_cost(_body(view, top, shown), view.rounds)

    whole = _Shown(len(view.preview.diff), units(_summary(view)), len(view.preview.files))
    if limits.fits(card(whole)):
        return whole
    lines = limits.most_that_fit(lambda n: card(replace(whole, diff_lines=n)), _FEWEST_DIFF_LINES, whole.diff_lines)
    shown = replace(whole, diff_lines=lines or 0)
    if limits.fits(card(shown)):
        return shown
    length = limits.most_that_fit(
        lambda n: card(replace(shown, summary_length=n)), _SHORTEST_SUMMARY, whole.summary_length
    )
    brief = replace(shown, summary_length=length or _SHORTEST_SUMMARY)
    if length:
        return brief
    files = limits.most_that_fit(lambda n: card(replace(brief, files=n)), _FEWEST_FILES, whole.files)
    return replace(brief, files=files or min(_FEWEST_FILES, whole.files))


def card(view: TaskView, subject: Subject, kind: ProposalKind) -> Message:
    """If the warnings alone pass Telegram's limit, the card goes on in a second message."""
    top = _warnings_and_evidence(view)
    shown = _what_fits(view, top)
    message = say(_body(view, top, shown).parts, buttons=_buttons(view, kind, shown), per_row=2)
    if shown.files == len(view.preview.files) and shown.summary_length >= units(_summary(view)):
        return message
    text = f"Files\n\n{_listing(view.preview.files)}\n\nThe agent says\n\n{_summary(view)}\n"
    return replace(message, enclosures=(Attachment(_the_rest(view), text),))
