"""Load, plan, apply. It runs whenever something changes, and on a tick for what only time changes."""

import asyncio
import logging
from collections.abc import Coroutine
from functools import partial
from typing import Any

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from supervisor import machine
from supervisor.decide.plan import plan
from supervisor.decide.world import (
    Attend,
    CloseShift,
    Inspect,
    Job,
    OpenShift,
    Poll,
    RunBaseline,
    RunErrand,
    StartRound,
    StopRound,
)
from supervisor.errors import describe
from supervisor.runtime import Runtime
from supervisor.work import errands, projects, rounds, shifts
from supervisor.work.loading import load_world, with_feeds

_log = logging.getLogger(__name__)
TICK_SECONDS = 5
_PAUSE_AFTER_FAILURE = 10

Doing = Coroutine[Any, Any, None]


class Loop:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._changed = runtime.store.listen()
        self._running_rounds: dict[int, asyncio.Task[None]] = {}  # those that a stop would cancel
        self._inhibitor: asyncio.Task[None] | None = None
        self._sweeper: asyncio.Task[None] | None = None
        self._watcher: asyncio.Task[None] | None = None

    async def tick(self) -> None:
        self._changed.set()

    async def run(self) -> None:
        scheduler = AsyncIOScheduler(timezone="UTC")
        scheduler.add_job(self.tick, "interval", seconds=TICK_SECONDS, misfire_grace_time=None)
        scheduler.start()
        try:
            while await self._changed.wait():
                self._changed.clear()
                try:
                    await self._turn()
                except Exception:  # a full disk, most likely; the next tick tries again
                    _log.exception("Could not plan")
        finally:
            scheduler.shutdown(wait=False)
            await self._shut_down()

    async def _turn(self) -> None:
        runtime, started, stopped = self._runtime, [], []
        async with runtime.store.transaction() as tx:
            world, now = await with_feeds(runtime, tx, await load_world(runtime, tx)), runtime.now()
            planned = plan(world, now)
            for action in planned.actions:
                match action:
                    case OpenShift(shift):
                        await shifts.open_shift(tx, world, shift, now)
                    case CloseShift(shift):
                        await shifts.close_shift(runtime, tx, world, shift, planned.reasons)
                    case StartRound(round):
                        started.append((await tx.rounds.add(round)).id)
                    case StopRound(round_id) if round_id in self._running_rounds:
                        await tx.rounds.change(round_id, stopping=True)
                        stopped.append(round_id)
        # Only now that the intent is committed may anything happen.
        for round_id in started:
            self._running_rounds[round_id] = self._start(Attend(round_id), rounds.run(runtime, round_id))
        for round_id in stopped:
            if running := self._running_rounds.pop(round_id, None):
                running.cancel()
        resumable = {round.id for round in world.rounds if round.worker and not round.stopping}
        for job in planned.actions:
            if isinstance(job, Job):
                task = self._start(job, self._do(job))
                if isinstance(job, Attend) and job.round_id in resumable:
                    self._running_rounds[job.round_id] = task
        self._keep_house(planned.awake)

    async def _do(self, job: Job) -> None:
        runtime = self._runtime
        match job:
            case Inspect(project_id):
                await projects.inspect(runtime, project_id)
            case RunBaseline(project_id):
                await projects.run_baseline(runtime, project_id)
            case RunErrand():
                await errands.run(runtime, job)
            case Attend(round_id):
                await rounds.recover(runtime, round_id)
            case Poll(source, key):
                try:
                    await runtime.sources[source].poll(runtime, key)
                except Exception as error:  # it is asked again when it is next due
                    _log.warning("%s: %s", job, describe(error))
                async with runtime.store.transaction() as tx:
                    await tx.polls.record(source, key, runtime.now())

    def _start(self, job: Job, doing: Doing) -> asyncio.Task[None]:
        task = self._runtime.jobs[job] = asyncio.create_task(doing)
        task.add_done_callback(partial(self._ended, job))
        return task

    def _ended(self, job: Job, task: asyncio.Task[None]) -> None:
        if isinstance(job, Attend):
            self._running_rounds.pop(job.round_id, None)
        if not task.cancelled() and (error := task.exception()):
            _log.error("%s failed", job, exc_info=error)
            # The job stays busy for a while, so that a lasting fault is not retried in a spin.
            self._start(job, asyncio.sleep(_PAUSE_AFTER_FAILURE))
        else:
            del self._runtime.jobs[job]
            self._changed.set()

    def _keep_house(self, awake: bool) -> None:
        if awake and not self._inhibitor:
            self._inhibitor = asyncio.create_task(machine.stay_awake())
        elif self._inhibitor and not awake:
            self._inhibitor.cancel()
            self._inhibitor = None
        if (fleet := self._runtime.fleet) and (not self._watcher or self._watcher.done()):
            self._watcher = asyncio.create_task(fleet.watch(self.tick))
        if not self._sweeper or self._sweeper.done():
            self._sweeper = asyncio.create_task(self._runtime.site.home.empty_trash())

    async def _shut_down(self) -> None:
        """Open rounds count as stopped, not lost, and the next start saves what they left. Workers carry on."""
        tasks = [*self._runtime.jobs.values(), *filter(None, (self._inhibitor, self._sweeper, self._watcher))]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        async with self._runtime.store.transaction() as tx:
            await tx.query("UPDATE rounds SET stopping = 1 WHERE ended_at IS NULL AND worker = ''")
