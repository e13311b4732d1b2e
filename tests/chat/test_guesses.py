"""What becomes of plain words, and the press that undoes it."""

import re
from dataclasses import replace

from benchmarks.sorting import TABLES, rows_of
from supervisor.model.task import Asking, Subject
from tests.repos import git

_UNTOUCHED = "SELECT step, answer, value ->> 'armed_at' FROM tasks, proposals, preferences WHERE tasks.id = 1"


async def test_a_remark_gets_a_reaction_and_a_doubtful_one_a_button(phone, repo):
    assert await phone.say("thanks!") == []
    assert phone.telegram.reactions == {phone.sent["message"]["message_id"]: "👍"}
    phone.telegram.send_sticker("🎉")
    assert await phone.deliver() == []
    (noted,) = await phone.say("nice work on the parser")
    assert not phone.goals()
    await phone.press(noted, "Make it a task")
    await phone.say("why is half so slow?")
    assert phone.words() == ["nice work on the parser"] and phone.words("id < 0") == ["why is half so slow?"]
    assert phone.telegram.actions == ["typing"]


async def test_a_harmless_command_is_obeyed_and_any_other_is_offered(phone, repo):
    for text in ("Add one", "Add two"):
        await phone.say(text)
    assert "Undo" in (await phone.say("2 first"))[0].buttons
    queue = (await phone.say("Queue?"))[0].text
    assert queue.splitlines() == ["📥 #2 api: Add two", "📥 #1 api: Add one", "  each: no shift is running"]
    (offer,) = await phone.say("cancel that")
    await phone.say("Add three")
    assert len(phone.goals()) == 3
    await phone.press(offer, "/cancel 2")
    await phone.press((await phone.say("drop 3"))[0], "it is a task")
    assert phone.words() == ["Add one", "Add three", "drop 3"]


async def test_no_labelled_command_approves_cancels_or_disarms_without_a_press(phone, repo, card):
    await phone.say("/arm")
    before = phone.rows(_UNTOUCHED)
    rows = [row for table in TABLES.glob("*.jsonl") for row in rows_of(table)]
    decisive = ("approve", "merge", "reject", "cancel", "disarm", "redo", "undo", "snooze")
    for row in (row for row in rows if row.get("command") in decisive):
        text = re.sub(r"\d+", "1", row["text"])
        phone.telegram.say(text, reply_to=card if row.get("on_card") else None)
    await phone.deliver()
    assert phone.rows(_UNTOUCHED) == before and len(phone.goals()) == 1
    (offer,) = await phone.say("lgtm", reply_to=card)
    assert "Approve" in card.buttons
    await phone.press(offer, "Approve #1")
    assert phone.rows("SELECT answer FROM proposals") == [("approved",)] and "Approve" not in card.buttons


async def test_redo_swallows_nothing_and_a_note_can_be_taken_back(phone, repo, card):
    (question,) = await phone.press(card, "Change it")
    queued, doubt = await phone.say("Add a licence")
    assert "#2 Queued" in queued.text and phone.rows("SELECT answer FROM proposals") == [(None,)]
    sent_back = (await phone.press(doubt, "It was my note"))[-1]
    assert phone.words() == ["Fix half"] and phone.rows("SELECT note FROM proposals") == [("Add a licence",)]

    await phone.press(sent_back, "Take it back")
    assert "Approve" in phone.night.card(1).buttons and not phone.rows("SELECT 1 FROM notes WHERE author = 'owner'")
    assert phone.rows("SELECT step, answer FROM tasks, proposals WHERE tasks.id = 1") == [("offer", None)]
    assert not phone.rows("SELECT 1 FROM memories WHERE text = 'Add a licence'")
    await phone.say("looks good but use a float", reply_to=question)
    assert phone.rows("SELECT answer, note FROM proposals") == [("redo", "looks good but use a float")]


async def test_a_command_on_a_project_is_offered_only_if_there_is_that_project(phone, repo):
    await phone.say("push notifications")
    assert "/push api" in (await phone.say("push api"))[0].buttons
    await phone.press((await phone.say("add ~/code/Shop"))[0], "/add ~/code/Shop")
    await phone.press((await phone.say("1 is for shop"))[0], "/move 1 shop")
    assert phone.rows("SELECT name FROM tasks JOIN projects ON projects.id = project_id") == [("Shop",)]


async def test_a_yes_to_the_brief_is_offered_the_briefs_own_buttons(phone, repo, card):
    git(repo, "remote", "add", "origin", "../origin.git")
    (offer,) = await phone.say("land and push")
    assert list(offer.buttons) == ["Land and push", "Approve #1"]
    assert phone.rows("SELECT answer FROM proposals") == [(None,)]
    await phone.press(offer, "Land and push")
    assert phone.rows("SELECT answer FROM proposals") == [("approved",)]


async def test_brief_shows_the_cards_that_wait_even_before_the_first_brief(phone, repo, card):
    async with phone.supervisor.services() as services:
        await services.reports._tx.shifts.change(1, closed_at=None, brief=None)
    assert [message.text[:11] for message in await phone.say("/brief")] == ["✅ #1 Proven"]


async def test_keep_going_in_reply_to_half_a_change_means_that_change(phone, repo, card):
    async with phone.supervisor.services() as services:
        task = await services.reports.task(1)
        await services.reports._tx.tasks.change(1, attempt=replace(task.attempt, not_done=("the page",)))
    await phone.press((await phone.say("keep going", reply_to=card))[0], "/keepgoing")
    assert phone.rows("SELECT note FROM proposals") == [("Keep going, and finish the task.\n- the page",)]


async def test_words_that_may_call_a_task_off_are_not_taken_for_the_answer_to_its_question(phone, repo, card):
    async def asked():
        question = Subject(asking=Asking.QUESTION, text="What about bad rows?", options=("Abort", "Go on"))
        async with phone.supervisor.services() as services:
            await services.reports._tx.proposals.change(1, subject=question, answer=None, answered_at=None, note="")
            await services.reports._tx.tasks.change(1, step="code")

    for answer in ("abort", "skip it", "delete them", "yes", "one by one"):
        await asked()
        await phone.say(answer, reply_to=card)
        assert phone.rows("SELECT note FROM proposals") == [(answer,)]
    await asked()
    offers = [(await phone.say(text, reply_to=card))[0] for text in ("stop", "never mind", "cancel 1", "snooze 3")]
    assert all("I did nothing yet" in offer.text for offer in offers)
    assert phone.rows("SELECT answer FROM proposals") == [(None,)]
    await phone.press(offers[0], "It is my answer")
    assert phone.rows("SELECT note FROM proposals") == [("stop",)]
    await phone.press(offers[1], "/cancel 1")
    assert phone.rows("SELECT step FROM tasks") == [("cancelled",)]
