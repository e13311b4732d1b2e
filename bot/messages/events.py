"""Puts an event into words, from the state of things as it is sent."""

import asyncio
import importlib

from bot.messages import brief, cards, projects, status
from bot.messages.text import Message, say
from supervisor.desk import Desk
from supervisor.model import events
from supervisor.runtime import Runtime
from supervisor.store.rows import from_json

MAX_DIFF = 20_000_000


async def _diff(runtime: Runtime, task_id: int) -> Message:
    async with runtime.store.transaction() as tx:
        task = await Desk(runtime, tx).reports.task(task_id)
    text = await runtime.site.mirror(task.project_id).diff(task.work.base, task.work.head)
    if len(text) > MAX_DIFF:
        return say(f"The diff of #{task_id} is over {MAX_DIFF // 10**6} MB, which is more than I send.")
    return cards.diff(task, await asyncio.to_thread(runtime.site.redact, text))


async def _stats(runtime: Runtime) -> Message:
    async with runtime.store.transaction() as tx:
        view = await Desk(runtime, tx).reports.stats()
    # Imported only now: the imaging library costs memory that an idle bot need not hold.
    message: Message = await asyncio.to_thread(lambda: importlib.import_module("bot.messages.chart").stats(view))
    return message


async def _from_the_desk(event: events.Event, desk: Desk) -> Message:
    match event:
        case events.Card(task_id):
            return cards.card(*await desk.reports.card(task_id))
        case events.BriefReady(shift_id):
            return brief.brief(await desk.reports.shift(shift_id), await desk.reports.local())
        case events.ProjectNews(project_id, baseline):
            project = await desk.projects.get(project_id)
            if baseline:
                return projects.details(project) if project.preparing else projects.checked(project)
            return projects.found(project, await desk.projects.lanes_of(project))
    return status.status(await desk.reports.status())


async def put_into_words(event: events.Event, runtime: Runtime) -> Message:
    match event:
        case events.Reply(payload):
            return from_json(Message, payload)
        case events.Notice(text):
            return say(f"⚠️ {text}")
        case events.MoreCards(number):
            return brief.more_cards(number)
        case events.Paused():
            return brief.paused()
        case events.Health():
            return status.health(event)
        case events.Cleaning():
            return status.cleaning(event)
        case events.Diff(task_id):
            return await _diff(runtime, task_id)
        case events.Stats():
            return await _stats(runtime)
    async with runtime.store.transaction(quiet=True) as tx:
        return await _from_the_desk(event, Desk(runtime, tx))
