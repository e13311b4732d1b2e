"""Lifts from a CI job what a part's tests need: variables, example files and the steps that come first."""

import fnmatch
import posixpath
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from supervisor.languages.language import Language
from supervisor.languages.registry import any_language
from supervisor.languages.tables import ProjectFiles
from supervisor.model.proof import ExampleFile
from supervisor.recipe.workflows import CiJob, CiStep, words

_FOR_AGENTS = "copilot-setup-steps"  # a job that only sets the project up
_ANY_TEST_STEP = (
    r"^(make|just|task|gulp|mise run) (\S+ )?\S*(test|coverage)|^(bash |sh )?(\S*test\S*\.sh\b|\S+/tests?( |$))"
)
_LESS_USUAL = re.compile(r"(?i)e2e|end.to.end|playwright|cypress|release|publish|deploy|nightly|bench|smoke|docker")
_PROGRAM = any_language(lambda language: language.preparing_programs, r"^(make|bash|sh) |^\./|^(bin|scripts)/")
_PREPARES = re.compile(
    r"\b(generate|codegen|gen|protoc?|migrate|upgrade heads?|db upgrade|pre_?start|svelte-kit sync)\b"
    r"|\bdb[: ](push|create|prepare|setup|schema:load|test:prepare)\b"
)
# These need a program that the machine may lack, or repeat what we did, and the tests often pass without them.
_MAY_FAIL = re.compile(
    r"\b(compilemessages|collectstatic|compile[_-](catalog|translations))\b|^(psql|createdb|createuser|mysql) "
    r"|^[\w./ -]*\b(pybabel|translat\w+|i18n|locales?)[ :-]compile\b"
    r"|^python3? \S*manage\.py (?!test|run|check|makemigrations|showmigrations|shell|lint)\w"
)
_WRITES_A_FILE = re.compile(r"""echo (?:"[^"$`\\]*"|'[^']*'|[\w=:/@.,+-]+) *>>? *([\w./-]+)""")
_GIT_SETTING = re.compile(r"""git config --global (user\.\w+|init\.defaultBranch) ("[^"$`\\]*"|'[^']*'|[\w@.+-]+)""")
_BUILDS = re.compile(r"^(npm|pnpm|yarn|bun) (.* )?build(:\w+)?( |$)")
_NEVER = re.compile(
    r"\b(docker|sudo|curl|wget|install|docs?|storybook|diff|report|coverage)\b|--check|\$\{\{|GITHUB_|&$"
)


@dataclass(frozen=True)
class TestJob:
    job: CiJob
    before: tuple[CiStep, ...]
    test: CiStep
    below: str = ""  # the folder inside the part in which `test` runs

    @property
    def in_container(self) -> bool:
        """Then its variables and services are the container's, and not the job's."""
        return self.test.line.startswith("docker")


def runs_in(step: CiStep, folder: str) -> bool:
    return fnmatch.fnmatchcase(folder, step.folder) and folder.count("/") == step.folder.count("/")


def _below(step: CiStep, folder: str, part_folders: Collection[str]) -> str:
    """The step's folder, if it is inside this part and no other."""
    holders = (each for each in part_folders if not each or f"{step.folder}/".startswith(f"{each}/"))
    is_inside = step.folder != folder and _inside("", step.folder) and max(holders, key=len, default=None) == folder
    return posixpath.relpath(step.folder, folder or ".") if step.folder and is_inside else ""


def _likeliest(candidates: Sequence[TestJob], folder: str) -> TestJob:
    """We run the whole suite, so a job with services is the safer guide, unless another runs the same without."""

    def fit(each: TestJob) -> tuple[bool, bool, bool]:
        unusual = bool(_LESS_USUAL.search(f"{each.job.path} {each.job.name} {each.test.line}"))
        return unusual, not runs_in(each.test, folder), bool(each.below)

    best = min(candidates, key=lambda each: (fit(each), not each.job.services))
    alike = (each for each in candidates if (fit(each), each.test.line) == (fit(best), best.test.line))
    return min(alike, key=lambda each: len(each.job.services))


