"""The challenge, and more attempts, as the owner sees them."""

import pytest

from bot.demo.model import Say, Use
from tests.night import FIX_HALF, bash, finish, new_module, role_of, task_number, unit_test, write
from tests.repos import git

NEGATIVE = write("tests/test_negative.py", unit_test("negative", "Equal(calc.half(-4), -2)"))
BREAK_NEGATIVES = bash("sed -i 's|a // 2|abs(a) / 2|' calc.py")
MEND = bash("sed -i 's|abs(a)|a|' calc.py")


def objecting(file="tests/test_negative.py", **more):
    objection = {"file": file, "claim": "half(-4) is 2.", **more}
    return Use("finish", outcome="revise", summary="It is wrong.", objections=[objection])


def in_turn(*replies):
    return lambda turn: replies[turn.number] if turn.number < len(replies) else Say("That is all.")


def conversations(night, role, number):
    turns = night.model.requests
    return [turn for turn in turns if turn.number == 0 and role_of(turn) == role and task_number(turn) == number]


@pytest.fixture
async def challenged(night):
    night.challenges = True
    return night


async def test_a_fault_is_fixed_and_the_test_joins_but_proves_nothing_by_itself(challenged, repo):
    night = challenged
    gap = write("tests/test_gap.py", unit_test("gap", "Equal(calc.half(-3), -1.5)"))
    night.roles = {
        "challenger": in_turn(
            [bash("git log -1; cat calc.py"), gap, objecting("tests/test_gap.py", quote="in no task")],
            objecting("./tests/test_gap.py::Case", quote="Negative numbers … too"),
        ),
        "coder": lambda turn: [MEND if "Objections" in turn.prompt else BREAK_NEGATIVES, finish(summary="Trust me.")],
    }
    await night.ask("Make half exact, for negative\nnumbers too", "Queued")
    await night.work()

    card = night.card(1)
    assert "#1 Checked" in card.text and "It is fixed, and the challenger's test is in: tests/test_gap.py" in card.text
    turns = [turn for turn in night.model.requests if role_of(turn) == "challenger"]
    assert "must quote the task" in turns[1].results[-1] and "+    return abs(a) / 2" in turns[0].prompt
    assert not [turn for turn in turns if "Trust me" in str(turn.body)]
    assert "calc.half(-3), -1.5" in conversations(night, "coder", 1)[1].prompt
    await night.press(card, "Approve", "Landed")
    assert git(repo, "show", "--format=", "--name-only").split() == ["calc.py", "tests/test_gap.py"]


async def test_a_change_that_makes_a_test_hang_goes_back_to_the_coder(challenged, repo, monkeypatch):
    night = challenged
    monkeypatch.setattr("supervisor.proof.chosen_tests.time_limit", lambda run: 2 + 3 * run.seconds)
    wait_on_negatives = bash("sed -i 's|a // 2|a / 2 if a >= 0 else __import__(\"signal\").pause()|' calc.py")
    mend = bash("sed -i 's| if a >= 0.*||' calc.py")
    night.roles = {
        "challenger": in_turn([NEGATIVE, objecting()]),
        "coder": lambda turn: [
            *([mend] if "Objections" in turn.prompt else [wait_on_negatives, FIX_HALF[1]]),
            finish(),
        ],
    }
    await night.ask("Fix half", "Queued")
    await night.work()

    assert "The tests were stopped: it ran for over" in conversations(night, "coder", 1)[1].prompt
    assert "It is fixed, and the challenger's test is in: tests/test_negative.py" in night.card(1).text


async def test_an_objection_that_stands_holds_the_change_unless_it_is_disputed(challenged, repo):
    night = challenged
    dispute = Use("finish", outcome="done", disputed=[{"file": "tests/test_negative.py", "reason": "Sizes only."}])
    answers = {1: [finish()], 2: [dispute], 3: [bash("echo broken >> calc.py"), finish("gave_up")]}

    def coder(turn):
        first = [BREAK_NEGATIVES, FIX_HALF[1], finish()]
        return in_turn(answers[task_number(turn)] if "Objections" in turn.prompt else first)(turn)

    # This challenger lists nothing, and its repair of the code must not hide the fault.
    night.roles = {"coder": coder, "challenger": in_turn([NEGATIVE, MEND, finish("revise", "half(-4) is 2.")])}
    for name in ("stubborn", "disputed", "spoilt"):
        await night.ask(f"Fix half, {name}", "Queued")
    await night.work()

    assert [len(conversations(night, "coder", number)) for number in (1, 2, 3)] == [3, 2, 3]
    for number in (1, 3):
        assert f"#{number} Held" in night.card(number).text and "breaks something that" in night.card(number).text
    assert "#2 Proven" in night.card(2).text and "The coder says: “Sizes only.”" in night.card(2).text
    await night.press(night.card(3), "Approve", "Landed")
    assert (repo / "calc.py").read_text().endswith("abs(a) / 2\n") and not (repo / "tests/test_negative.py").exists()


