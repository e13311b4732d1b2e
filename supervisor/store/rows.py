"""Frozen dataclasses to rows and back: one column for each field."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import aiosqlite
from pydantic import ValidationError

from supervisor.model.events import Notice
from supervisor.store.format import CODEC
from supervisor.system.errors import Problem

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_ROWS_RECALLED, _LARGEST_RECALLED = 600, 16_000  # enough for a full queue; characters

Row = TypeVar("Row", bound="DataclassInstance")
Item = TypeVar("Item")


def _bind(value: object) -> object:
    if isinstance(value, datetime):
        return value.timestamp()
    return value if value is None or isinstance(value, str | int | float) else CODEC.dumps(value)


class Queries:
    """SQL stays inside the store: each subclass offers its queries by name."""

    def __init__(self, connection: aiosqlite.Connection) -> None:
        self._connection = connection

    async def _query(self, sql: str, *values: object) -> list[aiosqlite.Row]:
        return list(await self._connection.execute_fetchall(sql, [_bind(value) for value in values]))

    async def _scalar(self, sql: str, *values: object) -> Any:
        rows = await self._query(sql, *values)
        return rows[0][0] if rows else None


class SetAside(Queries):
    """Copies of the rows that could not be used."""

    count = 0  # since the database was opened

    async def keep(self, table: str, row: aiosqlite.Row, cause: str, told: str) -> None:
        """The caller resets or deletes the row itself, and `told` tells the owner which."""
        self.count += 1
        await self._query("INSERT INTO set_aside (origin, data, cause) VALUES (?, ?, ?)", table, dict(row), cause)
        notice = Notice(f"{told} A copy is in the database's table set_aside.")
        if not await self._scalar("SELECT 1 FROM outbox WHERE data = ?", notice):
            await self._query("INSERT INTO outbox (kind, data, urgent) VALUES ('Notice', ?, 0)", notice)


class Reader(Queries):
    """Queries whose rows are parsed, and so may turn out to be unreadable."""

    def __init__(self, connection: aiosqlite.Connection, set_aside: SetAside) -> None:
        super().__init__(connection)
        self._set_aside = set_aside


def faulty_keys(kind: type, invalid: ValidationError) -> set[str]:
    """Their stored names."""
    return {CODEC.names[kind][str(error["loc"][0])] for error in invalid.errors() if error["loc"]}


def parsed(text: str | None) -> object:
    """Text that is not JSON is left for the validation to refuse."""
    try:
        return text and json.loads(text)
    except ValueError:
        return text


class Table(Reader, Generic[Row]):
    name: ClassVar[str]
    json_columns: ClassVar[tuple[str, ...]] = ()
    blanks: ClassVar[Mapping[str, object]] = {}  # what each of these columns is reset to, if it cannot be read
    kind: type[Row]

    def __init__(self, connection: aiosqlite.Connection, set_aside: SetAside) -> None:
        super().__init__(connection, set_aside)
        self._recall = lru_cache(_ROWS_RECALLED)(self._decode)

    def _select(self) -> str:
        return f"SELECT * FROM {self.name}"

    def _decode(self, row: aiosqlite.Row) -> Row:
        return CODEC.decode(self.kind, self._parse(row))

    def _read(self, row: aiosqlite.Row) -> Row:
        """Each plan reads every open task, and few have changed. Rows are equal only if all their columns are."""
        is_small = sum(len(value) for value in row if isinstance(value, str)) <= _LARGEST_RECALLED
        return self._recall(row) if is_small else self._decode(row)

    def _parse(self, row: aiosqlite.Row) -> dict[str, object]:
        return dict(row) | {name: parsed(row[name]) for name in self.json_columns}

    def _values(self, row: Row) -> dict[str, object]:
        return {field.name: getattr(row, field.name) for field in fields(row) if field.name != "id"}

    async def _where(self, condition: str, *values: object) -> list[Row]:
        """A row that cannot be read is set aside, and the query is run again."""
        loaded, mended = [], False
        for row in await self._query(f"{self._select()} WHERE {condition}", *values):
            try:
                loaded.append(self._read(row))
            except ValidationError as invalid:
                columns, mended = faulty_keys(self.kind, invalid), True
                await self._set_aside.keep(self.name, row, str(invalid), await self._mend(row, columns))
        return await self._where(condition, *values) if mended else loaded

    async def _mend(self, row: aiosqlite.Row, columns: set[str]) -> str:
        """Resets these columns, or else deletes the row. Returns what to tell the owner."""
        if columns <= self.blanks.keys():
            await self._reset(row, columns)
            return f"Part of a record in {self.name} could not be read ({', '.join(sorted(columns))}), so I reset it."
        await self.delete(row["id"])
        return f"A record in {self.name} could not be read, so I go on without it."

    async def _reset(self, row: aiosqlite.Row, columns: set[str]) -> None:
        """A column with no blank of its own is a number."""
        await self._update(row["id"], {column: self.blanks.get(column, 0) for column in columns})

    async def _columns(self, row_id: int, values: Mapping[str, object]) -> dict[str, object]:
        """The values of these fields, by the column that stores each."""
        return {CODEC.names[self.kind][field]: value for field, value in values.items()}

    async def _update(self, row_id: int, columns: Mapping[str, object]) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        await self._query(f"UPDATE {self.name} SET {assignments} WHERE id = ?", *columns.values(), row_id)

    async def _first(self, condition: str, *values: object) -> Row | None:
        return next(iter(await self._where(f"{condition} LIMIT 1", *values)), None)

    async def _count(self, condition: str, *values: object) -> int:
        return int(await self._scalar(f"SELECT count(*) FROM {self.name} WHERE {condition}", *values))

    async def get(self, row_id: int) -> Row:
        if (row := await self.find(row_id)) is None:
            raise Problem(f"Record {row_id} of {self.name} is missing from the database.")
        return row

    async def add(self, row: Row) -> Row:
        values = await self._columns(0, self._values(row))
        sql = f"INSERT INTO {self.name} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))}) RETURNING id"
        return replace(row, id=await self._scalar(sql, *values.values()))

    async def change(self, row_id: int, **values: object) -> None:
        await self._update(row_id, await self._columns(row_id, values))

    async def save(self, row: Row) -> None:
        await self.change(vars(row)["id"], **self._values(row))

    async def delete(self, row_id: int) -> None:
        await self._query(f"DELETE FROM {self.name} WHERE id = ?", row_id)

    async def find(self, row_id: int) -> Row | None:
        return await self._first("id = ?", row_id)


@dataclass(frozen=True)
class Queued(Generic[Item]):
    id: int
    item: Item
    urgent: bool


class Queue(Reader, Generic[Item]):
    """Items of a union of dataclasses, urgent ones first. Each stays until it is done."""

    name: ClassVar[str]
    kinds: ClassVar[Mapping[str, type]]  # by stored name
    unreadable: ClassVar[str]  # what the owner is told of such an item

    async def put(self, item: Item, *, urgent: bool = False) -> None:
        sql = f"INSERT INTO {self.name} (kind, data, urgent) VALUES (?, ?, ?)"
        name = next(name for name, kind in self.kinds.items() if kind is type(item))
        await self._query(sql, name, item, urgent)

    async def waiting(self, limit: int) -> list[Queued[Item]]:
        while True:
            queued: list[Queued[Item]] = []
            for row in (
                rows := await self._query(f"SELECT * FROM {self.name} ORDER BY urgent DESC, id LIMIT ?", limit)
            ):
                try:
                    queued.append(
                        Queued(row["id"], CODEC.loads(self.kinds[row["kind"]], row["data"]), bool(row["urgent"]))
                    )
                except (KeyError, ValueError) as error:
                    await self.done(row["id"])
                    await self._set_aside.keep(self.name, row, repr(error), self.unreadable)
            if len(queued) == len(rows):
                return queued

    async def done(self, item_id: int) -> None:
        await self._query(f"DELETE FROM {self.name} WHERE id = ?", item_id)
