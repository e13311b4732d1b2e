"""`finish` answers with the verdict, in the same conversation."""

import asyncio
from dataclasses import replace

import pytest
from pydantic import SecretStr

from bot.demo.model import Say, Use
from supervisor.model.proof import Verdict
from supervisor.proof.runner import TestRunner
from supervisor.round import checks
from supervisor.round.nudges import NUDGE
from tests.lanes.accounts import needs_codex, serving
from tests.lanes.codex_model import ScriptedCodex
from tests.night import FIX_HALF, bash, finish, unit_test, write
from tests.repos import git
from tests.workers.engines import CHECKS, cancel

BREAK_ADD = bash("sed -i 's|a + b|a - b|' calc.py")
MEND_ADD = bash("sed -i 's|a - b|a + b|' calc.py")
LONG_NOTE = f"Run the migration{', and then the next' * 30}."


def done(**fields):
    return Use("finish", outcome="done", **fields)


@pytest.mark.real_client
@pytest.mark.parametrize("vendor", ["claude", pytest.param("codex", marks=needs_codex)])
async def test_words_are_nudged_and_a_failure_is_mended_in_one_conversation(unstarted, repo, monkeypatch, vendor):
    night, model, settings = unstarted, unstarted.model, {}
    if vendor == "codex":
        model = await night.running.enter_async_context(serving(ScriptedCodex, monkeypatch))
        model.script = night.model.script
        settings = {"openai_base_url": model.url, "openai_api_key": SecretStr("sk-dummy"), "anthropic_api_key": None}
    await night.start(**settings)
    first = done(title="Halve exactly", summary="half() no longer rounds down.", before_you_deploy=LONG_NOTE)
    last = done(summary="Put add back.", not_done=["The docs"])
    await night.queue("Fix half", [BREAK_ADD, Say("Now for half."), FIX_HALF, first, MEND_ADD, last])
    await night.work()

    coders = [turn for turn in model.requests if "You are the coder" in turn.system]
    assert [turn.number for turn in coders] == [0, 1, 2, 3, 4, 5] and NUDGE in str(coders[2].body)
    assert "Thrown out" in coders[4].results[-1] and "test_add" in coders[4].results[-1]
    card = night.card(1)
    assert "#1 Proven" in card.text and "Halve exactly" in card.text.split("\n")[0] and "Fix half" in card.text
    assert card.text.index(LONG_NOTE) < card.text.index("no longer rounds down") and "The docs" in card.text
    await night.ask("/approve 1")
    await night.until(lambda: git(repo, "log", "-1", "--format=%s") == "Halve exactly")
    assert all(words in git(repo, "log", "-1", "--format=%b") for words in ("no longer rounds down", "The docs"))


async def test_proofs_inside_a_round_are_the_tasks_tries(night, repo):
    await night.queue("Break add", lambda turn: [BREAK_ADD, write("notes.txt", f"{turn.number}\n"), finish()])
    await night.work()
    assert "#1 Thrown out" in night.card(1).text and [turn.number for turn in night.model.requests] == [0, 1, 2]
    assert "finish proving the change" in (await night.ask("/log 1")).text


async def test_a_second_finish_with_nothing_changed_is_final_and_one_try(round_):
    report = await round_.play([BREAK_ADD, finish()], finish(summary="In other words."), MEND_ADD)
    assert (report.outcome, report.failed_proofs, len(round_.model.requests)) == ("done", 0, 2)


@pytest.mark.parametrize(
    ("work", "told", "mend", "verdict"),
    [
        ([FIX_HALF[0]], "no test shows", [FIX_HALF[1], finish()], Verdict.PROVEN),
        ([*FIX_HALF, write("calc.py.orig", "")], "calc.py.orig", [bash("rm calc.py.orig"), finish()], Verdict.PROVEN),
        (
            [BREAK_ADD, write("tests/test_add.py", unit_test("add", "Equal(calc.add(1, 2), -1)"))],
            "changed_tests",
            done(changed_tests=["test_add"]),
            Verdict.CHANGES_BEHAVIOUR,
        ),
    ],
    ids=["no test", "litter", "an undeclared edit"],
)
async def test_work_that_could_land_is_still_told_what_to_mend(round_, work, told, mend, verdict):
    report = await round_.play([*work, finish()], mend)
    assert told in round_.results[-1] and len(round_.model.requests) == 2
    assert (await round_.run(round_.check(report.attempt))).attempt.verdict is verdict and not report.failed_proofs


async def test_a_lint_error_comes_with_its_command_and_the_check_step_repeats_no_run(round_, monkeypatch):
    recipe = replace(CHECKS, lint="! grep -n TODO calc.py")
    work = [*FIX_HALF, bash("echo '# TODO' >> calc.py"), Use("quick_proof"), finish()]
    order = round_.assigned(await round_.commit(), work, [bash("sed -i /TODO/d calc.py"), finish(summary="Halves.")])
    report = await round_.run(replace(order, checks=recipe))
    quick, verdict = round_.results[-2:]
    assert "test_half" in quick and recipe.lint in verdict and report.failed_proofs == 1

    monkeypatch.delattr(TestRunner, "test")
    monkeypatch.delattr(TestRunner, "command")
    assert (await round_.run(round_.check(report.attempt, recipe))).attempt.verdict is Verdict.PROVEN


async def test_an_answer_that_left_files_behind_is_asked_to_put_them_back(round_):
    answer = finish("answer", "It rounds down.")
    report = await round_.play([write("probe.py", ""), answer], [bash("rm probe.py"), answer])
    assert "probe.py" in round_.results[-1] and report.outcome == "answer" and not report.attempt.changed


async def test_a_kill_during_the_proof_costs_no_second_conversation(round_, monkeypatch):
    proving = asyncio.Event()

    async def prove(*_):
        proving.set()
        await asyncio.Future()

    monkeypatch.setattr(checks, "prove", prove)
    order = round_.assigned(await round_.commit(), [*FIX_HALF, done(summary="Halves.", changed_tests=["test_x"])])
    running = asyncio.create_task(round_.run(order))
    await asyncio.wait([running, asyncio.create_task(proving.wait())], return_when=asyncio.FIRST_COMPLETED)
    await cancel(running)
    report = await round_.stop(order)
    assert (report.outcome, report.interruption, report.attempt.words) == ("done", None, "Halves.")
    assert report.attempt.changed_tests == ("test_x",) and await round_.mirror.resolve(order.ref) == report.attempt.head
