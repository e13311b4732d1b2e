"""Shows the stand-in's chat in a terminal, and lets the user take part."""

import asyncio
import re
import shutil
import sys
import textwrap
from collections.abc import Callable

from bot.demo.chat import ChatMessage
from bot.demo.telegram import FakeTelegram

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a repository's text must not steer the terminal
_FOLDED_LINES = 8
_BAR = "  │ "


async def _read_line() -> str:
    """Without a thread, so that Ctrl-C ends the demo at once."""
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return sys.stdin.readline() or "q"


def _folded(message: ChatMessage) -> str:
    """Its text, with only the start of a folded diff, as on a phone."""
    text = message.text
    for diff in set(message.covered("pre")) & set(message.covered("expandable_blockquote")):
        lines = diff.split("\n")
        if (hidden := len(lines) - _FOLDED_LINES) > 1:
            text = text.replace(diff, "\n".join([*lines[:_FOLDED_LINES], f"▸ {hidden} more lines"]))
    return text


def _show(text: str, margin: str) -> None:
    """At a terminal, long lines are broken here, so that they keep their margin."""
    width = max(shutil.get_terminal_size().columns, 40) if sys.stdout.isatty() else sys.maxsize
    wrapper = textwrap.TextWrapper(width, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False)
    print("\n".join(wrapper.fill(line) or margin for line in _CONTROLS.sub("", text).split("\n")), flush=True)


class Screen:
    def __init__(self, telegram: FakeTelegram, interactive: bool) -> None:
        self.telegram = telegram
        self._interactive = interactive
        self._numbered = False
        self._shown: dict[int, str] = {}
        self._narrated: set[str] = set()
        self._buttons: list[tuple[ChatMessage, str]] = []

    def heading(self, text: str) -> None:
        print(f"\n━━ {text}", flush=True)

    def narrate(self, text: str) -> None:
        """Each line is told once."""
        if text and text not in self._narrated:
            self._narrated.add(text)
            _show(text, "  ")

    def number_buttons(self) -> None:
        """From now on, a user at a terminal can press them."""
        self._numbered = self._interactive

    def _labels(self, message: ChatMessage) -> str:
        if not self._numbered:
            return "  ".join(f"[{label}]" for label in message.buttons)
        first = len(self._buttons) + 1
        self._buttons += [(message, label) for label in message.buttons]
        return "  ".join(f"[{number} {label}]" for number, label in enumerate(message.buttons, first))

    def _unseen(self) -> list[ChatMessage]:
        return [message for message in self.telegram.messages if self._shown.get(message.id) != str(message)]

    def refresh(self) -> None:
        for message in self._unseen():
            edited = "(an earlier message now reads)" if message.id in self._shown else ""
            file = message.document.decode(errors="replace")[:4000] if message.document else message.file_name
            print()
            _show("\n".join(filter(None, (edited, _folded(message), file, self._labels(message)))), _BAR)
            self._shown[message.id] = str(message)

    async def until(self, wanted: str | Callable[[ChatMessage], object], timeout: float = 120) -> ChatMessage:
        message = await self.telegram.wait_for(wanted, timeout=timeout)
        self.refresh()
        return message

    def say(self, text: str) -> None:
        print(f"\nYou: {text}", flush=True)
        self.telegram.say(text)

    def send_photo(self, picture: bytes, description: str, caption: str) -> None:
        print(f"\nYou: 📷 ({description})\n     {caption}", flush=True)
        self.telegram.send_photo(picture, caption=caption)

    def press(self, message: ChatMessage, label: str) -> None:
        print(f"\nYou press [{label}]", flush=True)
        self.telegram.press(message, label)

    async def settle(self) -> None:
        """Shows what comes until the chat has been still for a moment."""
        try:
            while True:
                await asyncio.wait_for(self.telegram.changed(), 1.2)
                self.refresh()
        except TimeoutError:
            self.refresh()

    async def _ask(self, prompt: str) -> str:
        """An answer that comes late is shown at once, and the prompt again after it."""
        reading = asyncio.create_task(_read_line())
        while not reading.done():
            self.refresh()
            print(f"\n{prompt}", end="", flush=True)
            while not (reading.done() or self._unseen()):
                await asyncio.wait([reading], timeout=0.1)
        return reading.result().strip()

    async def may_go_on(self, next_step: str) -> bool:
        """A user who types anything but Enter takes the chat over, until they quit."""
        if not self._interactive:
            return True
        line = await self._ask(f"Press Enter to {next_step}.\nOr type a button's number, a /command or q: ")
        if not line:
            return True
        while line != "q":
            await self._obey(line)
            line = await self._ask("A button's number, a /command or q: ")
        return False

    async def _obey(self, line: str) -> None:
        if line.isdecimal() and 0 < int(line) <= len(self._buttons):
            message, label = self._buttons[int(line) - 1]
            self.press(next(each for each in (message, *message.earlier[::-1]) if label in each.buttons), label)
        elif line.isdecimal():
            print(f"The buttons go from 1 to {len(self._buttons)}.")
        elif line:
            self.telegram.say(line)
        await self.settle()
