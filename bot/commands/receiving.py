"""What becomes of a message: it is obeyed, held for a press, queued, asked, or added to a task."""

import re
from dataclasses import replace
from datetime import timedelta

from bot.commands import COMMANDS, answers, bare_words
from bot.commands.calling import call, request_for, task_replied_to
from bot.commands.reading import may_be_no_answer, question_answered, read
from bot.commands.router import TAKE_PARTS, Request, Response, as_messages, split_command
from bot.messages import guesses
from bot.messages.card_parts import FOR_A_FORWARD
from bot.messages.text import Button, Message
from bot.sorting import Intent, Reading, sort
from supervisor.model.goal import GoalPart
from supervisor.model.owner_message import SENT_TOGETHER, Handling, OwnerMessage
from supervisor.model.task import End
from supervisor.services import PROPOSALS, Services
from supervisor.system.errors import Problem

# As in "/stop!" or "/approve#1". A path, as in "/status.json is empty", is an ordinary task.
_PUNCTUATED_COMMAND = re.compile(r"/(\w+)[.,:;!?#]+(?:\s|\d|$)")
_ONLY_A_LINK = re.compile(r"\S+/(?:issues|pull)/\d\S*")
_A_YES = re.compile(r"(?:yes|yep|yeah|yup)\b", re.IGNORECASE)
_NO_WORK = (Intent.COMMAND, Intent.REMARK)
_MAY_BELONG_TOGETHER = timedelta(minutes=5)


def _default_words(message: OwnerMessage) -> str:
    file = next((part.file for part in message.parts if part.file), None)
    if message.forwarded or not file:
        return FOR_A_FORWARD if message.forwarded else "Do what the quoted text asks for"
    return "Fix what the picture shows" if file.picture else f"Fix what {file.name} shows"


async def task_text(message: OwnerMessage, services: Services) -> str:
    """Its words, after the name of their project if that is known. What came with no words gets some."""
    command, text = split_command(message.text)
    first, rest = [*text.split(maxsplit=1), "", ""][:2]
    named = bool(first) and await services.messages.is_project(first)
    if message.parts and not (rest if named else text):
        text = f"{first.rstrip(':,')}: {_default_words(message)}" if named else _default_words(message)
    elif named and not command and message.written_in_a_file and message.pieces[0].text.strip() == first:
        text = f"{first.rstrip(':,')}: {rest}"  # a file, with its project as the caption
    return f"{message.project}: {text}" if message.project and not named else text


async def _making_a_task(message: OwnerMessage, services: Services, request: Request) -> Response:
    """Remembers which task the message became, for its edits and replies."""
    before = await services.messages.newest_task()
    response = await COMMANDS[request.command or "task"].obey(request, services)
    made = await services.messages.newest_task()
    is_new = made and (not before or made.id > before.id)
    await services.messages.keep(message, Handling.TASK, made.id if made and is_new else None)
    return response


async def make_task(message: OwnerMessage, services: Services) -> Response:
    typed = split_command(message.text)[0]
    command = typed if typed in ("", "plan") else "task"
    request = await request_for(message, services, command, await task_text(message, services))
    return await _making_a_task(message, services, request)


async def ask(message: OwnerMessage, services: Services) -> Response:
    await services.messages.keep(message, Handling.DONE)
    question = split_command(message.text)[1] or "What is this about?"
    question = f"{message.project}: {question}" if message.project else question
    return await call(await request_for(message, services, "ask", question), services)


async def add_to_task(message: OwnerMessage, services: Services, number: int) -> Response:
    """Part of the task itself if no agent has read that yet, and otherwise a note."""
    if not await services.messages.is_unstarted(number):
        return await leave_note(message, services, number)
    await services.messages.add_to_goal(number, *([GoalPart(message.text)] if message.text else []), *message.parts)
    await services.messages.keep(message, Handling.JOINED, number)
    await services.reports.show_card(number, edit=True)
    return replace(guesses.answering(message, f"Added to #{number}."), task_id=number)


