"""Calls a command by its name, for a message that the owner sent."""

import difflib
from dataclasses import replace

from bot.commands import COMMANDS
from bot.commands.router import TAKE_PARTS, Request, Response, Toast
from supervisor.model.owner_message import OwnerMessage
from supervisor.services import Services
from supervisor.services.answers import StaleError
from supervisor.system.errors import Problem


async def task_replied_to(message: OwnerMessage, services: Services) -> int | None:
    """By a reply to its card, or to the owner's own message that made it."""
    if not message.reply_to:
        return None
    earlier = await services.messages.holding(message.reply_to)
    return await services.chat.task_of(message.reply_to) or (earlier.task_id if earlier else None)


async def request_for(message: OwnerMessage, services: Services, command: str, argument: str) -> Request:
    return Request(
        command=command,
        argument=argument,
        said_at=message.said_at,
        age=services.chat.time_since(message.said_at),
        message_id=message.message_ids[0],
        reply_to=message.reply_to,
        about=await task_replied_to(message, services),
        parts=message.parts,
    )


async def call(request: Request, services: Services) -> Response:
    if request.command not in COMMANDS:
        guess = difflib.get_close_matches(request.command, COMMANDS, 1)
        raise Problem(f"There is no /{request.command}. " + (f"Did you mean /{guess[0]}?" if guess else "See /help."))
    if request.parts and request.command not in TAKE_PARTS:
        raise Problem(f"/{request.command} takes no picture, file or forward, so nothing was done.")
    if request.about and not request.argument and "N" in COMMANDS[request.command].usage.split():
        request = replace(request, argument=str(request.about))
    try:
        return await COMMANDS[request.command].obey(request, services)
    except StaleError as stale:
        return Toast(str(stale))
