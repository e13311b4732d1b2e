"""What the bot is given to put into words."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from supervisor.decide.schedule import Stance
from supervisor.model.batch import Batch, KeptOut
from supervisor.model.lane import LaneView
from supervisor.model.preferences import Preferences
from supervisor.model.preview import Preview
from supervisor.model.project import Project
from supervisor.model.proof import Verdict
from supervisor.model.push import PushState
from supervisor.model.reason import Reason
from supervisor.model.round import LoggedCall, Round
from supervisor.model.shift import Shift
from supervisor.model.task import End, Note, Proposal, Task


@dataclass(frozen=True)
class Local:
    """The owner's present."""

    now: datetime
    zone: ZoneInfo


@dataclass(frozen=True, kw_only=True)
class TaskView:
    task: Task
    project: Project
    proposal: Proposal | None = None
    round: Round | None = None
    calls: tuple[LoggedCall, ...] = ()  # the last few of `round`
    reason: Reason | None = None
    landing: bool = False  # approved, and on its way
    other_projects: tuple[Project, ...] = ()  # that it may be for, if its own was a guess
    steps: tuple[str, ...] = ()  # what each round did, of a change that is partly done
    beside: tuple[Task, ...] = ()  # the others in its pull request
    pushing: PushState = PushState.NOT_OURS
    clashes: tuple[int, ...] = ()  # other changes that cannot land beside it
    preview: Preview = field(default_factory=Preview)  # of a change that waits for approval
    batch: Batch | None = None  # its project's, if it is such a change
    rounds: tuple[Round, ...] = ()  # all of them, once it has ended or asks


@dataclass(frozen=True, kw_only=True)
class BriefView:
    """A closed shift, with its tasks as they are now."""

    shift: Shift
    local: Local
    tasks: tuple[TaskView, ...] = ()
    batches: tuple[Batch, ...] = ()
    pushable: frozenset[int] = frozenset()  # the projects whose batch a press can also push
    doubts: Mapping[int, KeptOut] = field(default_factory=dict)  # by task
    names_projects: bool = False  # it would not be plain which project a task is in


@dataclass(frozen=True, kw_only=True)
class StatusView:
    local: Local
    stance: Stance
    preferences: Preferences
    next_shift: datetime | None
    shifts: tuple[Shift, ...]
    running: tuple[TaskView, ...]
    waiting: tuple[TaskView, ...]  # in the order of the queue
    asking: tuple[TaskView, ...]
    lanes: tuple[LaneView, ...]
    billed: float  # dollars, in the last 24 hours
    budget: float  # with its top-ups
    on_battery: bool
    latest_rounds: tuple[Round, ...] = ()  # all those of the task that ran last


@dataclass(frozen=True, kw_only=True)
class LogView:
    task: Task
    local: Local
    notes: tuple[Note, ...]
    rounds: tuple[Round, ...]
    calls: tuple[LoggedCall, ...]


@dataclass
class Results:
    """Of one night, or of one project."""

    verdicts: dict[str, int]
    # Tasks, by their end and then by their verdict.
    fates: dict[End, Counter[Verdict]] = field(default_factory=lambda: defaultdict(Counter))
    dollars: float = 0.0
    minutes: float = 0.0


@dataclass(frozen=True)
class StatsView:
    nights: Mapping[date, Results]
    projects: Mapping[str, Results]
    waits: tuple[timedelta, ...]  # for each task: how long its cards were with the owner before the answer
