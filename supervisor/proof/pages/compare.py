"""Visits the old version, the new, and the old again, so that whatever a clock changes differs between the old two."""

import asyncio
import base64
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from guards.redact import Redactor
from supervisor.model.pages import PageChange, PageComparison
from supervisor.model.proof import Claim
from supervisor.model.stored_file import StoredFile
from supervisor.proof.errors import error_in
from supervisor.proof.pages import bodies
from supervisor.proof.pages.serving import NotServed, served, served_parts
from supervisor.proof.pages.visit import START_SECONDS, PageAnswer, PageVisit, SeenPage, Visitor
from supervisor.proof.project_checks import ProjectChecks
from supervisor.recipe import own_programs
from supervisor.recipe.install import Setup
from supervisor.system.errors import Problem
from supervisor.system.file_store import FileStore
from supervisor.system.home import Home
from supervisor.system.text import shorten

_OUTPUT_KEPT = 3000


def _usual(answers: Sequence[PageAnswer]) -> PageAnswer:
    """One with the commonest status. A page that first answered and then hung counts as hung."""
    counts = Counter(map(str, answers))
    return max(reversed(answers), key=lambda answer: counts[str(answer)])


def _is_no_page(answer: PageAnswer) -> bool:
    return answer.fails or answer.status == 404


def _looks_the_same(old: SeenPage, new: SeenPage) -> bool:
    def looks(page: SeenPage) -> object:
        return {(str(answer), answer.body) for answer in page.answers}, page.pictures

    return looks(old) == looks(new)


def difference(name: str, old: SeenPage, new: SeenPage) -> PageChange | None:
    """What changed, leaving looks aside. `old` holds both visits to the old version."""
    before, after, redact = _usual(old.answers), _usual(new.answers), Redactor()
    errors = [error for error in new.errors if error not in old.errors]
    # A page that is drawn by its scripts answers 200 even when they crash.
    went_blank = bool(errors and old.taken and new.taken) and new.taken[0].blank and not any(p.blank for p in old.taken)
    went_blank &= old.uses_other_hosts or not new.uses_other_hosts  # a new one's scripts cannot load here
    same_status = str(after) in map(str, old.answers)
    excerpt = "\n".join(f"! {shorten(redact(error), 120)}" for error in errors[:2])
    if before.status and after.status and not (before.fails and after.fails):
        texts = ([redact(answer.body) for answer in page.answers if answer.status] for page in (old, new))
        text = bodies.change_in(*texts) if same_status or not (before.html or after.html) else ""
        excerpt = excerpt or text
    if (same_status and not excerpt) or (before.fails and after.fails):
        return None
    return PageChange(
        page=name,
        before=redact(str(before)),
        after="blank" if went_blank and same_status else redact(str(after)),
        broken=(after.fails or went_blank) and not any(answer.fails for answer in old.answers),
        withdrawn=400 <= after.status < 500 and all(0 < answer.status < 400 for answer in old.answers),
        excerpt=excerpt,
    )


async def _picture(home: Home, name: str, old: SeenPage, new: SeenPage, known_change: bool) -> StoredFile | None:
    """None if it looks the same."""
    before, after = _usual(old.answers), _usual(new.answers)
    comparable = old.taken and new.taken
    if not comparable and (str(before) == str(after) or not new.taken):
        return None
    if comparable and new.taken[0].data in (each.data for each in old.taken):
        return None
    headings = [
        word if before.status == after.status else f"{word}: {answer.status or 'no answer'}"
        for word, answer in (("Before", before), ("After", after))
    ]
    job = {"old": [each.data for each in old.taken], "new": new.taken[0].data, "headings": headings}
    drawn = await own_programs.run(home, "compare_pictures", job | {"ignore_noise": not known_change})
    if not drawn:
        return None
    file_name = f"before-and-after{name.replace('/', '-').rstrip('-')}.png"
    return await asyncio.to_thread(FileStore(home).put, file_name, base64.b64decode(drawn), "image/png")


async def _change(home: Home, name: str, old: SeenPage, new: SeenPage) -> PageChange | None:
    if _usual(old.answers).fails and _usual(new.answers).fails:
        return None
    change = await asyncio.to_thread(difference, name, old, new)
    if picture := await _picture(home, name, old, new, known_change=bool(change)):
        change = change or PageChange(page=name, before=str(_usual(old.answers)), after=str(_usual(new.answers)))
        return replace(change, picture=picture, uses_other_hosts=new.uses_other_hosts)
    return change


def _not_compared(failure: NotServed) -> PageComparison:
    last_line = failure.output.strip().rpartition("\n")[2]
    said = shorten(Redactor()(error_in(failure.output) or last_line), 160)
    return PageComparison(not_compared=f"{failure}: {said}" if said else str(failure))


async def why_not_served(project_checks: ProjectChecks, commit: str) -> str:
    """Empty if the project's servers start, or it has none."""
    if not served_parts(project_checks.checks):
        return ""
    try:
        async with served(project_checks, await project_checks.setup(commit), commit, START_SECONDS, {}):
            return ""
    except NotServed as failure:
        return _not_compared(failure).not_compared
    except Problem as problem:
        return shorten(str(problem), 200)


async def compare(project_checks: ProjectChecks, claim: Claim, old_setup: Setup, new_setup: Setup) -> PageComparison:
    visitor = Visitor(project_checks)
    try:
        first = await visitor.visit(old_setup, claim.base)
    except NotServed as failure:
        return _not_compared(failure)
    except Problem as problem:  # this machine cannot share a loopback, which no other check needs
        return PageComparison(not_compared=shorten(str(problem), 200))
    try:
        return await _compare_with(visitor, first, project_checks, claim, old_setup, new_setup)
    except Problem as problem:  # ours, not the change's: a server that fails raises `NotServed`
        return PageComparison(not_compared=shorten(f"it was served, but the comparison then failed: {problem}", 200))


async def _compare_with(
    visitor: Visitor, first: PageVisit, project_checks: ProjectChecks, claim: Claim, old_setup: Setup, new_setup: Setup
) -> PageComparison:
    try:
        new = await visitor.visit(new_setup, claim.head, first)
    except NotServed as failure:
        new = PageVisit(dict.fromkeys(first.pages, SeenPage((PageAnswer(trouble=str(failure)),))), failure.output)
    old = dict(first.pages)
    if differing := [name for name in old if not _looks_the_same(old[name], new.pages[name])]:
        try:
            second = await visitor.visit(old_setup, claim.base, first, again=True)
        except NotServed as failure:
            return _not_compared(failure)
        old = {name: page + second.pages[name] for name, page in old.items()}
    pairs = {name: (old[name], new.pages[name]) for name in differing}
    if visitor.no_pictures:  # with those of only some visits, noise would pass for a change
        pairs = {name: (SeenPage(before.answers), SeenPage(after.answers)) for name, (before, after) in pairs.items()}
    changes = [await _change(project_checks.home, name, *pair) for name, pair in pairs.items()]
    changed = {change.page: change for change in changes if change}
    unanswered = [name for name in old if name not in changed and _is_no_page(_usual(old[name].answers))]
    fails = any(change.broken or change.withdrawn for change in changed.values())
    return PageComparison(
        same=len(old) - len(changed) - len(unanswered),
        changes=tuple(changed.values()),
        unanswered=tuple(unanswered),
        no_pictures=visitor.no_pictures,
        server_output=Redactor()(new.output)[-_OUTPUT_KEPT:] if fails else "",
    )
