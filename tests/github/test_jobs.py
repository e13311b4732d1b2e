import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from supervisor.github.logs import LONGEST_LOG, telling_end
from tests.github.records import Run

COMMIT, OTHER = "a" * 40, "b" * 40
FAILED_STEP = "##[error]Process completed with exit code 1."


@pytest.fixture
def failures(repository):
    async def call():
        return [(job.name, job.log) for job in await repository.failed_jobs(COMMIT)]

    return call


async def test_a_failed_job_comes_with_the_telling_end_of_its_log(server, repository, fake, token, caplog):
    lines = [*["Downloading"] * 60_000, f"\x1b[31mFAILED\x1b[0m with {token}", FAILED_STEP, *["Cleaning up"] * 900]
    fake.fail_ci(COMMIT, "test", "".join(f"2030-01-01T00:00:00.1234567Z {line}\r\n" for line in lines))
    fake.pass_ci(COMMIT, "lint")
    fake.fail_ci(OTHER, "other", "Not this commit")

    with caplog.at_level(logging.INFO):
        [job] = await repository.failed_jobs(COMMIT)
    assert (job.name, job.commit) == ("test", COMMIT)
    assert job.log.startswith("Downloading\n")
    assert job.log.endswith(f"Downloading\nFAILED with [secret]\n{FAILED_STEP}")
    assert ["Authorization" in headers for headers in server.storage.headers_seen] == [False]
    assert "/logs" in caplog.text
    assert "sig=" not in caplog.text


async def test_only_the_latest_attempt_of_the_latest_run_counts(server, fake, failures):
    fake.fail_ci(COMMIT, "test", "First")
    fake.fail_ci(COMMIT, "test", "Second")
    assert await failures() == [("test", "Second")]
    fake.runs.append(Run(next(server.ids), COMMIT))
    fake.pass_ci(COMMIT, "test")
    assert await failures() == []


async def test_an_expired_log_still_leaves_the_failure(fake, failures):
    fake.fail_ci(COMMIT, "test", None)
    assert await failures() == [("test", "")]


async def test_a_workflow_that_could_not_start_is_a_failure(server, fake, failures):
    fake.runs.append(Run(next(server.ids), COMMIT))
    assert await failures() == [("CI", ".github/workflows/ci.yml failed before any job started.")]


async def test_a_broken_matrix_costs_ten_logs(server, fake, failures):
    for n in range(30):
        fake.fail_ci(COMMIT, f"test {n}", "Failed")
    assert len(await failures()) == len(server.storage.headers_seen) == 10


async def test_other_services_count_as_far_as_the_token_sees_them(server, repository, fake, failures):
    fake.pass_ci(COMMIT, "test")
    assert not await repository.has_outside_ci(COMMIT)
    fake.report_status(COMMIT, "build", "error", "Out of memory")
    fake.report_status(COMMIT, "preview", "pending", None)
    fake.report_check(COMMIT, "audit", "failure", "Two findings")
    assert await repository.has_outside_ci(COMMIT)
    assert await failures() == [("build", "Out of memory"), ("audit", "Two findings")]
    server.withheld.add("checks=read")
    assert await failures() == [("build", "Out of memory")]


@given(st.lists(st.sampled_from(["\n", "\r\n", "##[error]", FAILED_STEP, "\x1b[1m", "x" * 2500, "y"])).map("".join))
def test_any_log_is_bounded_and_plain(log):
    end = telling_end(log, str)
    assert len(end) <= LONGEST_LOG
    assert "\x1b" not in end
    assert end or not log.replace("\x1b[1m", "").strip()
