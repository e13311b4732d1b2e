"""Tests-only work shows its worth by catching a small fault that the old tests miss."""

import ast
import asyncio
import itertools
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from supervisor.git.mirror import Mirror
from supervisor.proof import inline
from supervisor.proof.edits import Edits
from supervisor.proof.layout import is_code
from supervisor.proof.observe import Version, Versions, patience
from supervisor.proof.results import Outcome, Run
from supervisor.proof.rig import Selection, Suite
from supervisor.proof.trial import Trial

_MOST_MUTANTS = 40
_SPARE_SECONDS, _FULL_RUNS = 180, 5  # together, how long the search may take
_LARGEST_FILE = 1 << 20

_DEFINITION = re.compile(
    r"(?m)^([ \t]*)(?:(?:export|default|async|pub\S*|static|public|private|const|get|set) )*"
    r"(?:(?:def|class|function\*?|fn|func(?: \([^)]*\))?) (\w+)"
    r"|(?:(?:let|var) )?(?:[\w.]+\.)?(\w+)(?: ?[=:] ?.*(?:=>|function)"
    r"|(?<!\bif)(?<!\bfor)(?<!\bwhile)(?<!\bswitch) ?\([^\n;]*\)[^\n;]*\{$))"
)
_SWAPS = {
    "==": "!=",
    "!=": "==",
    "===": "!==",
    "!==": "===",
    "<": ">=",
    ">": "<=",
    "<=": ">",
    ">=": "<",
    "+": "-",
    "-": "+",
    "*": "+",
    "/": "*",
    "//": "*",
    "%": "*",
    "+=": "-=",
    "-=": "+=",
    "&&": "||",
    "||": "&&",
    "and": "or",
    "or": "and",
    "not": "",
    "True": "False",
    "False": "True",
    "true": "false",
    "false": "true",
    "min": "max",
    "max": "min",
    "ValueError": "KeyError",
    "TypeError": "SyntaxError",
}
_TOKEN = re.compile(
    r"""(?s)\"\"\".*?\"\"\"|'''.*?'''|#[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|[-+*/%=!<>&|]+"""
)
_ASSERTED = re.compile(
    r"(?i)\A[^\n]*(assert|expect|did not raise|Failed:)|_test\.go:\d+: |panicked at[^\n]*\n[^\n]*assert"
)


@dataclass(frozen=True)
class Mutant:
    path: str
    line: int
    text: str


@dataclass(frozen=True)
class _Function:
    path: str
    name: str
    start: int
    end: int


def _functions(path: str, text: str) -> Iterator[_Function]:
    """A function ends before the next line that is indented no deeper, other than a closing bracket."""
    for found in _DEFINITION.finditer(text):
        end = re.compile(rf"\n[ \t]{{0,{len(found[1])}}}[^\s)\]}}]").search(text, found.end())
        yield _Function(path, found[2] or found[3], found.end(), end.start() if end else len(text))


