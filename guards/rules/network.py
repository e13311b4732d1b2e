"""Messages, remote shells, requests that change something elsewhere, and running what was downloaded."""

from guards.paths import Scope
from guards.quick import Iterator
from guards.rules import blocks
from guards.rules.blocks import Block
from guards.rules.table import ALWAYS, PatternTable, about
from guards.shell.model import DOWNLOAD, ENCODED, ENVIRONMENT, UNKNOWN, Call, words
from guards.shell.options import Options, split

TABLES = (
    PatternTable(
        blocks.MESSAGE,
        {
            "mail mailx s-nail sendmail mutt neomutt msmtp ssmtp swaks sendemail mpack wall write": ALWAYS,
            "telegram-send telegram-cli slackcat slacktee apprise discord.sh matrix-commander": ALWAYS,
            "slack slack-cli signal-cli ntfy twilio gotify himalaya toot": """
                ... send|publish|pub|post|push|chat|api:core:messages:create|api:core:calls:create
            """,
        },
    ),
    PatternTable(
        blocks.REMOTE_SHELL,
        {
            "scp sftp mosh autossh sshpass sshfs ssh-copy-id rsh rlogin rcp ftp lftp ncftpput tftp": ALWAYS,
            "pssh parallel-ssh pdsh clush sshuttle ngrok localtunnel smbclient tmate": ALWAYS,
            "kubectl oc k": "exec|attach|cp|debug|rsh",
            "cloudflared": "tunnel",
            "gh": "codespace|cs ssh|cp",
            "tsh tailscale vagrant": "ssh|scp|funnel",
        },
    ),
)

_HTTP_CLIENTS = words("curl curlie wget wget2 http https xh")
_SOCKET_CLIENTS = words("nc ncat netcat telnet socat")
PROGRAMS = _HTTP_CLIENTS | _SOCKET_CLIENTS | {"ssh", "rsync", "rclone"}

_BODY_OPTIONS = """
    -d --data --data-raw --data-binary --data-urlencode --json -F --form --form-string --post-data --post-file
    --body-data --body-file
"""
_VALUED = f"{_BODY_OPTIONS} -X --request --method -T --upload-file -H --header -o -u -A -w -m --url --max-time"
_LOOPBACK = ("localhost", "0.0.0.0", "[", "::1", "host.docker.internal")
_CHAT_MARKS = words("""
    hook slack discord telegram sendgrid mailgun twilio postmark resend ntfy pushover pagerduty mattermost teams chat.
    /mail /email /sms /messages /send notify matrix zulip
""")
_FORGE_MARKS = words("github gitlab bitbucket gitea codeberg /repos/ /api/v4/")
_DEPLOY_MARKS = words("deploy /release /publish /upload pypi registry jenkins /job/ /purge")
_DATABASE_PORTS = (":9200", ":5984", ":8123", ":6333", ":8086", ":7700", ":8108", ":8983", ":15672", ":8529", ":2379")
_WIPE_PATHS = ("/_delete_by_query", "/tsdb/delete_series", "/controller/doflush")
_METADATA_HOSTS = ("169.254.169.254", "metadata.google.internal")


def blocks_for(call: Call, _: Scope) -> Iterator[Block]:
    if DOWNLOAD in call.argv[0] or ENCODED in call.argv[0]:
        yield blocks.DOWNLOAD_RUN
    elif call.name in _HTTP_CLIENTS:
        yield from (about(block, call) for block in _request(call))
    elif _reaches_another_machine(call):
        yield about(blocks.REMOTE_SHELL, call)
    elif call.name == "rclone" and _rclone_writes(split(call.args).operands) and not _is_dry(call):
        yield about(blocks.DEPLOY, call)


def is_loopback(address: str) -> bool:
    host = _host(address)
    return host in _LOOPBACK or host.startswith("127.") or host.endswith(".localhost") or address.startswith(":")


def is_remote_path(operand: str) -> bool:
    return ":" in operand.partition("/")[0]


def _host(address: str) -> str:
    return address.split("://", 1)[-1].partition("/")[0].rpartition("@")[2].partition(":")[0]


