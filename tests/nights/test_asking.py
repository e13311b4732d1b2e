"""Questions, the evening's reading, follow-ups, and a change that is only partly done."""

from datetime import timedelta

from bot.demo.model import Say, Use
from tests.night import FIX_HALF, bash, finish, is_brief, new_module, role_of
from tests.repos import git


def requests_of(night, role):
    return [turn for turn in night.model.requests if role_of(turn) == role]


async def test_a_question_is_answered_at_once_and_leaves_no_trace(night, repo, card):
    replies = [[bash("echo junk >> calc.py"), Use("Read", file_path="calc.py")], Say("It divides. Then /approve 1.")]
    night.roles["answerer"] = lambda turn: replies[turn.number]
    answer = await night.ask("/ask why no rounding in 1?", "a model's words")
    last = requests_of(night, "answerer")[-1]
    assert "It divides." in answer.text and "a / 2" in last.results[-1] and "Verdict: Proven" in last.prompt
    assert "Write" not in last.tools and not git(repo, "status", "--porcelain")

    night.roles["answerer"] = lambda turn: finish("answer", "Not yet.")
    answer = await night.ask("/ask is there a third()?", "Not yet.")
    assert "You answered: It divides." in requests_of(night, "answerer")[-1].prompt
    assert "queue is empty" in (await night.ask("/queue")).text
    await night.ask("/log", "Log of #1")

    mark = night.mark
    for _ in range(2):
        night.telegram.press(answer, "Make it a task")
    await night.see("#2 Queued", mark)
    await night.settle()
    assert night.rows("SELECT id FROM tasks WHERE id > 0") == [(1,), (2,)]

    await night.ask("/set api lanes local")
    asked, mark = len(night.model.requests), night.mark
    await night.ask("/ask what did you do last night?", "No model answered")
    await night.see(is_brief, mark)
    assert len(night.model.requests) == asked


async def test_the_evening_asks_once_and_the_answers_reach_the_night(night, repo):
    found = "ASK #1: Round half up or down? | Up | Down\nJOIN #2 #3\nASK #9: Of no task? | Yes"
    night.roles["evening-reader"] = lambda turn: [[bash("touch x"), finish()], finish("unclear", found)][turn.number]
    night.jump("Mon 21:00")
    for goal in ("Fix half", "Add a module", "and test it"):
        await night.queue(goal, [FIX_HALF, finish()])
    night.jump(timedelta(minutes=3))
    await night.quiet()
    assert not requests_of(night, "evening-reader")  # disarmed

    await night.ask("/arm", "Armed")
    night.jump(timedelta(minutes=3))
    evening = await night.see("Tonight: 3 tasks")
    assert set(requests_of(night, "evening-reader")[0].tools) == {"Read", "Grep", "Glob", "finish"}
    assert list(evening.buttons) == ["Up", "Down", "Join them"] and evening.silent
    night.telegram.press(evening, "Join them")
    await night.see("part of #2")
    mark = night.mark
    night.telegram.press(evening, "Down")
    night.telegram.press(await night.see("#1 Queued", mark), "Run now")
    brief = await night.see(is_brief, mark)
    assert "1 ready." in brief.text and "kept" not in brief.text
    (coder,) = [turn.prompt for turn in requests_of(night, "coder") if not turn.number]
    assert "“Round half up or down?” is: Down" in coder

    night.jump(timedelta(minutes=3))
    await night.quiet()
    assert len(requests_of(night, "evening-reader")) == 2
    await night.ask("/task Another", "#4 Queued")


async def test_an_evening_answer_reaches_the_pieces_that_were_split_off_since(night, repo):
    found = "ASK #1: Round up or down? | Up | Down\nSPLIT #1: Fix half | Fix third"
    night.roles["evening-reader"] = lambda turn: finish("unclear", found)
    night.jump("Mon 21:00")
    await night.ask("/task Fix half and third", "#1 Queued")
    await night.ask("/task Something else", "#2 Queued")
    await night.ask("/arm", "Armed")
    night.jump(timedelta(minutes=3))
    evening = await night.see("Tonight: 2 tasks")
    night.telegram.press(evening, "Split it")
    await night.see("Split into 2")
    night.telegram.press(evening, "Down")
    await night.ask("but never below zero", "also goes to what you split off: #3.", reply_to=evening)
    await night.ask("/redo 3 in a new module", "#3 Queued")
    notes = night.rows("SELECT task_id, group_concat(text) FROM notes WHERE author = 'owner' GROUP BY task_id")
    told = {number: [words in text for words in ("is: Down", "below zero", "new module")] for number, text in notes}
    assert told == {1: [True, True, False], 3: [True, True, True]}


async def test_half_a_feature_is_not_ready_and_its_follow_up_knows_it(night, repo):
    half = Use("finish", outcome="done", summary="Added the model.", not_done=["the page"])
    rounds = [new_module("posts"), half], [new_module("page"), finish(summary="All there.")]
    await night.queue("Build posts", [Use("ask", question="With titles?")], *rounds)
    await night.work()
    await night.ask("/answer 1 Yes", "#1 Queued")
    assert "1 partly done." in (await night.work()).text
    card = night.card(1)
    assert "✓ Added the model." in card.text and "Not done: the page" in card.text and "titles" not in card.text
    await night.press(card, "Keep going", "Queued")
    assert "1 ready." in (await night.work()).text and "- the page" in night.prompts("Build posts")[-1]
    assert "Keep going" not in (await night.ask("/memory api")).text

    await night.press(card := night.card(1), "Approve", "Landed")
    night.script("Add paging", [finish("gave_up")])
    await night.ask("/task Add paging to #1", "#2 Queued")
    await night.work()
    assert all(words in night.prompts("Add paging")[0] for words in ("follows up on #1", "Build posts", "page.py"))
