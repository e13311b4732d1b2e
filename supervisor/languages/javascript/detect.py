"""Finds the commands of a JavaScript package, alone or in a workspace."""

import re
from collections.abc import Collection
from dataclasses import replace

from supervisor.languages.javascript import prisma, scripts
from supervisor.languages.javascript.scripts import launched
from supervisor.languages.javascript.scripts import script as script
from supervisor.languages.javascript.serving import serve_command
from supervisor.languages.language import CiCommands, Confidence, Detected
from supervisor.languages.tables import ProjectFiles, dig, parts

DEPENDENCY_KEYS = """dependencies devDependencies optionalDependencies peerDependencies overrides resolutions pnpm
    workspaces packageManager"""
LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
TEST_STEPS = (
    r"^((npm|pnpm|yarn|bun|(npx )?(turbo|nx)) (.* )?(test|coverage)|\w+ (.* )?(vitest|jest|mocha|ava))\b|^node .*--test"
)

_TEST_FILE = re.compile(r"(^|/)(test|__tests__)/.*\.[cm]?[jt]sx?$|[._-](test|spec)\.[cm]?[jt]sx?$")
_FOUND_BY_NODE = re.compile(r"(^|/)test/.*\.[cm]?js$|[._-]test\.[cm]?js$")
_RUNNER = re.compile(r"""vitest|jest|mocha|--test\b|"(ava|tap|jasmine|react-scripts)":""")
_NOT_TESTS = re.compile(r"\b(tsc|eslint|prettier|lint|format|build|production|mix)\b")
_GENERATES = re.compile(r"\b(generate|codegen|gen|build|compile|tsc|svelte-kit sync|nux[ti] prepare)\b")
_NEEDS_MORE = re.compile(r"install|husky|electron|gyp|rebuild|\bcd |[|;$(]")  # a network, or writable dependencies
_SCRIPTS = {
    "lint": ("lint:check", "lint-check", "lint:ci", "lint"),
    "typecheck": ("typecheck", "type-check", "check-types", "check:types", "types:check", "test:types", "tsc", "check"),
    "build": ("build",),
}
_UNIT_SCRIPTS = ("test:unit", "test-unit", "unit", "test:ci", "test:run")
_TEST_SCRIPT = re.compile(
    r"(?!.*(e2e|watch|debug|ui|update|browser|integration|storybook|live))(tests?|vitest|jest|mocha)\b.*"
)
_SAMPLED_TESTS = 10


def sample_of_tests(paths: Collection[str]) -> list[str]:
    return [*filter(_TEST_FILE.search, paths)][:_SAMPLED_TESTS]


def files_to_read(paths: Collection[str]) -> list[str]:
    return [*sample_of_tests(paths), *filter(prisma.FILES.fullmatch, paths)]


def _dependencies(project: ProjectFiles) -> set[str]:
    manifest = project.table("package.json")
    tables = (manifest.get(key) for key in ("dependencies", "devDependencies"))
    return {name for table in tables if isinstance(table, dict) for name in table}


def _depends_on(project: ProjectFiles, name: str) -> bool:
    return name in _dependencies(project)


def _members(project: ProjectFiles) -> object:
    listed = project.table("package.json").get("workspaces")
    return dig(listed, "packages") or listed or project.table("pnpm-workspace.yaml").get("packages")


def workspace_of(project: ProjectFiles) -> ProjectFiles | None:
    return next((outer for outer in project.above() if project.is_member(outer, _members(outer))), None)


def _oldest_major(accepted: object) -> int:
    return min(map(int, re.findall(r"(?<![\w.])v?(\d{1,3})", str(accepted or ""))), default=0)


