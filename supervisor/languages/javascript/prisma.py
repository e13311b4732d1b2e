"""Reads which database a package's Prisma schema expects."""

import re

from supervisor.languages.tables import ProjectFiles

FILES = re.compile(r"([\w-]+/){0,3}schema\.prisma|prisma\.config\.[cm]?[jt]s")

_ADDRESSES = {
    "postgresql": "postgresql://postgres:postgres@127.0.0.1/postgres",
    "postgres": "postgresql://postgres:postgres@127.0.0.1/postgres",
    "mysql": "mysql://root:root@127.0.0.1/test",
    "sqlite": "file:./test.db",
}


def _text(project: ProjectFiles) -> str:
    return project.text(*filter(FILES.fullmatch, project.contents))


def provider(project: ProjectFiles) -> str:
    """Empty for one that we cannot supply."""
    return next((name for name in re.findall(r'provider *= *"(\w+)"', _text(project)) if name in _ADDRESSES), "")


def required_env(project: ProjectFiles) -> dict[str, str]:
    names = re.findall(
        r"""\b(?:url|directUrl) *[=:] *(?:env\(["']|process\.env\.|process\.env\[["'])(\w+)""", _text(project)
    )
    return dict.fromkeys(names, _ADDRESSES[provider(project)]) if provider(project) else {}


def migrate(project: ProjectFiles) -> str:
    has_migrations = any(path.endswith("/migration.sql") for path in project.paths)
    return "prisma migrate deploy" if has_migrations else "prisma db push"
