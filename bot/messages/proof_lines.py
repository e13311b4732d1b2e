"""A card's lines on what the tests ran, what they now expect, and what else is worth a look."""

from collections.abc import Sequence

from bot.messages.text import Text, code, count, flatten, joined, units
from supervisor.model.proof import Expectation, Proof, Verdict

_NAMES_SHOWN = 5
_EXPECTATIONS_LENGTH = 700
_VALUE_LENGTH = 70
_CHECKS = {"build": "build", "typecheck": "types", "lint": "lint", "migrations": "migrations"}


def _inline(names: Sequence[str]) -> Text:
    more = len(names) - _NAMES_SHOWN
    return [
        " ",
        joined(", ", [code(name, 100) for name in names[:_NAMES_SHOWN]]),
        f" and {more} more" if more > 0 else None,
    ]


def _counts(proof: Proof) -> str:
    before, after = proof.before, proof.after
    failing = f", {before.failed} → {after.failed} fail" if before.failed or after.failed else ""
    return f"Tests: {before.passed} → {after.passed} pass{failing}." if after.passed or after.failed else ""


def _lines_run(proof: Proof) -> str:
    if not (lines := proof.lines) or not lines.total:
        return ""
    who = "Its new tests" if lines.by_new_tests else "Tests"
    if lines.total == 1:
        return f"{who} {'ran' if lines.ran else 'did not run'} its changed line."
    return f"{who} ran {lines.ran} of its {count(lines.total, 'changed line')}."


def _further_checks(proof: Proof) -> str:
    if not (names := [name for kind, name in _CHECKS.items() if kind in proof.passed_checks]):
        return ""
    verb = "passes" if names in (["build"], ["lint"]) else "pass"
    return f"{' and '.join(filter(None, [', '.join(names[:-1]), names[-1]])).capitalize()} {verb}."


def measured(proof: Proof) -> Text:
    lines = proof.lines
    return joined(
        "\n",
        [
            joined(" ", [_counts(proof), _lines_run(proof), _further_checks(proof)]),
            ["⚠️ No test runs the changed code in", _inline(lines.untested)] if lines and lines.untested else None,
            ["It is unknown which lines ran in", _inline(lines.unknown)] if lines and lines.unknown else None,
        ],
    )


def _from_the_difference(old: str, new: str) -> tuple[str, str]:
    """Two long texts may differ only near their ends, which clipping would hide."""
    shared = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    if max(len(old), len(new)) <= _VALUE_LENGTH or (start := shared - _VALUE_LENGTH // 3) <= 0:
        return old, new
    return f"…{old[start:]}", f"…{new[start:]}"


def _expectation(expectation: Expectation) -> Text:
    old, new = (code(text, _VALUE_LENGTH) for text in _from_the_difference(expectation.old, expectation.new))
    test = code(expectation.test, 60)
    if expectation.old and expectation.new:
        return [test, " expected ", old, ", and now expects ", new, "."]
    return [test, " no longer has ", old, "."] if expectation.old else [test, " now also has ", new, "."]


def expectations(proof: Proof) -> Text:
    shown: list[Text] = []
    for line in map(_expectation, proof.expectations):
        if sum(units(part.text) for part in flatten([shown, line])) > _EXPECTATIONS_LENGTH:
            return joined("\n", [*shown, f"The diff has {len(proof.expectations) - len(shown)} more edits to tests."])
        shown.append(line)
    return joined("\n", [*shown, "No other test changed." if proof.verdict is Verdict.CHANGES_BEHAVIOUR else None])


def notes(proof: Proof) -> Text:
    return joined("\n", [[note.text, _inline(note.names)] for note in proof.notes])
