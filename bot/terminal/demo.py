"""`nightwarden demo`: a night through the real handlers, client, guard, sandbox and proof."""

import asyncio
import sys
import tempfile
from pathlib import Path

from bot.demo import sample
from bot.demo.chat import ChatMessage
from bot.demo.model import Reply, Script, ScriptedModel, Turn
from bot.demo.screen import Screen
from bot.demo.stage import TOKEN, performing, stage_settings
from bot.demo.telegram import FakeTelegram
from bot.terminal.logs import log_to_stderr
from guards.redact import Redactor
from supervisor.services import check_sandbox
from supervisor.services.demo import create_repository, history
from supervisor.system.home import Home

_INTRODUCTION = """\
This is a demo night, and takes about a minute. Telegram is a stand-in and the
model is scripted, so nothing is billed. The agent client, guard, sandbox, git
and checks are real. Everything happens in a temporary folder."""
_ON_A_REPOSITORY = """\
This is the brief that you would get with no model. Telegram is a stand-in.
Your repository's last commit is only read: none of its code runs, and nothing
leaves this machine."""
_NIGHT_SECONDS = 900  # for a slow or busy machine


async def _evening(screen: Screen, project: Path) -> None:
    screen.heading("The evening: you add a project, and send three tasks")
    screen.say(f"/add {project}")
    screen.press(await screen.until("Added"), "Confirm")
    await screen.until("is trusted")
    screen.send_photo(sample.screenshot(), "a screenshot, with “Total $1234.5” ringed in red", sample.SCREENSHOT_TASK)
    await screen.until("#1 Queued")
    for number, goal in enumerate((sample.CRASH_TASK, sample.CENTS_TASK), 2):
        screen.say(goal)
        await screen.until(f"#{number} Queued")


async def _night(screen: Screen) -> ChatMessage:
    """Returns the brief, which is not shown yet."""
    screen.say("/now")
    await screen.until("Working through")
    screen.heading("The night: the chat is silent, and this is what goes on")
    return await screen.telegram.wait_for(lambda message: "Got it" in message.buttons, timeout=_NIGHT_SECONDS)


async def _morning(screen: Screen, brief: ChatMessage) -> None:
    screen.heading("The morning: Nightwarden ran the checks itself, and took nobody's word")
    screen.number_buttons()
    await screen.until("#3 Thrown out")
    if not await screen.may_go_on("see what the challenger caught"):
        return
    screen.say("/show 1")
    await screen.until("#1 Proven")
    if not await screen.may_go_on("land both changes with one press"):
        return
    screen.press(brief, "Land the 2")
    await screen.until("Landed 2 changes")
    await screen.may_go_on("finish")


def _narrated(screen: Screen) -> Script:
    def script(turn: Turn) -> Reply:
        scene = sample.scene_for(turn)
        screen.narrate(scene.narration)
        return scene.reply(turn)

    return script


async def _scan(screen: Screen, repo: Path) -> bool:
    screen.say(f"/add {repo}")
    if "Confirm" not in (await screen.until(lambda message: not message.text.startswith("Looking"), 1800)).buttons:
        return False
    screen.say("/now")
    await screen.until(lambda message: "Got it" in message.buttons, 1800)
    await screen.settle()
    return True


async def _play(folder: Path, repo: str | None) -> bool:
    home, interactive = Home(folder / "home"), sys.stdin.isatty() and sys.stdout.isatty()
    await check_sandbox(home)
    screen = Screen(telegram := FakeTelegram(TOKEN), interactive=interactive and not repo)
    async with telegram, ScriptedModel(_narrated(screen)) as model:
        if repo:
            async with performing(stage_settings(telegram, model, anthropic_api_key=None), home):
                return await _scan(screen, Path(repo).resolve())
        await create_repository(project := folder / "ledger", sample.FILES, "Add the ledger")
        async with performing(stage_settings(telegram, model), home):
            await _evening(screen, project)
            await _morning(screen, await _night(screen))
        print(f"\nThe project's history is now:\n{await history(project)}", end="")
    return True


def main(repo: str | None) -> int:
    print(_ON_A_REPOSITORY if repo else _INTRODUCTION, flush=True)
    log_to_stderr(Redactor(), quiet=True)
    with tempfile.TemporaryDirectory(prefix="nightwarden-demo-") as folder:
        if not asyncio.run(_play(Path(folder), repo)):
            return 1
    print("\nTo use it for real, with your own bot: nightwarden run (in a clone, ./start run)")
    return 0
