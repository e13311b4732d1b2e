"""Queueing work, and the rules that head every prompt."""

import re
from dataclasses import dataclass

from guards.redact import MASK
from supervisor.desk.counter import Counter
from supervisor.errors import Problem
from supervisor.model.events import Card
from supervisor.model.project import Project
from supervisor.model.task import StandingTask, Task
from supervisor.spoken.shifts import read_recurrence
from supervisor.work import tasks

MAX_GOAL = 32_000
MAX_RULES = 8_000
_AFTER = re.compile(r"^after\s+#(\d{1,9})\b[:,]?\s*|[\s,]*\bafter\s+#(\d{1,9})\.?$", re.IGNORECASE)
_DRAFTS_KEPT = 100


@dataclass(frozen=True)
class Draft:
    """A task that waits for the owner to choose its project."""

    id: int
    first_word: str
    projects: list[Project]


def _check_goal(goal: str) -> None:
    if goal == MASK:
        raise Problem("That looks like a secret, so I did not keep it. Secrets go in the settings on the machine.")
    if not goal:
        raise Problem("Say what to do, such as: /task fix the crash on an empty CSV")
    if len(goal) > MAX_GOAL:
        raise Problem(f"A task may be {MAX_GOAL:,} characters long, and this has {len(goal):,}. Split it.")


class TasksDesk(Counter):
    async def _split_project(self, text: str, keep_name: bool = False) -> tuple[Project | None, str]:
        first, *rest = text.split(maxsplit=1) or [""]
        if project := await self._find_project(first.rstrip(":,")):
            return project, text if keep_name and first[-1] not in ":," else "".join(rest)
        return None, text

    async def _split_parent(self, text: str) -> tuple[Task | None, str]:
        found = _AFTER.search(text)
        return (await self._task(int(found[1] or found[2])), _AFTER.sub("", text, 1)) if found else (None, text)

    async def _sole_project(self) -> Project | None:
        projects = await self._tx.projects.present()
        if not projects:
            raise Problem("There is no project to do that in yet. Add one with /add PATH, then send it again.")
        return projects[0] if len(projects) == 1 else None

    async def _keep_draft(self, text: str) -> Draft:
        draft_id = await self._tx.scalar("INSERT INTO drafts (text) VALUES (?) RETURNING id", text)
        await self._tx.query("DELETE FROM drafts WHERE id <= ?", draft_id - _DRAFTS_KEPT)
        return Draft(draft_id, text.split()[0], await self._tx.projects.present())

    async def queue(self, text: str, *, sentence: bool = False, project: Project | None = None) -> Draft | None:
        """Reads `[NAME] [after #N] TEXT`. In a `sentence`, a leading name is also part of the goal."""
        parent, goal = await self._split_parent(text.strip())
        if project is None:
            project, goal = await self._split_project(goal, keep_name=sentence)
        if parent is None:
            parent, goal = await self._split_parent(goal)
        _check_goal(goal)
        if parent and project and parent.project_id != project.id:
            raise Problem(f"#{parent.id} is not in {project.name}, so this cannot be stacked on it.")
        project = await self._project(f"={parent.project_id}") if parent else project or await self._sole_project()
        if project is None:
            return await self._keep_draft(goal)
        parent_id = parent.id if parent else None
        draft = Task(project_id=project.id, goal=goal, flow="task", parent_id=parent_id, created_at=self._runtime.now())
        await self._tell(Card((await tasks.create(self._runtime, self._tx, draft)).id))
        return None

    async def queue_draft(self, draft_id: int, name: str) -> None:
        project = await self._project(name)
        if (text := await self._tx.scalar("DELETE FROM drafts WHERE id = ? RETURNING text", draft_id)) is None:
            raise Problem("That task has been queued already. /queue lists it.")
        await self.queue(text, project=project)

    async def repeat(self, text: str) -> StandingTask:
        days, every, rest = read_recurrence(text)
        project, goal = await self._split_project(rest.strip())
        _check_goal(goal)
        if not (project := project or await self._sole_project()):
            raise Problem("Name the project too, as in: /every monday api update the changelog")
        return await self._tx.standing.add(StandingTask(project_id=project.id, goal=goal, days=days, every=every))

    async def standing(self) -> list[StandingTask]:
        return await self._tx.standing.present()

    async def end_standing(self, number: int) -> None:
        if not await self._tx.standing.count("id = ?", number):
            raise Problem(f"There is no standing task {number}. /every lists them.")
        await self._tx.standing.delete(number)

    async def rules(self) -> str:
        return (await self._tx.preferences.get()).rules

    async def set_rules(self, rules: str) -> None:
        if len(rules) > MAX_RULES:
            raise Problem(f"The rules may be {MAX_RULES:,} characters long in all; these would be {len(rules):,}.")
        await self._tx.preferences.change(rules=rules.strip())
