from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from guards.paths import is_protected, is_secret_file
from guards.shell.model import glob_matches


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("migrations", "migrations/2024/1.sql", "migrations_old/1.sql"),
        ("./docs/", "docs/a.md", "src/docs/a.md"),
        ("*.lock", "web/yarn.lock", "lock.py"),
        (".github/**", ".github/workflows/ci.yml", "github/x"),
        ("**/schema.sql", "schema.sql", "my-schema.sql"),
        ("src/**/gen", "src/a/b/gen/x.py", "src/general/x.py"),
        ("app/[id]", "app/[id]/page.tsx", "app/home/page.tsx"),
    ],
)
def test_protected_patterns(pattern, inside, outside):
    assert is_protected(inside, [pattern])
    assert not is_protected(outside, [pattern])


@pytest.mark.parametrize(
    "path",
    [".env", "api/.env.production", "prod.env", "/home/a/.ssh/config", "id_rsa", "certs/server.key", "secrets.yaml"],
)
def test_secret_files(path):
    assert is_secret_file(path)


@pytest.mark.parametrize(
    "path", [".env.example", "src/env.ts", "id_rsa.pub", "secrets.py", "certs/fullchain.pem", "tests/data/a.key", ""]
)
def test_files_that_only_look_secret(path):
    assert not is_secret_file(path)


@given(st.text("ab/", max_size=4), st.text("ab/*?", max_size=4))
def test_the_glob_shortcut_agrees_with_fnmatch(text, glob):
    assert glob_matches(text, glob) == fnmatchcase(text, glob)
