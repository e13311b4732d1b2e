"""One commit's files, read from the mirror a little at a time.

The loops that read hand the event loop back every few milliseconds. A thread would be slower: while it held the
interpreter's lock, every read from git's pipe would wait for it.
"""

import asyncio
import io
import os
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from supervisor.git.mirror import GITLINK, SYMLINK, Mirror
from supervisor.languages import files
from supervisor.languages.files import FileKind, is_machine_written, kind_of
from supervisor.scan import patterns

_LARGEST_FILE = 512 * 1024
_BATCH_BYTES = 4 * 1024**2
_BATCH_FILES = 2000
_TURN_SECONDS = 0.004

T = TypeVar("T")


async def paced(items: Iterable[T]) -> AsyncIterator[T]:
    """Yields `items`, and lets other tasks run whenever the caller has been busy for a while."""
    clock = asyncio.get_running_loop().time
    turn_ends = clock() + _TURN_SECONDS
    for item in items:
        yield item
        if clock() > turn_ends:
            await asyncio.sleep(0)
            turn_ends = clock() + _TURN_SECONDS


class TreeFile(NamedTuple):
    blob: str
    size: int


def _records(listing: bytes) -> Iterator[str]:
    start = 0
    while (end := listing.find(b"\0", start)) >= 0:
        yield os.fsdecode(listing[start:end])
        start = end + 1


@dataclass
class Tree:
    mirror: Mirror
    commit: str
    files: dict[str, TreeFile] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    links: set[str] = field(default_factory=set)  # symbolic links and submodules: anything may lie behind them
    by_name: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # files and folders
    _kinds: dict[str, FileKind] = field(default_factory=dict)
    _test_folders: frozenset[str] = frozenset()

    @classmethod
    async def load(cls, mirror: Mirror, commit: str) -> "Tree":
        tree = cls(mirror, commit)
        await asyncio.to_thread(tree._list, await mirror.git("ls-tree", "-rtlz", commit))
        await asyncio.to_thread(tree._classify, await tree.read_named(".gitattributes"))
        return tree

    def _list(self, listing: bytes) -> None:
        for record in _records(listing):
            self._add(record)
        self._test_folders = files.find_test_folders(self.files)

    def _classify(self, attributes: dict[str, str]) -> None:
        foreign = patterns.generated_or_vendored(attributes)
        for path in self.files:
            if (kind := kind_of(path, self._test_folders)) is not FileKind.OTHER and not foreign.cover(path):
                self._kinds[path] = kind

    def _add(self, record: str) -> None:
        facts, _, path = record.partition("\t")
        mode, object_type, blob, size = facts.split()
        self.by_name[path.rpartition("/")[2]].append(path)
        if mode in (SYMLINK, GITLINK):
            self.links.add(path)
        elif object_type == "tree":
            self.folders.add(path)
        else:
            self.files[path] = TreeFile(blob, int(size))

    def is_test(self, path: str) -> bool:
        return files.is_test(path, self._test_folders)

    def kind(self, path: str) -> FileKind:
        return self._kinds.get(path, FileKind.OTHER)

    def paths(self, *kinds: FileKind) -> list[str]:
        return [path for path, kind in self._kinds.items() if kind in kinds]

    def holds(self, path: str) -> bool:
        if path in self.files or path in self.folders or path in self.links or path == ".":
            return True
        return any(folder in self.links for folder in patterns.folders_of(path))

    def named(self, *names: str) -> list[str]:
        return [path for name in names for path in self.by_name.get(name, ())]

    async def read_named(self, *names: str) -> dict[str, str]:
        return {path: text async for path, text in self.read(self.named(*names))}

    async def read(self, paths: Iterable[str]) -> AsyncIterator[tuple[str, str]]:
        """The text of each of `paths` that is a text file of a size that a person might have written."""
        for batch in self._batches(paths):
            async for path, content in paced(zip(batch, await self._contents(batch), strict=True)):
                if b"\0" not in content:
                    yield path, content.decode(errors="replace")

    async def handwritten(self, paths: Iterable[str]) -> AsyncIterator[tuple[str, str]]:
        async for path, text in self.read(paths):
            if not is_machine_written(path, text):
                yield path, text

    def _batches(self, paths: Iterable[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        size = 0
        for path in paths:
            if (file := self.files.get(path)) and 0 < file.size <= _LARGEST_FILE:
                batch.append(path)
                size += file.size
            if size >= _BATCH_BYTES or len(batch) >= _BATCH_FILES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    async def _contents(self, paths: Sequence[str]) -> list[bytes]:
        # By object name: asked for by path, git would search the folders again for every file.
        request = "".join(f"{self.files[path].blob}\n" for path in paths).encode()
        stream = io.BytesIO(await self.mirror.git("cat-file", "--buffer", "--batch=%(objectsize)", stdin=request))
        return [stream.read(int(stream.readline()) + 1)[:-1] for _ in paths]
