"""Commands that act on one task, and then show its card as it now is."""

import contextlib
import re
from collections.abc import Awaitable, Callable

from bot.commands import batches
from bot.commands.router import NUMBERS, ArgumentPattern, Handler, Request, Response, Router, Toast, as_messages
from bot.messages import cards
from bot.messages.text import clip, say
from supervisor.services import Services
from supervisor.services.answers import StaleError
from supervisor.system.errors import Problem

router = Router("Answers")

Act = Callable[[Request, Services, int, str], Awaitable[Response]]

_SECOND_NUMBER = re.compile(r"#?\d+[\s,]+(?:and\s+)?(#?\d+)[\s,:]", re.IGNORECASE)
_TO_APPROVE = ArgumentPattern(
    f"{NUMBERS.pattern}|{batches.ALL.pattern}",
    f"{NUMBERS.description}, or all. To have something changed first, send /redo N NOTE",
)
_TO_UNDO = ArgumentPattern(rf"{NUMBERS.pattern}|#?[0-9]{{1,18}}\s+anyway", NUMBERS.description)


async def _show_outcome(request: Request, services: Services, number: int) -> None:
    """The pressed card changes in place. After a typed command the old card does, and a new one follows."""
    if request.pressed:
        await services.chat.remember(request.pressed, number, editable=True)
    if request.pressed or await services.chat.card_message(number):
        await services.reports.show_card(number, edit=True)
    if not request.pressed:
        await services.reports.show_card(number)


async def act_on(request: Request, services: Services, act: Act, number: int, rest: str) -> Response:
    await services.briefs.mark_read()
    try:
        response = await act(request, services, number, rest)
    except StaleError as stale:
        response = Toast(str(stale))
    if response is None or isinstance(response, Toast):
        await _show_outcome(request, services, number)
    return response


async def _act_on_all(request: Request, services: Services, act: Act, done: str) -> Response:
    """If one task refuses, the command's transaction is rolled back, and so none is acted on."""
    numbers = list(dict.fromkeys(map(int, re.findall("[0-9]+", request.argument))))
    responses = []
    for number in numbers:
        try:
            responses.append(await act_on(request, services, act, number, ""))
        except Problem as problem:
            if not (others := [f"#{other}" for other in numbers if other != number]):
                raise
            were = "was" if len(others) == 1 else "were"
            raise Problem(f"{problem}\nSo nothing was done: {', '.join(others)} {were} not {done}.") from None
    return responses[0] if len(responses) == 1 else [each for response in responses for each in as_messages(response)]


def on_task(act: Act, done: str = "", *, button: str = "show", landed: bool = False, asking: bool = False) -> Handler:
    """With no number, the command offers tasks as buttons, each of which sends `button`.

    Several numbers are several tasks, if `done` names what becomes of each. Otherwise all after the first is text.
    """

    async def handler(request: Request, services: Services) -> Response:
        if not request.argument:
            return cards.choose_task(button, await services.reports.choices(landed=landed, asking=asking))
        if done and NUMBERS.fits(request.argument):
            return await _act_on_all(request, services, act, done)
        return await act_on(request, services, act, *request.task_and_rest())

    return handler


async def _approve(request: Request, services: Services, number: int, rest: str) -> None:
    await services.answers.approve(number, request.proposal)


async def _merge(request: Request, services: Services, number: int, rest: str) -> None:
    await services.pulls.merge(number, request.proposal)


async def _rate(request: Request, services: Services, number: int, why: str) -> Response:
    useful = request.command == "useful"
    await services.answers.rate(number, 1 if useful else -1, why)
    return say(f"Noted: I will look for {'more' if useful else 'less'} work like #{number} in that project.")


async def _review(request: Request, services: Services, number: int, rest: str) -> Response:
    await services.review.request(number)
    return []


async def _reject(request: Request, services: Services, number: int, why: str) -> None:
    if why and (other := _SECOND_NUMBER.match(request.argument)):
        raise Problem(
            f"I cannot tell whether {other[1]} is a task or starts your reason, so nothing was done. "
            f"Reject one task at a time, with a colon before the reason: /reject {number}: REASON"
        )
    await services.answers.reject(number, request.proposal, why)


async def note(request: Request, services: Services, number: int, text: str) -> Response:
    if request.parts:
        await services.messages.add_to_goal(number, *request.parts)
        text = text or "See what I have added to the task."
    if not text and (request.pressed or not (await services.reports.task(number)).ended_at):
        await services.chat.expect_note((await services.reports.task(number)).id)
        return cards.ask_for_note(number)
    return await note_with_its_pieces(services, number, text)


async def note_with_its_pieces(services: Services, number: int, text: str, *, lesson: bool = True) -> Toast | None:
    """An answer to the evening's question also reaches what has been split off the task since."""
    pieces = await services.evening.pieces_split_off(number) if text else []
    await services.answers.note(number, text, lesson=lesson)
    for piece in pieces:
        await services.answers.note(piece, f"I wrote this on #{number}, which this task was part of: {text}")
    listed = ", ".join(f"#{piece}" for piece in pieces)
    return Toast(clip(f"That also goes to what you split off: {listed}.", 180)) if pieces else None


async def withdraw(services: Services, number: int) -> None:
    """Cancels a task that was a wrong guess."""
    with contextlib.suppress(StaleError):
        await services.answers.cancel(number)
        await services.reports.show_card(number, edit=True)


async def _again(request: Request, services: Services, number: int, rest: str) -> None:
    if not (await services.reports.task(number)).ended_at:
        raise StaleError(number, "It is already being tried again.")
    await services.answers.note(number, "")


async def _answer(request: Request, services: Services, number: int, text: str) -> Response:
    if not request.proposal:
        return await note(request, services, number, text)
    await services.answers.choose(number, request.proposal, int(text))
    return None


async def _undo(request: Request, services: Services, number: int, anyway: str) -> Response:
    if anyway:
        await services.answers.undo_anyway(number, request.proposal)
        return None
    await services.answers.undo(number)
    return Toast(f"Undoing #{number}, unless that breaks something else…")


async def _cancel(request: Request, services: Services, number: int, rest: str) -> None:
    await services.answers.cancel(number)


@router.command("/approve N", "Approve what a card shows; /approve all lands the batch", _TO_APPROVE)
async def approve(request: Request, services: Services) -> Response:
    if found := batches.ALL.fullmatch(request.argument):
        return await batches.approve_all(request, services, found[1] or "")
    return await on_task(_approve, "approved", asking=True)(request, services)


router.command("/merge N", "Merge a task's pull request", NUMBERS)(on_task(_merge, "merged", asking=True))
router.command("/reject N [why]", "Reject it, with your reason")(on_task(_reject, "rejected", asking=True))
router.command("/redo N NOTE", "Send a task back with a note")(on_task(note, button="redo"))
router.command("/answer N TEXT", "Answer a question")(on_task(_answer, asking=True))
router.command("/again N", takes=NUMBERS)(on_task(_again, "tried again"))
router.command("/undo N", "Revert a landed change", _TO_UNDO)(on_task(_undo, "undone", landed=True))
router.command("/review N", "Get another model's opinion of a change", NUMBERS)(
    on_task(_review, "reviewed", button="review", asking=True)
)
router.command("/useful N [why]", "Ask for more work like this")(on_task(_rate, "rated", button="useful"))
router.command("/notuseful N [why]", "Ask for less work like this")(on_task(_rate, "rated", button="notuseful"))
router.command("/cancel N", "Drop a task", NUMBERS)(on_task(_cancel, "cancelled"))
