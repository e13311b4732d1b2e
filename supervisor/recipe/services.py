"""Starts a recipe's databases, fresh, for one proof run or one round.

Each server has a sandbox of its own, with no network, and listens on a Unix socket. A command's sandbox gets that
socket, and a forwarder from the expected port of its own loopback. So no two sandboxes ever share a network.
"""

import asyncio
import contextlib
import logging
import math
import os
import re
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from guards.sandbox import SYSTEM_PATH, Mount, Policy
from supervisor.git.workspace import SandboxExtras
from supervisor.model.proof import Service
from supervisor.recipe import cache, forwarding, network, runtime_store, versions
from supervisor.recipe.runtime_store import Installed, Package
from supervisor.recipe.service_kinds import DATA, SOCKETS, Kind
from supervisor.recipe.service_kinds import KINDS as KINDS
from supervisor.sandbox import sandboxed
from supervisor.system.errors import Problem
from supervisor.system.home import Home
from supervisor.system.process import Finished

_log = logging.getLogger(__name__)
_INSIDE = "/workspace/services"
# Settings written for Compose call a server by its container's name.
_USUAL_NAMES = Mount(Path(__file__).with_name("service_hosts"), "/etc/hosts")
_START_SECONDS = 300
_LOOK_SECONDS = 0.01
_OUTPUT_KEPT = 1 << 14
# A server that a test or an agent shuts down comes back, as it would under compose.
_SERVE = """
start() {{
{start}
}}
cp -a "$DATA" /tmp/data
start & server=$!
until {{ {answers}; }} >/dev/null 2>&1; do kill -0 $server 2>/dev/null || exit 1; sleep 0.01; done
touch "$SOCKETS/ready"
wait $server || true
while sleep 0.2; do start || true; done >/dev/null 2>&1
"""


@dataclass(frozen=True)
class _Server:
    """The services of one kind that share a port."""

    logins: tuple[Service, ...]

    @property
    def kind(self) -> Kind:
        return KINDS[self.logins[0].kind]

    @property
    def port(self) -> int:
        return self.logins[0].port

    @property
    def package(self) -> Package:
        asked = next((login.version for login in self.logins if login.version), "")
        major = versions.numbers(asked)[:1]
        choices, clients = self.kind.choices(versions.dotted(major)), tuple(self.kind.clients.split())
        return Package(self.logins[0].kind, self.kind.title, versions.dotted(major), choices, clients)


def kind_of(name: str) -> str | None:
    """For a name or an image, such as `PostgreSQL` or `pgvector/pgvector:pg16`. None for one that we lack."""
    name = re.split("[:@]", name.strip().lower().partition("@")[0].rpartition("/")[2])[0]
    return next((key for key, kind in KINDS.items() if re.fullmatch(kind.images, name)), None)


def title(service: Service) -> str:
    kind = KINDS.get(service.kind)
    return f"{kind.title if kind else service.kind} {versions.dotted(versions.numbers(service.version)[:1])}".strip()


def with_defaults(service: Service) -> Service:
    if not (kind := KINDS.get(service.kind)):
        have = ", ".join(each.title for each in KINDS.values())
        raise Problem(f"The project needs the service {service.kind[:80]}, which I cannot start. I have {have}.")
    service = replace(service, port=service.port or kind.port, user=service.user or kind.user)
    if not 1024 <= service.port <= 65535 or service.port == network.PORT:
        allowed = f"one from 1024 to 65535, but not {network.PORT}"
        raise Problem(f"{kind.title} cannot listen on port {service.port} in a sandbox. Choose {allowed}.")
    if re.search("[\0\ud800-\udfff]", service.user + service.password + service.database):
        raise Problem(f"{kind.title}'s user, password or database holds a character that is not text.")
    return service


def url(service: Service) -> str:
    """Its address inside a sandbox."""
    full = with_defaults(service)
    user = "" if full.kind == "redis" and full.user == "default" else full.user
    login = quote(user, safe="") + (f":{quote(full.password, safe='')}" if full.password else "")
    database = full.database or {"postgres": full.user, "redis": "0"}.get(full.kind, "")
    return f"{KINDS[full.kind].scheme}://{login}{'@' if login else ''}127.0.0.1:{full.port}/{quote(database, safe='')}"


def _servers(services: Sequence[Service]) -> list[_Server]:
    by_port: dict[int, list[Service]] = {}
    for service in dict.fromkeys(map(with_defaults, services)):
        for other in by_port.setdefault(service.port, []):
            if other.kind != service.kind:
                raise Problem(f"{title(other)} and {title(service)} cannot both have port {service.port}.")
            if other.user == service.user and len({other.password, service.password} - {""}) > 1:
                raise Problem(f"The user {service.user[:80]} of {title(service)} is given two different passwords.")
        by_port[service.port].append(service)
    return [_Server(tuple(logins)) for logins in by_port.values()]


