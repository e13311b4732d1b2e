"""Runs a function of ours in a process of its own, where it holds up no reply and its memory is given back."""

import asyncio
import os
import pickle
import sys
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar, TypeVarTuple

from supervisor.system import process
from supervisor.system.errors import Problem

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_SECONDS = 1800


async def apart(function: Callable[[*Arguments], Coroutine[Any, Any, T]], *arguments: *Arguments) -> T:
    """`function` must stand at the top of a module that is quick to import. Its arguments and answer are pickled."""
    env = {"PATH": os.environ.get("PATH", os.defpath), "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    env |= {"PYTHONUTF8": "1"} if sys.getfilesystemencoding() == "utf-8" else {}
    with process.tethered([sys.executable, "-P", "-m", __name__]) as (argv, lifeline):
        request = pickle.dumps((function, arguments))
        finished = await process.run(argv, env=env, timeout=_SECONDS, stdin=request, pass_fds=lifeline)
    if not finished.ok:
        raise Problem(finished.complaint)
    answer: T = await asyncio.to_thread(pickle.loads, finished.stdout)
    return answer


if __name__ == "__main__":
    asked, given = pickle.load(sys.stdin.buffer)
    try:
        pickle.dump(asyncio.run(asked(*given)), sys.stdout.buffer)
    except Problem as problem:
        sys.exit(str(problem))
