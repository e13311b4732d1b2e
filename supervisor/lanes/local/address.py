"""Where a local server is, from the address that the owner typed."""

import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx

from supervisor.system.errors import Problem
from supervisor.system.hosts import is_loopback
from supervisor.system.proxies import ProxyTransport

_API_PATH = re.compile(r"(/v1(/chat/completions|/models)?)?/*$")
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Address:
    root: str  # without /v1
    model: str | None

    @classmethod
    def parse(cls, typed: str) -> "Address":
        url, _, model = (part.strip() for part in typed.partition("#"))
        try:
            parts = urlsplit(url if "://" in url else f"http://{url}")
            usable = parts.scheme in ("http", "https") and parts.port != 0 and bool(httpx.URL(parts.geturl()).host)
        except (ValueError, httpx.InvalidURL):
            usable = False
        if not usable:
            raise Problem("A local model's address is not valid. Write it like http://localhost:11434.")
        return cls(f"{parts.scheme}://{parts.netloc}{_API_PATH.sub('', parts.path, count=1)}", model or None)

    @property
    def label(self) -> str:
        """The address for a message, without any password."""
        return str(httpx.URL(self.root).copy_with(userinfo=b""))

    @property
    def is_loopback(self) -> bool:
        host = httpx.URL(self.root).host
        # Servers print the address that they listen on, and people copy it.
        return is_loopback(host) or host in ("0.0.0.0", "::") or host.rstrip(".").rpartition(".")[2] == "localhost"

    @property
    def _reached_at(self) -> httpx.URL:
        """In a container, the owner's `localhost` is the machine outside, which goes by another name."""
        outside = os.environ.get("NIGHTWARDEN_CONTAINER_HOST")
        return httpx.URL(self.root).copy_with(host=outside) if outside and self.is_loopback else httpx.URL(self.root)

    def problem(self, what: str) -> Problem:
        return Problem(f"The local model server at {self.label} {what}")

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[httpx.AsyncClient]:
        """A client whose failures become a `Problem`."""
        timeout = httpx.Timeout(None, connect=_CONNECT_SECONDS)
        # Code meant for this machine must not travel through a proxy.
        transport = None if self.is_loopback else ProxyTransport()
        async with httpx.AsyncClient(
            base_url=self._reached_at, timeout=timeout, transport=transport, trust_env=False
        ) as client:
            try:
                yield client
            except (httpx.ConnectError, httpx.TimeoutException) as error:
                why = f" ({error})" if str(error) else ""
                raise self.problem(f"does not answer{why}. Start it, or correct its address.") from error
            except httpx.HTTPError as error:
                raise self.problem("broke the connection. See its log.") from error