def _request(call: Call) -> Iterator[Block]:
    options = split(call.args, _VALUED)
    method = _method(call, options)
    if any(ENVIRONMENT in text for text in (call.stdin, *call.args)):
        yield blocks.SECRETS
    for url in (each.lower() for each in options.operands + options.values("--url") if _is_address(each)):
        if _host(url) in _METADATA_HOSTS:
            yield blocks.SECRETS
        elif url.startswith("smtp") or ("telegram" in url and "/send" in url):
            yield blocks.MESSAGE
        elif any(port in url for port in _DATABASE_PORTS) and _asks_to_wipe(url, method, options):
            yield from [blocks.DATABASE] if "/_doc/" not in url else []
        elif method == "POST" and any(mark in url for mark in _WIPE_PATHS):
            yield blocks.DATABASE
        elif method not in ("GET", "HEAD", "OPTIONS") and not is_loopback(url):
            yield from _remote_write(url, method)


def _asks_to_wipe(url: str, method: str, options: Options) -> bool:
    bodies = [body.lower().lstrip().removeprefix("q=") for body in options.values(_BODY_OPTIONS)]
    is_wipe = any(body.startswith(("drop ", "truncate ")) or ("delete" in body and "*:*" in body) for body in bodies)
    return method == "DELETE" or is_wipe


def _is_address(operand: str) -> bool:
    host = _host(operand)
    return "://" in operand or operand.startswith((UNKNOWN, ":", "localhost")) or ("." in host and "=" not in operand)


def _method(call: Call, options: Options) -> str:
    if call.name in ("http", "https", "xh"):
        first, *items = options.operands or [""]
        has_body = bool(call.stdin) or any("=" in item and "==" not in item for item in items)
        return first.upper() if first.isalpha() and items else "POST" if has_body else "GET"
    implied = "PUT" if options.has("-T --upload-file") and call.name == "curl" else "GET"
    implied = "POST" if options.has(_BODY_OPTIONS) and not options.has("-G --get") else implied
    return (options.value("-X --request --method") or implied).upper()


def _remote_write(url: str, method: str) -> Iterator[Block]:
    """A POST is also how many APIs are read, so it is blocked only if its address shows a write."""
    if any(mark in url for mark in _FORGE_MARKS):
        yield blocks.FORGE
    elif any(mark in url for mark in _CHAT_MARKS):
        yield blocks.MESSAGE
    elif any(mark in url for mark in _DEPLOY_MARKS) or (method != "POST" and not url.startswith(UNKNOWN)):
        yield blocks.DEPLOY


def _reaches_another_machine(call: Call) -> bool:
    if call.name in ("<", ">", ">>"):
        return call.args[0].startswith(("/dev/tcp/", "/dev/udp/")) and not is_loopback(call.args[0][9:])
    if call.name == "ssh":  # these three only print settings
        options = split(call.args, "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w", leading=True)
        return not options.has("-G -Q -V") and call.args != ("--help",)
    if call.name == "rsync":
        return any(map(is_remote_path, split(call.args, "-e --rsh --exclude --filter -f --chown").operands))
    if call.name == "socat":
        return any(arg.lower().startswith(("exec:", "system:")) for arg in call.args)
    if call.name in _SOCKET_CLIENTS:
        options = split(call.args, "-e -c -w -p -q --exec --sh-exec")
        is_local = options.has("-z -l") or all(map(is_loopback, options.operands[:1]))
        return options.has("-e -c --exec --sh-exec") or not is_local
    return False


def _is_dry(call: Call) -> bool:
    return split(call.args).has("-n --dry-run")


def _rclone_writes(operands: list[str]) -> bool:
    writes = ("copy", "sync", "move", "delete", "purge", "rmdir", "rcat", "bisync", "cleanup", "dedupe")
    keeps_its_source = operands[:1] in (["copy"], ["copyto"], ["sync"])
    targets = operands[-1:] if keeps_its_source else operands[1:]
    return bool(operands) and operands[0].startswith(writes) and any(map(is_remote_path, targets))
