"""The commands of a brief's batch."""

import re
from collections import Counter
from collections.abc import Sequence

from bot.commands.router import NUMBER, Request, Response, Router, Toast
from bot.messages import batches
from bot.messages.text import say
from supervisor.model.task import Task
from supervisor.services import Services
from supervisor.services.answers import StaleError
from supervisor.system.errors import Problem

router = Router("The batch")

_PICK = re.compile(r"(add|drop)\s+#?([0-9]{1,18})[.!]?", re.IGNORECASE)
ALL = re.compile(r"all(?:\s+(\S+?))?[.!]?", re.IGNORECASE)


async def _bring_into_sight(request: Request, services: Services, number: int) -> None:
    """What becomes of a task is an edit to its card, which the owner misses if that lies further up the chat."""
    card = await services.chat.card_message(number)
    if card and (not request.pressed or card < request.pressed):
        await services.reports.show_card(number, edit=True)
        await services.reports.show_card(number)


async def _landing(request: Request, services: Services, approved: Sequence[Task]) -> Response:
    """Several changes of one project are told of in a new message."""
    in_project = Counter(task.project_id for task in approved)
    for task in approved:
        if in_project[task.project_id] == 1:
            await _bring_into_sight(request, services, task.id)
    return Toast(batches.approved(approved))


async def approve_all(request: Request, services: Services, name: str, *, push: bool = False) -> Response:
    """A brief's button carries its shift where a card's carries its proposal."""
    await services.briefs.mark_read()
    approved = await services.batches.approve(name, request.proposal, request.said_at)
    if push:
        await services.pushing.push_once_landed(approved)
    return await _landing(request, services, approved)


async def _pick(services: Services, adding: bool, number: int) -> Response:
    try:
        if not adding:
            await services.batches.drop(number)
        elif kept_out := await services.batches.add(number):
            return say(
                [
                    f"#{number} cannot join the batch: ",
                    batches.why_out(kept_out),
                    f". Send /approve {number} to land it alone.",
                ]
            )
    except StaleError as stale:
        await services.reports.show_card(number)
        return say(str(stale))
    if await services.chat.card_message(number):
        await services.reports.show_card(number, edit=True)
    project_id = (await services.reports.task(number)).project_id
    return batches.listing(await services.batches.of_brief(name=f"={project_id}"))


@router.command("/batch [add|drop N]", "Show the batch, or add or drop a change")
async def batch(request: Request, services: Services) -> Response:
    await services.briefs.mark_read()
    if found := _PICK.fullmatch(request.argument):
        return await _pick(services, found[1].lower() == "add", int(found[2]))
    if re.match(r"(?i)(add|drop)\b(?!-)", request.argument):
        raise Problem("Give one task's number, as in /batch add 12 or /batch drop 12. Nothing was changed.")
    return batches.listing(await services.batches.of_brief(name=request.argument))


@router.command("/unland N", takes=NUMBER)
async def unland(request: Request, services: Services) -> Response:
    """Undo, from a message about several changes. Unlike a card, that must stay as it is."""
    number, _ = request.task_and_rest()
    await services.answers.undo(number)
    await _bring_into_sight(request, services, number)
    return Toast(f"Undoing #{number}, unless that breaks something else…")


@router.command("/retry N", takes=NUMBER)
async def retry(request: Request, services: Services) -> Response:
    """The button names the first and the last of the proposals that one obstacle raised."""
    if not request.proposal:
        raise Problem("To retry a landing, send /approve N. To try a failed task again, send /redo N.")
    first, _ = request.task_and_rest()
    return await _landing(request, services, await services.batches.retry(first, request.proposal))
