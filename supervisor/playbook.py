"""Reads the flows and roles that ship with the product."""

import re
import tomllib
from pathlib import Path
from typing import Any

from supervisor.decide.flow import Playbook, Role, build_flow, build_role
from supervisor.errors import Problem

_PACKAGE = Path(__file__).parent


def _read_role(path: Path) -> Role:
    found = re.fullmatch(r"\s*\+\+\+\s*\n(.*?)^\+\+\+[ \t]*$(.*)", path.read_text(encoding="utf-8-sig"), re.S | re.M)
    if not found:
        raise Problem(f"{path} must start with its settings, between two lines of +++.")
    return build_role(path.stem, tomllib.loads(found[1]), found[2].strip())


def _read_flow(name: str) -> dict[str, Any]:
    """A flow that `extends` another has its steps too."""
    data = tomllib.loads((_PACKAGE / "flows" / f"{name}.toml").read_text(encoding="utf-8"))
    base = _read_flow(data.pop("extends")) if "extends" in data else {"steps": {}}
    return {**base, **data, "steps": {**base["steps"], **data["steps"]}}


def load_playbook() -> Playbook:
    roles = {path.stem: _read_role(path) for path in (_PACKAGE / "roles").glob("*.md")}
    names = (path.stem for path in (_PACKAGE / "flows").glob("*.toml"))
    return Playbook({name: build_flow(name, _read_flow(name), roles) for name in names}, roles)
