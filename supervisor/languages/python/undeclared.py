"""Finds the well-known testing packages that a Python project's tests use and its manifests forgot."""

import re

_IN_CONFIGURATION = {
    "pytest-django": r"DJANGO_SETTINGS_MODULE|--(ds|reuse-db)\b",
    "pytest-cov": r"addopts[^#]*?--cov",
    "pytest-asyncio": r"asyncio_mode",
    "pytest-xdist": r"addopts[^#]*?(-n[ =]?(auto|\d)|--numprocesses)",
    "pytest-timeout": r"addopts[^#]*?--timeout",
}
_IMPORTED = "freezegun responses respx hypothesis faker parameterized webtest mock requests_mock time_machine pyfakefs"
_IN_TESTS = {
    "pytest-django": r"mark\.django_db",
    "pytest-asyncio": r"mark\.asyncio|import pytest_asyncio",
    "pytest-mock": r"def \w+\([^)]*\bmocker\b",
    "httpx": r"from (fastapi|starlette)\.testclient",
    "factory-boy": r"(?m)^import factory$",
} | {name.replace("_", "-"): rf"(?m)^(import|from) {name}\b" for name in _IMPORTED.split()}


def testing_packages(declared: str, configuration: str, tests: str, own_modules: set[str]) -> list[str]:
    """`declared` is the text of the manifests and lock files, and `configuration` that of pytest's."""
    used = [name for name, sign in _IN_CONFIGURATION.items() if re.search(sign, configuration)]
    used += [name for name, sign in _IN_TESTS.items() if re.search(sign, tests)]
    names = set(re.findall(r"[\w-]+", declared.lower().replace("_", "-")))
    own = {name.replace("_", "-") for name in own_modules} | ({"factory-boy"} if "factory" in own_modules else set())
    return [name for name in dict.fromkeys(used) if name not in names | own]
