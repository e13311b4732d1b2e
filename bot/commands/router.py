"""A typed command and a pressed button become the same request, for the same handler."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from bot.messages.text import Message, say
from supervisor.desk import Desk
from supervisor.errors import Problem


@dataclass(frozen=True, kw_only=True)
class Request:
    command: str  # empty for a plain message
    argument: str = ""
    said_at: datetime
    age: timedelta = timedelta()
    pressed: int | None = None  # the message whose button was pressed
    proposal: int = 0
    reply_to: int | None = None

    def task_and_rest(self) -> tuple[int, str]:
        if found := re.fullmatch(r"#?(\d{1,18})(?:[\s:,.]+(.*))?", self.argument, re.DOTALL | re.ASCII):
            return int(found[1]), found[2] or ""
        raise Problem(f"Give the task's number, as in /{self.command} 12")


@dataclass(frozen=True)
class Toast:
    """A word on a pressed button; a message, if the command was typed."""

    text: str


Response = Message | list[Message] | Toast | None
Handler = Callable[[Request, Desk], Awaitable[Response]]


def as_messages(response: Response) -> list[Message]:
    if isinstance(response, Toast):
        return [say(response.text)]
    return response if isinstance(response, list) else [response] if response else []


@dataclass(frozen=True)
class Command:
    handler: Handler
    usage: str
    summary: str  # empty for one that only buttons send


@dataclass(frozen=True)
class Router:
    topic: str
    commands: dict[str, Command] = field(default_factory=dict)

    def command(self, usage: str, summary: str = "") -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.commands[usage.split()[0].removeprefix("/")] = Command(handler, usage, summary)
            return handler

        return register
