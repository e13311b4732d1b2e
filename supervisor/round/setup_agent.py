"""The set-up agent's round: a clone with nothing installed, a proxy that only downloads, and a recipe as its result."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import replace

from guards.sandbox import Mount
from supervisor.decide.wind_down import Limit
from supervisor.git.workspace import SandboxExtras, Workspace
from supervisor.languages.toolchain import BUILD_CACHE, DEPENDENCIES, Needs
from supervisor.model.goal import Goal, GoalPart
from supervisor.model.report import Observer, Report
from supervisor.model.round import Interruption
from supervisor.model.trial import RecipeTrial
from supervisor.recipe import install, network, registries, toolchains, written
from supervisor.recipe.toolchains import ProjectToolchain
from supervisor.round.agent import converse
from supervisor.round.context import RoundContext
from supervisor.round.machine import Machine
from supervisor.round.order import Assignment, Order
from supervisor.round.recipe_tools import RecipeTools
from supervisor.system.errors import Problem

MOST_SECONDS = 30 * 60
MOST_DOLLARS = 2.5
_TOOLCHAIN_SECONDS = 300


async def _toolchain(workspace: Workspace, order: Order) -> ProjectToolchain:
    """The present recipe's. If asking for that is the very fault, the agent gets the system's programs."""
    mirror, commit = workspace.mirror, order.attempt.base
    try:
        needs = await install.needs_of(mirror, order.checks, commit, await mirror.files(commit))
        needs = replace(needs, setup=f"{needs.setup}\npip")  # a Python environment gets pip only if set-up names it
        return await toolchains.find(needs, workspace.home, order.checks.all_runtimes)
    except Problem:
        return await toolchains.find(Needs((), {}, "", ""), workspace.home, ())


@contextlib.asynccontextmanager
async def _opened(machine: Machine, order: Order) -> AsyncIterator[tuple[Workspace, SandboxExtras]]:
    """All that the agent can write to is in the round's folder, and goes with it."""
    workspace = machine.round_clone(order.project_id, order.round_id)
    folder = workspace.folder
    await workspace.create(order.attempt.base)
    mounts = (Mount(folder / "deps", DEPENDENCIES, writable=True), Mount(folder / "cache", BUILD_CACHE, writable=True))
    for name in ("deps", "cache"):
        (folder / name).mkdir()
    toolchain = await _toolchain(workspace, order)
    hosts = registries.open_to(order.checks, await registries.public())
    async with network.opened(machine.home, hosts, downloads_only=True) as opened:
        extras = opened.extras | toolchain.extras | SandboxExtras(mounts, install.WHILE_INSTALLING)
        # If this fails, the agent meets that for itself.
        await workspace.run(["bash", "-c", "\n".join(toolchain.prepare)], extras, timeout=_TOOLCHAIN_SECONDS)
        yield workspace, extras


def _briefed(order: Order, trial: RecipeTrial) -> Order:
    """Recipes and output come from the repository, so they are quoted."""
    quoted = [GoalPart(written.as_json(order.checks), "the present recipe")]
    if trial.recipe:
        quoted.append(GoalPart(written.as_json(trial.recipe), "your last recipe"))
    feedback = str(GoalPart(order.attempt.feedback, "the last run")) if order.attempt.feedback else ""
    return replace(order, goal=Goal((*order.goal.parts, *quoted)), attempt=replace(order.attempt, feedback=feedback))


def _bounded(assignment: Assignment) -> Assignment:
    dollars = None if assignment.dollars is None else min(assignment.dollars, MOST_DOLLARS)
    return replace(assignment, seconds=min(assignment.seconds, MOST_SECONDS), dollars=dollars)


async def run_setup_agent(machine: Machine, order: Order, assignment: Assignment, observe: Observer) -> Report:
    # What was replayed in an earlier round says nothing of what this one hands in.
    trial = replace(order.attempt.trial or RecipeTrial(present=order.checks), replayed=None)
    order, assignment = replace(order, attempt=replace(order.attempt, trial=trial)), _bounded(assignment)
    context = RoundContext(machine, order, assignment, observe)
    context.order = _briefed(order, trial)
    async with _opened(machine, order) as (context.workspace, context.extras):
        await context.gate.record_cloned_paths(context.workspace.tree)
        report = await converse(context, RecipeTools(context))
    if report.interruption is Interruption.STOPPED and context.last_turn.limit_reached is Limit.BUDGET:
        # A round that spent its money counts as a try, or the step would be begun again for ever.
        return replace(report, interruption=None, outcome=context.role.silent)
    return report
