"""The owner sends in the set-up agent, and decides on its recipe."""

import pytest

from bot.demo.model import Use
from supervisor.model.usage import Ending, Result
from supervisor.round.setup_agent import MOST_DOLLARS
from tests.night import CALC, FIX_HALF, bash, finish, unit_test
from tests.proof.servers import serving, wheel
from tests.repos import commit, git
from tests.scripted_lane import ScriptedLane

pytestmark = pytest.mark.slow

GOAL = "Work out how its tests run"
SHOP = CALC | {"calc.py": "import os\n\nKEY = os.environ['STRIPE_KEY']\n" + CALC["calc.py"]}
GOOD = {"test": "python -m unittest", "env": {"STRIPE_KEY": "dummy"}}


def hand_in(*parts, **rest):
    return Use("finish", outcome="done", summary="It needs a key.", recipe={"parts": list(parts), **rest})


async def add_broken(night, files=SHOP):
    commit(night.folder / "shop", files)
    night.telegram.say(f"/add {night.folder / 'shop'}")
    return await night.ask("/trust shop", lambda message: "Work it out for me" in message.buttons)


def results(night):
    return [turn.results[-1] for turn in night.model.requests if turn.results]


async def test_one_press_leads_to_a_recipe_and_a_yes_to_a_proof(night):
    trouble = await add_broken(night, SHOP | {"tests/test_live.py": unit_test("live", "True(False)")})
    long_setup = ": " + "word " * 300 + "end"
    part = GOOD | {"setup": long_setup, "test": "python -m unittest tests.test_add $(ls tests/test_half.py)"}
    replies = [bash("echo mine > calc.py"), hand_in({"test": "x", "folder": "api"}), hand_in(part, hosts=["a.example"])]
    night.script(GOAL, replies)
    night.telegram.press(trouble, "Work it out for me")
    card = await night.see("Was 0 tests, now 1. Use this?")
    (prompt,) = night.prompts(GOAL)
    assert "KeyError: 'STRIPE_KEY'" in prompt and '"test": "python' in prompt
    assert results(night)[1] == "The repository has no folder api."
    for shown in (long_setup, part["test"], "STRIPE_KEY=dummy", "tests/test_live.py", "a.example"):
        assert shown in card.covered("code")
    assert "STRIPE_KEY" not in (await night.ask("/set shop", "Autonomy")).text

    await night.press(card, "Use it", "Recipe in use")
    await night.see("shop is trusted: 1 pass")
    assert not git(night.folder / "shop", "status", "--porcelain")
    await night.ask(f"/add {night.folder / 'shop'}", "Added shop")  # looking at it anew changes no recipe
    await night.proved("Fix half", FIX_HALF)
    mark = night.mark
    night.telegram.say("/setup shop forget")
    await night.see("do not work yet", mark)


async def test_one_more_passing_test_is_better_though_another_runs_twice(night):
    twice = "from tests.test_add import Case\n"
    keyed = unit_test("key", "True(os.environ['STRIPE_KEY'])", "os")
    commit(night.folder / "shop", CALC | {"tests/test_again.py": twice, "tests/test_key.py": keyed})
    await night.ask(f"/add {night.folder / 'shop'}", "Added")
    await night.ask("/set shop test python -m unittest", "Autonomy")
    await night.ask("/trust shop", "2 pass, 1 fail")
    night.script(GOAL, *[[hand_in(GOOD)]] * 3)
    card = await night.ask("/setup shop", lambda message: "Use this?" in message.text or "No recipe" in message.text)
    assert "Was 2 tests, now 3." in card.text


