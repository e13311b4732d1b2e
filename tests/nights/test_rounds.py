"""What agents do in a night, and what the owner then sees."""

import asyncio

import pytest

from bot.demo.model import Hang, Use
from tests.night import CALC, FIX_HALF, bash, finish, is_brief, new_module, unit_test, write
from tests.repos import commit, git

RED = CALC | {"tests/test_half.py": unit_test("half", "Equal(calc.half(3), 1.5)")}
BREAK_ADD = bash("sed -i 's|a + b|a - b|' calc.py")


async def test_a_failed_proof_that_is_not_mended_at_once_goes_to_a_fresh_round_with_the_failures(night, repo):
    await night.queue("Fix half", [FIX_HALF, BREAK_ADD, finish()], [bash("sed -i 's|a - b|a + b|' calc.py"), finish()])
    await night.work()
    assert "Proven" in night.card(1).text
    assert "test_add" in night.prompts()[1] and "round 2" in night.prompts()[1]


@pytest.mark.download
async def test_an_agent_is_not_told_of_a_check_that_cannot_run(night):
    await night.add(files=CALC | {"package.json": '{"scripts": {"lint": "absent-linter ."}}'})
    await night.ask("/set api", "npm run lint")
    await night.queue("Fix half", [FIX_HALF, finish()])
    await night.work()
    assert "The tests run with" in night.prompts()[0] and "npm run lint" not in night.prompts()[0]


async def test_false_claims_are_thrown_out_after_three_tries(night):
    await night.add(files=RED)
    await night.queue("Delete the test", [bash("rm -f tests/test_half.py"), finish(summary="All green")])
    await night.queue("Do nothing", [finish(summary="I fixed everything.")])
    brief = await night.work()
    assert "2 thrown out" in brief.text
    assert "#1 Thrown out" in night.card(1).text and "test_half" in night.card(1).text
    assert "#2 Thrown out" in night.card(2).text and len(night.prompts("Do nothing")) == 3
    assert not [prompt for prompt in night.prompts("Do nothing") if "Delete the test" in prompt]
    await night.ask("/approve 1", "nothing to approve")

    night.script("Delete the test", [FIX_HALF[0], finish()])
    await night.press(night.card(1), "Try again", "Queued")
    await night.work()
    assert "#1 Proven" in night.card(1).text


@pytest.mark.real_client
async def test_an_agent_that_goes_silent_is_stopped_and_its_work_proved(unstarted, repo):
    await unstarted.start(round_minutes=0.2)
    hung = asyncio.Event()
    await unstarted.queue("Fix half", lambda turn: FIX_HALF if turn.number == 0 else hung.set() or Hang())
    await unstarted.work()
    assert hung.is_set()
    assert "#1 Proven" in unstarted.card(1).text and "before it had finished" in unstarted.card(1).text


@pytest.mark.real_client
async def test_a_long_task_continues_from_its_worklog(night):
    await night.add(files=CALC | {"CLAUDE.md": "Prefer small functions."})
    first = [FIX_HALF[0], Use("note", text="calc.py is done"), finish("continue", "The test is next")]
    await night.queue("Fix half", first, [FIX_HALF[1], finish()])
    await night.work()
    assert "calc.py is done" in night.prompts()[1] and "The test is next" in night.prompts()[1]
    assert "Prefer small functions." in night.model.requests[0].system
    assert "Proven" in night.card(1).text
    log = await night.ask("/log 1", "Log of #1")
    assert all(word in log.text for word in ("calc.py is done", "sed -i", "tests/test_half.py", "prove (Proven)"))


async def test_questions_answers_and_ideas_become_cards(night, repo):
    idea = Use("propose", problem="No docs", solution="Write a guide", impact="Fewer questions")
    await night.queue(
        "Fix half", [idea, idea, Use("ask", question="Round it?", options=["Yes", "No"])], [FIX_HALF, finish()]
    )
    await night.work()
    await night.queue("Look into add", [finish("answer", "It uses +. See /etc and a.com")])
    brief = await night.work()
    assert "1 answer" in brief.text and "2 earlier cards" in brief.text
    assert "agent's words" in night.card(3).text and night.card(3).covered("code")[:2] == ["/etc", "a.com"]
    assert night.card(3).covered("blockquote") == ["It uses +. See /etc and a.com"]
    assert all(words in night.card(2).text for words in ("No docs", "Write a guide", "Fewer questions"))

    night.script("Write a guide", [new_module("guide"), finish()])
    await night.ask("/approve 1", "is a question")
    await night.press(night.card(1), "No", "Queued")
    await night.press(night.card(2), "Approve", "Queued")
    assert "2 ready" in (await night.work()).text
    assert "owner: No" in night.prompts("Fix half")[1]


