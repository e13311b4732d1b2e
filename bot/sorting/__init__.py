"""Sorts a message that has no slash into a command, a remark, a question or a task. No model is asked.

What fits no rule is a task, since that loses no words and does nothing before a shift.
"""

import re
from dataclasses import dataclass, replace
from enum import StrEnum

from bot.sorting import phrases
from bot.sorting.clauses import CODE, Clause, clauses_of
from bot.sorting.command_words import command_in
from bot.sorting.typed_words import command_as_typed

_LONGEST_READ = 600  # characters; of a longer message, only the first and last lines are prose for certain
_MOST_LINES = 4
_LONGEST_COMMAND = 12  # words
_LONGEST_SMALL_TALK = 5
_LONGEST_CHAT = 12
_TAKE_A_REASON = ("stop", "snooze", "disarm", "reject", "cancel", "undo", "top")
_WITH_REASON = re.compile(
    r"(reject|redo|answer)\s+#?(\d{1,9})(?:\s*[:,.–—-]\s|\s+(?=because|but|with|it))\s*(\S.*)", re.I | re.S
)
_ABOUT_A_TASK = re.compile(
    r"(?:(?:for|on|re|in|approve|lgtm)\s+)?(?:#|task\s+#?)(\d{1,9})\b|approve\s+(\d{1,9})\b", re.I
)


class Intent(StrEnum):
    COMMAND = "command"
    REMARK = "remark"
    QUESTION = "question"
    TASK = "task"


@dataclass(frozen=True)
class Reading:
    intent: Intent
    command: str = ""
    argument: str = ""
    sure: bool = True  # False if it has words that no rule knows
    names: int | None = None  # the task whose number begins a task's words


_TASK, _QUESTION, _REMARK = Reading(Intent.TASK), Reading(Intent.QUESTION), Reading(Intent.REMARK)


def _as_command(words: str) -> Reading | None:
    found = command_in(words) if words.count(" ") < _LONGEST_COMMAND else None
    if found:
        return Reading(Intent.COMMAND, *found)
    # As dictated: "snooze for 3 days im going camping".
    first, *reason = phrases.REASON_RUNS_ON.split(words, maxsplit=1)
    command = _as_command(first) if reason else None
    return replace(command, sure=False) if command and command.argument and command.command in _TAKE_A_REASON else None


def _is_personal(words: str) -> bool:
    if not phrases.PERSONAL.search(words) or phrases.COMPLAINT.search(words) or phrases.SOFTWARE.search(words):
        return False
    return not (phrases.REQUEST.match(words) or phrases.ASKS.match(words) or phrases.RUNS_ON.search(words))


def _read_clause(clause: Clause, gives_reason: bool = False) -> Reading | None:
    """None for a plain statement. After "stop", "I need the laptop" is one."""
    core = clause.core
    if polite := phrases.POLITE.match(core):
        rest = core[polite.end() :]
        return _as_command(rest) or (_QUESTION if phrases.WANTS_ANSWER.match(rest) else _TASK)
    if command := _as_command(clause.words) or _as_command(core):
        return _QUESTION if clause.asks and command.command == "approve" else command
    if gives_reason and not clause.asks and phrases.REASON.match(core):
        return None
    if not clause.asks and _is_personal(core):
        return replace(_REMARK, sure=False)
    if phrases.WANTS_ANSWER.match(core) or phrases.ASKS.match(core):
        return _QUESTION
    complains = phrases.COMPLAINT.search(core)
    if phrases.SMALL_TALK.fullmatch(core) and not complains and (not clause.asks or phrases.GREETING.fullmatch(core)):
        return replace(_REMARK, sure=core.count(" ") < _LONGEST_SMALL_TALK)
    if clause.starts_sentence and phrases.ASKS_IF_FIRST.match(core):
        return _QUESTION
    if not clause.asks and (phrases.CHAT.match(clause.words) or phrases.CHAT.match(core)):
        if phrases.RUNS_ON.search(core):
            return _TASK
        return None if complains else replace(_REMARK, sure=False)
    if clause.asks and phrases.NOUN_FIRST.match(core):
        return _QUESTION
    if phrases.REQUEST.match(core):
        return _TASK
    return _QUESTION if clause.asks else None


