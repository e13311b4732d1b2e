"""What a machine needs in order to run rounds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from guards.redact import Redactor
from supervisor.git.mirror import Mirror
from supervisor.git.workspace import Workspace
from supervisor.lanes.configured import ConfiguredLane, configured_lanes
from supervisor.model.attempt import TrustedBase
from supervisor.model.proof import Checks
from supervisor.proof.project_checks import ProjectChecks
from supervisor.recipe.install import Setup
from supervisor.system.home import Home
from supervisor.system.settings import Settings


@dataclass(frozen=True)
class TrustedProjectChecks(ProjectChecks):
    """With a trusted base, set-up always runs on that commit, so an agent's commit never gets the network."""

    trusted_base: TrustedBase | None

    async def setup(self, base: str, manifests: str | None = None, head: str | None = None) -> Setup:
        trusted_base = self.trusted_base or TrustedBase(base, None)
        return await super().setup(trusted_base.commit, manifests or trusted_base.manifests, head or manifests or base)


@dataclass(frozen=True)
class Machine:
    home: Home
    lanes: Mapping[str, ConfiguredLane]
    redact: Redactor
    _mirrors: dict[int, Mirror] = field(default_factory=dict)

    def mirror(self, project_id: int) -> Mirror:
        path = self.home.folder("mirrors") / f"{project_id}.git"
        return self._mirrors.setdefault(project_id, Mirror(path, self.redact))

    def project_checks(
        self, project_id: int, checks: Checks, trusted_base: TrustedBase | None = None
    ) -> TrustedProjectChecks:
        return TrustedProjectChecks(self.home, self.mirror(project_id), checks, trusted_base)

    def round_folder(self, round_id: int) -> Path:
        return self.home.folder("rounds") / str(round_id)

    def round_clone(self, project_id: int, round_id: int) -> Workspace:
        """Where the round's agent works. It may not have been made."""
        return Workspace(self.home, self.mirror(project_id), self.round_folder(round_id) / "clone")


def build_machine(settings: Settings, home: Home) -> Machine:
    return Machine(home, configured_lanes(settings, home), Redactor(settings.secrets))
