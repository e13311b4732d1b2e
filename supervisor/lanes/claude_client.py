"""The Claude Code process that claude-agent-sdk bundles, and the lines of JSON to and from it.

We start it ourselves. The SDK's launcher would hand it our whole environment, let it outlive us and
wait seconds for it to leave. The version is pinned, and tests/lanes runs against the real program.
"""

import asyncio
import contextlib
import json
import os
import signal
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from guards import sandbox
from guards.sandbox import WORKSPACE, Mount, Policy
from supervisor import process
from supervisor.errors import Problem

Event = dict[str, Any]

_PROGRAM = "/client/claude"
_CONFIG = "/client/config"
_LONGEST_LINE = 256 * 1024**2
_EXIT_SECONDS = 5
_DRAFT_SECONDS = 600

_PROXY_VARIABLES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
_CERTIFICATE_VARIABLES = (
    *("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY"),
)
_NETWORK_VARIABLES = (
    *_PROXY_VARIABLES,
    *map(str.lower, _PROXY_VARIABLES),
    *_CERTIFICATE_VARIABLES,
    *("CLAUDE_CODE_CERT_STORE", "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE"),
)
# Name resolution, and the policy that an employer may have set for the client.
_HOST_FILES = ("/etc/resolv.conf", "/etc/host.conf", "/etc/gai.conf", "/etc/claude-code")


def program() -> Path:
    path = Path(str(distribution("claude-agent-sdk").locate_file("claude_agent_sdk/_bundled/claude")))
    if not path.exists():
        raise Problem("claude-agent-sdk came without its Claude Code client. Install it from a wheel, on glibc Linux.")
    return path


def base_environment() -> dict[str, str]:
    """What every run of the client gets. Of the owner's variables, only those that open the way to the vendor."""
    inherited = {name: os.environ[name] for name in _NETWORK_VARIABLES if name in os.environ}
    return inherited | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}


def _policy(env: Mapping[str, str], sign_in: Path | None) -> Policy:
    """Its folders are in memory and vanish with it, but for the sign-in, which it must be able to renew."""
    env = {**base_environment(), **env, "CLAUDE_CONFIG_DIR": _CONFIG}
    mounts = [
        Mount(program(), _PROGRAM),
        Mount(None, WORKSPACE),
        Mount(sign_in, _CONFIG, writable=True),
        *(Mount(None, f"{_CONFIG}/{name}") for name in ("sessions", "backups", "plugins")),
        *(Mount(Path(path), path) for path in _HOST_FILES if os.path.exists(path)),
    ]
    for name in _CERTIFICATE_VARIABLES:
        if os.path.exists(env.get(name, "")):
            mounts.append(Mount(Path(env[name]).resolve(), f"/client/{name}"))
            env[name] = f"/client/{name}"
    return Policy(tuple(mounts), env)


class Client:
    def __init__(self, child: asyncio.subprocess.Process) -> None:
        assert child.stdin and child.stdout
        self._child, self._input, self._output = child, child.stdin, child.stdout
        self.complaint = ""  # the end of what it printed that was no event

    def send(self, event: Event) -> None:
        if not self._input.is_closing():
            self._input.write(json.dumps(event).encode() + b"\n")

    async def receive(self) -> Event | None:
        """The next event, or None once the client has gone."""
        while line := await self._output.readline():
            with contextlib.suppress(ValueError):
                if isinstance(event := json.loads(line), dict) and "type" in event:
                    return event
            self.complaint = (self.complaint + line.decode(errors="replace"))[-600:]
        return None

    def kill(self) -> None:
        """It keeps no transcript, so there is nothing to let it finish."""
        if self._child.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._child.pid, signal.SIGKILL)
        self._input.close()

    async def stop(self) -> None:
        self.kill()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_EXIT_SECONDS):
                await self._child.communicate()  # its output closes once all of the sandbox has gone


def _sweep(sign_in: Path) -> None:
    """A client that is killed while it saves its settings leaves the draft behind."""
    for draft in sign_in.glob(".claude.json.tmp.*"):
        with contextlib.suppress(FileNotFoundError):
            if draft.stat().st_mtime < time.time() - _DRAFT_SECONDS:
                draft.unlink()


async def _start(arguments: Sequence[str], policy: Policy) -> Client:
    confined = sandbox.confine(policy, [_PROGRAM, *arguments])
    confined.insert(confined.index("--unshare-all") + 1, "--share-net")
    # It gets a session of its own below. In one process group, a kill reaches all of it even while it is starting.
    confined.remove("--new-session")
    child = await asyncio.create_subprocess_exec(
        process.locate("bwrap"),
        *confined,
        env=sandbox.environment(policy),
        cwd="/",
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        limit=_LONGEST_LINE,
        start_new_session=True,
    )
    return Client(child)


@contextlib.asynccontextmanager
async def started(arguments: Sequence[str], env: Mapping[str, str], sign_in: Path | None) -> AsyncIterator[Client]:
    """Runs the client in a sandbox that has the network and none of the owner's files, and that dies with us."""
    if sign_in:
        _sweep(sign_in)
    starting = asyncio.create_task(_start(arguments, _policy(env, sign_in)))
    try:
        # Cancelled halfway, asyncio would kill only the outer bubblewrap, and then wait for ever for the inner.
        yield await asyncio.shield(starting)
    finally:
        await (await starting).stop()
