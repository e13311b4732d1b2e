"""What a round is given: plain data, with no local path and no secret."""

from dataclasses import dataclass, field

from supervisor.decide.flow import Role
from supervisor.model.attempt import Attempt, Document
from supervisor.model.batch import StackOrder
from supervisor.model.goal import Goal
from supervisor.model.lane import Ceilings
from supervisor.model.memory import Memory
from supervisor.model.proof import Checks
from supervisor.model.signal import Signal

OWNERS_NOTE = "owner"


@dataclass(frozen=True, kw_only=True)
class Assignment:
    """The part of an order that is for an agent."""

    role: Role
    document: Document | None = None  # what the agent's summary becomes
    lane: str
    rules: str
    lessons: tuple[str, ...] = ()  # from the owner's feedback on this project
    memory: tuple[Memory, ...] = ()  # with nothing that an agent only proposed
    worklog: tuple[str, ...]
    failing: tuple[str, ...]  # tests that failed before any change
    unusable: tuple[str, ...] = ()  # further checks that the baseline could not run
    date: str
    number: int
    follows: str = ""  # the outcome of the task's last round, or OWNERS_NOTE
    tries: int = 0  # this many more failed proofs end the task; 0 if no proof follows the step
    owner_waits: bool = False  # the round belongs to no shift
    seconds: float
    dollars: float | None
    blocked: tuple[str, ...]
    ceilings: Ceilings = field(default_factory=Ceilings)


@dataclass(frozen=True, kw_only=True)
class Order:
    round_id: int
    task_id: int
    project_id: int
    step: str = ""
    goal: Goal
    checks: Checks
    attempt: Attempt
    rivals: tuple[Attempt, ...] = ()  # the task's other proved attempts, for the step that compares them
    stack: StackOrder | None = None
    signal: Signal | None = None
    check: str = ""
    assignment: Assignment | None = None

    @property
    def role(self) -> Role | None:
        return self.assignment.role if self.assignment else None

    @property
    def ref(self) -> str:
        return round_ref(self.task_id, self.round_id)


def round_ref(task_id: int, round_id: int) -> str:
    """Keeps a round's commit alive in the mirror."""
    return f"refs/tasks/{task_id}/round-{round_id}"
