"""Go: modules, and `go test`."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Mapping

from guards.sandbox import WORKSPACE
from supervisor.languages.grammar import Grammar, Marking
from supervisor.languages.indexes import Indexes, config_folders, read_text
from supervisor.languages.language import Detected, Language
from supervisor.languages.reports import Outcome, RunnerReport, Test, case, json_lines
from supervisor.languages.tables import ProjectFiles
from supervisor.languages.toolchain import BUILD_CACHE, DEPENDENCIES, Needs, Toolchain, ask_for_path, narrowly

_MARKING = Marking(
    query="""
        (statement_list (_) @statement)
        (if_statement alternative: (_) @lone)
        (function_declaration result: (_)? @result body: (_) @body) @function
        (method_declaration result: (_)? @result body: (_) @body) @function
        (func_literal result: (_)? @result body: (_) @body) @function
        [(expression_case) (default_case) (type_case) (communication_case)] @clause
        (comment) @comment
        [(package_clause) (import_declaration) (type_declaration)] @inert
        [(comment) (package_clause)] @prologue
    """,
    opening='import (nightwardenSync "sync"; nightwardenSyscall "syscall")',
    closing="""
var ${mark}_seen nightwardenSync.Map

func $mark(name string) bool {
	if _, seen := ${mark}_seen.LoadOrStore(name, true); !seen {
		nightwardenSyscall.Symlink("ran", "$prefix"+name)
	}
	return true
}

var _ = $mark($loaded)
""",
    # A function that recovers from a panic returns zero values, whatever their types are.
    nothing="func() $result { defer func() { recover() }(); panic(0) }()",
)
_GRAMMAR = Grammar(
    "tree_sitter_go",
    functions="[(function_declaration name: (_) @name) (method_declaration name: (_) @name)] @function",
    other_declarations="""
        (type_spec name: (_) @name) @type
        (source_file (const_declaration (const_spec name: (identifier) @name) @constant))
        (source_file (var_declaration (var_spec name: (identifier) @name) @constant))
    """,
    directive="//go:build",
    marking=_MARKING,
)
_PLAIN = ("GOPRIVATE", "GONOSUMDB", "GONOPROXY", "GOSUMDB")


def _detect(project: ProjectFiles) -> Detected | None:
    # Compiling the tests once fills the build cache that every run starts from.
    setup = "go mod download && { go test -exec true ./... || true; }"
    if not project.has("go.mod"):
        return None
    oldest = re.search(r"(?m)^go (\d+\.\d+(\.\d+)?)", project.text("go.mod"))
    runtimes = {"go": f">={oldest[1]}" if oldest else ""}
    return Detected(setup, "go test ./...", lint="go vet ./...", runtimes=runtimes, stands_alone=True)


async def _toolchain(needs: Needs) -> Toolchain:
    if not needs.wants("go", "go", r"(^|/)go\.mod$|\.go$") or not (
        root := needs.chosen.get("go") or await ask_for_path("go", "env", "GOROOT")
    ):
        return Toolchain()
    env = {"PATH": f"{root}/bin", "GOROOT": str(root), "GOPATH": f"{DEPENDENCIES}/go", "GOFLAGS": "-modcacherw"}
    mounts = narrowly(root, "bin", "pkg", "src", "lib", "misc", "go.env", "VERSION")
    programs = [path for name in ("go", "gofmt") if (path := root / "bin" / name).exists()]
    # Some packagers keep the programs elsewhere, and leave only links here.
    mounts += tuple(mount for path in programs for mount in narrowly(path.resolve().parent, path.resolve().name))
    return Toolchain(mounts, {**env, "GOCACHE": f"{BUILD_CACHE}/go"}, (), tuple(programs))


def _read_indexes(indexes: Indexes, env: Mapping[str, str]) -> None:
    saved = dict(re.findall(r"(?m)^(GO\w+)=(.*)$", read_text(config_folders(env)[-1] / "go/env")))
    settings = {**saved, **env}
    indexes.env |= {name: settings[name] for name in _PLAIN if name in settings}
    if settings.get("GOPROXY"):
        places = re.sub(r"[^,|]+", lambda place: indexes.admit(place[0]), settings["GOPROXY"])
        # Go dials a loopback address itself, in the sandbox. With a final dot it asks the proxy.
        indexes.env["GOPROXY"] = re.sub(r"//(localhost|127(\.\d+){3})(?![\w.-])", r"\g<0>.", places)


def _read_report(text: str, report: RunnerReport) -> None:
    """`go test -json`, after one record for each package that names its folder and its canary."""
    folders: dict[str, str] = {}
    said: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    running: dict[tuple[str, str], None] = {}
    failed: set[str] = set()
    canaries: dict[str, str] = {}
    report.started += 1
    for record in json_lines(text):
        package, name, action = (
            record["Package"] or record["ImportPath"].split(" ")[0],
            record["Test"],
            record["Action"],
        )
        folder = folders.get(package, package)
        detail = "".join(said[package, name][:60]) if action == "fail" else ""
        if record["Dir"]:
            folders[package] = record["Dir"].removeprefix(WORKSPACE).lstrip("/") or "."
            canaries[package] = record["Canary"]
        elif action in ("output", "build-output"):
            said[package, name].append(record["Output"])
        elif action == "run":
            running[package, name] = None
            if canary := canaries.pop(package, ""):
                running[package, canary] = None
        elif name and action in ("pass", "fail", "skip"):
            running.pop((package, name), None)
            report.cases.append(case(folder, name if folder == "." else f"{folder}: {name}", action, detail))
            failed |= {package} if action == "fail" else set()
        elif action == "fail" and package not in failed:
            report.cases.append(case(folder, folder, Outcome.BROKEN, detail))
    report.unfinished += len({package for package, _ in running})


def _owns_test(test: Test, paths: Collection[str]) -> bool:
    """The runner names a package's folder. A test can only be in one of its _test.go files."""
    return any(path.endswith("_test.go") and (posixpath.dirname(path) or ".") == test.file for path in paths)


GO = Language(
    "go",
    {"go": _GRAMMAR},
    lint_config=r"(^|/)\.golangci\.\w+$",
    installed_paths=r"/pkg/mod/",
    package_files=("go.mod",),
    manifests=r"(^|/)go\.(mod|sum|work|work\.sum)$",
    detect=_detect,
    test_steps=r"^(go test|gotestsum)\b",
    preparing_programs=r"^go generate",
    toolchain=_toolchain,
    programs=("go",),
    registry_query=("go", "env", "GOPROXY"),
    index_readers={"Go": _read_indexes},
    offline_env={"GOPROXY": "off"},
    runner_commands=r"\bgo test\b",
    report_readers={"go": _read_report},
    owns_test=_owns_test,
    subtest_name=r"(?<=: )((?:Test|Example|Fuzz)\w*)/.*",
    failed_assertion=r"_test\.go:\d+: ",
    sees_runner=r'\btesting\.Testing\(|"test\.v"|--- PASS:',
    stops_tests=r"^\s*(runtime \. )?Goexit \(|\brecover \(|^//go:build|^func TestMain\b",
    run_commands="go run",
    linters="gofmt",
)
