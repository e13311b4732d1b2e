"""Starts a browser, and takes a picture of each address once its page is at rest.

Chromium speaks the DevTools protocol, and Firefox speaks WebDriver BiDi. Both are JSON over a WebSocket.
"""

import asyncio
import contextlib
import itertools
import json
import os
import re
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar
from urllib.parse import urlsplit

import aiohttp

Json = dict[str, Any]

_START_SECONDS, _LOAD_SECONDS, _REST_SECONDS, _PICTURE_SECONDS = 90, 30, 10, 30
_QUIET_SECONDS = 0.3
_PHONE_UP_TO = 500
_MOST_ERRORS = 10
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_UNTIL_IDLE = 'new Promise(done => requestIdleCallback(() => done(""), {timeout: 5000}))'
# Animations and the text cursor would make two pictures of one page differ.
_FREEZE_AND_MEASURE = """(async () => {
    await document.fonts.ready;
    for (const each of document.getAnimations()) { try { each.finish() } catch { each.cancel() } }
    document.activeElement?.style?.setProperty("caret-color", "transparent");
    const root = document.documentElement, drawn = document.querySelector("img, svg, canvas, video, input, iframe");
    const blank = !drawn && !(document.body?.innerText ?? "").trim();
    return JSON.stringify({width: root.scrollWidth, height: Math.max(root.scrollHeight, innerHeight), blank});
})()"""


class CommandRefused(Exception):
    pass


class Tab(ABC):
    options: ClassVar[str]

    def __init__(self, socket: aiohttp.ClientWebSocketResponse, job: Json) -> None:
        self._socket, self._job = socket, job
        self._numbers = itertools.count(1)
        self._replies: dict[int, asyncio.Future[Json]] = {}
        self._envelope: Json = {}
        self._profile = ""
        self._uses_other_hosts = False
        self._loading: set[str] = set()
        self._errors: list[str] = []
        self._busy_at = 0.0
        self._loaded = False
        self._listening = asyncio.create_task(self._listen())

    async def _listen(self) -> None:
        async for frame in self._socket:
            message = json.loads(frame.data)
            if reply := self._replies.pop(message.get("id"), None):
                if not reply.done():
                    reply.set_result(message)
            elif "method" in message:
                self._note(message["method"], message["params"])

    async def _send(self, method: str, **params: object) -> Json:
        number = next(self._numbers)
        reply = self._replies[number] = asyncio.get_running_loop().create_future()
        await self._socket.send_json({"id": number, "method": method, "params": params, **self._envelope})
        message = await reply
        if "error" in message:
            raise CommandRefused(message.get("message") or message["error"]["message"])
        return dict(message["result"])

    def _note_request(self, request: str, url: str) -> None:
        if url.startswith("http"):
            self._uses_other_hosts |= urlsplit(url).hostname not in _LOOPBACK
            self._loading.add(request)
            self._busy_at = time.monotonic()

    def _note_end(self, request: str) -> None:
        self._loading.discard(request)
        self._busy_at = time.monotonic()

    def _note_refusal(self, status: int, url: str) -> None:
        self._errors.append(f"{status} from {urlsplit(url).path}")  # a query often holds the time

    def _at_rest(self) -> bool:
        return self._loaded and not self._loading and time.monotonic() - self._busy_at > _QUIET_SECONDS

    async def _wait(self, seconds: float, until: Callable[[], bool]) -> None:
        deadline = time.monotonic() + seconds
        while not until() and time.monotonic() < deadline:
            await asyncio.sleep(0.03)

    async def _settle(self) -> None:
        """Quiet on the network is not enough: scripts may still be drawing an answer, and may then ask for more."""
        deadline = time.monotonic() + _REST_SECONDS
        while (left := deadline - time.monotonic()) > 0:
            await self._wait(left, self._at_rest)
            with contextlib.suppress(CommandRefused):  # a development server may reload the page at this moment
                await self._evaluate(_UNTIL_IDLE)
            if self._at_rest():
                return

    async def picture(self, url: str) -> Json:
        async with asyncio.timeout(_START_SECONDS):
            await self._new_tab()
        self._loading, self._errors, self._loaded, self._uses_other_hosts = set(), [], False, False
        try:
            async with asyncio.timeout(_LOAD_SECONDS + _REST_SECONDS + _PICTURE_SECONDS):
                await self._open(url)
                await self._wait(_LOAD_SECONDS, lambda: self._loaded)
                self._busy_at = time.monotonic()
                await self._settle()
                page = await self._measure()
                data = await self._capture(page["width"], page["height"])
        except CommandRefused as refusal:
            return {"trouble": str(refusal)[:300]}
        except TimeoutError:
            return {"trouble": "the page did not finish loading"}
        errors = [error[:300] for error in dict.fromkeys(self._errors)][:_MOST_ERRORS]
        facts = {"blank": page["blank"], "page_width": page["width"], "uses_other_hosts": self._uses_other_hosts}
        return {"data": data, "errors": errors, **facts}

    async def _measure(self) -> Json:
        with contextlib.suppress(CommandRefused):  # a development server may reload the page at this moment
            return dict(json.loads(await self._evaluate(_FREEZE_AND_MEASURE)))
        await self._wait(_REST_SECONDS, self._at_rest)
        return dict(json.loads(await self._evaluate(_FREEZE_AND_MEASURE)))

    @abstractmethod
    async def _new_tab(self) -> None:
        """With no cookie or storage of an earlier page."""

    @abstractmethod
    def _note(self, event: str, details: Json) -> None: ...

    @abstractmethod
    async def _open(self, url: str) -> None: ...

    @abstractmethod
    async def _evaluate(self, script: str) -> str: ...

    @abstractmethod
    async def _capture(self, width: int, height: int) -> str: ...


