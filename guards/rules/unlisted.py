"""The rule for tools that no table knows: a destructive verb, and a sign that its object is not in the workspace."""

from guards import paths
from guards.paths import Scope
from guards.quick import Iterator
from guards.rules import blocks, verbs
from guards.rules.blocks import Block
from guards.rules.network import is_loopback
from guards.rules.table import about, is_rehearsal
from guards.shell.model import UNKNOWN, Call, words

# Tools whose `delete` and `remove` work on this checkout or on a developer's own machines, or that have full tables.
_LOCAL_TOOLS = words("""
    git hg jj svn sl gt dvc pip cargo gem dotnet nuget mix rebar3 swift dart flutter pod conan vcpkg rustup luarocks
    mvn mvnw gradle gradlew sbt lein rails rake artisan sail console symfony manage.py django-admin django flask alembic
    ng nest ember hanami cordova ionic cap jupyter helm kind k3d minikube vagrant multipass colima limactl ddev lando
    xcrun adb avdmanager ollama brew apt apt-get dnf yum apk pm2 tmux screen zellij lefthook husky sqlite-utils buildah
    rm rmdir cp mv ln touch tar zip unzip rsync sed chmod chown tee rimraf kill pkill curl wget xargs parallel watch
""")

_LOCAL_THINGS = words("""
    cache tmp temp venv virtualenv config setting plugin extension module package dependency dep lock lockfile build
    output dist coverage file folder dir directory history session context profile alias template toolchain kernel
    kernelspec note todo task bookmark tag hook migration fixture unused duplicate local emulator simulator sandbox test
    scratch daemon telemetry completion
""")
# A server that listens on this machine holds these too.
_STORED_THINGS = words("""
    database db table collection index indice indexe bucket stream topic queue keyspace kv dataset snapshot backup
    volume consumer subscription pool exchange vhost datasource keystore
""")
_HOSTED_THINGS = _STORED_THINGS | words("""
    service app application site instance server cluster node vm machine droplet function worker deployment environment
    stack project org organization team member account tenant namespace domain dns zone record certificate cert secret
    token key credential apikey webhook monitor alert dashboard pipeline workflow runner registry repository repo
    tunnel gateway network firewall loadbalancer cdn space role policy user customer device connector schedule branch
    release pod realm workload disk mailbox
""")
_REMOTE_OPTIONS = words("""
    region zone org organization tenant account project team cluster namespace subscription token api remote broker
    brokers bootstrap zookeeper app site service environment
""")
_ADDRESS_OPTIONS = words("host hostname server endpoint url uri addr address")
_TAKE_ANY_WORDS = words("help search explain list show get add new create generate test bench run")
_STOPS = words("stop kill down shutdown pause")
_STOPPED_BY_DEVELOPERS = words("server servers project worker workers")
_NO_QUESTIONS = words("--force --yes -y --confirm --auto-approve --no-confirm --skip-confirmation --no-prompt")


def blocks_for(call: Call, scope: Scope) -> Iterator[Block]:
    if call.name in _LOCAL_TOOLS or not _destroys_remotely(call, scope) or is_rehearsal(call):
        return
    from guards.rules import scratch

    if call.name not in scratch.PROGRAMS:  # the database rule judges these
        yield about(blocks.REMOTE_DESTROY, call)


