"""Which lanes may take a task's agent step."""

from supervisor.decide.world import World
from supervisor.model.lane import LaneView
from supervisor.model.project import Project
from supervisor.model.task import Task


def permitted(lanes: tuple[LaneView, ...], project: Project) -> list[LaneView]:
    return [lane for lane in lanes if not project.grants.lanes or lane.name in project.grants.lanes]


def candidates(world: World, task: Task) -> list[LaneView]:
    """Best first."""
    role = world.playbook.roles[world.step(task).agent]
    lanes = permitted(world.lanes, world.projects[task.project_id])
    return sorted(lanes, key=lambda lane: (bool(lane.missing), lane.name != role.lane))
