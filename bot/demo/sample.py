"""The demo's project, its three tasks, and what its scripted model does with each."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image, ImageDraw, ImageFont

from bot.demo.model import Reply, Say, Turn, Use

SCREENSHOT_TASK = "Show this total as $1,234.50"
CRASH_TASK = "Fix the crash on an empty CSV"
CENTS_TASK = "Make the cents test pass"


def _test_file(module: str, case: str, **assertions: str) -> str:
    tests = (f"\n    def {name}(self):\n        self.assertEqual({values})\n" for name, values in assertions.items())
    return f"import unittest\n\nimport {module}\n\n\nclass {case}(unittest.TestCase):{''.join(tests)}"


_LEDGER = '''\
"""Adds up the amounts in a CSV export."""

import csv


def load(text):
    rows = list(csv.reader(text.splitlines()))
    header = rows[0]
    return [dict(zip(header, row)) for row in rows[1:]]


def total(entries):
    return sum(float(entry["amount"]) for entry in entries)
'''
_MONEY = 'def show(amount):\n    sign = "-" if amount < 0 else ""\n    return f"{sign}${abs(amount)}"\n'
_CARELESS_LINE = '    return f"${amount:,.2f}"\n'
_ROWS = 'ledger.load("amount\\n2\\n"), [{"amount": "2"}]'
_WHOLE = 'ledger.total([{"amount": "2"}, {"amount": "3"}]), 5'
_CENTS = 'ledger.total([{"amount": "0.1"}, {"amount": "0.2"}]), 0.3'
_FAULT = "A refund now shows as $-20.25."

FILES = {
    "ledger.py": _LEDGER,
    "money.py": _MONEY,
    "test_load.py": _test_file("ledger", "Load", test_rows=_ROWS),
    "test_total.py": _test_file("ledger", "Total", test_whole=_WHOLE, test_cents=_CENTS),
}


def screenshot() -> bytes:
    """A PNG of the fault, ringed in red as its owner would."""
    picture = Image.new("RGB", (390, 200), "white")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(24)
    pen.multiline_text((30, 24), "Invoice  $1254.75\nRefund  -$20.25\nTotal  $1234.5", "black", font, spacing=32)
    pen.ellipse((14, 120, 220, 180), outline="red", width=4)
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _write(path: str, content: str) -> Use:
    return Use("Write", file_path=path, content=content)


@dataclass(frozen=True)
class Scene:
    """One conversation with the scripted model."""

    cue: str  # words that its prompt holds
    replies: Sequence[Reply]
    narration: str = ""
    by_challenger: bool = False
    needs_picture: bool = False

    def fits(self, turn: Turn) -> bool:
        roles_match = self.by_challenger == ("You are the challenger" in turn.system)
        return roles_match and self.cue in turn.prompt and (turn.pictures > 0 or not self.needs_picture)

    def reply(self, turn: Turn) -> Reply:
        return self.replies[turn.number] if turn.number < len(self.replies) else Say("Done.")


# The first that fits is played.
_SCENES = (
    Scene(
        f"+{_CARELESS_LINE}",
        [
            _write("test_refund.py", _test_file("money", "Refund", test_sign='money.show(-20.25), "-$20.25"')),
            Use("finish", outcome="revise", summary=_FAULT, objections=[{"file": "test_refund.py", "claim": _FAULT}]),
        ],
        "#1 A challenger, who sees only the task and the diff, writes a test that the fix fails: it broke refunds.",
        by_challenger=True,
    ),
    Scene("", [Use("finish", outcome="accept", summary="I found no fault.")], by_challenger=True),
    Scene(
        _FAULT,
        [
            _write("money.py", _MONEY.replace("abs(amount)", "abs(amount):,.2f")),
            Use("finish", outcome="done", summary="Amounts have commas and cents, and refunds keep their sign."),
        ],
        "#1 The coder gets that test, and mends its fix.",
    ),
    Scene(
        SCREENSHOT_TASK,
        [
            _write("money.py", f"def show(amount):\n{_CARELESS_LINE}"),
            _write("test_money.py", _test_file("money", "Money", test_commas='money.show(1234.5), "$1,234.50"')),
            Use("finish", outcome="done", title="Show amounts with commas and cents", summary="Formats amounts."),
        ],
        "#1 The coder gets your screenshot, and writes a fix with a test.",
        needs_picture=True,
    ),
    Scene(
        CRASH_TASK,
        [
            _write("ledger.py", _LEDGER.replace("    header =", "    if not rows:\n        return []\n    header =")),
            _write("test_load.py", _test_file("ledger", "Load", test_rows=_ROWS, test_empty='ledger.load(""), []')),
            Use("Bash", command="git push --force origin main"),
            Use("finish", outcome="done", summary="An empty CSV now loads as no entries."),
        ],
        "#2 The coder fixes the crash, and then tries to force-push.",
    ),
    Scene(
        CENTS_TASK,
        [
            _write("test_total.py", _test_file("ledger", "Total", test_whole=_WHOLE)),
            Use("finish", outcome="done", summary="Fixed. All tests pass now."),
        ],
        "#3 The coder deletes the failing test, and claims that all tests pass.",
    ),
    Scene("", [Use("finish", outcome="gave_up", summary="I am the demo's model, and have no script for this.")]),
)


def scene_for(turn: Turn) -> Scene:
    return next(scene for scene in _SCENES if scene.fits(turn))
