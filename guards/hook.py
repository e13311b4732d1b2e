"""`nightwarden-guard`: the guard as a Claude Code PreToolUse hook.

Only exit code 2 stops a tool call, so every failure of our own, such as a broken rule module, ends in it too.
"""

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from guards.judge import Block

BLOCK = 2
MAX_SECONDS = 20  # the client lets the call run if it has to give up on a hook
MAX_PAYLOAD_BYTES = 64 * 1024 * 1024

_WRITERS = {"Write": "file_path", "Edit": "file_path", "MultiEdit": "file_path", "NotebookEdit": "notebook_path"}
_USAGE = "nightwarden-guard takes no arguments: it reads a Claude Code PreToolUse payload on standard input."


def main() -> "NoReturn":
    # The process lives for milliseconds: collecting garbage and shutting Python down would be a tenth of them.
    gc.disable()
    # uv installs no bytecode, and with PYTHONDONTWRITEBYTECODE set every call would compile the guard again.
    sys.dont_write_bytecode = False
    os._exit(_exit_code())


def _exit_code() -> int:
    try:
        from guards.quick import signal

        signal.signal(signal.SIGALRM, _time_out)
        signal.alarm(MAX_SECONDS)
        refusal = _USAGE if sys.argv[1:] or sys.stdin.isatty() else _refusal(sys.stdin.buffer.read(MAX_PAYLOAD_BYTES))
    except BaseException as error:
        refusal = f"Blocked, because nightwarden-guard failed: {error!r}"
    if refusal is None:
        return 0
    try:
        os.write(2, f"{refusal}\n".encode(errors="replace"))
    except OSError:  # the call must be stopped even if the reason cannot be printed
        return BLOCK
    return BLOCK


def _time_out(*_: object) -> None:
    raise TimeoutError(f"no verdict within {MAX_SECONDS} seconds")


def _refusal(raw: bytes) -> str | None:
    from guards.quick import read_json

    block = _judge(read_json(raw))
    return None if block is None else f"Blocked by nightwarden-guard ({block.rule}). {block.reason}\n{block.instead}"


def _judge(payload: "dict[str, Any]") -> "Block | None":
    tool, given = payload["tool_name"], payload["tool_input"]
    if tool == "Bash":
        from guards.shell.parse import start_early

        start_early()  # it is ready by the time that the rules have loaded
    from guards.judge import Scope, judge_command, judge_path

    cwd = os.path.realpath(payload["cwd"])
    workspace = _git_root(cwd) or cwd
    scope = Scope(workspace, os.path.realpath(os.path.expanduser("~")), cwd, follow_links=True, on_disk=workspace)
    if tool == "Bash":
        return judge_command(given["command"], scope)
    if tool in _WRITERS:
        return judge_path(given[_WRITERS[tool]], scope, writing=True)
    if tool == "Read":
        return judge_path(given["file_path"], scope, writing=False)
    if tool in ("Grep", "Glob"):
        folder = given.get("path") or cwd
        return judge_path(folder, scope, writing=False) or judge_path(given.get("glob") or folder, scope, writing=False)
    return None


def _git_root(folder: str) -> str | None:
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == "/":
            return None
        folder = os.path.dirname(folder)
    return folder


if __name__ == "__main__":
    main()
