import asyncio
import itertools
import re
import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from supervisor.languages.registry import LANGUAGES, any_language
from supervisor.system.recent import Recent
from tests.repos import commit


class Answer:
    pass


async def test_only_the_last_used_are_kept():
    recent, numbers = Recent(2), itertools.count()
    answers = [await recent.get(key, lambda: asyncio.sleep(0, next(numbers))) for key in "abacab"]
    assert answers == [0, 1, 0, 2, 0, 3]


async def test_an_old_answer_is_freed_unasked():
    recent = Recent(2, seconds=0.01)
    answer = weakref.ref(await recent.get("a", lambda: asyncio.sleep(0, Answer())))
    await asyncio.sleep(0.05)
    assert answer() is None


async def test_a_mirror_recalls_nothing_by_a_name_that_moves_and_shares_nothing(mirror, tmp_path):
    commit(tmp_path / "api", {"a": "1"})
    first = await mirror.follow(tmp_path / "api", "main")
    for name in (first, "target"):
        (await mirror.files(name)).clear()
        (await mirror.changes(first, name)).append(None)
    commit(tmp_path / "api", {"b": "2"})
    await mirror.follow(tmp_path / "api", "main")
    assert ([*await mirror.files(first)], [*await mirror.files("target")]) == (["a"], ["a", "b"])
    assert (len(await mirror.changes(first, first)), len(await mirror.changes(first, "target"))) == (0, 1)


async def test_a_composed_commit_that_is_lost_is_made_again(mirror, tmp_path):
    commit(tmp_path / "api", {"a": "1", "b": "2"})
    base = await mirror.follow(tmp_path / "api", "main")
    await mirror.compose(base, {"a": None})
    await mirror.git("prune")
    assert [*await mirror.files(await mirror.compose(base, {"a": None}))] == ["b"]


@pytest.mark.parametrize("field", ["manifests", "test_paths", "test_config", "lint_config", "build_files"])
@settings(max_examples=25)
@given(data=st.data())
def test_patterns_that_are_joined_match_what_each_does(field, data):
    patterns = [r"(^|/)a[|(]\|b$|^c|(^|/)(d|e)f", *filter(None, (getattr(each, field) for each in LANGUAGES))]
    found = data.draw(st.from_regex(data.draw(st.sampled_from(patterns)), alphabet=st.characters(codec="ascii")))
    joined = any_language(lambda language: getattr(language, field), patterns[0])
    for path in (found, found[1:], found[:-1], f"x{found}"):
        assert bool(joined.search(path)) == any(re.search(each, path, re.MULTILINE) for each in patterns)
