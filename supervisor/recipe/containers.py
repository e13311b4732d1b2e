"""Finds the services that a project expects, in container definitions and in addresses."""

import itertools
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote

from supervisor.languages.tables import ProjectFiles
from supervisor.model.proof import Service
from supervisor.recipe import services
from supervisor.recipe.variables import DUMMY, LOOPBACK, as_table, on_loopback, texts

COMPOSE = re.compile(
    r"(.*/)?(docker-)?compose([.-](override|dev|development|local|test|tests|testing|ci|db|services))?\.ya?ml"
)

_USUAL_PORTS = {"postgres": 5432, "redis": 6379, "mysql": 3306}
_NAMED_KIND = re.compile(r"postgres|redis|mysql|mariadb|mongo")
_LOADS_ENV_FILES = r"dotenv|environ|decouple|pydantic.settings|@nestjs/config"
# A path in the container, a value that Compose would fill in, or one that is meant for a live site.
_NOT_FOR_TESTS = re.compile(rf"^/|\$|{DUMMY}|(?i:\bprod(uction)?\b)")
_LOWEST_PORT = 1024
_VARIABLE = re.compile(r"\$\{(\w+)(?::?-([^}]*)|:?\?[^}]*)?\}|(?<!\$)\$(\w+)")
_ADDRESS = re.compile(r"(\w+)[\w+]*://(?:([^:@/]*)(?::([^@/]*))?@)?([\w.-]+)(?::(\d{1,5}))?(?:/([\w-]*))?(\?.*)?")
# A project that depends on none of these cannot be using the service, whatever its compose file starts.
_CLIENTS = {
    "postgres": r"psycopg|asyncpg|pg8000|postgres|prisma|\bpgx?\b|lib/pq",
    "redis": r"redis|valkey|bullmq|sidekiq",
    "mysql": r"mysql|mariadb|prisma",
    "mongo": r"mongo|\bmotor\b",
    "elasticsearch": r"elasticsearch",
    "rabbitmq": r"amqp|\bpika\b",
}


def has_client(kind: str, manifests: str) -> bool:
    return kind in _CLIENTS and bool(re.search(_CLIENTS[kind], manifests, re.IGNORECASE))


def _port(text: str | None) -> int:
    return int(text) if text and _LOWEST_PORT <= int(text) < 1 << 16 else 0


def service(image: str, env: Mapping[str, str], ports: object) -> Service:
    """The kind of an image that we cannot start is its name."""
    name, _, tag = image.partition("@")[0].rpartition("/")[2].partition(":")
    if not (kind := services.kind_of(image)):
        return Service(name if re.fullmatch(r"[\w.-]+", name) else "")

    def given(*endings: str) -> str:
        return next(
            (value for ending in endings for key, value in env.items() if re.fullmatch(rf"[A-Z]+_{ending}", key)), ""
        )

    listed = map(str, ports if isinstance(ports, list) else ())
    published = (re.search(rf"(?<!\d)(\d{{1,5}}):{_USUAL_PORTS[kind]}\b", each) for each in listed)
    version = re.match(r"(?:pg)?(\d+)", tag) if kind == "postgres" else None
    user = given("USER", "USERNAME")
    return Service(
        kind,
        version[1] if version else "",
        user,
        given("PASSWORD", "ROOT_PASSWORD"),
        given("DB", "DATABASE") or (user if kind == "postgres" else ""),
        next((_port(found[1]) for found in published if found), 0),
    )


def in_action(action: str, inputs: Mapping[str, str]) -> Service | None:
    """For a step that uses an action such as `supercharge/redis-github-action`."""
    if action.startswith(".") or not (named := _NAMED_KIND.search(action.lower().partition("/")[2])):
        return None
    env = {
        "X_" + re.sub(r"^(POSTGRES(QL)?|REDIS|MYSQL|MARIADB)_", "", re.sub(r"\W", "_", name.upper())): value
        for name, value in inputs.items()
    }
    found = service(f"{named[0]}:{env.get('X_VERSION', '')}", env, None)
    port = env.get("X_HOST_PORT") or env.get("X_PORT", "")
    return replace(found, port=_port(port) if re.fullmatch(r"[0-9]{1,5}", port) else 0)


