"""Finds the edits in a reply: search/replace blocks, unified diffs and fenced code."""

import re
from collections import deque
from collections.abc import Iterator

from supervisor.lanes.local import diffs
from supervisor.lanes.local.model import Edit, Lines, Replacement, Rewrite, Swap, Unusable, filled, indent

_SEARCH = re.compile(r"\s*<{3,9} ?(?:SEARCH|ORIGINAL)>?\s*(.*)", re.IGNORECASE)
_DIVIDER = re.compile(r"\s*={3,9}\s*")
_REPLACE = re.compile(r"\s*>{3,9} ?(?:REPLACE|UPDATED)\b.*|>{7}\s*", re.IGNORECASE)
_FENCE = re.compile(r"\s*(`{3,}|~{3,})([^`]*)")
_PATH = r"[\w@+./\\\[\]()-]*(?:/[\w.-]+|\.[A-Za-z]\w*)"
_LABEL = re.compile(
    rf"(?://|\d\. )?[\s#*>`'\"-]*(?:(?:file(?: ?name)?|path)\W*?:[\s*`'\"]*)?"
    rf"({_PATH})(?::\d+)?[\s*`'\":]*(?:\(.*\)[*:]*)?",
    re.IGNORECASE,
)
_LONGEST_LABEL = 300


def parse(answer: str, paths: tuple[str, ...]) -> list[Edit]:
    """`paths` are the files on offer, whose names may be too odd to recognise by shape."""
    return list(_Parser(answer, paths).edits())


class _Parser:
    def __init__(self, answer: str, paths: tuple[str, ...]) -> None:
        self._rest = deque(answer.split("\n"))
        self._paths = paths
        self._name: str | None = None  # the last file named on a line of its own
        self._prose = [""]  # since the last edit
        self._in_fence = False  # around blocks, where the fence is only decoration

    def edits(self) -> Iterator[Edit]:
        while self._rest:
            if diffs.starts(self._rest):
                yield from diffs.hunks(diffs.take_unfenced(self._rest), self._name)
                continue
            line = self._rest.popleft()
            if search := _SEARCH.fullmatch(line):
                self._name = self._label(search[1]) or self._name
                yield self._block()
                self._prose = [""]
            elif _REPLACE.fullmatch(line):
                raise Unusable("a block has no SEARCH line")
            elif fence := _FENCE.fullmatch(line):
                yield from self._fence(fence[1], fence[2].strip(), indent(line))
                self._prose = [""]
            elif line.strip():
                self._name = self._label(line) or self._mentioned(line)
                self._prose.append(line)

    def _label(self, line: str) -> str | None:
        if (bare := line.strip(" \t#*`:")) in self._paths:
            return bare
        label = _LABEL.fullmatch(line.strip()) if len(line) < _LONGEST_LABEL else None
        return label[1] if label else None

    def _mentioned(self, prose: str) -> str | None:
        """The last name holds until prose speaks of another file."""
        others = (path for path in self._paths if path != self._name)
        return None if any(path.rpartition("/")[2] in prose for path in others) else self._name

    def _block(self) -> Replacement:
        body: list[str] = []
        while self._rest and not _SEARCH.fullmatch(self._rest[0]):
            if _REPLACE.fullmatch(line := self._rest.popleft()):
                return Replacement(self._name, (_divide(tuple(body)),))
            body.append(line)
        raise Unusable("a block does not end with its REPLACE line")

    def _fence(self, marker: str, info: str, margin: str) -> Iterator[Edit]:
        if self._in_fence:
            self._in_fence = False
            return
        length = self._length(marker, margin)
        body = tuple(line.removeprefix(margin) for line in list(self._rest)[:length])
        own_name = self._label(re.split(r"[\s:=]", info)[-1])
        self._name = own_name or self._name
        if any(map(_SEARCH.fullmatch, body)):
            self._in_fence = True
            return
        for _ in range(min(len(body) + 1, len(self._rest))):
            self._rest.popleft()
        if info.lower() in ("diff", "patch", "udiff") or diffs.starts(body):
            yield from diffs.hunks(body, self._name)
        elif any(map(_REPLACE.fullmatch, body)):
            raise Unusable("a block has no SEARCH line")
        elif length is None and filled(body):
            raise Unusable("a code fence is never closed")
        elif len(filled(body)) == 1 and (label := self._label(filled(body)[0])) in self._paths:
            self._name = label  # a fence around the name alone
        else:
            yield self._rewrite(own_name or self._label(self._prose[-1]), body)

    def _length(self, marker: str, margin: str) -> int | None:
        """How many lines come before this fence closes. Markdown inside it may open fences of its own."""
        depth = 0
        for count, line in enumerate(self._rest):
            fence = _FENCE.fullmatch(line)
            if fence and fence[1].startswith(marker) and len(indent(line)) <= len(margin):
                depth += 1 if fence[2].strip() else -1
                if depth < 0:
                    return count
        return None

    def _rewrite(self, name: str | None, body: Lines) -> Rewrite:
        heading = self._label(body[0]) if body else None
        if heading and any(path == heading or path.endswith(f"/{heading}") for path in self._paths):
            return Rewrite(name or heading, body, headed=True)
        return Rewrite(name, body, "\n".join(self._prose))


def _divide(body: Lines) -> Swap:
    dividers = [index for index, line in enumerate(body) if _DIVIDER.fullmatch(line)]
    # A heading's underline looks like the divider, unless it has another length.
    usual = [index for index in dividers if body[index].strip() == "======="]
    if len(usual or dividers) != 1:
        raise Unusable("a block needs exactly one ======= line")
    [at] = usual or dividers
    return Swap(body[:at], body[at + 1 :])
