"""Reads what a Python application's settings insist on: variables with no default, and a database server."""

import ast
import contextlib
import re
from collections.abc import Iterator
from urllib.parse import quote

from supervisor.languages.tables import ProjectFiles

FILES = re.compile(r"(?!tests?/|docs?/)([\w-]+/){0,3}(settings|config|settings/(base|common|defaults?|__init__))\.py")

_NAMED = r"""["']([A-Z][A-Z0-9_]+)["']"""
_INSISTS = re.compile(
    rf"(?m)^(?:\w|[ \t]+[\"']).*?(?:environ\[{_NAMED}\](?! *=)|\b(?:env(?:\.\w+)?|config)\({_NAMED}\))"
)
_ASKS_FOR_A_KEY = re.compile(rf"(?m)^\s*SECRET_KEY *= *[\w.]*(?:getenv|environ\.get)\({_NAMED}\) *$")
_BY_NAME = {
    r"DEBUG|^(USE|ENABLE|IS)_|_(TLS|SSL|ENABLED)$": "0",
    r"PORT$|_(MINUTES|SECONDS|HOURS|DAYS|SIZE|TIMEOUT)$": "1025",
    r"HOSTS?$": "localhost",
    r"ALGORITHM$": "HS256",
    r"REDIS.*UR[LI]$": "redis://127.0.0.1:6379/0",
    r"UR[LI]$|ORIGINS?$": "http://localhost",
    r"SECRET": "dummy" * 10,  # some insist on a length
}
_BY_TYPE = {"bool": "0", "int": "1025"}
_OWN_ENV_FILE = re.compile(r"(?!.*(example|sample|template))(.*/)?([^/]+\.env|\.env\.test\w*)")
_SERVER_DEFAULTS = {"USER": "postgres", "PASSWORD": "postgres", "HOST": "127.0.0.1", "PORT": "", "NAME": "postgres"}


def text(project: ProjectFiles) -> str:
    return project.text(*filter(FILES.fullmatch, project.contents))


def _nodes(project: ProjectFiles) -> Iterator[ast.AST]:
    for path in filter(FILES.fullmatch, project.contents):
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):
            yield from ast.walk(ast.parse(project.contents[path]))


def _fields_without_default(project: ProjectFiles) -> Iterator[tuple[str, str]]:
    """Of pydantic's BaseSettings, with their types."""
    settings = text(project)
    # A variable would override what the project's own file gives.
    is_given = "env_file" in settings and any(map(_OWN_ENV_FILE.fullmatch, project.paths))
    for node in () if is_given or "env_prefix" in settings else _nodes(project):
        if isinstance(node, ast.ClassDef) and any("BaseSettings" in ast.unparse(base) for base in node.bases):
            fields = (each for each in node.body if isinstance(each, ast.AnnAssign) and not each.value)
            plain = (
                each for each in fields if re.search(r"^(str|int|bool|\w+(Str|Dsn|Url))$", ast.unparse(each.annotation))
            )
            yield from ((ast.unparse(each.target).upper(), ast.unparse(each.annotation)) for each in plain)


def _value(name: str, declared: str) -> str:
    if re.search(r"(DATABASE|DB)_(UR[LI]|DSN)$", name):
        if not re.search("psycopg|asyncpg", declared):
            return "sqlite:////tmp/test.db"
        driver = "+asyncpg" if "asyncpg" in declared and re.search("(?i)sqlalchemy|sqlmodel", declared) else ""
        return f"postgresql{driver}://postgres:postgres@127.0.0.1/postgres"
    return next((value for pattern, value in _BY_NAME.items() if re.search(pattern, name)), "dummy")


def _django_server(project: ProjectFiles) -> dict[str, list[str]]:
    """The texts in each entry of DATABASES, if it can only be PostgreSQL."""
    for node in _nodes(project) if not re.search(r"(?m)^[^#\n]*sqlite", text(project)) else ():
        if isinstance(node, ast.Dict):
            entries = {
                str(key.value): [str(each.value) for each in ast.walk(value) if isinstance(each, ast.Constant)]
                for key, value in zip(node.keys, node.values, strict=True)
                if isinstance(key, ast.Constant)
            }
            if any("backends.postgresql" in each for each in entries.get("ENGINE", ())):
                return entries
    return {}


def _is_variable(text: str) -> bool:
    return bool(re.fullmatch(r"[A-Z]+_[A-Z0-9_]+|PG[A-Z]+", text))


def required_env(project: ProjectFiles, declared: str) -> dict[str, str]:
    """`declared` is the text of the project's manifests."""
    settings = text(project)
    names = [*map("".join, _INSISTS.findall(settings)), *_ASKS_FOR_A_KEY.findall(settings)]
    with_default = re.findall(r"(\w+) *= *\(\w+, ", settings)  # django-environ takes them all at the top
    types = dict(_fields_without_default(project))
    names = [name for name in (*names, *types) if name not in with_default]
    for_server = {
        texts[0]: _SERVER_DEFAULTS[key] or "5432"
        for key, texts in _django_server(project).items()
        if key in _SERVER_DEFAULTS and len(texts) == 1 and _is_variable(texts[0])
    }
    return {name: _BY_TYPE.get(types.get(name, "")) or _value(name, declared) for name in names} | for_server


def addresses(project: ProjectFiles) -> tuple[str, ...]:
    if not (entries := _django_server(project)):
        return ()
    given = {key: texts[-1] for key, texts in entries.items() if texts and texts[-1] and not _is_variable(texts[-1])}
    user, password, _, port, name = (quote(given.get(key, usual), safe="") for key, usual in _SERVER_DEFAULTS.items())
    return (f"postgresql://{user}:{password}@127.0.0.1:{port if port.isdigit() else 5432}/{name}",)
