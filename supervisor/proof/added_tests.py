"""Tells a change that only adds tests from one whose edits could act on the old tests. Nothing here runs anything.

Only the second kind needs the whole old suite run on its code. Whatever these rules do not know is of that kind.
"""

import contextlib
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from supervisor.languages import rewrites
from supervisor.languages.additions import is_import, outline, stops_tests
from supervisor.languages.files import is_code, is_prose
from supervisor.languages.outline import Group, Node
from supervisor.languages.registry import language_of
from supervisor.languages.reports import Test
from supervisor.proof.edits import EditedFile, Edits
from supervisor.proof.named_tests import titles
from supervisor.proof.nearby_tests import tests_by_file, titled

# These read an outline, in which a space may stand between any two tokens.
_JS_TEST = re.compile(r"(await )?(it|test|describe|context|suite|specify)\b")
_DEFINITION = re.compile(r"(?:(?:export|async) )*(?:def|class|function|func|type|const|let|var) (\w+)|(\w+) =$")
_OPENS_A_FILE = re.compile(r"""package \w+$|"use strict"$|if __name__ == '__main__'$|(jest|vi) \. mock\b""")
_RUNS_UNASKED = re.compile(r"(?i)init|_|(set|tear)_?(up|down)\w*")

# These read source text.
_IMPORT_LINES = re.compile(r"(?m)^\s*(?:(?:from \S+ )?import\b(?:\s*[({][^)}]*)?.*|.*\b(?:require|import)\(.*)")
_ASSIGNS_INTO = re.compile(r"(?<![\w.])(\w+)(?:\.\w+|\[[^\]\n]*\])+\s*[-+*|]?=(?![=>])")
_GLOBALS = {"process", "global", "globalThis", "window", "console", "require", "Date", "Math", "JSON"}
_LASTING_PATCH = re.compile(
    r"(?<!monkeypatch\.)\b(?:setattr|delattr|chdir)\(|^\s*(?:global|del|delete) |\.start\(\)|\.prototype\b|__dict__"
    r"|\b(?:sys\.(?:modules|path)|os\.environ\.(?:update|setdefault|pop)|os\.(?:putenv|Setenv|Chdir))\b"
    r"|\b(?:reload|Object\.(?:assign|defineProperty)|sinon\.\w+)\(",
    re.MULTILINE,
)
_WRITES_FILES = re.compile(r"""\b(?:write_text|write_bytes|[wW]riteFile\w*|touch)\(|\bopen\(.*, *["'][wax]""")
_IN_A_SCRATCH_FOLDER = re.compile(r"(?i)tmp|temp")


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _added_nodes(old: Group, new: Group, top: bool = True) -> Iterator[tuple[Node, bool]]:
    """Each statement that only `new` has, and whether it stands at the top of the file."""
    before, after = set(old.nodes), set(new.nodes)
    altered = {(node.head, rewrites.title_of(node)): node for node in old.nodes if node not in after}
    for node in (node for node in new.nodes if node not in before):
        earlier = altered.get((node.head, rewrites.title_of(node)))
        if earlier and len(earlier.groups) == len(node.groups) and not is_import(node):
            for pair in zip(earlier.groups, node.groups, strict=True):
                yield from _added_nodes(*pair, top=False)
        else:
            yield node, top


def _is_inert(node: Node, top: bool, old_words: Collection[str], test_titles: Collection[str]) -> bool:
    """Whether a new statement outside the tests does nothing until a new test uses it."""
    if stops_tests(node):
        return False
    if is_import(node) or _JS_TEST.match(node.head) or (top and _OPENS_A_FILE.match(node.head)):
        return True
    found = _DEFINITION.match(node.head)
    if not found or _RUNS_UNASKED.fullmatch(name := found[1] or found[2]):
        return False
    return name not in old_words and (top or name in test_titles)


def _from_imports(text: str) -> set[tuple[str, str]]:
    """Each name that the file imports, with the words that say from where."""
    pairs = set()
    for lines in _IMPORT_LINES.findall(text):
        source = re.search(r"""["'].*["']|(?<=from )\S+(?= import)""", lines)
        names = lines.replace(source[0], " ", 1) if source else lines
        pairs |= {(name, source[0] if source else "") for name in _words(names)}
    return {pair for pair in pairs if pair[0] not in ("import", "from", "as", "const", "let", "var", "require", "type")}


def _rebinds_imports(file: EditedFile) -> bool:
    """Whether a name that the old tests use may now mean something else."""
    if not file.old:
        return False
    rebound = {name for name, _ in _from_imports(file.old) ^ _from_imports(file.new)}
    return not rebound.isdisjoint(_words(_IMPORT_LINES.sub("", file.old))) or "import *" in "\n".join(file.added_lines)


def _patches(file: EditedFile) -> bool:
    """Whether the new text plainly changes something that outlives its test."""
    added = "\n".join(file.added_lines)
    shared = _GLOBALS | _words(" ".join(_IMPORT_LINES.findall(file.new)))
    leaves_files = _WRITES_FILES.search(added) and not _IN_A_SCRATCH_FOLDER.search(added)
    return bool(leaves_files or _LASTING_PATCH.search(added) or shared.intersection(_ASSIGNS_INTO.findall(added)))


def _own_titles(path: str, tests: Sequence[Test]) -> set[str]:
    if language_of(path).subtest_name:  # a subtest is part of the function that runs it
        return {title for test in tests for title in titles(test)}
    return {test.title for test in tests}


def _only_gains_tests(file: EditedFile, tests: Sequence[Test]) -> bool:
    if not tests or _patches(file) or _rebinds_imports(file):
        return False
    own_titles, old_words = _own_titles(file.path, tests), _words(file.old)
    outlines = (outline(file.path, text) for text in (file.old, file.new))
    old, new = (rewrites.without(each, rewrites.tests_in(each, own_titles)) for each in outlines)
    return all(_is_inert(node, top, old_words, own_titles) for node, top in _added_nodes(old, new))


def _is_new_tests_data(file: EditedFile, edits: Edits) -> bool:
    """A new file that the new tests name, and that no old text of the change does."""
    name = posixpath.basename(file.path)
    others = (*(each.new for each in edits.source), *(each.old for each in edits.tests))
    is_named = any(name in each.new for each in edits.tests if is_code(each.path))
    return not file.change.old and is_named and not any(name in text for text in others)


def only_adds_tests(edits: Edits, tests: Collection[Test]) -> bool:
    """`tests` are all that ran with the change."""
    if edits.configuration or edits.rewritten:
        return False
    held = tests_by_file(tests, (file.path for file in edits.tests))
    try:
        return all(
            _only_gains_tests(file, held[file.path])
            if is_code(file.path)
            else _is_new_tests_data(file, edits) or (is_prose(file.path) and "readme" in file.path.lower())
            for file in edits.tests
        )
    except RecursionError:
        return False


def with_own_edits(edits: Edits, tests: Iterable[Test]) -> list[Test]:
    """Those of `tests` that were there before, and whose own text the change has edited."""
    files = [file for file in edits.tests if is_code(file.path) and file.change.old]
    held, edited = tests_by_file(tests, (file.path for file in files)), []
    for file in files:
        own_titles = _own_titles(file.path, held[file.path])
        with contextlib.suppress(RecursionError):
            old, new = (rewrites.tests_in(outline(file.path, text), own_titles) for text in (file.old, file.new))
            edited += titled(held[file.path], {route[-1] for route in old if new.get(route) != old[route]})
    return edited
