"""Reading briefs, and the cards that follow them."""

from supervisor.decide import schedule
from supervisor.engine import cards
from supervisor.engine.service import BaseService
from supervisor.model.events import BriefReady
from supervisor.services.batches import BatchesService
from supervisor.services.pushing import PushingService
from supervisor.services.reports import ReportsService
from supervisor.services.views import BriefView, TaskView
from supervisor.system.errors import Problem


class BriefsService(BaseService):
    async def mark_read(self) -> bool:
        """True if that ended a pause."""
        chosen = await self._tx.preferences.get()
        paused = bool(chosen.armed_at) and await self._tx.shifts.unread() >= schedule.UNREAD_TO_PAUSE
        await self._tx.shifts.mark_read()
        if paused:  # the nights of the pause were not missed
            await self._tx.preferences.change(armed_at=self._runtime.now())
        return paused

    async def repeat_brief(self) -> None:
        """The latest brief, then every card that still needs an answer."""
        if shift := await self._tx.shifts.last_closed():
            await self._tell(BriefReady(shift.id))
        await self._tx.tasks.ask_again()
        if not await cards.send_due(self._runtime, self._tx) and not shift:
            running = await self._tx.shifts.open()
            how = "The shift that is running ends in one." if running else "/now works through the queue and sends one."
            raise Problem(f"There is no brief yet. {how}")

    async def view(self, shift_id: int) -> BriefView:
        """For sending, so the members of its batches count as shown."""
        shift, tx = await self._tx.shifts.get(shift_id), self._tx
        found = await BatchesService(self._runtime, tx).of_brief(shift_id)
        tasks = [await tx.tasks.find(number) for number in (shift.brief.tasks if shift.brief else ())]
        tasks += [task for batch in found for task in batch.members]  # the press takes none that has no line
        listed = {task.id: task for task in tasks if task}.values()
        projects = {each: await tx.projects.get(each) for each in {task.project_id for task in listed}}
        proposals = await tx.proposals.open()
        return BriefView(
            shift=shift,
            local=await ReportsService(self._runtime, tx).local(),
            tasks=tuple(
                TaskView(task=task, project=projects[task.project_id], proposal=proposals.get(task.id))
                for task in listed
            ),
            batches=tuple(found),
            pushable=await PushingService(self._runtime, tx).pushable(each.project for each in found if each.members),
            doubts=cards.doubts(found),
            names_projects=len({*projects, *(each.id for each in await tx.projects.owners())}) > 1,
        )

    async def one_by_one(self, shift_id: int) -> int:
        """With no shift, that of the last brief. Returns how many cards follow."""
        shift = await (self._tx.shifts.find(shift_id) if shift_id else self._tx.shifts.last_closed())
        return await cards.send_one_by_one(self._runtime, self._tx, shift.id) if shift else 0

    async def more_cards(self) -> int:
        return await cards.send_due(self._runtime, self._tx)