class ChromiumTab(Tab):
    # Its own sandbox cannot start inside ours.
    options = """--headless --no-sandbox --no-zygote --disable-gpu --no-first-run --hide-scrollbars --mute-audio
        --disable-extensions --disable-background-networking --remote-debugging-port=0 --user-data-dir=/tmp/profile"""

    async def _new_tab(self) -> None:
        self._envelope = {}
        if self._profile:
            await self._send("Target.disposeBrowserContext", browserContextId=self._profile)
        self._profile = (await self._send("Target.createBrowserContext"))["browserContextId"]
        target = await self._send("Target.createTarget", url="about:blank", browserContextId=self._profile)
        attached = await self._send("Target.attachToTarget", targetId=target["targetId"], flatten=True)
        self._envelope = {"sessionId": attached["sessionId"]}
        for domain in ("Page", "Network", "Runtime"):
            await self._send(f"{domain}.enable")
        # A window cannot be as narrow as a phone.
        screen = {"width": self._job["width"], "height": self._job["height"], "deviceScaleFactor": 1}
        await self._send("Emulation.setDeviceMetricsOverride", **screen, mobile=self._job["width"] <= _PHONE_UP_TO)

    def _note(self, event: str, details: Json) -> None:
        if event == "Page.loadEventFired":
            self._loaded = True
        elif event == "Page.frameNavigated" and "parentId" not in details["frame"]:
            self._loaded = False
        elif event == "Page.javascriptDialogOpening":
            self._closing = asyncio.create_task(self._send("Page.handleJavaScriptDialog", accept=True))
        elif event == "Network.requestWillBeSent" and details.get("type") != "EventSource":
            self._note_request(details["requestId"], details["request"]["url"])
        elif event in ("Network.loadingFinished", "Network.loadingFailed"):
            self._note_end(details["requestId"])
        elif event == "Network.responseReceived" and details["response"]["status"] >= 400:
            if details["type"] not in ("Other", "Document"):  # the icon, or the page itself
                self._note_refusal(details["response"]["status"], details["response"]["url"])
        elif event == "Runtime.exceptionThrown":
            thrown = details["exceptionDetails"]
            self._errors.append(thrown.get("exception", {}).get("description") or thrown["text"])

    async def _open(self, url: str) -> None:
        failure = (await self._send("Page.navigate", url=url)).get("errorText", "")
        if failure and "RESPONSE_CODE" not in failure:  # an error with no body still has a picture
            raise CommandRefused(failure)

    async def _evaluate(self, script: str) -> str:
        answer = await self._send("Runtime.evaluate", expression=script, awaitPromise=True)
        if "exceptionDetails" in answer:
            raise CommandRefused("the page could not be measured")
        return str(answer["result"]["value"])

    async def _capture(self, width: int, height: int) -> str:
        # A phone zooms out until a page that is too wide fits.
        width = min(width, 4 * self._job["width"]) if self._job["width"] <= _PHONE_UP_TO else self._job["width"]
        scale = self._job["width"] / width
        tall = min(max(height, self._job["height"] / scale), self._job["tallest"] / scale)
        clip = {"x": 0, "y": 0, "width": width, "height": tall, "scale": scale}
        return str((await self._send("Page.captureScreenshot", clip=clip, captureBeyondViewport=True))["data"])


