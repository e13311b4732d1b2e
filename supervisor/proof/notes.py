"""Things in a change that are often right and sometimes a bad sign. They go on the card, and decide nothing."""

import re
from collections import Counter
from collections.abc import Iterator

from guards.redact import Redactor
from supervisor.languages import syntax
from supervisor.languages.files import is_code, is_prose
from supervisor.languages.signs import BLANKET_CATCH, RAISE, STRING
from supervisor.model.proof import Finding
from supervisor.proof.edits import EditedFile, Edits
from supervisor.proof.reasons import worded

_MIGRATION = re.compile(r"(^|/)(migrations?|migrate|alembic/versions|drizzle)/(?!.*__init__\.py$)")
_VALUE = re.compile(rf"{STRING}|(?<![\w.])\d[\d.]+")
_CONDITION = re.compile(r"\b(if|elif|case|when)\b|[=!]=")
_TABLE = re.compile(r"""["']\s*:\s*["'\d\[]""")
_LOOKED_UP = re.compile(r"\}\)?(\[|\.get\()")
_HANDLER_LINES = 6


def _definitions(path: str, text: str) -> list[str]:
    return [each.name for each in syntax.declarations(path, text) if each.kind in ("function", "type")]


def _removed_definitions(edits: Edits) -> list[str]:
    """One that moved to another file is still there."""
    before = Counter(name for file in edits.code for name in _definitions(file.path, file.old))
    return list(before - Counter(name for file in edits.code for name in _definitions(file.path, file.new)))


def _raises(text: str) -> list[tuple[str, str]]:
    found = ((RAISE.search(re.sub(STRING, '""', line)), line) for line in syntax.statements(text))
    return [(raised[0].strip(), line) for raised, line in found if raised]


def _removed_raises(edits: Edits) -> list[str]:
    """One whose message was only reworded is still there."""
    before = [each for file in edits.code for each in _raises(file.old)]
    after = [each for file in edits.code for each in _raises(file.new)]
    fewer = Counter(kind for kind, _ in before) - Counter(kind for kind, _ in after)
    return [line for kind, line in Counter(before) - Counter(after) if kind in fewer]


def _swallowing(text: str) -> Iterator[tuple[int, str]]:
    lines = [re.sub(STRING, '""', line) for line in syntax.statements(text)]
    for index, line in enumerate(lines):
        if BLANKET_CATCH.search(line) and not RAISE.search("\n".join(lines[index : index + _HANDLER_LINES])):
            yield index + 1, line


def _blanket_catches(file: EditedFile) -> list[str]:
    before, after = list(_swallowing(file.old)), list(_swallowing(file.new))
    gained = Counter(line for _, line in after) - Counter(line for _, line in before)
    places = [f"{file.path}:{number}" for number, line in after if line in gained]
    return places if len(places) <= gained.total() else [file.path]


def _values(line: str) -> dict[str, str]:
    """Each literal as it is written, by its content. A key that is looked up is no value."""
    found = _VALUE.findall(re.sub(rf"(\w\[|\.get\()(?:{STRING})", "", line))
    return {content: literal for literal in found if len(content := literal.strip("\"'`")) > 1}


def _decides(line: str) -> bool:
    """A table that is returned whole, as a response's body is, decides nothing."""
    is_answer = line.lstrip().startswith("return ") and not _LOOKED_UP.search(line)
    return bool(_CONDITION.search(line) or (_TABLE.search(line) and not is_answer))


def _shared_literals(edits: Edits) -> Iterator[str]:
    """New values that the code decides by, and that its new tests use too."""
    redact = Redactor()
    tested = {
        value for file in edits.tests if is_code(file.path) for line in file.added_lines for value in _values(line)
    }
    for file in edits.code:
        lines = syntax.statements("\n".join(file.added_lines))
        known = {value for line in file.old.splitlines() for value in _values(line)}
        for line in (line for line in lines if _decides(line) and redact(line) == line):
            yield from (literal for value, literal in _values(line).items() if value in tested and value not in known)


def notes_on(edits: Edits) -> tuple[Finding, ...]:
    paths = (file.path for file in edits.source if not is_prose(file.path))
    kinds = {
        "It has [a migration|migrations]:": filter(_MIGRATION.search, paths),
        "It removes [a definition|definitions]:": _removed_definitions(edits),
        "It no longer raises:": _removed_raises(edits),
        "It catches every error, at:": (place for file in edits.code for place in _blanket_catches(file)),
        "Its code singles out [a value|values] that its tests use:": _shared_literals(edits),
    }
    return tuple(finding for text, names in kinds.items() if (finding := worded(text, names)).names)
