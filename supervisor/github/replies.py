"""Reads one HTTP reply: as data, as a rate limit, or as a refusal with its fix."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar, cast

import httpx
from pydantic import TypeAdapter, ValidationError

from supervisor.github.errors import Refused, Unavailable

T = TypeVar("T")

_UNSTATED_WAIT = 60.0
_LONGEST_WAIT = 3600.0  # the primary limit starts afresh every hour
_LONGEST_REASON = 400


@dataclass(frozen=True)
class _Detail:
    message: str = ""
    field: str = ""
    code: str = ""
    type: str = ""  # GraphQL's only


@dataclass(frozen=True)
class Complaint:
    message: str = ""
    errors: tuple[_Detail | str, ...] = ()

    @classmethod
    def of(cls, response: httpx.Response) -> "Complaint":
        try:
            return parse(response.content, cls)
        except Unavailable:
            return cls()

    @property
    def kinds(self) -> set[str]:
        return {error.type for error in self.errors if isinstance(error, _Detail)}

    @property
    def reason(self) -> str:
        details = (e if isinstance(e, str) else e.message or f"{e.field} {e.code}" for e in self.errors)
        return " ".join(": ".join(filter(None, (self.message, *details))).split()).rstrip(".")


@functools.cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def parse(content: bytes, shape: type[T]) -> T:
    try:
        return cast(T, _adapter(cast(Any, shape)).validate_json(content))
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"])) or "its start"
        text = f"GitHub's reply could not be read, at {where}. If this lasts, check the API address and any proxy."
        raise Unavailable(text) from None


def wait_asked(response: httpx.Response, now: datetime) -> float | None:
    """The seconds to wait, if this reply says that a rate limit was reached."""
    headers = response.headers
    spent = headers.get("x-ratelimit-remaining") == "0"
    if not _is_limited(response, spent):
        return None
    if headers.get("retry-after", "").isdecimal():
        return min(float(headers["retry-after"]), _LONGEST_WAIT)
    if spent and headers.get("x-ratelimit-reset", "").isdecimal():
        left = float(headers["x-ratelimit-reset"]) - _server_time(response, now).timestamp()
        return min(max(left, 0) + 1, _LONGEST_WAIT)
    return _UNSTATED_WAIT


def _is_limited(response: httpx.Response, spent: bool) -> bool:
    if response.status_code == 403:
        return spent or "retry-after" in response.headers or "rate limit" in Complaint.of(response).reason.lower()
    if response.status_code == 422:
        return "submitted too quickly" in Complaint.of(response).reason
    if response.status_code == 200 and response.url.path.endswith("/graphql"):
        return bool(Complaint.of(response).kinds & {"RATE_LIMITED", "RATE_LIMIT"})
    return response.status_code == 429


def _server_time(response: httpx.Response, now: datetime) -> datetime:
    """A reset time is by GitHub's clock, from which ours may be far off."""
    try:
        return parsedate_to_datetime(response.headers.get("date", ""))
    except ValueError:
        return now


def refusal(response: httpx.Response, redact: Callable[[str], str]) -> Refused:
    reason = redact(Complaint.of(response).reason)[:_LONGEST_REASON] or f"HTTP {response.status_code}"
    request = f"{response.request.method} {response.url.path}"
    return Refused(f"GitHub refused {request}: {reason}. {_fix(response)}".strip(), response.status_code, reason)


def _fix(response: httpx.Response) -> str:
    needed = response.headers.get("x-accepted-github-permissions")
    if "x-github-sso" in response.headers:
        return "Authorize the token for the organization's single sign-on."
    if response.status_code == 404:
        return "Check the name, and that the token has access to the repository."
    if response.status_code == 403 and needed:
        return f"The token needs this permission: {needed}."
    if response.status_code == 403 or "FORBIDDEN" in Complaint.of(response).kinds:
        return "Check that the token and its account may write to the repository."
    return ""
