"""Each way to reach a cloud vendor: a lane, and the stand-in that it talks to."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, replace

import pytest

from bot.demo.model import ScriptedModel, steps
from supervisor.lanes import codex
from supervisor.lanes.claude import ClaudeLane
from tests.lanes import codex_model, signin

KEY = "dummy-key-for-tests"


@dataclass(frozen=True)
class Account:
    lane_type: type
    stand_in: type
    search_tool: str
    certificate_variable: str
    sign_in: Callable | None = None  # without one, a key

    def lane(self, home, model):
        if self.sign_in:
            self.sign_in(home)
        return self.lane_type(home, None if self.sign_in else KEY, model.url)


CLAUDE = Account(ClaudeLane, ScriptedModel, "WebSearch", "NODE_EXTRA_CA_CERTS")
CODEX = Account(codex.CodexLane, codex_model.ScriptedCodex, "web_search", "CODEX_CA_CERTIFICATE")
needs_codex = pytest.mark.skipif(not codex.installed(), reason="needs the codex extra")
KEYED = [pytest.param(CLAUDE, id="claude-key"), pytest.param(CODEX, id="codex-key", marks=needs_codex)]
SIGNED_IN = [
    pytest.param(replace(CLAUDE, sign_in=signin.sign_in), id="claude-signed-in"),
    pytest.param(replace(CODEX, sign_in=codex_model.sign_in), id="codex-signed-in", marks=needs_codex),
]


@contextlib.asynccontextmanager
async def serving(stand_in, monkeypatch):
    """Whatever a client might send to its real vendor stays on this machine."""
    async with stand_in(steps()) as model:
        for name, value in {"https_proxy": model.url, "http_proxy": model.url, "no_proxy": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
            monkeypatch.setenv(name.upper(), value)
        if isinstance(model, codex_model.ScriptedCodex):
            model.renews_sign_ins(monkeypatch)
        yield model
