"""Prepares a project: finds its commands, and once it is trusted, runs its baseline."""

from pathlib import Path

from supervisor.errors import Problem
from supervisor.git import checkout
from supervisor.model.events import Notice, ProjectNews
from supervisor.model.project import Project
from supervisor.runtime import Runtime
from supervisor.setup.detect import detect
from supervisor.store.database import Transaction


async def _load(runtime: Runtime, project_id: int) -> Project:
    async with runtime.store.transaction() as tx:
        return await tx.projects.get(project_id)


async def _superseded(tx: Transaction, project: Project) -> bool:
    """The owner changed the project meanwhile, so this result is stale and the planner will ask again."""
    now = await tx.projects.get(project.id)
    return now.removed or (now.path, now.branch, now.found) != (project.path, project.branch, project.found)


async def _clone(runtime: Runtime, project: Project) -> None:
    home = runtime.site.home
    scratch = home.scratch()
    try:
        await checkout.clone(project.url, scratch / "clone")
        (scratch / "clone").rename(project.path)
    finally:
        home.discard(scratch)


async def inspect(runtime: Runtime, project_id: int) -> None:
    project = await _load(runtime, project_id)
    path, mirror = Path(project.path), runtime.site.mirror(project_id)
    try:
        if project.url and not path.exists():
            await _clone(runtime, project)
        branch = await checkout.Checkout(path).verify(project.branch)
        found = await detect(mirror, await mirror.follow(path, branch))
    except Problem as problem:
        async with runtime.store.transaction() as tx:
            if not await _superseded(tx, project):
                # A project with tasks stays, so that /add with the right path picks them up.
                kept = await tx.tasks.count("project_id = ?", project_id) > 0
                await tx.projects.change(project_id, problem=runtime.site.redact(str(problem)), removed=not kept)
                await tx.outbox.put(Notice(f"I could not add {project.name}. {problem}"), urgent=True)
        return
    async with runtime.store.transaction() as tx:
        if not await _superseded(tx, project):
            await tx.projects.change(project_id, branch=branch, found=found)
            await tx.outbox.put(ProjectNews(project_id, baseline=False), urgent=True)


async def run_baseline(runtime: Runtime, project_id: int) -> None:
    project = await _load(runtime, project_id)
    baseline, cause = None, ""
    try:
        baseline = await runtime.site.bench(project_id, project.checks).baseline(await runtime.fetch(project))
    except Problem as problem:
        cause = runtime.site.redact(str(problem))
    async with runtime.store.transaction() as tx:
        if not await _superseded(tx, project) and (await tx.projects.get(project_id)).checks == project.checks:
            await tx.projects.change(project_id, baseline=baseline, problem=cause)
            await tx.outbox.put(ProjectNews(project_id, baseline=True), urgent=True)