class FirefoxTab(Tab):
    options = "--headless --no-remote --remote-debugging-port 0 --profile /tmp/profile"

    async def _new_tab(self) -> None:
        if self._profile:
            await self._send("browser.removeUserContext", userContext=self._profile)
        else:
            await self._send("session.new", capabilities={"alwaysMatch": {"unhandledPromptBehavior": "accept"}})
            await self._send("session.subscribe", events=["network", "log.entryAdded"])
        self._profile = (await self._send("browser.createUserContext"))["userContext"]
        self._context = (await self._send("browsingContext.create", type="tab", userContext=self._profile))["context"]
        screen = {"width": self._job["width"], "height": self._job["height"]}
        await self._send("browsingContext.setViewport", context=self._context, viewport=screen)

    def _note(self, event: str, details: Json) -> None:
        if event == "log.entryAdded" and details["type"] == "javascript" and details["level"] == "error":
            self._errors.append(details["text"])
        elif event == "network.beforeRequestSent":
            self._note_request(details["request"]["request"], details["request"]["url"])
        elif event in ("network.responseCompleted", "network.fetchError"):
            request, status = details["request"], details.get("response", {}).get("status", 0)
            self._note_end(request["request"])
            if status >= 400 and not details["navigation"] and not request["url"].endswith("/favicon.ico"):
                self._note_refusal(status, request["url"])

    async def _open(self, url: str) -> None:
        await self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")
        self._loaded = True

    async def _evaluate(self, script: str) -> str:
        target = {"context": self._context}
        answer = await self._send("script.evaluate", expression=script, target=target, awaitPromise=True)
        if answer["type"] != "success":
            raise CommandRefused("the page could not be measured")
        return str(answer["result"]["value"])

    async def _capture(self, width: int, height: int) -> str:
        clip = {"type": "box", "x": 0, "y": 0, "width": self._job["width"], "height": min(height, self._job["tallest"])}
        taken = await self._send(
            "browsingContext.captureScreenshot", context=self._context, origin="document", clip=clip
        )
        return str(taken["data"])


async def _start(program: str, options: str) -> str:
    """Returns the address of its WebSocket. It ends with the sandbox."""
    os.mkdir("/tmp/profile")
    with open("/tmp/log", "w") as log:
        browser = await asyncio.create_subprocess_exec(program, *options.split(), stdout=log, stderr=log)
    while True:
        ended = browser.returncode is not None
        with open("/tmp/log", errors="replace") as log:
            said = log.read()
        if address := re.search(r"listening on (ws://\S+)\s", said):
            return address[1]
        if ended:
            raise CommandRefused(said[-300:])
        await asyncio.sleep(0.03)


async def _main(job: Json) -> None:
    kind: type[Tab] = FirefoxTab if job["firefox"] else ChromiumTab
    async with aiohttp.ClientSession() as session:
        async with asyncio.timeout(_START_SECONDS):
            address = await _start(job["program"], kind.options) + ("/session" if job["firefox"] else "")
            tab = kind(await session.ws_connect(address, max_msg_size=0), job)
        print(json.dumps([await tab.picture(url) for url in job["urls"]]), flush=True)
        os._exit(0)  # a browser takes seconds to close


if __name__ == "__main__":
    try:
        asyncio.run(_main(json.load(sys.stdin)))
    except (CommandRefused, OSError, aiohttp.ClientError) as error:
        sys.exit(str(error) or "it did not start in time")
