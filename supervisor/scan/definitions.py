"""Finds where a test is written, from the name that its runner reports."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from supervisor.proof.results import Test
from supervisor.scan import code
from supervisor.scan.citation import cite_first
from supervisor.scan.model import Citation
from supervisor.scan.roles import Role
from supervisor.scan.tree import Tree

_DECLARATION = re.compile(
    r"""^([ \t]*+)(?:
        (?:[\w@\#\[\]:]++\ ){0,4}?(?:def|func|fn|fun|function|sub|void|Task|class|mod)\ (?:\([^)\n]*+\)\ )?(\w++)
        |(?:await\ )?(?:\w++\.)?(?:it|test|describe|context|suite|specify)(?:\.\w++)*+[(\ ]\s*+(["'`])(.+?)\3
    )""",
    re.MULTILINE | re.VERBOSE,
)
_GO_SUBTEST = re.compile(r"(?<=: )((?:Test|Example|Fuzz)\w*)/.*")
_WORD = re.compile(r"\w+")
_MOST_FILES = 20
_OPENING_LINES = 100


@dataclass(frozen=True)
class Definition:
    citation: Citation
    statements: tuple[str, ...] = ()  # empty where only the file is known


def family(test: Test) -> Test:
    """The cases of a parametrised test, and a Go test with its subtests, are written once."""
    return Test(test.file, _GO_SUBTEST.sub(r"\1", test.family.name).removesuffix("()"))


def _names(name: str, label: str, last: bool) -> bool:
    ending = "$" if last else r"(?!\w)"
    return label in name and bool(re.search(rf"(?<!\w){re.escape(label)}{ending}", name))


def _candidates(text: str, name: str) -> Iterator[tuple[tuple[bool, int, int], int]]:
    """For each declaration that `name` mentions, how well it fits and where it starts."""
    enclosing: list[tuple[int, bool]] = []  # depth, and whether `name` mentions it
    for found in _DECLARATION.finditer(text):
        depth, label = len(found[1]), found[2] or found[4]
        enclosing = [outer for outer in enclosing if outer[0] < depth]
        if mentioned := _names(name, label, last=False):
            agreement = sum(1 if named else -1 for _, named in enclosing)
            yield (_names(name, label, last=True), agreement, len(label)), found.start()
        enclosing.append((depth, mentioned))


def _shared(path: str, name: str) -> int:
    return len({*_WORD.findall(path)} & {*_WORD.findall(name)})


async def _files(tree: Tree, test: Test) -> list[str]:
    """Go names a folder, Cargo a target and JUnit a class: then git looks for the test's last word."""
    if test.file in tree.files:
        return [test.file]
    words = _WORD.findall(test.name.removeprefix(f"{test.file}: "))
    if not test.file or not words:
        return []
    found = await tree.mirror.attempt("grep", "-lzwIF", "-e", words[-1], tree.commit, "--")
    paths = [os.fsdecode(row).removeprefix(f"{tree.commit}:") for row in found.stdout.split(b"\0")]
    paths = [path for path in paths if tree.role(path) in (Role.TEST, Role.SOURCE)]
    if in_folder := [path for path in paths if (posixpath.dirname(path) or ".") == test.file]:
        return in_folder
    return sorted(paths, key=lambda path: (-_shared(path, " ".join(words)), -_shared(path, test.file)))[:_MOST_FILES]


def _in_the_file(path: str, text: str, detail: str) -> Definition | None:
    """The line that the failure points at, or else the file's first."""
    blamed = re.findall(rf"{re.escape(posixpath.basename(path))}(?::|\", line )(\d{{1,9}})", detail)
    citation = cite_first(path, text, [*map(int, reversed(blamed)), *range(1, _OPENING_LINES)])
    return Definition(citation) if citation else None


async def define(tree: Tree, test: Test, detail: str) -> Definition | None:
    name = test.name.removeprefix(test.file) if test.file in tree.files else test.name
    async for path, text in tree.read(await _files(tree, test)):
        (exact, *_), start = max(_candidates(text, name), key=lambda fit: fit[0], default=((False, 0, 0), -1))
        lines = [text.count("\n", 0, start) + 1] if start >= 0 and (exact or path == test.file) else []
        if citation := cite_first(path, text, lines):
            return Definition(citation, tuple(filter(None, code.statements(code.block(text, start)))))
        if path == test.file:
            return _in_the_file(path, text, detail)
    return None
