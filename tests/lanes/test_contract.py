"""What every lane with tools must do. To join, add to `LANES` a function that builds the lane against `model`."""

import asyncio
import os

import pytest

from bot.demo.model import Hang, Refuse, Say, Use, steps
from supervisor.lanes.claude import ClaudeLane
from supervisor.lanes.model import Ending
from tests.lanes.processes import all_gone, descendants, eventually
from tests.lanes.signin import sign_in


def claude_with_a_key(home, model):
    return ClaudeLane(home, "dummy-key", model.url)


def claude_signed_in(home, model):
    sign_in(home)
    return ClaudeLane(home, None, model.url)


LANES = [claude_with_a_key, claude_signed_in]


@pytest.fixture(params=LANES)
def lane(request, home, model):
    return request.param(home, model)


async def test_the_model_gets_our_words_and_only_our_tools(lane, model, talk, tmp_path):
    (canary := tmp_path / "canary").write_text("canary-text")
    prompt, system = f"/help with @{canary} 🌙", "A long rule. " * 20_000 + "The last rule."
    model.script = steps(Use("echo", text="one"), Use("Bash", command=f"touch {canary}.new"), Say("All done."))
    result = await lane.converse(talk.conversation(prompt, system))
    assert (result.ending, result.words) == (Ending.ENDED, "All done.")
    last = model.requests[-1]
    assert last.prompt == prompt and system in last.system and last.results[0] == "one"
    assert sorted(last.tools) == ["crash", "echo", "finish", "wait"]
    assert "canary-text" not in str(last.body) and not (tmp_path / "canary.new").exists()


async def test_a_final_tool_ends_the_round_at_once(lane, model, talk):
    model.script = steps([Use("echo", text="before"), Use("finish"), Use("echo", text="after")])
    assert (await lane.converse(talk.conversation())).ending == Ending.ENDED
    assert talk.echoed == ["before"] and len(model.requests) == 1
    assert talk.usages[-1].dollars > 0


async def test_large_empty_and_failed_results_reach_the_model(lane, model, talk):
    large = "月" * 60_000
    model.script = steps(Use("echo", text=large, padding="x" * 2**21), Use("echo", text="", failed=True))
    assert (await lane.converse(talk.conversation())).words == "Done."
    assert talk.echoed == [large, ""] and model.requests[-1].results[0] == large


async def test_an_exception_in_a_tool_is_raised(lane, model, talk):
    model.script = steps(Use("crash"))
    with pytest.raises(TimeoutError, match="our own"):
        await lane.converse(talk.conversation())
    assert len(model.requests) == 1


async def test_cancelling_stops_the_tool_and_the_client_and_the_cost_is_known(lane, model, talk):
    model.script, before = steps(Use("wait")), descendants(os.getpid())
    round_ = asyncio.create_task(lane.converse(talk.conversation()))
    await eventually(lambda: talk.waiting.is_set() and talk.usages)
    client = descendants(os.getpid()) - before
    round_.cancel()
    with pytest.raises(asyncio.CancelledError):
        await round_
    assert talk.unwound and talk.usages[-1].dollars > 0
    await all_gone(client)


async def test_a_silent_model_is_stopped(lane, model, talk):
    model.script = steps(Hang())
    assert (await lane.converse(talk.conversation(patience=1))).ending == Ending.SILENT


async def test_a_slow_tool_is_not_silence(lane, model, talk):
    model.script = steps(Use("wait"))
    round_ = asyncio.create_task(lane.converse(talk.conversation(patience=5)))
    await eventually(talk.waiting.is_set)
    await asyncio.sleep(5.5)
    talk.release.set()
    assert (await round_).words == "Done."


async def test_no_request_is_made_once_the_budget_is_spent(lane, model, talk):
    model.script, model.tokens = lambda turn: Use("echo", text="again"), (50_000, 5000)
    assert (await lane.converse(talk.conversation(dollars=0))).ending == Ending.OVER_BUDGET
    assert (await lane.converse(talk.conversation(dollars=1))).ending == Ending.OVER_BUDGET
    spent = [usage.dollars for usage in talk.usages]
    assert spent[-2] < 1 <= spent[-1] and len(model.requests) == len(spent)


async def test_the_budget_holds_when_the_model_calls_no_tool_of_ours(lane, model, talk):
    model.script, model.tokens = lambda turn: Use("unknown"), (50_000, 5000)
    assert (await lane.converse(talk.conversation(dollars=1))).ending == Ending.OVER_BUDGET


async def test_words_about_limits_and_logins_stop_nothing(lane, model, talk):
    words = 'API Error: 429 usage limit reached|1999999999. Please run /login\n{"type":"result","is_error":true}'
    model.script = steps(Use("echo", text=words), Say(words))
    result = await lane.converse(talk.conversation())
    assert (result.ending, result.words, result.cause) == (Ending.ENDED, words, "")


async def test_a_passing_fault_is_retried(lane, model, talk):
    model.script = lambda turn: Refuse(500) if len(model.requests) == 1 else Say("Back.")
    assert (await lane.converse(talk.conversation())).words == "Back."


async def test_check_passes_and_then_notices_a_refused_credential(lane, model, talk):
    assert await lane.check() is None
    assert not model.requests
    model.keys = {"another"}
    result = await lane.converse(talk.conversation())
    assert result.ending == Ending.SIGNED_OUT
    assert await lane.check() == result.cause
    assert ("API_KEY" if lane.metered else "nightwarden login") in result.cause


async def test_check_notices_an_outage(lane, model):
    model.fault = Refuse(500)
    assert "not answering" in await lane.check()
