"""The short cuts over a large run give what a look at each test gives."""

from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from supervisor.languages.reports import Outcome, case
from supervisor.proof.results import SuiteRun

CASES = st.builds(case, st.sampled_from("ab"), st.sampled_from("axy"), st.sampled_from(Outcome))
RUNS = st.lists(CASES, max_size=7).map(lambda cases: SuiteRun(tuple(cases)))
KEPT = TypeAdapter(SuiteRun)


@settings(max_examples=60)
@given(RUNS, RUNS)
def test_counts_and_differences(run, other):
    for test, count in run.counts.items():
        outcomes = [each.outcome for each in run.cases if each.test == test]
        assert count == tuple(map(outcomes.count, (Outcome.PASS, Outcome.FAIL, Outcome.SKIP)))
    assert {*run.counts} == {each.test for each in run.cases if each.outcome is not Outcome.BROKEN}
    assert {test for test in run.tests if run.count(test) != other.count(test)} <= {*run.unlike(other)}
    assert not run.counts.keys() & run.unlike(run)


def test_a_kept_run_is_counted_as_it_is_read():
    written = KEPT.dump_json(SuiteRun((case("a", "x", Outcome.FAIL),)))
    read = KEPT.validate_json(written)
    assert len(vars(read)["red"]) == 1 and KEPT.dump_json(read) == written
