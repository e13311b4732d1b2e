"""Every tool call passes here: it is judged, and logged, before it runs."""

import asyncio
import contextlib
import os
from pathlib import Path

from guards import sandbox
from guards.judge import Block, Scope, judge_command, judge_path
from supervisor.model.report import Called, Observer
from supervisor.model.task import Asking, Subject
from supervisor.round.guarded_calls import WorkspaceCall
from supervisor.round.order import Assignment, Order

_LONGEST_SHOWN = 1000  # the owner is asked only about a command that a card can show whole


def _paths_in(tree: Path) -> frozenset[str]:
    found: set[str] = set()
    folders = [""]
    while folders:
        folder = folders.pop()
        with contextlib.suppress(OSError), os.scandir(f"{tree}/{folder}") as entries:
            for entry in (entry for entry in entries if entry.name != ".git"):
                found.add(folder + entry.name)
                if entry.is_dir(follow_symlinks=False):
                    folders.append(f"{folder}{entry.name}/")
    return frozenset(found)


class Gate:
    def __init__(self, order: Order, assignment: Assignment, observe: Observer) -> None:
        self._scope = Scope(
            workspace=sandbox.WORKSPACE,
            home=sandbox.HOME,
            cwd=sandbox.WORKSPACE,
            blocked=assignment.blocked,
            protected=order.checks.protected,
        )
        self._allowed = order.attempt.allowed
        self._changed_earlier = order.attempt.patch.paths if order.attempt.patch else ()
        self._observe = observe
        self.appeal: Subject | None = None  # the last blocked command that the owner's yes could let through

    async def record_cloned_paths(self, tree: Path) -> None:
        """Notes what a fresh clone holds. Anything else in it is the agent's own, such as a dummy `.env`."""
        cloned = (await asyncio.to_thread(_paths_in, tree)).difference(self._changed_earlier)
        self._scope = self._scope._replace(on_disk=os.path.realpath(tree), cloned=cloned)

    async def _judge(self, call: WorkspaceCall) -> Block | None:
        if call.access != "run":
            return judge_path(call.subject, self._scope, writing=call.access == "write")
        block = await asyncio.to_thread(judge_command, call.subject, self._scope)
        if block and block.waivable and call.subject in self._allowed:
            return None
        if block and block.waivable and len(call.subject) <= _LONGEST_SHOWN:
            self.appeal = Subject(asking=Asking.COMMAND, text=call.subject, detail=block.reason)
        return block

    async def permit(self, call: WorkspaceCall) -> str | None:
        block = await self._judge(call)
        await self._observe(Called(call.tool, call.subject, block.reason if block else ""))
        return block and f"Blocked by the guard ({block.rule}): {block.reason}\nInstead: {block.instead}"
