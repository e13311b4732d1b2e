"""Reads unified diffs as small models write them. Line counts are ignored, for they are usually wrong."""

import re
from collections import deque
from collections.abc import Iterator, Sequence

from supervisor.lanes.local.model import Lines, Replacement, Swap, Unusable

_NO_FILE = "/dev/null"
_GIT_HEADERS = ("diff --git ", "index ", "new file mode ", "\\ No newline", "*** Begin Patch", "*** End ")
_REMOVES_OR_MOVES = ("deleted file mode ", "rename from ", "*** Delete File:", "*** Move to:", f"+++ {_NO_FILE}")
_FILE_HEADER = re.compile(r"\*\*\* (?:Update|Add) File: *(.+)")
_START = re.compile(r"@@ *-(\d{1,9})")
_SENTENCE = re.compile(r"[*#]* ?[A-Z][a-z']*[ :,]")


def starts(lines: Sequence[str]) -> bool:
    return bool(lines) and (lines[0].startswith(("diff --git ", "@@", "*** Begin Patch")) or _names_files(lines, 0))


def take_unfenced(rest: deque[str]) -> Lines:
    """Removes a diff from the front of `rest`. With no fence, it ends where prose resumes."""
    taken = [rest.popleft()]
    while rest and not rest[0].startswith("```") and not (not taken[-1].strip() and _SENTENCE.match(rest[0])):
        taken.append(rest.popleft())
    while len(taken) > 1 and not taken[-1].startswith(("+", "-", " ")):
        taken.pop()
    return tuple(taken)


def hunks(lines: Lines, name: str | None) -> Iterator[Replacement]:
    body: list[str] = []
    start = None
    for index, line in enumerate(lines):
        if line.startswith(_REMOVES_OR_MOVES):
            raise Unusable("it deletes or renames a file, which is not allowed")
        header = _FILE_HEADER.match(line)
        is_new_name = index > 0 and _names_files(lines, index - 1)
        if header or is_new_name or line.startswith("@@"):
            yield from _hunk(name, body, start)
            body, start = [], int(number[1]) if (number := _START.match(line)) else None
            if header or is_new_name:
                name = (header[1] if header else line[4:]).partition("\t")[0].strip(' "')
        elif not (line.startswith(_GIT_HEADERS) or _names_files(lines, index)):
            body.append(line)
    yield from _hunk(name, body, start)


def _names_files(lines: Sequence[str], index: int) -> bool:
    return index + 1 < len(lines) and lines[index].startswith("--- ") and lines[index + 1].startswith("+++ ")


def _hunk(name: str | None, body: list[str], start: int | None) -> Iterator[Replacement]:
    while body and not body[-1]:
        body.pop()
    if any(line.startswith(("+", "-")) for line in body):
        # The space before an unchanged line is often left out.
        yield Replacement(name, (_swap(body, margin=" "), _swap(body, margin="")), start)


def _swap(body: list[str], margin: str) -> Swap:
    def side(own: str, other: str) -> Lines:
        kept = (line for line in body if not line.startswith(other))
        return tuple(line[1:] if line.startswith(own) else line.removeprefix(margin) for line in kept)

    return Swap(side("-", "+"), side("+", "-"))