def _oldest_for_dependencies(project: ProjectFiles) -> int:
    """The lock file says which Node each package needs."""
    root = workspace_of(project) or project
    if root.has("pnpm-lock.yaml"):
        entry = r"(?m)^  ['/]?(@?[^@\s]+)@.*\n    resolution: .*\n    engines: \{node: ([^,}]*)"
        needs = re.findall(entry, root.text("pnpm-lock.yaml"))
    else:
        locked = root.table("package-lock.json").get("packages")
        entries = locked.items() if isinstance(locked, dict) else ()
        needs = [(path.removeprefix("node_modules/"), dig(each, "engines/node")) for path, each in entries]
    direct = _dependencies(project)
    return max((_oldest_major(accepted) for name, accepted in needs if name in direct), default=0)


def _node_range(project: ProjectFiles) -> str:
    """What it depends on may need a newer Node than the package says. So does pnpm itself, from version 11."""
    manifest = project.table("package.json")
    accepted = str(dig(manifest, "engines/node") or dig(manifest, "volta/node") or "")
    pnpm = re.match(r"pnpm@(\d+)", str((workspace_of(project) or project).table("package.json").get("packageManager")))
    oldest, needed = _oldest_major(accepted), _oldest_for_dependencies(project)
    if pnpm and int(pnpm[1]) >= 11 and max(oldest, needed) < 22:
        return ">=22.13"
    return f">={needed}" if needed > max(oldest, 14) else accepted


def manager_of(project: ProjectFiles) -> str:
    root = workspace_of(project) or project
    named = str(root.table("package.json").get("packageManager")).partition("@")[0]
    locked = (manager for lock, manager in LOCKS.items() if root.has(lock))
    return named if named in LOCKS.values() else next(locked, "pnpm" if root.has("pnpm-workspace.yaml") else "npm")


def _install(project: ProjectFiles, manager: str) -> str:
    is_locked = any(project.has(lock) for lock, owner in LOCKS.items() if owner == manager)
    if manager == "pnpm":
        return "pnpm install" + (" --frozen-lockfile" if is_locked else "")
    if manager == "yarn":
        return "yarn install" + (" --frozen-lockfile" if "yarn lockfile v1" in project.text("yarn.lock") else "")
    needs = set(DEPENDENCY_KEYS.split()) - {"packageManager"}
    if not parts("package.json", project.contents.get("package.json", b""), needs):
        return ""
    if manager == "bun":
        return "bun install" + (" --frozen-lockfile" if is_locked else "")
    # Where no CI installs afresh, a lock file falls behind and peers come to conflict, with nobody noticing.
    return f"{{ {'npm ci' if is_locked else 'npm install'} || npm install --legacy-peer-deps; }}"


def _without_bailing(main: str, manager: str) -> str:
    """These stop at the first package that fails, which would hide the tests of the rest."""
    if re.fullmatch(r"turbo (run )?test[\w:]*", main):
        return f"{manager} run test{' --' if manager == 'npm' else ''} --continue"
    return (
        main.replace("pnpm ", "pnpm --no-bail ")
        if re.fullmatch(r"pnpm (-r|--recursive) (run )?test[\w:]*", main)
        else ""
    )


def _from_script(project: ProjectFiles, manager: str, name: str) -> str:
    found = scripts.pruned(project, manager, name)
    if found.is_whole or not found.commands:
        return f"{manager} test" if name == "test" and manager != "bun" else f"{manager} run {name}"
    return " && ".join(found.commands)


def _unit_script(project: ProjectFiles, manager: str) -> str | None:
    """Any other script's name must say that it tests, and not that it does more."""
    others = (name for name in scripts.names(project) if _TEST_SCRIPT.fullmatch(name))
    unusual = (name for name in others if scripts.pruned(project, manager, name).runs_unit_tests)
    return next((name for name in _UNIT_SCRIPTS if script(project, name)), None) or next(unusual, None)


def _is_unfit(project: ProjectFiles, line: str) -> bool:
    """A script that never ends, needs Docker, or names a configuration file that is gone."""
    settings = re.findall(r" (?:--config|-c)[ =](?:\./)?([\w/-][\w./-]*\.\w+)", line)
    return bool(re.search(r"\bdocker\b|--watch(All)?(?![=\w])", line)) or not all(map(project.has, settings))


