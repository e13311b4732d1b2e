"""A loopback stand-in for the Messages API, whose answers come from a script."""

import asyncio
import inspect
import json
import os
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from aiohttp import web

from bot.demo.loopback import LoopbackServer
from supervisor.model.usage import Window

Json = dict[str, Any]

_UNIFIED = "anthropic-ratelimit-unified-"
_ERROR_KINDS = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass(frozen=True)
class Turn:
    """One request, as a script sees it."""

    prompt: str
    system: str
    number: int  # how many times the model has answered so far
    results: tuple[str, ...]
    tools: tuple[str, ...]
    headers: Mapping[str, str]  # names in lower case
    body: Json = field(repr=False)

    @property
    def pictures(self) -> int:
        """How many came with the prompt."""
        return len(_blocks(self.body["messages"][0]["content"], "image"))


class Use:
    """Calls a tool by its short name. A list of these calls several in one answer."""

    def __init__(self, name: str, /, **arguments: object) -> None:
        self.name = name
        self.arguments = arguments


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class Hang:
    """Never answers."""


@dataclass(frozen=True)
class Refuse:
    status: int
    headers: Mapping[str, str] = field(default_factory=dict)
    kind: str | None = None  # by default, the error type that the service gives with this status
    message: str = "Refused by the script"


Reply = Use | Say | Hang | Refuse | Sequence[Use | Say]
Script = Callable[[Turn], Reply | Awaitable[Reply]]


def steps(*replies: Reply) -> Script:
    """A script that gives these replies in turn, and then says that it is done."""
    return lambda turn: replies[turn.number] if turn.number < len(replies) else Say("Done.")


def usage_headers(five_hour: Window | None = None, week: Window | None = None, **others: str) -> dict[str, str]:
    """What a subscription's answers say of its windows. `others` are more fields, such as overage_status."""
    fields = {"status": "allowed"}
    for span, window in (("5h", five_hour), ("7d", week)):
        if window:
            fields[f"{span}_status"] = "allowed" if window.used < 1 else "rejected"
            fields[f"{span}_utilization"] = str(window.used)
            fields[f"{span}_reset"] = str(int(window.resets_at.timestamp()))
    return {_UNIFIED + name.replace("_", "-"): value for name, value in (fields | others).items()}


def limit_headers(resets_at: datetime, *, weekly: bool = False, **others: str) -> dict[str, str]:
    """The headers of a subscription whose 5-hour or weekly window is full."""
    full = Window(1.0, resets_at)
    return usage_headers(
        None if weekly else full,
        full if weekly else None,
        status="rejected",
        reset=str(int(resets_at.timestamp())),
        representative_claim="seven_day" if weekly else "five_hour",
        **others,
    )


def usage_limit(resets_at: datetime, *, weekly: bool = False) -> Refuse:
    return Refuse(429, limit_headers(resets_at, weekly=weekly), message="This request would exceed your usage limit")


def _blocks(content: str | list[Json], kind: str) -> list[Json]:
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [block for block in blocks if block["type"] == kind]


def _text(content: str | list[Json]) -> str:
    return "\n".join(block["text"] for block in _blocks(content, "text"))


def _short(tool: str) -> str:
    return tool.split("__", 2)[-1]


def _read_turn(body: Json, headers: Mapping[str, str]) -> Turn:
    messages = body["messages"]
    users = [message["content"] for message in messages if message["role"] == "user"]
    return Turn(
        # The client puts reminders of its own before the prompt.
        prompt=_blocks(users[0], "text")[-1]["text"],
        system=_text(body.get("system", "")),
        number=sum(message["role"] == "assistant" for message in messages),
        results=tuple(_text(block.get("content", "")) for user in users for block in _blocks(user, "tool_result")),
        tools=tuple(_short(tool["name"]) for tool in body.get("tools", ())),
        headers={name.lower(): value for name, value in headers.items()},
        body=body,
    )


