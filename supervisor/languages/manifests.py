"""Which files declare dependencies or configure the checks, and which part of each does."""

import posixpath
import re
from collections.abc import Mapping
from functools import lru_cache

from supervisor.languages.registry import any_language, merged
from supervisor.languages.tables import dig, parse, parts

SHARED_FILES = merged(lambda language: language.shared_files)
TASK_TABLES = tuple(name for name, file in SHARED_FILES.items() if file.tasks)

_MANIFEST = any_language(lambda language: language.manifests)
_READERS = merged(lambda language: language.dependency_readers)
_SAMPLES = re.compile(r"(^|/)(node_modules|fixtures?|__fixtures__|testdata)/")


@lru_cache(maxsize=20_000)  # every step of a task asks it of every path
def is_manifest(path: str) -> bool:
    shared = SHARED_FILES.get(posixpath.basename(path))
    return bool((shared and shared.dependencies) or _MANIFEST.search(path)) and not _SAMPLES.search(path)


def dependencies(path: str, content: bytes) -> object:
    """What a manifest says about dependencies, in a form to compare. None if nothing."""
    if shared := SHARED_FILES.get(posixpath.basename(path)):
        return parts(path, content, shared.dependencies.split()) or None
    reader = next((reader for pattern, reader in _READERS.items() if re.search(pattern, path)), None)
    return (reader(path, content) if reader else content) or None


def command_words(text: str) -> set[str]:
    return {posixpath.normpath(word) for word in re.findall(r"[\w./:-]+", text)}


def used_tasks(name: str, content: bytes, commands: str) -> dict[str, str]:
    """The tasks in a file such as package.json that the commands reach, directly or through each other."""
    tasks = dig(parse(name, content), SHARED_FILES[name].tasks)
    used: dict[str, str] = {}
    while isinstance(tasks, dict):
        named = command_words(" ".join((commands, *used.values())))
        stems = tuple(word for word in named if word.endswith(":"))  # as in `run-s test:*`
        reached = {
            task: str(script)
            for task, script in tasks.items()
            if {task, task.removeprefix("pre"), task.removeprefix("post")} & named or task.startswith(stems)
        }
        if reached == used:
            break
        used = reached
    return used


def check_settings(name: str, content: bytes, commands: str, linted: bool) -> Mapping[str, object]:
    """The parts of a shared file that decide how the checks are run."""
    shared = SHARED_FILES[name]
    settings = parts(name, content, f"{shared.tests} {shared.linters if linted else ''}".split())
    return settings | (used_tasks(name, content, f"test {commands}") if shared.tasks else {})
