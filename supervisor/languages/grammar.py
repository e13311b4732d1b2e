"""Parses source with tree-sitter. A grammar is loaded when its first file is read."""

import importlib
import itertools
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import tree_sitter

_STRINGS = """string template_string regex string_literal raw_string_literal interpreted_string_literal heredoc
    line_string_literal multi_line_string_literal multiline_string_literal verbatim_string_literal encapsed_string
    interpolated_string_expression"""
_LITERALS = {
    "comment": "comment line_comment block_comment multiline_comment documentation_comment",
    "character": "char_literal character_literal rune_literal",
    "string": _STRINGS,
}
_NOT_ASCII = re.compile(r"([^\S\x00-\x7f]|\ufeff)|[^\x00-\x7f]")
_LONGEST_FRAGMENT = 20_000
_MOST_SECONDS = 2  # of CPU. Real source takes a twentieth of that, but a file of stray brackets takes minutes
_CHUNK = 1 << 16


@dataclass(frozen=True)
class Marking:
    """How a language's source is made to record which statements run.

    The query captures each @statement, each @lone one that would need braces to get a neighbour, and each @expression
    that is a function's whole body; each @function with its @body and @result; each @clause, such as a `case`; each
    @comment; whatever is @inert, such as an import; and the @prologue, which must stay at the top of a file.

    `opening` follows the prologue and `closing` ends the file. Between them they define the function $mark, which makes
    a link at $prefix plus its argument, and call it with $loaded.

    A gutted function begins with `early_return`, whose $value is `nothing` or `empty_list`. Those may use its $result.
    """

    query: str
    opening: str
    closing: str = ""
    unchecked: str = ""  # follows the prologue of every altered copy, to keep type checkers and linters off it
    early_return: str = "return $value"
    nothing: str = ""
    empty_list: str = ""  # only where a loop cannot run over `nothing`


@dataclass(frozen=True)
class Grammar:
    """Queries capture a name as @name, and its whole declaration as @function, @type, @constant or @test."""

    package: str
    functions: str = ""
    other_declarations: str = ""
    entry: str = "language"  # the package's function that gives the grammar
    bracketed: bool = True  # blocks are in braces
    directive: str = ""  # the start of a comment that the compiler obeys
    class_opening: str = ""  # lets methods be parsed without their class
    outside_code: str = ""  # a pattern for the markup round the code
    marking: Marking | None = None


class Token(NamedTuple):
    kind: str  # "comment", "string", "character" or "code"
    start: int
    end: int


@cache
def _load(grammar: Grammar) -> tree_sitter.Language:
    return tree_sitter.Language(getattr(importlib.import_module(grammar.package), grammar.entry)())


@cache
def _compile(grammar: Grammar, query: str) -> tree_sitter.Query:
    return tree_sitter.Query(_load(grammar), query)


@cache
def _literals_query(grammar: Grammar) -> str:
    known = _load(grammar).id_for_node_kind
    return " ".join(
        f"({node}) @{kind}" for kind, nodes in _LITERALS.items() for node in nodes.split() if known(node, True)
    )


def _one_byte_each(text: str) -> bytes:
    """Tree-sitter counts bytes. With a stand-in for each wider character, its offsets fit the text itself."""
    return (text if text.isascii() else _NOT_ASCII.sub(lambda found: " " if found[1] else "x", text)).encode()


def _time_limit() -> Callable[..., bool]:
    deadline = time.thread_time() + _MOST_SECONDS
    return lambda *progress: time.thread_time() > deadline


def _parse(grammar: Grammar, text: str) -> tree_sitter.Node:
    """A text that takes too long is read as if it were empty."""
    source, language = _one_byte_each(text), _load(grammar)
    try:
        parser = tree_sitter.Parser(language)
        return parser.parse(lambda at, _: source[at : at + _CHUNK], progress_callback=_time_limit()).root_node
    except ValueError:
        return tree_sitter.Parser(language).parse(b"").root_node


class ParsedSource:
    """Offsets are those of the text's characters."""

    def __init__(self, grammar: Grammar, text: str) -> None:
        self._grammar, self.read_text, self._shift = grammar, text, 0
        if grammar.outside_code:
            text = re.sub(grammar.outside_code, lambda markup: " " * len(markup[0]), text)
        self.root = _parse(grammar, text)
        if self.root.has_error and grammar.class_opening and len(text) < _LONGEST_FRAGMENT:
            as_members = _parse(grammar, f"{grammar.class_opening}{text}\n}}")
            if not as_members.has_error:
                self.root, self._shift = as_members, len(grammar.class_opening)

    def matches(self, query: str) -> Iterator[dict[str, tuple[int, int]]]:
        """For each match, the span of each capture."""
        cursor = tree_sitter.QueryCursor(_compile(self._grammar, query))
        for _, captures in cursor.matches(self.root, progress_callback=_time_limit()):
            spans = {
                name: (nodes[0].start_byte - self._shift, nodes[0].end_byte - self._shift)
                for name, nodes in captures.items()
            }
            if all(start >= 0 for start, _ in spans.values()):
                yield spans

    def tokens(self, words: re.Pattern[str]) -> Iterator[Token]:
        """Each comment and literal whole, and the matches of `words` in the code between them."""
        captures = (match.items() for match in self.matches(_literals_query(self._grammar)))
        literals = [Token(kind, *span) for kind, span in itertools.chain.from_iterable(captures)]
        position = 0
        for literal in sorted(literals, key=lambda token: (token.start, -token.end)):
            if position <= literal.start < literal.end:  # else it is inside the one before
                yield from self._code(words, position, literal.start)
                yield literal
                position = literal.end
        yield from self._code(words, position, len(self.read_text))

    def _code(self, words: re.Pattern[str], start: int, end: int) -> Iterator[Token]:
        return (Token("code", *found.span()) for found in words.finditer(self.read_text, start, end))
