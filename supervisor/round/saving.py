"""Brings a round's work home, also after a stop or a crash."""

import textwrap
from dataclasses import replace

from supervisor import machine
from supervisor.errors import Problem
from supervisor.git.mirror import Mirror
from supervisor.git.workspace import Workspace
from supervisor.model.report import Report
from supervisor.model.round import Interruption
from supervisor.model.task import Patch, Work
from supervisor.round.order import Order
from supervisor.round.site import Site
from supervisor.store.rows import from_json, to_json

_PATHS_KEPT = 60
_EXCERPT_LINES = 8
_EXCERPT_WIDTH = 70
_LARGEST_EXCERPTED = 5000


def _excerpt(hunks: str) -> str:
    """The first changed lines, less the indentation that they share. A cut never splits a word, which may be a key."""
    changed = [line for line in hunks.split("\n") if line[:1] in "+-" and line[1:].strip()][:_EXCERPT_LINES]
    bodies = textwrap.dedent("\n".join(line[1:].expandtabs(2).rstrip() for line in changed)).split("\n")
    lines = (f"{line[0]} {body}" for line, body in zip(changed, bodies, strict=False))
    return "\n".join(
        line if len(line) <= _EXCERPT_WIDTH else f"{line[:_EXCERPT_WIDTH].rpartition(' ')[0]} …" for line in lines
    )


async def summarise(mirror: Mirror, base: str, head: str) -> Patch | None:
    changes = await mirror.changes(base, head) if head != base else []
    if not changes:
        return None
    # The fix says more than its test, and an edit more than a new file.
    readable = (change for change in changes if 0 < change.added + change.removed <= _LARGEST_EXCERPTED)
    shown = min(readable, key=lambda change: ("test" in change.path.lower(), change.old is None), default=None)
    hunks = (await mirror.diff(base, head, shown.path, context=0)).partition("\n@@")[2] if shown else ""
    return Patch(
        paths=tuple(change.path for change in changes[:_PATHS_KEPT]),
        files=len(changes),
        added=sum(change.added for change in changes),
        removed=sum(change.removed for change in changes),
        excerpt=_excerpt(hunks),
    )


async def moved_to(mirror: Mirror, work: Work, base: str, head: str) -> Work:
    return replace(work, base=base, head=head, patch=await summarise(mirror, base, head))


def _message(order: Order, summary: str) -> str:
    subject = order.title if len(order.title) <= 72 else f"{order.title[:71]}…"
    body = "\n".join(textwrap.fill(line, 72) for line in summary[:2000].splitlines())
    return "\n\n".join(filter(None, (subject, body, f"Nightwarden-Task: {order.task_id}"))).replace("\0", "") + "\n"


def leave_trail(site: Site, order: Order) -> None:
    """From here on the tree holds the agent's work, and `salvage` can save it."""
    folder = site.round_folder(order.round_id)
    (folder / "order.partial").write_text(to_json(order))
    (folder / "order.partial").rename(folder / "order.json")


async def save(site: Site, order: Order, summary: str) -> Report:
    """A report of the saved work, to be completed by the caller unless it holds an interruption."""
    work, mirror = order.work, site.mirror(order.project_id)
    if not (order.assignment and order.assignment.role.writes):
        return Report(work=work)
    role = order.assignment.role
    workspace = Workspace(site.home, mirror, site.round_folder(order.round_id) / "clone")
    try:
        head = await workspace.save(work.base, _message(order, summary), order.ref)
    except Problem as problem:
        if machine.disk_full(site.home):
            raise OSError("The disk is full, so the work stays where it is for now.") from problem
        return Report(work=work, interruption=Interruption.BROKEN, cause=f"Its work could not be saved: {problem}")
    work = replace(work, max_files=role.max_files, max_lines=role.max_lines)
    return Report(work=await moved_to(mirror, work, work.base, head))


async def salvage(site: Site, round_id: int) -> Report | None:
    """Saves what a round left behind, if it got as far as its agent."""
    trail = site.round_folder(round_id) / "order.json"
    return await save(site, from_json(Order, trail.read_text()), "") if trail.exists() else None