def test_jobs(jobs: Sequence[CiJob], language: Language, folder: str, part_folders: Collection[str]) -> list[TestJob]:
    """The job that sets the project up for agents, and the likeliest one that tests this folder in this language."""
    pattern = re.compile("|".join(filter(None, (language.test_steps, _ANY_TEST_STEP))))
    candidates = []
    for job in jobs:
        for index, step in enumerate(job.steps):
            is_above, below = (
                not step.folder or folder.startswith(f"{step.folder}/"),
                _below(step, folder, part_folders),
            )
            runs_tests = pattern.search(step.line) and not re.search(r"\binstall\b|--version|^echo ", step.line)
            if runs_tests and (runs_in(step, folder) or is_above or below):
                candidates.append(TestJob(job, job.steps[:index], step, below))
    for_agents = [
        TestJob(job, job.steps, CiStep("", env=job.steps[-1].env))
        for job in jobs
        if job.name == _FOR_AGENTS and job.steps
    ]
    return [*for_agents, *([_likeliest(candidates, folder)] if candidates else [])]


def _inside(folder: str, word: str) -> str | None:
    path = posixpath.normpath(posixpath.join(folder, word))
    return path if re.fullmatch(r"[\w.@/-]+", path) and not path.startswith(("/", "..")) else None


def examples(project: ProjectFiles, steps: Sequence[CiStep], folder: str) -> Iterator[ExampleFile]:
    for step in steps:
        plain = [word for word in words(step.line) if not word.startswith("-")]
        if len(plain) == 3 and plain[0] in ("cp", "mv"):
            start = folder if runs_in(step, folder) else step.folder
            source, target = _inside(start, plain[1]), _inside(start, plain[2])
            is_folder = str(target).split("/")[0] in (".", ".git") or any(
                path.startswith(f"{target}/") for path in project.paths
            )
            if source and target and project.has(source) and not (project.has(target) or is_folder):
                yield ExampleFile(source, target)


def _as_preparation(line: str, needs_build: bool) -> str | None:
    program, *arguments = words(line) or [""]
    if program in ("mkdir", "touch"):
        paths = [word for word in arguments if not word.startswith("-")]
        is_inside = paths and all(_inside("", path) for path in paths)
        return shlex.join([program, *(["-p"] if program == "mkdir" else []), *paths]) if is_inside else None
    if written := _WRITES_A_FILE.fullmatch(line):
        return line if _inside("", written[1]) and not written[1].startswith(".git/") else None
    line = re.sub(r"^sudo (-u postgres |(?=mysql ))", "", line)
    if not program or _NEVER.search(line):
        return None
    if _MAY_FAIL.search(line):
        return f"{{ {line}{' --noinput' if line.endswith('collectstatic') else ''} || true; }}"
    if _PROGRAM.search(line):
        return line if _PREPARES.search(line) or (needs_build and _BUILDS.search(line)) else None
    # Any other program may be the project's own command line, or one that only CI has.
    is_plain = program != "echo" and re.fullmatch(r"[\w./:= -]+", line)
    return f"{{ {line} || true; }}" if is_plain and _PREPARES.search(line) else None


def git_settings(jobs: Sequence[TestJob]) -> str:
    """Tests that commit need a name. Each run has a new home folder, so these go before the test command itself."""
    lines = (step.line for each in jobs for step in each.before if _GIT_SETTING.fullmatch(step.line))
    return "".join(f"{line}; " for line in dict.fromkeys(lines))


def preparation(
    steps: Sequence[CiStep], folder: str, part_folders: Collection[str], needs_build: bool
) -> Iterator[str]:
    """A step in another part's folder is that part's."""
    for step in steps:
        if step.conditional or not (line := _as_preparation(step.line, needs_build)):
            continue
        if runs_in(step, folder):
            yield line
        elif step.folder not in part_folders and "*" not in step.folder and _inside("", step.folder):
            yield f"(cd {shlex.quote(posixpath.relpath(step.folder or '.', folder or '.'))} && {line})"