async def test_a_failed_set_up_is_mended_with_downloads_alone_and_tasks_go_on(unstarted, monkeypatch):
    night, name = unstarted, "private-1.0-py3-none-any.whl"
    with serving() as index, serving() as elsewhere:
        index.pages = {"/simple/private/": f'<a href="/{name}">{name}</a>'.encode(), f"/{name}": wheel("private", "")}
        monkeypatch.setenv("PIP_INDEX_URL", f"{index.url}/simple")
        monkeypatch.setenv("STRIPE_KEY", "canary-variable")
        await night.start()
        commit(night.folder / "shop", CALC | {"calc.py": "import private\n" + CALC["calc.py"], "reach.py": REACH})
        (night.folder / "shop/.env").write_text("KEY=canary-file\n")
        await night.ask(f"/add {night.folder / 'shop'}", "Added")
        await night.ask("/set shop setup echo no compiler; false", "Autonomy")
        await night.ask("/trust shop", "checks cannot run")
        assert "Work it out for me" in (await night.queue("Fix half", [FIX_HALF, finish()])).buttons
        reach = f"python reach.py {index.url} {elsewhere.url}"
        part = {"setup": f"python -m venv $VIRTUAL_ENV && pip install private && {reach}", "test": "python -m unittest"}
        night.script(GOAL, [bash(reach), Use("try_recipe", recipe={"parts": [part]}), hand_in(part)])
        card = await night.ask("/setup shop it needs private", "Use this?")
        assert "it needs private" in night.prompts(GOAL)[0] and "no compiler" in night.prompts(GOAL)[0]
        assert results(night)[0] == "200 403 403 None False"
        assert "would be offered" in results(night)[1] and "200 403 403 None False" in await logged(night)
        assert {method for method, *_ in index.requests} == {"GET"} and not elsewhere.requests
        await night.press(card, "Use it", "Recipe in use")
        await night.see("shop is trusted: 1 pass")
        await night.work()
    assert "#1 Proven" in night.card(1).text


REACH = """
import os, sys, urllib.request as web
def status(url, method):
    try:
        return web.urlopen(web.Request(url + "/simple/private/", method=method)).status
    except web.HTTPError as error:
        return error.code
index, elsewhere = sys.argv[1:]
print(status(index, "GET"), status(index, "PUT"), status(elsewhere, "GET"), end=" ")
print(os.getenv("STRIPE_KEY"), os.path.exists(".env"))
"""


async def logged(night):
    return (await night.ask("/log shop", lambda message: message.document)).document.decode()


async def test_a_recipe_that_is_no_better_goes_back_twice_and_then_ends(night):
    await add_broken(night)
    night.script(GOAL, [hand_in({"test": "true"})])
    ended = await night.ask("/setup shop", "No recipe")
    assert "shop is unchanged" in ended.text and "The tests do not work: 0 pass" in ended.text
    assert ["and refused" in prompt for prompt in night.prompts(GOAL)] == [False, True, True]


async def test_a_yes_covers_only_what_was_shown(night):
    await add_broken(night)
    key = "sk-ant-" + "a" * 20
    hidden, blocked = GOOD | {"setup": f"echo {key}"}, GOOD | {"setup": "make deploy"}
    night.script(GOAL, [finish(), hand_in(hidden), hand_in(blocked), hand_in(GOOD)])
    await night.ask("/set shop blocked make deploy", "Autonomy")
    await night.ask("/setup shop", "Use this?")
    expected = ("needs the whole recipe", "looks like a real secret", "Blocked by the guard")
    assert all(words in result for words, result in zip(expected, results(night), strict=True))
    await night.ask("/setup shop", "already, as #1")
    await night.ask("/set shop lint true", "Autonomy")
    await night.ask("/approve 1", "settings have changed")
    card = await night.ask("/redo 1 again", lambda message: "No longer run: true" in message.text)
    await night.press(card, "Reject", "Rejected")
    assert "STRIPE_KEY" not in (await night.ask("/set shop", "Autonomy")).text


@pytest.mark.real_client
async def test_a_baseline_that_breaks_later_is_measured_anew(night):
    repo = await night.add()
    commit(repo, SHOP)
    night.script(GOAL, [hand_in(GOOD)])
    await night.ask("/setup api", "Was 0 tests, now 1.")


async def test_it_needs_trust_and_a_permitted_lane(night):
    commit(night.folder / "shop", SHOP)
    await night.ask(f"/add {night.folder / 'shop'}", "Added")
    await night.ask("/setup shop", "First: /trust shop")
    await night.ask("/set shop lanes local", "Autonomy")
    await night.ask("/trust shop", "do not work yet")
    await night.ask("/setup shop", "#1 ")
    await night.quiet()
    assert "Waiting" in (await night.ask("/show 1", "#1 ")).text and not night.model.requests


async def test_a_round_that_spends_its_money_counts_as_a_try(night, monkeypatch):
    allowances = []

    async def spend_it_all(self, conversation):
        allowances.append(conversation.dollars)
        return Result(Ending.OVER_BUDGET)

    monkeypatch.setattr(ScriptedLane, "converse", spend_it_all)
    await add_broken(night)
    await night.ask("/setup shop", "No recipe")
    assert allowances == [MOST_DOLLARS] * 2


async def test_a_repository_that_is_gone_ends_the_task(night):
    await add_broken(night)
    (night.folder / "shop").rename(night.folder / "moved")
    await night.ask("/setup shop", "#1 Failed")
    assert night.rows("SELECT count(*) FROM rounds") == [(1,)]
