"""A command that was said with no slash. It is obeyed only if a wrong guess would do no harm."""

from dataclasses import replace

from bot.commands.calling import call, request_for, task_replied_to
from bot.commands.router import Response, as_messages
from bot.messages import batches, guesses, pushes
from bot.messages.text import Button, Message, clip
from bot.sorting import Reading
from supervisor.model.owner_message import Handling, OwnerMessage
from supervisor.model.task import Proposal
from supervisor.services import PROPOSALS, Services

# They only show something, or one press undoes them. Stopping keeps all work.
HARMLESS = frozenset(
    [
        "status",
        "queue",
        "brief",
        "more",
        "stats",
        "health",
        "help",
        "projects",
        "maybes",
        "batch",
        "cards",
        "show",
        "diff",
        "log",
        "top",
        "stop",
    ]
)
_NEED_A_TASK = frozenset(["show", "diff", "top", "cancel", "undo", "redo", "reject", "review", "split", "try"])
_MOST_OFFERED = 6


async def with_its_task(reading: Reading, message: OwnerMessage, services: Services) -> Reading:
    """ "Cancel that" means the task replied to. With no reply, it means the last one, which is a guess."""
    if reading.argument or reading.command not in (*_NEED_A_TASK, "log"):
        return reading
    if number := await task_replied_to(message, services):
        return replace(reading, argument=str(number))
    if reading.command == "undo":
        latest = await services.reports.choices(landed=True)
    else:
        latest = await services.reports.choices(asking=reading.command in ("reject", "redo", "review", "try"))
    is_a_guess = latest and reading.command not in ("show", "diff", "log")
    return replace(reading, argument=str(latest[0].id)) if is_a_guess else reading


def _yes_button(proposal: Proposal) -> Button | None:
    """It is pinned to the proposal, as the card's own is."""
    kind = PROPOSALS[proposal.subject.asking]
    if kind.command not in ("approve", "merge"):
        return None
    return Button(f"{kind.yes} #{proposal.task_id}", kind.command, proposal.task_id, proposal.id)


async def _batch_buttons(services: Services) -> list[Button]:
    """Those of the last brief. For a lone change, its own Approve does as much as Land."""
    found = await services.batches.of_last_brief()
    pushable = await services.pushing.pushable(batch.project for batch in found if batch.members)
    land = batches.land_button(found) if sum(len(batch.members) for batch in found) > 1 else None
    return [button for button in (land, pushes.land_and_push_button(found, pushable)) if button]


async def _offer_yes(reading: Reading, message: OwnerMessage, services: Services) -> Message:
    replied_to = await task_replied_to(message, services)
    numbers = [*map(int, reading.argument.split())][:_MOST_OFFERED] or ([replied_to] if replied_to else [])
    named = [proposal for number in numbers if (proposal := await services.messages.open_proposal(number))]
    for unseen in (proposal for proposal in named if not proposal.shown):
        await services.reports.show_card(unseen.task_id)
    proposals = named if numbers else await services.messages.shown_proposals()
    buttons = [button for proposal in proposals if (button := _yes_button(proposal))]
    if buttons := [*(() if numbers else await _batch_buttons(services)), *buttons]:
        offer = guesses.answering(message, "Words alone never approve. A press does:", buttons=buttons)
        return replace(offer, task_id=proposals[0].task_id if len(proposals) == 1 else None)
    if replied_to and not reading.argument and reading.sure:
        return guesses.reaction(message)
    return guesses.answering(
        message,
        "There is nothing there to approve, so I did nothing."
        if numbers
        else "No card waits for a yes, so I did nothing.",
        buttons=[None if reading.sure else guesses.taking(message, "Make it a task", "task")],
    )


def _command_button(reading: Reading, message: OwnerMessage) -> Button:
    """It carries the task's number, since the latest task may be another by the time it is pressed."""
    number = reading.argument if reading.argument.isdigit() else ""
    typed = f"/{reading.command} {reading.argument}".strip()
    return guesses.taking(message, clip(typed, 40), f"command {number}".strip())


async def obey_or_offer(reading: Reading, message: OwnerMessage, services: Services) -> Response:
    reading = await with_its_task(reading, message, services)
    if reading.command in HARMLESS and reading.sure:
        await services.messages.keep(message, Handling.DONE)
        response = await call(await request_for(message, services, reading.command, reading.argument), services)
        if reading.command != "stop":
            return response
        return [replace(each, buttons=((Button("Run now", "now"),),)) for each in as_messages(response)]
    message = await services.messages.keep(message, Handling.HELD)
    if reading.command in ("approve", "merge"):
        return await _offer_yes(reading, message, services)
    buttons = [_command_button(reading, message), guesses.taking(message, "No, it is a task", "task")]
    return guesses.answering(message, "That sounds like a command. I did nothing yet.", buttons=buttons)


async def offer_beside_answer(reading: Reading, message: OwnerMessage, services: Services, number: int) -> Message:
    """For a reply to an agent's question that may as well be a command."""
    reading = await with_its_task(reading, message, services)
    message = await services.messages.keep(message, Handling.HELD)
    buttons = [_command_button(reading, message), guesses.taking(message, "It is my answer", f"part {number}")]
    return guesses.answering(message, f"Is that your answer to #{number}? I did nothing yet.", buttons=buttons)
