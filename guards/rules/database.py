"""Dropping or emptying a database, in a client's own language or through a framework."""

import re
from collections.abc import Iterator

from guards import paths
from guards.paths import Scope
from guards.rules import blocks
from guards.rules.blocks import Block
from guards.rules.table import ALWAYS, Table, about
from guards.shell.model import UNKNOWN, Call, words
from guards.shell.options import split

TABLES = (
    Table(
        blocks.DATABASE,
        {
            "dropdb dropuser pg_dropcluster pg_resetwal": ALWAYS,
            "mysqladmin mariadb-admin": "... drop",
            "pg_restore": "--clean|-c",
            "mongorestore mongoimport": "--drop",
            "prisma": "migrate reset, db push --force-reset|--accept-data-loss",
            "manage.py django-admin django": "flush|reset_db|reset_schema, migrate * zero",
            "rails rake": """
                ... db:drop*|db:reset*|db:purge*|db:truncate_all|db:schema:load|db:migrate:reset|db:seed:replant,
                ... db:structure:load, db:migrate VERSION=0
            """,
            "artisan sail": "... migrate:fresh|migrate:reset|migrate:refresh|db:wipe",
            "console symfony": "... doctrine:database:drop|doctrine:schema:drop|d:d:d|doctrine:fixtures:load !--append",
            "mix": "... ecto.drop|ecto.reset, ecto.rollback --all",
            "alembic flask aerich": "... downgrade base, ... drop-db|drop_db|drop-all|drop",
            "sequelize sequelize-cli": "db:drop|db:migrate:undo:all|db:seed:undo:all",
            "typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm": "schema:drop",
            "mikro-orm": "schema:drop|schema:fresh|migration:fresh",
            "ace": "migration:fresh|migration:reset|migration:refresh|db:wipe|db:truncate",
            "knex": "migrate:rollback --all",
            "drizzle-kit": "push --force",
            "flyway": "... clean",
            "liquibase": "... dropAll|drop-all",
            "mvn mvnw gradle gradlew": "... flyway:clean|flywayClean|liquibase:dropAll",
            "dotnet dotnet-ef": "... database drop, ... database update 0",
            "diesel sqlx cargo": "... database|db drop|reset",
            "dbmate migrate soda": "... drop|reset, ... down -all|--all",
            "goose": "... reset, ... down-to 0",
            "sea-orm-cli": "migrate fresh|reset|refresh",
            "atlas": "schema clean",
            "supabase wp": "db reset|drop|clean",
            "drush": "sql-drop|sql:drop",
            "heroku": "pg:reset",
            "influx": "delete, bucket delete",
            "etcdctl": "del --prefix|--from-key",
            "kafka-topics kafka-topics.sh": "--delete",
            "rabbitmqctl": "reset|force_reset|purge_queue|delete_queue",
            "celery": "... purge",
            "docker podman docker-compose podman-compose": "volume rm|remove|prune, ... down -v|--volumes",
        },
    ),
)

_FILE_CLIENTS = words("sqlite litecli duckdb sqlite-utils")
_SQL_CLIENTS = _FILE_CLIENTS | words("""
    psql pgcli mysql mariadb mycli mysqlsh sqlcmd sqlplus isql usql cqlsh clickhouse clickhouse-client cockroach snowsql
    trino presto beeline hive spark-sql cypher-shell influx bq turso wrangler prisma manage.py rails typeorm wp
""")
_MONGO_CLIENTS = words("mongo mongosh")
_KEY_STORES = words("redis-cli valkey-cli keydb-cli iredis")
PROGRAMS = _SQL_CLIENTS | _MONGO_CLIENTS | _KEY_STORES

_SQL_NOISE = r"(?s)'[^']*'?|--[^\n]*|/\*.*?(?:\*/|$)"
_SQL_WIPE = r"""(?isx) \s* (?:
    drop \s+ (?:table|database|schema|keyspace|owned|measurement|role|user)\b
  | truncate \s+ \S
  | delete \s+ from\b (?! .* \bwhere\b (?! \s* (?:1 \s* = \s* 1|true|1) \s*$))
  | alter \s+ table\b .* \bdrop \s+ (?:column|partition)\b
  | match \s* \(\w+\) \s* detach \s+ delete\b
)"""
_CODE_WIPE = r"""(?x) \.(?:dropDatabase|drop_all|drop|delete_all|destroy_all)\b(?!\w)
  | \.(?:deleteMany|remove)\(\s*(?:\{\s*\})?\s*\) | \.all\(\)\.delete\(\)
"""


def blocks_for(call: Call, scope: Scope) -> Iterator[Block]:
    if call.name in PROGRAMS and _wipes(call) and not _is_scratch(call, scope):
        yield about(blocks.DATABASE, call)


def _wipes(call: Call) -> bool:
    if call.name in _KEY_STORES:
        commands = [*call.args, *(word for line in call.stdin.splitlines() for word in line.split()[:1])]
        deletes_a_listing = call.args[-1:] == (UNKNOWN,) and not {"del", "unlink"}.isdisjoint(map(str.lower, call.args))
        return deletes_a_listing or any(word.lower() in ("flushall", "flushdb") for word in commands)
    texts = list(_texts(call))
    takes_code = call.name in _MONGO_CLIENTS or call.name in ("manage.py", "rails")
    if takes_code and any(re.search(_CODE_WIPE, text) for text in texts):
        return True
    statements = (statement for text in texts for statement in re.sub(_SQL_NOISE, " ", text).split(";"))
    return any(re.match(_SQL_WIPE, re.sub(r"(?m)^[ \t]*[\\.].*", "", statement)) for statement in statements)


def _texts(call: Call) -> Iterator[str]:
    """Whatever might be a query: the input, each argument, and files that the same command line wrote."""
    yield call.stdin
    for arg in call.args:
        value = arg.partition("=")[2] if arg.startswith("--") else arg[2:] if arg.startswith("-") else arg
        yield value
        yield call.read(value)


def _is_scratch(call: Call, scope: Scope) -> bool:
    if call.name not in _FILE_CLIENTS:
        return False
    file, *_ = split(call.args, "-cmd -c -separator", leading=True).operands or [":memory:"]
    return file == ":memory:" or paths.is_temporary(call.path(file), scope)
