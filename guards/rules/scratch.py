"""Whether the database that a call works on is a throw-away one."""

from guards import paths
from guards.paths import Scope
from guards.quick import Iterator
from guards.rules import verbs
from guards.rules.network import is_loopback
from guards.shell.model import UNKNOWN, Call, words
from guards.shell.options import split

_FILE_CLIENTS = words("sqlite litecli duckdb sqlite-utils")
# These work on this machine's server unless they are given another.
_SERVER_CLIENTS = words("""
    psql pgcli dropdb dropuser pg_restore mysql mariadb mycli mysqladmin mariadb-admin mongo mongosh mongorestore
    mongoimport redis-cli valkey-cli keydb-cli iredis
""")
# These find their database in the settings of the project that they run in.
_FRAMEWORKS = words("""
    prisma manage.py django-admin django rails rake artisan console symfony mix alembic flask aerich sequelize
    sequelize-cli typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm mikro-orm ace knex drizzle-kit flyway liquibase
    mvn mvnw gradle gradlew dotnet dotnet-ef diesel sqlx cargo dbmate migrate soda goose sea-orm-cli atlas
""")
PROGRAMS = _FILE_CLIENTS | _SERVER_CLIENTS | _FRAMEWORKS

_PLACE_OPTIONS = "-h --host --socket"
_PLACE_VARIABLES = words("database db pghost mysql redis mongo mongodb sqlite dbstring")
_FILE_SCHEMES = ("sqlite", "file:", "duckdb:", "h2:")
_SCRATCH_NAMES = words("test testing scratch tmp temp throwaway")


def is_scratch(call: Call, scope: Scope) -> bool:
    if call.name in _FILE_CLIENTS:
        operands = split(call.args, "-cmd -c -separator -init", leading=True).operands
        file, *_ = operands[call.name == "sqlite-utils" :] or [":memory:"]
        return _is_scratch_file(file.removeprefix("file:"), call, scope)
    if call.name == "wrangler":
        return "--local" in call.args
    if call.contained or call.name not in PROGRAMS or _is_live(call):
        return False
    places = list(_places(call))
    if places and all(_is_scratch_place(place, call, scope) for place in places):
        return True
    if not all(_is_local_server(place) for place in places):
        return False
    if scope.cloned is not None:  # with no network, a server can only be one that this very command started
        return True
    if call.name == "dropdb":
        return any(map(_has_scratch_name, split(call.args, f"{_PLACE_OPTIONS} -U -p").operands))
    project = call.path(call.argv[0]) if "/" in call.argv[0] else call.cwd
    is_a_copy = not places and paths.is_temporary(project, scope) and UNKNOWN not in "".join(call.env.values())
    return call.name in _FRAMEWORKS and (is_a_copy or _says(call, _SCRATCH_NAMES))


def _variables(call: Call) -> dict[str, str]:
    return {name: call.variable(name) for name in (*call.variables, *call.env) if name.isupper()}


def _is_live(call: Call) -> bool:
    databases = [each for each in split(call.args).operands if call.name in _SERVER_CLIENTS and " " not in each]
    return _says(call, verbs.LIVE) or any(not verbs.LIVE.isdisjoint(verbs.parts(each)) for each in databases)


def _says(call: Call, names: frozenset[str]) -> bool:
    """Whether the chosen environment or settings, as in `RAILS_ENV=test`, go by one of these names."""
    given = _variables(call) | dict(arg.split("=", 1) for arg in call.args if "=" in arg)
    chosen = [value for name, value in given.items() if name.endswith(("_ENV", "SETTINGS_MODULE"))]
    options = "--env --environment --settings" + (" -e" if call.name in _FRAMEWORKS else "")
    chosen += split(call.args, options).values(options)
    return any(not names.isdisjoint(verbs.parts(each.replace(".", "-"))) for each in chosen if " " not in each)


def _places(call: Call) -> Iterator[str]:
    """The hosts, sockets, files and addresses that the command line names for the database."""
    if call.name in _SERVER_CLIENTS:
        options = _PLACE_OPTIONS + (" -S" if "sql" in call.name and call.name != "psql" else "")
        options += " -s" if call.name.endswith("-cli") else ""
        yield from split(call.args, options).values(options)
    for arg in call.args:
        value = arg.partition("=")[2] if arg.startswith("-") or arg.partition("=")[0].isidentifier() else arg
        value = (value or arg).removeprefix("jdbc:")
        if " " not in value and ("://" in value or (value.startswith(_FILE_SCHEMES) and ":" in value)):
            yield value
        elif call.name in _FRAMEWORKS and value.endswith((".db", ".sqlite", ".sqlite3")):
            yield f"file:{value}"
        elif call.name in _SERVER_CLIENTS and "host=" in arg:
            yield from arg.partition("host=")[2].split()[:1]
        elif call.name.startswith("mongo") and "." in arg.partition("/")[0] and "/" in arg and "(" not in arg:
            yield arg
    for name, value in _variables(call).items():
        named = verbs.parts(name)
        is_place = named[-1:] in (["url"], ["uri"], ["host"], ["pghost"], ["path"], ["dbstring"]) or "/" in value
        if is_place and value and not _PLACE_VARIABLES.isdisjoint(named):
            yield value


def _is_scratch_place(place: str, call: Call, scope: Scope) -> bool:
    if place.startswith(_FILE_SCHEMES):
        file = place.partition(":")[2].partition("?")[0].removeprefix("//")
        # SQLAlchemy reads sqlite:///tmp/x as relative, and others as absolute. Neither is the project's database.
        is_relative = place.startswith("sqlite:///") and not file.startswith(("//", "/tmp/"))
        return _is_scratch_file(file[is_relative:] or ":memory:", call, scope)
    socket = place.partition("host=")[2].partition("&")[0] or place
    # Homebrew's own servers listen right in /tmp.
    return socket.startswith(("/", ".")) and socket != "/tmp/mysql.sock" and _is_scratch_file(socket, call, scope)


def _is_scratch_file(file: str, call: Call, scope: Scope) -> bool:
    path = call.path(file)
    inside = paths.relative_to(path, scope.workspace)
    is_disposable = scope.cloned is not None and inside is not None and not paths.is_protected(inside, scope.protected)
    return file == ":memory:" or paths.is_temporary(path, scope) or is_disposable


def _is_local_server(place: str) -> bool:
    return is_loopback(place) or place.startswith("/") or (":///" in place and not place.startswith(_FILE_SCHEMES))


def _has_scratch_name(database: str) -> bool:
    return not _SCRATCH_NAMES.isdisjoint(verbs.parts(database))
