"""Rules as tables: programs on the left, the subcommands to block on the right.

A pattern is a list of words, and commas separate patterns. `a|b` is either word, `*` any text and `...` any words.
`--flag` must be present and `!word` absent, anywhere on the line. `ALWAYS` blocks every use of the program.
"""

from itertools import pairwise, takewhile

from guards.quick import Iterator, Mapping, Sequence
from guards.rules.blocks import Block
from guards.shell.model import Call, by_program, glob_matches, words

ALWAYS = "(always)"

_HELP = words("--help -help --version -V -h help version")
_REHEARSALS = words("""
    --help -help --dry-run --dryrun --dryRun -dry-run --dry --dry-run=client --dry-run=server --dry-run=true --what-if
    --whatif -WhatIf --simulate --pretend --noop --no-act --just-print --assumeno --print-uris --preview-only
    --validate-only --generate-cli-skeleton -DdryRun=true
""")


class PatternTable:
    def __init__(self, block: Block, patterns: Mapping[str, str]) -> None:
        self.block = block
        self.patterns = by_program(patterns)

    def blocks_for(self, call: Call) -> Iterator[Block]:
        patterns = self.patterns.get(call.name)
        if patterns is None or (len(call.args) == 1 and call.args[0] in _HELP - {"-h"}):
            return
        if patterns == ALWAYS or (not is_rehearsal(call) and matches(patterns, _tasks(call))):
            yield about(self.block, call)


def _tasks(call: Call) -> Sequence[str]:
    """Some tools chain tasks with punctuation, as in `mix do a, b` and `sbt "a; +b"`."""
    if call.name not in ("mix", "sbt", "lein"):
        return call.args
    return " ".join(call.args).translate(str.maketrans(",;+", "   ")).split()


def about(block: Block, call: Call) -> Block:
    return block.about(" ".join((call.name, *call.args)))


def is_rehearsal(call: Call) -> bool:
    """Asks for help or a dry run. What follows `--` belongs to another program."""
    own = list(takewhile(lambda arg: arg != "--", call.args))
    if any(arg in _REHEARSALS and value in ("false", "none") for arg, value in pairwise(own)):
        return False
    return not _REHEARSALS.isdisjoint(own) or own[-1:] == ["-h"] or own[:1] == ["help"]


def matches(patterns: str, args: Sequence[str]) -> bool:
    return any(_matches(pattern.split(), args) for pattern in patterns.split(",") if pattern.strip())


def _matches(pattern: list[str], args: Sequence[str]) -> bool:
    return (
        all(_is_present(word, args) for word in pattern if word.startswith("-"))
        and not any(_is_present(word[1:], args) for word in pattern if word.startswith("!"))
        and _starts_with([word for word in pattern if not word.startswith(("-", "!"))], args)
    )


def _starts_with(wanted: list[str], args: Sequence[str]) -> bool:
    """A word after an option may be its value or the subcommand; both readings are tried."""
    if not wanted:
        return True
    skips_anything = wanted[0] == "..."
    word, *rest = wanted[skips_anything:]
    may_be_value = False
    for position, arg in enumerate(args):
        is_option = arg.startswith(("-", "+"))
        if not is_option and _is(word, arg) and _starts_with(rest, args[position + 1 :]):
            return True
        if not (is_option or may_be_value or skips_anything):
            return False
        may_be_value = is_option and "=" not in arg
    return False


def _is(word: str, arg: str) -> bool:
    return any(glob_matches(arg, choice) for choice in word.split("|"))


def _is_present(word: str, args: Sequence[str]) -> bool:
    letters = [choice[1] for choice in word.split("|") if len(choice) == 2 and choice.startswith("-")]
    bundles = "".join(filter(_is_bundle, args))
    return any(letter in bundles for letter in letters) or any(
        _is(word, arg) or _is(word, arg.partition("=")[0]) for arg in args
    )


def _is_bundle(arg: str) -> bool:
    """`-fd` is two flags; `-HUP` and `-Iseconds` are not."""
    return arg.startswith("-") and arg[1:].isalpha() and len(arg) <= (3 if arg.isupper() else 6)
