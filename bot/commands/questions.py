"""The owner's questions, and their answers to the evening's."""

from bot.commands import answers, editing
from bot.commands.router import NUMBER, ArgumentPattern, Request, Response, Router, Toast
from bot.messages import evening
from supervisor.model.task import End
from supervisor.services import Services
from supervisor.system.errors import Problem

router = Router("Work")


@router.command("/ask TEXT", "Ask about the code, a card or the night")
async def ask(request: Request, services: Services) -> Response:
    await services.questions.ask(request.argument, parts=request.parts, about=request.about)
    return None


@router.command("/askin QUESTION NAME")
async def ask_in(request: Request, services: Services) -> Response:
    await services.questions.ask_again(*request.task_and_rest())
    return None


@router.command("/astask QUESTION", takes=NUMBER)
async def as_task(request: Request, services: Services) -> Response:
    await services.questions.make_task(request.task_and_rest()[0])
    return None


async def _note_once(request: Request, services: Services, number: int, text: str) -> Response:
    if await services.answers.is_latest_note(number, text):
        return Toast(f"#{number} has that already.")
    response = await answers.note_with_its_pieces(services, number, text, lesson=False)
    await editing.show_changed(request, services, number)
    return response


@router.command("/asnote QUESTION", takes=NUMBER)
async def as_note(request: Request, services: Services) -> Response:
    exchange = await services.questions.exchange(request.task_and_rest()[0])
    if exchange.about is None:
        raise Problem("That question was not about a task.")
    return await _note_once(request, services, exchange.about.id, exchange.question.goal.text)


@router.command("/settle READING DOUBT CHOICE", takes=ArgumentPattern(r"\d{1,9} \d \d", "only what its button sends"))
async def settle(request: Request, services: Services) -> Response:
    reading, place, choice = map(int, request.argument.split() or "000")
    doubt = await services.evening.doubt(reading, place)
    if doubt.kind == "join":
        await editing.join_tasks(request, services, doubt.numbers)
        return None
    if doubt.kind == "split":
        return await editing.split_task(services, doubt.numbers[0], suggested=doubt.choices)
    task = await services.reports.task(doubt.numbers[0])
    if task.step in (End.CANCELLED, End.REJECTED):  # a note would bring it back, even after it was joined to another
        why = task.cause or f"#{task.id} was {task.step}."
        raise Problem(f"I did not pass that answer on to #{task.id}. {why} To answer for another task: /answer N TEXT")
    return await _note_once(request, services, task.id, evening.answer(doubt, choice))
