"""Makes altered copies of a changed source file: one that records which statements run, and others that are gutted.

A mark is a call before a statement. Unlike a tracer, it survives transpilers, subprocesses and other coverage tools.
"""

import bisect
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from string import Template
from typing import NamedTuple

from supervisor.languages import syntax
from supervisor.languages.grammar import Grammar, Marking, ParsedSource
from supervisor.languages.toolchain import REPORT

MARK_STEM = "ran"  # a mark that runs leaves the file ran.NUMBER in the report folder
_LOADED = 0  # in place of a site's number: the file was loaded
_NO_CODE = -1
_LARGEST_FILE = 500_000
_WORD = re.compile(r"\b(?!(?:else|try|finally|do)\b)\w+")


class Hunk(NamedTuple):
    lines: range  # of the new text, from 1. If it is empty, something was removed before its `start`
    removes: bool


class _Site(NamedTuple):
    """Where a mark can go."""

    start: int
    end: int
    kind: str  # "statement", "lone" or "expression", as `Marking` explains


@dataclass(frozen=True)
class _Routine:
    name: str
    start: int
    end: int
    entry: int | None  # the site that runs first, if its body has any
    result: str
    is_nested: bool


@dataclass(frozen=True)
class InstrumentedFile:
    marked: str
    marks: range  # the numbers that this file's marks took
    lines: dict[int, int]  # for each changed line of code, the mark that says whether it ran
    nearby: frozenset[int]  # those, and marks round changes that have no line of their own, such as a removal
    in_old_code: frozenset[int]  # the marks of changes to an existing file that lie outside its new functions
    in_functions: frozenset[int]  # the marks of changed lines that run only when a function is called
    gutted: str  # each new function returns nothing, at once
    emptied: str  # each returns an empty list
    new_functions: tuple[str, ...]  # an anonymous one has an empty name
    changed_functions: frozenset[str]


def _inserted(text: str, insertions: Iterable[tuple[int, str]]) -> str:
    """Insertions at one offset stay in their order."""
    pieces, position = [], 0
    for offset, inserted in sorted(insertions, key=lambda insertion: insertion[0]):
        pieces += [text[position:offset], inserted]
        position = offset
    return "".join((*pieces, text[position:]))