async def leave_note(message: OwnerMessage, services: Services, number: int) -> Response:
    task, proposal = await services.reports.task(number), await services.messages.open_proposal(number)
    request = await request_for(message, services, "", message.text)
    if task.step == End.LANDED:
        follow_up = replace(request, argument=await task_text(message, services), about=number)
        return await _making_a_task(message, services, follow_up)
    response = await answers.act_on(request, services, answers.note, number, message.text)
    if not proposal or not message.text or PROPOSALS[proposal.subject.asking].command == "answer":
        await services.messages.keep(message, Handling.DONE, number)
        return response
    message = await services.messages.keep(replace(message, step=task.step), Handling.SENT_BACK, number)
    undo = guesses.taking(message, "Take it back", "nothing")
    return [
        *as_messages(response),
        guesses.answering(message, f"I sent #{number} back with that note.", buttons=[undo]),
    ]


async def _place_task(message: OwnerMessage, services: Services, reading: Reading) -> Response:
    if number := await task_replied_to(message, services):
        on_card = message.reply_to and await services.chat.task_of(message.reply_to)
        return await (leave_note if on_card and message.text else add_to_task)(message, services, number)
    if reading.names and await services.messages.is_open(reading.names):
        message = await services.messages.keep(message, Handling.HELD)
        buttons = [
            guesses.taking(message, f"Add to #{reading.names}", f"part {reading.names}"),
            guesses.taking(message, "A task of its own", "task"),
        ]
        return guesses.answering(message, f"Is that about #{reading.names}? I did nothing yet.", buttons=buttons)
    earlier, redone = await services.messages.last(), await services.chat.take_expected_note()
    response = await make_task(message, services)
    return [*as_messages(response), *await _second_thoughts(services, message, earlier, redone)]


async def _second_thoughts(
    services: Services, message: OwnerMessage, earlier: OwnerMessage | None, redone: int | None
) -> list[Message]:
    """A new task may have been meant for what came just before it. That is offered, never assumed."""
    made = await services.messages.holding(message.message_ids[0])
    if not made or not made.task_id:
        return []
    if redone:
        button = guesses.taking(made, f"It was my note for #{redone}", f"note {redone}")
        return [
            guesses.answering(
                made, f"That was no reply, so it is a task of its own: #{made.task_id}.", buttons=[button]
            )
        ]
    if earlier and _is_loose(earlier) and message.said_at - earlier.said_at < _MAY_BELONG_TOGETHER:
        button = guesses.taking(earlier, f"Add to #{made.task_id}", f"part {made.task_id}")
        return [
            guesses.answering(
                earlier,
                guesses.enclosed(earlier.parts, "📎 Just before, you sent: "),
                f"Does that go with #{made.task_id}?",
                buttons=[button],
            )
        ]
    return []


def _is_loose(message: OwnerMessage) -> bool:
    return message.handling is Handling.HELD and bool(message.parts) and not message.text


async def _hold(message: OwnerMessage, services: Services) -> Message:
    earlier = await services.messages.last()
    gap = abs(message.said_at - earlier.said_at) if earlier and earlier.id != message.id else timedelta.max
    recent = earlier.task_id if earlier and not message.text and gap < _MAY_BELONG_TOGETHER else None
    number = await task_replied_to(message, services) or recent
    is_comment = earlier and gap <= SENT_TOGETHER and not (message.text or earlier.parts or earlier.task_id)
    if earlier and is_comment and sort(earlier.text).intent is not Intent.COMMAND:  # it was taken before this came
        message = replace(message, pieces=earlier.pieces)
    message = await services.messages.keep(message, Handling.HELD)
    command, words = split_command(message.text)
    buttons: list[Button | None] = [
        guesses.taking(message, "Make it a task", "task"),
        guesses.taking(message, "Ask about it", "question"),
    ]
    if command == "ask" or (not command and words and sort(words).intent is Intent.QUESTION):
        buttons.reverse()
    if command in ("redo", "answer"):
        buttons.insert(0, guesses.taking(message, f"Send it with /{command}", "typed"))
    elif number and await services.messages.is_open(number):
        place = 0 if message.reply_to or gap <= SENT_TOGETHER else len(buttons)
        buttons.insert(place, guesses.taking(message, f"Add to #{number}", f"part {number}"))
    return guesses.held(message, buttons)


