"""The buttons that push, and what came of a push."""

from collections.abc import Collection, Sequence

from bot.messages.text import Button, Message, code, count, say
from supervisor.model.batch import Batch
from supervisor.model.project import Project
from supervisor.model.push import PushNews, PushState


def state_in_brackets(state: PushState) -> str:
    """A push that is under way sends its own message."""
    return {PushState.UNDER_WAY: "", PushState.PUSHED: " (pushed)"}.get(state, " (not pushed)")


def push_button(project: Project, label: str = "Push") -> Button:
    return Button(label, "push", f"={project.id}")


def land_and_push_button(batches: Sequence[Batch], pushable: Collection[int]) -> Button | None:
    filled = [batch for batch in batches if batch.members]
    if not any(batch.project.id in pushable for batch in filled):
        return None
    return Button(
        "Land and push", "landpush", f"={filled[0].project.id}" if len(filled) == 1 else "", filled[0].shift_id
    )


def choose(projects: Sequence[Project], pushable: Collection[int]) -> Message:
    buttons = [push_button(each, f"Push {each.name}") for each in projects if each.id in pushable][:30]
    none = "There is nothing that I push: no project both has a remote and lands on its own branch."
    return say("Which project?" if buttons else none, buttons=buttons, per_row=2)


def _asking(project: Project, news: PushNews) -> Message:
    unnamed = news.their_count - len(news.theirs)
    return say(
        [
            f"Not pushed yet. {count(news.their_count, 'commit')} of yours on {project.name} would go to ",
            code(news.target),
            " too:" if news.count > news.their_count else ":",
        ],
        *map(code, news.theirs),
        f"and {unnamed} more" if unnamed else None,
        buttons=[
            Button(f"Push all {news.count}" if news.count > 1 else "Push it", "push", f"={project.id} {news.tip[:12]}")
        ],
    )


def told(project: Project, news: PushNews) -> Message:
    if news.theirs:
        return _asking(project, news)
    if not news.count and not news.is_new:
        return say([f"Nothing to push for {project.name}: ", code(news.target), " is up to date."])
    left = ", ".join(f"#{number}" for number in news.left_behind)
    return say(
        [
            f"🚀 Pushed {count(news.count, 'commit')} of {project.name} to {'the new branch ' if news.is_new else ''}",
            code(news.target),
            f", now at {news.tip[:7]}.",
        ],
        left and f"That is without {left}, which did not land.",
    )
