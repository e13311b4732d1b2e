"""Cache entries on disk: each is built once, and appears whole or not at all."""

import asyncio
import hashlib
import json
import os
import weakref
from collections.abc import Awaitable, Callable
from pathlib import Path

from supervisor.home import Home

_building: weakref.WeakValueDictionary[Path, asyncio.Lock] = weakref.WeakValueDictionary()


def key(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:24]


async def ensure(home: Home, entry: Path, build: Callable[[Path], Awaitable[None]]) -> None:
    """Has `build` fill an empty folder that becomes `entry`, unless that is there already."""
    async with _building.setdefault(entry, asyncio.Lock()):
        if not entry.exists():
            folder = home.scratch()
            try:
                await build(folder)
                entry.parent.mkdir(exist_ok=True)
                _publish(folder, entry)
            finally:
                home.discard(folder)
        os.utime(entry)  # entries are pruned by age


def _publish(folder: Path, entry: Path) -> None:
    try:
        folder.rename(entry)
    except OSError:
        if not entry.exists():  # else another process was quicker
            raise
