"""Where a project's runs are kept. They lie in the home folder, which no sandbox can see."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TypeVar

from supervisor.git.mirror import Mirror
from supervisor.languages.probing import Selection
from supervisor.model.proof import Checks
from supervisor.proof.baseline import LintResult
from supervisor.proof.result_files import ResultFile
from supervisor.proof.results import SuiteRun
from supervisor.proof.runner import Suite
from supervisor.recipe import cache
from supervisor.recipe.commands import PartCommand
from supervisor.recipe.install import Setup
from supervisor.system.home import Home

RESULTS_FORMAT = 4  # raise it when tests get other names or outcomes, so that older results are not used
RUN, LINT = ResultFile(SuiteRun), ResultFile(LintResult)

_Result = TypeVar("_Result")
Request = tuple[object, ...]


def suite_request(suite: Suite, only: Selection | None = None) -> Request:
    return "test", suite.key, only and (sorted(only.tests), sorted(only.files))


def lint_request(command: PartCommand) -> Request:
    return "lint", command.part.name, command.line


@dataclass(frozen=True)
class RunRecords:
    """A run is known by its tree and not by its commit, so it is still known once that tree has landed."""

    home: Home
    mirror: Mirror
    checks: Checks
    setup: Setup

    async def key(self, commit: str, request: Request) -> str:
        tree = await self.mirror.resolve(f"{commit}^{{tree}}")
        recipe = asdict(replace(self.checks, protected=()))
        return cache.key(RESULTS_FORMAT, tree or commit, recipe, self.setup.key, request)

    def entry(self, key: str, repeat: int) -> Path:
        return self.home.folder("runs") / self.mirror.path.stem / f"{key}-{repeat}"

    async def recall(self, kind: ResultFile[_Result], commit: str, request: Request) -> _Result | None:
        """The first run that a proof made on this commit's tree, if there is one."""
        return await kind.recall(self.entry(await self.key(commit, request), 1))
