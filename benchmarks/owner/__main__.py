"""What the owner feels, timed on the real `nightwarden run` process through the Telegram stand-in.

    python -m benchmarks.owner [--keep FOLDER] [help replies busy task scan features memory team idle]

The client, git, the sandbox and SQLite are real. The model is scripted, and answers at once unless a figure says
otherwise. Django's source comes from the package index. For transcriptions, source .ci/voice first.
"""

import argparse
import asyncio
import gc
import os
import tempfile
from pathlib import Path

from benchmarks.owner import features, memory, replies, work
from benchmarks.owner.inputs import Inputs

FIGURES = {
    "help": replies.usage_text,
    "replies": replies.on_a_long_history,
    "busy": replies.while_busy,
    "task": work.task,
    "scan": work.scan,
    "features": features.at_two_sizes,
    "memory": memory.after_every_feature,
    "team": work.team,
    "idle": memory.idle,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("figures", nargs="*", metavar="FIGURE")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the repositories here for the next run")
    arguments = parser.parse_args()
    if unknown := set(arguments.figures) - FIGURES.keys():
        parser.error(f"no such figure: {', '.join(sorted(unknown))}")
    gc.freeze()  # the stand-ins run in this process, and its pauses would be charged to the bot
    with tempfile.TemporaryDirectory() as kept:
        inputs = Inputs((arguments.keep or Path(kept)).resolve())
        for name in arguments.figures or FIGURES:
            with tempfile.TemporaryDirectory() as folder:
                asyncio.run(FIGURES[name](Path(folder), inputs))
            print(f"  ({os.cpu_count()} cores, load {os.getloadavg()[0]:.1f})", flush=True)


if __name__ == "__main__":
    main()
