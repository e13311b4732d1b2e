"""Finds a project's set-up and test commands by reading its files. None of its code runs."""

import re

from supervisor.git.mirror import Mirror
from supervisor.proof.model import Checks
from supervisor.setup import detect_python
from supervisor.setup.listing import Listing
from supervisor.setup.manifests import dependencies, dig, is_manifest

_PYTHON_TEST = re.compile(r"(.*/)?(test[^/]*|[^/]*_test)\.py")
_SAMPLED_TESTS = 60


def _node_setup(project: Listing, manager: str) -> str:
    if manager == "pnpm":
        return "pnpm install" + (" --frozen-lockfile" if "pnpm-lock.yaml" in project.paths else "")
    if manager == "yarn":
        return "yarn install" + (" --frozen-lockfile" if "yarn lockfile v1" in project.text("yarn.lock") else "")
    if not dependencies("package.json", project.contents["package.json"]):
        return ""
    return "npm ci" if {"package-lock.json", "npm-shrinkwrap.json"} & {*project.paths} else "npm install"


def _node(project: Listing) -> Checks | None:
    if "package.json" not in project.contents:
        return None
    package = project.table("package.json")
    locked = "pnpm" if "pnpm-lock.yaml" in project.paths else "yarn" if "yarn.lock" in project.paths else "npm"
    named = str(package.get("packageManager")).partition("@")[0]
    manager = named if named in ("npm", "pnpm", "yarn") else locked
    script = str(dig(package, "scripts/test") or "")
    if script and "no test specified" not in script:
        test = f"{manager} test"
    elif runner := next((name for name in ("vitest", "jest") if dig(package, f"devDependencies/{name}")), None):
        test = f"npx {runner}"
    elif any(re.search(r"(^|/)test/.*\.[cm]?js$|[._-]test\.[cm]?js$", path) for path in project.paths):
        test = "node --test"
    else:
        return None
    return Checks(_node_setup(project, manager), test)


def _go(project: Listing) -> Checks | None:
    # Compiling the tests once fills the build cache that every run starts from.
    setup = "go mod download && { go test -exec true ./... || true; }"
    return Checks(setup, "go test ./...") if "go.mod" in project.paths else None


def _cargo(project: Listing) -> Checks | None:
    test = "cargo test --workspace" if "workspace" in project.table("Cargo.toml") else "cargo test"
    return Checks(f"cargo fetch && {{ {test} --no-run || true; }}", test) if "Cargo.toml" in project.paths else None


def _make(project: Listing) -> Checks:
    target = re.search(r"(?m)^(test|check)\s*:(?!=)", project.text("Makefile"))
    return Checks(test=f"make {target[1]}") if target else Checks()


def _main_languages(project: Listing) -> list[Checks]:
    """Leaves out a stray Python script's test, and a package.json that only serves a project in another language."""
    python, node, compiled = detect_python.checks(project), _node(project), [_go(project), _cargo(project)]
    declared = detect_python.is_declared(project)
    if not declared and (node or any(compiled)):
        python = None
    if (python or any(compiled)) and not re.search(r"vitest|jest|mocha|--test\b", project.text("package.json")):
        node = None
    return [checks for checks in (python, node, *compiled) if checks]


async def detect(mirror: Mirror, commit: str) -> Checks:
    """`test` is empty if no checks are found. A project in several languages gets the commands of each."""
    paths = await mirror.files(commit)
    tests = sorted((path for path in paths if _PYTHON_TEST.fullmatch(path)), key=lambda path: path.count("/"))
    sample = tests[:_SAMPLED_TESTS]
    wanted = [*filter(is_manifest, paths), *detect_python.PYTEST_FILES, "Makefile", *sample]
    contents = await mirror.read(commit, wanted)
    real_tests = [path for path in sample if re.search(rb"def test|TestCase", contents.get(path, b""))]
    project = Listing(paths, contents, real_tests)
    found = _main_languages(project)
    if not found:
        return Checks(detect_python.setup(project, pytest=False), _make(project).test)
    setup = " && ".join(checks.setup for checks in found if checks.setup)
    each = "".join(f"{checks.test} || failed=1; " for checks in found)  # one red suite must not hide the next
    return Checks(setup, found[0].test if len(found) == 1 else f"{each}exit ${{failed:-0}}")