def _prose(text: str) -> list[Clause]:
    """The middle of a long message is pasted output or detail, whose question marks and verbs mislead."""
    lines = re.sub(r"```.*?```", CODE, text, flags=re.DOTALL).strip().splitlines()
    if len(text) <= _LONGEST_READ and len(lines) <= _MOST_LINES:
        return clauses_of(text)
    if len(lines) == 1:
        return clauses_of(f"{lines[0][:_LONGEST_READ]}\n{CODE}")
    # A program's last line may ask too, as in "NameError: … Did you mean: 'total'?".
    last = "" if re.search(r"\w(?:Error|Exception)\b.*:|^\s|(?i:did you (?:mean|forget))", lines[-1]) else lines[-1]
    return clauses_of(f"{lines[0][:_LONGEST_READ]}\n{CODE}\n{last[-_LONGEST_READ:]}")


def _on_a_card(text: str, clauses: list[Clause], reading: Reading) -> Reading:
    """There, "yes" and "no" are answers, and "stop" means that task."""
    said = [clause.words for clause in clauses]
    if reading.command == "stop":
        return replace(reading, command="cancel")
    if reading.command in ("batch", "cards"):  # "one at a time" says how to do the work
        return _TASK
    if reading.intent is not Intent.REMARK:
        return reading
    if clauses and clauses[-1].core == "never mind":
        return Reading(Intent.COMMAND, "cancel")
    if any(map(phrases.REFUSES.fullmatch, said[:1])) or set(text) & set(phrases.REFUSING_EMOJI):
        return Reading(Intent.COMMAND, "reject")
    agrees = any(map(phrases.AGREES.match, said)) or set(text) & set(phrases.AGREEING_EMOJI)
    return Reading(Intent.COMMAND, "approve") if agrees else reading


def _read_whole(clauses: list[Clause]) -> Reading:
    opening = _read_clause(clauses[0]) if clauses else None
    gives_reason = bool(opening and opening.command in _TAKE_A_REASON)
    read = [(clause, _read_clause(clause, gives_reason)) for clause in clauses]
    readings = [reading for _, reading in read if reading]
    for decisive in (_TASK, _QUESTION):
        if decisive in readings:
            return decisive
    statements = " ".join(clause.words for clause, reading in read if not reading)
    is_trouble = bool(phrases.TROUBLE.search(statements)) and not phrases.OVER.search(statements)
    commands = [reading for reading in readings if reading.intent is Intent.COMMAND]
    if commands:
        # "looks good, merge 3" is about 3.
        command = next((each for each in commands if each.argument), commands[0])
        if not statements:
            return replace(command, sure=len(set(commands)) == 1)
        # A reason may follow "cancel 3" or "stop". But "help, the page is blank" and "lgtm but for the name" are work.
        if command.command in ("approve", "merge"):
            return _TASK if is_trouble or phrases.CONTRAST.search(statements) else replace(command, sure=False)
        takes_reason = command.command in _TAKE_A_REASON or (command.argument and command.command != "show")
        return replace(command, sure=False) if takes_reason else _TASK
    if not statements:
        return replace(_REMARK, sure=all(reading.sure for reading in readings))
    # "thanks, the footer overlaps" is work. Only talk that says more than a greeting excuses a statement.
    if clauses[-1].asks and phrases.TAG_QUESTION.fullmatch(clauses[-1].words) and not is_trouble:
        return _QUESTION
    chats = any(not reading.sure for reading in readings) and statements.count(" ") < _LONGEST_CHAT
    chats = chats and not phrases.SOFTWARE.search(statements)
    return (
        replace(_REMARK, sure=False) if chats and not is_trouble and not phrases.CONTRAST.search(statements) else _TASK
    )


def sort(text: str, *, on_card: bool = False) -> Reading:
    """`on_card` is for a reply to a message about a task."""
    text = text.strip()
    if found := _WITH_REASON.fullmatch(text):
        return Reading(Intent.COMMAND, found[1].lower(), f"{found[2]}: {found[3]}", sure=False)
    if typed := command_as_typed(text):
        return Reading(Intent.COMMAND, *typed)
    clauses = _prose(text)
    if not clauses and "?" in text:
        return Reading(Intent.COMMAND, "show" if on_card else "status")
    reading = _read_whole(clauses)
    if reading == _TASK and (found := _ABOUT_A_TASK.match(text)):
        return replace(reading, names=int(found[1] or found[2]))
    return _on_a_card(text, clauses, reading) if on_card else reading


def points_elsewhere(text: str) -> bool:
    """As "can you fix this" does."""
    if len(text) > _LONGEST_READ or "\n" in text:
        return False
    return text.endswith((":", "👇")) or any(phrases.POINTS.search(clause.words) for clause in clauses_of(text))
