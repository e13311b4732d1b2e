"""Which files declare dependencies, and which part of each does."""

import ast
import configparser
import json
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any

from supervisor.git.mirror import Mirror

_WHOLE = re.compile(
    r"(.*/)?(uv\.lock|uv\.toml|poetry\.lock|poetry\.toml|pdm\.lock|Pipfile(\.lock)?|pylock[^/]*\.toml"
    r"|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|pnpm-workspace\.yaml|\.pnpmfile\.cjs|yarn\.lock"
    r"|\.npmrc|\.yarnrc(\.yml)?|go\.(mod|sum|work|work\.sum)|Cargo\.lock)"
)
_REQUIREMENTS = re.compile(r"(.*/)?([^/]*(requirements|constraints)[^/]*|requirements/[^/]+)\.(txt|in|pip)")
_SAMPLES = re.compile(r"(.*/)?(node_modules|fixtures?|__fixtures__|testdata)/.*")
_PARTS = {
    "pyproject.toml": """build-system dependency-groups project/dependencies project/optional-dependencies tool/uv
        tool/poetry/dependencies tool/poetry/dev-dependencies tool/poetry/group tool/poetry/source tool/poetry/extras
        tool/pdm/dev-dependencies tool/setuptools/dynamic/dependencies tool/setuptools/dynamic/optional-dependencies""",
    "package.json": """dependencies devDependencies optionalDependencies peerDependencies overrides resolutions pnpm
        workspaces packageManager""",
    "Cargo.toml": """dependencies dev-dependencies build-dependencies target patch replace workspace/dependencies
        workspace/members""",
    "setup.cfg": "options/install_requires options/setup_requires options/tests_require options.extras_require",
}
_SETUP_ARGUMENTS = {"install_requires", "extras_require", "setup_requires", "tests_require", "dependency_links"}


def is_manifest(path: str) -> bool:
    named = PurePosixPath(path).name in (*_PARTS, "setup.py")
    return bool(named or _WHOLE.fullmatch(path) or _REQUIREMENTS.fullmatch(path)) and not _SAMPLES.fullmatch(path)


def parse(path: str, content: bytes) -> dict[str, Any]:
    """A JSON, TOML or INI file as a table. One that cannot be read holds its bytes under the empty key."""
    try:
        text = content.decode("utf-8-sig")
        if path.endswith((".cfg", ".ini")):
            parser = configparser.RawConfigParser(strict=False)
            parser.read_string(text)
            return {name: dict(parser[name]) for name in parser.sections()}
        return dict(json.loads(text or "{}") if path.endswith(".json") else tomllib.loads(text))
    except (ValueError, TypeError, RecursionError, configparser.Error):
        return {"": content}


def dig(table: object, route: str) -> Any:
    """The value at a route such as "tool/uv", or None."""
    for key in route.split("/"):
        table = table.get(key) if isinstance(table, Mapping) else None
    return table


def parts(path: str, content: bytes, routes: Iterable[str]) -> dict[str, Any]:
    table = parse(path, content)
    return {route: value for route in ("", *routes) if (value := dig(table, route))}


def _setup_py(content: bytes) -> object:
    """The requirement arguments, and the assignments that they name."""
    try:
        nodes = list(ast.walk(ast.parse(content)))
    except (SyntaxError, ValueError, RecursionError):
        return content
    values: list[ast.AST] = [node for node in nodes if isinstance(node, ast.keyword) and node.arg in _SETUP_ARGUMENTS]
    names = {node.id for value in values for node in ast.walk(value) if isinstance(node, ast.Name)} | _SETUP_ARGUMENTS
    statements = (node for node in nodes if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign))
    values += [node for node in statements if names & set(re.findall(r"\w+", ast.unparse(node).partition("=")[0]))]
    return [ast.dump(value) for value in values]


def _lock_without_own_version(path: str, content: bytes) -> object:
    """These lock files repeat the project's own version."""
    table = parse(path, content)
    table.pop("version", None)
    packages = table.get("package")
    for package in (dig(table, "packages/"), *(packages if isinstance(packages, list) else ())):
        if isinstance(package, dict):
            source = package.get("source")
            if not source or dig(source, "editable") or dig(source, "virtual"):
                package.pop("version", None)
    return table


def dependencies(path: str, content: bytes) -> object:
    """What a manifest says about dependencies, in a form to compare. None if nothing."""
    name = PurePosixPath(path).name
    if name in _PARTS:
        return parts(path, content, _PARTS[name].split()) or None
    if name == "setup.py":
        return _setup_py(content) or None
    if name in ("uv.lock", "Cargo.lock", "package-lock.json", "npm-shrinkwrap.json"):
        return _lock_without_own_version(path, content) or None
    if _REQUIREMENTS.fullmatch(path):
        return sorted(filter(None, (re.sub(rb"(^|\s)#.*", b"", line).strip() for line in content.splitlines()))) or None
    return content or None


async def changed_dependencies(mirror: Mirror, old: str, new: str) -> tuple[str, ...]:
    """The manifests whose dependencies differ. A new version number, script or tool setting does not count."""
    paths = [change.path for change in await mirror.changes(old, new) if is_manifest(change.path)]
    if not paths:
        return ()
    before, after = await mirror.read(old, paths), await mirror.read(new, paths)
    return tuple(
        path for path in paths if dependencies(path, before.get(path, b"")) != dependencies(path, after.get(path, b""))
    )
