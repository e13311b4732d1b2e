import asyncio
import os
import sys

import pytest

from bot.demo.chat import ChatMessage
from bot.demo.screen import Screen
from bot.demo.stage import TOKEN
from bot.demo.telegram import OWNER, FakeTelegram
from tests.night import eventually


@pytest.fixture
def keyboard(monkeypatch):
    theirs, ours = os.pipe()
    with open(theirs) as stdin, open(ours, "w", buffering=1) as keyboard:
        monkeypatch.setattr(sys, "stdin", stdin)
        yield keyboard


@pytest.mark.parametrize(("typed", "goes_on"), [("\n", True), ("q\n", False)])
async def test_a_late_message_is_shown_while_the_prompt_waits(keyboard, capsys, typed, goes_on):
    screen = Screen(FakeTelegram(TOKEN), interactive=True)
    screen.number_buttons()
    asking = asyncio.create_task(screen.may_go_on("finish"))
    await eventually(lambda: "Press Enter to finish" in capsys.readouterr().out)
    screen.telegram.messages.append(ChatMessage(1, OWNER, "Landed", [], [[{"text": "Undo", "callback_data": "u"}]]))
    await eventually(lambda: "Landed\n  │ [1 Undo]\n\nPress Enter" in capsys.readouterr().out)
    keyboard.write(typed)
    assert await asking is goes_on
