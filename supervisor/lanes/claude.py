"""The Claude lane: the vendor's unmodified client, with no tools but ours."""

import json
import os
from dataclasses import dataclass, field, replace

from guards.redact import Redactor
from supervisor.home import Home
from supervisor.lanes import claude_client
from supervisor.lanes.claude_client import Event
from supervisor.lanes.claude_session import SERVER, Session
from supervisor.lanes.model import Conversation, Ending, Result, Usage

_CHECK_SECONDS = 20
_DAY_IN_MS = str(24 * 3600 * 1000)

_ARGUMENTS = (
    *("--input-format=stream-json", "--output-format=stream-json", "--verbose", "--include-partial-messages"),
    *("--tools=", f"--allowedTools=mcp__{SERVER}", "--permission-mode=dontAsk"),
    *("--setting-sources=", "--disable-slash-commands", "--no-session-persistence", "--strict-mcp-config"),
    "--mcp-config=" + json.dumps({"mcpServers": {SERVER: {"type": "sdk", "name": SERVER}}}),
)
_ENV = {
    "CLAUDE_CODE_ENTRYPOINT": "sdk-py",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO": "1",  # it would describe the client's empty folder, not the workspace
    "CLAUDE_CODE_MAX_RETRIES": "4",  # about 10 s in all
    # Our tools keep their own limits: the client must not defer, shorten, time out or background them.
    "ENABLE_TOOL_SEARCH": "false",
    "MAX_MCP_OUTPUT_TOKENS": "500000",
    "MCP_TOOL_TIMEOUT": _DAY_IN_MS,
    "CLAUDE_CODE_SDK_MCP_TOOL_IDLE_TIMEOUT": _DAY_IN_MS,
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
}
_CHECK_ENV = {"CLAUDE_CODE_MAX_RETRIES": "1"}
# What the sign-in needs to draw itself and open a browser.
_DESKTOP_VARIABLES = (
    *("PATH", "HOME", "TERM", "LANG", "BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY"),
    *("XDG_RUNTIME_DIR", "XDG_CURRENT_DESKTOP", "DBUS_SESSION_BUS_ADDRESS", "WSL_DISTRO_NAME", "WSL_INTEROP"),
)


async def _ignore(usage: Usage) -> None:
    pass


@dataclass(frozen=True)
class ClaudeLane:
    """With no key it uses the owner's sign-in, which the client keeps in our home folder and we never read."""

    home: Home
    api_key: str | None = field(repr=False)
    base_url: str | None

    @property
    def metered(self) -> bool:
        return bool(self.api_key)

    async def converse(self, conversation: Conversation) -> Result:
        if conversation.dollars is not None and conversation.dollars <= 0:
            return Result(Ending.OVER_BUDGET, cause="No budget is left.")
        return await self._run(conversation, {"appendSystemPrompt": conversation.system}, {})

    async def check(self) -> str | None:
        """Asks for one word: only a real request shows a revoked login or an empty balance.

        A usage limit is no fault here: it shows that the login works, and it passes by itself.
        """
        conversation = Conversation("Answer in one word.", "Say OK.", (), _ignore, patience=_CHECK_SECONDS)
        result = await self._run(conversation, {"systemPrompt": [conversation.system]}, _CHECK_ENV)
        return None if result.ending in (Ending.ENDED, Ending.LIMITED) else result.cause

    def login_command(self) -> tuple[list[str], dict[str, str]]:
        """The arguments and the whole environment of the vendor's own sign-in, to run at the owner's terminal."""
        env = {name: os.environ[name] for name in _DESKTOP_VARIABLES if name in os.environ}
        env |= claude_client.base_environment() | {"CLAUDE_CONFIG_DIR": str(self.home.folder("claude"))}
        return [str(claude_client.program()), "auth", "login", "--claudeai"], env

    async def _run(self, conversation: Conversation, system: Event, extra_env: dict[str, str]) -> Result:
        arguments = [*_ARGUMENTS, f"--model={conversation.model}"] if conversation.model else _ARGUMENTS
        account = {"ANTHROPIC_API_KEY": self.api_key, "ANTHROPIC_BASE_URL": self.base_url}
        env = _ENV | extra_env | {name: value for name, value in account.items() if value}
        sign_in = None if self.metered else self.home.folder("claude")
        async with claude_client.started(arguments, env, sign_in) as client:
            result = await Session(client, conversation, self.metered).run(system)
        return replace(result, cause=Redactor([self.api_key or ""])(result.cause))
