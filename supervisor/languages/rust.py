"""Rust: Cargo, and the tests that live inside source files."""

import functools
import json
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import tree_sitter

from supervisor.languages.grammar import Grammar, ParsedSource
from supervisor.languages.indexes import Indexes, prefixed, read_text
from supervisor.languages.language import Detected, Language, SharedFile
from supervisor.languages.reports import EVERYTHING, Outcome, RunnerReport, Test, case
from supervisor.languages.tables import ProjectFiles, dig, lock_without_own_version
from supervisor.languages.toolchain import BUILD_CACHE, DEPENDENCIES, Needs, Toolchain, ask_for_path, narrowly

CARGO_CONFIG = "OWNERS_CARGO_CONFIG"  # the text of a config.toml, since no variable can name a mirror

_GRAMMAR = Grammar(
    "tree_sitter_rust",
    functions="(function_item name: (_) @name) @function",
    other_declarations="""
        [(struct_item name: (_) @name) (enum_item name: (_) @name) (trait_item name: (_) @name)
         (type_item name: (_) @name) (mod_item name: (_) @name body: (_))] @type
        [(const_item name: (_) @name) (static_item name: (_) @name)] @constant
    """,
)
_FOR_TESTS_ONLY = re.compile(r"#\[cfg\((?:all\()?test\b")
_TEST_ATTRIBUTE = re.compile(r"#\[(?:\w+::)*(?:test|rstest|test_case)\b")
_CARGO_TARGET = re.compile(r"\s+(?:Running (?:unittests )?(\S+) \(.*/([^/]+)-\w+\)|Doc-tests (\S+))")
_CARGO_RESULT = re.compile(r"test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)\b.*")
_CARGO_OUTCOMES = {"ok": Outcome.PASS, "FAILED": Outcome.FAIL, "ignored": Outcome.SKIP}


def _detect(project: ProjectFiles) -> Detected | None:
    test = "cargo test --workspace" if "workspace" in project.table("Cargo.toml") else "cargo test"
    if not project.has("Cargo.toml") or any("workspace" in outer.table("Cargo.toml") for outer in project.above()):
        return None
    manifest = project.table("Cargo.toml")
    oldest = dig(manifest, "workspace/package/rust-version") or dig(manifest, "package/rust-version")
    runtimes = {"rust": f">={oldest}" if isinstance(oldest, str) else ""}
    setup = f"cargo fetch && {{ {test} --no-run || true; }}"
    return Detected(setup, test, runtimes=runtimes, stands_alone=project.has("Cargo.lock"))


async def _toolchain(needs: Needs) -> Toolchain:
    if not needs.wants("rust", "cargo|rustc", r"(^|/)Cargo\.toml$"):
        return Toolchain()
    channel = needs.setting("rust-toolchain.toml", "toolchain/channel")
    channel = channel or needs.contents.get("rust-toolchain", b"").decode(errors="replace").strip()
    ask = functools.partial(ask_for_path, "rustc", "--print", "sysroot", RUSTUP_AUTO_INSTALL="0")
    # A channel may also be a path, which would let the repository choose a program to run on the host.
    pinned = await ask(RUSTUP_TOOLCHAIN=channel) if re.fullmatch(r"\w[\w.-]*", channel) else None
    if not (root := needs.chosen.get("rust") or pinned or await ask()):
        return Toolchain()
    env = {"PATH": f"{root}/bin", "CARGO_HOME": f"{DEPENDENCIES}/cargo", "CARGO_TARGET_DIR": f"{BUILD_CACHE}/cargo"}
    prepare = ('mkdir "$CARGO_HOME"', f'printf %s "${CARGO_CONFIG}" >"$CARGO_HOME/config.toml"')
    return Toolchain(narrowly(root, "bin", "lib", "libexec"), env, prepare, tuple(root.glob("bin/cargo")))


def _cargo_registries(files: list[dict[str, Any]], env: Mapping[str, str]) -> dict[str, dict[str, str]]:
    registries: dict[str, dict[str, str]] = {}
    for name, facts in (pair for file in files for pair in file.get("registries", {}).items()):
        registries.setdefault(name, {}).update(facts)
    for key, value in prefixed(env, "cargo_registries_").items():
        name, _, fact = key.rpartition("-")
        known = next((each for each in registries if each.lower().replace("_", "-") == name), name)
        registries.setdefault(known, {})[fact] = value
    return {name: facts for name, facts in registries.items() if "index" in facts}


def _read_indexes(indexes: Indexes, env: Mapping[str, str]) -> None:
    folder = Path(env.get("CARGO_HOME") or Path(env["HOME"], ".cargo"))
    config, credentials = (
        tomllib.loads(read_text(folder / name) or read_text(folder / f"{name}.toml"))
        for name in ("config", "credentials")
    )
    registries, sources = _cargo_registries([config, credentials], env), config.get("source", {})
    settings: dict[tuple[str, ...], object] = {}
    for name, facts in registries.items():
        index = settings["registries", name, "index"] = indexes.admit(facts["index"])
        if token := facts.get("token"):
            indexes.logins[index.removeprefix("sparse+")] = token
            # Cargo will not ask without a token. The proxy puts the real one in its place.
            settings["registries", name, "token"] = "withheld"
            settings["registries", name, "credential-provider"] = "cargo:token"
    for name, facts in sources.items():
        if "registry" in facts:
            settings["source", name, "registry"] = indexes.admit(facts["registry"])
        if (mirror := facts.get("replace-with")) in registries or "registry" in sources.get(mirror, {}):
            settings["source", name, "replace-with"] = mirror
    quote = json.JSONEncoder(ensure_ascii=False).encode
    if settings:
        indexes.env[CARGO_CONFIG] = "".join(
            f"{'.'.join(map(quote, at))} = {quote(to)}\n" for at, to in settings.items()
        )
    http = config.get("http", {}) | prefixed(env, "cargo_http_")
    indexes.certificates += [str(folder.parent / http["cainfo"])] if "cainfo" in http else []
    if http.get("proxy"):
        indexes.proxies = dict.fromkeys(("http", "https"), http["proxy"]) | indexes.proxies


