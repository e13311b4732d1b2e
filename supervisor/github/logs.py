"""Cuts a CI job's log down to the part that says why it failed."""

import re
from collections.abc import Callable

LONGEST_LOG = 6000

_NOISE = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[0-9;]*[A-Za-z]|##\[(?:end)?group\]", re.MULTILINE)
_STEP_FAILED = re.compile(r"^##\[error\]Process completed with exit code.*", re.MULTILINE)
_ERROR = re.compile(r"^##\[error\].*", re.MULTILINE)


def telling_end(log: str, redact: Callable[[str], str]) -> str:
    """The lines up to the first failed step, or else the last error. What follows is uploads and clean-up."""
    text = redact(_NOISE.sub("", log.replace("\r\n", "\n")))
    failure = _STEP_FAILED.search(text) or next(reversed(list(_ERROR.finditer(text))), None)
    text = (text[: failure.end()] if failure else text).strip()
    if len(text) <= LONGEST_LOG:
        return text
    end = text[-LONGEST_LOG:]
    start = end.find("\n", 0, LONGEST_LOG // 2) + 1
    return end[start:]
