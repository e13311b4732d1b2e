"""`nightwarden run`."""

import asyncio
import contextlib
import ctypes
import gc
import logging
import select
import signal
import sys
import termios
from collections.abc import Coroutine, Iterator
from typing import Any

from bot.terminal.logs import log_to_stderr
from guards.redact import Redactor
from supervisor.system.errors import Problem
from supervisor.system.home import Home
from supervisor.system.settings import Settings, extract_token, find_home, load_settings, save_token

_ASK = """Nightwarden needs a Telegram bot of its own. Send /newbot to @BotFather, then paste the token here.
It will not be shown: """
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@contextlib.contextmanager
def _without_echo() -> Iterator[None]:
    if not sys.stdin.isatty():
        yield
        return
    before, quiet = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    quiet[3] &= ~termios.ECHO
    termios.tcsetattr(sys.stdin, termios.TCSANOW, quiet)
    try:
        yield
    finally:
        # Flushing drops the rest of a pasted message, which would otherwise reach the shell.
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)


def _ask_for_token(home: Home) -> str:
    """Reads line after line, since people paste BotFather's whole message."""
    with _without_echo():
        print(_ASK, end="", flush=True)
        for line in sys.stdin:
            if token := extract_token(line):
                print()
                return token
            if sys.stdin.isatty() and not select.select([sys.stdin], [], [], 0.2)[0]:  # the paste is over
                print("\nThat held no token. It is digits, a colon, then about 35 letters: ", end="", flush=True)
    raise Problem(f"No bot token was given. Set NIGHTWARDEN_TELEGRAM_TOKEN, in the environment or in {home.settings}.")


async def until_terminated(work: Coroutine[Any, Any, None]) -> None:
    task = asyncio.ensure_future(work)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    with contextlib.suppress(asyncio.CancelledError):
        await task


@contextlib.contextmanager
def _never_collected() -> Iterator[None]:
    """For what lasts as long as the process, which each full collection would hold up replies to look through."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


async def _serve(settings: Settings, home: Home, typed_token: str | None) -> None:
    with _never_collected():
        from bot import app, wire  # slow to import, so only once the quick refusals are past

    if typed_token:
        async with wire.connect(typed_token, settings.telegram_api_url) as bot:
            await app.check_token(bot)
        save_token(home, typed_token)
    try:
        await app.serve(load_settings(home), home)
    except app.WrongTokenError as refusal:
        raise Problem(f"{refusal} It is NIGHTWARDEN_TELEGRAM_TOKEN, in the environment or {home.settings}.") from None


def _give_memory_back() -> None:
    """Once glibc has seen a large block, it keeps all such blocks when they are freed, unless its limits are set."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        for limit in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            mallopt(limit, 2**20)  # well above the 256 KB that asyncio takes for each read


def main() -> int:
    _give_memory_back()
    # A reply crosses to the database's thread dozens of times, and each crossing waits this long for a busy thread.
    sys.setswitchinterval(0.0001)
    home = find_home()
    with home.lock():
        settings = load_settings(home)
        typed_token = None if settings.telegram_token else _ask_for_token(home)
        log_to_stderr(Redactor([*settings.secrets, typed_token or ""]))
        try:
            asyncio.run(until_terminated(_serve(settings, home, typed_token)))
        except Problem:
            raise
        except Exception:
            logging.getLogger(__name__).exception("Stopped by an error")
            return 1
    return 0
