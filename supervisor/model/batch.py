"""A project's ready changes: how they are stacked, and which of them one press lands."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from supervisor.model.attempt import Attempt
from supervisor.model.project import Project
from supervisor.model.proof import Tally
from supervisor.model.task import Task


class Exclusion(StrEnum):
    """Why a ready change is not in its project's batch."""

    VERDICT = "verdict"
    OBJECTION = "objection"
    DISAGREEMENT = "disagreement"  # between two of its attempts
    NOT_DONE = "not_done"
    DEPENDENCY = "dependency"
    UNTESTED = "untested"
    DROPPED = "dropped"
    UNLISTED = "unlisted"  # it became ready after the brief
    APART = "apart"  # it has a branch or a pull request of its own
    ON_HOLD = "on_hold"
    PARENT = "parent"
    # Stacking finds these.
    CLASH = "clash"
    BREAKS = "breaks"
    DUPLICATE = "duplicate"
    CHANGED = "changed"  # on top of the others, it is no longer what its card shows
    UNCHECKABLE = "uncheckable"


_OVERRULABLE = (
    *(Exclusion.VERDICT, Exclusion.OBJECTION, Exclusion.NOT_DONE, Exclusion.DEPENDENCY, Exclusion.UNTESTED),
    *(Exclusion.DISAGREEMENT, Exclusion.DROPPED, Exclusion.UNLISTED),
)


@dataclass(frozen=True)
class Stackable:
    task_id: int
    attempt: Attempt
    parent_id: int | None = None  # the task that must lie below it


@dataclass(frozen=True)
class Placed:
    """`commit` makes the same change as the task's `head`, on the commit below it in the stack."""

    task_id: int
    head: str
    commit: str


@dataclass(frozen=True)
class Misfit:
    task_id: int
    head: str
    why: Exclusion
    names: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Stack:
    """Changes on top of each other. A proof speaks for the top alone, and for no part of it."""

    base: str = ""
    placed: tuple[Placed, ...] = ()  # from the bottom up
    misfits: tuple[Misfit, ...] = ()
    before: Tally | None = None  # both are None until it is proved
    after: Tally | None = None

    @property
    def proved(self) -> bool:
        return self.after is not None

    @property
    def parents(self) -> tuple[str, ...]:
        """The commit below each placed change."""
        return (self.base, *(each.commit for each in self.placed))[:-1]

    def holds_exactly(self, tasks: Iterable[Task]) -> bool:
        return {(each.task_id, each.head) for each in self.placed} == {(task.id, task.attempt.head) for task in tasks}


@dataclass(frozen=True, kw_only=True)
class StackOrder:
    changes: tuple[Stackable, ...]  # in the order to try
    earlier: Stack = field(default_factory=Stack)  # its commits are used again where they fit
    with_proof: bool = True


@dataclass(frozen=True, kw_only=True)
class Stacked:
    stack: Stack
    # By task: its change as it now stands on the stack, if it was proved there alone, or is for an agent to mend.
    attempts: Mapping[int, Attempt] = field(default_factory=dict)
    checked: bool = False  # no earlier proof would do


@dataclass(frozen=True, kw_only=True)
class Stacking:
    """The stack that was last asked for in a project, and the last one that was made."""

    id: int = 0
    project_id: int
    wanted: tuple[int, ...] = ()  # proposals; none if the stack is out of date
    with_proof: bool = False
    asked_at: datetime
    stack: Stack = field(default_factory=Stack)


class BatchState(StrEnum):
    PROVED = "proved"
    SEPARATE = "separate"  # one change, or each to its own branch: their own proofs stand
    PROVING = "proving"
    UNPROVED = "unproved"  # the press proves it first


@dataclass(frozen=True)
class KeptOut:
    task: Task
    why: Exclusion
    names: tuple[str, ...] = ()

    @property
    def can_add(self) -> bool:
        return self.why in _OVERRULABLE


@dataclass(frozen=True, kw_only=True)
class Batch:
    """A brief's batch for one project, as it stands now."""

    project: Project
    shift_id: int
    state: BatchState
    members: tuple[Task, ...]  # what the press lands
    kept_out: tuple[KeptOut, ...] = ()
    answered: tuple[Task, ...] = ()  # listed once, and no longer on offer
    before: Tally | None = None
    after: Tally | None = None
