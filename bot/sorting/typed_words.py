"""Commands whose argument must stay as it was typed: a path, an address, hours, or a project's name."""

import re
from dataclasses import dataclass

_CLOSER = r"(?:,? (?:please|pls|now|too|thanks))?[.!]?"
_FOLDER = r"(?:~|/(?:home|Users|srv|opt|mnt|work))/\S*?[\w/]"
_ADDRESS = (
    r"(?:https?|ssh|git)://\S+\.git|git@[\w.-]+:\S+?"
    r"|https://(?:github\.com|gitlab\.com|codeberg\.org|bitbucket\.org)/[\w.-]+/[\w.-]+?/?"
)
_A_PROJECT = r"(?:(?:the|my|this|a|new|another) )*(?:project|repo|repository)(?: at| in|:)?"
_ADD = re.compile(
    rf"(?:(?:(?:please|pls|also|and) )?add:? )?({_FOLDER}|{_ADDRESS}){_CLOSER}"
    rf"|(?:(?:please|pls|also|and) )?add {_A_PROJECT} ((?:~?/|https?://)\S*?[\w/]|{_ADDRESS}){_CLOSER}",
    re.IGNORECASE,
)
_CLOCK = r"(?:\d{1,2}(?:[:.]\d\d)? ?(?:[ap]m)?|midnight|noon)"
_DAY = r"(?:weekdays|weekends|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*)"
_ARM = re.compile(
    r"(?:(?:re-?)?arm(?: it)?|(?:run|work) (?:every night|nightly|nights)) (?:(?:for|from) )?"
    rf"({_CLOCK} ?(?:[-–]|to|until|till) ?{_CLOCK}(?:(?: on| and|[ ,-]) ?{_DAY}){{0,7}}){_CLOSER}",
    re.IGNORECASE,
)
_NAME = r"(?P<project>[\w.-]*\w)"
_NUMBER = r"(?:task )?#?(?P<number>\d{1,9})"
_ON_A_PROJECT = [
    (command, re.compile(f"(?:(?:please|pls|now|ok),? )?{phrase}{_CLOSER}", re.IGNORECASE))
    for command, phrase in (
        ("push", f"push {_NAME}"),
        ("setup", f"set ?up {_NAME}"),
        ("remove", f"(?:remove|forget) (?:the )?(?:project )?{_NAME}(?: project)?"),
        ("move", f"move {_NUMBER} to {_NAME}"),
        ("move", f"{_NUMBER} (?:is|was) (?:meant )?for {_NAME}"),
    )
]


@dataclass(frozen=True)
class ProjectCommand:
    command: str
    argument: str
    project: str


def command_as_typed(text: str) -> tuple[str, str] | None:
    """The command that this text is, whole, and its argument."""
    if found := _ADD.fullmatch(text):
        return "add", found[1] or found[2]
    return ("arm", found[1]) if (found := _ARM.fullmatch(text)) else None


def command_on_a_project(text: str) -> ProjectCommand | None:
    """It is one only if there is such a project: "push notifications" is work."""
    for command, pattern in _ON_A_PROJECT:
        if found := pattern.fullmatch(text):
            argument = " ".join(filter(None, (found.groupdict().get("number"), found["project"])))
            return ProjectCommand(command, argument, found["project"])
    return None