def packages(services: Sequence[Service]) -> list[Package]:
    """Those that starting them needs. A service that we lack needs none."""
    return list(dict.fromkeys(server.package for server in _servers([each for each in services if each.kind in KINDS])))


def _policy(home: Home, server: _Server, installed: Installed, *mounts: Mount) -> Policy:
    env = {"PATH": f"{installed.prefix}/bin:{SYSTEM_PATH}", "DATA": DATA, "SOCKETS": SOCKETS, "PORT": str(server.port)}
    return Policy((*installed.extras.mounts, *mounts), env, hidden=(home.root,))


def _failure(server: _Server, finished: Finished) -> Problem:
    lines = [line.strip() for line in finished.complaint.splitlines()]
    errors = [line for line in lines if re.search("(?i)error|fatal", line)] or lines
    return Problem(f"{server.kind.title} could not start, so nothing was run: {' '.join(errors[:3])[:400]}")


async def _empty_data(home: Home, server: _Server, installed: Installed) -> cache.Lease:
    """Making a data folder takes seconds, and copying one does not. No project's code ever gets to write to it."""
    logins = server.kind.logins(server.logins)
    key = cache.key(installed.inside, installed.version, server.kind.initialise, logins)

    async def build(made: Path) -> None:
        (made / "data").mkdir(mode=0o700)
        policy = _policy(home, server, installed, Mount(made / "data", DATA, writable=True))
        command = ["bash", "-ec", server.kind.initialise]
        finished = await sandboxed.run(policy, command, timeout=_START_SECONDS, cwd="/tmp", stdin=logins.encode())
        if not finished.ok:
            raise _failure(server, finished)

    return await cache.ensure(home, runtime_store.folder(home) / f"data-{key}", build)


async def _serve(home: Home, server: _Server, installed: Installed, data: cache.Lease, sockets: Path) -> Finished:
    kind = server.kind
    way_in = forwarding.routes({f"{SOCKETS}/{kind.socket}": server.port}) if kind.needs_tcp else SandboxExtras()
    mounts = (*way_in.mounts, Mount(data.entry / "data", DATA), Mount(sockets, SOCKETS, writable=True))
    command = [*way_in.launcher, "bash", "-ec", _SERVE.format(start=kind.start, answers=kind.answers)]
    policy = _policy(home, server, installed, *mounts)
    return await sandboxed.run(policy, command, timeout=math.inf, cwd="/tmp", merge_output=True, keep=_OUTPUT_KEPT)


async def _wait_until_ready(server: _Server, serving: asyncio.Task[Finished], sockets: Path) -> None:
    deadline = asyncio.get_running_loop().time() + _START_SECONDS
    while not os.path.lexists(sockets / "ready"):
        if serving.done():
            raise _failure(server, serving.result())
        if asyncio.get_running_loop().time() > deadline:
            raise Problem(f"{server.kind.title} did not start within {_START_SECONDS} s, so nothing was run.")
        await asyncio.wait([serving], timeout=_LOOK_SECONDS)


async def _stop(server: _Server, serving: asyncio.Task[Finished]) -> None:
    if serving.done() and not serving.cancelled() and not serving.exception():
        _log.warning("%s ended early: %s", server.kind.title, serving.result().complaint)
    serving.cancel()
    await asyncio.wait([serving])


@contextlib.asynccontextmanager
async def running(home: Home, services: Sequence[Service]) -> AsyncIterator[SandboxExtras]:
    """Every command that is given the extras reaches the same servers, until the block ends."""
    extras, ports = SandboxExtras(), dict[int, str]()
    async with contextlib.AsyncExitStack() as stack:
        starting = []
        for server in _servers(services):
            installed = await runtime_store.ensure(home, server.package)
            data = await _empty_data(home, server, installed)
            sockets, inside = home.scratch(), f"{_INSIDE}/{server.port}"
            stack.callback(home.discard, sockets)
            serving = asyncio.create_task(_serve(home, server, installed, data, sockets))
            stack.push_async_callback(_stop, server, serving)
            starting.append((server, serving, sockets))
            ports[server.port] = f"{inside}/{server.kind.socket.format(server.port)}"
            own = SandboxExtras((Mount(sockets, inside),), server.kind.env(server.logins[0], inside))
            extras = installed.extras | own | extras  # the first server of a kind is the default one
        for each in starting:
            await _wait_until_ready(*each)
        yield forwarding.routes(ports) | extras | SandboxExtras((_USUAL_NAMES,)) if ports else extras
