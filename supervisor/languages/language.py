"""What Nightwarden needs to know of a language. Every field but the first two may be left out."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import date
from enum import IntEnum
from pathlib import Path

from supervisor.languages.grammar import Grammar
from supervisor.languages.indexes import IndexReader
from supervisor.languages.migration_graph import MigrationFormat
from supervisor.languages.outline import Group
from supervisor.languages.packages import Ecosystem
from supervisor.languages.reports import ReportReader, Test
from supervisor.languages.tables import ProjectFiles
from supervisor.languages.toolchain import Needs, Toolchain


class Confidence(IntEnum):
    """How sure it is that a project is written in a language. Only the surest languages' commands are used."""

    STRAY_FILES = 0  # a script and its test, with no manifest
    MAYBE_TOOLING = 1  # a manifest that may only serve a project in another language
    SURE = 2


@dataclass(frozen=True)
class Detected:
    """One language's commands for one folder. They have the meanings of `ProjectPart`'s."""

    setup: str
    test: str  # empty if there are dependencies but no tests
    confidence: Confidence = Confidence.SURE
    replaces: str = ""  # the name of a language whose commands these make needless
    _: KW_ONLY
    junit: str = ""
    prepare: str = ""
    lint: str = ""
    typecheck: str = ""
    build: str = ""
    migrations: str = ""
    migrate: str = ""  # makes the tables in an empty database, where no CI job shows how
    serve: str = ""
    runtimes: Mapping[str, str] = field(default_factory=dict)  # the versions that its manifest accepts
    env: Mapping[str, str] = field(default_factory=dict)
    stands_alone: bool = False  # it is a part even inside another package of its language
    required_env: Mapping[str, str] = field(default_factory=dict)  # stand-ins, for those that nothing else gives
    addresses: tuple[str, ...] = ()  # of the databases that its settings name


@dataclass(frozen=True)
class CiCommands:
    """What a project's CI runs in one part's folder."""

    before: Sequence[str] = ()  # the steps before the tests
    test: str = ""
    test_folder: str = ""  # where `test` runs, if that is a folder inside the part
    everywhere: Sequence[str] = ()  # the steps of every job


@dataclass(frozen=True)
class RuntimePins:
    """Where projects pin its version, besides CI's NAME-version, .tool-versions and mise.toml."""

    name: str
    version_files: tuple[str, ...] = ()
    other_names: tuple[str, ...] = ()  # in .tool-versions
    digits: int = 2  # how many numbers of a version matter
    newer_will_do: bool = False
    odd_are_brief: bool = False  # an odd release is soon withdrawn, so the next one stands in for it
    oldest: str = ""  # that our probes run on; it stands in for any older one
    nicknames: Mapping[str, str] = field(default_factory=dict)
    in_use_on: Callable[[date], Sequence[str]] | None = None  # the releases that most projects used on a day


@dataclass(frozen=True)
class Environment:
    """Shell lines for a part whose packages must be kept apart from the other parts'."""

    name: str  # of its folder among the dependencies
    create: str
    activate: str


@dataclass(frozen=True)
class SharedFile:
    """A file such as pyproject.toml, whose parts do different jobs. Each field lists routes such as "tool/uv"."""

    dependencies: str = ""
    tests: str = ""
    linters: str = ""
    tasks: str = ""  # one route: the table of named commands


