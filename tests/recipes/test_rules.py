"""What the rules make of a repository's files. Nothing runs."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from supervisor.languages.tables import ProjectFiles
from supervisor.model.proof import Checks, ExampleFile, RuntimeVersion, Service
from supervisor.recipe.commands import around
from supervisor.recipe.detect import recipe_of
from supervisor.store.format import CODEC

CI = ".github/workflows/ci.yml"
TEST = "def test_a(): pass\n"
PYTHON = {"requirements.txt": "pytest\npsycopg\n", "test_a.py": TEST}
DJANGO_TEST = "from django.test import TestCase\nclass TestBase:\n    pass\nclass A(TestCase):\n    def test_a(s): pass"
DJANGO = {"manage.py": "", "requirements.txt": "django", "shop/tests.py": DJANGO_TEST}
COMPOSE = """
services:
  db: {image: "postgres:16-alpine", ports: ["5433:5432"], environment: ["POSTGRES_PASSWORD=${SECRET}"], env_file: .env}
  cache: {image: redis}
"""


def recipe(files, idle_since=None):
    return recipe_of(ProjectFiles(files, {path: text.encode() for path, text in files.items()}), idle_since)


def package(folder="", **fields):
    return {f"{folder}package.json": json.dumps(fields)}


def ci(*steps, **job):
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    return {CI: json.dumps({"jobs": {"test": {"steps": steps, **job}}})}


def python(version):
    return (RuntimeVersion("python", version),)


NPM = "{ npm install || npm install --legacy-peer-deps; }"
SETS_UP_PYTHON = {"uses": "actions/setup-python@v5", "with": {"python-version": "${{ matrix.python }}"}}
MATRIX = {"matrix": {"python": ["3.10", "3.13.1"]}}
ROOTS = {
    "a secret is a dummy": (
        PYTHON | ci("pytest", env={"KEY": "${{ secrets.KEY }}", "RUN": "${{ github.run_id }}"}),
        {"env": {"KEY": "dummy"}},
    ),
    "the sandbox's own variables stay": (
        PYTHON | ci("pytest", env={"PATH": "/x", "LD_PRELOAD": "x.so", "https_proxy": "x", "a b": "c"}),
        {"env": {}},
    ),
    "variables in a step, and in a script that it runs": (
        PYTHON | ci('echo "A=1" >> $GITHUB_ENV', "export B=2\nbash run-tests.sh") | {"run-tests.sh": "C=3 pytest"},
        {"env": {"A": "1", "B": "2", "C": "3"}},
    ),
    "only harmless steps are lifted": (
        PYTHON
        | ci(
            "mkdir data /x", "mkdir logs", "sudo apt install x", "./deploy.sh", "uv run alembic upgrade head", "pytest"
        ),
        {"prepare": "mkdir -p logs && alembic upgrade head"},
    ),
    "no step in a condition or after the tests": (
        PYTHON | ci("if x; then\n  mkdir a\nfi", {"run": "mkdir b", "if": "x"}, "pytest", "mkdir c"),
        {"prepare": ""},
    ),
    "CI's options and further packages": (
        PYTHON | ci("pip install -U pip", "pip install pytest-mock", "pytest -n auto -m 'not live'"),
        {
            "test": "python -m pytest -m 'not live'",
            "setup": "pip install -r requirements.txt pytest && { pip install pytest-mock || true; }",
        },
    ),
    "a matrix": (PYTHON | ci(SETS_UP_PYTHON, "pytest", strategy=MATRIX), {"runtimes": python("3.10 || 3.13")}),
    "3.10 is not 3.1": (
        PYTHON | {CI: "\ufeffjobs:\r\n a:\r\n  steps:\r\n  - with: {python-version: 3.10}\r\n"},
        {"runtimes": python("3.10")},
    ),
    "a version file comes first": (
        PYTHON | {".tool-versions": "python 3.12.4\r\n"} | ci(SETS_UP_PYTHON, "pytest", strategy=MATRIX),
        {"runtimes": python("3.12")},
    ),
    "a service in CI": (
        PYTHON
        | ci(
            "pytest",
            env={"URL": "postgres://shop@db/shop"},
            services={"db": {"image": "pgvector/pgvector:pg17", "env": {"POSTGRES_USER": "shop"}}},
        ),
        {
            "services": (Service("postgres", "17", "shop", "", "shop"),),
            "env": {"URL": "postgres://shop@127.0.0.1/shop"},
        },
    ),
    "a service that we lack": (
        PYTHON | ci("pytest", services={"db": {"image": "mongo:7"}}),
        {"remarks": ("Its tests expect mongo, which I cannot start.",)},
    ),
    "Compose never reads a .env": (
        PYTHON | {"compose.yaml": COMPOSE, ".env": "SECRET=real", ".env.example": "A=1"},
        {"services": (Service("postgres", "16", "", "dummy", "", 5433),), "env": {"SECRET": "dummy"}, "examples": ()},
    ),
    "CI does without Compose": (PYTHON | {"compose.yaml": COMPOSE} | ci("pytest"), {"services": ()}),
    "an example's address": (
        PYTHON | {".env.example": "URL='postgresql://a:b@localhost:5544/c'"},
        {
            "services": (Service("postgres", "", "a", "b", "c", 5544),),
            "examples": (ExampleFile(".env.example", ".env"),),
        },
    ),
    "no copy leaves the repository": (PYTHON | ci("cp test_a.py ../x", "cp /etc/hosts x", "pytest"), {"examples": ()}),
    "Django with a helper class": (
        DJANGO | {"shop/migrations/0001.py": "", "shop/settings/test.py": ""},
        {
            "test": "python manage.py test",
            "migrations": "python manage.py makemigrations --check --dry-run",
            "env": {"DJANGO_SETTINGS_MODULE": "shop.settings.test"},
        },
    ),
    "hashes": (
        {"requirements.txt": "six==1 --hash=sha256:0", "test_a.py": TEST},
        {"setup": "pip install --no-deps -r requirements.txt && pip install pytest"},
    ),
    "PDM": ({"pdm.lock": 'name = "pytest"', "pyproject.toml": "", "test_a.py": TEST}, {"setup": "pdm sync"}),
    "PDM's exported lock": (PYTHON | {"pdm.lock": ""}, {"setup": "pip install -r requirements.txt pytest"}),
    "Pipenv": ({"Pipfile": "", "Pipfile.lock": '"pytest": {}', "test_a.py": TEST}, {"setup": "pipenv sync --dev"}),
    "conda": (
        {"environment.yml": "dependencies: [python=3.12, six=1.17, pip, {pip: [attrs]}]", "test_a.py": TEST},
        {"setup": "pip install 'six==1.17.*' attrs pytest", "runtimes": python("3.12")},
    ),
    "a plug-in's conftest.py": (
        PYTHON | {"plugins/a/setup.py": "", "plugins/a/conftest.py": "", "plugins/a/test_b.py": TEST},
        {"test": "python -m pytest --ignore=plugins/a", "other_parts": ()},
    ),
    "a linter that is installed and configured": (
        PYTHON | {"requirements-dev.txt": "ruff\nmypy", "ruff.toml": ""},
        {"lint": "ruff check .", "typecheck": ""},
    ),
    "no tests, but dependencies and checks": (
        package(dependencies={"a": "1"}, scripts={"build": "vite build", "lint": "eslint", "test": "tsc"}),
        {"setup": NPM, "test": "", "build": "npm run build", "lint": "npm run lint"},
    ),
    "the Dockerfile's version comes before the manifest's range": (
        PYTHON | {"Dockerfile": "FROM python:3.9.10-slim AS build", "setup.cfg": "python_requires = >=3.7"},
        {"runtimes": python("3.9")},
    ),
    "a Poetry application that is no package": (
        {"pyproject.toml": '[tool.poetry]\nname = "my-shop"\n[tool.poetry.dependencies]\npytest = "*"', "app/a.py": ""},
        {"setup": "poetry install --no-root"},
    ),
    "a Poetry package": (
        {"pyproject.toml": '[tool.poetry]\nname = "my-shop"', "poetry.lock": "", "src/my_shop/a.py": ""},
        {"setup": "poetry install"},
    ),
    "pytest is installed, but cannot run Django's tests": (
        DJANGO | {"requirements.txt": "django\npytest"},
        {"test": "python manage.py test", "env": {}},
    ),
    "pytest-django gets manage.py's settings": (
        DJANGO | {"requirements.txt": "pytest-django", "manage.py": "setdefault('DJANGO_SETTINGS_MODULE', 'a.conf')"},
        {"env": {"DJANGO_SETTINGS_MODULE": "a.conf"}},
    ),
    "an empty database is migrated where no CI says how": (
        PYTHON | {".example.env": "URL=postgresql://a@localhost/c", "alembic.ini": ""},
        {"prepare": "{ alembic upgrade head || true; }"},
    ),
    "CI's looser install": (
        package(dependencies={"a": "1"}, scripts={"test": "jest"})
        | {"package-lock.json": "{}"}
        | ci("npm install -g b", "npm i --legacy-peer-deps --silent", "npm test"),
        {"setup": "npm install --legacy-peer-deps"},
    ),
    "plug-ins in a conftest.py below the root": (
        PYTHON | {"shop/tests/conftest.py": "pytest_plugins = 'a'", "shop/tests/test_b.py": TEST},
        {"test": "python -m pytest shop/tests/ test_a.py"},
    ),
    "an application that names a build system, but cannot be built": (
        {"pyproject.toml": '[build-system]\n[project]\nname = "shop"\ndependencies = ["six"]', "api/a.py": ""},
        {"setup": "pip install six"},
    ),
    "an application whose build system ships a package of any name": (
        {"pyproject.toml": '[build-system]\nbuild-backend = "pdm.backend"\n[project]\nname="a"\ndependencies = ["six"]'}
        | {"api/__init__.py": ""},
        {"setup": "pip install -e ."},
    ),
    "drivers that must be built": (
        {"requirements.txt": "psycopg2==2.9\nmysqlclient>=2"},
        {"runtimes": tuple(map(RuntimeVersion, ("python", "cc", "libpq", "libmariadb")))},
    ),
    "a driver that comes built": ({"requirements.txt": "psycopg2-binary"}, {"runtimes": (RuntimeVersion("python"),)}),
    "the extras of Hatch's environment": (
        {"pyproject.toml": '[build-system]\n[project]\nname = "a"\n[tool.hatch.envs.test]\nfeatures = ["i18n"]'}
        | {"src/a/__init__.py": ""},
        {"setup": "pip install -e '.[i18n]'"},
    ),
    "a plug-in that only pytest's configuration shows": (
        PYTHON | {"pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = a"},
        {"setup": "pip install -r requirements.txt pytest pytest-django"},
    ),
    "Maven, with modules and beside Gradle": (
        {"pom.xml": "<project><properties><java.version>1.8</java.version></properties></project>", "build.gradle": ""}
        | {"a/pom.xml": "<project/>", "a/src/test/java/ATest.java": ""},
        {
            "test": "mvn -B -o test -Dmaven.test.failure.ignore",
            "runtimes": (RuntimeVersion("java", ">=8"), RuntimeVersion("maven")),
            "other_parts": (),
        },
    ),
    "Gradle's wrapper": (
        {"build.gradle.kts": "jvmToolchain(21)", "gradle/wrapper/gradle-wrapper.jar": "", "src/test/kotlin/A.kt": ""},
        {
            "test": "sh gradlew --no-daemon --no-build-cache --continue --offline test",
            "runtimes": (RuntimeVersion("java", "21"),),
        },
    ),
    "PHPUnit": (
        {"composer.json": '{"require": {"php": "^7.4|^8.0", "phpunit/phpunit": "9"}}', "tests/CartTest.php": ""},
        {
            "test": "vendor/bin/phpunit --log-junit phpunit-report.xml tests",
            "runtimes": (RuntimeVersion("php", "^7.4 || ^8.0"),),
        },
    ),
    "a .NET solution": (
        {"A.sln": "", "A/A.csproj": "<TargetFramework>net8.0<", "T/T.csproj": 'Include="Microsoft.NET.Test.Sdk"'},
        {"test": "dotnet test A.sln --no-restore --logger trx", "runtimes": (RuntimeVersion("dotnet", "8.0.x"),)},
    ),
    "a pnpm that needs a newer Node than the package does": (
        package(scripts={"test": "jest"}, packageManager="pnpm@11.1.0", engines={"node": "^18.17 || >=20"}),
        {"runtimes": (RuntimeVersion("node", ">=22.13"),)},
    ),
    "an odd Node": (
        package(scripts={"test": "jest"}) | {".nvmrc": "v23.1"},
        {"runtimes": (RuntimeVersion("node", "23 || 24"),)},
    ),
    "a choice by the matrix, and extras that only the test step names": (
        {"pyproject.toml": "", "uv.lock": 'name = "pytest"', "test_a.py": TEST}
        | ci(
            "uv run --extra db pytest",
            env={"URL": "${{ matrix.db != 'lite' && 'x' || matrix.db == 'lite' && 'y' || 'z' }}"},
            strategy={"matrix": {"db": ["lite", "other"]}},
        ),
        {"env": {"URL": "y"}, "setup": "uv sync --extra db --frozen"},
    ),
    "a test script that never ends": (
        package(scripts={"test": "jest --watchAll", "test:ci": "jest"}),
        {"test": "npm run test:ci"},
    ),
    "generation at install": (
        package(scripts={"postinstall": "patch-package && node generate.js", "prepare": "husky"}),
        {"prepare": "node generate.js"},
    ),
}


@pytest.mark.parametrize("kind", ROOTS)
def test_the_root(kind):
    files, wanted = ROOTS[kind]
    found = recipe(files)
    assert {name: getattr(found, name) for name in wanted} == wanted
    assert CODEC.loads(Checks, CODEC.dumps(found)) == found


JEST = {"scripts": {"test": "jest"}, "devDependencies": {"jest": "30"}}
PARTS = {
    "a pnpm workspace": (
        package() | {"pnpm-workspace.yaml": "packages: ['apps/*']"} | package("apps/a/", **JEST),
        [("", "pnpm install", ""), ("apps/a", "", "pnpm test")],
    ),
    "a workspace that tests itself": (
        package(workspaces=["a"], scripts={"test": "turbo test"}) | package("a/", **JEST),
        [("", NPM, "npm run test -- --continue")],
    ),
    "a workspace beside Python": (
        PYTHON | package(workspaces=["a"]) | package("a/", **JEST),
        [("", f"pip install -r requirements.txt pytest && {NPM}", "python -m pytest"), ("a", "", "npm test")],
    ),
    "a uv workspace": (
        {"pyproject.toml": "[tool.uv.workspace]\nmembers = ['api']", "uv.lock": "", "api/pyproject.toml": ""}
        | {"api/test_a.py": TEST},
        [("", "uv sync --frozen --all-packages", ""), ("api", "", "python -m pytest")],
    ),
    "no examples or documentation": (
        package("web/", **JEST) | package("docs/", **JEST) | package("examples/a/", **JEST),
        [("web", NPM, "npm test")],
    ),
}


@pytest.mark.parametrize("kind", PARTS)
def test_parts(kind):
    files, wanted = PARTS[kind]
    assert [(part.name, part.setup, part.test) for part in recipe(files).parts] == wanted


def test_a_workspace_prepares_every_member_before_any_test():
    files = package(workspaces=["app", "lib"]) | package("app/", **JEST) | package("lib/", scripts={"prepare": "tsc"})
    found = recipe(
        files | package("site/", scripts={"postinstall": "tsc"}, dependencies={"a": "1"}) | {"site/yarn.lock": ""}
    )
    app = next(part for part in found.parts if part.name == "app")
    assert [part.name for part in around(found, app) if part.prepare] == ["lib"]


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize("text", ["jobs: [", "a: &a [*a]", LAUGHS, "#" * 300_000, "words"], ids=lambda text: text[:7])
def test_a_workflow_that_cannot_be_read_is_skipped_with_a_word(text):
    found = recipe(PYTHON | {CI: text})
    assert found.test == "python -m pytest" and CI in found.remarks[0]


KEYS = "jobs steps run uses with env services image ports environment strategy matrix include build working-directory"
WORDS = st.sampled_from(["pytest", "postgres", "${{ matrix.run }}", "./", "cp a", "cd ..", "'", "${A}", "5432:5432"])
TABLES = st.recursive(
    WORDS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(TABLES, TABLES)
def test_no_shape_of_workflow_or_compose_file_stops_detection(job, step):
    workflow = {"jobs": {"a": job, "b": {"steps": [step, {"run": "docker compose up\npytest"}], "services": job}}}
    files = {CI: json.dumps(workflow), "compose.yml": json.dumps({"services": {"a": job, "b": step}})}
    assert recipe(PYTHON | files).test == "python -m pytest"
