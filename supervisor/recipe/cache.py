"""Cache entries on disk: each appears whole or not at all, is rebuilt if it is damaged, and is kept while in use."""

import asyncio
import contextlib
import hashlib
import json
import logging
import os
import stat
import time
import weakref
from collections.abc import Awaitable, Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from guards.sandbox import Mount
from supervisor.system.home import Home

_log = logging.getLogger(__name__)
_CHECKSUM = "checksum"
_SERVED = "served"  # holds an empty file for each commit that the entry was used for
_SLOW_WALK_SECONDS = 0.25
_REST_PER_WALK = 20


@dataclass(frozen=True)
class Lease:
    """An entry is in use, and is not freed, for as long as anything refers to its lease."""

    entry: Path
    building: asyncio.Lock = field(default_factory=asyncio.Lock, compare=False, repr=False)


@dataclass(frozen=True)
class LeasedMount(Mount):
    """Keeps the entry for as long as anyone holds a mount of it."""

    lease: Lease | None = None


_leases: weakref.WeakValueDictionary[Path, Lease] = weakref.WeakValueDictionary()
_next_walk: dict[Path, float] = {}


def key(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:24]


def _walk(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    folders = [folder]
    while folders:
        with contextlib.suppress(PermissionError), os.scandir(folders.pop()) as children:
            for child in children:
                found = child.stat(follow_symlinks=False)
                yield child.path[len(folder) + 1 :], found
                if stat.S_ISDIR(found.st_mode):
                    folders.append(child.path)


def _records_checksum(entry: Path) -> str:
    """Of the contents of our own records, which are the files at the top."""
    records = sorted(path for path in entry.iterdir() if path.is_file() and path.name != _CHECKSUM)
    return key(*((path.name, hashlib.sha256(path.read_bytes()).hexdigest()) for path in records))


def _files_checksum(entry: Path) -> str:
    """Of every name, and of each file's size and time."""
    facts = [
        f"{path} {found.st_size} {found.st_mtime_ns}" if stat.S_ISREG(found.st_mode) else path
        for path, found in _walk(str(entry))
        if path != _CHECKSUM and not path.startswith(f"{_SERVED}/")
    ]
    return key(*sorted(facts))


def _is_intact(entry: Path) -> bool:
    try:
        records, files = (entry / _CHECKSUM).read_text().split()
        if records != _records_checksum(entry):
            return False
        if (began := time.monotonic()) < _next_walk.get(entry, 0):
            return True
        intact = files == _files_checksum(entry)
    except (OSError, ValueError):
        return False
    # A large node_modules takes a second to walk, and a scan may ask for it many times in a row.
    if intact and (took := time.monotonic() - began) > _SLOW_WALK_SECONDS:
        _next_walk[entry] = began + _REST_PER_WALK * took
    return intact


def _seal(folder: Path) -> None:
    (folder / _SERVED).mkdir()
    (folder / _CHECKSUM).write_text(f"{_records_checksum(folder)} {_files_checksum(folder)}")


def read(entry: Path, record: str) -> bytes | None:
    """One of an entry's own records, if the entry is there and intact."""
    with contextlib.suppress(OSError):  # it was freed meanwhile
        return (entry / record).read_bytes() if _is_intact(entry) else None
    return None


def hold(entry: Path) -> Lease:
    """For an entry that its user fills and changes, such as a package manager's cache."""
    entry.mkdir(parents=True, exist_ok=True)
    os.utime(entry)
    return lease_of(entry)


def lease_of(entry: Path) -> Lease:
    return _leases.setdefault(entry, Lease(entry))


def in_use(entry: Path) -> bool:
    return entry in _leases


async def ensure(home: Home, entry: Path, build: Callable[[Path], Awaitable[None]], commit: str = "any") -> Lease:
    """Has `build` fill an empty folder that becomes `entry`, unless that is there and intact. It is for `commit`."""
    lease = lease_of(entry)
    async with lease.building:
        if not await asyncio.to_thread(_is_intact, entry):
            folder = home.scratch()
            try:
                await build(folder)
                await asyncio.to_thread(_seal, folder)
                _publish(home, folder, entry)
            finally:
                home.discard(folder)
        (entry / _SERVED).mkdir(exist_ok=True)
        (entry / _SERVED / commit).touch()
        os.utime(entry)
    return lease


def _publish(home: Home, folder: Path, entry: Path) -> None:
    if os.path.lexists(entry):
        _log.warning("The cache entry %s was damaged, and has been rebuilt", entry)
        home.discard(entry)
    if not entry.parent.is_dir():
        home.discard(entry.parent)
    entry.parent.mkdir(exist_ok=True)
    folder.rename(entry)


def last_used(entry: Path) -> float:
    return entry.lstat().st_mtime


def unneeded(folder: Path, commits: Collection[str], keep: int, unused_since: float) -> list[Path]:
    """The entries in one project's `folder` that can go.

    These stay: any in use, the latest for each of `commits`, and the `keep` latest if used after `unused_since`.
    """
    entries = sorted(folder.glob("*"), key=last_used, reverse=True)
    kept = {entry for entry in entries[:keep] if last_used(entry) > unused_since}
    for commit in commits if len(kept) < len(entries) else ():
        kept.update([entry for entry in entries if os.path.exists(entry / _SERVED / commit)][:1])
    return [entry for entry in entries if entry not in kept and not in_use(entry)]


def size(entry: Path) -> int:
    with contextlib.suppress(OSError):  # it was freed meanwhile
        return sum(found.st_size for _, found in _walk(str(entry)))
    return 0
