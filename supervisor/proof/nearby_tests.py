"""Finds the existing tests that name the code which a change touches. Nothing here runs anything."""

import asyncio
import os
import posixpath
import re
from collections.abc import Collection, Iterable, Mapping

from supervisor.git.mirror import Mirror
from supervisor.languages import syntax
from supervisor.languages.files import is_code, is_prose
from supervisor.languages.registry import language_of
from supervisor.languages.reports import Test
from supervisor.languages.tracing import file_stem
from supervisor.proof.comparison import SuiteComparison
from supervisor.proof.edits import EditedFile, Edits
from supervisor.proof.named_tests import titles
from supervisor.system.errors import Problem

_MOST_NAMES = 200
_MOST_FILES = 20


async def files_naming(mirror: Mirror, commit: str, names: Iterable[str]) -> list[str]:
    """The text files in `commit` that hold any of these, as a whole word."""
    found = await mirror.try_git("grep", "-lzIFw", *(f"-e{name}" for name in names), commit)
    if found.cut or found.code > 1:
        raise Problem(f"git failed: {found.complaint}")
    return [name.partition(":")[2] for name in os.fsdecode(found.stdout).split("\0")[:-1]]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _bodies(path: str, text: str) -> dict[str, str]:
    """The text of each declaration, by name. That of a class holds its methods."""
    bodies: dict[str, str] = {}
    for each in syntax.declarations(path, text):
        bodies[each.name] = bodies.get(each.name, "") + text[each.start : each.end]
    return bodies


def _touched_names(file: EditedFile) -> set[str]:
    """What the edit changes, with all in the file that uses it. If it changes no declaration, the whole file."""
    old, new = _bodies(file.path, file.old), _bodies(file.path, file.new)
    names = {name for name in {*old, *new} if old.get(name) != new.get(name)}
    if not names:
        return {*old, file_stem(file.path)}
    used = {name: _words(body) for name, body in new.items()}
    while users := {name for name, words in used.items() if name not in names and not words.isdisjoint(names)}:
        names |= users
    return names & old.keys()


def _reported_as(path: str) -> str:
    """Some runners name a test's folder, and not its file."""
    folder, owns = posixpath.dirname(path) or ".", language_of(path).owns_test
    return folder if owns and owns(Test(folder, ""), [path]) else path


def tests_by_file(tests: Iterable[Test], paths: Iterable[str]) -> dict[str, list[Test]]:
    """Those of `tests` that each of these files may hold."""
    reported: dict[str, list[Test]] = {}
    for test in tests:
        reported.setdefault(test.file, []).append(test)
    return {path: reported.get(_reported_as(path), []) for path in paths}


def titled(tests: Iterable[Test], names: Collection[str]) -> list[Test]:
    return [test for test in tests if any(title in names for title in titles(test))]


def _innermost(bodies: Mapping[str, str], names: Collection[str]) -> set[str]:
    """Without the classes and groups round them, which hold other tests too."""
    return {
        name
        for name in names
        if not any(bodies[inner] in bodies[name] and bodies[inner] != bodies[name] for inner in names)
    }


def _naming(path: str, text: str, tests: list[Test], names: set[str]) -> list[Test]:
    """If only the file's helpers name the code, then any of its tests may reach it."""
    bodies = _bodies(path, text)
    naming = _innermost(bodies, [name for name, body in bodies.items() if not names.isdisjoint(_words(body))])
    return titled(tests, naming) or titled(tests, bodies) or tests


async def nearby_tests(mirror: Mirror, base: str, edits: Edits, comparison: SuiteComparison) -> list[Test]:
    """Only tests that pass with the change. Those in the files that it edits come first."""
    sources = [file for file in edits.source if not is_prose(file.path)]
    names = await asyncio.to_thread(lambda: {name for file in sources for name in _touched_names(file)})
    names.discard("")
    if not names or not (layout := edits.layout):
        return []
    edited = {file.path for file in edits.tests}
    mentioning = await files_naming(mirror, base, sorted(names)[:_MOST_NAMES])
    paths = [path for path in mentioning if is_code(path) and layout.is_test(path)]

    def old_tests_by_file() -> dict[str, list[Test]]:
        old = (test for test, count in comparison.run.counts.items() if count.green and not comparison.is_new(test))
        held = tests_by_file(old, sorted(paths, key=lambda path: path not in edited))
        return dict([(path, tests) for path, tests in held.items() if tests][:_MOST_FILES])

    held = await asyncio.to_thread(old_tests_by_file)
    contents = await mirror.read(base, list(held))

    def choose() -> list[Test]:
        texts = {path: content.decode(errors="replace") for path, content in contents.items()}
        return [*dict.fromkeys(test for path in texts for test in _naming(path, texts[path], held[path], names))]

    return await asyncio.to_thread(choose)
