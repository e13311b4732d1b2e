"""Cloud and forge clients. They have too many subcommands to list, so the first known verb on the line decides."""

from itertools import pairwise

from guards.paths import Scope
from guards.quick import Iterator
from guards.rules import blocks, verbs
from guards.rules.blocks import Block
from guards.rules.network import is_loopback
from guards.rules.table import about, is_rehearsal
from guards.shell import programs
from guards.shell.model import UNKNOWN, Call, words
from guards.shell.options import split

_FORGES = words("gh glab hub tea bb fj")
_CLOUDS = words("""
    aws gcloud gsutil bq az azd doctl hcloud linode-cli scw oci ibmcloud aliyun openstack vultr-cli civo eksctl kops
    s3cmd s5cmd mc b2 azcopy fly flyctl heroku netlify netlify-cli ntl wrangler firebase firebase-tools railway render
    cf koyeb pscale neonctl turso func kn databricks stripe sentry-cli supabase exo yc upctl
""")
PROGRAMS = _FORGES | _CLOUDS

# With these, an operation that is not known to read is taken to write.
_STRICT = words("""
    gh glab tea aws gcloud gsutil az doctl hcloud linode-cli scw oci aliyun openstack vultr-cli civo eksctl exo yc upctl
""")

# Also the names of things, as in `gcloud logging logs delete`, so these count only when no other verb follows.
_WEAK_READS = words("""
    log logs read print check exists count top history find select test detect events usage trace lint format build init
    login completion topic docs hash decompile compile what-if types options available metrics cheat-sheet feedback
    configure config context interactive summarize analyze troubleshoot export regions sizes images ratelimit token
    copilot suggest credits switch setup-git artifact contributors compare ci-status reference environment formatting
    output save versions settings ports sso logout
""")
_WRITES = (
    words("""
    create delete destroy remove rm rb mb mv update upgrade put set unset add apply import upload publish push start
    stop restart reboot terminate scale resize reset rollback promote launch up down invoke modify attach detach enable
    disable register deregister authorize revoke associate change purge restore submit execute copy patch swap untag
    deallocate cancel merge close reopen comment edit review approve ready rerun retry lock unlock fork rename archive
    transfer pin note sync trigger provision drop cp rsync mirror develop pull-request mk load
    redeploy failover reimage regenerate replace flip invalidate unarchive unpin unprotect protect invite grant migrate
    on off simulate-maintenance-event
""")
    | verbs.DESTROYS
    | verbs.REMOVES
)
# Also the names of things, as in `gh run list`, so these count only when no other verb follows.
_WEAK_WRITES = words("run deploy release tag")
_UNLISTED = "(unlisted)"
_COPIES = words("cp sync rsync mirror copy")
_SHELLS = words("ssh scp sftp console start-session send-command execute-command exec")
_MESSAGES = ("send-", "post-message")
_VALUED = """
    -R --repo --profile --region --project --output --query --format --endpoint-url -a --app -g --resource-group -n
    --name --zone --exclude --include --acl --cache-control --content-type --storage-class --color --ca-bundle
    --cli-read-timeout --cli-connect-timeout --cli-binary-format
"""
# For these, `deploy` or `publish` names a task or a folder.
_LOCAL_PUBLISHERS = words("dotnet pnpm yarn npm git rake rm rmdir cp mv ln touch rsync tar zip rimraf tee")


def blocks_for(call: Call, _: Scope) -> Iterator[Block]:
    if call.name in programs.PLAIN or is_rehearsal(call):
        return
    if call.name in _FORGES:
        is_write = _api_writes(call) if call.args[:1] == ("api",) else _is_write(_verb(call))
        is_local = call.args[:1] in (("config",), ("alias",)) or call.args[:2] == ("repo", "set-default")
        yield from [about(blocks.FORGE, call)] if is_write and not is_local else []
    elif call.name in _CLOUDS:
        yield from (about(block, call) for block in _cloud(call))
    elif _says_deploy(call):
        yield about(blocks.DEPLOY, call)


