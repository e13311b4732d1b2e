"""Reads which events start a workflow. It knows only the plain ways to write them, and says so of any other."""

import re

_WORD = r"""["']?([a-z_-]+)["']?"""
_KEY = re.compile(rf"{_WORD} *:(?: +(.*))?")
_ITEM = re.compile(rf"- +{_WORD}")
_COMMENT = re.compile(r"(^|[ \t])#.*")
_SECTIONS = {"name", "run-name", "on", "env", "defaults", "permissions", "concurrency", "jobs"}


def triggers(workflow: str) -> set[str] | None:
    """None when in doubt."""
    lines = [_COMMENT.sub("", line).rstrip() for line in workflow.removeprefix("\ufeff").splitlines()]
    lines = [line for line in lines if line]
    section = _on_section(lines[1:] if lines[:1] == ["---"] else lines)
    if not section:
        return None
    value, *block = section
    return _inline(" ".join(section).strip()) if value or "".join(block).lstrip()[:1] == "[" else _block(block)


def _on_section(lines: list[str]) -> list[str] | None:
    """What follows `on:` on its line, then the lines under it."""
    sections: dict[str, list[str]] = {}
    current = None
    for line in lines:
        if line.startswith((" ", "- ")) and current is not None:
            current.append(line)
        elif (key := _KEY.fullmatch(line)) and key[1] in _SECTIONS - sections.keys():
            current = sections[key[1]] = [key[2] or ""]
        else:
            return None
    return sections.get("on")


def _inline(value: str) -> set[str] | None:
    items = value[1:-1].strip().removesuffix(",").split(",") if value[0] + value[-1] == "[]" else [value]
    return _names([re.fullmatch(_WORD, item.strip()) for item in items])


def _block(lines: list[str]) -> set[str] | None:
    depths = [len(line) - len(line.lstrip(" ")) for line in lines]
    outermost = [line[depth:] for line, depth in zip(lines, depths, strict=True) if depth == min(depths)]
    if lines and depths[0] != min(depths):
        return None
    if len(outermost) == len(lines) and (items := _names([_ITEM.fullmatch(line) for line in outermost])):
        return items
    # A list may sit at its key's own depth, as the times of a schedule often do.
    keys = outermost[:1] + [line for line in outermost[1:] if not line.startswith("- ")]
    return _names([_KEY.fullmatch(line) for line in keys])


def _names(matches: list[re.Match[str] | None]) -> set[str] | None:
    return {match[1] for match in matches if match} if matches and all(matches) else None
