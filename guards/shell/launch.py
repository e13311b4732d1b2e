"""What a call starts in turn."""

from collections.abc import Container, Iterator

from guards.shell.model import Call, Script


def launched_by(call: Call, watched: Container[str]) -> Iterator[Call | Script]:
    if call.name in ("bash", "sh") and len(call.args) > 1 and call.args[0].endswith("c"):
        yield Script(call.args[1], call, call.args[2:])
    elif call.name in ("env", "timeout", "nohup", "xargs"):
        yield from [call.running(*call.args[at:]) for at, arg in enumerate(call.args) if arg in watched][:1]
