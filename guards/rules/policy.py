"""Applies every topic's rules to a call."""

from collections.abc import Iterator

from guards.paths import Scope
from guards.rules import access, blocks
from guards.rules.blocks import Block
from guards.shell.model import Call
from guards.shell.options import split


def watched_programs(scope: Scope) -> frozenset[str]:
    return frozenset({"rm", "git", "sudo", *(prefix.partition(" ")[0] for prefix in scope.blocked)})


def blocks_for(call: Call, scope: Scope) -> Iterator[Block]:
    line = " ".join((call.name, *call.args))
    rule = {"rm": access.deleting, ">": access.writing, ">>": access.editing, "cat": access.reading}.get(call.name)
    for operand in split(call.args).operands if rule else ():
        yield from rule(call.path(operand), scope) if rule else ()
    table = {"sudo": blocks.PRIVILEGE, "git push": blocks.PUSH, "git reset --hard": blocks.DISCARD}
    table |= dict.fromkeys(scope.blocked, blocks.OWNER_BLOCKED)
    yield from (block.about(line) for prefix, block in table.items() if f"{line} ".startswith(f"{prefix} "))
