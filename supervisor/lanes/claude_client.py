"""The Claude Code process that claude-agent-sdk bundles, and the lines of JSON to and from it.

We start it ourselves. The SDK's launcher would hand it our whole environment, let it outlive us and
wait seconds for it to leave. The version is pinned, and tests/lanes runs against the real program.
"""

import asyncio
import contextlib
import json
import os
import signal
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
        Mount(None, f"{_CONFIG}/sessions"),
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


@contextlib.asynccontextmanager
async def started(arguments: Sequence[str], env: Mapping[str, str], sign_in: Path | None) -> AsyncIterator[Client]:
    """Runs the client in a sandbox that has the network and none of the owner's files, and that dies with us."""
    policy = _policy(env, sign_in)
    confined = sandbox.confine(policy, [_PROGRAM, *arguments])
    confined.insert(confined.index("--unshare-all") + 1, "--share-net")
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
    client = Client(child)
    try:
        yield client
    finally:
        client.kill()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(child.wait(), _EXIT_SECONDS)
