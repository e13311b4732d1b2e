"""Messages about projects."""

from dataclasses import replace

from bot.messages import guides, phrases, recipes
from bot.messages.text import Attachment, Button, Message, Text, block, bold, clip, code, count, labelled, say
from supervisor.model.events import ProjectExamined
from supervisor.model.project import Project
from supervisor.model.proof import NO_HOST
from supervisor.services import KeptText
from supervisor.services.grants import KEYS

_MOST_BUTTONS = 90
_LONGEST_ARGUMENT = 56  # a button holds 64 bytes


def found(project: Project, lanes: list[str], news: ProjectExamined) -> Message:
    on_github = f" on GitHub. Approve will open a pull request on {project.github}" * project.lands_on_github
    confirm = f"None of its code runs, and no model sees it, until you confirm or send /trust {project.name}"
    details_button = Button("Details", "set", f"={project.id}") if recipes.has_more(project.checks) else None
    if project.grants.offered:
        return say(
            [bold(project.name), f"'s files on {project.branch} now call for another recipe:"],
            *recipes.in_full(project.as_offered),
            *recipes.downloads(news),
            f"The old one stays in use until you confirm or send /trust {project.name}",
            buttons=[Button("Confirm", "trust", f"={project.id}")],
        )
    return say(
        ["Added ", bold(project.name), f", working from the last commit of {project.branch}{on_github}."],
        *recipes.summary(project),
        *recipes.downloads(news),
        *(guides.loaded(news.guides) if news.guides else ()),
        f"Models that would see its code: {', '.join(lanes) or 'none is set up yet'}",
        None if project.trusted else confirm,
        buttons=[None if project.trusted else Button("Confirm", "trust", f"={project.id}"), details_button],
    )


def checked(project: Project, queued: int = 0) -> Message:
    baseline = project.baseline
    if baseline is None:
        return say(
            f"⚠️ {project.name}'s checks cannot run, so its tasks will wait.",
            block(project.problem, 1800),
            recipes.network_advice(project),
            f"Fix that, or change a command with /set {project.name} setup COMMAND or /set {project.name} test COMMAND",
            buttons=[work_it_out(project), Button("Try again", "trust", f"={project.id}"), _full_output(project)],
            per_row=2,
        )
    broken = [part for part in baseline.parts if not part.works]
    is_red = any(part.has_command for part in broken) or baseline.failing or baseline.red_checks
    buttons = [_full_output(project)] if is_red else []
    if broken or any(recipes.is_in_doubt(part) for part in baseline.parts):
        buttons.insert(0, work_it_out(project))
    if baseline.is_broken:
        return say(
            *(recipes.trouble(project, part) for part in broken),
            recipes.network_advice(project),
            "Until then, its changes can at best be Unchecked.",
            f"/set {project.name} shows its commands, variables and services, and changes them.",
            buttons=buttons,
        )
    if baseline.why_no_results:
        return say(
            [bold(project.name), f" is trusted. {clip(baseline.why_no_results, 600)}"],
            *(recipes.trouble(project, part) for part in broken),
            *recipes.further_checks(baseline),
            "Its changes can at best be Unchecked.",
            buttons=buttons,
        )
    next_step = f"Its queue holds {count(queued, 'task')}." if queued else "Send me a task as a plain message."
    return say(
        [bold(project.name), f" is trusted: {phrases.tally(baseline.tally)}."],
        *recipes.results(project, baseline),
        ["Failing:", phrases.listed(baseline.failing, baseline.tally.failed)] if baseline.failing else None,
        recipes.network_advice(project),
        *recipes.further_checks(baseline),
        "Changes there can at best be Unchecked." if broken else next_step,
        buttons=buttons,
    )


def not_served(project: Project, why: str) -> Message:
    name = project.name
    return say(
        [f"⚠️ {name}'s pages will not be compared before and after a change: ", code(why, 300)],
        f"Its tasks run all the same. To mend it: /set {name} env KEY=VALUE, or /set {name} serve COMMAND",
        f"To do without pages: /set {name} serve none",
    )


def work_it_out(project: Project) -> Button:
    return Button("Work it out for me", "setup", f"={project.id}")


def _full_output(project: Project) -> Button:
    return Button("Full output", "log", f"={project.id}")


def log(project: Project, output: str) -> Message:
    if not output:
        return say(f"Nothing has run for {project.name} yet.")
    caption = say(f"The output of {project.name}'s last set-up and baseline.")
    return replace(caption, attachment=Attachment(f"{project.name}.log", output))


def _state(project: Project) -> Text:
    if project.problem:
        return ["its checks cannot run: ", code(project.problem, 120)]
    if project.preparing or not project.baseline:
        return "being prepared" if project.preparing else "not trusted yet"
    if project.baseline.is_broken:
        return "its tests do not work yet"
    return "no per-test results" if project.baseline.why_no_results else phrases.tally(project.baseline.tally)


def listing(projects: list[Project]) -> Message:
    lines = ([bold(project.name), f" ({project.branch or '…'}): ", _state(project)] for project in projects)
    return say(
        *lines, "/set NAME shows one in full." if projects else "There is no project yet. Add one with /add PATH."
    )


def details(project: Project, part: str = "") -> Message:
    grants, checks = project.grants, project.checks
    hosts = ["only your own indexes" if host == NO_HOST else host for host in checks.hosts]
    lists = {"Protected": checks.protected, "Blocked": grants.blocked, "Hosts": hosts}
    return say(
        [bold(project.name), f" ({project.branch or '…'}): ", _state(project)],
        code(project.url or project.path),
        *recipes.in_full(project, part),
        f"Autonomy: {grants.autonomy}. Landing: {grants.landing}. Lanes: {', '.join(grants.lanes) or 'all'}.",
        None if grants.challenge else "Its changes are not challenged.",
        "A task that the local model fails may go to a cloud model." if grants.escalate else None,
        "Its rounds run on workers, so its code leaves this machine." if grants.workers else None,
        "Its checks may use the network." if checks.network else None,
        *(labelled(f"{name}: ", ", ".join(values)) for name, values in lists.items()),
        f"Change it with /set {project.name} KEY VALUE. Keys: {', '.join(KEYS)}.",
    )


def choose(command: str, projects: list[Project]) -> Message:
    buttons = [Button(project.name, command, f"={project.id}") for project in projects[:_MOST_BUTTONS]]
    return say("Which project?", buttons=buttons) if projects else listing([])


def suggestions(names: tuple[str, ...]) -> Message:
    fitting = [name for name in names if len(name) <= _LONGEST_ARGUMENT][:10]
    heading = (
        "Or choose one of your recently active repositories:" if fitting else "GitHub shows me no repository of yours."
    )
    return say(heading, buttons=[Button(name, "add", name) for name in fitting], per_row=1)


def choose_for(draft: KeptText) -> Message:
    buttons = [Button(each.name, "draft", f"{draft.id} ={each.id}") for each in draft.projects[:_MOST_BUTTONS]]
    return say(["Which project is that for? There is none called ", code(draft.first_word, 40), "."], buttons=buttons)
