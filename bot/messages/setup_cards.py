"""The set-up agent's cards. A yes covers exactly what is shown, so nothing of a recipe is cut short."""

from collections.abc import Callable, Iterator, Mapping

from bot.messages import phrases
from bot.messages.card_parts import agents_words, answers, button, heading
from bot.messages.text import Message, Part, Text, bold, code, count, joined, paragraphs, say
from supervisor.model import proof
from supervisor.model.task import End, Subject
from supervisor.model.trial import RecipeTrial, Replayed
from supervisor.services import ProposalKind
from supervisor.services.views import TaskView

_COMMANDS = {
    "setup": "Set-up",
    "prepare": "Before each run",
    "test": "Tests",
    "e2e": "End to end",
    "lint": "Lint",
    "typecheck": "Types",
    "build": "Build",
    "migrations": "Missing migrations",
}


def _whole(text: str) -> Part:
    return Part(text, "pre" if "\n" in text else "code")


def _service(service: proof.Service) -> Text:
    facts = {name: str(getattr(service, name) or "") for name in ("version", "user", "password", "database", "port")}
    return [
        "Service: ",
        joined(", ", [service.kind, *([f"{name} ", _whole(fact)] for name, fact in facts.items() if fact)]),
    ]


def _part(part: proof.ProjectPart, is_alone: bool) -> Iterator[Text]:
    if part.folder or not is_alone:
        yield [bold("In "), _whole(part.folder) if part.folder else bold("the root")]
    if part.runtimes:
        yield ["Needs: ", joined(", ", [_whole(f"{each.name} {each.version}".strip()) for each in part.runtimes])]
    yield from map(_service, part.services)
    for name, value in part.env.items():
        yield ["Variable: ", _whole(f"{name}={value}")]
    for example in part.examples:
        yield ["Copies ", _whole(example.source), " to ", _whole(example.target)]
    for kind, label in _COMMANDS.items():
        if line := getattr(part, kind):
            yield [f"{label}: ", _whole(line)]
    if part.serve:
        yield ["Serve, as before: ", _whole(part.serve)]
    if part.junit:
        yield ["Results are read from ", _whole(part.junit)]


def _dropped_checks(present: proof.Checks, recipe: proof.Checks) -> Text:
    kept = {(part.folder, kind) for part in recipe.parts for kind in _COMMANDS if getattr(part, kind)}
    dropped = [
        _whole(getattr(part, kind))
        for part in present.parts
        for kind in ("test", "e2e", *proof.FURTHER_CHECKS)
        if getattr(part, kind) and (part.folder, kind) not in kept
    ]
    return ["No longer run: ", joined(", ", dropped)] if dropped else None


def _results(replayed: Replayed) -> Iterator[Text]:
    baseline = replayed.baseline
    yield (
        f"From a clean clone: {phrases.tally(baseline.tally)}. "
        f"With the source broken on purpose, {replayed.noticed} no longer passed."
    )
    for part in (part for part in baseline.parts if part.has_command and not part.works):
        yield ["⚠️ Still not working in ", code(part.name or "the root"), ": ", code(part.error, 260)]
    if baseline.red_checks:
        yield ["Red already: ", _whole(", ".join(baseline.red_checks))]
    if baseline.left_out:
        yield ["Cannot run here: ", _whole(", ".join(baseline.left_out))]


def _left_out(replayed: Replayed) -> Iterator[Text]:
    yield bold("Tests that did not run") if replayed.left_out else "I found no test that is left out."
    for each in replayed.left_out:
        yield ["• ", _whole(each.file), [": ", _whole(", ".join(each.tests))] if each.tests else ": all"]


def _hosts(recipe: proof.Checks, public: tuple[str, ...]) -> Iterator[Text]:
    who = "Set-up and the checks" if recipe.network else "Set-up"
    hosts = [host for host in recipe.hosts if host != proof.NO_HOST]
    registries = [host for host in hosts if host in public]
    if others := [host for host in hosts if host not in registries]:
        yield ["⚠️ Besides registries, it opens: ", _whole(", ".join(others))]
    yield [
        f"{who} may reach your own package indexes",
        [", and: ", _whole(", ".join(registries))] if registries else ".",
    ]


def _body(trial: RecipeTrial | None) -> list[list[Text]]:
    if not (trial and trial.recipe and trial.replayed):
        return []
    recipe, replayed = trial.recipe, trial.replayed
    question = bold(f"Was {count(trial.passed_before, 'test')}, now {replayed.baseline.tally.passed}. Use this?")
    return [
        [question, *_results(replayed)],
        *(list(_part(part, len(recipe.parts) == 1)) for part in recipe.parts),
        [_dropped_checks(trial.present, recipe), *_left_out(replayed)],
        list(_hosts(recipe, trial.replayed.registries)),
    ]


def offer(view: TaskView, subject: Subject, kind: ProposalKind) -> Message:
    attempt = view.task.attempt
    return say(
        paragraphs(
            [heading(view, kind.icon, kind.heading)], *_body(attempt.trial), [agents_words(attempt), kind.effect]
        ),
        buttons=answers(view, kind.yes, kind.no),
    )


def _adopted(view: TaskView) -> Message:
    name = view.project.name
    return say(
        heading(view, "👍", "Recipe in use"),
        f"Once its checks have run, {name}'s waiting tasks go on. /set {name} shows the recipe.",
    )


def _gave_up(view: TaskView) -> Message:
    attempt, name = view.task.attempt, view.project.name
    objection = attempt.trial.objection if attempt.trial else ""
    return say(
        heading(view, "🏳", "No recipe"),
        f"The set-up agent found no better recipe, so {name} is unchanged.",
        ["Its last one was refused: ", code(objection, 600)] if objection else None,
        agents_words(attempt, 1500),
        f"Try again with /setup {name} HINT, or give the commands yourself with /set {name}",
        buttons=[button(view, "Log", "log")],
    )


ENDINGS: Mapping[str, Callable[[TaskView], Message]] = {End.ACCEPTED: _adopted, End.GAVE_UP: _gave_up}
