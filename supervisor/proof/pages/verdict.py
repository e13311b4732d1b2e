"""Adds the comparison of pages to a proof. A page that answered and now fails counts against the change."""

from dataclasses import replace

from supervisor.model.pages import PageComparison
from supervisor.model.proof import Claim, Finding, Proof, Verdict
from supervisor.proof.kept_runs import KeptRuns
from supervisor.proof.pages import serving
from supervisor.proof.pages.compare import compare
from supervisor.proof.project_checks import ProjectChecks
from supervisor.proof.result_files import ResultFile

_COMPARISON = ResultFile(PageComparison)
_IF_ASKED_FOR = "If the task asks for that, say so, and call `finish` again."


def judged(proof: Proof, pages: PageComparison, how_served: str) -> Proof:
    withdrawn = [change for change in pages.changes if change.withdrawn]
    broken = [change for change in pages.changes if change.broken]
    if withdrawn or broken:
        still_true = (each for each in proof.findings if "nothing got worse" not in each.text.lower())
        proof = replace(proof, findings=tuple(still_true))
    for verdict, changes, text, advice in (
        (Verdict.HELD, withdrawn, "Answered before, and now missing or refused:", _IF_ASKED_FOR),
        (Verdict.THROWN_OUT, broken, "It broke a page:" if len(broken) == 1 else "It broke pages:", ""),
    ):
        if changes:
            lines = [f"{each.page} went from {each.before} to {each.after}. {each.excerpt}".strip() for each in changes]
            detail = "\n".join(filter(None, (*lines, advice, how_served, pages.server_output)))
            proof = proof.with_objection(verdict, Finding(text, tuple(each.page for each in changes)), detail)
    return replace(proof, pages=replace(pages, server_output=""))


async def with_pages(proof: Proof, project_checks: ProjectChecks, claim: Claim, old: KeptRuns, new: KeptRuns) -> Proof:
    parts = serving.served_parts(project_checks.checks)
    if not parts or proof.verdict is Verdict.THROWN_OUT:
        return proof
    pages = await new.kept(
        _COMPARISON, lambda: compare(project_checks, claim, old.setup, new.setup), claim.head, "pages"
    )
    return judged(proof, pages, "\n".join(f"It is served with: {part.serve}" for part in parts))
