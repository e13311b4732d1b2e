"""What a message is, given what the sorting rules cannot know: the owner's projects, and the card that it answers."""

import re
from dataclasses import replace

from bot.commands import COMMANDS
from bot.commands.calling import task_replied_to
from bot.sorting import Intent, Reading, sort
from bot.sorting.typed_words import command_on_a_project
from supervisor.model.owner_message import OwnerMessage
from supervisor.model.task import Proposal
from supervisor.services import PROPOSALS, Services

_NEVER_AN_ANSWER = ("status", "show", "diff")
# To "What about the bad rows?", "skip it" and "delete them" are answers. These words may be meant for the task.
_CALLS_IT_OFF = re.compile(
    r"\b(?:stop|halt|pause|abort|kill|enough|cancel|forget|scrap|never ?mind|nvm|reject|task)\b", re.IGNORECASE
)
_ABOUT_THE_NIGHT = ("disarm", "snooze", "arm")


async def read(message: OwnerMessage, services: Services) -> Reading:
    """A file is always work, whatever its first line says, and so is a caption that sounds like a command."""
    if message.written_in_a_file or not message.text:
        return Reading(Intent.TASK)
    number = await task_replied_to(message, services)
    reading = sort(message.text, on_card=bool(number))
    if (found := command_on_a_project(message.text)) and await services.messages.is_project(found.project):
        reading = Reading(Intent.COMMAND, found.command, found.argument)
    if number and reading.command == "now" and not reading.argument and await _is_partly_done(number, services):
        reading = replace(reading, command="keepgoing")
    is_unknown = reading.intent is Intent.COMMAND and (message.parts or reading.command not in COMMANDS)
    return Reading(Intent.TASK) if is_unknown else reading


async def _is_partly_done(number: int, services: Services) -> bool:
    task = await services.reports.task(number)
    return task.attempt.partial and bool(await services.messages.open_proposal(number))


async def question_answered(message: OwnerMessage, reading: Reading, services: Services) -> Proposal | None:
    """The agent's question that it replies to, unless it only asks back, thanks, or wants to see something."""
    number = await task_replied_to(message, services)
    proposal = await services.messages.open_proposal(number) if number else None
    if not proposal or PROPOSALS[proposal.subject.asking].command != "answer":
        return None
    asks_back = reading.intent is Intent.QUESTION and message.text.endswith("?")
    thanks = message.text.lower().startswith("thank")
    return None if asks_back or thanks or reading.command in _NEVER_AN_ANSWER else proposal


def may_be_no_answer(text: str, reading: Reading, question: Proposal) -> bool:
    """As "stop" may be, unless that is one of the agent's own options."""
    if text.strip(".!").casefold() in (option.strip(".!").casefold() for option in question.subject.options):
        return False
    if reading.command in ("cancel", "reject"):
        return bool(reading.argument or _CALLS_IT_OFF.search(text))
    return reading.command in _ABOUT_THE_NIGHT
