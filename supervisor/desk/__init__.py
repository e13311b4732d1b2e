"""All that the bot may call. A desk lives for one transaction, and does no other I/O."""

from supervisor.desk.answers import AnswersDesk
from supervisor.desk.chat import ChatDesk
from supervisor.desk.free_time import FreeTimeDesk
from supervisor.desk.projects import ProjectsDesk
from supervisor.desk.reports import ReportsDesk
from supervisor.desk.shifts import ShiftsDesk
from supervisor.desk.tasks import TasksDesk
from supervisor.desk.teams import TeamsDesk
from supervisor.runtime import Runtime
from supervisor.store.database import Transaction


class Desk:
    def __init__(self, runtime: Runtime, tx: Transaction) -> None:
        self.projects = ProjectsDesk(runtime, tx)
        self.tasks = TasksDesk(runtime, tx)
        self.answers = AnswersDesk(runtime, tx)
        self.shifts = ShiftsDesk(runtime, tx)
        self.reports = ReportsDesk(runtime, tx)
        self.teams = TeamsDesk(runtime, tx)
        self.free_time = FreeTimeDesk(runtime, tx)
        self.chat = ChatDesk(runtime, tx)
