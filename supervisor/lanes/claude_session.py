"""One conversation in Claude Code's protocol, in which we are a server of tools."""

from dataclasses import replace

from supervisor.lanes import claude_events as events
from supervisor.lanes.client import Event
from supervisor.lanes.model import Ending, Result, Tool, ToolResult
from supervisor.lanes.session import Call, Session

SERVER = "nightwarden"

_COST = "get_session_cost"
_SIGNS_OF_LIFE = {"stream_event", "assistant", "user"}  # not the client's notices of its own retries
# Above its default size, the client would swap a result for the path of a file that the model cannot read.
_TOOL_META = {"anthropic/maxResultSizeChars": 500_000}


def _listing(tool: Tool) -> Event:
    return {"name": tool.name, "description": tool.description, "inputSchema": dict(tool.schema), "_meta": _TOOL_META}


def control_request(subtype: str, **fields: object) -> Event:
    return {"type": "control_request", "request_id": subtype, "request": {"subtype": subtype, **fields}}


class ClaudeSession(Session):
    vendor = "Claude"
    _error: str | None = None  # the client's name for the last API error

    def _return(self, call: Call, outcome: ToolResult) -> None:
        self._answer(call.request, {"content": [{"type": "text", "text": outcome.text}], "isError": outcome.failed})

    async def _hear(self, event: Event) -> Result | None:
        if event.get("type") in _SIGNS_OF_LIFE:
            self._activity.set()
        match event:
            case {"type": "stream_event", "event": {"type": "message_start"}}:
                self._settled.clear()
                return self._reason_to_stop()  # the client went on by itself, as after a call to an unknown tool
            case {"type": "stream_event", "event": {"type": "message_stop"}}:
                self._client.send(control_request(_COST))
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
            self._client.send(control_request(_COST))

    def _serve(self, request: Event) -> None:
        """The few methods of the Model Context Protocol that a server of tools needs."""
        match request["request"].get("message"):
            case {"method": "tools/call", "params": params}:
                self._calls.put_nowait(Call(params["name"], params.get("arguments") or {}, request))
            case {"method": "tools/list"}:
                self._answer(request, {"tools": [_listing(tool) for tool in self._tools.values()]})
            case {"method": "initialize", "params": {"protocolVersion": version}}:
                server = {"name": SERVER, "version": "1"}
                self._answer(request, {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": server})
            case {"method": _}:
                self._answer(request, {})
            case _:
                self._respond(request, subtype="error", error="Not supported")

    def _answer(self, request: Event, result: Event) -> None:
        reply = {"jsonrpc": "2.0", "id": request["request"]["message"].get("id"), "result": result}
        self._respond(request, subtype="success", response={"mcp_response": reply})

    def _respond(self, request: Event, **fields: object) -> None:
        self._client.send({"type": "control_response", "response": {"request_id": request["request_id"], **fields}})
