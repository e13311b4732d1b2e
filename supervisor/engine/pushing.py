"""What /push does. It sends only what landed by the owner's press, unless they have seen the rest and agreed."""

import os
from dataclasses import replace
from pathlib import Path

from supervisor.engine.runtime import Runtime
from supervisor.git.mirror import Mirror
from supervisor.git.remote import Remote
from supervisor.model.events import Event, Notice
from supervisor.model.project import Project
from supervisor.model.push import Push, PushNews
from supervisor.model.task import End
from supervisor.round.commit_style import TASK_TRAILER
from supervisor.system.errors import Problem
from supervisor.system.text import shorten

_NAMED = 8
_LFS_POINTER = "^oid sha256:[0-9a-f]{64}$"


def demand_pushable(project: Project) -> None:
    if project.built_in or project.removed:
        raise Problem(f"{project.name} has no remote to push to.")
    if project.lands_on_github:
        raise Problem(
            f"{project.name} lands by pull request, so I never push {project.branch}. "
            "Approve opens a pull request, and Merge merges it."
        )
    if not project.trusted or not project.branch:
        raise Problem(f"{project.name} is not trusted yet. Send /trust {project.name} first.")


async def _lines(mirror: Mirror, *arguments: str, stdin: bytes = b"") -> list[str]:
    return os.fsdecode(await mirror.git(*arguments, stdin=stdin)).split("\n")[:-1]


async def _outgoing(mirror: Mirror, remote: Remote, tip: str, tips: dict[str, str]) -> list[str]:
    """The commits that the remote's branch would gain. For a new branch, those that are on none of its others."""
    if theirs := tips.get(remote.branch):
        if not await mirror.contains(tip, theirs):
            raise Problem(
                f"{remote.name}/{remote.branch} has commits that your {remote.branch} lacks, and I never force a "
                "push. Pull them first."
            )
        return await _lines(mirror, "rev-list", tip, f"^{theirs}", "--")
    known = set(tips.values()) - set(await mirror.missing(tips.values()))
    return await _lines(mirror, "rev-list", "--stdin", tip, stdin="".join(f"^{each}\n" for each in known).encode())


async def _demand_no_large_files(mirror: Mirror, commits: list[str]) -> None:
    """Git LFS uploads them from a hook, so our push would leave the remote with pointers to nothing."""
    search = ("diff-tree", "--stdin", "-r", "--root", "--name-only", "--no-commit-id", "--diff-filter=AM")
    if paths := await _lines(mirror, *search, f"-G{_LFS_POINTER}", stdin="".join(f"{c}\n" for c in commits).encode()):
        raise Problem(f"{paths[0]} is stored with Git LFS, which needs a hook, and I run none. Use git push.")


async def _not_ours(mirror: Mirror, commits: list[str]) -> list[str]:
    """Only the very commit that we landed counts: an amended copy keeps our trailer, and may hold anything."""
    refs = ("refs/tasks/*/landing-*", "refs/tasks/*/undo-*")
    ours = set(await _lines(mirror, "for-each-ref", "--format=%(objectname)", *refs))
    return [commit for commit in commits if commit not in ours]


async def _described(mirror: Mirror, commit: str) -> str:
    message = await mirror.message(commit)
    changed = " (changed since it landed)" if f"\n{TASK_TRAILER}: " in message else ""
    subject = mirror.redact(message.partition("\n")[0])
    return f"{commit[:7]} {shorten(subject, 80)}{changed}"


async def _push(runtime: Runtime, project: Project, request: Push) -> PushNews:
    demand_pushable(project)
    mirror = runtime.machine.mirror(project.id)
    await runtime.follow_origin(project)
    tip = await runtime.fetch(project)
    remote = await Remote.of(mirror, Path(project.path), project.branch, runtime.sign_in, ours=bool(project.url))
    tips = await remote.tips()
    commits = await _outgoing(mirror, remote, tip, tips)
    target, is_new = f"{remote.name}/{project.branch}", project.branch not in tips
    news = PushNews(project_id=project.id, target=target, tip=tip, count=len(commits), is_new=is_new)
    if commits:
        await _demand_no_large_files(mirror, commits)
    theirs = await _not_ours(mirror, commits)
    if theirs and not (request.agreed and tip.startswith(request.agreed)):
        named = [await _described(mirror, commit) for commit in theirs[:_NAMED]]
        return replace(news, theirs=tuple(named), their_count=len(theirs))
    if commits or is_new:
        await remote.push(tip)
    return news


async def push(runtime: Runtime, request: Push) -> Event:
    async with runtime.locks[request.project_id]:
        async with runtime.store.transaction() as tx:
            project = await tx.projects.get(request.project_id)
            left_behind = [each for each in request.after if (await tx.tasks.get(each)).step != End.LANDED]
        if request.after and len(left_behind) == len(request.after):
            return Notice(f"Nothing landed on {project.name}, so I pushed nothing.")
        try:
            return replace(await _push(runtime, project, request), left_behind=tuple(left_behind))
        except Problem as problem:
            return Notice(f"I did not push {project.name}. {problem}\nTo try again: /push {project.name}")
