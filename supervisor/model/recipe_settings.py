"""Lays what the owner set over the recipe that was found."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from supervisor.model.proof import COMMANDS, Checks, ProjectPart, RuntimeVersion, Service

RUNTIME_KEYS = ("python", "node")

AnyPart = TypeVar("AnyPart", bound=ProjectPart)


def _with(part: AnyPart, key: str, value: Any) -> AnyPart:
    if key == "env":  # "NAME=VALUE" sets one, and a bare name removes it
        pairs = [entry.partition("=") for entry in value]
        removed = {name for name, sign, _ in pairs if not sign}
        env = {**part.env, **{name: text for name, _, text in pairs}}
        return replace(part, env={name: text for name, text in env.items() if name not in removed})
    if key == "services":  # one that was found keeps its user, password and port
        chosen = ([each for each in part.services if each.kind == kind] or [Service(kind)] for kind in value)
        return replace(part, services=tuple(service for alike in chosen for service in alike))
    if key == "setup":
        part = replace(part, setup_cleared=not value)
    return replace(part, **{key: value}, guessed=tuple(kind for kind in part.guessed if kind != key))


def _with_version(part: AnyPart, name: str, version: str, is_first: bool) -> AnyPart:
    others = tuple(each for each in part.runtimes if each.name != name)
    return (
        replace(part, runtimes=(*others, RuntimeVersion(name, version)))
        if is_first or others != part.runtimes
        else part
    )


def _with_setting(checks: Checks, name: str, key: str, value: Any) -> Checks:
    others = checks.other_parts
    if key in RUNTIME_KEYS:  # the parts share one version of each runtime
        first = checks.parts[0]
        others = tuple(_with_version(part, key, value, part is first) for part in others)
        return replace(_with_version(checks, key, value, checks is first), other_parts=others)
    if name:
        return replace(
            checks, other_parts=tuple(_with(part, key, value) if part.name == name else part for part in others)
        )
    if key in ("env", "services"):
        others = tuple(_with(part, key, value) for part in others)
    elif key in (*COMMANDS, "serve"):  # a command for the whole project takes the place of each part's
        others = tuple(_with(part, key, "") for part in others)
    if key == "test" and not others:  # it may run any language, with any runner
        checks = replace(checks, languages=(), junit="")
    return replace(_with(checks, key, value), other_parts=others)


def with_settings(found: Checks, settings: Mapping[str, object]) -> Checks:
    """A key is such as "test", for the project, or "backend/test". The part "." is the root alone."""
    checks = found
    for path in sorted(settings, key=lambda path: ("/" in path, path == "junit")):
        name, _, key = path.rpartition("/")
        if name == "." and key not in RUNTIME_KEYS:
            checks = _with(checks, key, settings[path])
        else:
            checks = _with_setting(checks, name, key, settings[path])
    return checks
