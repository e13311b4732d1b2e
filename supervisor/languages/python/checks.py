"""Finds a Python project's linters, type checker and check for missing migrations."""

import re

from supervisor.languages.tables import ProjectFiles, dig

_ONE_HEAD = 'heads=$(alembic heads) && echo "$heads" && [ $(grep -c . <<<"$heads") -le 1 ]'
# Comparing the models with the migrations needs a database, and Alembic 1.9.
_NONE_MISSING = "if { alembic check -h && alembic upgrade head; } &>/dev/null; then alembic check; fi"


def further_checks(project: ProjectFiles, declared: str, manage: str) -> dict[str, str]:
    """`declared` is the text of its manifests. A tool counts if the project both installs and configures it."""
    tools = project.table("pyproject.toml").get("tool")
    shared = project.text("setup.cfg", "tox.ini")

    def uses(tool: str, *files: str) -> bool:
        configured = dig(tools, tool) is not None or project.has(*files) or f"[{tool}]" in shared
        return configured and bool(re.search(rf"""(?m)(^\s*|["']){tool}(?![\w.-])""", declared))

    found = {}
    if uses("ruff", "ruff.toml", ".ruff.toml"):
        found["lint"] = "ruff check ."
    elif uses("flake8", ".flake8"):
        found["lint"] = "flake8"
    if uses("mypy", "mypy.ini", ".mypy.ini"):
        found["typecheck"] = "mypy" if dig(tools, "mypy/files") or dig(tools, "mypy/packages") else "mypy ."
    if manage and any("/migrations/" in path for path in project.paths):
        found["migrations"] = f"{manage} makemigrations --check --dry-run"
    elif project.has("alembic.ini"):
        found["migrations"] = f"{_ONE_HEAD} && {_NONE_MISSING}"
    return found
