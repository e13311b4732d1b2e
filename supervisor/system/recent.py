"""Answers that were slow to get, kept for a moment: the steps of one task ask the same things many times."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """Keeps the `most` that were last used, each for `seconds`. Callers share an answer, so none may change it."""

    def __init__(self, most: int, seconds: float = 60) -> None:
        self._most, self._seconds = most, seconds
        self._answers: dict[Hashable, tuple[float, T]] = {}

    async def get(self, key: Hashable, find: Callable[[], Awaitable[T]]) -> T:
        self._forget_old()
        if not (kept := self._answers.pop(key, None)):
            answer = await find()
            kept = time.monotonic() + self._seconds, answer
            asyncio.get_running_loop().call_later(self._seconds, self._forget_old)  # an idle process holds none
        self._answers[key] = kept
        if len(self._answers) > self._most:
            del self._answers[next(iter(self._answers))]
        return kept[1]

    def _forget_old(self) -> None:
        self._answers = {key: kept for key, kept in self._answers.items() if kept[0] > time.monotonic()}
