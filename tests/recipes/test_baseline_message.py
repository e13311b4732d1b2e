"""What the owner is told of a set-up or a baseline that is not all green."""

from dataclasses import replace

import pytest

from bot.messages import projects
from supervisor.model.project import Project
from supervisor.model.proof import Baseline, Checks, PartBaseline, Tally
from supervisor.proof import errors
from supervisor.recipe.install import error_lines

BOTH = ["Work it out for me", "Full output"]


@pytest.mark.parametrize(
    ("passed", "failed", "red_checks", "buttons"),
    [(218, 109, (), BOTH), (218, 4, (), BOTH[1:]), (2, 1, (), BOTH[1:]), (9, 0, ("lint",), BOTH[1:]), (9, 0, (), [])],
)
def test_many_failures_name_their_error_and_whatever_is_red_is_a_press_away(passed, failed, red_checks, buttons):
    tally = Tally(passed, failed)
    part = PartBaseline("", tally, files=5, loaded=5, error="No manifest" if failed else "")
    baseline = Baseline(tally, ("test_a",) * failed, parts=(part,), red_checks=red_checks)
    message = projects.checked(Project(name="shop", path="/shop", baseline=baseline))
    text = "".join(each.text for each in message.parts)
    assert [button.label for row in message.buttons for button in row] == buttons
    assert ("The commonest error: No manifest" in text) is (buttons == BOTH)


def test_an_installers_own_source_is_no_cause():
    output = "  670│  if isinstance(e, ProxyError):\n→ 671│    raise ProxyError(e)\n\nFailed to reach the index"
    assert error_lines(output) == "Failed to reach the index"


@pytest.mark.parametrize("label", ["", "[pipenv.exceptions.InstallError]: "])
def test_a_failed_build_is_told_by_its_own_error(label):
    lines = [
        "Collecting markupsafe==1.0",
        "      Exception: Can not find valid pkg-config name.",
        "  error: subprocess-exited-with-error",
        "  ╰─> [17 lines of output]",
        "      ImportError: cannot import name 'Feature' from 'setuptools'",
        "      [end of output]",
        *(f"WARNING: Location {number} is ignored" for number in range(6)),
        "× Getting requirements to build wheel did not run successfully.",
        "│ exit code: 1",
        "╰─> See above for output.",
    ]
    assert error_lines("\n".join(label + line for line in lines)).splitlines() == [
        "Exception: Can not find valid pkg-config name.",
        "ImportError: cannot import name 'Feature' from 'setuptools'",
        "× Getting requirements to build wheel did not run successfully.",
    ]


def test_a_set_up_that_reaches_no_host_is_not_blamed_on_the_checks_network():
    project = Project(name="shop", path="/shop", problem="Set-up failed: x was not reached: Name or service not known.")
    assert "network on" not in "".join(each.text for each in projects.checked(project).parts)


@pytest.mark.parametrize(
    ("output", "network", "advised"),
    [
        (" ❯ getCSS index.mjs:304:21\n\nCaused by: Error: getaddrinfo EAI_AGAIN fonts.example\n", False, True),
        ("E   socket.gaierror: [Errno -3] Temporary failure in name resolution", False, True),
        ("E   ConnectionError: [Errno -2] Name or service not known", True, False),
        ("E   ConnectionError: [Errno -2] Name or service not known", False, True),
        ("E   KeyError: 'SECRET'", False, False),
    ],
)
def test_tests_that_want_the_internet_are_told_that_they_have_none(output, network, advised):
    error, _ = errors.commonest([output])
    part = PartBaseline("", Tally(0, 5), files=5, loaded=5, works=False, error=error)
    project = Project(name="shop", path="/shop", found=Checks(network=network))
    for state in ({"problem": error}, {"baseline": Baseline(part.tally, parts=(part,))}):
        text = "".join(each.text for each in projects.checked(replace(project, **state)).parts)
        assert error and error in text
        assert ("/set shop network on" in text) is advised