def _replacements(path: str, text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    is_python = path.endswith(".py")
    for token in _TOKEN.finditer(text, start, end):
        word, line = token[0], text[text.rfind("\n", 0, token.start()) + 1 : token.end()]
        if not is_python and re.search(r"(^|\s)//", line):
            continue
        if word in _SWAPS and (word.isalpha() or text[token.start() - 1] == " "):
            yield *token.span(), _SWAPS[word]
        elif word.isdecimal():
            yield *token.span(), str(int(word[:18]) + 1)
        elif re.fullmatch(r"""(["'])(?!\1\1).*""", word) and not (word[0] == "'" and path.endswith((".rs", ".go"))):
            yield token.end() - 1, token.end() - 1, "X"
    if is_python or re.search(r"\.[cm]?[jt]sx?$", path):
        for result in re.compile(r"(?m)\breturn ([^\n;]*[^\s,;(\[{])(?=;?$)").finditer(text, start, end):
            yield *result.span(1), "None" if is_python and result[1] != "None" else "0"


def _parses(path: str, text: str) -> bool:
    try:
        return not path.endswith(".py") or bool(ast.parse(text))
    except (SyntaxError, ValueError, RecursionError):
        return False


def _mutants_of(function: _Function, text: str, hints: set[str]) -> Iterator[Mutant]:
    """First those on a line that shares a word or a number with the new tests."""

    def shared(change: tuple[int, int, str]) -> int:
        nearby = text[text.rfind("\n", 0, text.rfind("\n", 0, change[0])) + 1 : change[1] + 40]
        return -len(hints & {*re.findall(r"\w+", nearby)})

    for start, end, word in sorted(_replacements(function.path, text, function.start, function.end), key=shared):
        if _parses(function.path, mutated := f"{text[:start]}{word}{text[end:]}"):
            yield Mutant(function.path, text.count("\n", 0, start) + 1, mutated)


def mutants(sources: Mapping[str, str], new_tests: str, old_tests: str) -> list[Mutant]:
    """Faults in the functions that the new tests name, least tested first, and in the functions that those name."""
    functions = [function for path, text in sources.items() for function in _functions(path, text)]
    mentions, named = Counter(re.findall(r"\w+", old_tests)), {*re.findall(r"\w+", new_tests)}
    definitions = Counter(function.name for function in functions)

    def among(names: set[str]) -> list[_Function]:
        found = (function for function in functions if function.name in names)
        return sorted(found, key=lambda function: (definitions[function.name], mentions[function.name]))[:6]

    direct = among(named)
    called = {word for each in direct for word in re.findall(r"\w+", sources[each.path][each.start : each.end])}
    stems = (path for path in sources if re.split(r"[/.]", path)[-2] in named)
    modules = [_Function(path, "", 0, len(sources[path])) for path in stems][:3]
    hints = {word for word in named if not mentions[word]}
    ordered: dict[str, Mutant] = {}
    for tier, share in ((direct, 0.7), (among(called - named), 0.9), (direct + modules, 1)):
        turns = itertools.zip_longest(*(_mutants_of(each, sources[each.path], hints) for each in tier))
        for mutant in filter(None, itertools.chain.from_iterable(turns)):
            if len(ordered) >= _MOST_MUTANTS * share:
                break
            ordered.setdefault(mutant.text, mutant)
    return list(ordered.values())


async def _candidates(mirror: Mirror, commit: str, edits: Edits) -> list[Mutant]:
    contents = await mirror.read(commit, list(filter(is_code, await mirror.files(commit))))

    def choose() -> list[Mutant]:
        texts = {path: content.decode(errors="surrogateescape") for path, content in contents.items()}
        tests = {path for path in texts if edits.layout and edits.layout.is_test(path)}
        sources = {path: text for path, text in texts.items() if path not in tests and len(text) < _LARGEST_FILE}
        sources |= {path: inline.split_rust(text)[0] for path, text in sources.items() if path.endswith(".rs")}
        added = ({*file.new.splitlines()} - {*file.old.splitlines()} for file in edits.tests)
        return mutants(
            sources, "\n".join(line for lines in added for line in lines), "\n".join(map(texts.__getitem__, tests))
        )

    return await asyncio.to_thread(choose)


def _asserts(run: Run, trial: Trial) -> bool:
    """A crash is not enough: a test with no assertion can crash."""
    failures = (case for case in run.cases if case.outcome == Outcome.FAIL and trial.run.count(case.test).green)
    return any(
        _ASSERTED.search(case.detail) or not case.detail for case in failures if case.test not in trial.before.flaky
    )


def _notices(run: Run, trial: Trial) -> bool:
    return bool(run.cut or run.unfinished or {*trial.worse([run])} - {trial.command})


async def hunt(mirror: Mirror, suite: Suite, versions: Versions, edits: Edits, trial: Trial) -> str | None:
    """The place of a mutant that the new tests kill and the old suite does not, if one is found."""

    async def run(version: Version, mutant: Mutant, only: Selection | None) -> Run:
        text = mutant.text
        if mutant.path.endswith(".rs"):
            whole = (await mirror.read(version.commit, [mutant.path]))[mutant.path].decode(errors="surrogateescape")
            text += f"\n\n{inline.split_rust(whole)[1]}\n"
        entry = await mirror.store(text.encode(errors="surrogateescape"))
        return await version.rig.test(
            await mirror.compose(version.commit, {mutant.path: entry}), suite, only, patience(trial.run)
        )

    files = [file.path for file in edits.tests if file.path in trial.run.per_file]
    new_tests = Selection(trial.hopefuls) if trial.hopefuls else Selection(files=files) if files else None
    neighbours = Selection(files=[file for file in files if file in trial.before.first.per_file])
    deadline = time.monotonic() + _SPARE_SECONDS + _FULL_RUNS * trial.run.seconds
    for mutant in await _candidates(mirror, versions.head.commit, edits):
        if time.monotonic() > deadline:
            break
        if not _asserts(await run(versions.head, mutant, new_tests), trial):
            continue
        if neighbours.files and _notices(await run(versions.base, mutant, neighbours), trial):
            continue
        if not _notices(await run(versions.base, mutant, None), trial):
            return f"{mutant.path}:{mutant.line}"
    return None
