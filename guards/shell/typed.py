"""Shell text that is typed into another program: a terminal, an editor, a debugger or an SQL client."""

from guards.quick import Iterator
from guards.shell import programs
from guards.shell.model import Call, Script
from guards.shell.options import split

_KEYS = {"Space": " ", "Enter": "\n", "C-m": "\n"}


def shell_escapes(call: Call) -> Iterator[Script]:
    for text in (*call.args, call.stdin):
        for line in (each.strip().lstrip("+:") for each in text.splitlines()):
            if escape := next(filter(line.startswith, programs.SHELL_ESCAPES), None):
                yield Script(line.removeprefix(escape), call._replace(stdin=""), guessed=True)


def typed_lines(call: Call) -> list[str]:
    """Each argument, and the line that the keys sent by tmux or screen spell."""
    lines = list(call.args)
    if "stuff" in call.args:
        for enter in ("\\n", "\\r", "^M", "\r"):
            lines = [line.replace(enter, "\n") for line in lines]
    elif "send-keys" in call.args or "send" in call.args:
        keys = split(call.args[1:], "-t -N", leading=True).operands
        lines.append("".join(_KEYS.get(key, key) for key in keys))
    return lines