async def _with_what_it_answers(message: OwnerMessage, services: Services) -> OwnerMessage:
    """Words that reply to a held forward, picture or caption say what to do with it."""
    earlier = await services.messages.holding(message.reply_to)
    if not earlier or earlier.handling is not Handling.HELD or earlier.recordings:
        return message
    if not earlier.parts and not (message.parts and not message.text):
        return message
    command = split_command(message.text)[0]
    if command not in ("", *TAKE_PARTS) or (message.text and not command and sort(message.text).intent in _NO_WORK):
        return message
    await services.messages.keep(earlier, Handling.DONE)
    return replace(
        message,
        message_ids=(*message.message_ids, *earlier.message_ids),
        pieces=(*message.pieces, *earlier.pieces) if command else (*earlier.pieces, *message.pieces),
        parts=(*earlier.parts, *message.parts),
        forwarded=earlier.forwarded or message.forwarded,
        project=earlier.project or message.project,
        reply_to=earlier.reply_to,
    )


async def obey_typed(message: OwnerMessage, services: Services) -> Response:
    """A command's words are kept only if they are a task's or a question's."""
    command, argument = split_command(message.text)
    if command in ("task", "plan"):
        return await make_task(message, services)
    if command == "ask" and (argument or message.parts):
        return await ask(message, services)
    if message.id:
        await services.messages.keep(message, Handling.DONE)
    return await call(await request_for(message, services, command, argument), services)


async def receive(message: OwnerMessage, services: Services) -> Response:
    if message.recordings:
        return guesses.reaction(await services.messages.keep(message, Handling.TO_TRANSCRIBE), "👀")
    message = await _with_what_it_answers(message, services)
    text = message.text
    if message.forwarded or (message.parts and _ONLY_A_LINK.fullmatch(text)):
        return await _hold(message, services)
    if split_command(text)[0]:
        return await obey_typed(message, services)
    if (found := _PUNCTUATED_COMMAND.match(text)) and (name := found[1].lower()) in COMMANDS:
        raise Problem(f"I did not understand that, so nothing was done. Send /{name} with no mark after it.")
    number = await task_replied_to(message, services)
    if not text and not number and all(part.file and part.file.picture for part in message.parts):
        return await _hold(message, services)
    reading = await read(message, services)
    if question := await question_answered(message, reading, services):
        if may_be_no_answer(text, reading, question):
            return await bare_words.offer_beside_answer(reading, message, services, question.task_id)
        return await leave_note(message, services, question.task_id)
    match reading.intent:
        case Intent.TASK:
            return await _place_task(message, services, reading)
        case Intent.QUESTION:
            return await ask(message, services)
        case Intent.COMMAND:
            return await bare_words.obey_or_offer(reading, message, services)
        case Intent.REMARK:
            if message.parts:
                return await _hold(message, services)
            message = await services.messages.keep(message, Handling.HELD)
            if message.reply_to and reading.sure and _A_YES.match(text):  # a reaction would look like a confirmation
                return guesses.answering(message, "Words confirm nothing, so I did nothing. Press the button you mean.")
            return guesses.reaction(message) if reading.sure else guesses.remark(message)


async def receive_what_is_left(message: OwnerMessage, services: Services) -> Response:
    """For a message whose file or recording was refused."""
    command, words = split_command(message.text)
    says_enough = len(words.split()) > 1 and command in ("", *TAKE_PARTS)
    if says_enough or message.parts or message.recordings:
        return await receive(message, services)
    await services.messages.keep(message, Handling.HELD)
    return None
