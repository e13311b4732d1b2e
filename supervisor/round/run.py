"""One round: an order in, a report out, and no database."""

from supervisor.model.report import Observer, Report
from supervisor.model.round import Interruption
from supervisor.round.agent import run_agent
from supervisor.round.checks import CHECKS
from supervisor.round.machine import Machine
from supervisor.round.order import Order
from supervisor.round.setup_agent import run_setup_agent
from supervisor.system import hardware
from supervisor.system.errors import Problem


async def _try_once(machine: Machine, order: Order, observe: Observer) -> Report | Problem:
    try:
        if order.assignment:
            run = run_setup_agent if order.assignment.role.sets_up else run_agent
            return await run(machine, order, order.assignment, observe)
        return await CHECKS[order.check](
            machine.project_checks(order.project_id, order.checks, order.attempt.trusted_base), order
        )
    except Problem as problem:
        if (machine.round_folder(order.round_id) / "order.json").exists():
            raise
        machine.home.discard(machine.round_clone(order.project_id, order.round_id).folder)
        return problem


async def _runs_without_the_task(machine: Machine, order: Order, commit: str) -> bool:
    """Whether the owner's own `commit` can be set up, checked and opened in a sandbox."""
    project_checks, folder = machine.project_checks(order.project_id, order.checks), machine.home.scratch()
    try:
        await project_checks.baseline(commit)
        await project_checks.open(folder, commit, commit)
    except Problem:
        return False
    finally:
        machine.home.discard(folder)
    return not hardware.disk_full(machine.home)


async def run_round(machine: Machine, order: Order, observe: Observer) -> Report:
    """The caller discards the round's folder once the report is safe. If there is none, `salvage` saves the work."""
    attempt, result = order.attempt, await _try_once(machine, order, observe)
    if isinstance(result, Report):
        return result
    holds_agents_work = attempt.changed or attempt.trusted_base
    if not holds_agents_work or not await _runs_without_the_task(machine, order, attempt.trusted_base_for_head.commit):
        return Report(attempt=attempt, interruption=Interruption.UNREADY, cause=str(result))
    # The first failure may have been temporary, such as a registry outage.
    if isinstance(result := await _try_once(machine, order, observe), Report):
        return result
    return Report(
        attempt=attempt, interruption=Interruption.BROKEN, cause=f"Its work cannot be opened or checked: {result}"
    )
