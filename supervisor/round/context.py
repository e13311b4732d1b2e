"""The state of one agent's round, which its extensions share."""

import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import replace

from supervisor.git.workspace import SandboxExtras
from supervisor.model.attempt import Attempt
from supervisor.model.lane import is_local, kind_of
from supervisor.model.report import Observer, Report
from supervisor.model.task import Subject
from supervisor.round import saving
from supervisor.round.call_log import CallLog
from supervisor.round.finish import Finish
from supervisor.round.gate import Gate
from supervisor.round.last_turn import LastTurn
from supervisor.round.machine import Machine, TrustedProjectChecks
from supervisor.round.order import Assignment, Order


class RoundContext:
    def __init__(self, machine: Machine, order: Order, assignment: Assignment, observe: Observer) -> None:
        self.machine = machine
        self.order = order  # its attempt is the one that the round began with
        self.assignment = assignment
        self.observe = observe
        self.role = assignment.role
        self.local = is_local(kind_of(assignment.lane))  # the model only returns edits or a verdict, once
        self.mirror = machine.mirror(order.project_id)
        self.folder = machine.round_folder(order.round_id)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.workspace = machine.round_clone(order.project_id, order.round_id)  # made only if the role has hands
        self.extras = SandboxExtras()
        self.gate = Gate(order, assignment, observe)
        self.last_turn = LastTurn(assignment, observe)
        self.calls = CallLog(self.folder, machine.redact)
        self.cleanup = contextlib.AsyncExitStack()  # closed when the conversation ends
        self.after_save: list[Callable[[Attempt], Awaitable[Attempt]]] = []
        self.last_save: Report | None = None
        self._attempt = order.attempt

        # How the conversation ended.
        self.finished: Finish | None = None
        self.question: Subject | None = None
        self.last_words = ""  # all that the model has said since its last call, in turns that held no call
        self.stuck_on = ""  # the failing call that it would not stop making
        self.fallback: Finish | None = None  # one that was sent back; it counts if the work stays as it was then

    @property
    def attempt(self) -> Attempt:
        """What the round would hand on now. Its commit is that of the last save."""
        return self._attempt

    @property
    def project_checks(self) -> TrustedProjectChecks:
        return self.machine.project_checks(self.order.project_id, self.order.checks, self.attempt.trusted_base)

    def amend(self, attempt: Attempt) -> None:
        self._attempt = attempt
        saving.record_checkpoint(self.folder, Report(attempt=attempt))

    async def save(self) -> Report:
        """Brings a writer's files into `attempt`. If the report holds an interruption, `attempt` is as it was."""
        saved = self.last_save = await saving.save(self.machine, self.order, self.role, self.attempt)
        if saved.interruption or not self.role.writes:
            return saved
        attempt = saved.attempt
        for hook in self.after_save:
            attempt = await hook(attempt)
        if self.fallback and await self.mirror.changes(self.attempt.head, attempt.head):
            self.fallback = None
        self.amend(attempt)
        return replace(saved, attempt=attempt)
