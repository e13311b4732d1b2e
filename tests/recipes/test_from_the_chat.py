"""From /add to a proved change, in a project of two parts whose tests need a variable."""

import json

import pytest

from supervisor.engine import projects
from tests.night import bash, finish, write
from tests.repos import commit

pytestmark = pytest.mark.slow
PACKAGE = json.dumps({"scripts": {"test": "node --test"}})
TEST = 'const { tax } = require("./tax");\nrequire("node:test")("NAME", () => require("node:assert").ok(CLAIM));\n'
FILES = {
    "api/package.json": PACKAGE,
    "api/tax.js": 'if (!process.env.REGION) throw new Error("REGION is not set");\nexports.tax = 1;\n',
    "api/tax.test.js": TEST.replace("CLAIM", "tax"),
    "web/package.json": json.dumps({"scripts": {"build": "true"}}),
}


async def test_a_broken_baseline_is_mended_from_the_chat(night):
    commit(night.folder / "shop", FILES)
    await night.ask(f"/add {night.folder / 'shop'}", "I found 2 parts")
    broken = await night.ask("/trust shop", "do not work yet: 0 of 1 test file loaded")
    assert "Error: REGION is not set (api/tax.js:1)" in broken.text and "Send me a task" not in broken.text
    await night.press(broken, "Full output", "")
    await night.see("last set-up and baseline")
    await night.ask("/set shop/api env REGION=eu", "shop is trusted: 1 pass")

    fix = bash("sed -i \"s/tax = 1/tax = '$REGION'/\" api/tax.js")
    await night.queue(
        "Name the region", [fix, write("api/new.test.js", TEST.replace("CLAIM", 'tax == "eu"')), finish()]
    )
    await night.work()
    await night.see("Proven")
    assert "cd ./api && npm test" in night.prompts()[0]


async def test_a_trusted_recipe_changes_only_with_a_yes_and_a_long_set_up_says_so(night, monkeypatch):
    repo = await night.add()
    commit(repo, {"web/package.json": json.dumps({"scripts": {"build": "true"}})})
    offer = await night.ask(f"/add {repo}", "another recipe")
    assert "npm run build" in offer.text and "npm run build" not in (await night.ask("/set api", "Autonomy")).text
    await night.press(offer, "Confirm", "")
    assert "npm run build" in (await night.ask("/set api", "Autonomy")).text

    monkeypatch.setattr(projects, "_MINUTE", 0.01)
    monkeypatch.setattr(projects, "_PROGRESS_MINUTES", range(100, 100_000, 100))
    progress = await night.ask("/set api/. setup sleep 600", "minutes: still installing dependencies.")
    assert progress.text.startswith("⏳ api")


async def test_a_project_with_queued_tasks_is_not_asked_for_one(night):
    await night.add()
    await night.queue("Add a footer", [finish()])
    checked = await night.ask("/trust api", "api is trusted")
    assert "Its queue holds 1 task." in checked.text and "Send me a task" not in checked.text
