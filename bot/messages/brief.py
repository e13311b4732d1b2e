"""The morning brief. Every number in it comes from the supervisor."""

from dataclasses import replace

from bot.messages import phrases
from bot.messages.text import Button, Message, Text, bold, clip, code, count, joined, say
from supervisor.decide.schedule import UNREAD_TO_PAUSE
from supervisor.desk.views import Local
from supervisor.model.reason import Why
from supervisor.model.shift import Brief, LaneNews, Occasion, Shift
from supervisor.model.task import Asking, End

_NEWS = {
    Asking.CHANGE: ("ready", "ready"),
    Asking.RETRY: ("to retry", "to retry"),
    Asking.QUESTION: ("question", ""),
    Asking.DEPENDENCY: ("new dependency", "new dependencies"),
    Asking.COMMAND: ("blocked", "blocked"),
    End.ANSWERED: ("answer", ""),
    Asking.IDEA: ("idea", ""),
    End.THROWN_OUT: ("thrown out", "thrown out"),
    End.GAVE_UP: ("given up", "given up"),
    End.FAILED: ("failed", "failed"),
}
_FAULTS = (Why.SIGNED_OUT, Why.OUTAGE, Why.PROJECT, Why.DISK)


def _queued(brief: Brief) -> int:
    return sum(number for _, number in brief.left)


def _why_nothing_ran(shift: Shift, brief: Brief, local: Local) -> Text:
    if shift.missed:
        return f"the shift at {phrases.when(shift.starts_at, local)} was missed, as the machine was off or asleep"
    if shift.stopped:
        return "you stopped the shift"
    if not brief.left:
        return "the queue was empty"
    why = brief.left[0][0]
    return "the machine slept through the shift" if why.why is Why.NO_SHIFT else phrases.reason(why, local)


def _headline(shift: Shift, brief: Brief, local: Local) -> Text:
    news = ", ".join(count(brief.news[topic], *words) for topic, words in _NEWS.items() if topic in brief.news)
    if not brief.rounds:
        kept = f" Your {phrases.tasks(_queued(brief))} {'is' if _queued(brief) == 1 else 'are'} kept."
        why = _why_nothing_ran(shift, brief, local)
        return ["⚠️ ", bold("Nothing ran"), ": ", why, ".", kept * bool(brief.left), news and f" Still to see: {news}."]
    day = (shift.closed_at or local.now).astimezone(local.zone)
    name = "Brief" if shift.occasion is Occasion.NOW else f"{day:%A}"
    merged = f"You landed {count(brief.landed, 'change')}." if brief.landed else "Nothing was merged."
    return ["☀️ ", bold(f"{name}: {news or 'nothing is finished yet'}."), f" {merged}"]


def _lane(lane: LaneNews, local: Local) -> Text:
    if lane.dollars is not None:
        over = ", which overshot your budget" * lane.overshot
        return f"{lane.name.capitalize()}: ${lane.dollars:.2f} spent{over}."
    added = f" (+{lane.week_added * 100:.0f} this shift)" if lane.week_added >= 0.005 else ""
    over = " The last round overshot your reserve." * lane.overshot
    windows = phrases.windows(lane.five_hour, lane.week, local)
    return windows and f"{lane.name.capitalize()}: {windows}{added}.{over}"


def _left(shift: Shift, brief: Brief, local: Local) -> list[Text]:
    ran_out = "you stopped the shift" if shift.stopped else "the shift ran out of time"
    unsaid = brief.left if brief.rounds else brief.left[1:]
    return [
        [f"{phrases.tasks(number)} kept: ", ran_out if why.why is Why.NO_SHIFT else phrases.reason(why, local), "."]
        for why, number in unsaid
    ]


def _blocked(brief: Brief) -> list[Text]:
    lines: list[Text] = [
        [f"🛑 Blocked in #{call.task_id}: ", code(call.subject, 120), f" {clip(call.refusal, 160)}"]
        for call in brief.blocked
    ]
    more = brief.blocked_count - len(brief.blocked)
    return [*lines, f"And {more} more; /log N lists them." if more else None]


def brief(shift: Shift, local: Local) -> Message:
    assert shift.brief
    content = shift.brief
    older = content.older and f"{count(content.older, 'earlier card')} still open: /brief shows them."
    upcoming = phrases.next_shift(content.next_shift, local)
    faulty = any(reason.why in _FAULTS for reason, _ in content.left)
    message = say(
        _headline(shift, content, local),
        *_left(shift, content, local),
        *_blocked(content),
        *(_lane(lane, local) for lane in content.lanes if content.rounds or lane.dollars is None),
        joined(" ", [older or None, upcoming]),
        buttons=[
            Button("Got it", "read"),
            Button("Check again", "health") if faulty else None,
            Button("Snooze", "snooze") if content.next_shift else None,
        ],
    )
    return replace(message, loud=not shift.read)


def more_cards(number: int) -> Message:
    return say(f"{count(number, 'more card')} to see.", buttons=[Button("Show more", "more")])


def paused() -> Message:
    return say(
        f"⏸ Paused: {UNREAD_TO_PAUSE} briefs are unread, so I will start no more nights. Your tasks are kept.",
        "Press a button on any brief, or send /brief, to carry on.",
        buttons=[Button("Resume", "read")],
    )
