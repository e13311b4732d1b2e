"""The list of languages, and look-ups across them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

from supervisor.languages import bun, cmake, deno, dotnet, go, javascript, jvm, others, php, python, ruby, rust
from supervisor.languages.language import Language

T = TypeVar("T")
_NAME_STARTS = "(^|/)"

# A project in several languages runs their commands in this order.
LANGUAGES = (
    python.PYTHON,
    javascript.JAVASCRIPT,
    bun.BUN,
    deno.DENO,
    go.GO,
    rust.RUST,
    ruby.RUBY,
    cmake.CMAKE,
    jvm.JVM,
    php.PHP,
    dotnet.DOTNET,
    *others.OTHERS,
)

BY_EXTENSION = {ending: language for language in LANGUAGES for ending in language.extensions}
_UNKNOWN = Language("unknown", {})


def extension(path: str) -> str:
    stem, _, ending = path.rpartition("/")[2].rpartition(".")
    return ending.lower() if stem else ""


def language_of(path: str) -> Language:
    return BY_EXTENSION.get(extension(path), _UNKNOWN)


def has_own_tests(path: str) -> bool:
    """Whether code in this file's language is usually tested in that language. Shell scripts, say, are not."""
    return bool(language_of(path).detect or language_of(path).test_marker)


def source_languages(names: Iterable[str]) -> set[str]:
    """The languages of the files that these languages' tools run."""
    return {language.runs or language.name for language in LANGUAGES if language.name in names}


def _alternatives(pattern: str) -> Iterator[str]:
    """The parts between the `|` that stand in no group."""
    start = depth = 0
    for sign in re.finditer(r"\\.|\[\^?\]?(?:\\.|[^\]])*\]|[()|]", pattern):
        depth += {"(": 1, ")": -1}.get(sign[0], 0)
        if sign[0] == "|" and not depth:
            yield pattern[start : sign.start()]
            start = sign.end()
    yield pattern[start:]


def any_language(pattern_of: Callable[[Language], str], *common: str) -> re.Pattern[str]:
    """Matches what any language's pattern, or any of `common`, does. `^` and `$` match at every line."""
    choices = [each for pattern in (*common, *map(pattern_of, LANGUAGES)) if pattern for each in _alternatives(pattern)]
    # Under one test for the start of a name, they are not each tried at every letter of every path.
    names = "|".join(each.removeprefix(_NAME_STARTS) for each in choices if each.startswith(_NAME_STARTS))
    patterns = [each for each in choices if not each.startswith(_NAME_STARTS)]
    patterns += [f"{_NAME_STARTS}(?:{names})"] if names else []
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.MULTILINE)


def merged(table_of: Callable[[Language], Mapping[str, T]]) -> dict[str, T]:
    return {key: value for language in LANGUAGES for key, value in table_of(language).items()}


def listed(items_of: Callable[[Language], tuple[T, ...]]) -> tuple[T, ...]:
    return tuple(item for language in LANGUAGES for item in items_of(language))
