"""One round: an order in, a report out, and no database."""

from supervisor.errors import Problem
from supervisor.model.report import Observer, Report
from supervisor.model.round import Interruption
from supervisor.round.agent import run_agent
from supervisor.round.checks import CHECKS
from supervisor.round.order import Order
from supervisor.round.site import Site


async def run_round(site: Site, order: Order, observe: Observer) -> Report:
    """The caller discards the round's folder once the report is safe. If there is none, `salvage` saves the work."""
    try:
        if order.assignment:
            return await run_agent(site, order, order.assignment, observe)
        return await CHECKS[order.check](site.bench(order.project_id, order.checks, order.work.footing), order)
    except Problem as problem:
        if (site.round_folder(order.round_id) / "order.json").exists():
            raise
        return Report(work=order.work, interruption=Interruption.UNREADY, cause=str(problem))
