"""The live status, the queue, a task's log, and health."""

from dataclasses import replace
from itertools import groupby

from bot.messages import models, phrases
from bot.messages.card_parts import title_of
from bot.messages.text import (
    Attachment,
    Button,
    Message,
    Text,
    bold,
    code,
    count,
    italic,
    joined,
    labelled,
    paragraphs,
    say,
)
from supervisor.model.events import Cleaning, Health
from supervisor.model.lane import LaneView
from supervisor.model.round import LoggedCall
from supervisor.services import UNREAD_TO_PAUSE, Stance
from supervisor.services.views import Local, LogView, StatusView, TaskView
from supervisor.system.retention import KEPT_FOR

_IN_STATUS = 8
_IN_QUEUE = 30
_NOTES_INLINE = 6
_CALLS_INLINE = 12


def stance(status: StatusView) -> Text:
    chosen, local = status.preferences, status.local
    details = {
        Stance.ARMED: phrases.hours(chosen.schedule, local) if chosen.armed_at else "for a single shift",
        Stance.DISARMED: "/arm sets a shift for every night",
        Stance.SNOOZED: f"until {phrases.in_full(chosen.snoozed_until or local.now, local)}",
        Stance.PAUSED: f"{UNREAD_TO_PAUSE} briefs are unread; /brief resumes",
    }
    return [bold(status.stance), f" · {details[status.stance]}"]


def _name(view: TaskView) -> Text:
    return [f"#{view.task.id} {view.project.name}: ", italic(title_of(view.task), 60)]


def _call(call: LoggedCall, most: int = 70) -> Text:
    return [f"  {'🛑' if call.refusal else '·'} {call.tool} ", code(" ".join(call.subject.split()), most)]


def _running(view: TaskView, local: Local) -> Text:
    seconds = max(0, int((local.now - view.round.started_at).total_seconds())) if view.round else 0
    timer = f"{seconds // 10 * 10} s" if seconds < 60 else f"{seconds // 60} min"
    lane = f" on {view.round.lane}" if view.round and view.round.lane else ""
    cost = models.work_and_cost([view.round] if view.round else [])
    progress = [f"  {view.task.step}{lane}, {timer}", cost and f"  {cost}"]
    return joined("\n", [["⚙️ ", _name(view)], *progress, *map(_call, view.calls)])


def _waiting(status: StatusView, most: int) -> list[Text]:
    """Neighbours that wait for the same reason share one line for it."""
    lines: list[Text] = []
    for reason, views in groupby(status.waiting[:most], lambda view: view.reason):
        names: list[Text] = [["📥 ", _name(view)] for view in views]
        why = ["  each: " if len(names) > 1 else "  ", phrases.reason(reason, status.local)] if reason else None
        lines += [*names, why]
    return [*lines, f"And {len(status.waiting) - most} more." if len(status.waiting) > most else None]


def _asking(status: StatusView) -> Text:
    numbers = ", ".join(f"#{view.task.id}" for view in status.asking[:20]) + ("…" if len(status.asking) > 20 else "")
    return numbers and f"For your answer: {numbers}. /brief shows the cards."


def _lane(lane: LaneView, status: StatusView) -> Text:
    now, name = status.local.now, lane.name.capitalize()
    if lane.metered:
        return f"{name}: ${status.billed:.2f} of ${status.budget:.2f} spent in the last 24 hours."
    windows = phrases.windows(lane.state.five_hour.current(now), lane.state.week.current(now), status.local)
    alone = all(other.missing for other in status.lanes)
    if lane.missing and alone:
        return lane.missing
    return windows and f"{name}: {windows}."


def _shift(status: StatusView) -> Text:
    if not status.shifts:
        return phrases.next_shift(status.next_shift, status.local)
    shift = status.shifts[-1]
    end = f"until {phrases.when(shift.ends_at, status.local)}" if shift.brief_at else "until the queue is done"
    mode = "quiet mode, on battery" if status.on_battery else f"{status.preferences.mode} mode"
    return f"A shift is running {end} ({mode})."


def _latest(status: StatusView) -> Text:
    cost = "" if status.running else models.work_and_cost(status.latest_rounds)
    return cost and f"Last worked on #{status.latest_rounds[0].task_id}: {cost}"


