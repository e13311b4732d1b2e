"""Use the night, and leave the morning: whether a lane may take one more round."""

from collections.abc import Sequence
from datetime import datetime

from supervisor.decide.meters import FIVE_HOURS
from supervisor.decide.world import World
from supervisor.lanes.model import Ending
from supervisor.model.lane import LaneView
from supervisor.model.reason import Reason, Why
from supervisor.model.round import Round
from supervisor.model.shift import Occasion, Shift

MORNING_SHARE = 0.2
# The client checks its budget only after a reply, so this much of the cap is kept for the last replies.
_OVERSHOOT_SHARE = 0.1
_SMALLEST_ALLOWANCE_SHARE = 0.05
_OUTAGES_WORTH_WAITING_FOR = 2
_TROUBLES = {Ending.LIMITED: Why.LIMITED, Ending.SIGNED_OUT: Why.SIGNED_OUT, Ending.OUTAGE: Why.OUTAGE}


def allowance(world: World, rounds: Sequence[Round], sharers: int = 1) -> float:
    """The dollars that one more round may spend, with `sharers` rounds about to start."""
    promised = sum(max(0.0, round.allowance - round.dollars) for round in rounds if round.allowance is not None)
    left = world.preferences.dollars * (1 - _OVERSHOOT_SHARE) - world.billed - promised
    smallest = world.preferences.dollars * _SMALLEST_ALLOWANCE_SHARE
    return max(left / sharers, smallest) if left >= smallest else 0.0


def week_ceiling(world: World, lane: LaneView, shift: Shift, now: datetime) -> float:
    """A week that resets before the brief needs no reserve."""
    week = lane.state.week.current(now)
    return 1.0 if week and shift.brief_at and week.resets_at <= shift.brief_at else 1 - world.preferences.reserve


def _trouble(lane: LaneView, now: datetime) -> Reason | None:
    trouble = lane.state.trouble
    if lane.missing:
        return Reason(Why.SIGNED_OUT, lane.name, lane.missing)
    if trouble is None or trouble.until <= now:
        return None
    soon_over = trouble.ending is Ending.LIMITED or (
        trouble.ending is Ending.OUTAGE and trouble.strikes <= _OUTAGES_WORTH_WAITING_FOR
    )
    return Reason(_TROUBLES[trouble.ending], lane.name, trouble.cause, trouble.until if soon_over else None)


def _windows(world: World, lane: LaneView, shift: Shift, running: int, now: datetime) -> Reason | None:
    week, five_hour = lane.state.week.current(now), lane.state.five_hour.current(now)
    ceiling = week_ceiling(world, lane, shift, now)
    if week and ceiling < 1 and week.used + (running + 1) * lane.state.week.per_round >= ceiling:
        return Reason(Why.RESERVE, lane.name, f"{world.preferences.reserve:.0%}", week.resets_at)
    # A full window would be refused, or paid for as overage.
    if full := [window.resets_at for window in (week, five_hour) if window and window.used >= 1]:
        return Reason(Why.LIMITED, lane.name, until=max(full))
    has_windows = lane.state.five_hour.window is not None
    resets_at = five_hour.resets_at if five_hour else now + FIVE_HOURS
    if has_windows and shift.occasion is Occasion.STANDING and shift.brief_at and resets_at > shift.brief_at:
        used = five_hour.used if five_hour else 0.0
        if used + (running + 1) * lane.state.five_hour.per_round > MORNING_SHARE:
            return Reason(Why.MORNING, lane.name)
    return None


def hold(world: World, lane: LaneView, shift: Shift, rounds: Sequence[Round], now: datetime) -> Reason | None:
    """Why `lane` may not start a round now. `rounds` are all that are running."""
    if reason := _trouble(lane, now):
        return reason
    if lane.metered:
        return None if allowance(world, rounds) else Reason(Why.DOLLARS, lane.name, f"${world.preferences.dollars:.2f}")
    return _windows(world, lane, shift, sum(round.lane == lane.name for round in rounds), now)
