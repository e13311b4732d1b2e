"""Draws the README's picture: plays the demo's night with one more task, and shows its brief and a card.

    python -m benchmarks.picture [--all] [FILE]

The words and buttons are the bot's own; only the bubbles are drawn here. It needs Chromium and an emoji font, which on
Debian are `chromium` and `fonts-noto-color-emoji`; with `fonts-liberation` the text is as wide as a phone's.
"""

import argparse
import asyncio
import html
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from bot.demo import sample
from bot.demo.chat import ChatMessage, Json, utf16
from bot.demo.model import Reply, ScriptedModel, Turn, Use
from bot.demo.stage import TOKEN, performing, stage_settings
from bot.demo.telegram import FakeTelegram
from supervisor.git import checkout
from supervisor.system.home import Home

WIDTH, SCALE, TALLEST, MOST_BYTES = 390, 2, 4000, 150_000
LABEL = "Real messages. The model is scripted."
_TAGS = {"bold": "b", "italic": "i", "code": "code", "pre": "pre"}
_QUOTES = {"blockquote": "open", "expandable_blockquote": "folded"}
_DIFF_COLOURS = {"+": "#1b7f4b", "-": "#c8443c", "@": "#7a5ea8"}
_STYLE = f"""
body {{ margin: 0 }}
main {{ box-sizing: border-box; width: {WIDTH}px; padding-bottom: 2px; background: #dce6ee; color: #111;
        font: 15px/1.33 Roboto, "Liberation Sans", "DejaVu Sans", "Noto Color Emoji" }}
header {{ padding: 9px 12px; background: #3d6a92; color: white; font-size: 13px }}
header b {{ display: block; font-size: 17px }}
article {{ margin: 10px 28px 10px 10px }}
.bubble {{ padding: 7px 11px; border-radius: 14px; background: white; white-space: pre-wrap; overflow-wrap: anywhere }}
code, pre {{ font: 13px/1.33 "Liberation Mono", "DejaVu Sans Mono", "Noto Color Emoji"; color: #27587f }}
pre {{ margin: 4px 0; padding: 5px 8px; border-radius: 6px; background: #eef3f8; white-space: pre-wrap }}
blockquote {{ position: relative; margin: 3px 0; padding: 3px 18px 3px 8px; border-left: 3px solid #3d8fd1;
              border-radius: 5px; background: #e8f2fa }}
blockquote pre {{ margin: 0; padding: 0; background: none }}
.folded > div {{ max-height: 4.6em; overflow: hidden }}
.folded::after {{ content: "⌄"; position: absolute; right: 5px; bottom: 4px; color: #3d8fd1 }}
nav {{ display: flex; gap: 3px; margin-top: 3px }}
nav span {{ flex: 1; min-width: 0; padding: 8px 4px; border-radius: 8px; background: #66839c; color: white;
            font-size: 14px; text-align: center; white-space: nowrap; overflow: hidden; text-overflow: ellipsis }}
"""


_QUESTION = sample.Scene(
    "Archive old entries", [Use("ask", question="Archive after one year, or two?", options=["One", "Two"])]
)


def _script(turn: Turn) -> Reply:
    return (_QUESTION if _QUESTION.fits(turn) else sample.scene_for(turn)).reply(turn)


async def play(folder: Path) -> list[ChatMessage]:
    """The brief and all that follows it, once the owner has asked for the batch one by one."""
    await checkout.create(folder / "ledger", sample.FILES, "Add the ledger")
    async with (
        FakeTelegram(TOKEN) as telegram,
        ScriptedModel(_script) as model,
        performing(stage_settings(telegram, model), Home(folder / "home")),
    ):
        telegram.say(f"/add {folder / 'ledger'}")
        telegram.press(await telegram.wait_for("Added"), "Confirm")
        await telegram.wait_for("is trusted")
        telegram.send_photo(sample.screenshot(), caption=sample.SCREENSHOT_TASK)
        await telegram.wait_for("#1 Queued")
        for number, goal in enumerate((sample.CRASH_TASK, sample.CENTS_TASK, _QUESTION.cue), 2):
            telegram.say(f"/task {goal}")
            await telegram.wait_for(f"#{number} Queued")
        telegram.say("/now")
        brief = await telegram.wait_for(lambda message: "Got it" in message.buttons, timeout=900)
        telegram.press(brief, "One by one")
        await telegram.wait_for("#1 Proven")
        await telegram.wait_for("#2 Proven")
        return telegram.messages[telegram.messages.index(brief) :]


