"""One process: the poller, the sender, the listener to voice notes and the supervisor's loop."""

import asyncio
import contextlib
import logging

from bot import lean_aiogram  # noqa: F401 (before anything else imports aiogram)

# isort: split
import segno
from aiogram import Bot
from aiogram.exceptions import AiogramError, TelegramNotFound, TelegramUnauthorizedError

from bot import wire
from bot.auth import Pairing
from bot.inbox import Inbox
from bot.intake.listener import Listener
from bot.polling import Poller
from bot.sender import Sender
from supervisor.services import Clock, Supervisor, check_sandbox, open_supervisor, wall_clock
from supervisor.system.errors import Problem
from supervisor.system.home import Home
from supervisor.system.settings import Settings, reveal

_log = logging.getLogger(__name__)


class WrongTokenError(Problem):
    pass


async def check_token(bot: Bot) -> None:
    """Only a refusal stops us: with Telegram out of reach, the night must still run."""
    try:
        await asyncio.wait_for(bot.me(), 10)
    except (TelegramUnauthorizedError, TelegramNotFound):
        raise WrongTokenError("Telegram refused the bot token. Copy it again from @BotFather.") from None
    except (AiogramError, TimeoutError):
        pass


async def _demand_sandbox(supervisor: Supervisor, sender: Sender) -> None:
    refusal = ""
    try:
        await check_sandbox(supervisor.home)
    except Problem as problem:
        refusal = str(problem)
    async with supervisor.services() as services:
        await services.chat.report_start(refusal)
    if refusal:
        with contextlib.suppress(AiogramError, TimeoutError):
            await asyncio.wait_for(sender.step(), 10)
        raise Problem(refusal)


async def _run(supervisor: Supervisor, bot: Bot) -> None:
    pairing, sender = Pairing(), Sender(supervisor, bot)
    await _demand_sandbox(supervisor, sender)

    async def on_contact(bot_name: str) -> None:
        async with supervisor.services() as services:
            paired = await services.chat.owner()
        _log.info("Running as @%s, with its state in %s", bot_name, supervisor.home.root)
        if not paired:
            print(f"To become this bot's owner, open this one-time link and press Start:\n{pairing.link(bot_name)}")
            segno.make(pairing.link(bot_name)).terminal(compact=True)
            print(flush=True)

    async with asyncio.TaskGroup() as group:
        group.create_task(supervisor.run())
        group.create_task(sender.run())
        group.create_task(Listener(supervisor, bot).run())
        group.create_task(
            Poller(bot, Inbox(supervisor, bot, pairing), supervisor.home, supervisor.alarms, on_contact).run()
        )


async def serve(settings: Settings, home: Home, now: Clock = wall_clock) -> None:
    """Runs until it is cancelled. The caller holds the home's lock."""
    async with wire.connect(reveal(settings.telegram_token) or "", settings.telegram_api_url) as bot:
        await check_token(bot)
        async with open_supervisor(settings, home, now) as supervisor:
            await _run(supervisor, bot)
