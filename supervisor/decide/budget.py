"""Shares the dollars of any 24 hours among only as many rounds as they can finish."""

import math
from collections.abc import Sequence
from datetime import datetime
from statistics import median

from supervisor.decide import slots
from supervisor.decide.world import World
from supervisor.model.preferences import BUDGET_PERIOD, Preferences, TopUp
from supervisor.model.reason import Reason, Why
from supervisor.model.round import Interruption, Round
from supervisor.model.shift import Occasion, Shift

# A reply's cost is known only after it, so the rest of the budget is kept for replies that cost more than expected.
SPENDABLE_SHARE = 0.9
# What a large round costs on a capable model. It stands in for a cost that has not been measured.
_LARGE_ROUND = 3.5
_ROUNDS_COMPARED = 5
_LEAST_SHARE = 0.05
# However costly rounds have been, one starts with this much of the budget, and carries on from its worklog next time.
_ENOUGH_SHARE = 0.75
_MARGIN_ALONE, _MARGIN_BESIDE_OTHERS = 1.1, 2.0
_GROWTH_AFTER_RUNNING_OUT = 1.5
_ASIDE_AT_LEAST, _ASIDE_AT_MOST = 0.05, 0.5  # dollars

PROMISED_TO_OTHERS = Reason(Why.SLOTS, detail="running rounds hold the dollars that it needs")


def current_top_ups(preferences: Preferences, now: datetime) -> tuple[TopUp, ...]:
    return tuple(each for each in preferences.top_ups if abs(now - each.at) < BUDGET_PERIOD)


def total(preferences: Preferences, now: datetime) -> float:
    return preferences.dollars + sum(each.dollars for each in current_top_ups(preferences, now))


def _left(world: World, rounds: Sequence[Round], now: datetime) -> float:
    promised = sum(max(0.0, round.allowance - round.dollars) for round in rounds if round.allowance is not None)
    return total(world.preferences, now) * SPENDABLE_SHARE - world.billed - promised


def _spent_most(round: Round) -> bool:
    return round.dollars > (round.allowance or 0.0) / 2


def _expected_cost(world: World, round: Round) -> float | None:
    """That of the latest rounds at the same step; or more, if this task's last one was short of money."""
    alike = [each for each in world.paid_rounds if each.step == round.step]
    # A round that an outage or the owner ended early says nothing of what a whole one costs.
    whole = [each.dollars for each in alike if each.outcome not in tuple(Interruption) or _spent_most(each)]
    costs = [median(whole[:_ROUNDS_COMPARED])] if whole else []
    own = next((each for each in alike if each.task_id == round.task_id), None)
    if own and _spent_most(own):
        costs.append(own.dollars * _GROWTH_AFTER_RUNNING_OUT)
    return max(costs, default=None)


def _usual_budget(world: World) -> float:
    """With a budget of nothing, work runs only on top-ups, which are the size of the default."""
    return world.preferences.dollars or Preferences().dollars


def _need_alone(world: World, round: Round) -> float:
    enough = _usual_budget(world) * SPENDABLE_SHARE * _ENOUGH_SHARE
    return max(min((_expected_cost(world, round) or 0.0) * _MARGIN_ALONE, enough), _usual_budget(world) * _LEAST_SHARE)


def _need_beside_others(world: World, round: Round) -> float:
    """Waiting for the others costs only time, so this is the more careful figure."""
    expected = _expected_cost(world, round)
    need = _LARGE_ROUND if expected is None else expected * _MARGIN_BESIDE_OTHERS
    return max(need, _usual_budget(world) * _LEAST_SHARE)


def _left_for_an_aside(world: World, rounds: Sequence[Round], now: datetime) -> float:
    """One round is often promised all that is left, so a question may borrow half of the margin above that."""
    margin = total(world.preferences, now) * (1 - SPENDABLE_SHARE)
    return min(_left(world, (), now), _left(world, rounds, now) + margin / 2)


def allowance(world: World, round: Round, rounds: Sequence[Round]) -> float:
    """What `round` may spend beside `rounds`. The first gets enough for a large round, so that one task finishes."""
    if world.tasks[round.task_id].aside:
        return min(_left_for_an_aside(world, rounds, round.started_at), _ASIDE_AT_MOST)
    left, need = _left(world, rounds, round.started_at), _need_beside_others(world, round)
    funded = sum(other.allowance is not None for other in rounds)
    sharers = max(1, min(slots.parallelism(world) - funded, int(left / need)))
    share = left / sharers if funded else max(left / sharers, _LARGE_ROUND)
    return share if left - share >= need else left


def _enough_at(world: World, need: float, now: datetime) -> datetime | None:
    """When enough of what was spent will be over 24 hours old."""
    expiries = sorted((each.ended_at + BUDGET_PERIOD, each.dollars) for each in world.paid_rounds if each.ended_at)
    freed = 0.0
    for moment, dollars in expiries:
        if moment > now:
            freed += dollars
            if _left(world, (), moment) + freed >= need:
                return moment
    return None


def hold(world: World, round: Round, shift: Shift, rounds: Sequence[Round]) -> Reason | None:
    """Why `round` may not start on an API key. `rounds` are all that are running."""
    now, need = round.started_at, _need_alone(world, round)
    if world.tasks[round.task_id].aside:
        enough = _left_for_an_aside(world, rounds, now) >= _ASIDE_AT_LEAST
        return None if enough else Reason(Why.DOLLARS, round.lane, f"${total(world.preferences, now):.2f}")
    if (left := _left(world, (), now)) >= need:
        alone = all(other.allowance is None for other in rounds)
        # What is promised to running rounds may yet come back.
        return None if alone or _left(world, rounds, now) >= _need_beside_others(world, round) else PROMISED_TO_OTHERS
    # The owner is waiting for /now, so it ends and offers more rather than wait for hours.
    until = None if shift.occasion is Occasion.NOW else _enough_at(world, need, now)
    whole = total(world.preferences, now)
    if left <= whole * SPENDABLE_SHARE * (1 - _ENOUGH_SHARE):
        return Reason(Why.DOLLARS, round.lane, f"${whole:.2f}", until)
    return Reason(Why.DOLLARS_LOW, round.lane, f"${whole - world.billed:.2f}", until)


def top_up_to_offer(world: World, now: datetime) -> int:
    """Whole dollars that leave as much to spend as a fresh budget has."""
    return math.ceil(_usual_budget(world) + max(0.0, -_left(world, (), now)) / SPENDABLE_SHARE)
