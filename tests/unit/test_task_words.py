"""What is read out of a task's text, out of the evening reader's, and out of a time zone's name."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from supervisor.features.evening import doubts
from supervisor.features.evening.doubts import Doubt
from supervisor.features.queue import lists, starts
from supervisor.features.queue.inference import with_numbers_marked
from supervisor.system.errors import Problem
from supervisor.system.time_zones import find_zone

BRANCHES = ("main", "feature/csv", "wip", "Fix-Login", "v1.2", "utils")


def start_of(text, remote=False):
    work, rest = starts.resolve(starts.read(text), BRANCHES, "main", remote=remote)
    return work and (work.branch, work.uncommitted), rest


@pytest.mark.parametrize(
    ("text", "start", "rest"),
    [
        ("Finish it from feature/csv", ("feature/csv", False), "Finish it"),
        ("Finish it, FROM the branch `wip`.", ("wip", False), "Finish it"),
        ("Finish it from my wip branch", ("wip", False), "Finish it"),
        ("Finish it from fix-login", ("Fix-Login", False), "Finish it"),
        ("Finish it from v1.2.", ("v1.2", False), "Finish it"),
        ("from wip: finish it", ("wip", False), "finish it"),
        ("Finish it from wip\nKeep the header", ("wip", False), "Finish it\nKeep the header"),
        ("Read rows from disk from wip", ("wip", False), "Read rows from disk"),
        ("Finish it with my changes", ("", True), "Finish it"),
        ("With my uncommitted changes, finish it", ("", True), "finish it"),
        ("Finish it from wip with my changes", ("wip", True), "Finish it"),
        ("Finish it with my changes from wip", ("wip", True), "Finish it"),
        ("Read rows from disk with my changes.", ("", True), "Read rows from disk"),
    ],
)
def test_a_start_is_taken_out_of_the_text(text, start, rest):
    assert start_of(text) == (start, rest)


@pytest.mark.parametrize(
    "text",
    [
        "Read the rows from disk",
        "Remove the flag from main",
        "Remove the flag from src/app.py",
        "Move it from wip to done",
        "from utils import half fails",
        "The bug came with my changes to the parser",
        "Load plug-ins from third-party",
    ],
)
def test_plain_english_stays_whole(text):
    assert start_of(text) == (None, text)


@pytest.mark.parametrize("ending", ["from branch gone", "from feature/gone", "from the gone branch", "from Fix-Logn"])
def test_a_missing_branch_is_refused(ending):
    with pytest.raises(Problem, match="no branch called"):
        start_of(f"Finish it {ending}")


def test_the_origin_may_have_a_branch_that_our_clone_has_not_seen():
    assert start_of("Finish it from feature/new", remote=True) == (("feature/new", False), "Finish it")


@pytest.mark.parametrize(
    ("text", "preface", "items"),
    [
        ("Tidy up:\n- a\n  - a1\n* b", "Tidy up:", ["a\n  - a1", "b"]),
        ("1) a 2) b 3) c", "", ["a", "b", "c"]),
        ("Two things:\n\na\n\nb", "Two things:", ["a", "b"]),
        ("a; b", "", ["a", "b"]),
        ("Go from 3. to 5. now", "", ["Go from 3. to 5. now"]),
    ],
)
def test_lists(text, preface, items):
    assert lists.items(text) == (preface, items)


@pytest.mark.parametrize(
    ("line", "doubt"),
    [
        ("ASK #19: Delete? | Yes | No", Doubt("ask", (19,), "Delete?", ("Yes", "No"))),
        ("- **Ask #19:** 2 or 3?", Doubt("ask", (19,), "2 or 3?")),
        ("2. JOIN #21–#23", Doubt("join", (21, 22, 23))),
        ("join 4 and 6: they are one", Doubt("join", (4, 6))),
        ("SPLIT #7: a | b", Doubt("split", (7,), choices=("a", "b"))),
        ("SPLIT #7: " + " | ".join("abcdefghi"), None),
        ("JOIN #4", None),
        ("Fixed half, as task #1 asks.", None),
    ],
)
def test_the_readers_lines(line, doubt):
    assert doubts.read(line) == ([doubt] if doubt else [])


WORDS = ["from", "wip", "with my changes", "branch", "ASK", "JOIN", "SPLIT", "#1", "2", "-", ":", "|", "*", "x", "\n"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join))
def test_any_text_is_read_and_no_word_of_the_task_is_lost(text):
    with contextlib.suppress(Problem):
        start, rest = start_of(text)
        assert rest.count("#1") == text.count("#1") and (start or rest == text)
    found = doubts.read(text)
    assert doubts.read("\n".join(map(str, found))) == found  # a button reads them again from this form


ZONES = {
    "São Paulo": "America/Sao_Paulo",
    "UTC+5:30": "Asia/Kolkata",
    "gmt +0545": "Asia/Kathmandu",
    "UTC+5.5": "Asia/Kolkata",
    "UTC−08:00": "Etc/GMT+8",
    "+10": "Etc/GMT-10",
    "Pacific Standard Time": "America/Los_Angeles",
    "est": "America/New_York",
    "India": "Asia/Kolkata",
    "Berlin, Germany": "Europe/Berlin",
    "Seattle, WA": "America/Los_Angeles",
    "germany": "Europe/Berlin",
    "Austin, Texas": "America/Chicago",
    "Zürich time": "Europe/Zurich",
    "Etc/GMT-2": "Etc/GMT-2",
    "America/Port-au-Prince": "America/Port-au-Prince",
}


def test_zones_as_people_name_them():
    assert {text: find_zone(text).key for text in ZONES} == ZONES


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("USA", "several time zones"),
        ("Berln", "Europe/Berlin"),
        ("UTC+5:10", "no time zone"),
        ("Paris, Texas", "no time zone"),
    ],
)
def test_a_zone_is_never_guessed(text, advice):
    with pytest.raises(Problem, match=advice):
        find_zone(text)


@pytest.mark.parametrize(
    "marked",
    [
        "why did #12 fail",
        "Why is #12 taking so long?",
        "didn't #12 pass?",
        "what happened to #12?",
        "what did task #12 change",
        "is #12 done, and what about #13",
        "what happens with 12 items?",
        "is 12 seconds enough?",
        "why is 1.5 rounded down?",
        "is 12% too much?",
    ],
)
def test_a_question_may_name_a_task_by_its_bare_number(marked):
    assert with_numbers_marked(marked.replace("#", "")) == with_numbers_marked(marked) == marked
