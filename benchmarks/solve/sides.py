"""The two ways to play a task: through Nightwarden, as its owner would, and through the bare client."""

import contextlib
import re
import sqlite3
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import SecretStr

from benchmarks.solve.fixes import BRANCH, PastFix, check_out
from benchmarks.solve.meter import Counts, Meter
from bot.demo.chat import ChatMessage
from bot.demo.stage import TOKEN, performing, stage_settings
from bot.demo.telegram import FakeTelegram
from guards.sandbox import Mount
from supervisor.git.mirror import Mirror
from supervisor.git.workspace import SandboxExtras
from supervisor.lanes import claude_client
from supervisor.proof.project_checks import ProjectChecks
from supervisor.recipe import forwarding, preparing
from supervisor.recipe.detect import detect
from supervisor.system.errors import Problem
from supervisor.system.home import Home

_ROUND_MINUTES = 30
_PATIENCE = 4 * 3600
_PORT = 28741
_CLIENT, _SOCKET = "/workspace/claude", "/workspace/meter"
# All of its own tools, but for the web, where the fix is to be found.
_BARE = (
    *("--print", "--no-session-persistence", "--permission-mode=dontAsk"),
    *("--allowedTools=Bash,Read,Write,Edit,Grep,Glob", "--disallowedTools=WebFetch,WebSearch"),
)
_JUDGED = re.compile("is trusted|⚠")
_QUEUED = re.compile(r"#(\d+) (?:Queued|Running)")
_LAST_ATTEMPT = """
SELECT step, data ->> '$.base', data ->> '$.head', data ->> '$.proof.verdict'
FROM tasks JOIN attempts ON attempts.id = attempt_id WHERE tasks.id = ?"""


@dataclass(frozen=True)
class Options:
    model: str | None
    dollars: float  # for each task


@dataclass(frozen=True)
class Played:
    fix: PastFix
    patch: bytes  # empty if the owner is offered no change
    verdict: str
    words: str  # the card, or the client's last message


async def _patch(mirror: Mirror, base: str, head: str) -> bytes:
    return await mirror.git("diff-tree", "-p", "--binary", base, head)


class _Owner:
    def __init__(self, telegram: FakeTelegram) -> None:
        self.telegram = telegram

    async def ask(self, text: str, wanted: str | Callable[[ChatMessage], object] = "") -> ChatMessage:
        mark = len(self.telegram.messages)
        self.telegram.say(text)
        return await self.telegram.wait_for(wanted, after=mark, timeout=_PATIENCE)

    async def set_up(self, repository: Path, tasks: int, options: Options) -> None:
        await self.ask(f"/budget {options.dollars * tasks}")
        for role in ("coder", "challenger") if options.model else ():
            await self.ask(f"/model {role} {options.model}")
        await self.ask(f"/add {repository}", "Added")
        news = await self.ask(f"/trust {repository.name}", lambda message: _JUDGED.search(message.text))
        if "is trusted" not in news.text:
            raise Problem(news.text)

    async def work(self, fix: PastFix) -> tuple[int, str]:
        """The task's number, and its card."""
        queued = await self.ask(f"/task {fix.project} {fix.task}", lambda message: _QUEUED.search(message.text))
        number = int(_QUEUED.findall(queued.text)[0])
        await self.ask(f"/now {number}", lambda message: "Got it" in message.buttons)
        card = await self.ask(f"/show {number}", lambda message: re.match(rf"\S+ #{number} ", message.text))
        return number, card.text


async def through_nightwarden(
    fixes: Sequence[PastFix], meter: Meter, folder: Path, options: Options
) -> AsyncIterator[Played]:
    """The real bot and supervisor, with their default settings. The fixes are of one repository."""
    home, repository = Home(folder / "home"), folder / fixes[0].project
    await check_out(fixes[0].source, fixes[0].base, repository)
    async with FakeTelegram(TOKEN) as telegram:
        owner = _Owner(telegram)
        async with performing(stage_settings(telegram, meter, anthropic_api_key=SecretStr(meter.client_key)), home):
            await owner.set_up(repository, len(fixes), options)
            for fix in fixes:
                await check_out(fix.source, fix.base, repository)
                meter.counts = Counts()
                number, card = await owner.work(fix)
                with contextlib.closing(sqlite3.connect(home.database)) as database:
                    step, base, head, verdict = database.execute(_LAST_ATTEMPT, [number]).fetchone()
                if step == "offer":
                    (mirror,) = home.folder("mirrors").glob("*.git")
                    yield Played(fix, await _patch(Mirror(mirror), base, head), verdict, card)
                else:
                    yield Played(fix, b"", f"not offered ({step})", card)
                await owner.ask(f"/cancel {number}")


def _client(meter: Meter, socket_folder: Path) -> SandboxExtras:
    """The client runs in an agent's sandbox, and can reach only the meter."""
    env = {
        "ANTHROPIC_API_KEY": meter.client_key,
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{_PORT}",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "SHELL": "/bin/bash",
    }
    mounts = (Mount(claude_client.program(), _CLIENT), Mount(socket_folder, _SOCKET))
    return SandboxExtras(mounts, env) | forwarding.routes({_PORT: f"{_SOCKET}/socket"})


async def through_the_bare_client(
    fixes: Sequence[PastFix], meter: Meter, folder: Path, options: Options
) -> AsyncIterator[Played]:
    """The pinned Claude Code with its own prompt and tools, in a clone with the same dependencies installed."""
    home, repository = Home(folder / "home"), folder / fixes[0].project
    mirror = Mirror(home.folder("mirrors") / "1.git")
    await meter.listen_on(home.folder("meter") / "socket")
    model = [f"--model={options.model}"] if options.model else []
    for fix in fixes:
        await check_out(fix.source, fix.base, repository)
        await mirror.follow(repository, BRANCH)
        checks = await detect(mirror, fix.base)
        workspace, extras = await ProjectChecks(home, mirror, checks).open(home.scratch(), fix.base, fix.base)
        meter.counts = Counts()
        async with preparing.for_agent(workspace, checks, extras) as extras:
            finished = await workspace.run(
                [_CLIENT, *_BARE, *model, f"--max-budget-usd={options.dollars}"],
                extras | _client(meter, home.folder("meter")),
                timeout=_ROUND_MINUTES * 60,
                stdin=fix.task.encode(),
            )
        if not meter.counts.turns:
            raise Problem(f"The client never reached the model: {finished.complaint}")
        head = await workspace.save(fix.base, "The change", f"refs/played/{fix.name}")
        yield Played(fix, await _patch(mirror, fix.base, head), "", finished.text)
        workspace.discard()


SIDES = {"nightwarden": through_nightwarden, "bare": through_the_bare_client}
