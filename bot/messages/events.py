"""Puts an event into words, from the state of things as it is sent."""

import asyncio
import importlib
from dataclasses import replace

from bot.messages import (
    batches,
    brief,
    cards,
    evening,
    files,
    free_time,
    pages,
    projects,
    pushes,
    questions,
    status,
    trying,
)
from bot.messages.stored import MESSAGES
from bot.messages.text import Message, say
from supervisor.model import events
from supervisor.model.push import PushNews
from supervisor.model.task import Asking, End
from supervisor.services import PROPOSALS, Services, Supervisor


async def _card(supervisor: Supervisor, task_id: int) -> Message:
    async with supervisor.services(quiet=True) as services:
        reports = services.reports
        view, state = await reports.card(task_id)
        asking = view.proposal.subject.asking if view.proposal else None
        rivals = await reports.rivals(view.task) if asking and PROPOSALS[asking].shows_clashes else []
        pushing = await services.pushing.state_of(view.project, [view.task] if view.task.step == End.LANDED else [])
        view = replace(view, beside=await services.pulls.beside(view.task), pushing=pushing)
        rounds = [] if state else await services.models.rounds_of(task_id)
        batch = await services.batches.of_task(view.task) if asking is Asking.CHANGE else None
    view = replace(view, batch=batch, rounds=tuple(rounds), clashes=await supervisor.files.clashes(view.task, rivals))
    if asking is Asking.CHANGE:
        view = replace(view, preview=await supervisor.files.preview(view.task))
    card = await asyncio.to_thread(cards.card, view, state)  # fitting thousands of files takes a while
    return card if state else await pages.with_enclosures(supervisor, card, view.task)


async def _brief(supervisor: Supervisor, shift_id: int) -> Message:
    async with supervisor.services(quiet=True) as services:
        view = await services.briefs.view(shift_id)
    return await asyncio.to_thread(brief.brief, view)


async def _stats(supervisor: Supervisor) -> Message:
    async with supervisor.services() as services:
        view = await services.reports.stats()
    # Imported only now: the imaging library costs memory that an idle bot need not hold.
    message: Message = await asyncio.to_thread(lambda: importlib.import_module("bot.messages.chart").stats(view))
    return message


async def _project(services: Services, event: events.ProjectExamined) -> Message:
    project = await services.projects.get(event.project_id)
    if event.baseline and project.preparing:
        return projects.details(project)
    if event.baseline:
        return projects.checked(project, await services.projects.queued_in(project))
    return projects.found(project, await services.projects.lanes_of(project), event)


async def put_into_words(event: events.Event, supervisor: Supervisor) -> Message:
    match event:
        case events.Reply(payload):
            return MESSAGES.loads(Message, payload)
        case events.Notice(text, warning):
            return say(f"⚠️ {text}" if warning else text)
        case events.MoreCards(number):
            return brief.more_cards(number)
        case events.Paused():
            return brief.paused()
        case events.Health():
            return status.health(event)
        case events.Cleaning():
            return status.cleaning(event)
        case events.Diff(task_id):
            return await files.diff(supervisor, task_id)
        case events.Files(task_id):
            return await files.written(supervisor, task_id)
        case events.Archive(project_id):
            return await files.archive(supervisor, project_id)
        case events.Card(task_id):
            return await _card(supervisor, task_id)
        case events.Repositories(names):
            return projects.suggestions(names)
        case events.Stats():
            return await _stats(supervisor)
        case events.BatchLanded(task_ids):
            async with supervisor.services(quiet=True) as services:
                tasks = [await services.reports.task(number) for number in task_ids]
                project = await services.projects.get(tasks[0].project_id)
                pushing = await services.pushing.state_of(project, [task for task in tasks if task.step == End.LANDED])
                return batches.landed(project, tasks, await services.batches.retries(task_ids), pushing)
        case PushNews():
            async with supervisor.services(quiet=True) as services:
                return pushes.told(await services.projects.get(event.project_id), event)
        case events.BranchMade(task_id, branch):
            async with supervisor.services(quiet=True) as services:
                task = await services.reports.task(task_id)
                return trying.branch_made(task, await services.projects.get(task.project_id), branch)
        case events.Patrolled(report):
            async with supervisor.services(quiet=True) as services:
                return say(free_time.system(report, await services.reports.local()))
        case events.BriefReady(shift_id):
            return await _brief(supervisor, shift_id)
        case events.ProjectExamined():
            async with supervisor.services(quiet=True) as services:
                return await _project(services, event)
        case events.ServerFailed(project_id, why):
            async with supervisor.services(quiet=True) as services:
                return projects.not_served(await services.projects.get(project_id), why)
        case events.Answered(task_id, obstacle):
            async with supervisor.services(quiet=True) as services:
                exchange = await services.questions.exchange(-task_id)
                return questions.answered(exchange, obstacle, await services.reports.local())
        case events.EveningDoubts(reading_ids):
            async with supervisor.services(quiet=True) as services:
                return evening.tonight(await services.evening.tonight(reading_ids))
        case events.Status():
            async with supervisor.services(quiet=True) as services:
                return status.status(await services.reports.status())