def _test(project: ProjectFiles, manager: str) -> str:
    main, pruned = script(project, "test"), scripts.pruned(project, manager, "test")
    only_browser = scripts.IN_A_BROWSER.search(pruned.text) and not pruned.runs_unit_tests
    wants_another = not main or not pruned.commands or only_browser or _is_unfit(project, main)
    if wants_another and (unit := _unit_script(project, manager)):
        return _from_script(project, manager, unit)
    runner = next((name for name in ("vitest", "jest") if _depends_on(project, name)), None)
    # Playwright is the only runner of browser tests that reports each one.
    is_usable = "playwright" in pruned.text and not runner if only_browser else pruned.commands
    has_tests = any(map(_TEST_FILE.search, project.paths)) or _RUNNER.search(project.text("package.json"))
    if main and is_usable and (has_tests or not _NOT_TESTS.search(main)):
        return _without_bailing(main, manager) or _from_script(project, manager, "test")
    if _members(project) and not any(re.match(r"(vitest|jest)\.(config|workspace)", path) for path in project.paths):
        return ""  # each package has its own
    if runner:
        return launched(manager, runner)
    nested = tuple(path.removesuffix("package.json") for path in project.paths if path.endswith("/package.json"))
    is_found = any(_FOUND_BY_NODE.search(path) and not path.startswith(nested) for path in project.paths)
    return "node --test" if is_found and not only_browser else ""


def _further_checks(project: ProjectFiles, manager: str) -> dict[str, str]:
    found = {}
    for kind, names in _SCRIPTS.items():
        usable = (
            name for name in names if script(project, name) and not re.search(r"watch| -w\b", script(project, name))
        )
        if name := next((each for each in usable if each != "check" or "-check" in script(project, each)), None):
            found[kind] = f"{manager} run {name}"
    builds_types = re.search(r"\btsc\b", script(project, "build") + script(project, "lint"))
    if project.has("tsconfig.json") and _depends_on(project, "typescript") and not (builds_types or _members(project)):
        found.setdefault("typecheck", launched(manager, "tsc --noEmit"))
    if (linters := scripts.pruned(project, manager, "test").linters) and "lint" not in found:
        found["lint"] = " && ".join(linters)
    return found


def _generators(project: ProjectFiles, manager: str) -> list[str]:
    """What an install generates from the source would be stale after a change, so it is generated again."""
    steps = [step.strip() for name in ("postinstall", "prepare") for step in script(project, name).split("&&")]
    steps += ["prisma generate"] if _depends_on(project, "prisma") else []
    steps += ["svelte-kit sync"] if _depends_on(project, "@sveltejs/kit") else []
    wanted = dict.fromkeys(step for step in steps if _GENERATES.search(step) and not _NEEDS_MORE.search(step))
    return [launched(manager, step) for step in wanted]


def _downloads(project: ProjectFiles, manager: str, test: str) -> list[str]:
    """What tools would fetch when they first run, which is too late: only set-up has a network."""
    in_browser = test.endswith(" test") and "playwright" in scripts.pruned(project, manager, "test").text
    in_browser |= any(_depends_on(project, f"@vitest/browser{ending}") for ending in ("", "-playwright"))
    steps = ["playwright install chromium"] if in_browser else []
    steps += ["prisma generate"] if _depends_on(project, "prisma") else []
    return [f"{{ {launched(manager, step)} || true; }}" for step in steps]


