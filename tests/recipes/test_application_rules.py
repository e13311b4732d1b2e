"""What the rules make of the habits of real applications. Nothing runs."""

import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from supervisor.model.proof import RuntimeVersion, Service
from tests.recipes.test_rules import CI, DJANGO, PYTHON, TEST, ci, package, python, recipe

MANAGE = "setdefault('DJANGO_SETTINGS_MODULE', 'site.conf')"
POSTGRES = {"db": {"image": "postgres:16", "env": {"POSTGRES_PASSWORD": "pw", "POSTGRES_DB": "shop"}}}
LOCK = {"packages": {"node_modules/vite": {"engines": {"node": "^22.12 || >=24"}}, "node_modules/b": {"engines": []}}}


def scripts(**named):
    listed = {name.replace("_", ":"): line for name, line in named.items()}
    return package(scripts=listed, devDependencies={"vite": "8"}) | {"test/a.js": ""}


def node(version):
    return (RuntimeVersion("node", version),)


def jobs(**named):
    return {CI: json.dumps({"jobs": named})}


def job(line, **more):
    return {"steps": [{"run": line}], **more}


def compose(**services):
    return {"compose.yml": json.dumps({"services": services})}


def databases(**entries):
    listed = "".join(f"'{key}': {value}, " for key, value in entries.items())
    return {"site/settings.py": f"DATABASES = {{'default': {{'ENGINE': 'django.db.backends.postgresql', {listed}}}}}"}


