"""Decides whether unreviewed code can go to GitHub without hosted CI running it with the repository's secrets."""

import re

from supervisor.git.mirror import Mirror
from supervisor.github.triggers import triggers

SKIP_CI = "[skip ci]"

_SKIPPED = {"push", "pull_request"}  # the only events that honour the marker
# Neither a push nor a new draft raises these, not even through a bot that comments, reviews, labels or deploys.
_UNRELATED = {
    *("schedule", "workflow_dispatch", "workflow_call", "merge_group", "release", "issues", "milestone"),
    *("discussion", "discussion_comment", "fork", "watch", "gollum", "public", "delete", "branch_protection_rule"),
}
_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml", re.IGNORECASE)
# Whether another service honours the marker depends on settings that we cannot see.
_OTHER_SERVICE = re.compile(
    r"(^|/)("
    r"\.(circleci|buildkite|semaphore|teamcity|woodpecker|tekton|harness|azure-pipelines|azuredevops|pipelines"
    r"|ci-operator|prow|zuul|evergreen|cirrus|drone|travis|gitlab-ci|appveyor|readthedocs|packit|codefresh"
    r"|scrutinizer|platform|upsun|builds|buddy)(/|\.[^/]*$)"
    r"|(azure-pipelines|cloudbuild|buildspec|appveyor|bitrise|codemagic|codefresh|codeship|buildkite|buddy|amplify"
    r"|readthedocs|screwdriver|packit|zuul|bitbucket-pipelines)[^/]*\.(ya?ml|json)$"
    r"|(vercel|now|netlify|wrangler|railway|render|heroku|apphosting)\.(jsonc?|toml|ya?ml)$"
    r"|[^/]*jenkinsfile[^/]*$|ci_scripts/|zuul\.d/"
    r")",
    re.IGNORECASE,
)


async def can_hold_ci(mirror: Mirror, base: str, head: str) -> bool:
    """Whether pushing `head` with SKIP_CI in its message, and opening a draft, surely starts no hosted CI.

    `base` is the present tip of the default branch, from which some events take their workflows.
    Files cannot show a service that is set up elsewhere; `Repository.has_outside_ci` looks for those.
    """
    before, after = await mirror.files(base), await mirror.files(head)
    for path in before.keys() | after.keys():
        if _OTHER_SERVICE.search(path) or (_is_for_actions(path) and before.get(path) != after.get(path)):
            return False
    paths = [path for path in after if _WORKFLOW.fullmatch(path)]
    workflows = await mirror.read(head, paths)
    return all(_is_held(workflows.get(path, b"")) for path in paths)


def _is_for_actions(path: str) -> bool:
    return f"{path.lower()}/".startswith((".github/workflows/", ".github/actions/")) or path.lower() == ".github"


def _is_held(workflow: bytes) -> bool:
    events = triggers(workflow.decode(errors="replace"))
    return events is not None and events <= _SKIPPED | _UNRELATED
