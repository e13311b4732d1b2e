"""Prepares a project: finds its commands, and once it is trusted, runs its baseline."""

import asyncio
import re
from dataclasses import replace
from pathlib import Path

from supervisor.engine import owners_work
from supervisor.engine.runtime import Runtime
from supervisor.git import checkout
from supervisor.github.errors import Refused
from supervisor.github.model import RepositoryInfo
from supervisor.model.events import Notice, ProjectExamined, ServerFailed
from supervisor.model.project import Project
from supervisor.proof.pages.compare import why_not_served
from supervisor.recipe import downloads, install
from supervisor.recipe.detect import detect
from supervisor.recipe.progress import Progress
from supervisor.round.guide_files import load_guides
from supervisor.store.database import Transaction
from supervisor.system.errors import describe

FULL_NAME = re.compile(r"\w[\w-]*/[\w.-]+")  # of a repository on GitHub
_MINUTE = 60.0
_PROGRESS_MINUTES = (2, 6, 15, 30, 60)


async def _load(runtime: Runtime, project_id: int) -> Project:
    async with runtime.store.transaction() as tx:
        return await tx.projects.get(project_id)


async def _superseded(tx: Transaction, project: Project) -> bool:
    """The owner changed the project meanwhile, so this result is stale and the planner will ask again."""
    now = await tx.projects.get(project.id)
    facts = [(each.path, each.branch, each.found, each.grants.kept) for each in (now, project)]
    return now.removed or facts[0] != facts[1]


async def _still_stands(tx: Transaction, project: Project) -> bool:
    return not await _superseded(tx, project) and (await tx.projects.get(project.id)).checks == project.checks


async def _bring(runtime: Runtime, project: Project) -> None:
    """Makes the repository, or clones it. It appears whole or not at all."""
    scratch, url = runtime.machine.home.scratch(), project.url
    try:
        if project.built_in:
            await checkout.create(scratch / "new", runtime.features.template(project).first_files, "Start")
        else:
            if runtime.github and FULL_NAME.fullmatch(url):
                url = (await runtime.github.repository(url).info()).clone_url
            await checkout.clone(url, scratch / "new", runtime.sign_in(url))
        (scratch / "new").rename(project.path)
    finally:
        runtime.machine.home.discard(scratch)


async def _on_github(runtime: Runtime, project: Project) -> RepositoryInfo | None:
    """Its repository there, if we have a token that may push to it."""
    if not runtime.github or project.grants.landing != "auto":
        return None
    if not (full_name := runtime.github.full_name_of(await checkout.Checkout(Path(project.path)).origin())):
        return None
    try:
        info = await runtime.github.repository(full_name).info()
    except Refused:  # the token cannot see it
        return None
    return info if info.can_push else None


async def _examine(runtime: Runtime, project: Project) -> tuple[Project, str]:
    """Also gives the commit that it looked at."""
    path, mirror = Path(project.path), runtime.machine.mirror(project.id)
    if (project.url or project.built_in) and not path.exists():
        await _bring(runtime, project)
    info = await _on_github(runtime, project)
    if project.url and project.branch and not info:
        async with runtime.locks[project.id]:
            await runtime.follow_origin(project)
    local_branch = await checkout.Checkout(path).verify("" if info else project.branch)
    tip = await mirror.follow(path, local_branch)
    project = replace(project, github=info.full_name if info else "")
    project = replace(project, branch=(project.branch or info.default_branch) if info else local_branch)
    if project.built_in:
        return replace(project, found=runtime.features.template(project).checks), tip
    commit = await runtime.fetch(project) if info else tip
    await owners_work.refuse_tried_branch(mirror, project.branch, commit)
    found, kept = await detect(mirror, commit), project.grants.kept
    if kept and replace(kept, sources=found.sources, remarks=found.remarks) != found:
        return replace(project, found=kept, grants=replace(project.grants, offered=found)), commit
    return replace(project, found=found), commit


async def inspect(runtime: Runtime, project_id: int) -> None:
    project = await _load(runtime, project_id)
    try:
        seen, commit = await _examine(runtime, project)
        guides = (await load_guides(runtime.machine.mirror(project_id), commit)).summary()
        checks = seen.as_offered.checks
        has_pages = any(part.serve for part in checks.parts)
        missing = await downloads.missing(runtime.machine.home, checks.all_runtimes, checks.all_services, has_pages)
    except Exception as error:
        cause, was_added = runtime.machine.redact(describe(error)), runtime.machine.mirror(project_id).path.exists()
        async with runtime.store.transaction() as tx:
            if not await _superseded(tx, project):
                # A new project with tasks stays too, so that /add with the right path picks them up.
                kept = was_added or await tx.tasks.any_in(project_id)
                await tx.projects.change(project_id, problem=cause, removed=not kept)
                verb = "use" if was_added else "add"
                await tx.outbox.put(Notice(f"I could not {verb} {project.name}. {cause}"), urgent=True)
        return
    async with runtime.store.transaction() as tx:
        if not await _superseded(tx, project):
            grants = replace((await tx.projects.get(project_id)).grants, offered=seen.grants.offered)
            await tx.projects.change(
                project_id, branch=seen.branch, github=seen.github, found=seen.found, grants=grants
            )
            if not project.built_in:
                news = ProjectExamined(project_id, False, missing.titles, missing.size, missing.unavailable, guides)
                await tx.outbox.put(news, urgent=True)


async def _tell_of_progress(runtime: Runtime, project: Project, progress: Progress) -> None:
    """After two minutes, and then less and less often."""
    waited = 0
    for minutes in _PROGRESS_MINUTES:
        await asyncio.sleep(_MINUTE * (minutes - waited))
        waited = minutes
        async with runtime.store.transaction() as tx:
            text = f"⏳ {project.name}, after {minutes} minutes: still {progress.doing}."
            await tx.outbox.put(Notice(text, warning=False))


async def _try_its_server(runtime: Runtime, project: Project, commit: str) -> None:
    """So that the owner can mend it now, and not after a night of changes whose pages were not compared."""
    if not (why := await why_not_served(runtime.machine.project_checks(project.id, project.checks), commit)):
        return
    async with runtime.store.transaction() as tx:
        if await _still_stands(tx, project):
            await tx.outbox.put(ServerFailed(project.id, runtime.machine.redact(why)), urgent=True)


async def run_baseline(runtime: Runtime, project_id: int) -> None:
    project = await _load(runtime, project_id)
    baseline, commit, cause = None, "", ""
    progress = Progress("fetching it")
    telling = asyncio.create_task(_tell_of_progress(runtime, project, progress))
    try:
        project_checks = runtime.machine.project_checks(project_id, project.checks)
        install.forget_incomplete(runtime.machine.home, project_checks.mirror)
        with progress.followed():
            baseline = await project_checks.baseline(commit := await runtime.fetch(project))
    except Exception as error:
        cause = runtime.machine.redact(describe(error))
    finally:
        telling.cancel()
    async with runtime.store.transaction() as tx:
        if not await _still_stands(tx, project):
            return
        await tx.projects.change(project_id, baseline=baseline, problem=cause)
        if cause or not project.built_in:
            await tx.outbox.put(ProjectExamined(project_id, baseline=True), urgent=True)
    if baseline and not project.built_in:
        await _try_its_server(runtime, project, commit)
