"""From an update to the first message of its answer."""

import asyncio
import itertools
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.owner.inputs import Inputs, add_and_set, add_suite, adding, live_a_while
from benchmarks.owner.measures import spread
from tests.night import bash, eventually, is_brief, staged

COMMANDS = (
    *("/status", "/queue", "/projects", "/help", "/log 1", "/show 1", "/diff 1", "/brief", "/rules", "/mode"),
    *("/reserve 30", "/approve", "/undo", "/useful 1", "/set api", "/every", "/team", "/prototypes", "/notes"),
    *("/timezone Berlin", "/snooze", "/stats", "/interests", "/maybes", "/focus", "/pair"),
    *("/task api Keep busy", "/redo 100002 Go on", "/disarm", "/budget 1000", "/notes Hello", "/cancel", "/now"),
)
# Each with words that tell its answer from whatever else arrives meanwhile.
WHILE_BUSY = {"/status": "(?i)armed", "/reserve 30": "30%", "/help": "/task", "/budget 1000": "1,?000"}
PAUSE_SECONDS = 0.05
LONG_SECONDS = 1800
VOICE_NOTES = 5
_WHISPER = os.environ.get("TEST_WHISPER_MODEL")
_SPEECH = Path(__file__).parents[2] / "tests" / "chat" / "speech.ogg"


async def usage_text(folder: Path, inputs: Inputs) -> None:
    times = []
    for _ in range(21):
        began = time.perf_counter()
        subprocess.run([Path(sys.executable).with_name("nightwarden"), "--help"], check=True, capture_output=True)
        times.append((time.perf_counter() - began) * 1000)
    print(f"nightwarden --help: median {median(times):.0f} ms")


async def _timed(night, command: str, pattern: str = "") -> float:
    began = time.perf_counter()
    await night.ask(command, lambda message: re.search(pattern, message.text))
    return (time.perf_counter() - began) * 1000


async def on_a_long_history(folder: Path, inputs: Inputs) -> None:
    async def busy(turn):
        await asyncio.sleep(1)
        return bash("ls")

    async with staged(folder) as night:
        await live_a_while(night, tasks=100_000, projects=50)
        await night.launch()
        await night.ask("/mode afterburner")
        await night.ask("/budget 1000")
        night.script("Keep busy", busy)
        for _ in range(24):
            await night.ask("api: Keep busy")
        await night.ask("/now")
        await eventually(lambda: night.rows("SELECT count(*) FROM rounds WHERE ended_at IS NULL") == [(4,)])
        await asyncio.sleep(3)
        times = defaultdict(list)
        for command in COMMANDS * 20:
            times[command].append(await _timed(night, command))
            await night.settle()
    print(f"Replies: {spread([each for command in times.values() for each in command])}")
    slowest = sorted(times, key=lambda command: -median(times[command]))[:4]
    print("  slowest medians:", ", ".join(f"{command} {median(times[command]):.0f} ms" for command in slowest))


def with_voice(night) -> dict[str, str]:
    """Lends the night the faster-whisper of .ci/voice, if that has been sourced, and returns the settings for it."""
    if not _WHISPER:
        print("No transcriptions: source .ci/voice first.")
        return {}
    (environment := night.home.folder("voice") / "environment").mkdir(exist_ok=True)
    for entry in Path(_WHISPER).with_name("env").iterdir():
        (environment / entry.name).symlink_to(entry)
    (environment / "complete").touch()
    return {"VOICE_MODEL": _WHISPER}


async def transcribe(night) -> None:
    mark = night.mark
    night.telegram.send_voice(_SPEECH.read_bytes())
    await night.see("empty shopping cart", mark)


async def _replies_until(night, done) -> list[float]:
    times = []
    for command, pattern in itertools.cycle(WHILE_BUSY.items()):
        times.append(await _timed(night, command, pattern))
        await asyncio.sleep(PAUSE_SECONDS)
        if done():
            break
    return times


async def _replies_during_a_shift(night) -> tuple[list[float], str]:
    """And its brief, which Telegram's rate holds back for as long as the replies go on."""
    mark, closed = night.mark, "SELECT count(closed_at) FROM shifts"
    before = night.rows(closed)
    await night.ask("/now")
    times = await _replies_until(night, lambda: night.rows(closed) != before)
    return times, (await night.see(is_brief, mark)).text


async def _scan(night, inputs: Inputs, tenths: int) -> list[float]:
    repository = await asyncio.to_thread(inputs.django, night.folder / f"scanned{tenths}", tenths)
    mark = night.mark
    night.telegram.say(f"/add {repository}")
    await night.see("Added", mark, LONG_SECONDS)
    times, brief = await _replies_during_a_shift(night)
    assert "Found by a scan" in brief, brief
    await night.settle()
    await night.ask(f"/remove {repository.name}")
    return times


async def _proof(night, inputs: Inputs) -> list[float]:
    await add_and_set(night, await asyncio.to_thread(add_suite, night.folder / "suite", 20_000))
    await night.ask("/trust suite", "suite is trusted")
    await night.queue("Add one more", adding("one_more"))
    times, brief = await _replies_during_a_shift(night)
    assert "1 ready" in brief, brief
    return times


async def _transcriptions(night, inputs: Inputs) -> list[float]:
    times = []
    for _ in range(VOICE_NOTES):
        transcribing = asyncio.create_task(transcribe(night))
        times += await _replies_until(night, transcribing.done)
        await transcribing
    return times


# Each returns the times of the replies during it. The night must begin with no projects and no open tasks.
HEAVY_WORK = {
    "a scan of Django": partial(_scan, tenths=10),
    "a scan of ten times Django": partial(_scan, tenths=100),
    "a proof of 20,000 tests": _proof,
    **({f"{VOICE_NOTES} transcriptions": _transcriptions} if _WHISPER else {}),
}


async def while_busy(folder: Path, inputs: Inputs) -> None:
    async with staged(folder) as night:
        await night.launch(settings=with_voice(night))
        await night.ask("/budget 1000")
        for name, work in HEAVY_WORK.items():
            print(f"Replies during {name}: {spread(await work(night, inputs))}", flush=True)