@dataclass(frozen=True)
class Language:
    """A field of type `str` that has a default is a regular expression, which is searched for."""

    name: str
    extensions: Mapping[str, Grammar | None]

    runs: str = ""  # for a tool such as Bun, the language of its source files

    # Paths.
    test_paths: str = ""  # tests, where the name alone says so
    test_config: str = ""
    lint_config: str = ""
    build_files: str = ""  # besides manifests and configuration
    installed_paths: str = ""  # other people's code, as a stack trace names it
    native_sources: str = ""  # what set-up may compile into a module

    # Manifests.
    package_files: tuple[str, ...] = ()  # names that mark a package's folder
    manifests: str = ""  # besides the shared files that have dependencies
    shared_files: Mapping[str, SharedFile] = field(default_factory=dict)
    # By a pattern of paths, for manifests of which only a part counts: that part, in a form to compare.
    dependency_readers: Mapping[str, Callable[[str, bytes], object]] = field(default_factory=dict)

    # Detection. It gets one folder, with its manifests and the files that `files_to_read` picks there.
    detect: Callable[[ProjectFiles], Detected | None] | None = None
    files_to_read: Callable[[Collection[str]], Iterable[str]] | None = None
    application_files: str = ""  # besides `package_files`, paths that make their folder worth a look
    runtimes: tuple[RuntimePins, ...] = ()
    test_steps: str = ""  # a step of a CI job that runs its tests
    preparing_programs: str = ""  # a step before that one which we could run too
    with_ci: Callable[[ProjectFiles, Detected, CiCommands], Detected] | None = None  # improves on `detect`
    runs_built_code: Callable[[ProjectFiles], bool] | None = None  # without it, tests need any build that CI runs first

    # Set-up.
    own_environment: Callable[[str, str], Environment] | None = None  # gets a name, and the set-up command
    toolchain: Callable[[Needs], Awaitable[Toolchain]] | None = None
    toolchain_files: tuple[str, ...] = ()  # the files that `toolchain` reads
    programs: tuple[str, ...] = ()  # those that `toolchain` supplies
    compiling_commands: tuple[str, ...] = ()  # words of a set-up command that may compile native sources
    index_readers: Mapping[str, IndexReader] = field(default_factory=dict)  # by the tool's name
    registry_query: tuple[str, ...] = ()  # a command that prints the addresses of its public registry
    certificate_variables: tuple[str, ...] = ()
    proxy_env: Mapping[str, str] = field(default_factory=dict)  # besides the usual variables; has {host} and {port}
    install_env: Mapping[str, str] = field(default_factory=dict)
    offline_env: Mapping[str, str] = field(default_factory=dict)  # for every command after set-up
    is_plain_in_a_pipe: bool = False  # its tools print no colours there, even without NO_COLOR
    packages: Ecosystem | None = None  # without it, a new dependency waits for the owner
    after_setup: Callable[[Path], None] | None = None  # gets the folder of what set-up made
    # Given that folder and the source files: for each package that set-up copied, its files.
    copied_sources: Callable[[Path, Collection[str]], Iterable[list[str]]] | None = None

    # Runners. A script in probes/bin stands before the toolchain's program of the same name.
    runner_commands: str = ""  # commands that should report each test
    probe_env: Mapping[str, str] = field(default_factory=dict)
    report_readers: Mapping[str, ReportReader] = field(default_factory=dict)  # by the stem of the probe's file
    # For a runner that names no file: whether this is one of its tests, in the repository with these paths.
    owns_test: Callable[[Test, Collection[str]], bool] | None = None
    subtest_name: str = ""  # its one group is the name of the test that holds the subtest
    failed_assertion: str = ""  # in a failure's text, as opposed to a crash
    missing_name: str = ""  # at the start of a failure's text: something that the test uses is not defined

    # Source text.
    test_marker: str = ""  # makes a file a test, whatever its name
    inline_test_line: str = ""  # starts a line of a test inside a source file
    inline_tests: Callable[[str], Iterable[tuple[int, int]]] | None = None  # spans that can be lifted out, in order
    runs_own_tests: str = ""  # a file with this is source, although the runner reports tests in it
    doc_examples: str = ""  # an example in documentation that the runner checks
    sees_runner: str = ""  # code that asks whether it is being tested
    stops_tests: str = ""  # in an outline: a statement that keeps tests from running or counting
    shared_setup: str = ""  # paths of test files that act on other test files
    outline: Callable[[str], Group] | None = None  # without one, a file is outlined by its brackets or its lines
    empty_values: tuple[str, ...] = ()  # what any function may return, for a mutant

    migration_formats: tuple[MigrationFormat, ...] = ()

    # Words in documents and commit messages.
    run_commands: str = ""  # followed by a file's path
    linters: str = ""
