"""Deno. Its source files are JavaScript's."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from xml.etree.ElementTree import Element

from supervisor.languages.indexes import Indexes
from supervisor.languages.language import Detected, Language, RuntimePins, SharedFile
from supervisor.languages.reports import (
    EVERYTHING,
    Case,
    Outcome,
    RunnerReport,
    case,
    in_repository,
    junit_result,
    parse_xml,
)
from supervisor.languages.tables import ProjectFiles, dig
from supervisor.languages.toolchain import BUILD_CACHE, Needs, Toolchain, ask_for_path, linked_program

_CONFIGS = ("deno.json", "deno.jsonc")
_CONFIG = SharedFile(
    dependencies="imports scopes importMap workspace links nodeModulesDir vendor lock",
    tests="test exclude compilerOptions",
    linters="lint fmt",
    tasks="tasks",
)
_TEST_FILE = re.compile(r"(^|[/._])test\.(m?[jt]s|[jt]sx)$|(^|/)__tests__/")
_UNCAUGHT = re.compile(r"(?ms)^(\S[^\n]*) \(uncaught error\)\n(error: .*?)^This error was not caught")
_NOT_LOADED = re.compile(r"(?m)^(TS\d+ \[ERROR\]|error: (?!No test modules found|Test failed))")


def _task_command(tasks: object, name: str) -> str:
    """`deno task` starts Deno by its own path and so passes our probe by. A task's command is therefore run itself."""
    task = dig(tasks, name)
    command = str(task if isinstance(task, str) else dig(task, "command") or "")
    if not re.search(r"\bdeno test\b", command):
        return f"deno task {name}"
    first = dig(task, "dependencies")
    steps = (
        [f"deno task {each}" for each in first if re.fullmatch(r"[\w:.-]+", str(each))]
        if isinstance(first, list)
        else []
    )
    return " && ".join((*steps, *(["shopt -s globstar"] if "**" in command else []), command))


def _detect(project: ProjectFiles) -> Detected | None:
    if not project.has(*_CONFIGS, "deno.lock"):
        return None
    tasks = next((project.table(name).get("tasks") for name in _CONFIGS if project.has(name)), None)
    has_task = bool(dig(tasks, "test"))
    script = str(dig(project.table("package.json"), "scripts/test") or "")
    has_tests = has_task or any(map(_TEST_FILE.search, project.paths))
    if not has_task and project.has("package.json") and (not has_tests or (script and "deno" not in script)):
        return None  # a Node package that is also published for Deno
    # `deno install` fetches only what is declared. Loading the tests also fetches what they import by address.
    return Detected(
        "deno install && { deno test --no-run || true; }",
        _task_command(tasks, "test") if has_task else "deno test -A" if has_tests else "",
        replaces="" if script and "deno" not in script else "javascript",
        lint="deno task lint" if dig(tasks, "lint") else "",
        typecheck="deno task check" if dig(tasks, "check") else "",
        runtimes={"deno": ">=2"},
        stands_alone=project.has("deno.lock"),
    )


async def _toolchain(needs: Needs) -> Toolchain:
    wanted = needs.names("deno") or re.search(r"\bdeno\b", needs.setting("package.json", "scripts"))
    where = ("deno", "eval", "--no-config", "--no-lock", "console.log(Deno.execPath())")
    if not (wanted or "deno" in needs.runtimes) or not (
        deno := needs.chosen.get("deno")
        or await ask_for_path(*where, DENO_NO_UPDATE_CHECK="1", DENO_NO_PACKAGE_JSON="1")
    ):
        return Toolchain()
    # Deno keeps its downloads and its compiled files in one folder, which must stay writable.
    env = {"DENO_DIR": f"{BUILD_CACHE}/deno", "DENO_NO_UPDATE_CHECK": "1", "DENO_NO_PROMPT": "1"}
    return replace(linked_program(deno, "deno"), env=env)


def _read_indexes(indexes: Indexes, env: Mapping[str, str]) -> None:
    indexes.add("JSR_URL", env.get("JSR_URL", ""))
    if registry := indexes.env.get("npm_config_registry"):
        indexes.env["NPM_CONFIG_REGISTRY"] = registry


def _cases(root: Element, folder: str) -> Iterator[Case]:
    """A step of `describe` is reported under the library that made it, so it takes the file of its outermost test."""
    reported = [(each.get("classname", ""), each.get("name", ""), each) for each in root.iter("testcase")]
    local = {name: place for place, name, _ in reported if place.startswith(".")}
    for place, name, testcase in reported:
        place = place if place.startswith(".") else local.get(name.partition(" > ")[0], place)
        file = in_repository(posixpath.join(folder, place)) if place.startswith(".") else place
        yield case(file, f"{file} > {name}", *junit_result(testcase))


def _read_report(text: str, report: RunnerReport) -> None:
    """The folder that Deno ran in, what it printed, a NUL, and its JUnit report."""
    folder, _, rest = text.partition("\n")
    console, _, junit = rest.rpartition("\0")
    report.started += 1
    if (root := parse_xml(junit)) is not None:
        report.cases += _cases(root, folder)
        for place, error in _UNCAUGHT.findall(console):
            file = in_repository(posixpath.join(folder, place))
            report.cases.append(case(file, file, Outcome.BROKEN, error))
    elif error := _NOT_LOADED.search(console):  # one type error or missing module stops every test
        report.cases.append(case(EVERYTHING, "deno check", Outcome.BROKEN, console[error.start() :]))
    elif "No test modules found" not in console:
        report.unfinished += 1


DENO = Language(
    "deno",
    {},
    runs="javascript",
    package_files=_CONFIGS,
    manifests=r"(^|/)(deno\.lock|import_map\.json)$",
    shared_files=dict.fromkeys(_CONFIGS, _CONFIG),
    detect=_detect,
    runtimes=(RuntimePins("deno", (".dvmrc",), digits=1, newer_will_do=True),),
    test_steps=r"^deno (task )?test\b",
    preparing_programs=r"^deno ",
    toolchain=_toolchain,
    toolchain_files=("package.json",),
    programs=("deno",),
    index_readers={"Deno": _read_indexes},
    certificate_variables=("DENO_CERT",),
    runner_commands=r"\bdeno test\b",
    report_readers={"deno": _read_report},
    sees_runner=r"\bDeno\.test\b",
    stops_tests=r"^Deno \. (test \. only|exit) \(",
)
