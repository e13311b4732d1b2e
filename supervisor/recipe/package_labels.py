"""Tells a release's edits to package.json from those that change what gets installed."""

import json
import re
from collections.abc import Mapping

FILES = ("package.json", "package-lock.json", "npm-shrinkwrap.json")

_LABELS = ("version", "description", "keywords", "author", "contributors", "license", "homepage", "repository", "bugs")
_INSTALL = r"(as-of \S+ )?(npm (ci|install)|pnpm install|yarn( install)?)( --[\w=-]+)*"
_PLAIN_INSTALL = re.compile(rf"{_INSTALL}|\{{ {_INSTALL} \|\| {_INSTALL}; \}}")
_INSTALL_HOOK = re.compile(r"(pre|post)?(install|prepare)|prepublish|dependencies")


def unlabelled(command: str, contents: Mapping[str, bytes]) -> dict[str, str]:
    """Each of `FILES` without the package's own version and description.

    Empty if set-up may run the project's own code, which could copy the version into what it generates.
    """
    try:
        tables = {path: json.loads(content) for path, content in contents.items()}
        package = tables["package.json"]
        hooks = any(map(_INSTALL_HOOK.fullmatch, package.get("scripts", ())))
        if hooks or "workspaces" in package or not _PLAIN_INSTALL.fullmatch(command.strip()):
            return {}
        for table in tables.values():
            for label in _LABELS:
                table.pop(label, None)
                table.get("packages", {}).get("", {}).pop(label, None)  # a lock file's copy
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return {}
    return {path: json.dumps(table) for path, table in tables.items()}
