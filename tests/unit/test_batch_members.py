"""Which ready changes are in a batch, and when a stack is made."""

from dataclasses import replace
from datetime import timedelta

import pytest

from supervisor.decide import batching, queue
from supervisor.engine.batches import Offers
from supervisor.model.attempt import Attempt, Patch, TrustedBase
from supervisor.model.batch import Exclusion, Placed, Stack, Stacking
from supervisor.model.challenge import Challenge, Objection, Severity
from supervisor.model.contest import Contest, Disagreement
from supervisor.model.dependency import NewDependency
from supervisor.model.proof import ChangedLines, Finding, Proof, Verdict
from supervisor.model.round import Round
from supervisor.model.shift import Occasion, Shift
from supervisor.model.task import Asking, Proposal, PullLink, Subject
from tests.unit.worlds import NOW, task, world

SHIFT = Shift(id=1, occasion=Occasion.NOW, starts_at=NOW, ends_at=NOW + timedelta(hours=8), brief_at=None)


def ready(number=1, verdict=Verdict.PROVEN, path="a.py", proof=None, attempt=None, **fields):
    patch = Patch(paths=(path,), files=1, added=1, removed=0, excerpt="")
    made = Attempt(base="b", head="h", patch=patch, proof=Proof(verdict, "h", (), **proof or {}), **attempt or {})
    return task(number, **{"step": "offer", "attempt": made} | fields)


def offer(number, **fields):
    subject = Subject(asking=Asking.CHANGE, head="h")
    return Proposal(**{"id": number, "task_id": number, "subject": subject, "created_at": NOW} | fields)


def objected(severity, **fields):
    objection = Objection(
        path="t", source="", tests=(), failure="", run_on="h", regression=False, severity=severity, **fields
    )
    return ready(attempt={"challenge": Challenge(objections=(objection,))})


CASES = {
    "Proven": (ready(), None),
    "with notes and lines that did not run": (
        ready(proof={"notes": (Finding("It has a migration:"),), "lines": ChangedLines(1, 9, unknown=("b.sh",))}),
        None,
    ),
    "docs": (ready(verdict=Verdict.CHECKED, path="README.md"), None),
    "held docs": (ready(verdict=Verdict.HELD, path="README.md"), Exclusion.VERDICT),
    "Checked": (ready(verdict=Verdict.CHECKED), Exclusion.VERDICT),
    "Changes behaviour": (ready(verdict=Verdict.CHANGES_BEHAVIOUR), Exclusion.VERDICT),
    "a blocking objection": (objected(Severity.BLOCKING), Exclusion.OBJECTION),
    "a disputed one": (objected(Severity.BLOCKING, dispute="No"), Exclusion.OBJECTION),
    "a fixed one": (objected(Severity.BLOCKING, fixed=True), None),
    "a close call": (objected(Severity.CLOSE_CALL), None),
    "attempts that disagree": (
        ready(contest=Contest(disagreement=Disagreement(test="t", failure="", passes_on="h", fails_on="other"))),
        Exclusion.DISAGREEMENT,
    ),
    "not done": (ready(attempt={"not_done": ("3",)}), Exclusion.NOT_DONE),
    "a package added unasked": (
        ready(proof={"dependencies": (NewDependency(name="a", version="1"),)}),
        Exclusion.DEPENDENCY,
    ),
    "an approved one": (ready(attempt={"manifests": "h"}), Exclusion.DEPENDENCY),
    "a file that no test runs": (ready(proof={"lines": ChangedLines(1, 9, ("b.py",))}), Exclusion.UNTESTED),
    "its own pull request": (ready(pull=PullLink(branch="x")), Exclusion.APART),
}


@pytest.mark.parametrize(("change", "why"), CASES.values(), ids=CASES)
def test_what_keeps_a_change_out_until_the_owner_adds_it(change, why):
    members, kept_out = Offers({1: change}, {1: offer(1)}).sort_out(1)
    assert [each.why for each in kept_out] == ([why] if why else []) and len(members) == (why is None)
    added, _ = Offers({1: change}, {1: offer(1, batched=True)}).sort_out(1)
    assert bool(added) == (why is not Exclusion.APART)


def test_a_child_follows_its_parent_in_and_out_and_only_listed_changes_are_in():
    tasks = {1: ready(1), 2: ready(2, parent_id=1), 3: ready(3)}
    proposals = {1: offer(1, id=9), 2: offer(2), 3: offer(3)}
    assert [each.id for each in Offers(tasks, proposals).sort_out(1)[0]] == [3, 1, 2]
    members, kept_out = Offers(tasks, proposals).sort_out(1, listed=[offer(1), offer(2), offer(3)])
    assert [each.id for each in members] == [3]
    assert [(each.task.id, each.why) for each in kept_out] == [(1, Exclusion.UNLISTED), (2, Exclusion.PARENT)]


def stacking(wanted, placed, with_proof=False, asked_at=NOW):
    stack = Stack(placed=tuple(Placed(number, "h", "c") for number in placed))
    return Stacking(project_id=1, wanted=wanted, with_proof=with_proof, asked_at=asked_at, stack=stack)


BUSY = {"rounds": (Round(task_id=9, step="code", started_at=NOW),)}
# The changes that are wanted, the last stack, what else is so, and whether the next stack is proved.
STACKS = {
    "a lone change": ((1,), None, {}, None),
    "a second": ((1, 2), None, BUSY, False),
    "more is coming": ((1, 2), stacking((1, 2), (1, 2)), BUSY, None),
    "the last has come": ((1, 2), stacking((1, 2), (1, 2)), {}, True),
    "proved": ((1, 2), stacking((1, 2), (1, 2), True), {}, None),
    "proved last night": ((1, 2), stacking((1, 2), (1, 2), True, NOW - timedelta(days=1)), {}, False),
    "by day, one is rejected": ((1, 2), stacking((1, 2, 3), (1, 2, 3), True), {"shifts": ()}, True),
    "by day, a misfit is rejected": ((1, 2), stacking((1, 2, 3), (1, 2), True), {"shifts": ()}, None),
    "by day, the last try failed": ((1, 2), stacking((1, 2), (1, 2, 3), True), {"shifts": ()}, None),
}


@pytest.mark.parametrize(("wanted", "last", "facts", "expected"), STACKS.values(), ids=STACKS)
def test_changes_are_stacked_as_they_come_and_proved_once(wanted, last, facts, expected):
    others = [task(9)] if facts is BUSY else []
    now = world(*map(ready, wanted), *others, **{"shifts": (SHIFT,), "asked": frozenset(wanted)} | facts)
    assert batching.next_stack(now, [*map(offer, wanted)], last, NOW) is expected


def test_a_lone_change_that_stands_on_other_work_is_stacked():
    lone = world(ready(attempt={"trusted_base": TrustedBase("t", None)}), shifts=(SHIFT,))
    assert batching.next_stack(lone, [offer(1)], None, NOW) is False


def test_approved_tasks_start_landing_together_and_later_ones_wait():
    approved = world(ready(1, step="land", parent_id=2), ready(2, step="land"), ready(3, step="land"))
    starting, _ = queue.assign(approved, NOW)
    assert {each.task_id for each in starting if each.landing} == {1, 2, 3}
    under_way = replace(approved, rounds=tuple(each for each in starting if each.task_id == 2))
    assert queue.assign(under_way, NOW)[0] == []
