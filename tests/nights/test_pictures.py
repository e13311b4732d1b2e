"""Pictures and files, from the owner to the agent and back."""

import pytest

from bot.demo.model import Use
from tests.night import CALC, FIX_HALF, bash, finish
from tests.proof.projects import need
from tests.sites import SERVE, SITE


async def test_a_server_that_does_not_start_is_told_of_after_the_baseline(night, repo):
    needs_a_setting = """python3 -c "import os; os.environ['MODE']" && python3 -m http.server $PORT"""
    warning = await night.ask(f"/set api serve {needs_a_setting}", "pages will not be compared")
    assert "KeyError: 'MODE'" in warning.covered("code")[0]
    mark = night.mark
    await night.ask("/set api env MODE=test", "is trusted")
    await night.quiet()
    await night.settle()
    assert not any("not be compared" in message.text for message in night.telegram.messages[mark:])


@pytest.mark.external
async def test_the_agent_looks_and_attaches_and_the_card_shows_old_beside_new(night):
    need("chromium")
    await night.add(files=CALC | SITE)
    await night.ask(f"/set api serve {SERVE}")
    await night.ask("/set api pages / /login /api/price")
    look = [
        bash("sed -i s/red/blue/ home.css; sed -i s/499/599/ server.py"),
        Use("Bash", command=f"PORT=8000 {SERVE}", run_in_background=True),
        Use("Screenshot", url="http://localhost:8000/"),
        Use("Attach", file_path="/tmp/screenshot-1.png", caption="The new home page"),
    ]
    await night.queue("Fix half", [FIX_HALF, look, finish(), finish()])
    await night.work()
    card = next(message for message in night.telegram.messages if "Approve" in message.buttons)
    for line in ("📷 / looks different", '+ "price": 599', "1 other page is as before."):
        assert line in card.text, card.text
    assert [message.text for message in night.telegram.messages if message.photo] == [
        "📷 Before and after #1, at phone width: /",
        "📎 Attached to #1 by the agent, and not checked: The new home page",
    ]
