"""Python: pip, uv, Poetry, PDM, Hatch and Pipenv; pytest, unittest and Django's runner."""

from datetime import date

from supervisor.languages.grammar import Grammar
from supervisor.languages.language import Language, RuntimePins, SharedFile
from supervisor.languages.python import ci, detect, environment, indexes, manifests, migrations, outline, wheels
from supervisor.languages.python.marking import MARKING
from supervisor.languages.tables import lock_without_own_version
from supervisor.languages.toolchain import PROBES

_GRAMMAR = Grammar(
    "tree_sitter_python",
    functions="(function_definition name: (_) @name) @function",
    other_declarations="""
        (class_definition name: (_) @name) @type
        (module (expression_statement (assignment left: (identifier) @name right: (_)) @constant))
    """,
    bracketed=False,
    marking=MARKING,
)


def _in_use_on(day: date) -> list[str]:
    """Python 3.12 came out in October 2023, one follows each year, and packages take half a year to catch up."""
    newest = day.year - 2012 - (day.month < 4)
    return [f"3.{minor}" for minor in range(max(newest - 2, 0), newest + 1)]


PYTHON = Language(
    "python",
    {"py": _GRAMMAR, "pyi": _GRAMMAR, "pyx": None},
    test_paths=r"(^|/)(tests?|conftest|[^/]*_tests|tests/tests_[^/]*)\.py$|\.ambr$",
    test_config=(
        r"^(src/)?(_?pytest|unittest|doctest|pluggy)(\.py$|/)"
        r"|(^|/)(\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc|(site|user)customize\.py|[^/]*\.pth)$"
    ),
    lint_config=r"(^|/)(\.?ruff\.toml|\.?mypy\.ini|\.flake8|\.?pylintrc|pyrightconfig\.json)$",
    build_files=r"(^|/)conftest\.py$",
    installed_paths=r"(site|dist)-packages/|/lib/python\d",
    native_sources=r"\.(pyx|pxd)$",
    package_files=("pyproject.toml", "setup.py"),
    manifests=(
        r"(^|/)(setup\.py|(uv|poetry)\.(lock|toml)|pdm\.lock|Pipfile(\.lock)?|environment\.ya?ml|pylock[^/]*\.toml)$"
        rf"|{manifests.REQUIREMENTS}"
    ),
    shared_files={
        "pyproject.toml": SharedFile(
            dependencies=manifests.DEPENDENCY_ROUTES["pyproject.toml"],
            tests="""tool/pytest tool/tox tool/coverage project/entry-points/pytest11 tool/hatch/envs tool/poe
                tool/pdm/scripts""",
            linters="tool/ruff tool/mypy tool/pyright tool/pylint",
        ),
        "setup.cfg": SharedFile(
            dependencies=manifests.DEPENDENCY_ROUTES["setup.cfg"],
            tests="tool:pytest pytest tox:tox testenv coverage:run coverage:report",
            linters="flake8 mypy pycodestyle",
        ),
    },
    dependency_readers={
        r"(^|/)setup\.py$": manifests.setup_arguments,
        r"(^|/)uv\.lock$": lock_without_own_version,
        manifests.REQUIREMENTS: manifests.requirements,
    },
    detect=detect.detect,
    files_to_read=detect.files_to_read,
    application_files=r"(^|/)(requirements\.txt|Pipfile)$",
    runtimes=(RuntimePins("python", (".python-version", "runtime.txt"), oldest="3.7", in_use_on=_in_use_on),),
    test_steps=r"\b(pytest|unittest|tox|nox)\b|manage\.py test|^hatch (run )?test|^coverage run",
    preparing_programs=r"^(python3?|alembic|flask|django-admin) ",
    with_ci=ci.with_ci,
    own_environment=detect.own_environment,
    toolchain=environment.toolchain,
    toolchain_files=(".python-version", "pyproject.toml", "poetry.lock"),
    programs=("python", "python3", "uv"),
    compiling_commands=("pip", "uv", "poetry", "setup.py"),
    registry_query=indexes.REGISTRY_QUERY,
    index_readers={"pip": indexes.read_pip, "uv": indexes.read_uv},
    certificate_variables=("REQUESTS_CA_BUNDLE", "PIP_CERT"),
    install_env={"PIP_PROGRESS_BAR": "off"},
    offline_env={"UV_NO_SYNC": "1", "UV_OFFLINE": "1"},
    is_plain_in_a_pipe=True,
    packages=wheels.Wheels(),
    after_setup=environment.add_probe_hook,
    copied_sources=environment.installed_packages,
    runner_commands=r"\b(pytest|unittest)\b",
    probe_env={"PYTHONPATH": f"{PROBES}/python", "TOX_OVERRIDE": "testenv.pass_env+=PYTHONPATH"},
    failed_assertion=r"\A[^\n]*(?i:did not raise|Failed:)",
    missing_name=r"ImportError|ModuleNotFoundError|AttributeError: (module|type object|'(?!NoneType))",
    inline_test_line=">>> ",
    runs_own_tests=">>> ",
    doc_examples=r"""(?m)^[ \t]*>>> .*(?:\n(?![ \t]*(?:>>> |$|\"\"\"|''')).*)*""",
    sees_runner=(
        r"\b_pytest\b|PYTEST_\w+|(?:import|from) (?:pytest|unittest(?!\.mock| import mock))\b"
        r"""|["'](?:pytest|unittest)["'.]|sys\.modules\b.*["'](?:tests?\b|test_)|nightwarden_probe"""
    ),
    stops_tests=r"^(pytestmark|__test__|collect_ignore\w*|pytest_plugins) =|^def (pytest_\w+|load_tests)\b",
    shared_setup=r"conftest\.py$",
    outline=outline.outline,
    empty_values=("None", "0"),
    migration_formats=migrations.FORMATS,
    run_commands="python3?|pytest|-r",
    linters="mypy|pyright|ruff",
)
