"""The guard's verdict on a shell command or a file tool's path. Nothing here raises: a failure is a block."""

from guards.paths import Scope
from guards.quick import Iterator
from guards.rules import access, policy
from guards.rules.blocks import UNREADABLE, Block
from guards.shell.model import UnreadableError, absolute
from guards.shell.state import initial_state
from guards.shell.walk import resolve

__all__ = ["Block", "Scope", "judge_command", "judge_path"]


def judge_command(command: str, scope: Scope) -> Block | None:
    """Why `command` may not run, or None if it may."""
    return _strictest(_command_blocks(command, scope))


def judge_path(path: str, scope: Scope, *, writing: bool) -> Block | None:
    """Why a file tool may not read or write `path`, or None if it may."""
    return _strictest(_path_blocks(path, scope, access.writing if writing else access.reading))


def _command_blocks(command: str, scope: Scope) -> Iterator[Block]:
    scope = _normalised(scope)
    start = initial_state(scope.cwd, scope.home, scope.workspace)
    for call in resolve(command, start, policy.watched_programs(scope)):
        yield from policy.blocks_for(call, scope)


def _path_blocks(path: str, scope: Scope, rule: access.Access) -> Iterator[Block]:
    scope = _normalised(scope)
    if "\0" in path:
        raise UnreadableError("the path holds a NUL byte")
    expanded = scope.home + path[1:] if path.partition("/")[0] == "~" else path
    yield from rule(absolute(expanded, scope.cwd), scope)


def _normalised(scope: Scope) -> Scope:
    workspace = absolute(scope.workspace, "/")
    return scope._replace(workspace=workspace, home=absolute(scope.home, "/"), cwd=absolute(scope.cwd, workspace))


def _strictest(blocks: Iterator[Block]) -> Block | None:
    """The first block that cannot be waived, or else the first."""
    first = None
    try:
        for block in blocks:
            if not block.waivable:
                return block
            first = first or block
    except UnreadableError as error:
        return UNREADABLE.about(str(error))
    except RecursionError:
        return UNREADABLE.about("it is too deeply nested")
    except Exception as error:
        return UNREADABLE.about(f"the guard failed with {error!r}")
    return first
