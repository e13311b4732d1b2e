"""Turns a part's commands into scripts that start in its folder, with its variables.

A repository chooses those variables, so they are exported inside the sandbox and never reach bubblewrap itself.
"""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from supervisor.languages.language import Environment, Language
from supervisor.languages.registry import LANGUAGES
from supervisor.model.proof import Checks, ProjectPart


@dataclass(frozen=True)
class PartCommand:
    line: str
    part: ProjectPart = field(default_factory=ProjectPart)


def exports(env: Mapping[str, str]) -> list[str]:
    return [f"export {shlex.quote(f'{name}={value}')}" for name, value in env.items()]


def own_environment(checks: Checks, part: ProjectPart, language: Language) -> Environment | None:
    """The first part that installs packages of a language has the usual environment, and each later one its own.

    A part that installs nothing, such as a workspace's member, shares that of the nearest part around it.
    """
    installing = [each for each in checks.parts if each.setup and language.name in each.languages]
    owner = max((each for each in installing if each.holds(part.folder)), key=_depth, default=None)
    if language.own_environment and language.name in part.languages and owner and owner != installing[0]:
        return language.own_environment(re.sub(r"\W", "-", owner.folder), owner.setup)
    return None


def _own_environments(checks: Checks, part: ProjectPart) -> list[Environment]:
    return [found for language in LANGUAGES if (found := own_environment(checks, part, language))]


def _depth(part: ProjectPart) -> int:
    return len(part.folder)


def entering(checks: Checks, part: ProjectPart) -> list[str]:
    """The lines that go from the repository's root into a part."""
    change_folder = [f"cd {shlex.quote(f'./{part.folder}')}"] if part.folder else []
    return [*change_folder, *(each.activate for each in _own_environments(checks, part))]


def _allowing_colours(part: ProjectPart) -> list[str]:
    """A program that obeys NO_COLOR fails the tests of its colours, so it goes where no tool needs it."""
    plain = {language.name for language in LANGUAGES if language.is_plain_in_a_pipe}
    return ["unset NO_COLOR"] if part.languages and plain.issuperset(part.languages) else []


def script(checks: Checks, command: PartCommand) -> str:
    steps = (f"{line} || exit" for line in entering(checks, command.part))
    return "\n".join((*_allowing_colours(command.part), *exports(command.part.env), *steps, command.line))


def _copying_examples(parts: Iterable[ProjectPart]) -> list[str]:
    examples = dict.fromkeys(example for part in parts for example in part.examples)
    pairs = ((shlex.quote(f"./{each.source}"), shlex.quote(f"./{each.target}")) for each in examples)
    return [f"[ ! -e {source} ] || cp {source} {target}" for source, target in pairs]


def setup_script(checks: Checks, part: ProjectPart) -> str:
    creating = [each.create for each in _own_environments(checks, part) if part.setup]
    installing = [script(checks, PartCommand(part.setup, part))] if part.setup else []
    return "\n".join((*_copying_examples([part]), *creating, *installing))


def around(checks: Checks, part: ProjectPart) -> list[ProjectPart]:
    """The parts whose generated code and services it may need: itself, those that hold it, and its workspace."""
    workspaces = [each for each in checks.parts if each.setup and each.holds(part.folder)]

    def is_fellow_member(other: ProjectPart) -> bool:
        shares_install = not other.setup and any(each.holds(other.folder) for each in workspaces)
        return shares_install and not {*other.languages}.isdisjoint(part.languages)

    return [each for each in checks.parts if each.holds(part.folder) or is_fellow_member(each)]


def prepare_script(checks: Checks, parts: Iterable[ProjectPart]) -> str:
    """Empty if there is nothing to prepare."""
    parts = list(parts)
    scripts = (script(checks, PartCommand(part.prepare, part)) for part in parts if part.prepare)
    return "\n".join((*_copying_examples(parts), *(f"bash -ec {shlex.quote(each)} || exit" for each in scripts)))
