import pytest
from hypothesis import given
from hypothesis import strategies as st

from supervisor.github.hosted_ci import SKIP_CI, can_hold_ci
from supervisor.github.triggers import triggers

WORKFLOW = ".github/workflows/other.yaml"
JOBS = "jobs:\n  test:\n    steps:\n      - run: |\n          on: create\n"


@pytest.mark.parametrize(
    ("text", "events"),
    [
        ("on: push # not create\n", {"push"}),
        ('\ufeff---\r\nname: CI\r\n"on": [push, "create"]\r\n', {"push", "create"}),
        ("on:\n  [\n    push,\n    create,\n  ]\n", {"push", "create"}),
        ("on:\n- push\n# why\n- create\n", {"push", "create"}),
        ("on:\n  push:\n    branches: [create]\n\n  pull_request_target: {}\n", {"push", "pull_request_target"}),
        ("on:\n  schedule:\n  - cron: '0 0 * * *'\n  create:\n", {"schedule", "create"}),
        ("on: {push: {}, create: {}}\n", None),
        ("on:\n  {push: {},\n   create: {}}\n", None),
        ("on: *events\n", None),
        ("on:\n  push:\n  <<: *more\n", None),
        ("on:\n  push:\n  ? create\n", None),
        ('on:\n  "\\x63reate":\n', None),
        ("on: push\non: create\n", None),
        ("on: push\ntrue: create\n", None),
        ("on:\n    push:\n  create:\n", None),
        ("on:\n\tcreate:\n", None),
        ("on:\n", None),
        ("", None),
    ],
)
def test_triggers_are_read_or_doubted(text, events):
    assert triggers(text + JOBS) == events


@given(
    st.lists(st.sampled_from(["push", "create", "pull_request", "pull_request_target"]), min_size=1, unique=True),
    st.sampled_from(["", "'", '"']),
    st.sampled_from([" ", "  ", "    "]),
    st.sampled_from(["\n", " # note\n", "\n\n", "\r\n"]),
    st.sampled_from(["- {}", "{}:", "{}: {{}}", "{}:\n      types:\n        - status"]),
)
def test_every_plain_spelling_is_read(events, mark, indent, ending, form):
    block = "".join(indent + form.format(mark + event + mark) + ending for event in events)
    assert triggers(f"{mark}on{mark}:{ending}{block}{JOBS}") == set(events)


@given(st.lists(st.sampled_from(["on:", "push", "create", "jobs:", "\n", "\n  ", "- ", *" :[],'{}*"])).map("".join))
def test_no_text_breaks_the_reader(text):
    events = triggers(text)
    assert events is None or (events and all(event in text for event in events))


@pytest.mark.parametrize(
    ("on", "held"),
    [("[push, pull_request, schedule]", True), ("pull_request_target", False), ("[push, create]", False)],
)
async def test_the_verdict_is_what_github_then_does(server, repository, fake, mirror, change, on, held):
    server.withheld.clear()
    await repository.push(mirror, base := await change({WORKFLOW: f"on: {on}\n{JOBS}"}), "main")
    head = await change({"b.txt": "b"}, f"Add b {SKIP_CI}", base)
    assert await can_hold_ci(mirror, base, head) == held

    await repository.push(mirror, head, "b")
    await repository.ensure_pull("b", "main", "Add b", "", draft=True)
    assert (head not in fake.ci_runs) == held


@pytest.mark.parametrize(
    ("path", "text", "held"),
    [
        (".github/workflows/README.md", "Notes", True),
        ("src/render.py", "", True),
        (WORKFLOW, "on: workflow_run", False),
        (WORKFLOW, "on: an_event_yet_to_come", False),
        (WORKFLOW, "Not a workflow", False),
        (".circleci/config.yml", "", False),
        (".travis.yml", "", False),
        ("ci/Jenkinsfile", "", False),
        ("azure-pipelines-pr.yml", "", False),
        ("web/vercel.json", "", False),
    ],
)
async def test_what_the_repository_holds_decides(mirror, change, path, text, held):
    base = await change({path: text + "\n"})
    assert await can_hold_ci(mirror, base, await change({"b.txt": "b"}, parent=base)) == held


@pytest.mark.parametrize(
    "files",
    [{WORKFLOW: "on: push"}, {".github/workflows/ci.yml": None}, {".github/actions/a/x.js": "x"}, {".drone.yml": "x"}],
)
async def test_a_change_to_ci_itself_is_never_held(mirror, base, change, files):
    assert not await can_hold_ci(mirror, base, await change(files))
