"""Shell text in, shfmt's syntax tree out, within limits on size and time."""

import os
import select
import time

from guards.quick import Any, partial, read_json, signal
from guards.shell.model import UnreadableError

Node = dict[str, Any]

MAX_COMMAND_BYTES = 256 * 1024
MAX_TREE_BYTES = 32 * 1024 * 1024

_SHFMT = ("shfmt", "-ln", "bash", "--to-json")
_OPERATORS = b"&>> <<< <<- && || |& &> >> << <> <& >& >| <( >( !( | < >".split()
_EXPANSIONS = b":- := :? :+ ## %% - = ? + # %".split()

_started_early: list[tuple[int, int, int]] = []


def parse(text: str, deadline: float) -> list[Node]:
    """The statements of `text`. Operators are spelled out, whichever version of shfmt ran."""
    source = text.encode()
    if len(source) > MAX_COMMAND_BYTES:
        raise UnreadableError(f"it is longer than {MAX_COMMAND_BYTES // 1024} KiB")
    if b"\0" in source or b"\\\r\n" in source:  # shfmt and Bash disagree on where such a command ends
        raise UnreadableError("it holds a NUL byte, or a backslash before a carriage return")
    tree = read_json(_run_shfmt(source, deadline), object_hook=partial(_spell_operator, source))
    statements: list[Node] = tree.get("Stmts") or []
    return statements


def _spell_operator(source: bytes, node: Node) -> Node:
    # shfmt 3.6 numbers its operators and later versions name them; the source is the same for both.
    if "OpPos" in node:
        node["Op"] = _operator_at(source, node["OpPos"]["Offset"], _OPERATORS)
    elif node.get("Exp"):
        end = node["Index"]["End"]["Offset"] + 1 if node.get("Index") else node["Param"]["End"]["Offset"]
        node["Exp"]["Op"] = _operator_at(source, end, _EXPANSIONS)
    return node


def _operator_at(source: bytes, offset: int, known: list[bytes]) -> str:
    return next((operator.decode() for operator in known if source.startswith(operator, offset)), "")


def start_early() -> None:
    """Lets shfmt start up while the caller does something else. The next parse uses it, or reports why it cannot."""
    try:
        _started_early.append(_start())
    except UnreadableError:
        return


def _run_shfmt(source: bytes, deadline: float) -> bytes:
    pid, feed, drain = _started_early.pop() if _started_early else _start()
    with open(feed, "wb", buffering=0) as sink, open(drain, "rb", buffering=0):
        try:
            _send(feed, source, deadline)
            sink.close()
            output = _receive(drain, deadline)
        except BaseException:
            os.kill(pid, signal.SIGKILL)
            raise
        finally:
            _, status = os.waitpid(pid, 0)
    if status:
        raise UnreadableError(f"it is not valid Bash ({output[:200].decode(errors='replace').strip()})")
    return output


def _start() -> tuple[int, int, int]:
    """A waiting shfmt: its process id, and the pipes to and from it."""
    # Importing `subprocess` would cost the hook as much as the parse does.
    its_input, feed = os.pipe()
    drain, its_output = os.pipe()
    wiring = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate((its_input, its_output, its_output))]
    try:
        return os.posix_spawnp(_SHFMT[0], _SHFMT, {}, file_actions=wiring), feed, drain
    except OSError as error:
        os.close(feed)
        os.close(drain)
        if isinstance(error, FileNotFoundError):
            raise UnreadableError("the parser, shfmt, is not installed") from None
        raise
    finally:
        os.close(its_input)
        os.close(its_output)


def _send(pipe: int, source: bytes, deadline: float) -> None:
    os.set_blocking(pipe, False)
    while source:
        _wait(pipe, select.POLLOUT, deadline)
        source = source[os.write(pipe, source) :]


def _receive(pipe: int, deadline: float) -> bytes:
    output = bytearray()
    while len(output) <= MAX_TREE_BYTES:
        _wait(pipe, select.POLLIN, deadline)
        if not (chunk := os.read(pipe, 1 << 16)):
            return bytes(output)
        output += chunk
    raise UnreadableError("it is too long or too deeply nested")


def _wait(pipe: int, event: int, deadline: float) -> None:
    poller = select.poll()
    poller.register(pipe, event)
    left = deadline - time.monotonic()
    if left <= 0 or not poller.poll(left * 1000):
        raise UnreadableError("parsing it took too long")
