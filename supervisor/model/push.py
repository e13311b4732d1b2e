"""A request to push a project's branch, and what came of it."""

from dataclasses import dataclass
from enum import Enum, auto


class PushState(Enum):
    """Of a commit that has landed."""

    NOT_OURS = auto()  # the project has no remote, or lands in another way
    DUE = auto()
    UNDER_WAY = auto()
    PUSHED = auto()


@dataclass(frozen=True)
class Push:
    project_id: int
    after: tuple[int, ...] = ()  # tasks that were approved by the same press; it waits while they land
    agreed: str = ""  # the start of the tip whose commits the owner has been shown


@dataclass(frozen=True, kw_only=True)
class PushNews:
    project_id: int
    target: str  # as in origin/main
    tip: str
    count: int  # of the commits that went, or would go
    # If there are any, nothing was pushed, and the owner is asked: the subjects of the first few that are not ours.
    theirs: tuple[str, ...] = ()
    their_count: int = 0
    is_new: bool = False  # the remote had no such branch
    left_behind: tuple[int, ...] = ()  # tasks of the same press that did not land
