"""Boils a failure's text down to one line, so that failures with one cause can be counted and named."""

import re
from collections import Counter
from collections.abc import Iterable

from guards.sandbox import WORKSPACE
from supervisor.languages.files import is_installed
from supervisor.languages.registry import any_language

_ERROR = re.compile(
    r"(?m)^(?:E +|Caused by: |[ \t]*)"
    r"((?:[\w.:\\]*(?:Error|Exception|ImproperlyConfigured|NotFound|gaierror)\b(?: \[\w+\])?|error|panic)"
    r"(?::[^\n]*|$))|^(.*(?:command not found|: not found|No module named \S+))$"
)
_PLACE = re.compile(
    rf'File "{WORKSPACE}/([^"\n]+)", line (\d+)|{WORKSPACE}/([^\s:()]+):(\d+)|^([\w./-]+\.\w+):(\d+): ', re.MULTILINE
)
_INNERMOST_LAST = re.compile(r"(?m)^(Traceback \(most|E {3})")
_ASSERTION = any_language(lambda language: language.failed_assertion, r"\A[^\n]*(?i:assert|expect)")
_OF_THE_ENVIRONMENT = re.compile(
    r"(?i)connect|ECONN|no module named|cannot find (module|package)|ImproperlyConfigured|OperationalError"
    r"|InterfaceError|not found|doesn't exist|KeyError: '[A-Z_]+'|environment variable|getaddrinfo|gaierror"
)
_LONGEST = 200


def error_in(text: str) -> str:
    """The error that ended a test or a program. Empty if it is a failed assertion, or none is named."""
    found = [match[1] or match[2] for match in _ERROR.finditer(text)]
    line = found[-1 if _INNERMOST_LAST.search(text) else 0].strip() if found else ""
    return "" if _ASSERTION.search(line) else line.replace(f"{WORKSPACE}/", "")[:_LONGEST]


def _place_in(text: str) -> str:
    places = [":".join(filter(None, match.groups())) for match in _PLACE.finditer(text)]
    own = [place for place in places if not is_installed(place) and not place.startswith(("/", ".."))]
    return own[-1 if _INNERMOST_LAST.search(text) else 0] if own else ""


def commonest(texts: Iterable[str]) -> tuple[str, int]:
    """The commonest error with the place where it was raised, and how many of the texts have it."""
    errors = [(error, text) for text in texts if (error := error_in(text))]
    if not errors:
        return "", 0
    [(error, count)] = Counter(error for error, _ in errors).most_common(1)
    place = _place_in(next(text for each, text in errors if each == error))
    return f"{error} ({place})" if place else error, count


def blames_the_environment(error: str) -> bool:
    return bool(_OF_THE_ENVIRONMENT.search(error))
