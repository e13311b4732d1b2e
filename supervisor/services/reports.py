"""Reading: status, cards, logs and results."""

from collections import Counter, defaultdict
from datetime import date, datetime, time, timedelta

from supervisor.decide import budget, queue, schedule
from supervisor.decide.time_parsing import at
from supervisor.decide.world import World
from supervisor.engine import cards
from supervisor.engine.loading import load_world
from supervisor.engine.service import BaseService
from supervisor.model.events import Card, Diff, Stats, Status
from supervisor.model.reason import Reason, Why
from supervisor.model.shift import Shift
from supervisor.model.task import Asking, Task
from supervisor.services.views import Local, LogView, Results, StatsView, StatusView, TaskView
from supervisor.system.errors import Problem

STATS_NIGHTS = 14
_CALLS_SHOWN = 3
_CHOICES = 8
_NOON = time(12)


class ReportsService(BaseService):
    async def local(self) -> Local:
        return Local(self._runtime.now(), self._runtime.zone(await self._tx.preferences.get()))

    async def _view(self, world: World, task: Task, reason: Reason | None) -> TaskView:
        round = next((round for round in world.rounds if round.task_id == task.id), None)
        guessed = task.guess and not task.attempt.base
        others = (each for each in world.projects.values() if not each.built_in and each.id != task.project_id)
        return TaskView(
            task=task,
            project=world.projects.get(task.project_id) or await self._tx.projects.get(task.project_id),
            round=round,
            calls=tuple(await self._tx.calls.last_of_round(round.id, _CALLS_SHOWN)) if round else (),
            reason=reason,
            other_projects=tuple(others) if guessed else (),
            landing=not task.ended_at and world.step(task).land,
        )

    async def status(self) -> StatusView:
        world, now = await load_world(self._runtime, self._tx), self._runtime.now()
        starting, reasons = queue.assign(world, now)
        waiting = ((world.tasks[number], reason) for number, reason in reasons.items())
        views = [await self._view(world, task, reason) for task, reason in waiting if not task.aside]
        running = (world.tasks[round.task_id] for round in (*world.rounds, *starting))
        return StatusView(
            local=Local(now, world.zone),
            stance=schedule.stance(world, now),
            preferences=world.preferences,
            next_shift=schedule.next_start(world, now),
            shifts=tuple(shift for shift in world.shifts if schedule.checking(shift, now)),
            running=tuple([await self._view(world, task, None) for task in running if not task.aside]),
            waiting=tuple(view for view in views if view.reason != Reason(Why.ANSWER)),
            asking=tuple(view for view in views if view.reason == Reason(Why.ANSWER)),
            lanes=world.lanes,
            billed=world.billed,
            budget=budget.total(world.preferences, now),
            on_battery=world.on_battery,
            latest_rounds=tuple(await self._tx.rounds.of(await self._tx.rounds.last_task_id() or 0)),
        )

    async def _steps(self, task: Task) -> tuple[str, ...]:
        """The first line of the last note of each round that wrote the change."""
        if not task.attempt.partial:
            return ()
        notes = [note for note in await self._tx.notes.of(task.id) if note.author not in ("owner", "supervisor")]
        flow = self._runtime.playbook.flows.get(task.flow)
        writing = (task.attempt.step, flow.revise if flow else "")
        rounds = [round for round in await self._tx.rounds.of(task.id) if round.step in writing]
        rounds = [round for round in rounds if round.outcome != Asking.QUESTION]  # its last note is no step of the work
        # Proved work may be a copy under a new number, so its rounds are found by the commit that they left.
        heads = {each: (await self._tx.attempts.get(each)).head for each in {round.attempt_id for round in rounds}}
        last_notes = (
            next((note for note in reversed(notes) if round.started_at <= note.at <= round.ended_at), None)
            for round in rounds
            if round.ended_at and heads[round.attempt_id] == task.attempt.head
        )
        return tuple(dict.fromkeys(note.text.strip().partition("\n")[0] for note in last_notes if note))

    async def card(self, number: int) -> tuple[TaskView, StatusView | None]:
        """For sending, so the proposal counts as shown. Only a task that is under way needs the status."""
        task, proposal = await self._task(number), await self._tx.proposals.open_for(number)
        if task.ended_at or proposal:
            await cards.mark_shown(self._tx, number)
            project, steps = await self._tx.projects.get(task.project_id), await self._steps(task)
            return TaskView(task=task, project=project, proposal=proposal, steps=steps), None
        status = await self.status()
        return next(view for view in (*status.running, *status.waiting) if view.task.id == number), status

    async def last_shift(self) -> Shift | None:
        return await self._tx.shifts.last_closed()

    async def rivals(self, task: Task) -> list[Task]:
        """Other proved changes that touch a file that this one does."""
        paths = set(task.attempt.patch.paths if task.attempt.patch else ())
        # What builds on the owner's own work is left on a branch, and so clashes with nothing.
        others = [other for other in await self._tx.tasks.proved_beside(task) if not (other.start or task.start)]
        return [
            other
            for other in others
            if other.attempt.landable and other.attempt.patch and paths & set(other.attempt.patch.paths)
        ]

    async def task(self, number: int) -> Task:
        return await self._task(number)

    async def log(self, number: int | None) -> LogView:
        """With no number, the log of the task that ran last."""
        number = number or await self._tx.rounds.last_task_id()
        if number is None:
            raise Problem("Nothing has run yet, so there is no log.")
        task = await self._task(number)
        return LogView(
            task=task,
            local=await self.local(),
            notes=tuple(await self._tx.notes.of(number)),
            rounds=tuple(await self._tx.rounds.of(number)),
            calls=tuple(await self._tx.calls.of_task(number)),
        )

    async def choices(self, *, landed: bool = False, asking: bool = False) -> list[Task]:
        """Tasks to offer as buttons: landed ones, those that ask, or else the latest."""
        if landed:
            return await self._tx.tasks.latest_landed(_CHOICES)
        if asking:
            return await self._tx.tasks.asking(_CHOICES)
        return await self._tx.tasks.latest(_CHOICES)

    async def stats(self) -> StatsView:
        """A night runs from noon to noon, and is named by its evening."""
        local = await self.local()
        tonight = (local.now.astimezone(local.zone) - timedelta(hours=12)).date()
        nights = {tonight - timedelta(days=ago): Results(Counter()) for ago in reversed(range(STATS_NIGHTS))}
        projects: dict[str, Results] = defaultdict(lambda: Results(Counter()))
        for night, results in nights.items():
            bounds = _bounds(night, local)
            for name, verdict, count, dollars, minutes in await self._tx.rounds.results(*bounds):
                _add(results, verdict, count, dollars, minutes)
                _add(projects[name], verdict, count, dollars, minutes)
            for name, end, last_verdict, count in await self._tx.tasks.decided(*bounds):
                for each in (results, projects[name]):
                    each.fates[end][last_verdict] += count
        waits = await self._tx.tasks.waits_for_answers(_bounds(min(nights), local)[0])
        return StatsView(nights, dict(projects), tuple(waits))

    async def show_card(self, number: int, *, edit: bool = False) -> None:
        await self._tell(Card((await self._task(number)).id, edit))

    async def show_diff(self, number: int) -> None:
        task = await self._task(number)
        if not task.attempt.changed or task.cleaned:
            raise Problem(f"#{number}'s diff was removed by /clean." if task.cleaned else f"#{number} has no change.")
        await self._tell(Diff(number))

    async def show_status(self) -> None:
        await self._tell(Status())

    async def show_stats(self) -> None:
        await self._tell(Stats())


def _bounds(night: date, local: Local) -> tuple[datetime, datetime]:
    return at(night, _NOON, local.zone), at(night + timedelta(days=1), _NOON, local.zone)


def _add(results: Results, verdict: str | None, count: int, dollars: float, minutes: float) -> None:
    results.dollars += dollars
    results.minutes += minutes
    if verdict:
        results.verdicts[verdict] += count
