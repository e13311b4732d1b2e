"""What waits in the two queues: events for the owner's chat, and jobs that need I/O."""

from dataclasses import dataclass

from supervisor.model.memory import GuideSummary
from supervisor.model.push import Push, PushNews
from supervisor.model.reason import Reason
from supervisor.model.role_model import RoleModel
from supervisor.model.system import SystemReport


@dataclass(frozen=True)
class Reply:
    """A message that the bot has worded itself."""

    payload: str


@dataclass(frozen=True)
class Notice:
    text: str
    warning: bool = True


@dataclass(frozen=True)
class ProjectExamined:
    """A project was inspected, or its baseline was run."""

    project_id: int
    baseline: bool
    downloads: tuple[str, ...] = ()  # what its recipe needs and the machine lacks
    download_size: int = 0
    unavailable: tuple[str, ...] = ()  # a sentence for each thing that cannot be had
    guides: GuideSummary | None = None


@dataclass(frozen=True)
class Card:
    """A task's card, as it is when it is sent."""

    task_id: int
    edit: bool = False


@dataclass(frozen=True)
class Answered:
    """A question of the owner's has its answer, or will get none."""

    task_id: int
    obstacle: Reason | None = None


@dataclass(frozen=True)
class EveningDoubts:
    reading_ids: tuple[int, ...]


@dataclass(frozen=True)
class MoreCards:
    """This many cards are still to come."""

    count: int


@dataclass(frozen=True)
class Diff:
    task_id: int


@dataclass(frozen=True)
class ServerFailed:
    """A project's server did not start after its baseline."""

    project_id: int
    why: str


@dataclass(frozen=True)
class BranchMade:
    """For the owner to try a change."""

    task_id: int
    branch: str


@dataclass(frozen=True)
class BriefReady:
    shift_id: int


@dataclass(frozen=True)
class Paused:
    pass


@dataclass(frozen=True)
class Status:
    pass


@dataclass(frozen=True)
class Stats:
    pass


@dataclass(frozen=True)
class Vital:
    fine: bool
    text: str


@dataclass(frozen=True)
class Health:
    vitals: tuple[Vital, ...]


@dataclass(frozen=True)
class Cleaning:
    tasks: int
    caches: int
    size: int
    done: bool


@dataclass(frozen=True)
class Files:
    """What a task wrote in the notes."""

    task_id: int


@dataclass(frozen=True)
class Archive:
    project_id: int


@dataclass(frozen=True)
class Repositories:
    names: tuple[str, ...]


@dataclass(frozen=True)
class Patrolled:
    report: SystemReport


@dataclass(frozen=True)
class BatchLanded:
    """Changes went to land together."""

    task_ids: tuple[int, ...]


Event = (
    Reply
    | BatchLanded
    | PushNews
    | Notice
    | ProjectExamined
    | Card
    | Answered
    | EveningDoubts
    | MoreCards
    | Diff
    | BranchMade
    | ServerFailed
    | BriefReady
    | Paused
    | Status
    | Stats
    | Health
    | Cleaning
    | Files
    | Archive
    | Repositories
    | Patrolled
)


@dataclass(frozen=True)
class Undo:
    task_id: int


@dataclass(frozen=True)
class TryOut:
    task_id: int
    head: str


@dataclass(frozen=True)
class Checkup:
    pass


@dataclass(frozen=True)
class Clean:
    confirmed: bool


@dataclass(frozen=True)
class Review:
    task_id: int


@dataclass(frozen=True)
class ListRepositories:
    pass


@dataclass(frozen=True)
class CreateLabels:
    team_id: int


@dataclass(frozen=True)
class DeleteLabels:
    team_id: int


@dataclass(frozen=True)
class Patrol:
    pass


@dataclass(frozen=True)
class RunRemedy:
    name: str
    approved: str = ""  # the command as the owner saw it; empty when an agent asked


@dataclass(frozen=True)
class TryModel:
    choice: RoleModel
    before: RoleModel  # which comes back if the vendor refuses the model


QueuedJob = (
    TryModel
    | TryOut
    | Undo
    | Checkup
    | Clean
    | Review
    | Push
    | ListRepositories
    | CreateLabels
    | DeleteLabels
    | Patrol
    | RunRemedy
)
