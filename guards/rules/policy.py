"""Applies every topic's rules, and the owner's own, to a call."""

from guards.paths import Scope
from guards.quick import Iterator
from guards.rules import (
    backups,
    blocks,
    database,
    deploy,
    files,
    git,
    machine,
    network,
    secrets,
    services,
    system,
)
from guards.rules.blocks import Block
from guards.rules.table import about
from guards.shell import programs
from guards.shell.interpreters import LANGUAGES
from guards.shell.model import Call, program_name

# A container has its own files, packages and processes, but shares the rest of the world with us.
_TABLES = (*secrets.TABLES, *network.TABLES, *deploy.TABLES)
_RULES = (
    git.blocks_for,
    secrets.blocks_for,
    database.blocks_for,
    network.blocks_for,
    services.blocks_for,
    backups.blocks_for,
)
_HOST_TABLES = system.TABLES
_HOST_RULES = (system.blocks_for, machine.blocks_for, files.blocks_for)

_PROGRAMS = frozenset(name for table in _TABLES + _HOST_TABLES for name in table.patterns).union(
    git.PROGRAMS,
    database.PROGRAMS,
    network.PROGRAMS,
    services.PROGRAMS,
    system.PROGRAMS,
    files.PROGRAMS,
    backups.PROGRAMS,
    machine.PROGRAMS,
)

# Known well enough that the rule for unlisted tools has nothing to add.
_KNOWN = services.PROGRAMS.union(
    git.PROGRAMS,
    backups.PROGRAMS,
    machine.PROGRAMS,
    files.PROGRAMS,
    programs.PLAIN,
    programs.SHELLS,
    programs.WRAPPERS,
    programs.RUNNERS,
    programs.CONTAINER_TOOLS,
    LANGUAGES,
) - {"doppler", "op", "infisical"}


def watched_programs(scope: Scope) -> frozenset[str]:
    return _PROGRAMS.union(program_name(word) for prefix in scope.blocked for word in prefix.split()[:1])


def blocks_for(call: Call, scope: Scope) -> Iterator[Block]:
    for table in _TABLES if call.contained else _HOST_TABLES + _TABLES:
        yield from table.blocks_for(call)
    for rule in _RULES if call.contained else _RULES + _HOST_RULES:
        yield from rule(call, scope)
    if call.name not in _KNOWN:
        from guards.rules import unlisted  # on demand, as the hook starts afresh for each command

        yield from unlisted.blocks_for(call, scope)
    if any(_has_prefix(call, prefix.split()) for prefix in scope.blocked if prefix.strip()):
        yield about(blocks.OWNER_BLOCKED, call)


def _has_prefix(call: Call, prefix: list[str]) -> bool:
    """Other words may come between, so that `make deploy` also covers `make -j4 test deploy`."""
    args = iter(call.args)
    return call.name == program_name(prefix[0]) and all(word in args for word in prefix[1:])
