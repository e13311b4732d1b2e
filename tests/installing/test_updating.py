"""A set-up that starts from the last one, with the real pip, uv and npm and an index on loopback."""

import json

import pytest

from supervisor.languages.reinstalling import can_update, updating_command
from tests.proof.projects import need
from tests.repos import git


@pytest.mark.parametrize(
    ("command", "updates"),
    [
        ("pip install 'pip>=25.1' && pip install -r requirements.txt -e '.[test]'", True),
        ("uv sync --frozen && uv pip install pytest", True),
        ("pnpm install --frozen-lockfile", True),
        ("{ npm ci || npm install --legacy-peer-deps; }", True),
        ("{ npm ci || npm run setup; } && make", False),
        ("pip install -q -r requirements.txt", False),
        ("uv sync && pip install pytest", False),
        ("npm ci && npm run build", False),
        ("pip install -r requirements.txt; python generate.py", False),
        ("pip install $(cat packages)", False),
        ("make setup", False),
    ],
)
def test_only_plain_installs_are_updated(command, updates):
    assert bool(updating_command(command)) is updates


def package(version, locked=None, **fields):
    lock = {"packages": {"": {"dependencies": {"a": locked or version}}}}
    manifest = {"dependencies": {"a": version}, **fields}
    return {"package.json": json.dumps(manifest, indent=1), "package-lock.json": json.dumps(lock)}


@pytest.mark.parametrize(
    ("new", "updates"),
    [
        ({"requirements.txt": "a==2\nb<3\n"}, True),
        ({"requirements.txt": "a==1\nb<3\nc\n"}, True),
        ({"requirements.txt": "a\nb<3\n"}, False),
        ({"requirements.txt": "a==1\nb<4\n"}, False),
        (package("^2"), True),
        (package("^2", locked="^1"), False),
        (package("^2", scripts={"postinstall": "patch-package"}), False),
        ({"package.json": "{"}, False),
    ],
)
def test_an_update_must_give_what_a_fresh_install_would(new, updates):
    assert can_update({"requirements.txt": "a==1\nb<3\n", **package("^1")}, new) is updates


def needing(**versions):
    return {"package.json": json.dumps({"dependencies": versions}, indent=1)}


async def installed(project, base, script, manifests=None):
    workspace, extras = await project.project_checks.open(project.home.scratch(), base, manifests or base, manifests)
    return (await workspace.run(["sh", "-c", f"({script}) 2>/dev/null"], extras, timeout=60)).text.split()


async def commit_on_main(project, files):
    git(project.folder, "checkout", "-q", "main")
    await project.start(files, setup=project.project_checks.checks.setup)
    return project.base


async def shares_a_file(project, one, other, pattern):
    entries = [(await project.project_checks.setup(*given)).entry for given in (one, other)]
    return len({next(entry.glob(pattern)).stat().st_ino for entry in entries}) == 1


@pytest.mark.slow
@pytest.mark.parametrize("installer", ["pip", "uv pip"])
async def test_python_packages_are_updated_and_the_rest_are_gone(project, index, installer):
    index.wheel("same", "1", {"same/__init__.py": ""})
    index.wheel("old", "1", {"old/__init__.py": "", "old/first.py": ""})
    index.wheel("old", "2", {"old/__init__.py": "", "old/second.py": ""})
    index.wheel("gone", "1", {"gone/__init__.py": ""}, needs=["inner"])
    index.wheel("inner", "1", {"inner/__init__.py": ""})
    index.wheel("unlanded", "1", {"unlanded/__init__.py": ""})
    script = 'for m in same old.first old.second gone inner unlanded; do python -c "import $m" && echo $m; done'
    files = {"app.py": "", "requirements.txt": "same\nold==1\ngone\n"}
    first = (await project.start(files, setup=f"{installer} install -r requirements.txt")).base
    await project.project_checks.setup(first)
    approved = await project.change({"requirements.txt": ("", "unlanded\n")})
    await project.project_checks.setup(first, approved)

    second = await commit_on_main(project, {"requirements.txt": "same\nold==2\n"})
    assert await installed(project, second, script) == ["same", "old.second"]
    assert await installed(project, first, script) == ["same", "old.first", "gone", "inner"]
    kept = "deps/venv/lib/*/site-packages/same/__init__.py"
    assert await shares_a_file(project, [first], [second], kept)
    assert not await shares_a_file(project, [first], [first, approved], kept)


@pytest.mark.slow
async def test_npm_packages_are_updated_and_the_rest_are_gone(project, index):
    need("npm")
    for name, fields in {"same": {}, "inner": {}, "new": {}, "gone": {"dependencies": {"inner": "1"}}}.items():
        index.npm(name, "1.0.0", "", **fields)

    async def locked(*names):
        files = needing(**dict.fromkeys(names, "1"))
        await project.start(files, setup="npm install --package-lock-only")
        made = (await project.project_checks.setup(project.base)).entry / "copied/package-lock.json"
        return files | {"package-lock.json": made.read_text()}

    before, after = await locked("gone", "same"), await locked("new", "same")
    first = (await project.start(before)).base
    await project.project_checks.setup(first)
    second = await commit_on_main(project, after)
    assert await installed(project, second, "ls node_modules") == ["new", "same"]
    assert await installed(project, first, "ls node_modules") == ["gone", "inner", "same"]
    assert await shares_a_file(project, [first], [second], "mounted/node_modules/same/index.js")


@pytest.mark.slow
@pytest.mark.download
async def test_pnpm_packages_are_updated_and_the_rest_are_gone(project):
    need("npm")
    first = (await project.start(needing(bytes="3.1.2", debug="4.3.4"), setup="pnpm install")).base
    await project.project_checks.setup(first)
    second = await commit_on_main(project, needing(bytes="3.1.2", vary="1.1.2"))
    script = "ls node_modules; ls node_modules/.pnpm | grep @"
    assert await installed(project, second, script) == ["bytes", "vary", "bytes@3.1.2", "vary@1.1.2"]
    assert await shares_a_file(project, [first], [second], "mounted/node_modules/bytes/index.js")
