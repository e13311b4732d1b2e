"""Dropping or emptying a database, in a client's own language or through a framework."""

from guards.paths import Scope
from guards.quick import Iterator, re
from guards.rules import blocks
from guards.rules.blocks import Block
from guards.rules.table import ALWAYS, PatternTable, about
from guards.shell.model import UNKNOWN, Call, words

_TABLE = PatternTable(
    blocks.DATABASE,
    {
        "dropdb dropuser pg_dropcluster pg_resetwal": ALWAYS,
        "memcflush memflush kafka-delete-records kafka-delete-records.sh": "!--usage",
        "kafka-streams-application-reset kafka-streams-application-reset.sh": "--application-id",
        "kafka-consumer-groups kafka-consumer-groups.sh": "--delete|--delete-offsets, --reset-offsets --execute",
        "sqlite-utils": "drop-table",
        "nodetool": "truncate*|clearsnapshot|decommission|removenode|assassinate",
        "cbt": "delete*",
        "hdfs hadoop": "dfs|fs -rm|-rmr|-expunge, namenode -format",
        "zkCli.sh zkcli zookeeper-shell zookeeper-shell.sh": "... deleteall|rmr",
        "rados rbd": "rm|rmpool|purge, snap purge|rm",
        "solr": "delete",
        "rq": "empty",
        "rpk": "topic trim*",
        "neo4j-admin": "... load|restore --overwrite-destination|--force",
        "mysqladmin mariadb-admin": "... drop",
        "pg_restore": "--clean|-c !-l|--list|-f|--file",
        "mongorestore mongoimport": "--drop",
        "prisma": "migrate reset, db push --force-reset|--accept-data-loss",
        "manage.py django-admin django": "flush|reset_db|reset_schema, migrate * zero !--plan",
        "rails rake": """
                ... db:drop*|db:reset*|db:purge*|db:truncate_all|db:schema:load|db:migrate:reset|db:seed:replant,
                ... db:structure:load, db:migrate VERSION=0
            """,
        "artisan sail": "... migrate:fresh|migrate:reset|migrate:refresh|db:wipe",
        "console symfony": "... doctrine:database:drop|doctrine:schema:drop|d:d:d|doctrine:fixtures:load !--append",
        "mix": "... ecto.drop|ecto.reset, ecto.rollback --all",
        "alembic flask aerich": "... downgrade base !--sql, ... drop-db|drop_db|drop-all|drop",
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
        "etcdctl": "del|rm --prefix|--from-key|--recursive",
        "kafka-topics kafka-topics.sh": "--delete",
        "rabbitmqctl": "reset|force_reset|purge_queue|delete_*",
        "celery": "... purge",
        "docker podman docker-compose podman-compose": "volume rm|remove|prune, ... down -v|--volumes",
    },
)

_SQL_CLIENTS = words("""
    sqlite litecli duckdb sqlite-utils
    psql pgcli mysql mariadb mycli mysqlsh sqlcmd sqlplus isql usql cqlsh clickhouse clickhouse-client cockroach snowsql
    trino presto beeline hive spark-sql cypher-shell influx bq turso wrangler prisma manage.py rails typeorm wp
    ysqlsh ycqlsh vsql crash impala-shell hbase aql asadm surreal cbq db2 sqlline dolt snow ksql influx3 fdbcli
""")
_MONGO_CLIENTS = words("mongo mongosh arangosh")
_KEY_STORES = words("redis-cli valkey-cli keydb-cli iredis")
_RAW_CLIENTS = words("nc ncat netcat telnet socat")
PROGRAMS = _SQL_CLIENTS.union(_MONGO_CLIENTS, _KEY_STORES, _TABLE.patterns)

_SQL_NOISE = r"(?s)'[^']*'?|--[^\n]*|/\*.*?(?:\*/|$)"
_SQL_WIPE = r"""(?isx) \s* (?:
    drop \s+ (?:table|database|schema|keyspace|owned|measurement|series|stream|bucket|collection|role|user)\b
  | remove \s+ (?:table|database|namespace)\b
  | (?:writemode \s+ on \s+)? clearrange\b
  | (?:manage \s+)? truncate \s+ \S
  | delete \s+ from\b (?! .* \bwhere\b (?! \s* (?:1 \s* = \s* 1|true|1) \s*$))
  | alter \s+ table\b .* \bdrop \s+ (?:column|partition)\b
  | match \s* \(\w+\) \s* detach \s+ delete\b
)"""
_CODE_WIPE = r"""(?x) \.(?:dropDatabase|_dropDatabase|_drop|truncate|drop_all|drop|delete_all|destroy_all)\b(?!\w)
  | \.(?:deleteMany|remove)\(\s*(?:\{\s*\})?\s*\) | \.all\(\)\.delete\(\)
"""


def blocks_for(call: Call, scope: Scope) -> Iterator[Block]:
    if not (any(_TABLE.blocks_for(call)) or _wipes(call)):
        return
    from guards.rules.scratch import is_scratch  # on demand, as the hook starts afresh for each command

    if not is_scratch(call, scope):
        yield about(blocks.DATABASE, call)


def _wipes(call: Call) -> bool:
    if call.name in _RAW_CLIENTS:
        return call.stdin.lower().startswith(("flush_all", "flushall", "flushdb"))
    if call.name in _KEY_STORES:
        commands = [*call.args, *(word for line in call.stdin.splitlines() for word in line.split()[:1])]
        deletes_a_listing = call.args[-1:] == (UNKNOWN,) and not {"del", "unlink"}.isdisjoint(map(str.lower, call.args))
        script = " ".join(call.args).lower().replace('"', "'")
        deletes_by_script = "'keys'" in script and ("'del'" in script or "'unlink'" in script)
        flushes = any(word.lower() in ("flushall", "flushdb") for word in commands) or "'flush" in script
        return deletes_a_listing or deletes_by_script or flushes
    if call.name not in _SQL_CLIENTS and call.name not in _MONGO_CLIENTS:
        return False
    texts = list(_texts(call))
    takes_code = call.name in _MONGO_CLIENTS or call.name in ("manage.py", "rails")
    if takes_code and any(re.search(_CODE_WIPE, text) for text in texts):
        return True
    if call.name == "hbase":
        return bool(re.search(r"(?m)(?:^|;)\s*(?:truncate|drop)\w*\s", call.stdin))
    statements = (statement for text in texts for statement in re.sub(_SQL_NOISE, " ", text).split(";"))
    return any(re.match(_SQL_WIPE, re.sub(r"(?m)^[ \t]*[\\.].*", "", statement)) for statement in statements)


def _texts(call: Call) -> Iterator[str]:
    """Whatever might be a query: the input, each argument, and files that the same command line wrote."""
    yield call.stdin
    for arg in call.args:
        value = arg.partition("=")[2] if arg.startswith("--") else arg[2:] if arg.startswith("-") else arg
        yield value
        yield call.read(value)
