"""JavaScript and TypeScript on Node: npm, pnpm and Yarn; node:test, Vitest, Jest, Mocha and Playwright."""

from datetime import date

from supervisor.languages.javascript import detect, grammars, indexes, node, npm_packages
from supervisor.languages.language import Language, RuntimePins, SharedFile
from supervisor.languages.tables import lock_without_own_version

_NPM_LOCKS = r"(^|/)(package-lock|npm-shrinkwrap)\.json$"
_LONG_TERM = {"fermium": "14", "gallium": "16", "hydrogen": "18", "iron": "20", "jod": "22", "krypton": "24"}


def _in_use_on(day: date) -> list[str]:
    """Node 20 got long-term support in October 2023, and the next even release gets it each year."""
    newest = 2 * (day.year - 2013 - (day.month < 11))
    return [str(max(major, 0)) for major in (newest - 2, newest)]


_NODE = RuntimePins(
    "node",
    (".nvmrc", ".node-version"),
    ("nodejs",),
    digits=1,
    odd_are_brief=True,
    oldest="14",
    nicknames={f"lts/{name}": major for name, major in _LONG_TERM.items()},
    in_use_on=_in_use_on,
)

JAVASCRIPT = Language(
    "javascript",
    grammars.BY_EXTENSION,
    test_paths=r"(^|/)((tests?|test-[^/]*)\.[cm]?[jt]s|setupTests\.\w+)$|[.-](test|spec|test-d|e2e|cy)\.[cm]?[jt]sx?$"
    r"|_spec\.[cm]?[jt]sx?$",
    test_config=(
        r"(^|/)(node_modules/|\.(mocharc|babelrc|taprc|c8rc|nycrc|borp)[\w.]*$"
        r"|(jest|vitest|vite|playwright|cypress|babel|karma|ava)[.\w-]*\.(config|conf|setup|workspace)\.[\w.]+$)"
    ),
    lint_config=r"(^|/)(\.eslint\w+[.\w]*|eslint\.config\.\w+|biome\.jsonc?|tsconfig[\w.]*\.json)$",
    installed_paths="node_modules/",
    package_files=("package.json",),
    manifests=rf"{_NPM_LOCKS}|(^|/)(pnpm-(lock|workspace)\.yaml|\.pnpmfile\.cjs|yarn\.lock|\.npmrc|\.yarnrc(\.yml)?)$",
    shared_files={
        "package.json": SharedFile(
            dependencies=detect.DEPENDENCY_KEYS,
            tests="jest vitest mocha ava tap c8 nyc babel",
            linters="eslintConfig eslintIgnore",
            tasks="scripts",
        )
    },
    dependency_readers={_NPM_LOCKS: lock_without_own_version},
    detect=detect.detect,
    files_to_read=detect.files_to_read,
    runtimes=(_NODE,),
    test_steps=detect.TEST_STEPS,
    preparing_programs=r"^(node|npm|npx|pnpm|yarn) ",
    with_ci=detect.with_ci,
    runs_built_code=detect.runs_built_code,
    toolchain=node.toolchain,
    toolchain_files=("package.json", "pnpm-lock.yaml", "yarn.lock"),
    programs=("node",),
    registry_query=("npm", "config", "get", "registry"),
    index_readers={"npm": indexes.read_npm},
    certificate_variables=("NODE_EXTRA_CA_CERTS",),
    install_env={"npm_config_cache": "/tmp/cache/npm"},
    packages=npm_packages.NpmPackages(),
    copied_sources=node.built_scripts,
    runner_commands=r"\b(vitest|jest|playwright test)\b|\bnode\b.* --test\b",
    missing_name=r"TypeError: .* is not a (function|constructor)",
    runs_own_tests=r"import\.meta\.vitest",
    sees_runner=(
        r"""["'](?:vitest|node:test|@jest/globals)["'.]|JEST_WORKER_ID|NODE_TEST_CONTEXT|env\.VITEST"""
        r"|global(?:This)?\.(?:expect|test|it)\b|\bassert\.\w+ *=(?!=)"
    ),
    stops_tests=r"^(it|test|describe|suite) \. only",
    empty_values=("0",),
    run_commands="node|tsx",
    linters="prettier",
)