def _destroys_remotely(call: Call, scope: Scope) -> bool:
    named = verbs.subcommand(call.args)[:5]
    verb, before, after = _verb(call, [part for word in named for part in verbs.parts(word)])
    if not verb or "--local" in call.args:
        return False
    addresses = list(_addresses(call))
    is_live = any(not verbs.LIVE.isdisjoint(verbs.parts(arg.rpartition("=")[2])) for arg in call.args)
    is_elsewhere = is_live or not all(map(is_loopback, addresses))
    if _is_the_projects_own(call, scope):
        return is_elsewhere and verb in verbs.DESTROYS
    things = _singular(before + after[:2]) - (_STOPPED_BY_DEVELOPERS if verb in _STOPS else set())
    if _names_a_local_path(call, scope) or (addresses and not is_elsewhere and things.isdisjoint(_STORED_THINGS)):
        return False
    if is_elsewhere or any(map(_is_remote_option, call.args)):
        return True
    if not _LOCAL_THINGS.isdisjoint(_singular(before[-1:] or after[:1])):
        return False
    names_a_kind = bool(before) or len(named) > 2  # `widget delete blue`, or `delete widget blue`
    is_unasked = not _NO_QUESTIONS.isdisjoint(call.args)
    is_for_admins = call.name.removesuffix(".sh").endswith(("ctl", "adm", "admin")) and verb not in _STOPS
    # Each sign alone is weak. An irreversible verb counts as one more sign.
    signs = (verb in verbs.DESTROYS, names_a_kind, is_unasked, is_for_admins)
    return not things.isdisjoint(_HOSTED_THINGS) or sum(signs) >= 2


def _singular(nouns: list[str]) -> set[str]:
    return {form for noun in nouns for form in (noun, noun.removesuffix("s"))}


def _verb(call: Call, subcommand: list[str]) -> tuple[str, list[str], list[str]]:
    """The destructive verb, and the words on each side. It may also be an option, or part of the program's name."""
    for position, word in enumerate(subcommand):
        if word in verbs.DESTROYS or word in verbs.REMOVES:
            is_only_named = subcommand[0] in _TAKE_ANY_WORDS or (
                position > 1 and subcommand[position - 1] in verbs.READS
            )
            return "" if is_only_named else word, subcommand[:position], subcommand[position + 1 :]
    flags = [verbs.parts(arg) for arg in call.args if arg.startswith("--") and "=" not in arg]
    name = verbs.parts(call.name.partition(".")[0])
    for flag in flags if not subcommand else []:
        if flag and flag[0] in verbs.DESTROYS | {"remove"}:
            return flag[0], [], name[1:] + flag[1:]
    named = ((word, name[:at], name[at + 1 :]) for at, word in enumerate(name) if at and word in verbs.DESTROYS)
    return next(named, ("", [], []))


def _addresses(call: Call) -> Iterator[str]:
    for option, arg in zip(call.argv, call.args, strict=False):
        if arg.startswith("-") and "=" in arg:
            option, _, arg = arg.partition("=")
        is_named = option.startswith("--") and not _ADDRESS_OPTIONS.isdisjoint(verbs.parts(option))
        is_url = "://" in arg and not arg.startswith(("file:", "sqlite"))
        if " " not in arg and (is_named or is_url or arg.startswith(("arn:", "localhost:", "127.0.0.1"))):
            yield arg


def _is_remote_option(arg: str) -> bool:
    named = verbs.parts(arg.partition("=")[0]) if arg.startswith("--") else []
    if not named:
        return False
    return named[0] in _REMOTE_OPTIONS or named[-1] in ("sid", "arn") or (len(named) > 1 and named[-1] == "id")


def _is_the_projects_own(call: Call, scope: Scope) -> bool:
    """A script or a build of the project, which the agent has to be able to try out."""
    program = call.argv[0]
    if program.startswith("@") or "node_modules/" in program or "venv/bin/" in program:
        return False
    is_file = "/" in program or program.endswith((".py", ".js", ".mjs", ".ts", ".rb", ".php", ".sh"))
    is_installed = call.name.startswith(("kafka", "zk", "pulsar", "kcadm"))  # these are run from their own bin folder
    return UNKNOWN in program or (is_file and not is_installed and paths.is_ours(call.path(program), scope))


def _names_a_local_path(call: Call, scope: Scope) -> bool:
    """The object is a file here. A file given to an option, such as `--config`, says nothing of the object."""
    for option, arg in zip(call.argv, call.args, strict=False):
        is_place = not option.startswith("-") or verbs.parts(option)[-1:] in (["dir"], ["path"], ["db"], ["root"])
        if is_place and arg.startswith((".", "/")) and paths.is_ours(call.path(arg), scope):
            return True
    return False
