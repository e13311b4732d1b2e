"""A result that is made once and kept in a cache entry. One may hold 20,000 tests, so it is not read twice in a row."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import TypeAdapter

from supervisor.recipe import cache
from supervisor.system.home import Home
from supervisor.system.recent import Recent

T = TypeVar("T")


class ResultFile(Generic[T]):
    """Callers share a result, so none may change it."""

    def __init__(self, kind: type[T], name: str = "result.json", most_in_memory: int = 8) -> None:
        self._kind, self.name = TypeAdapter(kind), name
        self._recent: Recent[T] = Recent(most_in_memory)

    async def ensure(self, home: Home, entry: Path, make: Callable[[], Awaitable[T]], commit: str = "any") -> T:
        made: list[T] = []

        async def build(folder: Path) -> None:
            made.append(await make())
            await asyncio.to_thread(lambda: (folder / self.name).write_bytes(self._kind.dump_json(made[0])))

        def read() -> T:
            return self._kind.validate_python(made.pop()) if made else self._kind.validate_json(file.read_bytes())

        lease = await cache.ensure(home, entry, build, commit)
        file = lease.entry / self.name
        return await self._recent.get((file, file.stat().st_mtime_ns), lambda: asyncio.to_thread(read))

    async def recall(self, entry: Path) -> T | None:
        """None unless the entry is there and intact."""
        content = await asyncio.to_thread(cache.read, entry, self.name)
        return await asyncio.to_thread(self._kind.validate_json, content) if content else None