def _says_deploy(call: Call) -> bool:
    """Whether an unknown tool is explicitly told to deploy or publish."""
    is_exempt = call.name in _LOCAL_PUBLISHERS or "lint" in call.name
    return call.args[:1] in (("deploy",), ("publish",)) and not is_exempt


def _cloud(call: Call) -> Iterator[Block]:
    options = split(call.args, _VALUED)
    operands = options.operands
    if is_loopback(options.value("--endpoint-url") or "") or options.has("--local") or _only_reports(call, operands):
        return
    verb = _verb(call)
    if not _SHELLS.isdisjoint(operands[:3]) and verb not in verbs.READS:
        yield blocks.REMOTE_SHELL
    elif any(word.startswith(_MESSAGES) for word in operands[:3]) or operands[:2] == ["sns", "publish"]:
        yield blocks.MESSAGE
    elif verb in _COPIES and any("://" in operand for operand in operands):
        yield from [blocks.DEPLOY] if "://" in operands[-1] else []
    elif _is_write(verb) and not _is_local_setting(call, operands, verb):
        yield blocks.DEPLOY


def _only_reports(call: Call, operands: list[str]) -> bool:
    if call.name == "aws":
        return operands[2:] == ["help"] or operands[:2] in (["logs", "start-query"], ["logs", "start-live-tail"])
    if "execute-sql" in operands:
        return any(arg.lower().removeprefix("--sql=").startswith("select ") and ";" not in arg for arg in call.args)
    return call.name == "gsutil" and "rsync" in operands and "-n" in call.args


def _is_local_setting(call: Call, operands: list[str], verb: str) -> bool:
    if operands[:3] == ["d1", "migrations", "create"]:  # only writes a file
        return True
    if call.name in ("supabase", "func"):
        return verb in ("start", "stop", "up", "reset")
    return call.name in ("gcloud", "az") and operands[0] in ("config", "account", "bicep")


def _verb(call: Call) -> str:
    operands = split(call.args, _VALUED).operands
    subcommand = verbs.subcommand(call.args)
    if call.name == "aws":  # always a service, then an operation
        operands = operands[1:2]
    elif operands[:2] == ["run", "deploy"]:  # the service's name comes next, and may look like a verb
        return "deploy"
    elif call.name not in _FORGES:  # a group may be named like a read, as in `az search service delete`
        for before, word in pairwise(subcommand):
            if word in verbs.DESTROYS and before not in verbs.READS:
                return word
    parts = [part for each in operands if "/" not in each for part in (each, *verbs.parts(each))]
    if named := next((part for part in parts if part in verbs.READS or part in _WRITES), None):
        return named
    # Here the last word is the likeliest verb: `gcloud run services logs`, but `gcloud builds triggers run`.
    ending = operands if call.name == "aws" else [each for word in subcommand for each in word.split(":")][::-1]
    for word in (form for each in ending for form in (each, each.partition("-")[0])):
        if word in _WEAK_READS or word in _WEAK_WRITES:
            return word
    is_operation = len(subcommand) > 1 and UNKNOWN not in "".join(operands[:2])
    return _UNLISTED if is_operation and call.name in _STRICT else ""


def _is_write(verb: str) -> bool:
    return verb in _WRITES or verb in _WEAK_WRITES or verb == _UNLISTED


def _api_writes(call: Call) -> bool:
    options = split(call.args, "-X --method -f -F --field --raw-field --input -H -q --jq")
    fields = options.values("-f -F --field --raw-field --input")
    if any(path.endswith("/releases/generate-notes") for path in options.operands):  # a POST that only renders
        return False
    if "graphql" in options.operands:
        return any("mutation" in field for field in fields)
    return (options.value("-X --method") or ("POST" if fields else "GET")).upper() not in ("GET", "HEAD")
