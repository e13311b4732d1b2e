"""The only way out of a sandbox: an HTTP proxy on a unix socket, which also holds the owner's credentials."""

import asyncio
import base64
import contextlib
import fnmatch
import ipaddress
import os
import re
import socket
import ssl
import time
from asyncio import StreamReader, StreamWriter
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import SplitResult, unquote, urlsplit

Origin = tuple[str, int]
Stream = tuple[StreamReader, StreamWriter]

_HTTPS = 443
_CONNECT_SECONDS = 30
_ADDRESS_SECONDS = 60
_HOP_HEADERS = ("connection:", "proxy-connection:", "proxy-authorization:", "keep-alive:", "host:")


class RequestRefused(Exception):
    """The text says which request, and why."""


@dataclass(frozen=True)
class Rules:
    hosts: tuple[str, ...] = ()  # names or patterns; empty means any
    indexes: frozenset[Origin] = frozenset()  # the owner's own: reachable wherever they are
    logins: Mapping[str, str] = field(default_factory=dict, repr=False)  # address prefix -> Authorization value
    proxies: Mapping[str, str] = field(default_factory=dict, repr=False)  # scheme -> the owner's proxy
    no_proxy: tuple[str, ...] = ()
    trust: ssl.SSLContext | None = None  # checks an index before it is sent a login
    identity: ssl.SSLContext | None = None  # stands in for an index, so that a login can be added
    through_socks: Callable[[SplitResult, Origin], Awaitable[Stream]] | None = None  # connects by way of such a proxy
    downloads_only: bool = False  # every request is read, so `identity` must stand in for every host
    plain_indexes: frozenset[Origin] = frozenset()  # those of `indexes` that speak HTTP without TLS


def origin(url: SplitResult) -> Origin:
    return (url.hostname or "").rstrip("."), url.port or (_HTTPS if url.scheme == "https" else 80)