def in_command(words: Sequence[str]) -> Service | None:
    """For a step that starts one of the CI machine's own servers, or a container."""
    if words[:2] == ["docker", "run"]:
        options = list(itertools.pairwise(words))
        images = (word for before, word in options if before not in ("--name", "--network", "-h", "-U", "--link"))
        env = texts([word for before, word in options if before in ("-e", "--env")])
        ports = [word for before, word in options if before in ("-p", "--publish")]
        return next((service(word, env, ports) for word in images if "=" not in word and services.kind_of(word)), None)
    line = " ".join(words)
    if re.match(r"(sudo )?(systemctl|service|/etc/init\.d/\S+) .*start", line) and (named := _NAMED_KIND.search(line)):
        kind = services.kind_of(named[0]) or named[0]
        return Service(kind, password="root" if kind == "mysql" else "")  # as on GitHub's machines
    return None


def in_addresses(env: Mapping[str, str]) -> Iterator[Service]:
    """From values such as postgres://shop:shop@localhost/shop."""
    for found in filter(None, map(_ADDRESS.fullmatch, env.values())):
        scheme, user, password, host, port, database, _ = found.groups("")
        if (kind := services.kind_of(scheme)) and host in ("localhost", LOOPBACK):
            yield Service(kind, "", unquote(user), unquote(password), "" if kind == "redis" else database, _port(port))


@dataclass(frozen=True)
class Composed:
    paths: tuple[str, ...]
    services: Mapping[str, Service]  # by host name
    env: Mapping[str, str]  # what makes the project agree with those services


def _filled(text: str, examples: Mapping[str, str], chosen: dict[str, str]) -> str:
    """A variable gets its example, its default or a dummy: never what Compose would read from the owner."""

    def value(found: re.Match[str]) -> str:
        name = found[1] or found[3]
        return chosen.setdefault(name, examples.get(name) or found[2] or ("" if "PORT" in name else DUMMY))

    return _VARIABLE.sub(value, text)


def _built_image(host: str, definition: Mapping[str, object]) -> str:
    """A database is often built from the official image, only to add a script to it."""
    env = texts(definition.get("environment"))
    is_database = re.search(r"db|database|postgres|mysql", host) and not definition.get("depends_on")
    signs = {"POSTGRES_PASSWORD": "postgres", "MYSQL_ROOT_PASSWORD": "mysql"}
    return next((image for name, image in signs.items() if is_database and name in env), "")


def composed(project: ProjectFiles, folder: str, examples: Mapping[str, str], manifests: str) -> Composed:
    """The services that the part in `folder` has a client for. A file for tests overrides the general one."""
    places = ("", folder, ".devcontainer", "docker")
    paths = [path for path in project.contents if COMPOSE.fullmatch(path) and posixpath.dirname(path) in places]
    paths.sort(key=lambda path: (bool(re.search(r"test|\bci\b", path)), len(path)))
    merged: dict[str, dict[str, object]] = {}
    for path in paths:
        for host, each in as_table(project.table(path).get("services")).items():
            env = texts(merged.get(host, {}).get("environment")) | texts(as_table(each).get("environment"))
            merged[host] = merged.get(host, {}) | as_table(each) | {"environment": env}
    reads_env_file = any("env_file" in each for each in merged.values())
    found: dict[str, Service] = {}
    chosen: dict[str, str] = {}
    for host, each in merged.items():
        image, ports = _filled(str(each.get("image") or _built_image(host, each)), examples, {}), each.get("ports")
        if has_client(service(image, {}, None).kind, manifests):
            env = {name: _filled(value, examples, chosen) for name, value in texts(each["environment"]).items()}
            ports = [_filled(str(port), examples, chosen) for port in ports] if isinstance(ports, list) else None
            prefix = "POSTGRES" if services.kind_of(image) == "postgres" else str(services.kind_of(image)).upper()
            in_file = {name: value for name, value in examples.items() if name.startswith(f"{prefix}_")}
            found[host] = service(image, (in_file if "env_file" in each else {}) | env, ports)
    clients = {
        name: _filled(value, examples, dict(chosen))
        for host, each in merged.items()
        if "build" in each and host not in found
        for name, value in texts(each["environment"]).items()
    }
    # Compose hands an application its variables, so it may have no way to read a file of them.
    given = {**examples, **clients} if reads_env_file and not re.search(_LOADS_ENV_FILES, manifests) else clients
    env = {name: value for name, value in given.items() if found and value and not _NOT_FOR_TESTS.search(value)}
    env = {name: value for name, value in env.items() if name not in on_loopback(env, merged)}  # other containers
    env |= {name: value for name, value in chosen.items() if value} | on_loopback({**examples, **clients}, found)
    for host in found.keys() & {*examples.values(), *clients.values()}:  # reached by name, so not on a published port
        found[host] = replace(found[host], port=0)
    return Composed(tuple(paths) if found else (), found, env)
