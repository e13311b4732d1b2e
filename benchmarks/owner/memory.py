"""The supervisor's own resident memory. Each running round adds a client process to it."""

import asyncio
from pathlib import Path

from benchmarks.owner.features import Tour
from benchmarks.owner.inputs import Inputs
from benchmarks.owner.measures import spread, usage
from benchmarks.owner.replies import HEAVY_WORK, with_voice
from tests.night import bash, finish, is_brief, staged


async def after_every_feature(folder: Path, inputs: Inputs) -> None:
    """One process: the tour of the features at their usual size, and then all the heavy work."""
    async with staged(folder) as night:
        tour = Tour(night, inputs, 1)
        await tour.take(**with_voice(night))
        print(f"After the tour of the features: {usage(tour.pid).megabytes:.0f} MB", flush=True)
        for (name,) in night.rows("SELECT name FROM projects WHERE name != 'shop'"):
            await night.ask(f"/remove {name}")
        for name, work in HEAVY_WORK.items():
            replies = spread(await work(night, inputs))
            print(f"Then after {name}: {usage(tour.pid).megabytes:.0f} MB. Replies meanwhile: {replies}", flush=True)
        print(f"At most: {usage(tour.pid).peak_megabytes:.0f} MB")


async def idle(folder: Path, inputs: Inputs, batches: int = 5, batch: int = 200) -> None:
    async with staged(folder) as night:
        pid = (await night.launch()).pid
        await night.add()
        for text in ("/arm 3-4", "/snooze 7", "/mode afterburner", "/budget 1000", "/status"):
            await night.ask(text)
        await asyncio.sleep(10)
        before = usage(pid)
        await asyncio.sleep(60)
        after = usage(pid)
        print(f"Idle: {(after.cpu_seconds - before.cpu_seconds) / 60:.2%} of a core, {after.megabytes:.0f} MB")
        night.script("Count the files", [[bash("ls"), finish("answer")]])
        for number in range(1, batches + 1):
            for _ in range(batch):
                await night.ask("/task Count the files")
            mark = night.mark
            night.telegram.say("/now")
            await night.see(is_brief, mark, timeout=3600)
            await asyncio.sleep(12)
            night.model.requests.clear()
            folders = (night.home.folder(name) for name in ("rounds", "scratch", "trash"))
            left = sum(path.is_file() for each in folders for path in each.rglob("*"))
            _, now, peak, files = usage(pid)
            print(
                f"After {number * batch} rounds: {now:.0f} MB (peak {peak:.0f}), {files} open files, {left} left over"
            )
