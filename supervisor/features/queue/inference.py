"""Works out which project a message is about, when its first word does not say."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from supervisor.features.queue import starts
from supervisor.git import lookups
from supervisor.model.project import Project
from supervisor.model.task import Task
from supervisor.store.database import Transaction

_PATH = re.compile(r"(?<![\w./-])[\w./-]{0,200}\w\.[A-Za-z]\w{0,9}(?![\w/])")
_NUMBER = re.compile(r"(?<![\w&])#(\d{1,9})\b")
# As in "why did 12 fail" or "what happened to 12?", but not "what happens with 12 items" or "is 12 seconds enough".
_BARE_NUMBER = re.compile(
    r"\b(?:task|card) (\d{1,9})\b"
    r"|\b(?:(?:is|did|does|has|was|will)(?:n['’]?t)?|explain) (\d{1,9})\b(?![.,:]\d|[%/-]| (?!pass\b)\w+s\b)"
    r"|\b(?:to|with|about|of|in|on) (\d{1,9})\s*(?:[?!]|\.?$)",
    re.IGNORECASE,
)
_MOST_CLUES = 20
_LONGEST_READ = 40_000


@dataclass(frozen=True)
class Guess:
    project: Project
    why: str = ""  # completes "I chose it because …"; empty if there was no choice


def may_be_shown_in(source: Project, target: Project) -> bool:
    """Whether every model and machine that is open to `target` is open to `source` too."""
    ours, theirs = source.grants, target.grants
    same_models = not ours.lanes or (bool(theirs.lanes) and set(theirs.lanes) <= set(ours.lanes))
    return same_models and (ours.workers or not theirs.workers)


async def tasks_named(tx: Transaction, text: str) -> list[Task]:
    numbers = list(dict.fromkeys(map(int, _NUMBER.findall(text))))[:_MOST_CLUES]
    return list(filter(None, [await tx.tasks.find(number) for number in numbers]))


def with_numbers_marked(question: str) -> str:
    """Puts # before a number that stands where a task's would. A phone's keyboard hides that key."""
    return _BARE_NUMBER.sub(lambda found: re.sub(r"(?=\d)", "#", found[0], count=1), question)


def _named(projects: Sequence[Project], text: str, lead: str = "") -> list[Project]:
    def pattern(project: Project) -> str:
        return rf"(?<![\w./-]){lead}{re.escape(project.name)}(?![\w/-]|\.\w)"

    return [project for project in projects if re.search(pattern(project), text, re.IGNORECASE)]


def _shared_ending(path: str, tracked: str) -> int:
    """How many folders and names the two have in common, if one ends with the other. A traceback's path is longer."""
    ours, theirs = (PurePosixPath(each.lower()).parts for each in (path, tracked))
    shared = min(len(ours), len(theirs))
    return shared if ours[-shared:] == theirs[-shared:] else 0


async def _by_path(projects: Sequence[Project], text: str) -> Guess | None:
    if len(inside := [project for project in projects if f"{project.path}/" in text]) == 1:
        return Guess(inside[0], "that path is in it")
    paths = list(dict.fromkeys(_PATH.findall(text)))[:_MOST_CLUES]
    names = {PurePosixPath(path).name for path in paths}
    listings = await asyncio.gather(*(lookups.files_named(Path(project.path), names) for project in projects))
    votes: dict[int, Guess] = {}
    for path in paths:
        fits = [max((_shared_ending(path, tracked) for tracked in listing), default=0) for listing in listings]
        if max(fits) and fits.count(max(fits)) == 1:
            best = projects[fits.index(max(fits))]
            votes.setdefault(best.id, Guess(best, f"it has {PurePosixPath(path).name}"))
    return next(iter(votes.values())) if len(votes) == 1 else None


async def _by_branch(projects: Sequence[Project], names: Sequence[str]) -> Guess | None:
    listings = await asyncio.gather(*(lookups.branches(Path(project.path)) for project in projects if names))
    having = [project for project, known in zip(projects, listings, strict=False) if known.keys() & names]
    return Guess(having[0], "it has that branch") if len(having) == 1 else None


async def last_used(tx: Transaction, projects: Sequence[Project]) -> Guess | None:
    project_id = await tx.tasks.last_project_of_owner()
    return next((Guess(project, "you used it last") for project in projects if project.id == project_id), None)


async def infer(tx: Transaction, text: str, attached: str, replied: Task | None) -> Guess | None:
    """The strongest clue decides. What is `attached` is not the owner's own, so only its paths count."""
    projects = await tx.projects.owners()
    if len(outright := _named(projects, text, r"(?:in|for|on)\s+(?:the\s+)?")) == 1 and len(projects) > 1:
        return Guess(outright[0], "you named it")
    for task in [replied] if replied else (await tasks_named(tx, text))[:1]:
        if not (project := await tx.projects.get(task.project_id)).removed and (replied or not project.built_in):
            return Guess(project, "" if projects == [project] else f"#{task.id} is in it")
    if len(projects) < 2:
        return Guess(projects[0]) if projects else None
    clues = f"{text}\n{attached}"[:_LONGEST_READ]
    if guess := await _by_path(projects, clues) or await _by_branch(projects, starts.read(text).names):
        return guess
    if len(named := _named(projects, text)) == 1:
        return Guess(named[0], "you named it")
    guess = await last_used(tx, candidates := named or projects)
    # So weak a clue must not send a private project's words to a model that it is closed to.
    return guess if guess and all(may_be_shown_in(other, guess.project) for other in candidates) else None
