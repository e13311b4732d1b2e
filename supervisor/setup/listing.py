"""What is read of a project to find its commands."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from supervisor.setup.manifests import parse


@dataclass(frozen=True)
class Listing:
    paths: Collection[str]
    contents: Mapping[str, bytes]
    python_tests: list[str]  # a sample, nearest the root first

    def table(self, path: str) -> dict[str, Any]:
        return parse(path, self.contents.get(path, b""))

    def text(self, *paths: str) -> str:
        return b"\n".join(self.contents.get(path, b"") for path in paths).decode(errors="replace")
