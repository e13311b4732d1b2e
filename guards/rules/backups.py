"""Destroying backups and snapshots."""

from guards import paths
from guards.paths import Scope
from guards.quick import Iterator
from guards.rules import blocks
from guards.rules.blocks import Block
from guards.rules.table import PatternTable
from guards.shell.model import Call
from guards.shell.options import split

_TABLE = PatternTable(
    blocks.BACKUP,
    {
        "restic rustic resticprofile autorestic": """
            forget|prune !-n, key remove|passwd, rewrite|repair --forget, unlock --remove-all
        """,
        "borg borgmatic": "delete|prune|compact|recreate|rdelete|repo-delete !-n",
        "kopia": "snapshot|snap|blob|content|policy|manifest delete|rm|remove|expire, maintenance run",
        "duplicity duply": "... remove-*|cleanup|purge*",
        "duplicacy duplicati-cli": "prune|delete|purge* !-d|-dry-run",
        "rdiff-backup": "--remove-older-than, remove",
        "tarsnap": "-d|--nuke",
        "bup bupstash plakar": "rm|remove|gc|prune*",
        "pgbackrest": "... expire|stanza-delete",
        "wal-g wal-e barman pg_probackup pbm clickhouse-backup medusa": "delete*|cleanup|purge|clean",
        "barman-cloud-backup-delete pg_archivecleanup": "* !-n",
        "proxmox-backup-client": "prune|forget|garbage-collect, snapshot|group forget",
        "timeshift": "--delete|--delete-all",
        "snapper": "delete*|remove|rm|cleanup|rollback",
        "tmutil": "delete*|thinlocalsnapshots|disable|removedestination",
        "sanoid": "--prune-snapshots",
    },
)
PROGRAMS = frozenset(_TABLE.patterns)

_REPOSITORY_OPTIONS = "-r --repo --repository"


def blocks_for(call: Call, scope: Scope) -> Iterator[Block]:
    if call.name in PROGRAMS and not _is_in_temp_folder(call, scope):
        yield from _TABLE.blocks_for(call)


def _is_in_temp_folder(call: Call, scope: Scope) -> bool:
    """The backups are in the temp folder."""
    options = split(call.args, _REPOSITORY_OPTIONS)
    named = options.values(_REPOSITORY_OPTIONS) or [each for each in options.operands if "/" in each]
    named = named or [call.variable("BORG_REPO" if call.name == "borg" else "RESTIC_REPOSITORY")]
    folders = [each.removeprefix("file://").partition("::")[0] for each in named]
    return all(":" not in folder and paths.is_temporary(call.path(folder), scope) for folder in folders)
