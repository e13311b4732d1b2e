"""Finds secrets in text: the exact values we hold, and the shapes of well-known keys."""

import re
from collections.abc import Iterable

MASK = "[secret]"
_SHORTEST_KNOWN = 8  # masking a shorter value would garble ordinary words

_SHAPES = {
    "a Telegram bot token": r"(?<!\d)\d{6,12}(?::|%3A)[A-Za-z0-9_-]{30,}",
    "an API key": r"\bsk-(?:ant-|proj-)[A-Za-z0-9_-]{16,}|\bsk-[A-Za-z0-9]{32,}|\bAIza[A-Za-z0-9_-]{35}",
    "a GitHub or GitLab token": r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,})",
    "an AWS key": r"\b(?:AKIA|ASIA)(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}\b",
    "a Slack token": r"\bxox[abprs]-[A-Za-z0-9-]{20,}",
    "a Stripe key": r"\b[sr]k_live_[A-Za-z0-9]{20,}",
    "a package registry token": r"\bnpm_[A-Za-z0-9]{36}|\bpypi-Ag[\w-]{50,}|\bhf_[A-Za-z0-9]{34}",
    "a private key": r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:[A-Za-z0-9+/=\s]|\\n){40,}",
}
_PATTERNS = {kind: re.compile(shape) for kind, shape in _SHAPES.items()}
# Masked in output, but too common in honest test data to hold a change for.
_URL_PASSWORD = re.compile(r"(?<=://)([^\s/:@]{0,200}:)[^\s/@]{1,500}(?=@)")


def find_secret(text: str) -> str | None:
    """The kind of the first key-shaped string in `text`, such as "an AWS key"."""
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.search(text)), None)


class Redactor:
    """Masks secrets. Its result always encodes as UTF-8."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._known = sorted((value for value in known if len(value) >= _SHORTEST_KNOWN), key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for value in self._known:
            text = text.replace(value, MASK)
        for pattern in _PATTERNS.values():
            text = pattern.sub(MASK, text)
        return _URL_PASSWORD.sub(rf"\1{MASK}", text).encode(errors="replace").decode()
