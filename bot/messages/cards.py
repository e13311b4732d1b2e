"""A task's card: what it is now, and what the owner can do about it."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from bot.messages import free_time, phrases
from bot.messages.text import (
    Attachment,
    Button,
    Message,
    Text,
    block,
    bold,
    clip,
    code,
    count,
    joined,
    labelled,
    link,
    paragraphs,
    say,
    units,
)
from supervisor.desk.tasks import LONGEST_PLAN
from supervisor.desk.views import StatusView, TaskView
from supervisor.model.reason import Why
from supervisor.model.task import Asking, End, Landing, Task, Work
from supervisor.proof.model import Finding, Verdict
from supervisor.work.cards import topic

_TITLE = 100
_ICONS = {
    Verdict.PROVEN: "✅",
    Verdict.CHECKED: "☑️",
    Verdict.UNCHECKED: "❔",
    Verdict.HELD: "✋",
    Verdict.THROWN_OUT: "🗑",
}
_LONGEST_INLINE_DIFF = 3500


def _title(task: Task) -> str:
    return task.signal.title if task.signal else task.title


def _heading(view: TaskView, icon: str, word: str) -> Text:
    return [f"{icon} ", bold(f"#{view.task.id} {word}"), f" · {view.project.name}: ", code(_title(view.task), _TITLE)]


def _verdict_heading(view: TaskView) -> Text:
    verdict = view.task.work.verdict
    return _heading(view, _ICONS[verdict], verdict) if verdict else _heading(view, "📄", "Change")


def _asked(task: Task) -> Text:
    """Only where the heading does not hold it all."""
    if task.issue or task.signal:
        cited = task.signal.citation if task.signal else None
        return (
            labelled("Found at ", f"{cited.path}:{cited.line}")
            if cited
            else ["From ", link(task.issue.url)]
            if task.issue
            else None
        )
    if task.source != "owner":
        return labelled("The task: ", task.goal, 400)
    return ["You asked: ", code(task.goal, 400)] if task.goal.strip() != clip(task.title, _TITLE) else None


def _finding(finding: Finding) -> Text:
    return [clip(finding.text, 200), phrases.listed(finding.names)]


def _evidence(work: Work) -> Text:
    if not work.proof or not work.verdict:
        return None
    before, after = work.proof.before, work.proof.after
    failing = f", {before.failed} → {after.failed} fail" if before.failed or after.failed else ""
    counts = f"Tests: {before.passed} → {after.passed} pass{failing}." if after.passed or after.failed else ""
    return joined("\n", [*map(_finding, work.proof.findings[:4]), counts])


def _size(work: Work) -> Text:
    return f"{count(work.patch.files, 'file')}, +{work.patch.added} −{work.patch.removed}" if work.patch else None


def _words(work: Work, most: int = 400) -> Text:
    return labelled("The agent says: ", work.words, most)


def _button(view: TaskView, label: str, command: str) -> Button:
    return Button(label, command, view.task.id, view.proposal.id if view.proposal else 0)


def _answers(view: TaskView, yes: str, no: str = "Reject") -> list[Button | None]:
    diff = _button(view, "Diff", "diff") if view.task.work.patch else None
    return [_button(view, yes, "approve"), diff, _button(view, "Redo with a note", "redo"), _button(view, no, "reject")]


def _second_try(view: TaskView) -> list[Button | None]:
    attempt = _button(view, "See the attempt", "diff") if view.task.work.patch else _button(view, "Log", "log")
    return [attempt, _button(view, "Try again tonight", "again")]


def _clashes(view: TaskView) -> Text:
    others = ", ".join(f"#{number}" for number in view.clashes)
    return others and f"It clashes with {others}: whichever lands second is redone on the first."


def _change(view: TaskView) -> Message:
    work, pull = view.task.work, view.task.pull
    moved = f"Not landed: {view.project.branch} had moved, and the verdict there is weaker."
    unfinished = "The agent was stopped before it had finished, so this may be incomplete."
    draft: Text = ["A draft is open, with CI held back: ", link(pull.url)] if pull and pull.draft else None
    return say(
        paragraphs(
            [_verdict_heading(view), moved if work.landing else None, _asked(view.task)],
            [_evidence(work), unfinished if work.unfinished else None, _clashes(view), draft],
            [_words(work), _size(work), block(work.patch.excerpt) if work.patch else None],
        ),
        buttons=_answers(view, "Approve"),
        per_row=2,
    )


def _retry(view: TaskView) -> Message:
    landing = view.task.work.landing or Landing()
    return say(
        _verdict_heading(view),
        f"Not landed; nothing of yours was touched. {clip(landing.obstacle, 600)}",
        ["The change is on the branch ", code(landing.branch), "."] if landing.branch else None,
        buttons=_answers(view, "Retry"),
        per_row=2,
    )


def _merge(view: TaskView) -> Message:
    assert view.task.pull
    obstacle = view.task.work.landing.obstacle if view.task.work.landing else ""
    return say(
        _verdict_heading(view),
        ["Its pull request is ready, and CI may run: ", link(view.task.pull.url)],
        obstacle and f"Not merged. {clip(obstacle, 600)}",
        _clashes(view),
        f"Merge merges exactly {view.task.pull.commits[-1][:7]}, under the repository's own rules.",
        buttons=[_button(view, "Merge", "merge"), *_answers(view, "")[1:]],
        per_row=2,
    )


def _candidate(view: TaskView) -> Message:
    task = view.task
    cited = task.signal.citation if task.signal else None
    return say(
        _heading(view, "🔎", "Candidate"),
        [_asked(task), ":\n", block(cited.quote, 300)] if cited else block(task.goal, 2200),
        ["No patch came of it. ", _words(task.work, 300)] if task.work.lane else None,
        buttons=[_button(view, "Make it a task", "approve"), _button(view, "Not useful", "reject")],
    )


def _draft_card(icon: str, word: str, lead: str, effect: str) -> Callable[[TaskView], Message]:
    """For a proposal whose subject is a frozen text."""

    def draft_card(view: TaskView) -> Message:
        assert view.proposal
        text, (yes, _, redo, no) = view.proposal.subject.text, _answers(view, "Approve")
        written_by_an_agent = view.proposal.subject.asking in (Asking.PLAN, Asking.TASKS)
        return say(
            _heading(view, icon, word),
            lead,
            block(text[:LONGEST_PLAN], 2 * LONGEST_PLAN),
            f"/log {view.task.id} has the rest." if len(text) > LONGEST_PLAN else None,
            effect,
            buttons=[yes, redo if written_by_an_agent else None, no],
        )

    return draft_card


def _idea(view: TaskView) -> Message:
    return say(
        [
            "💡 ",
            bold(f"#{view.task.id} Idea"),
            f" · {view.project.name}",
            ", in an agent's words:" * (view.task.source == "idea"),
        ],
        code(view.task.goal, 2900),
        "Approve queues it as a task.",
        buttons=_answers(view, "Approve"),
        per_row=2,
    )


def _question(view: TaskView) -> Message:
    assert view.proposal
    subject, number = view.proposal.subject, view.task.id
    options = [
        Button(clip(text, 60), "answer", f"{number} {at}", view.proposal.id) for at, text in enumerate(subject.options)
    ]
    return say(
        _heading(view, "❓", "Question"),
        code(subject.text, 1900),
        "Reply to this message to answer.",
        buttons=[*options, _button(view, "Drop the task", "reject")],
        per_row=2,
    )


def _command(view: TaskView) -> Message:
    assert view.proposal
    return say(
        _heading(view, "🛑", "Blocked"),
        "The agent got no further without this command:",
        block(view.proposal.subject.text, 2000),
        clip(view.proposal.subject.detail, 400),
        "Approve lets exactly this run in the task's next round, inside the sandbox.",
        buttons=_answers(view, "Approve", "Drop the task"),
        per_row=2,
    )


def _dependency(view: TaskView) -> Message:
    assert view.proposal
    lines = view.proposal.subject.text.split("\n")
    changed = "\n".join(line for line in lines if line[:1] in "+-" and not line.startswith("--- "))
    return say(
        _heading(view, "📦", "Dependencies"),
        "The agent changed what the project installs:",
        block(changed, 2000),
        "That is not all of it: see the diff." if units(changed) > 2000 else None,
        "Approve installs this, with the network. The change still needs its own proof and approval.",
        buttons=_answers(view, "Approve"),
        per_row=2,
    )


def _landed(view: TaskView) -> Message:
    landing, project = view.task.work.landing or Landing(), view.project
    if landing.url:
        return say(
            _verdict_heading(view), [f"Merged into {project.branch} as {landing.commit[:7]}: ", link(landing.url)]
        )
    if project.built_in:
        return say(_heading(view, "📝", "Written"), _words(view.task.work, 1000), _size(view.task.work))
    if landing.branch:
        return say(
            _verdict_heading(view),
            ["Landed on the branch ", code(landing.branch), f" as {landing.commit[:7]} (not pushed)."],
        )
    if not landing.commit:
        return say(_verdict_heading(view), f"{project.branch} already holds this change, so I added nothing.")
    again = ""
    if landing.reproved:
        again = f" {project.branch} had moved, so I ran the checks again: {phrases.tally(landing.reproved)}."
    return say(
        _verdict_heading(view),
        [f"Landed on {project.name}/{project.branch} as {landing.commit[:7]} (not pushed).", again],
        ["My clone is at ", code(project.path)] if project.url else None,
        buttons=[_button(view, "Undo", "undo")],
    )


def _undone(view: TaskView) -> Message:
    commit = (view.task.work.landing or Landing()).reverted_by[:7]
    return say(_heading(view, "↩️", "Undone"), f"Reverted on {view.project.name}/{view.project.branch} by {commit}.")


def _answered(view: TaskView) -> Message:
    words = view.task.work.words
    return say(
        _heading(view, "💬", "Answer"),
        "Nothing was changed. These are the agent's words, and nobody has checked them:",
        code(words or "(It said nothing.)", 3400),
        buttons=[_button(view, "The whole answer", "log") if units(words) > 3400 else None],
    )


def _thrown_out(view: TaskView) -> Message:
    work = view.task.work
    return say(
        paragraphs(
            [_heading(view, "🗑", Verdict.THROWN_OUT), "It failed its proof, and will not land."],
            [_evidence(work)],
            [_words(work, 300)],
        ),
        buttons=_second_try(view),
    )


def _gave_up(view: TaskView) -> Message:
    return say(_heading(view, "🏳", "Gave up"), _words(view.task.work, 1500), buttons=_second_try(view))


def _failed(view: TaskView) -> Message:
    return say(_heading(view, "⚠️", "Failed"), clip(view.task.cause, 1000), buttons=_second_try(view))


def _taken_over(view: TaskView) -> Message:
    return say(_heading(view, "👋", "Taken over"), view.task.cause)


def _accepted(view: TaskView) -> Message:
    return say(_heading(view, "👍", "Approved"), "/queue shows its tasks." if view.task.source == "owner" else None)


def _dropped(view: TaskView) -> Message:
    if view.task.step == End.DROPPED:
        return say(_heading(view, "✖️", "Dropped"), "There was nothing to do, or no longer is.")
    word = view.task.step.capitalize()
    return say(_heading(view, "✖️", word), f"Nothing was merged. /redo {view.task.id} brings it back.")


def _under_way(view: TaskView, status: StatusView) -> Message:
    work = view.task.work
    wait: Text = ["Waiting: ", phrases.reason(view.reason, status.local), "."] if view.reason else None
    if view.landing:
        return say(_verdict_heading(view), ["Approved. ", wait or "Landing…"])
    setback = (
        f"Not landed. {clip(work.landing.obstacle, 400)} It goes back to the agent."
        if work.landing and work.landing.obstacle
        else None
    )
    noted = "Its next round will read your note." if view.task.steered else None
    if view.reason is None:
        return say(_heading(view, "⚙️", "Running"), setback, noted)
    return say(
        _heading(view, "📥", "Queued"),
        setback,
        noted,
        phrases.next_run(status) if view.reason.why is Why.NO_SHIFT else wait,
        buttons=[None if status.shifts else Button("Run now", "now"), _button(view, "Cancel", "cancel")],
    )


_CARDS: Mapping[str, Callable[[TaskView], Message]] = {
    Asking.CHANGE: _change,
    Asking.RETRY: _retry,
    Asking.IDEA: _idea,
    Asking.QUESTION: _question,
    Asking.COMMAND: _command,
    Asking.DEPENDENCY: _dependency,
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
    Asking.MERGE: _merge,
    Asking.CANDIDATE: _candidate,
    Asking.PLAN: _draft_card("🗺", "Plan", "In the planner's words:", "Approve lets the coding begin."),
    Asking.TASKS: _draft_card(
        "🗺", "Plan", "In an agent's words:", "Approve queues these tasks in order, and adds the rules."
    ),
    Asking.DISCLOSURE: _draft_card(
        "📤", "Review", "This project is not open to that lane.", "Approve sends this, once."
    ),
    Asking.REMEDY: _draft_card(
        "🔧", "Command", "It has reached its limit of repeats:", "Approve runs it once more, on the machine."
    ),
}


def card(view: TaskView, status: StatusView | None) -> Message:
    if status:
        message = _under_way(view, status)
    elif view.project.built_in and view.project.prototype and not view.proposal:
        message = free_time.prototype_card(view)
    else:
        message = _CARDS[topic(view.task, view.proposal)](view)
    return replace(message, task_id=view.task.id)


def diff(task: Task, text: str) -> Message:
    heading = [f"Diff of #{task.id}: ", _size(task.work)]
    if units(text) <= _LONGEST_INLINE_DIFF:
        return replace(say(heading, block(text, _LONGEST_INLINE_DIFF)), task_id=task.id)
    return replace(say(heading), attachment=Attachment(f"task-{task.id}.diff", text), task_id=task.id)


def ask_for_note(number: int) -> Message:
    return replace(say(f"What should be different in #{number}? Send your note now."), task_id=number, wants_reply=True)


def choose_task(command: str, tasks: list[Task]) -> Message:
    buttons = [Button(f"#{task.id} {clip(task.title, 40)}", command, task.id) for task in tasks]
    return say("Which task?" if tasks else "There is no such task yet.", buttons=buttons, per_row=1)