async def test_a_challenger_that_shows_nothing_costs_the_change_nothing(challenged, repo):
    night = challenged
    cases = {
        1: (in_turn(FIX_HALF, finish("done")), "could not run: its agent gave no verdict"),
        2: (in_turn([bash("echo 'x = 1' >> calc.py"), finish("accept")]), "could not run: its agent edited the code"),
        3: (in_turn([NEGATIVE, objecting()]), "objected, but no test of its showed a fault"),
    }
    night.roles = {"challenger": lambda turn: cases[task_number(turn)][0](turn)}
    for number in cases:
        await night.queue(f"Fix half, {number}", [FIX_HALF, finish()])
    await night.queue("Write a guide", [write("GUIDE.md", "Hello.\n"), finish()])
    await night.work()
    for number, (_, line) in cases.items():
        assert f"#{number} Proven" in night.card(number).text and line in night.card(number).text
        assert "2 files" in night.card(number).text

    await night.ask("/set api challenge off", "not challenged")
    await night.proved("Add one", new_module("one"))
    assert not conversations(night, "challenger", 4) + conversations(night, "challenger", 5)
    assert "challenge" not in night.card(4).text + night.card(5).text


async def test_attempts_that_disagree_become_one_card_with_one_question(night, repo, card):
    rounded = [
        bash("sed -i 's|a // 2|a / 2 if a > 0 else 0|' calc.py"),
        write("tests/test_half.py", unit_test("half", "Equal(calc.half(3), 1.5)")),
        write("tests/test_below.py", unit_test("below", "Equal(calc.half(-4), 0)")),
    ]
    night.script("Fix half", [], [rounded, finish()], [bash("echo broken >> calc.py"), finish()])
    await night.ask("/attempts 1 9", "1 to 5")
    waiting = await night.ask("/attempts 1", "#1 Queued")
    await night.press(waiting, "Keep the best so far", "#1 Proven")
    await night.ask("/attempts 1 2", "2 times more")
    await night.ask("/approve 1", "nothing to approve")
    brief = await night.work()
    assert "1 to look at" in brief.text and "two attempts disagree" in brief.text and "Land #1" not in brief.buttons

    card = night.card(1)
    assert "best of 3 attempts" in card.text and "disagree on tests.test_below" in card.text
    assert "This one passes it" in card.text and "calc.half(-4), 0" in card.text
    assert len({effort for (effort,) in night.rows("SELECT effort FROM rounds WHERE lane != ''")}) == 3
    # /stats counts the last verdict, which must be that of the attempt that was kept.
    assert night.rows("SELECT verdict FROM rounds WHERE verdict IS NOT NULL ORDER BY id")[-1] == ("Proven",)
    await night.press(card, "Show the other", "this one fails")
    await night.press(card, "Approve", "Landed")
    assert (repo / "calc.py").read_text().endswith("return a / 2\n")


async def test_spare_quota_buys_attempts_until_one_is_good_but_an_api_key_does_not(challenged, repo):
    night = challenged
    night.tries_again = True
    await night.queue("Paid", [finish("gave_up")])
    await night.work()
    assert "Gave up" in night.card(1).text and len(conversations(night, "coder", 1)) == 1

    night.loop._runtime.machine.lanes["claude"].lane.metered = False

    def coder(turn):
        if task_number(turn) == 3:
            return finish("gave_up")
        attempt = sum("Objections" not in each.prompt for each in conversations(night, "coder", 2))
        work = FIX_HALF if attempt == 3 else [BREAK_NEGATIVES, FIX_HALF[1]]
        return [*work, finish()]

    def challenger(turn):
        """Only the first finds the fault, which the second attempt has too."""
        is_first = len(conversations(night, "challenger", 2)) == 1
        return [NEGATIVE, objecting()] if is_first else finish("accept")

    night.roles = {"coder": coder, "challenger": challenger}
    await night.ask("Fix half", "Queued")
    await night.ask("Do the impossible", "Queued")
    await night.work()
    assert "#2 Proven" in night.card(2).text and "best of 3 attempts" in night.card(2).text
    assert "Gave up" in night.card(3).text and "I made 4 attempts" in night.card(3).text
    assert len(conversations(night, "coder", 1)) == 1


async def test_stopping_the_shift_during_a_challenge_shows_the_proved_work(challenged, repo):
    night = challenged
    night.roles = {"challenger": lambda turn: bash("sleep 100")}
    await night.queue("Fix half", [FIX_HALF, finish()])
    night.telegram.say("/now")
    await night.until(lambda: conversations(night, "challenger", 1), "the challenger")
    card = await night.ask("/stop", "#1 Proven")
    assert "The challenge could not run: the shift was over." in card.text
    await night.press(card, "Approve", "Landed")
