"""Reads GitHub Actions workflows as facts: variables, services, versions and plain commands. None is ever run."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from guards.sandbox import WORKSPACE
from supervisor.languages.tables import ProjectFiles, dig
from supervisor.model.proof import Service
from supervisor.recipe import containers
from supervisor.recipe.variables import DUMMY, as_table, texts

WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml")
FILES = re.compile(rf"{WORKFLOW.pattern}|\.github/.*/action\.ya?ml|(.*/)?[\w-]*test[\w-]*\.sh")

_EXPRESSION = re.compile(r"\$\{\{\s*(.*?)\s*\}\}", re.DOTALL)
_OPENS = re.compile(r"(if|for|while|until|case)\b|.*\{$")
_CLOSES = re.compile(r"(.*[; ])?(fi|done|esac)$|\}$")
_ASSIGNMENT = re.compile(r"""(\w+)=("[^"]*"|'[^']*'|\S*)\s*""")
_FOR_LATER_STEPS = re.compile(r"""echo ["']?(\w+)=([^"']*)["']? *>> *"?\$\{?GITHUB_ENV""")
_INSIDE_ENVIRONMENT = re.compile(r"^(uv|poetry|pdm|pipenv) run( --(frozen|locked|no-sync))* (?!-)")
_DEEPEST_SCRIPT = 3
_NAMES_A_KEY = re.compile(r"(?!.*CACHE)\w*(SECRET|_KEY)\w*")
_MADE_UP_KEY = "ab" * 32  # where CI makes a random one; long and hexadecimal, as some insist


@dataclass(frozen=True)
class CiStep:
    """One plain command."""

    line: str
    folder: str = ""  # a pattern, since a matrix may choose it
    env: Mapping[str, str] = field(default_factory=dict)
    conditional: bool = False


@dataclass(frozen=True)
class CiJob:
    path: str
    name: str
    steps: tuple[CiStep, ...]
    services: Mapping[str, Service]  # by host name
    inputs: Mapping[str, str]  # of its actions, such as "python-version"; a matrix gives "3.12 || 3.13"


@dataclass(frozen=True)
class _Context:
    """What an expression may stand for. A matrix gives several values."""

    values: Mapping[str, list[str]]

    def _lookup(self, expression: str) -> list[str]:
        for *conditions, alternative in ([*map(str.strip, each.split("&&"))] for each in expression.split("||")):
            if not all(map(self._holds, conditions)):
                continue
            if literal := re.fullmatch(r"'(.*)'|job\.services\..*ports\['?(\d+)'?\]", alternative):
                return [literal[1] or literal[2] or ""]
            if values := self.values.get(alternative):
                return values
        return [DUMMY] if re.search(r"(?i)\b(secrets\.|github\.token)", expression) else []

    def _holds(self, condition: str) -> bool:
        """For the first row of a matrix."""
        found = re.fullmatch(r"([\w.-]+) *([=!])= *'(.*)'", condition)
        return bool(found and (self.values.get(found[1], [])[:1] == [found[3]]) == (found[2] == "="))

    def rules_out(self, condition: str) -> bool:
        """Whether a step is only for other rows of the matrix than the first. Any row's system may be ours."""
        found = re.search(r"matrix\.(?!os|platform)[\w-]+ *[=!]= *'[^']*'", condition)
        return bool(found and "||" not in condition and not self._holds(found[0]))

    def fill(self, text: str) -> str:
        """An unknown expression stays as it is."""
        return _EXPRESSION.sub(lambda found: next(iter(self._lookup(found[1])), found[0]), text)

    def choices(self, text: str) -> list[str]:
        whole = _EXPRESSION.fullmatch(text)
        return self._lookup(whole[1]) if whole else [self.fill(text)]

    def env(self, table: object) -> dict[str, str]:
        filled = {name: self.fill(value) for name, value in texts(table).items()}
        return {name: value for name, value in filled.items() if "${{" not in value}

    def knowing(self, prefix: str, values: Mapping[str, list[str]]) -> "_Context":
        return _Context({**self.values, **{f"{prefix}.{name}": each for name, each in values.items()}})


def _matrix(job: object) -> dict[str, list[str]]:
    table = as_table(dig(job, "strategy/matrix"))
    values = {name: [v for v in each if isinstance(v, str)] for name, each in table.items() if isinstance(each, list)}
    for row in table["include"] if isinstance(table.get("include"), list) else ():
        for name, value in texts(row).items():
            values.setdefault(name, []).append(value)
    return values


def _plain_lines(script: str) -> Iterator[str]:
    """The commands that always run: none inside a condition, a loop, a function or a here-document."""
    depth = 0
    for line in map(str.strip, re.sub(r"\s*\\\n\s*", " ", script).splitlines()):
        if "<<" in line:
            return
        depth += bool(_OPENS.match(line))
        if not depth and line and not line.startswith("#"):
            yield from map(str.strip, re.sub(r"\s+#[^'\"]*$", "", line).split("&&"))
        depth -= bool(depth and _CLOSES.match(line))


def _assignments(line: str) -> tuple[dict[str, str], str]:
    """The variables at the start of a line, and the rest of it."""
    env = {}
    while found := _ASSIGNMENT.match(line):
        env[found[1]], line = found[2].strip("\"'"), line[found.end() :]
    return {name: value for name, value in env.items() if not re.search("[$`]", value)}, line


