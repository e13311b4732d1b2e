"""Proves a writer's work while its conversation is open, so that mending a fault takes no second one.

The verdict that counts is still the check step's, which works it out again from the runs that are kept here.
"""

import textwrap
from collections.abc import Hashable, Iterable
from dataclasses import replace

from pydantic import BaseModel

from supervisor.lanes.model import Tool, ToolResult
from supervisor.model.proof import Proof, Verdict
from supervisor.model.report import Called, Noted, Report
from supervisor.model.usage import Ending, Result
from supervisor.proof.prove import quick_proof
from supervisor.round import checks, saving
from supervisor.round.conclusion import Conclusion
from supervisor.round.context import RoundContext
from supervisor.round.extension import Extension, Sections
from supervisor.round.filtering import Filters
from supervisor.round.finish import DONE, Finish
from supervisor.round.litter import litter_in
from supervisor.round.tool import tool
from supervisor.system.errors import Problem

_MOST_SUGGESTIONS = 2  # how often work that could land as it is goes back to be made better
_LENGTH_NOTED = 300
_HOW_IT_IS_PROVED = """\
When you call `finish` with "done", the supervisor runs every check itself, in a fresh sandbox, and compares them test \
by test with the old code. If there is anything to mend, it tells you, and you go on here. {tries}
If the task calls for changing what an existing test expects, or for removing a test, list it in `changed_tests` or \
`removed_tests`."""
_LITTER = "These new files look like scratch work. Delete them, unless they belong in the change:"
_SAME_IS_FINAL = "Calling it again with nothing changed is final."


class QuickProof(BaseModel):
    """Runs only your new and edited test files, in a fresh sandbox: on your code, on the old code, and with your new
    code gutted. It says whether they show your change. It costs no try, and is no verdict."""


def _tries(count: int) -> str:
    return "The next proof that fails ends the task." if count == 1 else f"The task ends if {count} more proofs fail."


def _in_brief(proof: Proof, faults: str) -> str:
    return f"{proof.verdict}, and sent back to the agent: {textwrap.shorten(faults, _LENGTH_NOTED, placeholder=' …')}"


class Proving(Extension):
    def __init__(self, context: RoundContext) -> None:
        super().__init__(context)
        self._last_judged: Hashable = None
        self._failed: list[Hashable] = []
        self._suggestions = 0
        self._told_of_changes = False

    def applies(self) -> bool:
        return self.context.role.writes and self.context.assignment.tries > 0 and not self.context.local

    def tools(self) -> Iterable[Tool]:
        has_tests = any(part.test for part in self.context.order.checks.parts)
        return [tool("quick_proof", QuickProof, self._quick_proof)] if has_tests else []

    async def system_sections(self) -> Sections:
        return [("How your work is proved", _HOW_IT_IS_PROVED.format(tries=_tries(self.context.assignment.tries)))]

    async def review_finish(self, finish: Finish) -> str:
        context = self.context
        if context.last_turn.has_come:
            return ""
        if finish.outcome in context.role.unchanged:
            return self._about_stray_changes(finish)
        if finish.outcome != DONE or (work := await self._work()) == self._last_judged:
            return ""
        self._last_judged, context.fallback = work, finish
        if not (proof := await self._prove(finish)):
            return ""
        if proof.verdict is Verdict.THROWN_OUT:
            self._failed.append(work)
        litter = await litter_in(context.mirror, context.attempt, context.order.goal.text)
        faults = "\n\n".join(filter(None, (proof.feedback, "\n".join((_LITTER, *litter)) if litter else "")))
        if faults and (advice := self._advice(proof)):
            await context.observe(Noted("supervisor", _in_brief(proof, faults)))
            context.amend(context.attempt)  # a kill from here on finds the agent at work
            return f"The verdict is {proof.verdict}.\n\n{faults}\n\n{advice}"
        return ""

    async def conclude(self, report: Report) -> Report:
        """If the work is as it was at its last failed proof, the check step will count that one."""
        failed = len(self._failed)
        if failed and report.outcome == DONE and self._failed[-1] == await self._work():
            failed -= 1
        return replace(report, failed_proofs=failed)

    async def _quick_proof(self, _: QuickProof) -> ToolResult:
        context, redact = self.context, self.context.machine.redact
        if (saved := await context.save()).interruption:
            return ToolResult(redact(saved.cause), failed=True)
        if not context.attempt.changed:
            return ToolResult("Nothing is changed yet.", failed=True)
        try:
            return ToolResult(redact(await quick_proof(context.project_checks, checks.claim_of(context.attempt))))
        except Problem as problem:
            return ToolResult(redact(str(problem)), failed=True)

    def _about_stray_changes(self, finish: Finish) -> str:
        patch = self.context.attempt.patch
        if not patch or self._told_of_changes:
            return ""
        self._told_of_changes, self.context.fallback = True, finish
        return (
            f'The outcome "{finish.outcome}" means that nothing was changed, but these files are: '
            f'{", ".join(patch.paths)}\nPut them back and call `finish` again, or call it with "done".'
        )

    async def _work(self) -> Hashable:
        """All that a verdict depends on. The commit would not do: it changes with the summary."""
        attempt = self.context.attempt
        tree = await self.context.mirror.resolve(f"{attempt.head}^{{tree}}")
        return tree, attempt.declared, attempt.changed_tests, attempt.unsaved

    async def _prove(self, finish: Finish) -> Proof | None:
        """None if it cannot be proved here, and is left to the steps that follow."""
        context, attempt = self.context, self.context.attempt
        handed_in = await Conclusion(context, Result(Ending.ENDED), finish).report()
        # The owner must first approve its dependencies; or their git filters, which no round has, must first run.
        if handed_in.request or (await Filters.of(context.mirror, attempt)).pending(attempt):
            return None
        # After a kill during the proof, the task goes on to its check step with no second conversation.
        saving.record_checkpoint(context.folder, replace(handed_in, lane=None, failed_proofs=len(self._failed)))
        await context.observe(Called("finish", "proving the change", ""))  # or /status would look stuck
        try:
            return await checks.judged(context.project_checks, attempt)
        except Problem:  # not the agent's to mend: the check step finds out whose fault it is
            return None

    def _advice(self, proof: Proof) -> str:
        """What the agent is to do next. Empty if the round should end."""
        if self.context.last_turn.has_come:
            return ""
        if proof.verdict is Verdict.THROWN_OUT:
            left = self.context.assignment.tries - len(self._failed)
            advice = f"It cannot land like this. Mend it, and call `finish` again. {_SAME_IS_FINAL} {_tries(left)}"
            return advice if left else ""
        if self._suggestions == _MOST_SUGGESTIONS:
            return ""
        self._suggestions += 1
        return f"The owner would see this on the card. Mend it if you can, and call `finish` again. {_SAME_IS_FINAL}"
