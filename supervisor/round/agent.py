"""An agent step: a fresh clone, one conversation, and whatever it left."""

import asyncio
import time
from dataclasses import replace

from supervisor.errors import Problem
from supervisor.git.mirror import Mirror
from supervisor.git.workspace import Fittings, Workspace
from supervisor.lanes.model import Conversation, Ending, Result, Tool, ToolResult
from supervisor.model.report import Noted, Observer, Report
from supervisor.model.round import Interruption
from supervisor.model.task import Asking, Subject, Work
from supervisor.round import prompt, saving
from supervisor.round.gate import Gate
from supervisor.round.hands import hands
from supervisor.round.order import Assignment, Order
from supervisor.round.site import Site
from supervisor.round.voice import Voice
from supervisor.setup.manifests import changed_dependencies

_LANE_FAILURES = (Ending.LIMITED, Ending.SIGNED_OUT, Ending.OUTAGE)
_WARNING_SHARE = 0.15


def _with_clock(tool: Tool, deadline: float, seconds: float) -> Tool:
    """Tells the agent when time is short, so that it can hand over in good order."""

    async def call(arguments: object) -> ToolResult:
        assert isinstance(arguments, dict)
        result = await tool.call(arguments)
        if (left := deadline - time.monotonic()) > seconds * _WARNING_SHARE:
            return result
        return replace(result, text=f"{result.text}\n\n[{left:.0f} s left in this round: call finish now.]")

    return replace(tool, call=call)


async def _converse(
    site: Site, order: Order, assignment: Assignment, tools: tuple[Tool, ...], observe: Observer
) -> Result:
    deadline = time.monotonic() + assignment.seconds
    conversation = Conversation(
        system=site.redact(await prompt.system_prompt(order, assignment, site.mirror(order.project_id))),
        prompt=site.redact(prompt.first_message(order, assignment)),
        tools=tuple(_with_clock(tool, deadline, assignment.seconds) for tool in tools),
        on_usage=observe,
        model=assignment.role.model or None,
        dollars=assignment.dollars,
        max_lines=assignment.role.max_lines,
    )
    try:
        async with asyncio.timeout(assignment.seconds):
            return await site.seats[assignment.lane].lane.converse(conversation)
    except TimeoutError:
        return Result(Ending.SILENT)


async def _dependency_request(mirror: Mirror, work: Work, outcome: str) -> Subject | None:
    if not work.changed or not (paths := await changed_dependencies(mirror, work.manifests or work.base, work.head)):
        return None
    diff = await mirror.diff(work.manifests or work.base, work.head, *paths, context=1)
    return Subject(asking=Asking.DEPENDENCY, head=work.head, text=diff[:20_000], options=paths, then=outcome)


async def _conclude(mirror: Mirror, assignment: Assignment, voice: Voice, gate: Gate, report: Report) -> Report:
    role, work = assignment.role, report.work
    outcome = voice.finished.outcome if voice.finished else role.silent
    if outcome in role.unchanged and work.changed:
        outcome = role.silent
    request = voice.question
    if role.writes and not request:
        stuck = outcome == "gave_up" or (outcome == role.silent and not work.changed)
        request = gate.appeal if stuck else await _dependency_request(mirror, work, outcome)
    return replace(report, request=request) if request else replace(report, outcome=outcome)


async def _open(site: Site, order: Order) -> tuple[Order, Workspace, Fittings]:
    """If dependencies that an agent chose do not install, that is the agent's to fix, not the project's fault."""
    work, folder = order.work, site.round_folder(order.round_id) / "clone"
    folder.mkdir(parents=True)
    try:
        return order, *await site.bench(order.project_id, order.checks).open(
            folder, work.base, work.head, work.manifests
        )
    except Problem as problem:
        if work.manifests is None:
            raise
        site.home.discard(folder)
        feedback = f"The changed dependencies could not be installed: {problem}"
        return await _open(site, replace(order, work=replace(work, manifests=None, feedback=feedback)))


async def run_agent(site: Site, order: Order, assignment: Assignment, observe: Observer) -> Report:
    order, workspace, fittings = await _open(site, order)
    saving.leave_trail(site, order)
    role = assignment.role
    gate, voice = Gate(order, assignment, observe), Voice(role, observe, site.redact)
    tools = (*hands(workspace, fittings, gate.permit, site.redact, writing=role.writes), *voice.tools())
    result = await _converse(site, order, assignment, tools, observe)
    finished = voice.finished
    words = site.redact(finished.summary if finished else result.words[:12_000])
    report = replace(await saving.save(site, order, words), lane=result)
    if report.interruption:
        return report
    spoke = finished or voice.question
    if not spoke and result.ending in _LANE_FAILURES:
        return replace(report, interruption=Interruption.LANE_FAILED, cause=result.cause)
    if not spoke and result.ending is Ending.OVER_BUDGET and not report.work.changed:
        return replace(report, interruption=Interruption.STOPPED)
    cut_short = not spoke and result.ending is not Ending.ENDED
    if cut_short:
        await observe(Noted("supervisor", "The round was stopped: it ran out of time or money, or went silent."))
    if words:
        await observe(Noted(role.name, words))
    work = replace(report.work, words=words, allowed=())
    if role.writes:
        work = replace(
            work,
            unfinished=cut_short or bool(finished and finished.outcome == "continue"),
            declared=tuple(dict.fromkeys((*work.declared, *(finished.removed_tests if finished else ())))),
            feedback="",
            landing=None,
        )
    return await _conclude(site.mirror(order.project_id), assignment, voice, gate, replace(report, work=work))
