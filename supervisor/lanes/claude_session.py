"""One conversation with a running client: serves our tools to it, and watches what it spends."""

import asyncio
import contextlib
from dataclasses import replace

from supervisor.lanes import claude_events as events
from supervisor.lanes.claude_client import Client, Event
from supervisor.lanes.model import Conversation, Ending, Result, Tool, ToolResult, Usage

SERVER = "nightwarden"

_COST = "get_session_cost"
_SETTLE_SECONDS = 10
_SIGNS_OF_LIFE = {"stream_event", "assistant", "user"}  # not the client's notices of its own retries
# Above its default size, the client would swap a result for the path of a file that the model cannot read.
_TOOL_META = {"anthropic/maxResultSizeChars": 500_000}


def _listing(tool: Tool) -> Event:
    return {"name": tool.name, "description": tool.description, "inputSchema": dict(tool.schema), "_meta": _TOOL_META}


class Session:
    """The client asks the model again only once its tool calls are answered, so to stop it we do not answer."""

    def __init__(self, client: Client, conversation: Conversation, metered: bool) -> None:
        self._client = client
        self._conversation = conversation
        self._metered = metered
        self._tools = {tool.name: tool for tool in conversation.tools}
        self._calls: asyncio.Queue[Event] = asyncio.Queue()
        self._working = False
        self._activity = asyncio.Event()
        self._settled = asyncio.Event()  # the model's latest reply is complete, and its cost known
        self._usage = Usage()
        self._limit: Result | None = None
        self._error: str | None = None
        self._words = ""

    async def run(self, system: Event) -> Result:
        """`system` holds the fields that set the system prompt, which is too long and too private for an argument."""
        self._ask("initialize", **system)
        tasks = [asyncio.create_task(job) for job in (self._work(), self._listen(), self._await_silence())]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            return replace(next(task for task in tasks if task.done()).result(), words=self._words)
        finally:
            self._client.kill()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _work(self) -> Result:
        """Runs the tool calls, one at a time."""
        while True:
            request = await self._calls.get()
            self._working = True
            outcome = await self._call(request["request"]["message"]["params"])
            # A call can arrive before the end of the reply that holds it. A stream that broke never ends.
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_SETTLE_SECONDS):
                    await self._settled.wait()
            if ending := Result(Ending.ENDED) if outcome.final else self._reason_to_stop():
                return ending
            self._answer(request, {"content": [{"type": "text", "text": outcome.text}], "isError": outcome.failed})
            self._working = False
            self._activity.set()

    async def _call(self, call: Event) -> ToolResult:
        if tool := self._tools.get(call["name"]):
            return await tool.call(call.get("arguments") or {})
        return ToolResult(f"There is no tool called {call['name']}.", failed=True)

    async def _await_silence(self) -> Result:
        while True:
            self._activity.clear()
            try:
                async with asyncio.timeout(self._conversation.patience):
                    await self._activity.wait()
            except TimeoutError:
                if not self._working and not self._activity.is_set():
                    return Result(Ending.SILENT, cause=f"Claude said nothing for {self._conversation.patience:.0f} s.")

    async def _listen(self) -> Result:
        while event := await self._client.receive():
            if event["type"] in _SIGNS_OF_LIFE:
                self._activity.set()
            if ending := await self._hear(event):
                return ending
        return Result(Ending.OUTAGE, cause=f"The Claude Code client stopped. {self._client.complaint}".strip())

    async def _hear(self, event: Event) -> Result | None:
        match event:
            case {"type": "stream_event", "event": {"type": "message_start"}}:
                self._settled.clear()
                return self._reason_to_stop()  # the client went on by itself, as after a call to an unknown tool
            case {"type": "stream_event", "event": {"type": "message_stop"}}:
                self._ask(_COST)
            case {"type": "control_response", "response": {"request_id": name} as reply} if name == _COST:
                await self._report(events.with_cost(self._usage, reply.get("response", {}).get("text", "")))
                self._settled.set()
            case {"type": "control_response", "response": {"request_id": "initialize"}}:
                self._send_prompt()
            case {"type": "control_request"}:
                self._serve(event)
            case {"type": "assistant", "error": str(error)}:
                self._error = error
            case {"type": "assistant", "message": message}:
                self._note(message)
            case {"type": "rate_limit_event", "rate_limit_info": limits}:
                self._limit = events.limit_reached(limits)
                await self._report(events.with_windows(self._usage, limits))
            case {"type": "system", "subtype": "api_retry"}:
                return events.hopeless_retry(event, self._metered)
            case {"type": "result"}:
                await self._report(replace(self._usage, dollars=event.get("total_cost_usd") or self._usage.dollars))
                failure = events.failure(event, self._error, self._metered) if event["is_error"] else None
                return self._limit or failure or Result(Ending.ENDED)
        return None

    def _send_prompt(self) -> None:
        """Only once the client is up: one that we left while its sandbox started then finds no work, and exits."""
        prompt = {"role": "user", "content": self._conversation.prompt}
        # client_composed: a leading / in the prompt runs no command, and an @ reads no file.
        self._client.send({"type": "user", "message": prompt, "client_composed": True})

    def _note(self, message: Event) -> None:
        self._error = None
        self._words = "\n".join(block["text"] for block in message["content"] if block["type"] == "text") or self._words
        if message.get("stop_reason"):  # a whole reply, fetched without streaming
            self._settled.clear()
            self._ask(_COST)

    def _reason_to_stop(self) -> Result | None:
        budget = self._conversation.dollars
        if budget is not None and self._usage.dollars >= budget:
            return self._limit or Result(Ending.OVER_BUDGET, cause=f"The budget of ${budget:.2f} is spent.")
        return self._limit

    async def _report(self, usage: Usage) -> None:
        if usage != self._usage:
            self._usage = usage
            await self._conversation.on_usage(usage)

    def _serve(self, request: Event) -> None:
        """The few methods of the Model Context Protocol that a server of tools needs."""
        match request["request"].get("message"):
            case {"method": "tools/call"}:
                self._calls.put_nowait(request)
            case {"method": "tools/list"}:
                self._answer(request, {"tools": [_listing(tool) for tool in self._tools.values()]})
            case {"method": "initialize", "params": {"protocolVersion": version}}:
                server = {"name": SERVER, "version": "1"}
                self._answer(request, {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": server})
            case {"method": _}:
                self._answer(request, {})
            case _:
                self._respond(request, subtype="error", error="Not supported")

    def _ask(self, subtype: str, **fields: object) -> None:
        self._client.send({"type": "control_request", "request_id": subtype, "request": {"subtype": subtype, **fields}})

    def _answer(self, request: Event, result: Event) -> None:
        reply = {"jsonrpc": "2.0", "id": request["request"]["message"].get("id"), "result": result}
        self._respond(request, subtype="success", response={"mcp_response": reply})

    def _respond(self, request: Event, **fields: object) -> None:
        self._client.send({"type": "control_response", "response": {"request_id": request["request_id"], **fields}})
