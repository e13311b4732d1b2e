"""One connection, one transaction at a time. No transaction spans other I/O."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import aiosqlite

from supervisor.store import tables
from supervisor.store.rows import Queries


class Transaction(Queries):
    def __init__(self, connection: aiosqlite.Connection) -> None:
        super().__init__(connection)
        self.preferences = tables.PreferencesRow(connection)
        self.projects = tables.Projects(connection)
        self.teams = tables.Teams(connection)
        self.feedback = tables.Feedback(connection)
        self.shared = tables.SharedNotes(connection)
        self.faults = tables.Faults(connection)
        self.samples = tables.Samples(connection)
        self.tasks = tables.Tasks(connection)
        self.proposals = tables.Proposals(connection)
        self.notes = tables.Notes(connection)
        self.standing = tables.StandingTasks(connection)
        self.shifts = tables.Shifts(connection)
        self.rounds = tables.Rounds(connection)
        self.calls = tables.Calls(connection)
        self.lanes = tables.Lanes(connection)
        self.polls = tables.Polls(connection)
        self.errands = tables.Errands(connection)
        self.outbox = tables.Outbox(connection)
        self.updates = tables.Updates(connection)
        self.cards = tables.Cards(connection)

    @asynccontextmanager
    async def savepoint(self) -> AsyncIterator[None]:
        """On an error, undoes only what was done inside."""
        await self.query("SAVEPOINT part")
        try:
            yield
        except Exception:
            await self.query("ROLLBACK TO part")
            raise


class Store:
    def __init__(self, connection: aiosqlite.Connection) -> None:
        self._connection = connection
        self._transaction = Transaction(connection)
        self._lock = asyncio.Lock()
        self._listeners: list[asyncio.Event] = []

    def listen(self) -> asyncio.Event:
        """An event that is set now, and after each commit that changed something."""
        self._listeners.append(changed := asyncio.Event())
        changed.set()
        return changed

    @asynccontextmanager
    async def transaction(self, *, quiet: bool = False) -> AsyncIterator[Transaction]:
        """A `quiet` one wakes no listener: it is for records that no decision depends on."""
        async with self._lock:
            before = self._connection.total_changes
            try:
                # Inside the try: a cancelled BEGIN still runs.
                await self._transaction.query("BEGIN IMMEDIATE")
                yield self._transaction
                await self._connection.commit()
            except BaseException:
                await asyncio.shield(self._connection.rollback())
                raise
            if not quiet and self._connection.total_changes != before:
                for listener in self._listeners:
                    listener.set()


@asynccontextmanager
async def open_store(path: Path) -> AsyncIterator[Store]:
    async with aiosqlite.connect(path, isolation_level=None) as connection:
        connection.row_factory = aiosqlite.Row
        await connection.executescript("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;")
        yield Store(connection)
