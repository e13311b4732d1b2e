"""Which of a project's ready changes are in its batch, and why the others are not."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from supervisor.decide import batching
from supervisor.engine.runtime import Runtime
from supervisor.languages.files import is_prose
from supervisor.model.attempt import Attempt
from supervisor.model.batch import Batch, BatchState, Exclusion, KeptOut, Misfit, Stack
from supervisor.model.project import Project
from supervisor.model.proof import Verdict
from supervisor.model.task import FULFILLED, Asking, Proposal, Task
from supervisor.store.database import Transaction


def _is_docs(attempt: Attempt) -> bool:
    patch = attempt.patch
    only_prose = patch is not None and patch.files == len(patch.paths) and all(map(is_prose, patch.paths))
    return only_prose and attempt.verdict in (Verdict.CHECKED, Verdict.UNCHECKED)


def needs_an_eye(task: Task) -> KeptOut | None:
    """What keeps a change out of the batch until the owner adds it."""
    attempt, proof = task.attempt, task.attempt.proof
    objections = attempt.challenge.objections if attempt.challenge else ()
    if any(each.blocks or (each.dispute and not each.fixed) for each in objections):
        return KeptOut(task, Exclusion.OBJECTION)
    if task.contest.disagreement:
        return KeptOut(task, Exclusion.DISAGREEMENT)
    if attempt.partial:
        return KeptOut(task, Exclusion.NOT_DONE)
    if attempt.manifests or (proof and proof.dependencies):
        return KeptOut(task, Exclusion.DEPENDENCY)
    if proof and proof.lines and proof.lines.untested:
        return KeptOut(task, Exclusion.UNTESTED, proof.lines.untested)
    return None if attempt.verdict is Verdict.PROVEN or _is_docs(attempt) else KeptOut(task, Exclusion.VERDICT)


def is_stacked(project: Project) -> bool:
    """Where each change lands on a branch of its own, none meets another."""
    return project.grants.landing != "branch"


@dataclass(frozen=True)
class Offers:
    """The open proposals, their tasks, and those tasks' parents."""

    tasks: Mapping[int, Task]
    proposals: Mapping[int, Proposal]  # by task

    @classmethod
    async def load(cls, tx: Transaction) -> "Offers":
        tasks = (*await tx.tasks.open(), *await tx.tasks.ended_parents())
        return cls({task.id: task for task in tasks}, await tx.proposals.open())

    def _on_offer(self, project_id: int, listed: Collection[Proposal]) -> list[Task]:
        """A listed change whose landing met an obstacle is still on offer, so that one press retries them all."""
        heads = {(each.task_id, each.subject.head) for each in listed}
        tasks = [
            task
            for number, proposal in self.proposals.items()
            if (task := self.tasks.get(number)) and task.project_id == project_id and not task.ended_at
            if proposal.subject.asking is Asking.CHANGE
            or (proposal.subject.asking is Asking.RETRY and (number, proposal.subject.head) in heads)
        ]
        return batching.in_order(tasks, self.proposals)

    def _kept_out(self, task: Task, members: Sequence[Task], misfits: Iterable[Misfit]) -> KeptOut | None:
        pick, parent = self.proposals[task.id].batched, self.tasks.get(task.parent_id or 0)
        if not task.attempt.landable:
            return KeptOut(task, Exclusion.VERDICT)
        if task.start or (task.pull and not task.pull.closed):
            return KeptOut(task, Exclusion.APART)
        if task.held or pick is False:
            return KeptOut(task, Exclusion.ON_HOLD if task.held else Exclusion.DROPPED)
        if not pick and self.proposals[task.id].subject.asking is Asking.CHANGE and (reason := needs_an_eye(task)):
            return reason
        if parent and parent.step not in FULFILLED and all(each.id != parent.id for each in members):
            return KeptOut(task, Exclusion.PARENT, (f"#{parent.id}",))
        found = (each for each in misfits if (each.task_id, each.head) == (task.id, task.attempt.head))
        return next((KeptOut(task, each.why, each.names) for each in found), None)

    def sort_out(
        self, project_id: int, listed: Collection[Proposal] | None = None, misfits: Collection[Misfit] = ()
    ) -> tuple[list[Task], list[KeptOut]]:
        """The members in the order of the stack, and the rest. With `listed`, no other can be a member."""
        members: list[Task] = []
        kept_out: list[KeptOut] = []
        listed_ids = {each.id for each in listed or ()}
        for task in self._on_offer(project_id, listed or ()):
            proposal, reason = self.proposals[task.id], self._kept_out(task, members, misfits)
            is_listed = listed is None or proposal.id in listed_ids or proposal.subject.asking is Asking.RETRY
            if reason or not is_listed:
                kept_out.append(reason or KeptOut(task, Exclusion.UNLISTED))
            else:
                members.append(task)
        return members, kept_out


async def _stack_of(tx: Transaction, project: Project) -> Stack:
    return await tx.stackings.stack_of(project.id) if is_stacked(project) else Stack()


async def list_for_brief(tx: Transaction, shift_id: int) -> None:
    """Fixes what the press on this brief may land."""
    offers, listed = await Offers.load(tx), []
    for project in await tx.projects.present():
        members, _ = offers.sort_out(project.id, None, (await _stack_of(tx, project)).misfits)
        listed += [offers.proposals[task.id].id for task in members]
    await tx.shifts.change(shift_id, listed=tuple(listed))


def is_being_stacked(runtime: Runtime, tasks: Iterable[Task], project_id: int) -> bool:
    asides = (task for task in tasks if task.aside and not task.ended_at and task.project_id == project_id)
    return any(runtime.playbook.policy(task).stacks for task in asides)


async def _state(
    runtime: Runtime, tx: Transaction, offers: Offers, project: Project, members: list[Task]
) -> BatchState:
    if len(members) < 2 or not is_stacked(project):
        return BatchState.SEPARATE
    stacking = await tx.stackings.of(project.id)
    if stacking and stacking.wanted and stacking.stack.proved and stacking.stack.holds_exactly(members):
        return BatchState.PROVED
    return BatchState.PROVING if is_being_stacked(runtime, offers.tasks.values(), project.id) else BatchState.UNPROVED


async def of_shift(runtime: Runtime, tx: Transaction, shift_id: int) -> list[Batch]:
    """A batch for each project that has a change on offer, or had one listed in this shift's brief."""
    offers, listed = await Offers.load(tx), await tx.proposals.among((await tx.shifts.get(shift_id)).listed)
    once_listed = [offers.tasks.get(each.task_id) or await tx.tasks.get(each.task_id) for each in listed]
    batches = []
    for project in await tx.projects.present():
        stack = await _stack_of(tx, project)
        members, kept_out = offers.sort_out(project.id, listed, stack.misfits)
        on_offer = {task.id for task in (*members, *(each.task for each in kept_out))}
        answered = {task.id: task for task in once_listed if task.project_id == project.id and task.id not in on_offer}
        if on_offer or answered:
            state = await _state(runtime, tx, offers, project, members)
            proved = state is BatchState.PROVED
            batch = Batch(
                project=project,
                shift_id=shift_id,
                state=state,
                members=tuple(sorted(members, key=lambda task: task.id)),
                kept_out=tuple(sorted(kept_out, key=lambda each: each.task.id)),
                answered=tuple(answered.values()),
                before=stack.before if proved else None,
                after=stack.after if proved else None,
            )
            batches.append(batch)
    return batches