def status(view: StatusView) -> Message:
    return say(
        stance(view),
        _shift(view),
        *(_running(each, view.local) for each in view.running),
        *_waiting(view, _IN_STATUS),
        _asking(view),
        _latest(view),
        *(_lane(lane, view) for lane in view.lanes),
        buttons=[Button("Stop", "stop") if view.shifts else None],
    )


def queue(view: StatusView) -> Message:
    lines = [*(["⚙️ ", _name(each)] for each in view.running), *_waiting(view, _IN_QUEUE)]
    empty = None if view.running or view.waiting else "The queue is empty. Send me a task as a plain message."
    return say(empty, *lines, _asking(view))


def _logged(call: LoggedCall) -> Text:
    return [_call(call), f"\n  {phrases.refusal(call.refusal)}" if call.refusal else None]


def _log_file(log: LogView) -> str:
    calls = (
        (call.at, f"{call.tool}: {call.subject}" + (f"\n  BLOCKED: {call.refusal}" if call.refusal else ""))
        for call in log.calls
    )
    rounds = (
        (round.started_at, f"=== {round.step} {round.lane}: {round.outcome or 'running'}") for round in log.rounds
    )
    entries = sorted(
        (*rounds, *calls, *((note.at, f"{note.author}: {note.text}") for note in log.notes)), key=lambda entry: entry[0]
    )
    files = log.task.attempt.patch.paths if log.task.attempt.patch else ()
    lines = (f"{at.astimezone(log.local.zone):%Y-%m-%d %H:%M:%S} {text}" for at, text in entries)
    return "\n".join((log.task.goal.text, "", *lines, "", *(f"Changed: {path}" for path in files), ""))


def log(view: LogView) -> list[Message]:
    """The latest entries; and the whole log as a file, where that is more."""
    task, notes, calls = view.task, view.notes[-_NOTES_INLINE:], view.calls[-_CALLS_INLINE:]
    paths = task.attempt.patch.paths if task.attempt.patch else ()
    steps = " → ".join(f"{round.step} ({round.verdict or round.outcome or 'running'})" for round in view.rounds[-8:])
    heading: Text = [bold(f"Log of #{task.id}"), ": ", code(task.title, 100)]
    summary = say(
        paragraphs(
            [heading, steps.replace("_", " ") or "It has not run yet."],
            [bold("Worklog") if notes else None, *(labelled(f"{note.author}: ", note.text, 300) for note in notes)],
            [bold("Tool calls") if calls else None, *map(_logged, calls)],
            [["Changed: ", joined(", ", [code(path, 50) for path in paths[:8]])] if paths else None],
        )
    )
    texts = (*(note.text for note in notes), task.goal.text)
    whole = (notes, calls) == (view.notes, view.calls) and len(paths) <= 8 and max(map(len, texts)) <= 300
    whole = whole and all(len(call.subject) <= 70 for call in calls)
    file = replace(say(f"The whole log of #{task.id}"), attachment=Attachment(f"task-{task.id}.log", _log_file(view)))
    return [replace(message, task_id=task.id) for message in ([summary] if whole else [summary, file])]


def health(report: Health) -> Message:
    faults = [f"⚠️ {vital.text}" for vital in report.vitals if not vital.fine]
    fine = " ".join(vital.text for vital in report.vitals if vital.fine)
    return say(*faults, f"✅ {fine}", buttons=[Button("Check again", "health") if faults else None])


def cleaning(result: Cleaning) -> Message:
    if not result.tasks and not result.caches:
        return say(f"There is nothing to clean: no cache is spare, and no reviewed work is {KEPT_FOR.days} days old.")
    what = count(result.caches, "unused cache")
    if result.tasks:
        what = f"the diffs and tool calls of {phrases.tasks(result.tasks)}, and {what}"
    reviewed = f"That work is reviewed and over {KEPT_FOR.days} days old. Worklogs and results stay."
    if result.done:
        return say(f"Removed {what}: {result.size / 1e6:.1f} MB.")
    return say(
        f"This would remove {what}: {result.size / 1e6:.1f} MB.",
        reviewed if result.tasks else "A cache is rebuilt if it is needed again.",
        buttons=[Button("Remove it", "clean", "confirm")],
    )
