"""The commands that send landed work on: to a remote, or through a pull request."""

import re

from bot.commands import batches
from bot.commands.router import NUMBER, ArgumentPattern, Request, Response, Router, Toast
from bot.messages import pushes
from supervisor.services import Services

router = Router("Pushing")

_TO_PUSH = r"(\S+?)(?:\s+([0-9a-f]{7,64}))?[.!]?"


@router.command("/push NAME", "Push a project's branch", ArgumentPattern(_TO_PUSH, "only a project's name"))
async def push(request: Request, services: Services) -> Response:
    """A commit after the name agrees to push all that leads up to it."""
    if not (found := re.fullmatch(_TO_PUSH, request.argument, re.IGNORECASE)):
        projects = await services.projects.all()
        return pushes.choose(projects, await services.pushing.pushable(projects))
    await services.briefs.mark_read()
    project = await services.pushing.push(found[1], (found[2] or "").lower())
    return Toast(f"Pushing {project.name}…") if request.pressed else None


@router.command("/landpush [NAME]")
async def land_and_push(request: Request, services: Services) -> Response:
    return await batches.approve_all(request, services, request.argument, push=True)


@router.command("/revise N", takes=NUMBER)
async def revise(request: Request, services: Services) -> Response:
    number, _ = request.task_and_rest()
    await services.pulls.revise_now(number)
    return Toast("It goes to the agent now.")
