"""What a writer's `finish` makes of its attempt, and what it costs the task."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest
from pydantic import ValidationError

from guards.redact import Redactor
from supervisor.decide.advance import after_round
from supervisor.decide.tries import tries_left
from supervisor.model.attempt import Attempt
from supervisor.model.goal import Goal
from supervisor.model.report import Report
from supervisor.model.round import Interruption
from supervisor.model.task import Task
from supervisor.round.finish import ChangeFinish, described
from supervisor.round.litter import litter_among
from tests.unit.worlds import PLAYBOOK

NOW = datetime(2031, 3, 3, tzinfo=UTC)
RENAMED = {"title": "Rename usage()", "summary": "Renamed usage() to renderUsage(), which breaks callers."}


def after(*finishes):
    attempt = Attempt()
    for fields in finishes:
        attempt = described(attempt, ChangeFinish.model_validate({"outcome": "done"} | fields), Redactor(["hunter22"]))
    return attempt


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("Run the migration.", ("Run the migration.",)),
        (["One", " Two\n too "], ("One", "Two too")),
        ("- One\r\n\r\n- Two\r\n", ("One", "Two")),
        ("None.", ()),
        (["N/A"], ()),
        ("No caller was updated", ("No caller was updated",)),
        ("Set KEY=hunter22", ("Set KEY=[secret]",)),
    ],
)
def test_a_notice_may_be_text_or_a_list(given, kept):
    attempt = after({"not_done": given, "before_you_deploy": given})
    assert attempt.not_done == attempt.before_you_deploy == kept


def test_a_notice_that_no_card_could_show_whole_is_refused():
    with pytest.raises(ValidationError, match="within 1000 characters"):
        after({"not_done": ["x" * 600] * 2})


@pytest.mark.parametrize(
    ("later", "title", "summary"),
    [
        ({}, RENAMED["title"], RENAMED["summary"]),
        (RENAMED, RENAMED["title"], RENAMED["summary"]),
        (
            {"title": "Format", "summary": "Ran prettier."},
            RENAMED["title"],
            f"{RENAMED['summary']}\n\nLater: Ran prettier.",
        ),
        ({"title": "New\nname", "summary": "usage() is now renderUsage(); callers must follow."}, "New name", None),
        ({"outcome": "gave_up", "summary": "Stuck."}, RENAMED["title"], RENAMED["summary"]),
    ],
)
def test_the_summary_goes_on_covering_the_whole_change(later, title, summary):
    attempt = after(RENAMED, later, later)
    assert (attempt.title, attempt.summary) == (title, summary or later["summary"])


def test_a_secret_in_the_name_of_a_test_is_not_kept():
    attempt = after({"changed_tests": ["test_login[hunter22]"], "removed_tests": ["test_old[hunter22]"]})
    assert (attempt.changed_tests, attempt.declared) == (("test_login[[secret]]",), ("test_old[[secret]]",))


def test_what_was_declared_stands_until_it_is_taken_back():
    first = {"changed_tests": "test_a", "removed_tests": ["test_b"], "not_done": "3", "before_you_deploy": "Migrate"}
    attempt = after(first, {"changed_tests": ["test_c", "test_a"], "not_done": []})
    assert (attempt.changed_tests, attempt.declared) == (("test_a", "test_c"), ("test_b",))
    assert (attempt.not_done, attempt.before_you_deploy) == ((), ("Migrate",))


@pytest.mark.parametrize(
    "path",
    [
        "calc.py.orig",
        "src/a.ts.bak",
        "debug.log",
        "nohup.out",
        "repro.py",
        "debug_half.py",
        "scratch/a.py",
        "tmp1.js",
        "out.txt",
        "fix.patch",
        "src/a.py~",
        "test_repro.py",
        "scratch.txt",
    ],
)
def test_scratch_files_are_litter(path):
    assert litter_among([path], ["calc.py", "src/a.ts"], "Fix half") == [path]


@pytest.mark.parametrize(
    "path",
    [
        "src/debug.py",
        "template.py",
        "temperature.py",
        "tests/fixtures/server.log",
        "logs/new.log",
        "patches/a.patch",
        "debug_toolbar.py",
        "CHANGELOG.md",
        "tests/test_half.py",
    ],
)
def test_other_new_files_are_not(path):
    assert litter_among([path], ["logs/old.log"], "Add debug_toolbar.py") == []


def task_at(flow, step):
    return Task(project_id=1, goal=Goal.of("Fix"), flow=flow, step=step, created_at=NOW)


@pytest.mark.parametrize(
    ("name", "step", "tries"), [("task", "code", 3), ("team", "recode", 3), ("repair", "patch", 2)]
)
def test_a_proof_that_fails_in_a_round_costs_a_try_however_the_round_ends(name, step, tries):
    flow, task = PLAYBOOK.flows[name], task_at(name, step)
    assert tries_left(flow, task, step) == tries
    stopped = Report(attempt=Attempt(), interruption=Interruption.STOPPED, failed_proofs=1)
    assert tries_left(flow, after_round(flow, task, stopped, NOW).task, step) == tries - 1
    assert tries_left(flow, after_round(flow, task, replace(stopped, failed_proofs=9), NOW).task, step) == 1


def test_no_proof_follows_a_step_that_only_plans():
    assert tries_left(PLAYBOOK.flows["wish"], task_at("wish", "split"), "split") == 0
