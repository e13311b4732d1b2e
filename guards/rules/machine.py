"""Installing tools for the whole machine, and controlling its servers. Both are fine on a copy in the workspace."""

from guards import paths
from guards.paths import Scope
from guards.quick import Iterator
from guards.rules import blocks, verbs
from guards.rules.blocks import Block
from guards.rules.table import PatternTable, about, is_rehearsal
from guards.shell.model import Call, by_program, words
from guards.shell.options import split

_INSTALLS = PatternTable(
    blocks.SYSTEM,
    {
        "cargo": "install|uninstall|binstall|install-update !--list|-l",
        "cargo-binstall": "*",
        "rustup": """
            install|uninstall|update|upgrade, default *, self update|uninstall,
            toolchain|component|target install|uninstall|add|remove
        """,
        "go": "install ... *@*|*.*/* !./*|../*|-n",
        "gem": "install|i|uninstall|update|cleanup|pristine !--explain",
        "pipx": "install*|uninstall*|upgrade*|reinstall*|inject|uninject|ensurepath",
        "uv": "tool install|uninstall|upgrade|update-shell, self update, python install|uninstall",
        "poetry pdm hatch": "self add|remove|update|install",
        "rye": "install|uninstall, tools install|uninstall",
        "pixi": "global install|add|remove|uninstall|update|upgrade*",
        "conda mamba micromamba": "install|update|upgrade|remove|uninstall base",
        "composer": "global require|remove|update|install, self-update|selfupdate",
        "dotnet": "tool install|update|uninstall -g|--global, workload install|update|uninstall",
        "deno": "install|uninstall -g|--global, upgrade",
        "npm pnpm bun": "link|unlink -g|--global",
        "corepack": "install -g|--global",
        "dart flutter": "pub global activate|deactivate",
        "mix": "archive.install|archive.uninstall|escript.install|escript.uninstall",
        "cabal stack": "install !--only-dependencies|--dependencies-only",
        "opam": "install|remove|upgrade !--deps-only",
        "luarocks nimble pecl pear tlmgr raco": "install|remove|uninstall * !--only-deps|--depsOnly",
        "Rscript R": "... install.packages(*",
        "cpan cpanm": "* !--installdeps|--info|-D",
        "volta sdk asdf pyenv rbenv nodenv goenv nvm fnm ghcup juliaup tfenv mas": "install|uninstall *, global *",
        "mise": "use|unuse -g|--global, self-update|implode",
        "helm kubectl gh": "plugin|krew|extension|ext install|uninstall|upgrade|remove",
        "gcloud az": "components|extension install|add|update|remove",
        "code codium": "--install-extension|--uninstall-extension",
    },
)
# The options and variables that send an install somewhere else.
_DESTINATIONS = by_program(
    {
        "cargo cargo-binstall": "--root --install-path CARGO_INSTALL_ROOT CARGO_HOME",
        "rustup": "RUSTUP_HOME",
        "go": "GOBIN GOPATH",
        "gem": "-i --install-dir GEM_HOME",
        "pipx": "PIPX_HOME",
        "uv": "-i --install-dir UV_TOOL_DIR UV_PYTHON_INSTALL_DIR",
        "composer": "COMPOSER_HOME",
        "deno": "--root",
        "cabal stack": "--installdir --local-bin-path",
        "luarocks": "--tree",
        "cpanm": "-l -L --local-lib --local-lib-contained",
    }
)

_CONTROLS = PatternTable(
    blocks.SYSTEM,
    {
        "nginx openresty angie": "-s",
        "httpd apache2 squid": "-k !parse|check",
        "haproxy": "-sf|-st",
        "mongod": "--shutdown",
        "redis-cli valkey-cli keydb-cli": "shutdown|SHUTDOWN !-p|--port, shutdown|SHUTDOWN 6379",
        "s6-svc svc": "-d|-k|-t|-r|-u|-h",
        "s6-rc": "change|start|stop",
        "rabbitmqctl": "stop_app|start_app",
        "pg_ctlcluster": "... start|stop|restart|reload|promote",
        "nmcli": "* off|down|delete|disconnect|modify",
        "tailscale wg-quick netplan": "up|down|logout|apply",
        "virsh": "destroy|undefine|shutdown|reboot|reset|suspend",
    },
)
_SERVERS = words("""
    caddy postfix dovecot doveadm monit rndc mysqladmin mariadb-admin mysql.server fail2ban-client varnishadm nodetool
    neo4j solr catalina.sh zkServer.sh asadmin ipsec svcadm god eye snap cscli pihole php-fpm chronyc
""")
_CONTROLLER_ENDINGS = ("ctl", "-control", "ctl.sh")
_CONTROL_VERBS = words("start stop restart reload shutdown quit graceful graceful-stop kill halt promote unmonitor")
_OWN_SERVER_OPTIONS = "-p -c -D -f -S -s --pgdata --dbpath --config --socket --pidfile"

PROGRAMS = _SERVERS.union(_INSTALLS.patterns, _CONTROLS.patterns, ("apachectl", "apache2ctl", "pg_ctl"))


def blocks_for(call: Call, scope: Scope) -> Iterator[Block]:
    for block in _INSTALLS.blocks_for(call):
        yield from [] if _names_our_path(call, _DESTINATIONS.get(call.name, ""), scope) else [block]
    for block in _controls(call):
        options = "-p -c" if call.name in ("nginx", "openresty", "angie") else f"{_OWN_SERVER_OPTIONS} PGDATA"
        yield from [] if _names_our_path(call, options, scope, marked=call.name != "pg_ctl") else [block]


def _controls(call: Call) -> Iterator[Block]:
    yield from _CONTROLS.blocks_for(call)
    is_controller = call.name in _SERVERS or (call.name.endswith(_CONTROLLER_ENDINGS) and not _is_a_client(call))
    if is_controller and not _CONTROL_VERBS.isdisjoint(verbs.subcommand(call.args)[:3]) and not is_rehearsal(call):
        yield about(blocks.SYSTEM, call)


def _is_a_client(call: Call) -> bool:
    """Named like a server's controller, but for containers, clouds or the project itself."""
    return call.name in ("nerdctl", "limactl", "kubectl", "flyctl", "doctl", "simctl") or call.argv[0].startswith(".")


def _names_our_path(call: Call, settings: str, scope: Scope, *, marked: bool = False) -> bool:
    """With `marked`, a bare word is not taken for a path: it may be a port or a signal."""
    values = split(call.args, settings).values(settings)
    values += [call.variable(name) for name in settings.split() if not name.startswith("-")]
    named = [value for value in values if value and (not marked or "/" in value or value == ".")]
    return any(paths.is_ours(call.path(value), scope) for value in named)
