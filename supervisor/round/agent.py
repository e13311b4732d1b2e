"""An agent step: a fresh clone, one conversation, and whatever it left."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from supervisor.decide.flow import Role
from supervisor.errors import Problem
from supervisor.git.mirror import Mirror
from supervisor.git.workspace import Fittings, Workspace
from supervisor.lanes.model import Conversation, Ending, Result, Tool, ToolResult
from supervisor.model.lane import is_local, kind_of
from supervisor.model.report import Noted, Observer, Report, Shared
from supervisor.model.round import Interruption
from supervisor.model.task import Asking, Subject, Work
from supervisor.round import prompt, saving
from supervisor.round.gate import Gate
from supervisor.round.hands import hands
from supervisor.round.order import Assignment, Order
from supervisor.round.places import pick_places
from supervisor.round.site import Site
from supervisor.round.voice import Finish, Voice
from supervisor.setup.manifests import changed_dependencies

_LANE_FAILURES = (Ending.LIMITED, Ending.SIGNED_OUT, Ending.OUTAGE)
_WARNING_SHARE = 0.15
_LOCAL_PATCH_LINES = 200
_CONTINUE, _GAVE_UP, _ACCEPT = "continue", "gave_up", "accept"
_CUT_SHORT = "The round was stopped: it ran out of time or money, or went silent."


def _with_clock(tool: Tool, deadline: float, seconds: float) -> Tool:
    """Tells the agent when time is short, so that it can hand over in good order."""

    async def call(arguments: Mapping[str, Any]) -> ToolResult:
        result = await tool.call(arguments)
        if (left := deadline - time.monotonic()) > seconds * _WARNING_SHARE:
            return result
        return replace(result, text=f"{result.text}\n\n[{left:.0f} s left in this round: call finish now.]")

    return replace(tool, call=call)


async def _converse(
    site: Site, order: Order, assignment: Assignment, tools: tuple[Tool, ...], observe: Observer
) -> Result:
    role, mirror, kind = assignment.role, site.mirror(order.project_id), kind_of(assignment.lane)
    deadline = time.monotonic() + assignment.seconds
    local = is_local(kind)
    conversation = Conversation(
        system=site.redact(await prompt.system_prompt(order, assignment, mirror)),
        prompt=site.redact(await prompt.first_message(order, assignment, mirror)),
        tools=tuple(_with_clock(tool, deadline, assignment.seconds) for tool in tools),
        on_usage=observe,
        model=role.model if role.model and role.lane == kind else None,
        dollars=assignment.dollars,
        web_search=role.web_search,
        places=await _places(mirror, order) if local and role.hands else (),
        max_lines=min(role.max_lines, _LOCAL_PATCH_LINES) if local else role.max_lines,
    )
    try:
        async with asyncio.timeout(assignment.seconds):
            return await site.seats[kind].lane.converse(conversation)
    except TimeoutError:
        return Result(Ending.SILENT)


async def _places(mirror: Mirror, order: Order) -> tuple[tuple[str, int], ...]:
    work = order.work
    changed = work.patch.paths if work.patch else ()
    return await pick_places(mirror, work.head, "\n".join((order.goal, work.draft, work.feedback, *changed)))


async def _dependency_request(mirror: Mirror, work: Work, outcome: str) -> Subject | None:
    if not work.changed or not (paths := await changed_dependencies(mirror, work.manifests or work.base, work.head)):
        return None
    diff = await mirror.diff(work.manifests or work.base, work.head, *paths, context=1)
    return Subject(asking=Asking.DEPENDENCY, head=work.head, text=diff[:20_000], options=paths, then=outcome)


async def _conclude(mirror: Mirror, role: Role, voice: Voice, gate: Gate, report: Report) -> Report:
    work, outcome = report.work, report.outcome
    if outcome in role.unchanged and work.changed:
        outcome = role.silent
    request = voice.question
    if role.writes and not request:
        stuck = outcome == _GAVE_UP or (outcome == role.silent and not work.changed)
        request = gate.appeal if stuck else await _dependency_request(mirror, work, outcome)
    return replace(report, request=request, outcome="") if request else replace(report, outcome=outcome)


async def _open(site: Site, order: Order) -> tuple[Order, Workspace, Fittings]:
    """If dependencies that an agent chose do not install, that is the agent's to fix, not the project's fault."""
    work, folder = order.work, site.round_folder(order.round_id) / "clone"
    folder.mkdir(parents=True)
    try:
        return order, *await site.bench(order.project_id, order.checks, work.footing).open(
            folder, work.base, work.head, work.manifests
        )
    except Problem as problem:
        if work.manifests is None:
            raise
        site.home.discard(folder)
        feedback = f"The changed dependencies could not be installed: {problem}"
        return await _open(site, replace(order, work=replace(work, manifests=None, feedback=feedback)))


def _after_speaking(order: Order, assignment: Assignment, work: Work, finished: Finish | None, cut_short: bool) -> Work:
    role = assignment.role
    if role.drafts and finished:
        return replace(work, draft=work.words, feedback="")
    if not role.writes:
        return work
    return replace(
        work,
        lane=kind_of(assignment.lane),
        step=order.step,
        unfinished=cut_short or bool(finished and finished.outcome == _CONTINUE),
        declared=tuple(dict.fromkeys((*work.declared, *(finished.removed_tests if finished else ())))),
        feedback="",
        landing=None,
    )


async def _write_worklog(role: Role, words: str, remark: str, observe: Observer) -> None:
    if remark:
        await observe(Noted("supervisor", remark))
    if words:
        await observe(Noted(role.name, words))
    if words and "share" in role.tools:
        await observe(Shared(role.name, "summary", words))


async def run_agent(site: Site, order: Order, assignment: Assignment, observe: Observer) -> Report:
    role = assignment.role
    gate, voice = Gate(order, assignment, observe), Voice(role, observe, site.redact)
    tools = voice.tools()
    if role.hands:
        order, workspace, fittings = await _open(site, order)
        saving.leave_trail(site, order)
        tools = (*hands(workspace, fittings, gate.permit, site.redact, writing=role.writes), *tools)
    result = await _converse(site, order, assignment, tools, observe)
    finished, spoke = voice.finished, voice.finished or voice.question
    words = site.redact(finished.summary if finished else result.words[:12_000])
    report = replace(await saving.save(site, order, words), lane=result)
    if report.interruption:
        return report
    if not spoke and result.ending in _LANE_FAILURES:
        return replace(report, interruption=Interruption.LANE_FAILED, cause=result.cause)
    # It spent only its share of the night's budget, so it goes on when there is more.
    out_of_money = not spoke and result.ending is Ending.OVER_BUDGET
    if out_of_money and not (_CONTINUE in role.finish and report.work.changed):
        return replace(report, interruption=Interruption.STOPPED)
    cut_short = not spoke and result.ending is not Ending.ENDED
    if role.reviews and finished:
        words = f"{finished.outcome.capitalize()}. {words}"
    await _write_worklog(role, words, _CUT_SHORT if cut_short else "" if spoke else result.cause, observe)
    # A team's card and pull request carry the coder's account, not a reviewer's yes.
    words = report.work.words if role.posts and finished and finished.outcome == _ACCEPT else words
    work = _after_speaking(order, assignment, replace(report.work, words=words, allowed=()), finished, cut_short)
    unspoken = _CONTINUE if out_of_money else (cut_short and role.overtime) or role.silent
    outcome = finished.outcome if finished else unspoken
    report = replace(report, work=work, outcome=outcome)
    return await _conclude(site.mirror(order.project_id), role, voice, gate, report)
