"""What an agent says when it finishes, and what a writer's words make of its attempt."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from guards.redact import Redactor
from supervisor.decide.ideas import key_words
from supervisor.model.attempt import Attempt
from supervisor.round.tool import LONGEST_PAGE, Page

DONE, CONTINUE, GAVE_UP, ANSWER = "done", "continue", "gave_up", "answer"
ACCEPT, REVISE = "accept", "revise"  # a reviewer's
LONGEST_NOTICE = 1000  # a card shows it whole

_LONGEST_TITLE = 200
_RETOLD = 0.4  # the share of an earlier summary's key words in one that covers it
_BULLET = re.compile(r"^[-*•]\s+")
_NOTHING = re.compile(r"(?i)(none|nothing|n/?a|no|-)?\.?")


def _as_list(value: object) -> object:
    return value.splitlines() if isinstance(value, str) else value


def _fits_a_card(items: list[str]) -> list[str]:
    lines = (_BULLET.sub("", " ".join(item.split())) for item in items)
    kept = [line for line in lines if not _NOTHING.fullmatch(line)]
    if len("\n".join(kept)) > LONGEST_NOTICE:
        raise ValueError(f"the owner reads it on a phone, so keep it within {LONGEST_NOTICE} characters in all")
    return kept


Names = Annotated[list[str], Field(max_length=200), BeforeValidator(_as_list)]
Notice = Annotated[list[str], BeforeValidator(_as_list), AfterValidator(_fits_a_card)]


class Finish(BaseModel):
    outcome: str
    summary: Page = Field(default="", description="For the owner and the next round: plain and short")


class ChangeFinish(Finish):
    """A writer's."""

    summary: Page = Field(
        default="",
        description="For the owner and the commit, plain and short: what the whole change does and why, not only "
        "your latest edits, and any assumption that you made",
    )
    title: Page = Field(default="", description="The commit's subject: the whole change, in under 70 characters")
    removed_tests: Names = Field(default=[], description="Tests removed or skipped on purpose")
    changed_tests: Names = Field(
        default=[],
        description="Existing tests whose expectations the task made you change: names or paths, snapshots included",
    )
    not_done: Notice = Field(default=[], description="Each part of the task that the change leaves undone")
    before_you_deploy: Notice = Field(
        default=[], description="Each thing that the owner must do or know first, such as a migration or a new setting"
    )


def _retells(later: str, earlier: str) -> bool:
    wanted = key_words(earlier)
    return len(wanted & key_words(later)) >= _RETOLD * len(wanted)


def _summarised(attempt: Attempt, title: str, summary: str) -> Attempt:
    """A summary that speaks only of the latest edit is added to the earlier one, and does not replace it."""
    if not summary or _retells(summary, attempt.summary):
        return replace(attempt, title=title or attempt.title, summary=summary or attempt.summary)
    added = "" if summary in attempt.summary else f"\n\nLater: {summary}"
    return replace(attempt, title=attempt.title or title, summary=f"{attempt.summary}{added}"[:LONGEST_PAGE])


def _together(earlier: Iterable[str], later: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for name in (*earlier, *later) if name.strip()))


def described(attempt: Attempt, finish: ChangeFinish, redact: Redactor) -> Attempt:
    """What an earlier `finish` said stands, unless this one says otherwise."""
    attempt = replace(
        attempt,
        declared=_together(attempt.declared, map(redact, finish.removed_tests)),
        changed_tests=_together(attempt.changed_tests, map(redact, finish.changed_tests)),
    )
    if finish.outcome not in (DONE, CONTINUE):
        return attempt
    if "not_done" in finish.model_fields_set:
        attempt = replace(attempt, not_done=tuple(map(redact, finish.not_done)))
    if "before_you_deploy" in finish.model_fields_set:
        attempt = replace(attempt, before_you_deploy=tuple(map(redact, finish.before_you_deploy)))
    return _summarised(attempt, " ".join(redact(finish.title).split())[:_LONGEST_TITLE], redact(finish.summary))


def with_notices(attempt: Attempt, summary: str) -> str:
    """They come first, since a long summary may be cut."""
    notices = {"Not done": attempt.not_done, "Before you deploy": attempt.before_you_deploy}
    lines = (f"{label}: {'; '.join(items)}" for label, items in notices.items() if items)
    return "\n\n".join((*lines, summary)).strip()
