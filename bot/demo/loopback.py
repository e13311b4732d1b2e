"""What the stand-ins share: an HTTP server on a free loopback port."""

from typing import Self

from aiohttp import web

_LARGEST_BODY = 64 * 1024**2


class LoopbackServer:
    """Serves `app` at `url` inside an `async with` block."""

    def __init__(self) -> None:
        self.app = web.Application(client_max_size=_LARGEST_BODY)
        self.url = ""

    async def __aenter__(self) -> Self:
        # Long polls and scripted hangs end when their caller goes, and do not hold up the exit.
        self._runner = web.AppRunner(self.app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()
