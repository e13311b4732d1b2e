"""Reads what linters, type checkers and compilers print."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from guards.sandbox import WORKSPACE
from supervisor.languages.probing import COLOURS

_LONGEST_LINE = 1000
_PATH = r"(?P<path>[^\s:(][^:\n]*?\.\w+)"
_LINE = r"(?P<line>\d{1,9})"
# Most tools, tsc, pyright and biome: the place and then the message.
_ON_ONE_LINE = re.compile(rf"\s*(?:vet: )?{_PATH}(?::|\(){_LINE}(?:[:,]\d+)*\)?(?::| -)? +(?P<message>\S.*)")
# Ruff, oxlint and some compilers: the message, and the place below it.
_ARROW = re.compile(rf"\s*(?:--> |[,╭][-─]\[){_PATH}:{_LINE}:\d+\]?")
# ESLint: a file's name, and its messages below it.
_HEADING = re.compile(_PATH)
_UNDER_HEADING = re.compile(rf"\s+{_LINE}:\d+ +(?P<message>(?:error|warning) .*)")
_ASIDE = re.compile(r"(?:note|help|info|information|hint)\b")
_ORNAMENT = re.compile(r"^(?:[x×] |error:? +)|\[\*\] |\s+FIXABLE\b|\s*━+")


@dataclass(frozen=True)
class Diagnostic:
    path: str
    line: int
    message: str

    @property
    def is_warning(self) -> bool:
        return self.message.startswith(("warning", "! ", "⚠"))


def _diagnostic(path: str, line: str, message: str) -> Iterator[Diagnostic]:
    message = " ".join(_ORNAMENT.sub("", message.strip()).split())
    if message and not _ASIDE.match(message):
        yield Diagnostic(path.removeprefix(f"{WORKSPACE}/").removeprefix("./"), int(line), message)


def diagnostics(output: str) -> Iterator[Diagnostic]:
    previous = heading = ""
    for line in COLOURS.sub("", output).split("\n"):
        line = line[:_LONGEST_LINE].rstrip()
        if found := _ARROW.fullmatch(line):
            yield from _diagnostic(found["path"], found["line"], previous)
        elif heading and (found := _UNDER_HEADING.fullmatch(line)):
            yield from _diagnostic(heading, found["line"], found["message"])
        elif found := _ON_ONE_LINE.fullmatch(line):
            yield from _diagnostic(found["path"], found["line"], found["message"])
        elif _HEADING.fullmatch(line):
            heading = line
        previous = line
