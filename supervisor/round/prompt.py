"""What an agent is told. A tool is spoken of only by the extension that gives it."""

import math
from collections.abc import Iterator, Sequence

from guards.sandbox import WORKSPACE
from supervisor.git.mirror import Mirror
from supervisor.model.attempt import Attempt
from supervisor.model.proof import Checks
from supervisor.model.round import Interruption
from supervisor.model.task import Asking
from supervisor.proof.runner import check_name
from supervisor.recipe import commands, services
from supervisor.round.context import RoundContext
from supervisor.round.extension import Extension
from supervisor.round.finish import with_notices
from supervisor.round.order import OWNERS_NOTE, Assignment, Order

_COMMANDS = {
    "test": "tests run with",
    "e2e": "end-to-end tests run with",
    "prepare": "generated files are made, before each run of the checks, with",
    "lint": "lint check, which must not get worse, is",
    "typecheck": "type check, which must not get worse, is",
    "build": "build, which must not get worse, is",
    "migrations": "check for missing migrations is",
}
_WORKLOG_LENGTH = 24_000
_DIFF_LENGTH = 80_000

_INTERRUPTED = "the last round was interrupted. The worklog says how far it got"
# By the outcome of the round before.
_WHY: dict[str, str] = {
    OWNERS_NOTE: "the owner wrote a note or an answer, which is in the worklog",
    "fail": "the work so far did not pass the supervisor's check. What it found is below",
    "continue": "the last round left work to do. The worklog says what comes next",
    "cut_off": _INTERRUPTED,
    "revise": "a review asked for changes, which are in the worklog",
    "conflict": "the change no longer fits the branch that it is to land on. What the supervisor found is below",
    "published": "its pull request needs more work, which is in the worklog",
    Asking.COMMAND: "the owner has answered the request to run a blocked command",
    Asking.DEPENDENCY: "the owner has answered the request for new dependencies",
    **dict.fromkeys((Interruption.STOPPED, Interruption.LOST, Interruption.LANE_FAILED), _INTERRUPTED),
    **dict.fromkeys((Interruption.BROKEN, "gave_up"), "an earlier try failed, and the task was given another"),
}

_AT_NIGHT = "You are working unattended for Nightwarden, while the project's owner sleeps."
_AWAITED = "You are working for Nightwarden, and the project's owner is waiting for your result."
_CLONE = f"""\
The repository is at {WORKSPACE}, whatever other folder has been mentioned. It is a disposable clone in a sandbox with \
no network, and its dependencies are {{installed}}. A guard judges each tool call; if it blocks one, take the safer \
way that it names."""
_SAVED = "Your files are saved for you as one commit, so you need not commit."
_RETELL = "What you hand in replaces this, so your title and summary must cover the whole change, with these edits too."


def _sections(*sections: tuple[str, str]) -> str:
    return "\n\n".join(f"# {heading}\n{text}" for heading, text in sections if text)


def _setting(context: RoundContext) -> str:
    role = context.role
    if not role.hands or role.sets_up or context.local:
        return ""
    hour = _AWAITED if context.assignment.owner_waits else _AT_NIGHT
    clone = _CLONE.format(installed="installed" if role.installs else "not installed")
    return f"{hour} Nobody can reply during this round.\n\n{clone} {_SAVED if role.writes else ''}".strip()


async def system_prompt(context: RoundContext, extensions: Sequence[Extension]) -> str:
    role, assignment = context.role, context.assignment
    return _sections(
        ("The owner's rules", assignment.rules),
        ("The owner's feedback on earlier work here", "\n".join(f"- {lesson}" for lesson in assignment.lessons)),
        ("Where you are", _setting(context)),
        ("Your role", role.prompt),
        *[section for each in extensions for section in await each.system_sections()],
    )


async def diff_to_review(mirror: Mirror, attempt: Attempt) -> str:
    text = await mirror.masked_diff(attempt.base, attempt.head) if attempt.changed else ""
    return text if len(text) <= _DIFF_LENGTH else f"{text[:_DIFF_LENGTH]}\n(The rest is left out.)"


def _recent(entries: Sequence[str]) -> str:
    text = "\n".join(f"- {entry}" for entry in entries)
    return text if len(text) <= _WORKLOG_LENGTH else f"(earlier entries left out)\n…{text[-_WORKLOG_LENGTH:]}"


def _how_it_runs(checks: Checks, unusable: Sequence[str]) -> Iterator[str]:
    if not any(part.test for part in checks.parts):
        yield "The project has no test command."
    for part in checks.parts:
        start = "".join(f"{line} && " for line in commands.entering(checks, part))
        for kind, wording in _COMMANDS.items():
            if (line := getattr(part, kind)) and check_name(part, kind) not in unusable:
                yield f"{f'In {part.name}, t' if part.name else 'T'}he {wording}: {start}{line}"
    for service in checks.all_services:
        if service.kind in services.KINDS:
            yield f"{services.title(service)} is running at {services.url(service)}"


def _why(attempt: Attempt, assignment: Assignment) -> str:
    if assignment.follows == "fail" and attempt.unfinished:
        return f"{_INTERRUPTED}, and its work is not yet proven"
    first = "the task is new" if assignment.number == 1 else "yours is the task's next step"
    return _WHY.get(assignment.follows, first)


def _facts(order: Order, assignment: Assignment) -> Iterator[str]:
    attempt, role = order.attempt, assignment.role
    of_task = f" of task #{order.task_id}" if order.task_id >= 0 else ""  # an aside has no number
    yield f"Today is {assignment.date}. This is round {assignment.number}{of_task}."
    yield f"It runs because {_why(attempt, assignment)}."
    money = "" if assignment.dollars is None else f" and ${assignment.dollars:.2f}"
    yield f"You have {math.ceil(assignment.seconds / 60)} minutes{money} left."
    if not role.sets_up:
        yield from _how_it_runs(order.checks, assignment.unusable)
    if assignment.failing and role.hands:
        yield f"These tests failed before any change: {', '.join(assignment.failing)}"
    if order.checks.protected:
        yield f"The owner protects these paths, which must not change: {', '.join(order.checks.protected)}"
    if role.writes:
        yield f"Keep the change within {role.max_files} files and {role.max_lines} lines."
    if attempt.changed and role.hands:
        yield f"The work so far is in the tree; see it with: git diff {attempt.base[:12]}"
    yield from (f"The owner has allowed this exact command for this round: {command}" for command in attempt.allowed)


def _described_so_far(attempt: Attempt) -> str:
    said = f"{attempt.title}\n\n{with_notices(attempt, attempt.summary)}".strip()
    return said and f"{said}\n\n{_RETELL}"


async def first_message(context: RoundContext, extensions: Sequence[Extension]) -> str:
    order, assignment, role = context.order, context.assignment, context.role
    attempt = order.attempt
    return _sections(
        ("Task", order.goal.text),
        ("This round", "\n".join(_facts(order, assignment))),
        ("Earlier ideas", "\n".join(attempt.earlier_ideas) if role.drafts else ""),
        ("The plan", attempt.plan),
        ("The idea", attempt.idea),
        ("The diagnosis", attempt.diagnosis),
        ("The change", await diff_to_review(context.mirror, attempt) if role.reviews else ""),
        ("The work so far", _described_so_far(context.attempt) if role.writes and not context.local else ""),
        ("Worklog", _recent(assignment.worklog)),
        *[section for each in extensions for section in await each.message_sections()],
        ("What the supervisor found", attempt.feedback),
    )
