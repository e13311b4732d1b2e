"""Lists what a change does to each existing test, without running anything."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from guards.redact import Redactor
from supervisor.languages import rewrites
from supervisor.languages.additions import only_adds, outline
from supervisor.languages.files import is_code, is_prose
from supervisor.languages.outline import Group
from supervisor.languages.rewrites import Rewrite, Statement
from supervisor.languages.signs import IN_EVERY_TEST
from supervisor.model.proof import Expectation
from supervisor.proof.edits import EditedFile, Edits

_SAME_TEST = 0.5  # the share of their words that a test and its successor under another name have in common
_LONGEST = 1000
_MOST_COMPARISONS = 100_000


class Spot(NamedTuple):
    path: str
    route: tuple[str, ...] = ()  # the titles that lead to a test; none for the rest of the file, which its tests share

    @property
    def label(self) -> str:
        return self.route[-1] if self.route else self.path


@dataclass(frozen=True)
class EditedTest:
    """A test, or else a file's helpers, tables and snapshots."""

    old: Spot
    new: Spot | None  # None if it was removed
    rewritten: tuple[Rewrite, ...] = ()
    only_grew: bool = False
    follows: bool = False  # it only follows names that the change gave to the code, or has moved
    weakened: bool = False
    swaps_imports: bool = False  # it now imports, in place of something else, what the changed code does not offer
    only_widened: bool = False  # its table gained columns, and every old case and assertion is still there

    def expectations(self) -> Iterator[Expectation]:
        redact, replaced = Redactor(), [(old, new) for old, new in self.rewritten if old]
        for old, new in replaced or self.rewritten:
            before, after = (each.text if each else "" for each in (old, new))
            # A secret is known by the words round it, so those must not be cut away.
            if old and new and (redact(before), redact(after)) == (before, after):
                before, after = rewrites.difference(old, new)
            yield Expectation((self.new or self.old).label, redact(before)[:_LONGEST], redact(after)[:_LONGEST])


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text))


