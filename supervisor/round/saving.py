"""Saves a round's work into the mirror, also after a stop or a crash."""

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from guards.masks import CHANGED_UNDER_MASK
from supervisor.decide.flow import Role
from supervisor.git.mirror import Mirror
from supervisor.git.staging import LARGEST_CHANGE, Remarks
from supervisor.git.workspace import Workspace
from supervisor.model.attempt import Attempt, Patch
from supervisor.model.report import Noted, Observer, Report
from supervisor.model.round import Interruption, StartingPoint, Trail
from supervisor.round import commands
from supervisor.round.call_log import CallLog
from supervisor.round.commit_message import commit_message
from supervisor.round.finish import with_notices
from supervisor.round.machine import Machine
from supervisor.round.order import Order
from supervisor.store.format import CODEC
from supervisor.system import hardware
from supervisor.system.errors import Problem
from supervisor.system.plain_json import from_json, to_json

_CHECKPOINT = "checkpoint.json"
_PATHS_KEPT = 60
_EXCERPT_LINES = 8
_EXCERPT_WIDTH = 70
_LARGEST_EXCERPTED = 5000


def _excerpt(hunks: str) -> str:
    """The first changed lines of a masked diff, less the indentation that they share."""
    rows = hunks.split("\n")
    changed = [place for place, row in enumerate(rows) if row[:1] in "+-" and row[1:].strip()][:_EXCERPT_LINES]
    bodies = textwrap.dedent("\n".join(rows[place][1:].expandtabs(2).rstrip() for place in changed)).split("\n")
    lines = []
    for place, body in zip(changed, bodies, strict=False):
        line = f"{rows[place][0]} {body}"
        lines.append(line if len(line) <= _EXCERPT_WIDTH else f"{line[:_EXCERPT_WIDTH].rpartition(' ')[0]} …")
        if rows[place + 1] == CHANGED_UNDER_MASK:
            lines.append(CHANGED_UNDER_MASK)
    return "\n".join(lines)


async def summarise(mirror: Mirror, base: str, head: str) -> Patch | None:
    changes = await mirror.changes(base, head) if head != base else []
    if not changes:
        return None
    # Prefer source to a test, and an edited file to a new one: they show best what the change does.
    readable = (change for change in changes if 0 < change.added + change.removed <= _LARGEST_EXCERPTED)
    shown = min(readable, key=lambda change: ("test" in change.path.lower(), change.old is None), default=None)
    hunks = (await mirror.masked_diff(base, head, shown.path, context=0)).partition("\n@@")[2] if shown else ""
    return Patch(
        paths=tuple(change.path for change in changes[:_PATHS_KEPT]),
        files=len(changes),
        added=sum(change.added for change in changes),
        removed=sum(change.removed for change in changes),
        excerpt=_excerpt(hunks),
    )


async def moved_to(mirror: Mirror, attempt: Attempt, base: str, head: str) -> Attempt:
    return replace(attempt, base=base, head=head, patch=await summarise(mirror, base, head))


async def _with_remarks(workspace: Workspace, earlier: Attempt, attempt: Attempt, remarks: Remarks) -> Attempt:
    """What an earlier round left out stays on the list until a round saves it."""
    changes = await workspace.mirror.changes(earlier.head, attempt.head) if earlier.unsaved else []
    saved = {change.path for change in changes}
    unsaved = (*(path for path in earlier.unsaved if path not in saved), *remarks.unsaved)
    return replace(
        attempt,
        unsaved=_listed(unsaved),
        unignored=_listed((*earlier.unignored, *remarks.unignored)),
        left_out=_listed((*earlier.left_out, *commands.named(workspace, remarks.maybe_by_hand))),
    )


def _listed(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path.encode(errors="replace").decode() for path in paths))[:_PATHS_KEPT]


def _too_large(oversized: Mapping[str, int]) -> str:
    path, size = next(iter(oversized.items()))
    others = f" and {len(oversized) - 1} more" if len(oversized) > 1 else ""
    return (
        f"It left {_listed([path])[0]} ({size / 1e6:,.0f} MB){others}, and a change may hold "
        f"{LARGEST_CHANGE // 10**6} MB in all. The rest of its work is saved."
    )