def _env(project: ProjectFiles) -> dict[str, str]:
    """These packages download a desktop program as they install, past any proxy."""
    skips = {"electron": {"ELECTRON_SKIP_BINARY_DOWNLOAD": "1"}, "cypress": {"CYPRESS_INSTALL_BINARY": "0"}}
    skips |= {"puppeteer": {"PUPPETEER_SKIP_DOWNLOAD": "1"}, "chromedriver": {"CHROMEDRIVER_SKIP_DOWNLOAD": "true"}}
    tests = project.text(*sample_of_tests(project.paths)) + script(project, "test").replace("cypress", "")
    locked = project.text(*LOCKS)  # another package may bring one along
    present = (
        name for name in skips if _depends_on(project, name) or re.search(rf"""(?m)(/|^ *"?){name}["@]""", locked)
    )
    unused = (name for name in present if name == "cypress" or name not in tests)
    return {variable: value for name in unused for variable, value in skips[name].items()}


def with_manager(project: ProjectFiles, manager: str) -> Detected:
    commands = {"test": _test(project, manager), **_further_checks(project, manager)}
    workspace = workspace_of(project)
    setup = [] if workspace else [_install(project, manager)]
    if workspace:  # a command at the workspace's root is taken to do every package's work
        theirs = {"test": _test(workspace, manager), **_further_checks(workspace, manager)}
        commands = {kind: line for kind, line in commands.items() if not theirs.get(kind)}
    test = commands.get("test", "")
    database = prisma.provider(project) if _depends_on(project, "prisma") else ""
    migrate = launched(manager, prisma.migrate(project)) if database else ""
    in_a_file = [f"{{ {migrate} || true; }}"] if test and database == "sqlite" else []
    return Detected(
        " && ".join(filter(None, (*setup, *_downloads(project, manager, test)))),
        test,
        Confidence.SURE
        if _RUNNER.search(project.text("package.json")) or test == "node --test" or _members(project)
        else Confidence.MAYBE_TOOLING,
        prepare=" && ".join((*_generators(project, manager), *in_a_file)),
        migrate=migrate,
        required_env=prisma.required_env(project) if database else {},
        lint=commands.get("lint", ""),
        typecheck=commands.get("typecheck", ""),
        build=commands.get("build", ""),
        serve=serve_command(project, manager),
        runtimes={"node": _node_range(project)} | ({"cc": ""} if project.has("binding.gyp") else {}),
        env=_env(project),
        stands_alone=bool(workspace) or project.has(*LOCKS),
    )


def detect(project: ProjectFiles) -> Detected | None:
    if "package.json" not in project.contents or "" in project.table("package.json"):
        return None
    return with_manager(project, "npm" if (manager := manager_of(project)) == "bun" else manager)


def with_ci(project: ProjectFiles, found: Detected, ci: CiCommands) -> Detected:
    """Of several lock files, CI shows which is kept up. One that installs loosely may keep up none."""
    used = (
        re.match(r"(npm|pnpm|yarn)( (ci|i|install)\b| --|$)(?!.* (-g|--global|--version))", line) for line in ci.before
    )
    manager = next((match[1] for match in used if match), "")
    is_locked = any(project.has(lock) for lock, owner in LOCKS.items() if owner == manager)
    if is_locked and not project.table("package.json").get("packageManager"):
        found = replace(with_manager(project, manager), confidence=found.confidence) if found.test else found
    installs = (re.fullmatch(r"npm (ci|i|install)((?: --[\w=-]+)*)", line) for line in ci.before)
    if not (theirs := next(filter(None, installs), None)):
        return found
    options = "".join(re.findall(r" --(?:legacy-peer-deps|force)\b", theirs[2]))
    command = ("npm ci" if theirs[1] == "ci" and is_locked else "npm install") + options
    if "--ignore-scripts" in theirs[2]:  # a script may need what CI lacks too, or CI may run the useful ones later
        command = f"{{ {command} || {command} --ignore-scripts; }}"
    return replace(found, setup=re.sub(r"^\{ npm .*?; \}", command, found.setup))


def runs_built_code(project: ProjectFiles) -> bool:
    """Whether the tests load what the build makes. In a workspace, one package loads another's."""
    text = script(project, "test") + project.text(*sample_of_tests(project.paths))
    return bool(_members(project) or re.search(r"""[ "'/](dist|build)[/"']""", text))
