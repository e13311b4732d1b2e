"""Cards of tasks that are over."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from bot.messages import challenges, notices, phrases, pushes
from bot.messages.card_parts import (
    agents_words,
    button,
    evidence,
    heading,
    second_try,
    size,
    verdict_heading,
)
from bot.messages.text import (
    Message,
    clip,
    code,
    link,
    paragraphs,
    prose,
    quoted,
    say,
    units,
)
from supervisor.model.attempt import Landing
from supervisor.model.proof import Verdict
from supervisor.model.push import PushState
from supervisor.model.task import End
from supervisor.services.views import TaskView


def _where_it_landed(view: TaskView) -> Message:
    landing, project = view.task.attempt.landing or Landing(), view.project
    if landing.url:
        return say(
            verdict_heading(view), [f"Merged into {project.branch} as {landing.commit[:7]}: ", link(landing.url)]
        )
    if project.built_in:
        return say(heading(view, "📝", "Written"), agents_words(view.task.attempt, 1000), size(view.task.attempt))
    if landing.branch:
        return say(
            verdict_heading(view),
            ["Landed on the branch ", code(landing.branch), f" as {landing.commit[:7]} (not pushed)."],
        )
    if not landing.commit:
        return say(verdict_heading(view), f"{project.branch} already holds this change, so I added nothing.")
    again, pushed = "", pushes.state_in_brackets(view.pushing)
    if landing.reproved:
        again = f" {project.branch} had moved, so I ran the checks again: {phrases.tally(landing.reproved)}."
    return say(
        verdict_heading(view),
        [f"Landed on {project.name}/{project.branch} as {landing.commit[:7]}{pushed}.", again],
        ["My clone is at ", code(project.path)] if project.url else None,
        buttons=[pushes.push_button(project) if view.pushing is PushState.DUE else None, button(view, "Undo", "undo")],
    )


def _landed(view: TaskView) -> Message:
    message = _where_it_landed(view)
    remark = prose((view.task.attempt.landing or Landing()).remark)
    return replace(message, parts=say(message.parts, remark, notices.both(view.task.attempt)).parts)


def _undone(view: TaskView) -> Message:
    landing = view.task.attempt.landing or Landing()
    return say(
        heading(view, "↩️", "Undone"),
        f"Reverted on {view.project.name}/{view.project.branch} by {landing.reverted_by[:7]}.",
        f"Tests without it: {phrases.tally(landing.after_undo)}." if landing.after_undo else None,
        prose(landing.remark),
    )


def _answered(view: TaskView) -> Message:
    words = view.task.attempt.words
    return say(
        heading(view, "💬", "Answer"),
        "Nothing was changed. These are the agent's words, and nobody has checked them:",
        quoted(prose(clip(words.strip() or "(It said nothing.)", 3400))),
        buttons=[button(view, "The whole answer", "log") if units(words) > 3400 else None],
    )


def _thrown_out(view: TaskView) -> Message:
    attempt = view.task.attempt
    return say(
        paragraphs(
            [heading(view, "🗑", Verdict.THROWN_OUT), "It failed its proof, and will not land."],
            [evidence(attempt), challenges.attempts(view.task)],
            [agents_words(attempt, 1000)],
        ),
        buttons=second_try(view),
    )


def _gave_up(view: TaskView) -> Message:
    words, tries = agents_words(view.task.attempt), challenges.attempts(view.task)
    return say(heading(view, "🏳", "Gave up"), words, tries, buttons=second_try(view))


def _failed(view: TaskView) -> Message:
    return say(heading(view, "⚠️", "Failed"), prose(clip(view.task.cause, 1000)), buttons=second_try(view))


def _taken_over(view: TaskView) -> Message:
    return say(heading(view, "👋", "Taken over"), view.task.cause)


def _accepted(view: TaskView) -> Message:
    return say(heading(view, "👍", "Approved"), "/queue shows its tasks." if view.task.source == "owner" else None)


def _dropped(view: TaskView) -> Message:
    if view.task.step == End.DROPPED:
        return say(heading(view, "✖️", "Dropped"), "There was nothing to do, or no longer is.")
    word = view.task.step.capitalize()
    return say(heading(view, "✖️", word), view.task.cause or f"Nothing was merged. /redo {view.task.id} brings it back.")


CARDS: Mapping[str, Callable[[TaskView], Message]] = {
    End.LANDED: _landed,
    End.UNDONE: _undone,
    End.ANSWERED: _answered,
    End.THROWN_OUT: _thrown_out,
    End.GAVE_UP: _gave_up,
    End.FAILED: _failed,
    End.REJECTED: _dropped,
    End.CANCELLED: _dropped,
    End.DROPPED: _dropped,
    End.TAKEN_OVER: _taken_over,
    End.ACCEPTED: _accepted,
}
