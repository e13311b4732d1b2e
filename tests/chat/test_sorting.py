"""The rules that sort a message, against model-labelled messages."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.sorting import TABLES, misread, rows_of
from bot.commands import COMMANDS
from bot.commands.bare_words import HARMLESS
from bot.sorting import Intent, points_elsewhere, sort

LABELLED = sorted(TABLES.glob("*.jsonl"))
AS_SAVED = (str, str.upper, lambda text: f" {text.replace(chr(39), '’')}\n")


@pytest.mark.parametrize("table", LABELLED, ids=lambda path: path.stem)
def test_every_message_is_sorted_as_labelled(table):
    rows = rows_of(table)
    assert len(rows) >= 200
    assert list(misread(row | {"text": variant(row["text"])} for row in rows for variant in AS_SAVED)) == []


def test_nothing_that_decides_or_spends_is_obeyed_unasked():
    decisive = "approve merge reject cancel undo redo disarm arm now snooze budget reserve mode clean join attempts"
    assert HARMLESS.issubset(COMMANDS) and HARMLESS.isdisjoint(decisive.split())


@pytest.mark.parametrize(
    "text", ["stop, I need the laptop", "nice work on the parser", "lgtm, neat trick with the cache"]
)
def test_words_that_no_rule_knows_leave_a_doubt(text):
    assert not sort(text).sure


@pytest.mark.parametrize(
    ("text", "command", "argument"),
    [
        ("add ~/code/My-Shop", "add", "~/code/My-Shop"),
        ("~/code/api", "add", "~/code/api"),
        ("Add git@example.org:me/shop.git, please", "add", "git@example.org:me/shop.git"),
        ("https://github.com/me/shop", "add", "https://github.com/me/shop"),
        ("add the repo at /data/shop.", "add", "/data/shop"),
        ("arm 11pm-7am", "arm", "11pm-7am"),
        ("Arm 23:00-06:00 on weekdays", "arm", "23:00-06:00 on weekdays"),
        ("run every night from 11 to 7", "arm", "11 to 7"),
        ("push it", "push", ""),
        ("land the batch", "approve", ""),
        ("Land the 3", "approve", ""),
        ("land everything and push", "approve", ""),
        ("one by one", "cards", ""),
        ("show the batch", "batch", ""),
        ("let me try 7", "try", "7"),
        ("try it again", "redo", ""),
        ("undo 4 anyway", "undo", "4 anyway"),
        ("oops cancel that", "cancel", ""),
        ("whoops undo 3", "undo", "3"),
        ("hang on stop", "stop", ""),
        ("nope scrap that", "cancel", ""),
        ("no cancel button on the dialog", "", ""),
        ("oops page shows a stack trace", "", ""),
        ("hold on to the draft when the tab closes", "", ""),
        ("add /health", "", ""),
        ("add ~/.cache to the ignore list", "", ""),
        ("add https://example.org/logo.png", "", ""),
        ("arm 64 builds fail", "", ""),
        ("push notifications", "", ""),
        ("batch the inserts", "", ""),
    ],
)
def test_a_buttons_words_or_a_command_that_lacks_its_slash_are_no_task(text, command, argument):
    read = sort(text)
    assert (read.intent, read.command, read.argument) == (Intent.COMMAND if command else Intent.TASK, command, argument)


def test_only_words_that_lack_their_subject_wait_for_more():
    waits = ["fix this", "can you look at this?", "this is from a customer", "see below", "from support:"]
    assert all(map(points_elsewhere, waits))
    assert not any(map(points_elsewhere, ["Fix half", "this button is grey", "thanks", "status"]))


_WORDS = st.sampled_from(
    [
        "ok",
        "thanks",
        "stop",
        "7",
        "#7",
        "why",
        "can",
        "you",
        "fix",
        "it",
        "the",
        "?",
        ",",
        ".",
        "but",
        "lgtm",
        "```",
        "`",
        "👍",
        "\n",
        "and",
        "one",
    ]
)


@given(st.lists(_WORDS | st.text(max_size=4), max_size=12), st.booleans())
def test_any_text_is_sorted_and_only_a_command_has_a_name(words, on_card):
    read = sort(" ".join(words), on_card=on_card)
    assert bool(read.command) == (read.intent is Intent.COMMAND)


@given(
    st.sampled_from(["thanks", "lgtm", "stop", "why is it slow?", "good night"]), st.sampled_from([". ", ", ", "\n"])
)
def test_a_request_is_never_lost_behind_other_words(opening, mark):
    assert sort(f"{opening}{mark}please rename the helper").intent is Intent.TASK
