from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from supervisor.decide import budget, queue
from supervisor.model.attempt import Attempt
from supervisor.model.lane import LaneState, LaneView
from supervisor.model.preferences import Preferences, TopUp
from supervisor.model.reason import Reason, Why
from supervisor.model.round import Round
from supervisor.model.shift import Occasion, Shift
from tests.unit.worlds import NOW, task, world

HOUR = timedelta(hours=1)
SHIFT = Shift(id=1, occasion=Occasion.STANDING, starts_at=NOW, ends_at=NOW + 7 * HOUR, brief_at=NOW + 8 * HOUR)
KEY = (LaneView(state=LaneState(name="claude"), metered=True),)


def paid(dollars, hours_ago=48, **fields):
    ended = NOW - hours_ago * HOUR
    defaults = {"task_id": 99, "step": "code", "outcome": "done", "allowance": 4.5}
    return Round(**defaults | fields, dollars=dollars, started_at=ended - HOUR / 4, ended_at=ended)


def night(*history, dollars=5.0, tasks=2, shift=SHIFT, **chosen):
    return world(
        *map(task, range(1, tasks + 1)),
        shifts=(shift,),
        lanes=KEY,
        preferences=Preferences(dollars=dollars, **chosen),
        paid_rounds=history,
        billed=sum(each.dollars for each in history if each.ended_at > NOW - 24 * HOUR),
    )


@pytest.mark.parametrize(
    ("state", "allowances", "why"),
    [
        (night(), [4.5], Why.SLOTS),  # nothing has been measured
        (night(dollars=20), [9, 9], None),
        (night(dollars=10, tasks=4, mode="afterburner"), [4.5, 4.5], Why.SLOTS),
        (night(paid(2.88)), [4.5], Why.SLOTS),
        (night(paid(0.1)), [3.5, 1], None),  # these tasks may be costlier than the last
        (night(paid(0.1, outcome="lane_failed")), [4.5], Why.SLOTS),
        (night(paid(0.1, step="split")), [4.5], Why.SLOTS),
        (night(paid(2.88, 1)), [], Why.DOLLARS_LOW),
        (night(paid(2.88, 1), top_ups=(TopUp(at=NOW - HOUR, dollars=5),)), [6.12], Why.SLOTS),
        (night(paid(2.88, 1), top_ups=(TopUp(at=NOW - 25 * HOUR, dollars=5),)), [], Why.DOLLARS_LOW),
        (night(paid(4.4, 1, outcome="stopped")), [], Why.DOLLARS),
        (night(paid(0.5, 1, step="split"), paid(40)), [4], Why.SLOTS),  # no task is too costly to begin
        (night(dollars=0), [], Why.DOLLARS),
    ],
)
def test_only_as_many_rounds_are_funded_as_can_finish(state, allowances, why):
    rounds, reasons = queue.assign(state, NOW)
    assert [round.allowance for round in rounds] == pytest.approx(allowances)
    assert {reason.why for reason in reasons.values()} == {why} - {None}


def test_a_task_that_ran_out_of_money_is_not_given_as_little_again():
    state = night(paid(0.95, 1, task_id=2, allowance=1, outcome="stopped"), paid(0.1), paid(0.1))
    rounds, reasons = queue.assign(state, NOW)
    assert [round.task_id for round in rounds] == [1] and reasons[2].why is Why.SLOTS


def test_cheap_rounds_do_not_keep_overtaking_one_whose_cost_is_unknown():
    cheap = night(paid(0.1), tasks=3)
    waiting = replace(cheap, tasks={**cheap.tasks, 1: task(1, step="challenge", attempt=Attempt(lane="claude"))})
    running = Round(id=7, task_id=2, step="code", lane="claude", allowance=3.5, started_at=NOW)
    assert [round.task_id for round in queue.assign(replace(cheap, rounds=(running,)), NOW)[0]] == [1]
    assert queue.assign(replace(waiting, rounds=(running,)), NOW) == ([], dict.fromkeys((1, 3), Reason(Why.SLOTS)))
    assert queue.assign(waiting, NOW)[0][0].task_id == 1


def test_a_shift_is_told_when_there_will_be_enough_but_now_does_not_wait():
    history = paid(2.0, 20), paid(2.0, 22), paid(0.4, 23)
    assert queue.assign(night(*history), NOW)[1][1] == Reason(Why.DOLLARS, "claude", "$5.00", NOW + 2 * HOUR)
    at_once = replace(SHIFT, occasion=Occasion.NOW, brief_at=None)
    assert queue.assign(night(*history, shift=at_once), NOW)[1][1].until is None


HISTORIES = st.lists(st.builds(paid, st.floats(0.01, 8), st.integers(0, 60), task_id=st.integers(1, 6)), max_size=6)
BUDGETS = st.sampled_from([0, 0.05, 1, 5, 12.5, 100])


@settings(derandomize=True)
@given(HISTORIES, BUDGETS, st.integers(1, 6))
def test_allowances_never_exceed_what_is_left(history, dollars, tasks):
    state = night(*history, dollars=dollars, tasks=tasks, mode="afterburner")
    allowances = [round.allowance for round in queue.assign(state, NOW)[0]]
    assert all(each > 0 for each in allowances) and sum(allowances) <= max(0, dollars * 0.9 - state.billed) + 1e-9


@settings(derandomize=True)
@given(HISTORIES, BUDGETS)
def test_the_top_up_that_is_offered_starts_a_round(history, dollars):
    offer = budget.top_up_to_offer(night(*history, dollars=dollars), NOW)
    assert queue.assign(night(*history, dollars=dollars, top_ups=(TopUp(at=NOW, dollars=offer),)), NOW)[0]
