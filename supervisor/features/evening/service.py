"""The evening's message, and what its buttons stand for."""

from dataclasses import dataclass
from datetime import datetime

from supervisor.engine.loading import load_world
from supervisor.engine.service import BaseService
from supervisor.features.evening import doubts, reading
from supervisor.features.evening.doubts import Doubt
from supervisor.system.errors import Problem


@dataclass(frozen=True)
class Tonight:
    tasks: int
    doubts: dict[tuple[int, int], Doubt]  # by their reading's number, and their place in it


class EveningService(BaseService):
    async def _doubts(self, number: int) -> list[Doubt]:
        found = await self._tx.tasks.find(-number)
        return doubts.read(found.attempt.plan) if found and found.source == reading.NAME else []

    async def tonight(self, reading_ids: tuple[int, ...]) -> Tonight:
        found = {(-each, place): doubt for each in reading_ids for place, doubt in enumerate(await self._doubts(-each))}
        return Tonight(len(reading.tonights(await load_world(self._runtime, self._tx))), found)

    async def doubt(self, number: int, place: int) -> Doubt:
        if not (found := (await self._doubts(number))[place : place + 1]):
            raise Problem("That button no longer works.")
        return found[0]

    async def _questions(self, number: int) -> list[tuple[datetime, str]]:
        notes = (note for note in await self._tx.notes.of(number) if note.author == "supervisor")
        return [(note.at, note.text) for note in notes if note.text.startswith(reading.ASKED)]

    async def pieces_split_off(self, number: int) -> list[int]:
        """Those that were made of this task after the evening asked about it, so that its answer is theirs too.

        A piece whose work has reached the owner is left alone, since a note would send it back.
        """
        if not (asked := await self._questions(number)) or await self._tx.proposals.last_for(number):
            return []
        task = await self._task(number)
        pieces = [
            each.id
            for each in await self._tx.tasks.open_in(task.project_id)
            if each.created_at == task.created_at and set(asked) & set(await self._questions(each.id))
        ]
        if number != min(pieces, default=0):  # the evening named the first, and a note to another is that one's alone
            return []
        return [each for each in sorted(pieces)[1:] if not await self._tx.proposals.last_for(each)]