def _write_whole(file: Path, text: str) -> None:
    draft = file.with_suffix(".partial")
    draft.write_text(text)
    draft.rename(file)


def record_start(machine: Machine, order: Order) -> None:
    """Records the round's starting point, so that `salvage` can save the agent's work after a crash."""
    attempt = order.attempt
    trail = Trail(StartingPoint(attempt.base, attempt.head, attempt.trusted_base, attempt.manifests))
    _write_whole(machine.round_folder(order.round_id) / "order.json", CODEC.dumps(trail))


def record_checkpoint(folder: Path, report: Report) -> None:
    """What `salvage` is to start from. With an outcome, the work is saved and handed in, and this is the report."""
    _write_whole(folder / _CHECKPOINT, to_json(report))


def _read_checkpoint(folder: Path) -> Report | None:
    try:
        return from_json(Report, (folder / _CHECKPOINT).read_text())
    except (FileNotFoundError, ValueError):
        return None


def _message(order: Order, attempt: Attempt) -> str:
    return commit_message(order.task_id, attempt.title or order.goal.title, with_notices(attempt, attempt.summary))


async def _commit(workspace: Workspace, order: Order, attempt: Attempt, remarks: Remarks) -> str:
    """The same files under the same message stay the same commit, so that its proof still speaks for it."""
    mirror, message = workspace.mirror, _message(order, attempt)
    head = await workspace.save(attempt.base, message, order.ref, remarks)
    if head == attempt.base:
        return head
    if not await mirror.changes(attempt.head, head):
        head = attempt.head
    if attempt.summary and await mirror.message(head) != message.strip():
        head = await mirror.commit(head, attempt.base, message)
    await mirror.keep(order.ref, head)
    return head


async def save(machine: Machine, order: Order, role: Role, attempt: Attempt) -> Report:
    """`attempt` with the files of the round's clone, or an interruption. A round may save many times."""
    if not role.writes:
        return Report(attempt=attempt)
    mirror, remarks = machine.mirror(order.project_id), Remarks()
    workspace = machine.round_clone(order.project_id, order.round_id)
    try:
        head = await _commit(workspace, order, attempt, remarks)
        saved = await _with_remarks(
            workspace, order.attempt, await moved_to(mirror, attempt, attempt.base, head), remarks
        )
    except Problem as problem:
        if hardware.disk_full(machine.home):
            raise OSError("The disk is full, so the work stays where it is for now.") from problem
        return Report(
            attempt=attempt, interruption=Interruption.BROKEN, cause=f"Its work could not be saved: {problem}"
        )
    saved = replace(saved, max_files=role.max_files, max_lines=role.max_lines)
    if remarks.oversized:
        cause = _too_large(remarks.oversized)
        return Report(attempt=replace(saved, feedback=cause), interruption=Interruption.BROKEN, cause=cause)
    return Report(attempt=saved)


async def salvage(machine: Machine, order: Order, role: Role | None, ending: Interruption, observe: Observer) -> Report:
    """The report of a round that was stopped or killed, with what it left if it got as far as its agent."""
    folder = machine.round_folder(order.round_id)
    try:
        start = CODEC.loads(Trail, (folder / "order.json").read_bytes()).start
    except (FileNotFoundError, ValueError):  # a power cut can leave it empty
        start = None
    if role is None or start is None:
        return Report(attempt=order.attempt, interruption=ending)
    order = replace(order, attempt=replace(order.attempt, **vars(start)))
    checkpoint = _read_checkpoint(folder) or Report(attempt=order.attempt)
    if await machine.mirror(order.project_id).missing([checkpoint.attempt.head]):  # that too, by a power cut
        checkpoint = Report(attempt=order.attempt)
    if checkpoint.outcome:
        await observe(Noted(role.name, checkpoint.attempt.words or "Handed in its work."))
        return checkpoint
    saved = await save(machine, order, role, checkpoint.attempt)
    if seen := CallLog(folder, machine.redact).account(saved.attempt):
        await observe(
            Noted(
                "supervisor",
                f"The round was {'stopped' if ending is Interruption.STOPPED else 'lost in a crash'}.\n{seen}",
            )
        )
    return replace(saved, interruption=saved.interruption or ending)
