"""Frozen dataclasses to rows and back: one column for each field."""

import json
from dataclasses import dataclass, fields, replace
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, get_args

import aiosqlite
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Row = TypeVar("Row", bound="DataclassInstance")
Item = TypeVar("Item")


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def to_json(value: object) -> str:
    return json.dumps(to_jsonable_python(value))


def from_json(kind: type[Item], text: str) -> Item:
    key: Any = kind
    value: Item = _adapter(key).validate_python(json.loads(text))
    return value


def _bind(value: object) -> object:
    if isinstance(value, datetime):
        return value.timestamp()
    return value if value is None or isinstance(value, str | int | float) else to_json(value)


class Queries:
    def __init__(self, connection: aiosqlite.Connection) -> None:
        self._connection = connection

    async def query(self, sql: str, *values: object) -> list[aiosqlite.Row]:
        return list(await self._connection.execute_fetchall(sql, [_bind(value) for value in values]))

    async def scalar(self, sql: str, *values: object) -> Any:
        rows = await self.query(sql, *values)
        return rows[0][0] if rows else None


class Table(Queries, Generic[Row]):
    name: ClassVar[str]
    json_columns: ClassVar[tuple[str, ...]] = ()
    kind: type[Row]

    def _load(self, row: aiosqlite.Row) -> Row:
        values = dict(row)
        values.update({name: json.loads(values[name]) for name in self.json_columns if values[name] is not None})
        loaded: Row = _adapter(self.kind).validate_python(values)
        return loaded

    def _values(self, row: Row) -> dict[str, object]:
        return {field.name: getattr(row, field.name) for field in fields(row) if field.name != "id"}

    async def where(self, condition: str, *values: object) -> list[Row]:
        return [self._load(row) for row in await self.query(f"SELECT * FROM {self.name} WHERE {condition}", *values)]

    async def first(self, condition: str, *values: object) -> Row | None:
        return next(iter(await self.where(f"{condition} LIMIT 1", *values)), None)

    async def count(self, condition: str, *values: object) -> int:
        return int(await self.scalar(f"SELECT count(*) FROM {self.name} WHERE {condition}", *values))

    async def get(self, row_id: int) -> Row:
        (row,) = await self.where("id = ?", row_id)
        return row

    async def add(self, row: Row) -> Row:
        values = self._values(row)
        sql = f"INSERT INTO {self.name} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))}) RETURNING id"
        return replace(row, id=await self.scalar(sql, *values.values()))

    async def change(self, row_id: int, **values: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in values)
        await self.query(f"UPDATE {self.name} SET {assignments} WHERE id = ?", *values.values(), row_id)

    async def save(self, row: Row) -> None:
        await self.change(vars(row)["id"], **self._values(row))

    async def delete(self, row_id: int) -> None:
        await self.query(f"DELETE FROM {self.name} WHERE id = ?", row_id)


@dataclass(frozen=True)
class Queued(Generic[Item]):
    id: int
    item: Item
    urgent: bool


class Queue(Queries, Generic[Item]):
    """Items of a union of dataclasses, urgent ones first. Each stays until it is done."""

    name: ClassVar[str]
    union: ClassVar[object]

    async def put(self, item: Item, *, urgent: bool = False) -> None:
        sql = f"INSERT INTO {self.name} (kind, data, urgent) VALUES (?, ?, ?)"
        await self.query(sql, type(item).__name__, to_json(item), urgent)

    async def waiting(self, limit: int) -> list[Queued[Item]]:
        kinds = {kind.__name__: kind for kind in get_args(self.union)}
        rows = await self.query(f"SELECT * FROM {self.name} ORDER BY urgent DESC, id LIMIT ?", limit)
        return [Queued(row["id"], from_json(kinds[row["kind"]], row["data"]), bool(row["urgent"])) for row in rows]

    async def done(self, item_id: int) -> None:
        await self.query(f"DELETE FROM {self.name} WHERE id = ?", item_id)