def _coloured(diff: str) -> str:
    lines = ((_DIFF_COLOURS.get(line[:1], "inherit"), line) for line in diff.split("\n"))
    return "\n".join(f'<span style="color: {colour}">{line}</span>' for colour, line in lines)


def _styled(message: ChatMessage) -> str:
    """Only a quote holds other entities. Telegram counts them in UTF-16 units."""
    units = utf16(message.text)

    def span(start: int, end: int, entities: Sequence[Json]) -> str:
        markup, done = "", start
        for entity in entities:
            first, last = entity["offset"], entity["offset"] + entity["length"]
            if first < done or last > end:
                continue
            if fold := _QUOTES.get(entity["type"]):
                inner = span(first, last, [each for each in entities if each is not entity])
                element = f'<blockquote class="{fold}"><div>{inner}</div></blockquote>'
            else:
                inner, tag = span(first, last, ()), _TAGS.get(entity["type"], "u")
                element = f"<{tag}>{_coloured(inner) if entity.get('language') == 'diff' else inner}</{tag}>"
            markup, done = markup + span(done, first, ()) + element, last
        return markup + html.escape(units[2 * done : 2 * end].decode("utf-16-le"))

    outer_first = sorted(message.entities, key=lambda each: (each["offset"], each["type"] not in _QUOTES))
    return re.sub(r"(</pre>|</blockquote>)\n", r"\1", span(0, len(units) // 2, outer_first))


def bubble(message: ChatMessage) -> str:
    rows = ("".join(f"<span>{html.escape(button['text'])}</span>" for button in row) for row in message.keyboard)
    keyboard = "".join(f"<nav>{row}</nav>" for row in rows)
    return f'<article><div class="bubble">{_styled(message)}</div>{keyboard}</article>'


def draw(bubbles: Sequence[str], label: str, folder: Path) -> Image.Image:
    page, shot = folder / "chat.html", folder / "chat.png"
    head = f'<!doctype html><meta charset="utf-8"><style>{_STYLE}</style>'
    page.write_text(f"{head}<main><header><b>Nightwarden</b>{label}</header>{''.join(bubbles)}</main>", "utf-8")
    # Chromium's own sandbox will not start as root, and this page is local and has no script.
    options = ["--headless", "--no-sandbox", "--disable-background-networking", f"--user-data-dir={folder}/profile"]
    view = [f"--window-size={2 * WIDTH},{TALLEST}", f"--force-device-scale-factor={SCALE}", "--disable-lcd-text"]
    output = ["--hide-scrollbars", "--default-background-color=00000000", f"--screenshot={shot}"]
    subprocess.run(["chromium", *options, *view, *output, page.as_uri()], check=True, capture_output=True, timeout=120)
    with Image.open(shot) as image:
        return image.crop(image.getbbox()).convert("RGB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", nargs="?", type=Path, default=Path(__file__).parents[1] / "docs" / "morning.png")
    parser.add_argument("--all", action="store_true", help="draw every card, to look at them")
    options = parser.parse_args()
    target = options.file
    if not shutil.which("chromium") or not subprocess.check_output(["fc-list", "Noto Color Emoji"]):
        sys.exit("This needs Chromium and the font Noto Color Emoji: apt-get install chromium fonts-noto-color-emoji")
    with tempfile.TemporaryDirectory(prefix="nightwarden-picture-") as name:
        messages = asyncio.run(play(Path(name)))
        if any(name in str(message) for message in messages):
            sys.exit("A message shows a path of this machine, so nothing was drawn.")
        chosen = [messages[0], *(each for each in messages[1:] if options.all or "#1 Proven" in each.text)]
        image = draw([bubble(message) for message in chosen], LABEL, Path(name))
    image.quantize(256, Image.Quantize.FASTOCTREE).save(target, optimize=True)
    size = target.stat().st_size
    print(f"{target}: {image.width} × {image.height} pixels, {size / 1000:.0f} kB")
    if size > MOST_BYTES and not options.all:
        sys.exit(f"That is over the {MOST_BYTES // 1000} kB that the README's picture may take.")


if __name__ == "__main__":
    main()
