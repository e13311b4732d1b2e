"""What a call prints or saves, as far as its text tells."""

from guards.shell.model import UNKNOWN, Call


def printed_by(call: Call) -> str:
    return " ".join(call.args) + "\n" if call.name == "echo" else UNKNOWN


def files_written(call: Call) -> dict[str, str]:
    return {call.path(arg): call.stdin for arg in call.args} if call.name == "tee" else {}
