"""Logging that can hold no secret."""

import logging

from guards.redact import Redactor


class _Redacting(logging.Formatter):
    """Works on the finished line, since a library's exception text can hold the token."""

    def __init__(self, redact: Redactor) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S")
        self._redact = redact

    def format(self, record: logging.LogRecord) -> str:
        return self._redact(super().format(record))


def log_to_stderr(redact: Redactor, *, quiet: bool = False) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting(redact))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for ours in ("bot", "supervisor"):
        logging.getLogger(ours).setLevel(logging.WARNING if quiet else logging.INFO)
