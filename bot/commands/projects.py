from bot.commands.router import Request, Response, Router
from bot.messages import phrases, projects
from bot.messages.text import Button, say
from supervisor.desk import Desk

router = Router("Projects")


@router.command("/add PATH or URL", "Add a project")
async def add(request: Request, desk: Desk) -> Response:
    if not request.argument:
        await desk.projects.suggest()
        return say("Send /add with a repository's path on the machine, such as /add ~/code/api, or with its git URL.")
    return say(f"Looking at {(await desk.projects.add(request.argument)).name}…")


@router.command("/trust NAME", "Let a project's checks run, and run them")
async def trust(request: Request, desk: Desk) -> Response:
    if not request.argument:
        return projects.choose("trust", await desk.projects.all())
    project = await desk.projects.trust(request.argument)
    return say(f"Setting up {project.name} and running its checks in the sandbox…")


@router.command("/projects", "List the projects")
async def listing(request: Request, desk: Desk) -> Response:
    return projects.listing(await desk.projects.all())


@router.command("/set NAME KEY VALUE", "Show or change a project")
async def change(request: Request, desk: Desk) -> Response:
    match request.argument.split(maxsplit=2):
        case [name, key, *value]:
            return projects.details(await desk.projects.set(name, key, "".join(value)))
        case [name]:
            return projects.details(await desk.projects.named(name))
    return projects.choose("set", await desk.projects.all())


@router.command("/remove NAME", "Forget a project")
async def remove(request: Request, desk: Desk) -> Response:
    if not request.argument:
        return projects.choose("remove", await desk.projects.all())
    if request.pressed and not request.argument.endswith("!"):
        project = await desk.projects.named(request.argument)
        sure = Button("Remove it", "remove", f"{request.argument}!")
        return say(f"Remove {project.name} and cancel its open tasks?", buttons=[sure])
    project, dropped = await desk.projects.remove(request.argument.removesuffix("!"))
    return say(f"Removed {project.name} and cancelled {phrases.tasks(dropped)}. Its repository is untouched.")