class _Layout:
    """A file's sites, numbered from 1 in the order of the text, and which of them speaks for each character."""

    def __init__(self, path: str, source: ParsedSource, marking: Marking) -> None:
        self.text, self._marking = source.read_text, marking
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", self.text))]
        matches = list(source.matches(marking.query))
        self._spans: dict[str, set[tuple[int, int]]] = defaultdict(set)
        for name, span in itertools.chain.from_iterable(match.items() for match in matches):
            self._spans[name].add(span)
        self._comments = self._painted((*span, _NO_CODE) for span in self._spans["comment"])
        no_code = [(*span, _NO_CODE) for span in self._spans["comment"] | self._spans["inert"]]
        self.sites = self._find_sites(self._painted(no_code))
        self._starts = [site.start for site in self.sites]
        self.functions = list(self._find_functions(path, matches))
        statements = [(site.start, site.end, number) for number, site in enumerate(self.sites, 1)]
        self._statements = self._painted(statements)
        self._counted = self._painted((*statements, *self._headers(), *no_code))
        self._entries = self._painted((each.start, each.end, each.entry or _LOADED) for each in self.functions)

    def _painted(self, regions: Iterable[tuple[int, int, int]]) -> list[int]:
        """For each character, the number of the last region that holds it."""
        numbers = [_LOADED] * (len(self.text) + 1)
        for start, end, number in regions:
            numbers[start:end] = [number] * (end - start)
        return numbers

    def _find_sites(self, no_code: Sequence[int]) -> list[_Site]:
        found = [_Site(*span, "statement") for span in self._spans["statement"] - self._spans["clause"]]
        for kind in ("lone", "expression"):
            found += [_Site(start, end, kind) for start, end in self._spans[kind] if self.text[start] != "{"]
        return sorted(site for site in found if site.start < site.end and no_code[site.start] != _NO_CODE)

    def _first_site(self, start: int, end: int) -> int | None:
        index = bisect.bisect_left(self._starts, start)
        return index + 1 if index < len(self._starts) and self._starts[index] < end else None

    def _find_functions(self, path: str, matches: Iterable[dict[str, tuple[int, int]]]) -> Iterator[_Routine]:
        declared = list(syntax.declarations(path, self.text, only_functions=True))
        names = {each.end: each.name for each in reversed(declared)}
        outer_end = 0
        for match in sorted((match for match in matches if "function" in match), key=lambda match: match["function"]):
            (start, end), result = match["function"], self.text[slice(*match.get("result", (0, 0)))]
            yield _Routine(names.pop(end, ""), start, end, self._first_site(*match["body"]), result, start < outer_end)
            outer_end = max(outer_end, end)

    def _headers(self) -> Iterator[tuple[int, int, int]]:
        """A signature counts as run once the function is called, and a clause once it is entered."""
        openings = [(self._line_start(each.start), each.entry) for each in self.functions if not each.is_nested]
        openings += [(start, self._first_site(start, end)) for start, end in self._spans["clause"]]
        return ((start, self.sites[entry - 1].start, entry) for start, entry in openings if entry)

    def _line_start(self, offset: int) -> int:
        return self._line_starts[self.line_of(offset) - 1]

    def line_of(self, offset: int) -> int:
        return bisect.bisect_right(self._line_starts, offset)

    def _line(self, line: int) -> tuple[int, int]:
        return self._line_starts[line - 1], self._line_starts[line]

    def counted_site(self, line: int) -> int | None:
        """None for a line that holds no code to run."""
        sites = (self._counted[word.start()] for word in _WORD.finditer(self.text, *self._line(line)))
        return next((site for site in sites if site != _NO_CODE), None)

    def enclosing_site(self, line: int) -> int | None:
        """None for a blank line or a comment."""
        offsets = (at for at in range(*self._line(line)) if not self.text[at].isspace())
        return next((self._statements[at] for at in offsets if self._comments[at] != _NO_CODE), None)

    def entries_round(self, line: int) -> set[int]:
        """The entries of the functions on either side of this line's start."""
        start = before = self._line_starts[line - 1]
        while before and self.text[before - 1].isspace():
            before -= 1
        return {self._entries[max(before - 1, 0)], self._entries[start]}

    def _before(self, site: _Site, statement: str) -> tuple[int, str]:
        indentation = self.text[self._line_start(site.start) : site.start]
        return site.start, f"{statement}; " if indentation.strip() else f"{statement};\n{indentation}"

    def _after_prologue(self, text: str = "") -> tuple[int, str]:
        end = 0
        for start, after in sorted(self._spans["prologue"]):
            if not self.text[end:start].strip():
                end = max(end, after)
        return end, f"\n{self._marking.unchecked}\n{text}\n"

    def marked(self, first: int, wanted: Iterable[int]) -> str:
        """With marks at the `wanted` sites. A site's mark has its number plus `first`."""
        name, openers, closers = f"_nightwarden_mark_{first}", [], []
        for number in sorted({*wanted} - {_LOADED}):
            site, call = self.sites[number - 1], f'{name}("{first + number}")'
            if site.kind == "statement":
                openers.append(self._before(site, call))
            else:
                opener, closer = (f"{{ {call}; ", "}") if site.kind == "lone" else (f"({call}, ", ")")
                openers.append((site.start, opener))
                closers.append((site.end, closer))
        values = {"mark": name, "loaded": f'"{first + _LOADED}"', "prefix": f"{REPORT}/{MARK_STEM}."}
        opening, closing = (
            Template(part).substitute(values) for part in (self._marking.opening, self._marking.closing)
        )
        insertions = [self._after_prologue(opening), *reversed(closers), *openers]
        return _inserted(self.text, insertions) + closing

    def gutted(self, functions: Iterable[_Routine], value: str) -> str:
        """The bodies stay, unreachable, so that imports are still used and the text is still there to be read."""
        insertions = [self._after_prologue()]
        for function in functions:
            site = self._first_to_skip(function)
            if site and site.kind == "expression":
                insertions += [(site.start, f"globalThis ? {value} : ("), (site.end, ")")]
            elif site:
                needs_no_value = "$result" in value and not function.result
                returned = "" if needs_no_value else Template(value).substitute(result=function.result)
                insertions.append(self._before(site, Template(self._marking.early_return).substitute(value=returned)))
        return _inserted(self.text, insertions)

    def _first_to_skip(self, function: _Routine) -> _Site | None:
        """A JavaScript constructor crashes if it returns before `super`."""
        entry = function.entry
        if entry and function.name == "constructor" and self.text.startswith("super(", self.sites[entry - 1].start):
            entry = self._first_site(self.sites[entry - 1].end, function.end)
        return self.sites[entry - 1] if entry else None

    def lines_of(self, function: _Routine) -> range:
        return range(self.line_of(function.start), self.line_of(function.end - 1) + 1)