def _read_report(text: str, report: RunnerReport) -> None:
    """The plain output of `cargo test`: stable Rust has no other."""
    details = dict(re.findall(r"(?ms)^---- ([^\n]+) stdout ----\n(.*?)(?=^---- |^failures:$|\Z)", text))
    target, expected, quoting = "cargo", 0, False
    report.started += 1
    for line in text.split("\n"):
        if found := _CARGO_TARGET.fullmatch(line):
            target = f"{found[3]} docs" if found[3] else f"{found[2]} {found[1]}"
        elif found := re.fullmatch(r"running (\d{1,9}) tests?", line):
            report.unfinished += expected > 0
            expected, quoting = int(found[1]), False
        elif line == "failures:":  # what follows is the tests' own output
            quoting = True
        elif not quoting and (found := _CARGO_RESULT.fullmatch(line)):
            expected -= 1
            name = re.sub(r" ?\(line \d+\)", "", found[1])  # a doc test moves with every edit above it
            detail = details.get(found[1], "").strip()
            report.cases.append(case(target, f"{target}: {name}", _CARGO_OUTCOMES[found[2]], detail))
    report.unfinished += expected > 0
    if target == "cargo" and "error: could not compile" in text:
        errors = text[text.find("\nerror") + 1 :]
        report.cases.append(case(EVERYTHING, "cargo build", Outcome.BROKEN, errors))


def _owns_test(test: Test, paths: Collection[str]) -> bool:
    """The runner names a crate and its root file, or its documentation. An attribute marks each test in its file."""
    root = test.file.partition(" ")[2]
    wanted = "/Cargo.toml" if root == "docs" else f"/{root}"
    return wanted.endswith((".rs", ".toml")) and any(f"/{path}".endswith(wanted) for path in paths)


def _test_items(parent: tree_sitter.Node, text: str, is_file: bool) -> Iterator[tuple[int, int]]:
    attributes: list[tree_sitter.Node] = []
    for item in parent.named_children:
        if item.type == "attribute_item":
            attributes.append(item)
        elif not item.type.endswith("comment"):
            marks = text[attributes[0].start_byte : item.start_byte] if attributes else ""
            is_test_module = item.type == "mod_item" and _FOR_TESTS_ONLY.search(marks)
            if is_test_module or (is_file and item.type == "function_item" and _TEST_ATTRIBUTE.search(marks)):
                yield attributes[0].start_byte, item.end_byte
            elif item.type == "mod_item" and (body := item.child_by_field_name("body")):
                inner = list(_test_items(body, text, is_file=False))
                # A test function works only inside its module, so the two are lifted out together.
                if _TEST_ATTRIBUTE.search(text, body.start_byte, inner[0][0] if inner else body.end_byte):
                    inner = [((attributes or [item])[0].start_byte, item.end_byte)]
                yield from inner
            attributes = []


def _inline_tests(text: str) -> list[tuple[int, int]]:
    if not (_FOR_TESTS_ONLY.search(text) or _TEST_ATTRIBUTE.search(text)):
        return []
    try:
        return list(_test_items(ParsedSource(_GRAMMAR, text).root, text, is_file=True))
    except RecursionError:
        return [(0, len(text))]


RUST = Language(
    "rust",
    {"rs": _GRAMMAR},
    test_paths=r"(^|/)(tests?|[^/]*_tests)\.rs$",
    test_config=r"(^|/)(\.cargo/|nextest\.toml$)",
    lint_config=r"(^|/)\.?clippy\.toml$",
    installed_paths=r"/\.cargo/|^/rustc/",
    native_sources=r"\.rs$",
    package_files=("Cargo.toml",),
    manifests=r"(^|/)Cargo\.lock$",
    shared_files={
        "Cargo.toml": SharedFile(
            dependencies="""dependencies dev-dependencies build-dependencies target patch replace
                workspace/dependencies workspace/members""",
            tests="""test lib/test lib/doctest lib/harness package/autotests profile/test profile/dev features/default
                workspace/default-members workspace/exclude""",
            linters="lints workspace/lints",
        )
    },
    dependency_readers={r"(^|/)Cargo\.lock$": lock_without_own_version},
    detect=_detect,
    test_steps=r"^cargo (test|nextest)\b",
    toolchain=_toolchain,
    toolchain_files=("rust-toolchain.toml", "rust-toolchain"),
    programs=("cargo", "rustc"),
    index_readers={"Cargo": _read_indexes},
    certificate_variables=("CARGO_HTTP_CAINFO",),
    offline_env={"CARGO_NET_OFFLINE": "true"},
    runner_commands=r"\bcargo test\b",
    report_readers={"cargo": _read_report},
    owns_test=_owns_test,
    failed_assertion=r"panicked at[^\n]*\n[^\n]*(?i:assert)",
    inline_test_line=r"#\[(?:\w+::)?test\b|(?:///? )?assert\w*!",
    inline_tests=_inline_tests,
    doc_examples=r"(?ms)^[ \t]*//[/!] ?```.*?^[ \t]*//[/!] ?```",
    sees_runner=r"\bcfg(?:!\(|!?\(not\()test\)|test result: ok",
    linters="clippy|rustfmt",
)
