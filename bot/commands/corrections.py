"""Second thoughts about a message: the buttons that say what it was, and Telegram's edits."""

import re
from dataclasses import replace

from bot.commands import answers, receiving
from bot.commands.calling import call, request_for
from bot.commands.reading import read
from bot.commands.router import Request, Response, Toast, split_command
from bot.messages import guesses
from supervisor.model.goal import Goal, GoalPart
from supervisor.model.owner_message import Handling, OwnerMessage
from supervisor.services import Services
from supervisor.system.errors import Problem

_DEAD_BUTTON = "That button no longer works."


async def _as_command(message: OwnerMessage, services: Services, number: str) -> Response:
    reading = await read(message, services)
    if not reading.command or reading.command in ("approve", "merge"):
        raise Problem(_DEAD_BUTTON)
    await services.messages.keep(message, Handling.DONE)
    return await call(await request_for(message, services, reading.command, number or reading.argument), services)


async def _as_held(message: OwnerMessage, services: Services, meaning: str, number: str) -> Response:
    if meaning == "speech" and message.recordings:
        await services.messages.keep(message, Handling.TO_INSTALL)
        return guesses.answering(message, "Working on it. The first time takes a few minutes.")
    if meaning == "part" and number:
        return await receiving.add_to_task(message, services, int(number))
    if meaning == "command":
        return await _as_command(message, services, number)
    takers = {
        "task": receiving.make_task,
        "question": receiving.ask,
        "typed": receiving.obey_typed,
        "new": receiving.receive,
    }
    if meaning not in takers:
        raise Problem(_DEAD_BUTTON)
    return await takers[meaning](message, services)


async def take_as(request: Request, services: Services) -> Response:
    """`/as MESSAGE MEANING [N]`, which only buttons send."""
    if not (found := re.fullmatch(r"(\d{1,18}) ([a-z]+)(?: (\d{1,18}))?", request.argument)):
        raise Problem(_DEAD_BUTTON)
    message = replace(await services.messages.get(int(found[1])), said_at=request.said_at)
    meaning, number = found[2], found[3] or ""
    if message.handling is Handling.HELD and meaning not in ("nothing", "note"):
        return await _as_held(message, services, meaning, number)
    if message.handling is Handling.SENT_BACK and meaning == "nothing" and message.task_id:
        await services.messages.take_back(message)
        await services.reports.show_card(message.task_id, edit=True)
        buttons = [guesses.taking(message, "Make it a task", "task"), guesses.taking(message, "Ask it", "question")]
        return guesses.answering(message, f"#{message.task_id} stands as it was.", buttons=buttons)
    if message.handling is Handling.TASK and meaning == "note" and message.task_id and number:
        await answers.withdraw(services, message.task_id)
        return await receiving.leave_note(message, services, int(number))
    return Toast("You have settled that already.")


async def press(request: Request, services: Services) -> Response:
    if request.command == "as":
        return await take_as(request, services)
    if await services.messages.holding(request.pressed):  # an offer must not take the place of the task's card
        request = replace(request, pressed=None)
    response = await call(request, services)
    if request.command == "draft" and (task := await services.messages.newest_task()):
        await services.messages.link_to_its_message(task)
    return response


async def _reword(old: OwnerMessage, new: OwnerMessage, number: int, services: Services) -> Response:
    before = (await services.reports.task(number)).goal
    if old.handling is Handling.TASK:
        await services.tasks.reword(
            number, await receiving.task_text(new, services), sentence=not split_command(new.text)[0]
        )
        # Replies and /join may have added words of their own, which the edit did not touch.
        parts = ((await services.reports.task(number)).goal.parts[0], *before.parts[1:])
    else:
        parts = tuple(GoalPart(new.text) if part == GoalPart(old.text) else part for part in before.parts)
        await services.reports.show_card(number, edit=True)
    await services.messages.set_goal(number, Goal(parts).plus(*new.parts[len(old.parts) :]))
    await services.messages.keep(new, old.handling, number)
    return guesses.answering(new, f"Updated #{number} with your edit.")


async def edit(old: OwnerMessage | None, new: OwnerMessage, services: Services) -> Response:
    """`old` is None if nothing was kept of the message, as of most commands."""
    if old and old.id != new.id:  # what was edited is a piece that cannot be told from the rest
        old = None
    if old and old.handling in (Handling.TO_TRANSCRIBE, Handling.TO_INSTALL):
        await services.messages.keep(new, old.handling)
        return None
    if old and old.handling is Handling.HELD and not old.task_id and not split_command(new.text)[0]:
        # Under a new number, so that no old button acts on the new words.
        await services.messages.keep(old, Handling.DONE)
        return await receiving.receive(replace(new, id=0), services)
    number = old.task_id if old and old.handling in (Handling.TASK, Handling.JOINED, Handling.HELD) else None
    is_still_a_task = split_command(new.text)[0] in ("", "task", "plan") and (new.text or new.parts)
    came_late_before = old and old.handling is Handling.HELD
    if old and number and is_still_a_task and not came_late_before and await services.messages.is_unstarted(number):
        return await _reword(old, new, number, services)
    late = await services.messages.keep(replace(new, id=0, parts=() if number else new.parts), Handling.HELD, number)
    if number and is_still_a_task:
        is_over = (await services.reports.task(number)).ended_at
        return guesses.answering(
            late,
            f"It is too late for that edit: #{number} {'is over' if is_over else 'has started'}, so I changed nothing.",
            buttons=[
                guesses.taking(late, "Send it as a note", f"part {number}"),
                guesses.taking(late, "Make it a new task", "task"),
            ],
        )
    return guesses.answering(
        late,
        "It is too late for that edit: I had answered the message, so I changed nothing.",
        buttons=[guesses.taking(late, "Take it as a new message", "new")],
    )
