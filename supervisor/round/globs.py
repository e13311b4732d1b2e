"""Matches paths against patterns with *, ?, [a-z], ** and {a,b}, in time that no pattern can blow up."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase

_INNER_BRACES = re.compile(r"\{([^{}]*)\}")
_WILDCARD = re.compile(r"[*?\[{]")
_MOST_CHOICES = 64


def _choices(pattern: str) -> list[str]:
    done: list[str] = []
    waiting = [pattern]
    while waiting and len(done) < _MOST_CHOICES:
        text = waiting.pop()
        if braces := _INNER_BRACES.search(text):
            waiting += [text[: braces.start()] + choice + text[braces.end() :] for choice in braces[1].split(",")]
        else:
            done.append(text)
    return done


def _fits(names: list[str], parts: list[str]) -> bool:
    reached = {0}  # how many names the parts so far can cover
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}
        if not reached:
            return False
    return len(names) in reached


def matcher(pattern: str) -> Callable[[str], bool]:
    """Tests relative paths. As in .gitignore, a pattern with no slash matches a name in any folder."""
    choices = [
        (choice if "/" in choice else f"**/{choice}").removeprefix("./").split("/") for choice in _choices(pattern)
    ]
    return lambda path: any(_fits(path.split("/"), parts) for parts in choices)


def split_folder(pattern: str) -> tuple[str, str]:
    """The plain folder that a pattern starts with, and the pattern to match below it."""
    cut = _WILDCARD.split(pattern)[0].rfind("/") + 1
    return pattern[:cut], f"./{pattern[cut:]}" if cut else pattern
