"""A loopback stand-in for a local chat-completions server, with llama.cpp's limits and errors."""

import contextlib
import inspect
import json
import math

from aiohttp import web

from bot.demo.loopback import LoopbackServer


def error(status, message, **details):
    return web.json_response({"error": {"code": status, "message": message, **details}}, status=status)


class FakeLocalModel(LoopbackServer):
    """`script(prompt_text)`, plain or async, returns the reply's text, or an aiohttp response to send as it is.

    `requests` holds the body of each chat request, refused ones included. `tells` is the kind of server whose way of
    telling the context size is copied: "llama.cpp", "vllm", "ollama", "lm studio", or None.
    """

    def __init__(self, script, *, context=8192, tells="llama.cpp", models=("tiny-coder",), bytes_per_token=3.5):
        super().__init__()
        self.script, self.context, self.tells, self.models = script, context, tells, models
        self.bytes_per_token = bytes_per_token
        self.requests = []
        self.loading = False
        self.app.middlewares.append(self._unless_loading)
        self.app.router.add_get("/v1/models", self._models)
        self.app.router.add_post("/v1/chat/completions", self._chat)
        if tells in ("ollama", "lm studio"):
            self.app.router.add_get("/api/ps" if tells == "ollama" else "/api/v0/models", self._loaded)

    @property
    def prompts(self):
        return ["\n\n".join(message["content"] for message in body["messages"]) for body in self.requests]

    @web.middleware
    async def _unless_loading(self, request, handler):
        return error(503, "Loading model", type="unavailable_error") if self.loading else await handler(request)

    async def _models(self, _):
        told = {"llama.cpp": {"meta": {"n_ctx": self.context}}, "vllm": {"max_model_len": self.context}}
        data = [{"id": name, "object": "model", **told.get(self.tells, {})} for name in self.models]
        return web.json_response({"object": "list", "data": data})

    async def _loaded(self, _):
        if self.tells == "ollama":
            return web.json_response({"models": [{"name": n, "context_length": self.context} for n in self.models]})
        sizes = {"max_context_length": 131072, "loaded_context_length": self.context}
        return web.json_response({"data": [{"id": name, **sizes} for name in self.models]})

    async def _chat(self, request):
        self.requests.append(body := await request.json())
        prompt = self.prompts[-1]
        if body["model"] not in self.models:
            return error(404, f"model '{body['model']}' not found")
        if (used := math.ceil(len(prompt.encode()) / self.bytes_per_token)) >= self.context:
            message = f"request ({used} tokens) exceeds the available context size ({self.context} tokens)"
            return error(400, message, type="exceed_context_size_error")
        reply = self.script(prompt)
        reply = await reply if inspect.isawaitable(reply) else reply
        if not isinstance(reply, str):
            return reply
        room = int(min(self.context - used, body.get("max_tokens", self.context)) * self.bytes_per_token)
        return await self._stream(request, reply[:room], "length" if len(reply) > room else "stop")

    async def _stream(self, request, text, reason):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        deltas = [
            {"role": "assistant", "content": None},
            *({"content": text[at : at + 7]} for at in range(0, len(text), 7)),
        ]
        for choice in (*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": reason}):
            await response.write(event({"choices": [{"index": 0, "finish_reason": None, **choice}]}))
        with contextlib.suppress(ConnectionError):  # the client may leave at the finish reason
            await response.write(b"data: [DONE]\n\n")
        return response


def event(value):
    return f"data: {json.dumps(value, ensure_ascii=False)}\n\n".encode()


def block(path, old, new):
    """An edit in the form that the lane asks for."""
    return "\n".join(filter(None, (path, "<<<<<<< SEARCH", old, "=======", new, ">>>>>>> REPLACE\n")))