def _new_functions(path: str, old: str, layout: _Layout, hunks: Sequence[Hunk]) -> list[_Routine]:
    old_names = {each.name for each in syntax.declarations(path, old, only_functions=True)}
    inserted = {line for hunk in hunks if not hunk.removes for line in hunk.lines}

    def is_new(function: _Routine) -> bool:
        if function.name and function.name not in old_names:
            return True
        return not function.is_nested and inserted.issuperset(layout.lines_of(function))

    return list(filter(is_new, layout.functions))


def _parsed(grammar: Grammar, text: str) -> ParsedSource | None:
    source = ParsedSource(grammar, text)
    return source if source.root.named_child_count and not source.root.has_error else None


def instrument(path: str, old: str, new: str, hunks: Sequence[Hunk], first: int) -> InstrumentedFile | None:
    """None if this file cannot be marked. Its marks are numbered from `first`."""
    grammar, text = syntax.grammar_of(path), new.removeprefix("\ufeff") + "\n"
    if not grammar or not grammar.marking or len(text) > _LARGEST_FILE or not (source := _parsed(grammar, text)):
        return None
    layout = _Layout(path, source, grammar.marking)
    functions = _new_functions(path, old, layout, hunks)
    in_new_functions = {line for each in functions for line in layout.lines_of(each)}
    changed = [line for hunk in hunks for line in hunk.lines]
    lines = {line: site for line in changed if (site := layout.counted_site(line)) is not None}
    removals = (hunk for hunk in hunks if hunk.removes and lines.keys().isdisjoint(hunk.lines))
    round_removals = {site for hunk in removals for site in layout.entries_round(hunk.lines.start)}
    enclosing = {site for line in changed if (site := layout.enclosing_site(line)) is not None}
    nearby = {*lines.values(), *round_removals, *enclosing}
    outside = {site for line, site in lines.items() if line not in in_new_functions} | round_removals
    touched = [each for each in layout.functions if not lines.keys().isdisjoint(layout.lines_of(each))]
    inside = {lines[line] for each in touched for line in layout.lines_of(each) if line in lines} | round_removals
    return InstrumentedFile(
        marked=layout.marked(first, nearby),
        marks=range(first, first + len(layout.sites) + 1),
        lines={line: first + site for line, site in lines.items()},
        nearby=frozenset(first + site for site in nearby),
        in_old_code=frozenset(first + site for site in outside if old),
        in_functions=frozenset(first + site for site in inside),
        gutted=layout.gutted(functions, grammar.marking.nothing),
        emptied=layout.gutted(functions, grammar.marking.empty_list or grammar.marking.nothing),
        new_functions=tuple(function.name for function in functions),
        changed_functions=frozenset(function.name for function in touched),
    )


def as_comments(path: str, text: str) -> str:
    grammar = syntax.grammar_of(path)
    sign = "//" if grammar and grammar.bracketed else "#"
    return "".join(f"{sign} {line}\n" for line in text.splitlines())
