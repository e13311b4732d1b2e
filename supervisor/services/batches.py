"""The batch of a brief: seeing it, choosing its members, and the one press that approves them."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from supervisor.engine import batches
from supervisor.engine.service import BaseService
from supervisor.model.batch import Batch, Exclusion, KeptOut
from supervisor.model.task import Asking, Proposal, Task
from supervisor.services.answers import AnswersService, StaleError
from supervisor.system.errors import Problem

_CLOCKS_MAY_DIFFER = timedelta(minutes=1)


class BatchesService(BaseService):
    async def _of_shift(self, shift_id: int, name: str = "") -> list[Batch]:
        project = await self._project(name) if name else None
        found = await batches.of_shift(self._runtime, self._tx, shift_id)
        return [batch for batch in found if project is None or batch.project.id == project.id]

    async def _last_shift(self) -> int:
        if (shift := await self._tx.shifts.last_closed()) is None:
            raise Problem("There is no batch yet: a brief lists it. /now works through the queue and sends one.")
        return shift.id

    async def of_brief(self, shift_id: int = 0, name: str = "") -> list[Batch]:
        """For sending, so the members count as shown. With no shift, those of the last brief."""
        found = await self._of_shift(shift_id or await self._last_shift(), name)
        for task in (task for batch in found for task in batch.members):
            await self._tx.proposals.mark_shown(task.id)
        return found

    async def of_last_brief(self) -> list[Batch]:
        shift = await self._tx.shifts.last_closed()
        return await self._of_shift(shift.id) if shift else []

    async def of_task(self, task: Task) -> Batch | None:
        """Its project's batch in the last brief."""
        return next((batch for batch in await self.of_last_brief() if batch.project.id == task.project_id), None)

    async def approve(self, name: str, shift_id: int, said_at: datetime) -> list[Task]:
        """`shift_id` is that of the pressed brief. A typed command means the last that the owner could have seen."""
        if not shift_id:
            shift = await self._tx.shifts.last_closed_by(said_at + _CLOCKS_MAY_DIFFER)
            if shift is None:
                await self._last_shift()
                raise Problem("You sent that before the first brief, so nothing was approved. /batch shows its batch.")
            shift_id = shift.id
        answers, approved = AnswersService(self._runtime, self._tx), []
        for task in (task for batch in await self._of_shift(shift_id, name) for task in batch.members):
            if (proposal := await self._tx.proposals.open_for(task.id)) and proposal.shown:
                await answers.approve(task.id, proposal.id)
                approved.append(task)
        return approved

    async def retries(self, task_ids: Sequence[int]) -> list[int]:
        """The open proposals to retry these tasks' landing. For sending, so they count as shown."""
        proposals = [await self._tx.proposals.open_for(number) for number in task_ids]
        found = [each for each in proposals if each and each.subject.asking is Asking.RETRY]
        for proposal in found:
            await self._tx.proposals.mark_shown(proposal.task_id)
        return [proposal.id for proposal in found]

    async def retry(self, first: int, last: int) -> list[Task]:
        """Only what the owner has approved once already."""
        proposals = (each for each in (await self._tx.proposals.open()).values() if first <= each.id <= last)
        retried = [each for each in proposals if each.subject.asking is Asking.RETRY]
        for proposal in retried:
            await AnswersService(self._runtime, self._tx).approve(proposal.task_id, proposal.id)
        return [await self._task(proposal.task_id) for proposal in retried]

    async def _offered(self, number: int) -> tuple[Task, Proposal]:
        task, proposal = await self._task(number), await self._tx.proposals.open_for(number)
        if task.ended_at or not proposal or proposal.subject.asking not in (Asking.CHANGE, Asking.RETRY):
            raise StaleError(number, f"#{number} has no change that waits for your approval.")
        return task, proposal

    async def _kept_out(self, task: Task) -> KeptOut | None:
        batch = await self.of_task(task)
        if not batch or all(each.id != task.id for each in (*batch.members, *(out.task for out in batch.kept_out))):
            return KeptOut(task, Exclusion.APART)
        return next((each for each in batch.kept_out if each.task.id == task.id), None)

    async def add(self, number: int) -> KeptOut | None:
        """Returns what still keeps it out, if anything does."""
        task, proposal = await self._offered(number)
        shift = await self._tx.shifts.get(await self._last_shift())
        if not proposal.shown:
            raise StaleError(number, f"You have not seen #{number} yet. Here it is.")
        await self._tx.proposals.change(proposal.id, batched=True)
        await self._tx.shifts.change(shift.id, listed=tuple(dict.fromkeys((*shift.listed, proposal.id))))
        if kept_out := await self._kept_out(task):  # or it would slip in unannounced once that is over
            await self._tx.proposals.change(proposal.id, batched=proposal.batched)
            await self._tx.shifts.change(shift.id, listed=shift.listed)
        return kept_out

    async def drop(self, number: int) -> None:
        """Its card stays open, and no later brief's batch takes this version of it."""
        _, proposal = await self._offered(number)
        await self._last_shift()
        await self._tx.proposals.change(proposal.id, batched=False)