@pytest.mark.real_client
async def test_a_blocked_command_is_explained_and_can_be_allowed_once(night, repo):
    reset = bash("git reset --hard")
    await night.queue(
        "Start over", [reset, finish("gave_up")], [reset, bash("git reset --hard HEAD"), FIX_HALF, finish()]
    )
    await night.queue("Publish", [bash("git push origin main"), finish("gave_up", "I may not push")])
    brief = await night.work()
    assert "git push origin main" in brief.text
    assert "Approve" not in night.card(2).buttons and "Gave up" in night.card(2).text
    assert any("Instead:" in result for turn in night.model.requests for result in turn.results)

    await night.press(night.card(1), "Approve", "Queued")
    await night.work()
    allowed, other = night.model.requests[-1].results[:2]
    assert "HEAD is now at" in allowed and "Blocked" in other
    assert night.rows("SELECT DISTINCT data ->> '$.allowed' FROM attempts WHERE task_id = 1") == [("[]",)]


@pytest.mark.download
async def test_a_changed_manifest_waits_for_a_yes(night, repo):
    await night.queue("Use six", [write("requirements.txt", "-e ./six\n"), FIX_HALF, finish()])
    await night.work()
    assert "Dependencies" in night.card(1).text and "+-e ./six" in night.card(1).text
    assert night.rows("SELECT step FROM rounds") == [("code",)]
    await night.press(night.card(1), "Approve", "Queued")
    await night.work()
    assert "#1 Proven" in night.card(1).text


@pytest.mark.real_client
async def test_stop_and_a_press_act_in_mid_round_and_the_work_is_kept(night, repo):
    card = await night.proved("Add one", new_module("one"))
    await night.queue("Fix half", [FIX_HALF, bash("sleep 600")], [finish()])
    night.telegram.say("/now")
    await night.until(lambda: night.rows("SELECT 1 FROM calls WHERE subject = 'sleep 600'"))
    await night.press(card, "Approve", "Landed")
    brief = await night.ask("/stop", is_brief)
    assert "you stopped the shift" in brief.text and (repo / "one.py").exists()
    await night.ask("/diff 2", "a / 2")
    await night.work()
    assert "#2 Proven" in night.card(2).text


async def test_the_live_status_ends_on_the_last_state_and_a_reply_steers(night, repo):
    go_on = asyncio.Event()

    async def chatty(turn):
        if turn.number < 12:
            return bash(f"echo step-{turn.number}")
        await go_on.wait()
        return [*FIX_HALF, finish()]

    await night.queue("Fix half", chatty, [finish()])
    await night.ask("/now")
    status = await night.ask("/status", "disarmed")
    await night.until(lambda: "step-11" in status.text)
    assert "#1" in status.text and "code on claude" in status.text and len(status.earlier) < 12
    await night.ask("Mind the docs", "will read your note", reply_to=status)
    go_on.set()
    await night.see("#1 Proven")
    assert "owner: Mind the docs" in night.prompts()[1]
    await night.until(lambda: "For your answer: #1" in status.text and "step-" not in status.text)


async def test_a_project_that_is_untrusted_broken_or_moved_says_why(night):
    repo = night.folder / "api"
    commit(repo, CALC)
    await night.ask(f"/add {repo}", "Added api")
    await night.queue("Fix half", [FIX_HALF, finish()])
    assert "Nothing ran: api is not trusted" in (await night.work()).text

    await night.ask("/set api setup echo no-such-index; exit 3")
    await night.ask("/trust api", "no-such-index")
    assert "api's checks cannot run" in (await night.work()).text
    await night.ask("/set API setup auto", "1 pass")

    moved = night.folder / "elsewhere" / "api"
    moved.parent.mkdir()
    repo.rename(moved)
    assert "has moved" in (await night.work()).text and not night.model.requests
    await night.ask(f"/add {moved}", "Added api")
    await night.ask("/trust api", "is trusted")
    await night.work()
    await night.press(night.card(1), "Approve", "Landed")
    assert git(moved, "log", "-1", "--format=%s") == "Fix half"


async def test_cards_come_best_first_and_five_at_a_time(night, repo):
    for number in range(5):
        await night.queue(f"Give up {number}", [finish("gave_up")])
    await night.queue("Fix half", [FIX_HALF, finish()])
    brief = await night.work()
    *cards, more = night.telegram.messages[night.telegram.messages.index(brief) + 1 :]
    assert [card.text.split()[1] for card in cards] == ["#6", "#1", "#2", "#3", "#4"]
    mark = night.mark
    night.telegram.press(more, "Show more")
    await night.see("#5 Gave up", mark)
    chart = await night.ask("/stats", "1 Proven")
    assert chart.photo.startswith(b"\x89PNG")