def _with_known_folders(line: str, folder: str) -> str:
    """As in `export PYTHONPATH=$PYTHONPATH:$(pwd)/src`."""
    line = re.sub(r"\$\{?PYTHONPATH\}?:|:\$\{?PYTHONPATH\b\}?", "", line)
    line = re.sub(r"\$GITHUB_WORKSPACE\b|\$\{GITHUB_WORKSPACE\}", WORKSPACE, line)
    here = posixpath.join(WORKSPACE, folder).rstrip("/")
    return re.sub(r"\$PWD\b|\$\{PWD\}|\$\(pwd\)|`pwd`", here, line) if re.fullmatch(r"[\w./-]*", folder) else line


def _folder(outer: str, inner: str) -> str:
    folder = posixpath.normpath(posixpath.join(outer, inner)).removeprefix(WORKSPACE).lstrip("/")
    return "" if folder == "." else folder


def _steps(project: ProjectFiles, whole: CiStep, depth: int = 0) -> Iterator[CiStep]:
    """A step's script as plain commands. A test script of the repository's is followed."""
    folder, env = whole.folder, dict(whole.env)
    for line in _plain_lines(whole.line):
        own, line = _assignments(_with_known_folders(line, folder).removeprefix("export "))
        line = re.sub(r"^(?=\S+\.py\b)", "python ", _INSIDE_ENVIRONMENT.sub("", line))
        if not line:
            env |= own
        elif line.startswith("cd "):
            folder = _folder(folder, line[3:].strip("\"' "))
        else:
            step = replace(whole, line=line, folder=folder, env=env | own)
            named = re.match(r"(?:(?:ba)?sh )?(\S+\.sh)\b", line)
            script = project.text(_folder(folder, named[1])) if named and depth < _DEEPEST_SCRIPT else ""
            yield from _steps(project, replace(step, line=script), depth + 1) if script else [step]


def _with_local_actions(project: ProjectFiles, steps: object, context: _Context) -> Iterator[tuple[Any, _Context]]:
    for step in map(as_table, steps if isinstance(steps, list) else ()):
        yield step, context
        if (uses := str(step.get("uses"))).startswith("./"):
            action = project.table(f"{_folder('', uses)}/action.yml") or project.table(
                f"{_folder('', uses)}/action.yaml"
            )
            given = {name: [str(dig(each, "default") or "")] for name, each in as_table(action.get("inputs")).items()}
            given |= {name: context.choices(value) for name, value in texts(step.get("with")).items()}
            inner = dig(action, "runs/steps")
            yield from (
                ((as_table(each), context.knowing("inputs", given)) for each in inner if isinstance(inner, list))
                if inner
                else ()
            )


def _job(project: ProjectFiles, path: str, workflow: object, name: str, job: Mapping[str, Any]) -> CiJob:
    context = _Context({"github.workspace": [WORKSPACE]}).knowing("matrix", _matrix(job))
    env = context.env(dig(workflow, "env")) | context.env(job.get("env"))
    context = context.knowing("env", {variable: [value] for variable, value in env.items()})
    usual_folder = dig(job, "defaults/run/working-directory") or dig(workflow, "defaults/run/working-directory") or ""
    steps: list[CiStep] = []
    inputs: dict[str, str] = {}
    started: list[Service | None] = []
    for step, known in _with_local_actions(project, job.get("steps"), context):
        inputs |= {key: " || ".join(known.choices(value)) for key, value in texts(step.get("with")).items()}
        folder = re.sub(r"\$\{\{\s*matrix\..*?\}\}", "*", str(step.get("working-directory") or usual_folder))
        script = known.fill(str(step.get("run") or ""))
        whole = CiStep(script, _folder("", known.fill(folder)), env | known.env(step.get("env")), "if" in step)
        plain = list(_steps(project, whole))
        steps += plain
        if not known.rules_out(str(step.get("if", ""))):
            started.append(containers.in_action(str(step.get("uses", "")), known.env(step.get("with"))))
            started += [containers.in_command(words(each.line)) for each in plain]
        exported = _FOR_LATER_STEPS.findall(_with_known_folders(script, whole.folder))
        env = env | {variable: _MADE_UP_KEY for variable, _ in exported if _NAMES_A_KEY.fullmatch(variable)}
        env |= {variable: value for variable, value in exported if "$" not in value}
    services = {each.kind: each for each in started if each} | {
        host: containers.service(
            context.fill(str(dig(each, "image") or "")), context.env(dig(each, "env")), dig(each, "ports")
        )
        for host, each in as_table(job.get("services")).items()
    }
    return CiJob(path, name, tuple(steps), {host: each for host, each in services.items() if each.kind}, inputs)


def jobs(project: ProjectFiles) -> Iterator[CiJob]:
    """Those that run on Linux."""
    for path in sorted(filter(WORKFLOW.fullmatch, project.contents)):
        workflow = project.table(path)
        for name, job in as_table(workflow.get("jobs")).items():
            if not re.match("windows|macos", str(dig(job, "runs-on"))):
                yield _job(project, path, workflow, name, as_table(job))


def words(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError:
        return []