CASES = {
    "a linter before the tests becomes the lint check": (
        scripts(test="xo && NODE_ENV=test ava"),
        {"test": "NODE_ENV=test npx ava", "lint": "npx xo"},
    ),
    "a hook that lints, and one that builds": (
        scripts(pretest="npm run lint && npm run build", test="mocha", lint="node check.js", build="tsc"),
        {"test": "npm run build && npx mocha"},
    ),
    "a script with nothing to drop stays whole": (scripts(pretest="tsc", test="mocha 'a&&b'"), {"test": "npm test"}),
    "browser tests go, with their build": (
        scripts(test="run-s test:*", test_a="vitest run", test_b="vite build && cypress run"),
        {"test": "npm run test:a"},
    ),
    "Cypress alone is no suite": (scripts(test="npm run css && cypress run", css="tailwind"), {"test": ""}),
    "Playwright alone is": (scripts(test="playwright test"), {"test": "npm test"}),
    "unit tests under another name": (
        scripts(test="playwright test", test_e2e="vitest e2e", test_server="mocha"),
        {"test": "npm run test:server"},
    ),
    "a test script whose configuration is gone": (
        scripts(test="jest --config old.js", test_unit="jest --config test/a.js"),
        {"test": "npm run test:unit"},
    ),
    "watching": (scripts(test="mocha --watch"), {"test": "npx mocha"}),
    "Angular": (scripts(test="ng test"), {"test": "npx ng test --watch=false"}),
    "CI chooses among lock files": (
        scripts(test="jest") | {"yarn.lock": "", "package-lock.json": "{}"} | ci("npm ci", "npm test"),
        {"setup": "npm ci", "test": "npm test"},
    ),
    "CI leaves install scripts out": (
        scripts(test="jest") | {"package-lock.json": "{}"} | ci("npm ci --ignore-scripts", "npm test"),
        {"setup": "{ npm ci || npm ci --ignore-scripts; }"},
    ),
    "CI tests with a script that has no suffix": (
        PYTHON | jobs(a=job("poetry run ./scripts/test", env={"MODE": "ci"})),
        {"env": {"MODE": "ci"}},
    ),
    "a dependency needs a newer Node": (
        scripts(test="jest") | {"package-lock.json": json.dumps(LOCK), ".nvmrc": "20"},
        {"runtimes": node(">=22")},
    ),
    "the same under pnpm": (
        scripts(test="jest") | {"pnpm-lock.yaml": "  vite@8.0.0:\n    resolution: {}\n    engines: {node: '>=22'}\n"},
        {"runtimes": node(">=22")},
    ),
    "a database that only Prisma's schema names": (
        package(scripts={"test": "jest"}, devDependencies={"prisma": "6"})
        | {"src/prisma/schema.prisma": 'provider = "prisma-client-js"\nprovider = "mysql"\nurl = env("STORE")'},
        {
            "env": {"STORE": "mysql://root:root@127.0.0.1/test"},
            "services": (Service("mysql", "", "root", "root", "test"),),
            "prepare": "npx prisma generate && { npx prisma db push || true; }",
        },
    ),
    "a Node's nickname": (scripts(test="jest") | {".nvmrc": "lts/iron\n"}, {"runtimes": node("20")}),
    "a Node too old for the probes": (scripts(test="jest") | {".nvmrc": "10"}, {"runtimes": node("14")}),
    "a browser that another package brings along": (
        scripts(test="jest") | {"yarn.lock": "puppeteer@^21:"},
        {"env": {"PUPPETEER_SKIP_DOWNLOAD": "1"}},
    ),
    "a publishing job's version comes after the Dockerfile's": (
        PYTHON | {"Dockerfile": "FROM python:3.12"} | ci({"with": {"python-version": "3.9"}}),
        {"runtimes": python("3.12")},
    ),
    "a version that the manifest refuses": (
        PYTHON | {".python-version": "3.9", "pyproject.toml": "[project]\nrequires-python = '>=3.11'"},
        {"runtimes": python(">=3.11")},
    ),
    "testing packages that nobody declared": (
        PYTHON | {"test_a.py": "from fastapi.testclient import TestClient\nimport psycopg\ndef test_a(mocker): pass"},
        {"setup": "pip install -r requirements.txt pytest pytest-mock httpx"},
    ),
    "a module of its own is no such package": (
        PYTHON | {"test_a.py": f"import responses\n{TEST}", "responses.py": ""},
        {"setup": "pip install -r requirements.txt pytest"},
    ),
    "the group that holds pytest": (
        {"pyproject.toml": "[dependency-groups]\ndev = ['ruff']\nqa = ['pytest']", "uv.lock": 'name = "pytest"'}
        | {"test_a.py": TEST},
        {"setup": "uv sync --frozen --group qa"},
    ),
    "tox's extras and variables": (
        {"setup.py": "", "tox.ini": "[testenv]\ncommands = pytest\nextras = web\nsetenv =\n A = 1\n B = {envdir}"}
        | {"test_a.py": TEST},
        {"setup": "pip install -e '.[web]' pytest", "env": {"A": "1"}},
    ),
    "CI's groups, and its uv with no lock file": (
        PYTHON | ci("pip install --group main", "uv sync --extra web", "pytest"),
        {"setup": "pip install -r requirements.txt pytest && { pip install --group main -e '.[web]' || true; }"},
    ),
    "a tests.py beside test_*.py": (
        PYTHON | {"shop/tests.py": TEST},
        {"test": "python -m pytest -o 'python_files=tests.py test_*.py *_test.py'"},
    ),
    "modules in a folder that is no package": (
        PYTHON | {"test_a.py": f"from shop.cart import a\n{TEST}", "backend/shop/cart.py": ""},
        {"test": "PYTHONPATH=backend python -m pytest"},
    ),
    "CI chooses the runner": (
        DJANGO | {"conftest.py": ""} | ci("python manage.py test"),
        {"test": "python manage.py test"},
    ),
    "CI tests from a folder inside": (
        PYTHON | ci("cd src\nexport PYTHONPATH=$PYTHONPATH:$(pwd)/lib\npytest"),
        {"test": "cd src && python -m pytest", "env": {"PYTHONPATH": "/workspace/repo/src/lib"}},
    ),
    "pytest with Django one folder down": (
        {"requirements.txt": "pytest-django", "web/manage.py": MANAGE, "web/a/test_a.py": TEST},
        {"test": "cd web && python -m pytest", "env": {"DJANGO_SETTINGS_MODULE": "site.conf"}},
    ),
    "Flask's manage.py": (
        {"manage.py": "import flask", "test_a.py": "class A(TestCase): ..."},
        {"test": "python -m unittest"},
    ),
    "static files that must be collected": (
        DJANGO | {"site/settings.py": "S = 'whitenoise.storage.CompressedManifestStaticFilesStorage'"},
        {"prepare": "{ (python manage.py collectstatic --noinput) || true; }"},
    ),
    "static files whose manifest is committed": (
        DJANGO | {"site/settings.py": "S = 'ManifestStaticFilesStorage'", "static/staticfiles.json": "{}"},
        {"prepare": ""},
    ),
    "variables that the settings insist on, and the example leaves empty": (
        DJANGO
        | {"site/settings.py": "A = os.environ['MAIL_PORT']\nB = env('KEY')\nC = env('C1', default=1)\nD = env('D1')"}
        | {".env.example": "KEY=\nD1=x"},
        {"env": {"MAIL_PORT": "1025", "KEY": "dummy"}},
    ),
    "none where a .env is committed, which is not read": (
        DJANGO | {"site/settings.py": "B = env('KEY')", ".env": ""},
        {"env": {}},
    ),
    "pydantic's settings get values of their types": (
        PYTHON | {"app/config.py": "class S(BaseSettings):\n    echo: bool\n    workers: int\n    name: str"},
        {"env": {"ECHO": "0", "WORKERS": "1025", "NAME": "dummy"}},
    ),
    "none where pydantic's settings come from a committed file": (
        PYTHON
        | {"app/config.py": "class S(BaseSettings):\n    name: str\n    model_config = dict(env_file=FILE)"}
        | {"app/stages/test.env": "NAME=a"},
        {"env": {}},
    ),
    "pydantic's settings need a database": (
        PYTHON | {"app/config.py": "class S(BaseSettings):\n    database_url: str\n    name: str = 'a'"},
        {
            "env": {"DATABASE_URL": "postgresql://postgres:postgres@127.0.0.1:5432/postgres"},
            "services": (Service("postgres", "", "postgres", "postgres", "postgres"),),
        },
    ),
    "a database that only Django's settings name": (
        DJANGO | databases(NAME="os.getenv('DB_NAME')", USER="'shop'", PASSWORD="os.getenv('DB_PASS', 'p/w')"),
        {"env": {"DB_NAME": "postgres"}, "services": (Service("postgres", "", "shop", "p/w", "postgres", 5432),)},
    ),
    "secrets get the service's address, or the example's value": (
        PYTHON
        | {".env.example": "DB_URL=postgresql+asyncpg://a@b/c\nORIGINS=[]"}
        | ci("pytest", services=POSTGRES, env=dict.fromkeys(("DB_URL", "DB_PORT", "ORIGINS"), "${{ secrets.A }}")),
        {"env": {"DB_URL": "postgresql+asyncpg://postgres:pw@127.0.0.1:5432/shop", "DB_PORT": "5432", "ORIGINS": "[]"}},
    ),
    "services from an action, a container and the CI machine": (
        PYTHON
        | ci(
            {"uses": "a/redis-github-action@1", "with": {"redis-port": "6380"}},
            "docker run -d --name postgres -e POSTGRES_PASSWORD=pw -p 5433:5432 postgres:15",
            "sudo systemctl start mysql.service",
            "pytest",
        ),
        {
            "services": (
                Service("redis", port=6380),
                Service("postgres", "15", "", "pw", "", 5433),
                Service("mysql", password="root"),
            )
        },
    ),
    "none for another row of the matrix": (
        PYTHON
        | ci(
            {"run": "sudo service mysql start", "if": "matrix.db == 'mysql'"},
            "pytest",
            strategy={"matrix": {"db": ["sqlite", "mysql"]}},
        ),
        {"services": ()},
    ),
    "Compose's guesses and live settings are not for tests": (
        DJANGO
        | {"requirements.txt": "psycopg", "site/settings/test.py": ""}
        | compose(
            web={
                "build": ".",
                "environment": ["ADMIN=${A}", "MODE=production", "DJANGO_SETTINGS_MODULE=a", "B=1", "API=http://web"],
            },
            db={"image": "postgres"},
        ),
        {"env": {"DJANGO_SETTINGS_MODULE": "site.settings.test", "B": "1"}},
    ),
    "the job with services, since all tests run": (
        PYTHON | jobs(a=job("pytest unit"), b=job("pytest", services=POSTGRES)),
        {"services": (Service("postgres", "16", "", "pw", "shop"),)},
    ),
    "unless another runs the same without": (
        PYTHON | jobs(a=job("pytest", services=POSTGRES), b=job("pytest")),
        {"services": ()},
    ),
    "CI tests in a container, which Compose gives its variables": (
        PYTHON
        | ci("docker compose exec web pytest")
        | {".env.example": "KEY=1\nPOSTGRES_USER=shop\nDATA=/data"}
        | compose(
            web={"build": ".", "env_file": ".env", "environment": {"DB_HOST": "db"}},
            db={"build": "db", "env_file": ".env", "environment": {"POSTGRES_PASSWORD": "pw"}, "ports": ["5433:5432"]},
        ),
        {
            "env": {"KEY": "1", "POSTGRES_USER": "shop", "DB_HOST": "127.0.0.1"},
            "services": (Service("postgres", "", "shop", "pw", "shop"),),
        },
    ),
    "CI prepares with the project's own command line": (
        PYTHON | ci("uv run shop translations compile", "shop db upgrade", "shop serve", "echo generate", "pytest"),
        {"prepare": "{ shop translations compile || true; } && { shop db upgrade || true; }"},
    ),
    "a key that CI makes up": (
        PYTHON
        | ci(*(f'echo "{name}=$(openssl rand -hex 32)" >> $GITHUB_ENV' for name in ("A_SECRET", "DAY")), "pytest"),
        {"env": {"A_SECRET": "ab" * 32}},
    ),
    "CI writes a file, runs a command of the project's, and names git's user": (
        PYTHON
        | {"hook": ""}
        | ci(
            'echo "A=1" >> .env',
            "echo a > ../b",
            "cp hook .git/hooks/a",
            "python manage.py themes",
            "git config --global user.name A",
            "git config --global core.pager x",
            "pytest",
        ),
        {
            "prepare": 'echo "A=1" >> .env && { python manage.py themes || true; }',
            "test": "git config --global user.name A; python -m pytest",
            "examples": (),
        },
    ),
}


@pytest.mark.parametrize("kind", CASES)
def test_a_habit(kind):
    files, wanted = CASES[kind]
    found = recipe(files)
    assert {name: getattr(found, name) for name in wanted} == wanted


def test_an_idle_project_gets_the_runtimes_and_releases_of_its_last_day():
    found = recipe(PYTHON | scripts(test="jest") | {"setup.cfg": "python_requires = >=3.9"}, date(2023, 6, 1))
    assert found.runtimes == (*python("3.9 || 3.10 || 3.11"), *node("16 || 18"))
    assert found.setup == (
        "as-of 2023-06-01 pip install -r requirements.txt pytest"
        " && { as-of 2023-06-01 npm install || npm install --legacy-peer-deps; }"
    )


STEPS = st.sampled_from(["npm run a", "yarn test", "run-p *", "jest", "xo", "cypress run", "'", "&", "A=1", "", "\n"])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.dictionaries(st.sampled_from(["test", "pretest", "a", "lint"]), st.lists(STEPS, max_size=4).map(" && ".join)))
def test_scripts_that_call_each_other_never_leave_a_linter_in_a_rewritten_command(listed):
    assert "npx xo" not in recipe(scripts(**listed)).test
