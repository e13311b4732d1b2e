"""Finds functions and comments in source of any language, by layout alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from guards.shell.model import words
from supervisor.scan.roles import extension

_KEYWORD_HEAD = (
    r"(?:(?:export|default|pub(?:\([\w ]+\))?|async|static|public|private|protected|internal|override|const|unsafe"
    r"|local|suspend|open|final) ){0,4}(?:defp?|fn|func|fun|function\*?|sub) (?:\([^)\n]*+\) )?(?:\w+[.:])?(\w+)"
)
_ARROW_HEAD = r"(?:export )?(?:const|let|var) (\w+)(?::[^=\n]*+=| =) (?:async )?(?:function\b|[(<][^\n]*=>|\w+ =>|\($)"
_C_HEAD = (
    r"(?!(?:if|else|for|foreach|while|switch|catch|return|new|await|using|lock|synchronized|do|try|class|function"
    r"|with|throw|case)\b)(?:[\w<>\[\],*&:?.]++ ){0,6}[*&#]*+(?:\w++::)?(\w++)(?:<[^(\n]*>)?"
    r"\((?:[^();]|\([^()\n]*+\)){0,600}+\)[^;=(){\n]*+(?:\{|\n[ \t]*+\{)\r?$"
)
_WITH_KEYWORD = re.compile(rf"^([ \t]*+)(?:{_KEYWORD_HEAD})", re.MULTILINE)
_IN_ANY_FORM = re.compile(rf"^([ \t]*+)(?:{_KEYWORD_HEAD}|{_ARROW_HEAD}|{_C_HEAD})", re.MULTILINE)
_ALWAYS_A_KEYWORD = words("py go rs rb php kt scala swift ex exs lua pl pm jl zig")

_EXTENT = re.compile(
    r"""([ \t]*+).*+(?:
        (?:\n(?:[ \t\r]*+|[ \t]*+(?:\#|//).*+|\w++:\r?)$)*+  # blank lines, comments and labels count if more follows
        \n\1(?:[ \t)>{]|where\b|[\]}].*[:{]\r?$).*+          # a deeper line, or the end of a wrapped signature
    )*+""",
    re.MULTILINE | re.VERBOSE,
)
_INLINE_TESTS = re.compile(r"^#\[cfg\(test\)\]\s*mod \w+ \{", re.MULTILINE)
_PASSAGE = re.compile(r'"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\'|^[ \t]*+/\*[\s\S]*?(?:\*/|\Z)', re.MULTILINE)
_REMARK = re.compile(r"(?:^|\s)(?://|#(?![\w\[])|-- ).*")
_WORD = re.compile(r"\w")
_LONGEST_SIGNATURE = 60  # lines


@dataclass(frozen=True)
class Function:
    name: str
    line: int
    text: str

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")

    @property
    def head(self) -> str:
        return self.text.partition("\n")[0]

    @property
    def signature_lines(self) -> int:
        depth = 0
        for count, line in enumerate(self.text.split("\n", _LONGEST_SIGNATURE), 1):
            depth += line.count("(") - line.count(")")
            if depth <= 0:
                return count
        return 1

    @property
    def body(self) -> str:
        return "\n".join(self.text.split("\n")[self.signature_lines :])

    @property
    def is_whole(self) -> bool:
        """False where a string that runs along the margin made the function seem to end."""
        open_string = any(self.text.count(quote) % 2 for quote in ('"""', "'''", "`"))
        return not open_string and self.text.count("(") <= self.text.count(")")


def without_inline_tests(text: str) -> str:
    """Rust keeps a module's tests at the end of its file."""
    return _INLINE_TESTS.split(text, 1)[0] if "#[cfg(test)]" in text else text


def functions(path: str, text: str) -> Iterator[Function]:
    """The named functions and methods, without those nested in them."""
    heads = _WITH_KEYWORD if extension(path) in _ALWAYS_A_KEYWORD else _IN_ANY_FORM
    line, counted, position = 1, 0, 0
    while head := heads.search(text, position):
        whole = block(text, head.start())
        line += text.count("\n", counted, head.start())
        counted, position = head.start(), head.start() + len(whole)
        yield Function(head[head.lastindex or 0], line, whole.rstrip())


def block(text: str, start: int) -> str:
    """The line that begins at `start`, with all that is indented below it."""
    extent = _EXTENT.match(text, start)
    return extent[0] if extent else ""


def statements(text: str) -> list[str]:
    """Each line's code: empty for a comment, a docstring or lone punctuation."""
    text = _PASSAGE.sub(lambda passage: "\n" * passage[0].count("\n"), text)
    return [line.strip() if _WORD.search(line) else "" for line in (_REMARK.sub("", raw) for raw in text.split("\n"))]