def basic_login(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def login_in(url: SplitResult) -> str | None:
    return basic_login(unquote(url.username or ""), unquote(url.password or "")) if "@" in url.netloc else None


def is_forbidden(address: str) -> bool:
    """Whether `address` is this machine's or link-local. Sends nothing."""
    parsed = ipaddress.ip_address(address)
    parsed = getattr(parsed, "ipv4_mapped", None) or parsed
    if parsed.is_loopback or parsed.is_link_local or parsed.is_unspecified or parsed.is_multicast:
        return True
    with contextlib.suppress(OSError), socket.socket(socket.AF_INET6 if parsed.version == 6 else socket.AF_INET) as own:
        own.bind((str(parsed), 0))  # only an address of this machine can be bound
        return True
    return False


def _is_address(host: str) -> bool:
    with contextlib.suppress(OSError):
        return ":" in host or bool(socket.inet_aton(host))
    return False


def objection(rules: Rules, scheme: str, target: Origin) -> str | None:
    """Why `target` may not be reached, judged before its name is looked up."""
    host, port = target
    if target in rules.indexes:
        return None
    if scheme != "https" or port != _HTTPS:
        return "only HTTPS on port 443 is allowed"
    if not host or _is_address(host):
        return "only named hosts are allowed"
    if rules.hosts and not any(fnmatch.fnmatchcase(host, pattern.lower()) for pattern in rules.hosts):
        return "it is not a package registry" if rules.downloads_only else "it is not among the project's hosts"
    return None


def _is_download(head: list[str]) -> bool:
    """A request for reading, with no body. A stray line break could hide a second request in a header."""
    has_body = any(re.match(r"(?i)\s*(transfer-encoding|content-length(?!: *0 *$))", line) for line in head[1:])
    return head[0].startswith(("GET ", "HEAD ")) and not has_body and not re.search("[\r\n]", "".join(head))


async def _read_head(reader: StreamReader) -> list[str]:
    return (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split("\r\n")[:-2]


def _write_head(writer: StreamWriter, *lines: str) -> None:
    writer.write("\r\n".join((*lines, "", "")).encode("latin-1"))


async def _pump(reader: StreamReader, writer: StreamWriter) -> None:
    with contextlib.suppress(OSError):
        while chunk := await reader.read(65536):
            writer.write(chunk)
            await writer.drain()


async def _splice(client: Stream, server: Stream) -> None:
    pumps = [asyncio.create_task(_pump(client[0], server[1])), asyncio.create_task(_pump(server[0], client[1]))]
    try:
        await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for pump in pumps:
            pump.cancel()


def _is_socks(proxy: SplitResult) -> bool:
    return proxy.scheme.startswith("socks")


def _proxy_login(proxy: SplitResult) -> list[str]:
    return [f"Proxy-Authorization: {login}"] if (login := login_in(proxy)) else []


class Proxy:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._handlers: set[asyncio.Task[None]] = set()
        self._looking_up: defaultdict[Origin, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._looked_up: dict[Origin, tuple[float, list[str]]] = {}  # with the time at which it expires
        self.failures: dict[str, str] = {}  # host -> why it was not reached

    @contextlib.asynccontextmanager
    async def listening(self, path: Path) -> AsyncIterator[None]:
        folder = os.open(path.parent, os.O_PATH)
        try:  # a socket's path may hold only 107 bytes
            server = await asyncio.start_unix_server(self._accept, f"/proc/self/fd/{folder}/{path.name}", backlog=512)
        finally:
            os.close(folder)
        try:
            yield
        finally:
            server.close()
            for handler in self._handlers:
                handler.cancel()
            await asyncio.gather(*self._handlers, return_exceptions=True)

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        handler = asyncio.create_task(self._handle((reader, writer)))
        self._handlers.add(handler)
        handler.add_done_callback(self._handlers.discard)

    async def _handle(self, client: Stream) -> None:
        host = ""
        with contextlib.closing(client[1]):
            try:
                head = await _read_head(client[0])
                method, target, _ = head[0].split(" ")
                url = urlsplit(f"https://{target}" if method == "CONNECT" else target)
                host = origin(url)[0]
                if reason := objection(self._rules, url.scheme if method == "CONNECT" else "http", origin(url)):
                    raise RequestRefused(reason)
                await (self._tunnel(client, url) if method == "CONNECT" else self._relay(client, url, head))
            except RequestRefused as refusal:
                self.failures[host] = str(refusal)
                _write_head(client[1], "HTTP/1.1 403 Forbidden", "Content-Length: 0")
            except (OSError, ValueError, EOFError, asyncio.LimitOverrunError) as error:
                if host and not isinstance(error, EOFError | ConnectionResetError):
                    self.failures[host] = getattr(error, "strerror", None) or type(error).__name__
                _write_head(client[1], "HTTP/1.1 502 Bad Gateway", "Content-Length: 0")

    async def _tunnel(self, client: Stream, url: SplitResult) -> None:
        rules = self._rules
        if rules.downloads_only and origin(url) in rules.plain_indexes:  # some clients tunnel plain HTTP too
            _write_head(client[1], "HTTP/1.1 200 OK")
            return await self._relay_from_tunnel(client, f"http://{url.netloc}")
        if rules.identity and (rules.downloads_only or self._logins(url)):
            _write_head(client[1], "HTTP/1.1 200 OK")
            await client[1].start_tls(rules.identity)
            return await self._relay_from_tunnel(client, f"https://{url.netloc}")
        if rules.downloads_only:
            raise RequestRefused("its requests could not be read")
        server = await self._connect(url)
        with contextlib.closing(server[1]):
            _write_head(client[1], "HTTP/1.1 200 OK")
            return await _splice(client, server)

    async def _relay_from_tunnel(self, client: Stream, address: str) -> None:
        head = await _read_head(client[0])
        _, target, _ = head[0].split(" ")
        await self._relay(client, urlsplit(f"{address}/{target[1:]}"), head)

    async def _relay(self, client: Stream, url: SplitResult, head: list[str]) -> None:
        """Passes one request on. A login is added only to reads, so that nothing can be published with it."""
        if self._rules.downloads_only and not _is_download(head):
            raise RequestRefused("only downloads are allowed")
        method = head[0].partition(" ")[0]
        headers = [line for line in head[1:] if not line.lower().startswith(_HOP_HEADERS)]
        if method in ("GET", "HEAD") and (logins := self._logins(url)):
            closest = max(logins, key=lambda path: (url.path.startswith(path), len(path)))
            headers = [line for line in headers if not line.lower().startswith("authorization:")]
            headers.append(f"Authorization: {logins[closest]}")
        target = url._replace(scheme="", netloc="").geturl() or "/"
        if url.scheme == "http" and (proxy := self._upstream(url)) and not _is_socks(proxy):
            target, headers = url.geturl(), [*headers, *_proxy_login(proxy)]
        server = await self._connect(url)
        with contextlib.closing(server[1]):
            if url.scheme == "https":
                await server[1].start_tls(
                    self._rules.trust or ssl.create_default_context(), server_hostname=origin(url)[0]
                )
            host = url.netloc.rpartition("@")[2].removesuffix(f":{_HTTPS}")
            _write_head(server[1], f"{method} {target} HTTP/1.1", f"Host: {host}", *headers, "Connection: close")
            await (_pump(server[0], client[1]) if self._rules.downloads_only else _splice(client, server))

    def _logins(self, url: SplitResult) -> dict[str, str]:
        known = ((urlsplit(prefix), login) for prefix, login in self._rules.logins.items())
        return {at.path: login for at, login in known if (at.scheme, origin(at)) == (url.scheme, origin(url))}

    def _upstream(self, url: SplitResult) -> SplitResult | None:
        host, port = origin(url)
        names = (entry.lower().lstrip("*.").removesuffix(f":{port}") for entry in self._rules.no_proxy)
        proxy = self._rules.proxies.get(url.scheme)
        if not proxy or any(not name or f".{host}".endswith(f".{name}") for name in names):
            return None
        return urlsplit(proxy if "://" in proxy else f"http://{proxy}")

    async def _look_up(self, target: Origin) -> list[str]:
        """An install may open a thousand connections, and a name server drops so many questions."""
        async with self._looking_up[target]:
            if self._looked_up.get(target, (0, []))[0] <= time.monotonic():
                found = await asyncio.get_running_loop().getaddrinfo(*target, type=socket.SOCK_STREAM)
                self._looked_up[target] = time.monotonic() + _ADDRESS_SECONDS, [str(entry[4][0]) for entry in found]
            return self._looked_up[target][1]

    async def _addresses(self, url: SplitResult) -> list[str]:
        """Looked up once, so that the address which is judged is the one which is dialled."""
        try:
            addresses = await self._look_up(origin(url))
        except socket.gaierror:
            if self._upstream(url):  # behind a proxy, often only the proxy can look names up
                return []
            raise
        if origin(url) not in self._rules.indexes and any(map(is_forbidden, addresses)):
            raise RequestRefused("it is this machine, or a link-local address")
        return addresses

    async def _connect(self, url: SplitResult) -> Stream:
        addresses = await self._addresses(url)
        if proxy := self._upstream(url):
            return await asyncio.wait_for(self._through(proxy, url), _CONNECT_SECONDS)
        for address in addresses[:-1]:
            with contextlib.suppress(OSError):
                return await asyncio.wait_for(asyncio.open_connection(address, origin(url)[1]), _CONNECT_SECONDS / 6)
        return await asyncio.wait_for(asyncio.open_connection(addresses[-1], origin(url)[1]), _CONNECT_SECONDS)

    async def _through(self, proxy: SplitResult, url: SplitResult) -> Stream:
        if _is_socks(proxy):
            if not self._rules.through_socks:
                raise RequestRefused("a SOCKS proxy cannot be used here")
            return await self._rules.through_socks(proxy, origin(url))
        secure = (self._rules.trust or True) if proxy.scheme == "https" else None
        reader, writer = await asyncio.open_connection(*origin(proxy), ssl=secure)
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(writer.close)
            if url.scheme == "https":
                _write_head(writer, f"CONNECT {url.netloc} HTTP/1.1", f"Host: {url.netloc}", *_proxy_login(proxy))
                if (status := (await _read_head(reader))[0][9:12]) != "200":
                    raise RequestRefused(f"your proxy answered {status}")
            on_failure.pop_all()
        return reader, writer