def _broken_rule(body: Json) -> str | None:
    if missing := next((name for name in ("model", "max_tokens", "messages") if not body.get(name)), None):
        return f"{missing}: Field required"
    names = [tool["name"] for tool in body.get("tools", ())]
    if len(set(names)) < len(names):
        return "tools: Tool names must be unique."
    custom = [tool for tool in body.get("tools", ()) if tool.get("type", "custom") == "custom"]  # not the vendor's own
    if any(tool.get("input_schema", {}).get("type") != "object" for tool in custom):
        return "tools: input_schema.type: Input should be 'object'"
    unanswered: set[str] = set()
    for content in (message["content"] for message in body["messages"] if message["role"] != "system"):
        if {block["tool_use_id"] for block in _blocks(content, "tool_result")} != unanswered:
            return "messages: each tool_use needs its tool_result in the next message"
        if not all(block["text"].strip() for block in _blocks(content, "text")):
            return "messages: text content blocks must be non-empty"
        unanswered = {block["id"] for block in _blocks(content, "tool_use")}
    return None


def _content(part: Use | Say, body: Json) -> Json:
    if isinstance(part, Say):
        return {"type": "text", "text": part.text}
    name = next((tool["name"] for tool in body.get("tools", ()) if _short(tool["name"]) == part.name), part.name)
    return {"type": "tool_use", "id": f"toolu_{os.urandom(12).hex()}", "name": name, "input": part.arguments}


def _events(message: Json) -> Iterator[Json]:
    # As in the real stream, the count of output tokens comes only at the end.
    usage = message["usage"] | {"output_tokens": 1}
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None, "usage": usage}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            start, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            start = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    yield {"type": "message_stop"}


class Scripted(LoopbackServer):
    """What the stand-ins of every vendor share.

    A request that offers no tools is a health check: it is answered without the script, and kept in `checks`.
    """

    def __init__(self, script: Script) -> None:
        super().__init__()
        self.script = script
        self.requests: list[Turn] = []
        self.checks: list[Turn] = []
        self.windows: Mapping[str, str] = {}  # headers on every reply; see `usage_headers`
        self.tokens = (100, 20)  # in and out, for each reply
        self.keys: set[str] | None = None  # None accepts any credential
        self.fault: Reply | None = None  # answers every request, health checks too

    def _accepts(self, key: str) -> bool:
        return bool(key) and (self.keys is None or key in self.keys)

    async def reply(self, turn: Turn) -> Refuse | Sequence[Use | Say]:
        (self.requests if turn.tools else self.checks).append(turn)
        script = self.script if turn.tools else lambda _: Say("OK")
        planned = script(turn) if self.fault is None else self.fault
        reply = await planned if inspect.isawaitable(planned) else planned
        if isinstance(reply, Hang):
            return await asyncio.Future[Refuse]()
        return [reply] if isinstance(reply, Use | Say) else reply

    def _refusal(self, refusal: Refuse, body: Json) -> web.Response:
        return web.json_response(body, status=refusal.status, headers={**self.windows, **refusal.headers})

    def _stream(self, events: Iterator[Json]) -> web.Response:
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return web.Response(text=stream, content_type="text/event-stream", headers=self.windows)


class ScriptedModel(Scripted):
    def __init__(self, script: Script) -> None:
        super().__init__(script)
        self.app.router.add_post("/v1/messages", self._messages)

    async def _messages(self, request: web.Request) -> web.Response:
        body = await request.json()
        reply = self._objection(request.headers, body) or await self.reply(_read_turn(body, request.headers))
        if isinstance(reply, Refuse):
            error = {"type": reply.kind or _ERROR_KINDS.get(reply.status, "api_error"), "message": reply.message}
            return self._refusal(reply, {"type": "error", "error": error})
        message = self._message(reply, body)
        return (
            self._stream(_events(message)) if body.get("stream") else web.json_response(message, headers=self.windows)
        )

    def _objection(self, headers: Mapping[str, str], body: Json) -> Refuse | None:
        key = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        if not self._accepts(key):
            return Refuse(401, message="Invalid authentication credentials")
        if "anthropic-version" not in headers:
            return Refuse(400, message="anthropic-version: header is required")
        return Refuse(400, message=rule) if (rule := _broken_rule(body)) else None

    def _message(self, parts: Sequence[Use | Say], body: Json) -> Json:
        return {
            "id": f"msg_{os.urandom(12).hex()}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [_content(part, body) for part in parts],
            "stop_reason": "tool_use" if any(isinstance(part, Use) for part in parts) else "end_turn",
            "usage": {"input_tokens": self.tokens[0], "output_tokens": self.tokens[1]},
        }
