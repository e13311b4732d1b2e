"""/ask."""

from dataclasses import dataclass, replace

from supervisor.engine import asides, tasks
from supervisor.engine.service import BaseService
from supervisor.features.questions import record
from supervisor.features.questions.answering import FLOW, answer_of, nearest_report
from supervisor.features.queue import inference
from supervisor.features.queue.service import QueueService, check_goal
from supervisor.model.attempt import Attempt
from supervisor.model.events import Card, Notice
from supervisor.model.goal import Goal, GoalPart
from supervisor.model.project import Project
from supervisor.model.task import Task
from supervisor.system.errors import Problem


@dataclass(frozen=True)
class Exchange:
    question: Task
    answer: str  # empty if no model gave one
    project: Project
    about: Task | None
    other_projects: tuple[Project, ...]


def _work_of(task: Task | None) -> Attempt:
    """So that the clone holds the change that the question is about."""
    if task is None or task.cleaned or not task.attempt.changed:
        return Attempt()
    work = task.attempt
    return Attempt(
        base=work.base, head=work.head, patch=work.patch, trusted_base=work.trusted_base, filtered=work.filtered
    )


class QuestionsService(BaseService):
    async def _guess(self, text: str, parts: tuple[GoalPart, ...], about: Task | None) -> inference.Guess | None:
        if not about and (named := await self._find_project(text.split()[0].rstrip(":,") if text else "")):
            return inference.Guess(named)
        if guess := await inference.infer(self._tx, text, "\n".join(part.text for part in parts), about):
            return guess
        # A question is not worth a question back: it goes to the project that the fewest models may see.
        projects = await self._tx.projects.owners()

        def privacy(project: Project) -> tuple[bool, int]:
            return project.trusted, sum(inference.may_be_shown_in(other, project) for other in projects)

        return inference.Guess(max(projects, key=privacy), "nothing pointed elsewhere") if projects else None

    async def _start(self, goal: Goal, guess: inference.Guess, about: Task | None) -> None:
        about = about if about and about.project_id == guess.project.id else None
        known = await record.write(self._runtime, self._tx, guess.project, about)
        question = Task(
            project_id=guess.project.id,
            goal=goal,
            flow=FLOW,
            guess="" if about else guess.why,
            parent_id=about.id if about else None,
            attempt=replace(_work_of(about), feedback=known),
            created_at=self._runtime.now(),
        )
        await asides.create(self._runtime, self._tx, question)

    async def ask(self, text: str, *, parts: tuple[GoalPart, ...] = (), about: int | None = None) -> None:
        check_goal(text, "/ask where are prices rounded?", attached=bool(parts))
        named = await inference.tasks_named(self._tx, inference.with_numbers_marked(text))
        subject = await self._task(about) if about else next(iter(named), None)
        if guess := await self._guess(text, parts, subject):
            return await self._start(Goal.of(text or "What is this?", *parts), guess, subject)
        await self._tell(Notice("I have no project to look at yet. Add one with /add PATH.", warning=False))
        return await self._tell(await nearest_report(self._tx, text, subject.id if subject else None))

    async def answering(self) -> bool:
        return any(task.flow == FLOW for task in await self._tx.tasks.open_asides())

    async def exchange(self, number: int) -> Exchange:
        """`number` counts asides, and so is the question's id without its sign."""
        question = await self._tx.tasks.find(-min(number, 2**62))
        if question is None or question.flow != FLOW:
            raise Problem("I no longer have that question. Ask it again.")
        others = await self._tx.projects.owners() if question.guess else []
        return Exchange(
            question,
            answer_of(question),
            await self._tx.projects.get(question.project_id),
            await self._tx.tasks.find(question.parent_id or 0),
            tuple(other for other in others if other.id != question.project_id),
        )

    async def ask_again(self, number: int, name: str) -> None:
        await self._start((await self.exchange(number)).question.goal, inference.Guess(await self._project(name)), None)

    async def make_task(self, number: int) -> None:
        """A second press shows the task that the first made."""
        exchange = await self.exchange(number)
        project, goal, once = await self._project(f"={exchange.project.id}"), exchange.question.goal, f"asked {number}"
        if made := await self._tx.tasks.known(project.id, once):
            return await self._tell(Card(made.id))
        queue = QueueService(self._runtime, self._tx)
        task = await queue.queue_in(inference.Guess(project, exchange.question.guess), goal, replied=exchange.about)
        await self._tx.tasks.change(task.id, fingerprint=once)
        if exchange.answer:
            answer = GoalPart(exchange.answer, quoted_from="a model's answer")
            await tasks.write_note(
                self._runtime, self._tx, task.id, "supervisor", f"This began as a question. {answer}"
            )
        return None
