"""The check steps around the set-up agent: how the present recipe does, and how the proposed one does."""

from dataclasses import replace

from supervisor.model.report import Report
from supervisor.model.trial import RecipeTrial
from supervisor.proof import replay
from supervisor.proof.project_checks import ProjectChecks
from supervisor.round.order import Order


async def _present(project_checks: ProjectChecks, commit: str) -> tuple[RecipeTrial, str]:
    """A trial with no recipe yet, and what the present one says."""
    trial = RecipeTrial(present=project_checks.checks)
    try:
        baseline = await replay.working_baseline(project_checks, commit)
    except replay.RecipeRefused as refusal:
        return trial, refusal.in_full
    distinct = replay.distinct_passes(await project_checks.results(commit))
    trial = replace(trial, passed_before=baseline.tally.passed, distinct_before=distinct)
    return trial, replay.account(project_checks, baseline)


async def measured(project_checks: ProjectChecks, order: Order) -> Report:
    """The stored baseline may be of an older commit, so "better" is judged against this one."""
    trial, said = await _present(project_checks, order.attempt.base)
    attempt = replace(order.attempt, trial=trial, feedback=f"With the present recipe:\n{said}")
    return Report(attempt=attempt, outcome="pass" if trial.passed_before else "fail")


async def replayed(project_checks: ProjectChecks, order: Order) -> Report:
    attempt, trial = order.attempt, order.attempt.trial
    assert trial and trial.recipe
    proposed = replace(project_checks, checks=trial.recipe)
    if trial.present != order.checks:
        why = "The owner changed the project's settings meanwhile."
        trial, said = await _present(project_checks, attempt.base)
        attempt = replace(attempt, trial=replace(trial, objection=why), feedback=f"{why} With them:\n{said}")
        return Report(attempt=attempt, outcome="fail")
    try:
        result = await replay.replay(proposed, attempt.base, trial.distinct_before)
    except replay.RecipeRefused as refusal:
        trial = replace(trial, objection=str(refusal))
        feedback = f"Your last recipe was replayed from a clean clone, and refused.\n{refusal.in_full}"
        return Report(attempt=replace(attempt, trial=trial, feedback=feedback), outcome="fail")
    return Report(attempt=replace(attempt, trial=replace(trial, replayed=result, objection="")), outcome="pass")
