"""Whatever the owner waits for, once each, at its usual size and at ten times that."""

import asyncio
import contextlib
import io
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from benchmarks.owner.inputs import Inputs, add_suite, adding, live_a_while, set_trivial_checks
from benchmarks.owner.measures import usage
from benchmarks.owner.replies import LONG_SECONDS
from tests.night import bash, eventually, finish, is_brief, staged, write
from tests.repos import commit

# The usual sizes. The project is a tenth of Django's source, about 700 files.
TESTS, PROJECTS, PAST_TASKS, QUEUED, CHANGES, CHANGED_LINES, LETTERS, PIXELS = 100, 3, 1000, 20, 2, 150, 300, 300_000
_NUMBER = re.compile(r"#(\d+) (Queued|Running)")


def _screenshot(pixels: int) -> bytes:
    side = int(pixels**0.5)
    Image.frombytes("L", (side, side), os.urandom(side * side)).save(saved := io.BytesIO(), "JPEG")
    return saved.getvalue()


class Tour:
    """One owner's day, with everything `scale` times its usual size."""

    def __init__(self, night, inputs: Inputs, scale: int) -> None:
        self.night, self.inputs, self.scale = night, inputs, scale
        self.times: dict[str, tuple[float, float]] = {}  # seconds on the clock, and of the supervisor's own CPU
        self.pid = 0

    @contextlib.contextmanager
    def _timing(self, name: str) -> Iterator[None]:
        began, before = time.perf_counter(), usage(self.pid).cpu_seconds if self.pid else 0
        yield
        self.times[name] = time.perf_counter() - began, usage(self.pid).cpu_seconds - before

    async def _ask(self, text: str, wanted=lambda message: True, name: str = ""):
        await self.night.settle()
        mark = self.night.mark
        with self._timing(name or text):
            self.night.telegram.say(text)
            return await self.night.see(wanted, mark, LONG_SECONDS)

    async def take(self, **settings) -> None:
        night = self.night
        await live_a_while(night, PAST_TASKS * self.scale, PROJECTS * self.scale)
        with self._timing("Start-up, to the first reply"):
            self.pid = (await night.launch(settings=settings)).pid
            await night.ask("/budget 1000")
        await night.ask("/mode afterburner")
        repository = await self._add()
        await self._queue()
        numbers = await self._night()
        await self._morning(numbers, repository)
        await self._asides()
        for command in ("/stats", "/projects", "/clean"):
            await self._ask(command)
        await self._ask("/health", "andbox")
        await self._ask("/remove shop")

    async def _add(self) -> Path:
        night, target = self.night, self.night.folder / "shop"
        await asyncio.to_thread(lambda: add_suite(self.inputs.django(target, self.scale), TESTS * self.scale))
        await self._ask(f"/add {target}", "Added", "/add")
        await set_trivial_checks(night, "shop")
        await self._ask("/trust shop", "shop is trusted", "/trust, to its baseline")
        return target

    async def _queue(self) -> None:
        night = self.night
        first = _NUMBER.search((await night.ask("shop: Tidy part 0", "Queued")).text)[1]
        for number in range(1, QUEUED * self.scale):
            await night.ask(f"shop: Tidy part {number}", "Queued")
        words = "The total is wrong when the cart holds a voucher and a sale item, so make it right. " * LETTERS
        await self._ask(f"shop: {words[: LETTERS * self.scale]}", "Queued", "A message, sorted and queued")
        picture, mark = _screenshot(PIXELS * self.scale), night.mark
        with self._timing("A screenshot, queued"):
            night.telegram.send_photo(picture, caption="shop: Fix this page")
            last = _NUMBER.search((await night.see("Queued", mark)).text)[1]
        for command in ("/queue", "/status"):
            await self._ask(command)
        await self._ask(f"/top {last}", name="/top")
        await self._ask(
            f"/cancel {' '.join(map(str, range(int(first), int(last) + 1)))}", name="/cancel, the whole queue"
        )
        await night.settle()
        assert not night.rows("SELECT 1 FROM tasks WHERE ended_at IS NULL"), night.telegram.messages[-1]

    async def _night(self) -> list[str]:
        night, numbers = self.night, []
        for number in range(CHANGES * self.scale):
            notes = [write("NOTES.md", "A line of notes.\n" * CHANGED_LINES * self.scale)] if number == 0 else []
            night.script(f"Add part{number}.", adding(f"part{number}", "checks", *notes))
            numbers.append(_NUMBER.search((await night.ask(f"shop: Add part{number}.", "Queued")).text)[1])
        brief = await self._ask("/now", is_brief, "/now, to the brief of a night")
        assert f"{len(numbers)} ready" in brief.text, brief
        return numbers

    async def _morning(self, numbers: list[str], repository: Path) -> None:
        for command in ("/brief", "/batch"):
            await self._ask(command)
        for command in ("/show", "/diff", "/log"):
            await self._ask(f"{command} {numbers[0]}", name=command)
        await self._ask(f"/try {numbers[0]}", "git switch", "/try")
        await self._ask("/approve all", f"Landed {len(numbers)} changes", "/approve all, to the landing")
        await asyncio.to_thread(commit, repository, {"LATER.md": "Other work has landed since.\n"})
        await self.night.settle()
        with self._timing("/undo, with its checks"):
            self.night.telegram.say(f"/undo {numbers[0]}")
            await eventually(lambda: self.night.rows("SELECT 1 FROM tasks WHERE step = 'undone'"), "the undo")

    async def _asides(self) -> None:
        night = self.night
        night.roles["answerer"] = lambda turn: [bash("grep -rl half ."), finish("answer", "It halves.")][turn.number]
        night.roles["splitter"] = lambda turn: finish("planned", "TASK: Add one")
        await self._ask("/ask what does half() do in shop?", "It halves.", "/ask, to its answer")
        await self._ask("/plan shop make it modular", "TASK: Add one", "/plan, to its card")


async def at_two_sizes(folder: Path, inputs: Inputs) -> None:
    tours = []
    for scale in (1, 10):
        (own := folder / f"times{scale}").mkdir()
        async with staged(own) as night:
            tours.append(tour := Tour(night, inputs, scale))
            await tour.take()
    print("| Seconds (and the supervisor's own CPU) | Usual | Ten times that |\n|---|---|---|")
    for name in tours[0].times:
        print(f"| {name} | {' | '.join('{:.2f} ({:.2f})'.format(*tour.times[name]) for tour in tours)} |")