class _Reader:
    def __init__(self, edits: Edits, titles: Collection[str]) -> None:
        self._titles = titles
        self._files = [file for file in edits.tests if not is_prose(file.path)]
        before = _words(" ".join(f"{file.path} {file.old}" for file in edits.source if file.change.old))
        self._offered = _words(" ".join(f"{file.path} {file.new}" for file in edits.source if file.change.new))
        self._new_names = self._offered.keys() - before.keys()
        self._gained = {*(self._offered - before), *_words(" ".join(file.path for file in edits.source))}

    def _compared(self, old: Spot, new: Spot, found: Sequence[Rewrite], only_grew: bool) -> EditedTest:
        imports = [(a, b) for a, b in found if a and b and a.kind == "import" and a.words - b.words]
        changes = tuple((a, b) for a, b in found if (a or b or Statement(())).kind != "import")
        replaced = [(a, b) for a, b in changes if a]
        is_data = not is_code(new.path)
        # An edit that takes nothing away, and yet is no mere addition, has disarmed what was there.
        disarmed = not (only_grew or replaced or is_data)
        weakened = disarmed or (not only_grew and any(rewrites.weakens(a, b, self._new_names) for a, b in changes))
        renamed = all(b and rewrites.only_renames(a, b, self._gained.__contains__) for a, b in replaced)
        follows = renamed and not weakened and (bool(replaced) or only_grew) and not (is_data and changes)
        swaps_imports = any(not (b.words - a.words) <= self._offered.keys() for a, b in imports)
        only_widened = bool(replaced) and all(rewrites.widens_a_table(a, b) for a, b in changes)
        return EditedTest(old, new, changes, only_grew, follows, weakened, swaps_imports, only_widened)

    def _compared_code(self, old: Spot, new: Spot, before: Group, after: Group) -> EditedTest:
        found = rewrites.rewrites(list(rewrites.statements(before)), list(rewrites.statements(after)))
        return self._compared(old, new, found, only_adds(before, after))

    def _compared_data(self, old: EditedFile, new: EditedFile) -> EditedTest:
        before, after = rewrites.data_lines(old.old), rewrites.data_lines(new.new)
        reordered: list[Rewrite] = [(a, b) for a, b in zip(before, after, strict=False) if a != b]
        only_grew = only_adds(outline(old.path, old.old), outline(new.path, new.new))
        return self._compared(Spot(old.path), Spot(new.path), rewrites.rewrites(before, after) or reordered, only_grew)

    def _file_successors(self) -> Iterator[tuple[EditedFile, EditedFile | None]]:
        """Each file that was there, with itself or with the file that it became."""
        gone = {Spot(file.path): set(_words(file.old)) for file in self._files if not file.change.new}
        came = {Spot(file.path): set(_words(file.new)) for file in self._files if not file.change.old}
        moves = {old.path: new.path for old, new in _successors(gone, came).items()}
        by_path = {file.path: file for file in self._files}
        for file in (file for file in self._files if file.change.old):
            yield file, file if file.change.new else by_path.get(moves.get(file.path, ""))

    def read(self) -> Iterator[EditedTest]:
        code = [file for file in self._files if is_code(file.path)]
        old_outlines = {file.path: outline(file.path, file.old) for file in code}
        new_outlines = {file.path: outline(file.path, file.new) for file in code}
        before, after = (
            {Spot(path, route): test for path, group in side.items() for route, test in self._tests(group)}
            for side in (old_outlines, new_outlines)
        )
        gone, came = (
            {spot: _words_of(test) for spot, test in these.items() if spot not in others}
            for these, others in ((before, after), (after, before))
        )
        successors = {spot: spot for spot in before if spot in after} | _successors(gone, came)
        edited = [spot for spot, test in before.items() if after.get(spot) != test]
        for spot in edited:
            new = successors.get(spot)
            yield self._compared_code(spot, new, before[spot], after[new]) if new else EditedTest(spot, None)
        for old_file, new_file in self._file_successors():
            if not new_file:
                yield EditedTest(Spot(old_file.path), None)
            elif old_file.path in old_outlines and new_file.path in new_outlines:
                old_rest = _rest(old_outlines[old_file.path], old_file.path, edited)
                new_rest = _rest(new_outlines[new_file.path], new_file.path, (*edited, *came))
                yield self._compared_code(Spot(old_file.path), Spot(new_file.path), old_rest, new_rest)
            else:
                yield self._compared_data(old_file, new_file)

    def _tests(self, group: Group) -> Collection[tuple[tuple[str, ...], Group]]:
        return rewrites.tests_in(group, self._titles).items()


def _rest(group: Group, path: str, tests: Collection[Spot]) -> Group:
    return rewrites.without(group, {spot.route for spot in tests if spot.path == path})


def _words_of(test: Group) -> set[str]:
    words = (word for statement in rewrites.statements(test) for word in statement.words)
    return {word for word in words if not IN_EVERY_TEST.fullmatch(word)}


def _successors(gone: dict[Spot, set[str]], came: dict[Spot, set[str]]) -> dict[Spot, Spot]:
    """Pairs what went with what came, by name and then by likeness."""
    if len(gone) * len(came) > _MOST_COMPARISONS:
        return {}
    scores = (
        ((old.label == new.label) + rewrites.likeness(before, after), old, new)
        for old, before in gone.items()
        for new, after in came.items()
    )
    pairs: dict[Spot, Spot] = {}
    for score, old, new in sorted(scores, reverse=True):
        if score >= _SAME_TEST and old not in pairs and new not in pairs.values():
            pairs[old] = new
    return pairs


def edited_tests(edits: Edits, titles: Collection[str]) -> list[EditedTest] | None:
    """`titles` are those of the tests that ran. None if the files are nested too deeply to be read."""
    try:
        return list(_Reader(edits, titles).read())
    except RecursionError:
        return None
