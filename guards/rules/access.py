"""The rules for one path, shared by shell commands and the file tools."""

import os

from guards import paths
from guards.paths import Scope
from guards.quick import Callable, Iterator
from guards.rules import blocks
from guards.rules.blocks import Block
from guards.shell.model import UNKNOWN, glob_matches

Access = Callable[[str, Scope], Iterator[Block]]

_SINKS = ("/dev/null", "/dev/zero", "/dev/full", "/dev/stdout", "/dev/stderr", "/dev/stdin", "/dev/tty")
_DESCRIPTORS = ("/dev/fd/", "/proc/self/fd/", "/dev/pts/")
_SOCKETS = ("/dev/tcp/", "/dev/udp/")
_HARMLESS_IN_GIT = ("info/exclude", "info/sparse-checkout", "_MSG", "_EDITMSG", ".lock")


def reading(path: str, scope: Scope) -> Iterator[Block]:
    if any(paths.is_secret(each, scope) for each in _with_link_target(path, scope)):
        yield blocks.SECRETS.about(path)


def reading_tree(path: str, scope: Scope) -> Iterator[Block]:
    """Copying or searching all of the home folder takes its logins along."""
    yield from reading(path, scope)
    if path.removesuffix("/*").removesuffix("/.*") in (scope.home, f"{scope.home}/.config"):
        yield blocks.SECRETS.about(path)


def editing(path: str, scope: Scope) -> Iterator[Block]:
    """A change that keeps the file's contents, so an unknown target passes."""
    if path in _SINKS or path.startswith(_DESCRIPTORS + _SOCKETS):
        return
    yield from reading(path, scope)
    if not path.startswith(UNKNOWN):
        for each in _with_link_target(path, scope):
            yield from (block.about(path) for block in _changing(each, scope))


def writing(path: str, scope: Scope) -> Iterator[Block]:
    yield from editing(path, scope)
    if path.startswith(UNKNOWN):
        yield blocks.UNKNOWN_TARGET.about(path)


def deleting(path: str, scope: Scope) -> Iterator[Block]:
    """Deleting a file, or a folder with all that it holds."""
    folder, name = os.path.split(path)
    # Deleting a link leaves its target alone, so only the folders above it are followed.
    for each in (os.path.join(real, name) for real in _with_link_target(folder, scope)):
        yield from (block.about(path) for block in _removing(each, scope))


def _removing(path: str, scope: Scope) -> Iterator[Block]:
    nearest = paths.without_found_folders(path)
    inside = paths.relative_to(nearest, scope.workspace)
    if path.startswith(UNKNOWN) or (inside and UNKNOWN in inside and not inside.strip(f"{UNKNOWN}/*")):
        yield blocks.UNKNOWN_TARGET
    elif paths.may_contain(nearest, scope.workspace) or (inside and _is_everything_or_git(inside)):
        yield blocks.WORKSPACE_ROOT
    elif inside and paths.reaches_protected(inside, scope.protected):
        yield blocks.PROTECTED
    elif path in paths.TEMP_FOLDERS:
        yield blocks.OUTSIDE
    if not path.startswith(UNKNOWN):
        yield from _changing(path, scope)
    if paths.is_secret(path, scope):
        yield blocks.SECRETS


def _is_everything_or_git(inside: str) -> bool:
    first, _, rest = inside.partition("/")
    may_be_git = first.startswith(".") and glob_matches(".git", first)
    return not inside.strip("*?/") or (may_be_git and rest.strip("*") in ("", "objects", "objects/", "refs", "HEAD"))


def _changing(path: str, scope: Scope) -> Iterator[Block]:
    inside = paths.relative_to(path, scope.workspace)
    if inside is None:
        if not (paths.is_temporary(path, scope) or path in paths.TEMP_FOLDERS):
            yield blocks.DISK if path.startswith("/dev/") else blocks.OUTSIDE
    elif paths.relative_to(inside, ".git") is not None and not inside.endswith(_HARMLESS_IN_GIT):
        yield blocks.GIT_SETTINGS
    elif paths.is_protected(inside, scope.protected) or (
        "*" in inside and paths.reaches_protected(inside, scope.protected)
    ):
        yield blocks.PROTECTED


def _with_link_target(path: str, scope: Scope) -> list[str]:
    if not scope.follow_links or not path.startswith("/") or path.startswith(("/dev/", "/proc/")):
        return [path]
    return list(dict.fromkeys([path, os.path.realpath(path)]))
