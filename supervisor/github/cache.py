"""Remembers replies by their ETag, since asking whether one has changed costs no quota."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Page:
    content: bytes
    etag: str | None
    next_url: str | None


class Cache:
    """Holds at most `room` bytes, and drops first what was stored longest ago."""

    def __init__(self, room: int = 32 * 1024**2) -> None:
        self._room = room
        self._pages: dict[str, Page] = {}

    def get(self, url: str) -> Page | None:
        return self._pages.get(url)

    def put(self, url: str, page: Page) -> None:
        self.forget(url)
        self._pages[url] = page
        self._room -= len(url) + len(page.content)
        while self._room < 0:
            self.forget(next(iter(self._pages)))

    def forget(self, url: str) -> None:
        if page := self._pages.pop(url, None):
            self._room += len(url) + len(page.content)
