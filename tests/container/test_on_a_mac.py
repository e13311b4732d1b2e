"""What ./start asks of the engine on a Mac. Here the engine only takes notes; on_podman.py has a real one."""

import os
import shutil

import pytest
import yaml

from tests import repos
from tests.packaging.commands import run
from tests.packaging.locks import ROOT

_ENGINE = r"""#!/bin/sh
case $1 in
--version) basename "$0" ;;
info) [ -z "$ENGINE_IS_DOWN" ] && echo true ;;
image) cat "$HOME/label" ;;
container) exit 1 ;;
*) printf '%s\n' "$@" >"$HOME/$1" ;;
esac || exit
[ "$1" != build ] || sed -n 's/^nightwarden=//p' "$HOME/build" >"$HOME/label"
"""
_TOOLS = "bash basename cat chmod cksum cut dirname find git grep mkdir readlink rm sed sort tail tr"


class Mac:
    def __init__(self, folder):
        self.home, self.clone, self.tools = folder / "a user", folder / "a user/a clone", folder / "bin"
        sources = ("requirements/run.txt", "bot/a.py", "supervisor/a.py", "guards/a.py", "migrations/a.sql")
        repos.write(self.clone, dict.fromkeys(("Dockerfile", "pyproject.toml", *sources), ""))
        shutil.copy(ROOT / "start", self.clone)
        shutil.copytree(ROOT / "container", self.clone / "container")
        ids = '#!/bin/sh\n[ "$1" = -u ] && echo 501 || echo 20\n'
        repos.write(self.tools, {"uname": "#!/bin/sh\necho Darwin\n", "id": ids, "docker": _ENGINE, "podman": _ENGINE})
        for tool in self.tools.iterdir():
            tool.chmod(0o755)
        for name in _TOOLS.split():
            (self.tools / name).symlink_to(shutil.which(name))

    def start(self, *arguments, **env):
        (self.home / "build").unlink(missing_ok=True)
        env |= {"HOME": str(self.home), "PATH": str(self.tools)}
        return run(self.clone / "start", *arguments, env=env, cwd=self.home)

    def asked(self, command):
        return (self.home / command).read_text().splitlines()

    def given(self, option, command="run"):
        words = self.asked(command)
        return [words[at + 1] for at, word in enumerate(words) if word == option]

    def mounts(self):
        """The source of each, by its place in the container."""
        return {each.split(":")[1]: each.split(":")[0] for each in self.given("--volume")}


@pytest.fixture
def mac(tmp_path):
    return Mac(tmp_path.resolve())


def test_it_builds_for_the_owner_and_again_only_after_a_change(mac):
    assert mac.start("demo").returncode == 0
    assert {"OWNER_UID=501", "OWNER_GID=20", f"OWNER_HOME={mac.home}"} < set(mac.given("--build-arg", "build"))
    assert not (mac.clone / ".venv").exists()
    assert "Building" not in mac.start("demo").stderr
    repos.write(mac.clone, {"guards/a.py": "changed"})
    assert "Building" in mac.start("demo").stderr
    repos.write(mac.clone, {".env": 'EXTRAS="codex"\n'})
    assert "Building" in mac.start("demo").stderr and "EXTRAS=codex" in mac.asked("build")


def test_the_demo_gets_no_network_no_settings_and_only_the_folder_that_it_is_to_read(mac):
    repos.write(mac.home, {"code/my api/a": ""})
    mac.start("demo", "code/my api", NIGHTWARDEN_ANTHROPIC_API_KEY="secret", TZ="Europe/Berlin")
    api = mac.home / "code/my api"
    assert (mac.given("--network"), mac.given("--env")) == (["none"], ["TZ=Europe/Berlin"])
    assert (mac.given("--volume"), mac.asked("run")[-2:]) == ([f"{api}:{api}:ro"], ["demo", str(api)])


def test_a_run_gets_the_repositories_and_the_settings_but_no_key_on_its_command_line(mac):
    repos.write(mac.home, {"code/api/a": "", "private/a": "", ".nightwarden/roles/a.md": ""})
    zone = ":/var/db/timezone/zoneinfo/America/Argentina/Salta"
    mac.start("run", NIGHTWARDEN_ANTHROPIC_API_KEY="secret", OTHER="secret", TZ=zone)
    assert set(mac.mounts()) == {"/data", "/data/settings.env", "/data/roles", f"{mac.home}/code"}
    assert set(mac.given("--env")) == {
        "NIGHTWARDEN_ANTHROPIC_API_KEY",
        "NIGHTWARDEN_CONTAINER_HOST=host.docker.internal",
        "TZ=America/Argentina/Salta",
    }
    assert (mac.home / ".nightwarden/settings.env").stat().st_mode & 0o077 == 0

    repos.write(mac.clone, {".env": "REPOSITORIES=~/private/\n"})
    mac.start("run")
    assert f"{mac.home}/private" in mac.mounts() and f"{mac.home}/code" not in mac.mounts()


def test_gits_settings_go_along_with_all_that_they_include_but_for_credential_helpers(mac):
    helpers = '[credential]\nhelper = osxkeychain\n[credential "https://github.com"]\nhelper =\nhelper = !gh auth\n'
    settings = {
        ".gitconfig": f'[includeIf "gitdir:~/my work/"]\npath = ~/dotfiles/at work\n[user]\nname = Owner\n{helpers}',
        "dotfiles/at work": "[include]\npath = more\npath = ~/.gitconfig\npath = absent\n",
        "dotfiles/more": "[core]\nexcludesFile = ~/.ignored\n",
        ".ignored": "*.key\n",
    }
    repos.write(mac.home, settings)
    assert mac.start("doctor").returncode == 0
    copies = {
        os.path.relpath(place, mac.home): source for place, source in mac.mounts().items() if "/data" not in place
    }
    assert set(copies) == set(settings) and len(mac.given("--volume")) == len(mac.mounts())
    copied = run("cat", copies[".gitconfig"]).stdout
    assert "Owner" in copied and "helper" not in copied
    assert (mac.home / ".gitconfig").read_text() == settings[".gitconfig"]


def test_the_service_is_confined_and_stored_as_compose_would_have_it(mac):
    compose = yaml.safe_load((ROOT / "compose.yaml").read_text())
    service = compose["services"]["nightwarden"]
    assert mac.start("service", NIGHTWARDEN_TELEGRAM_TOKEN="1:a").returncode == 0
    assert mac.given("--security-opt") == [each.removesuffix(":true") for each in service["security_opt"]]
    assert (mac.given("--cap-drop"), mac.given("--restart")) == (service["cap_drop"], [service["restart"]])
    assert mac.asked("run")[-1:] == service["command"]
    assert mac.mounts()["/data"] == f"{compose['name']}_home"


def test_podman_is_used_if_there_is_no_docker(mac):
    (mac.tools / "docker").unlink()
    mac.start("login", "codex", "--device-auth")
    assert mac.asked("run")[-3:] == ["login", "codex", "--device-auth"]
    assert mac.given("--userns") == ["keep-id"] and "unmask=ALL" in mac.given("--security-opt")


@pytest.mark.parametrize(
    ("command", "env", "cause"),
    [
        ("demo", {"CONTAINER_ENGINE": "absent"}, "Install Docker Desktop"),
        ("demo", {"ENGINE_IS_DOWN": "1"}, "docker does not answer"),
        ("run", {"REPOSITORIES": "~/absent"}, "not the full path of a folder"),
        ("run", {"REPOSITORIES": "~"}, "whole home folder"),
        ("service", {}, "no bot token yet"),
    ],
)
def test_a_refusal_names_its_cause_and_runs_nothing(mac, command, env, cause):
    done = mac.start(command, **env)
    assert done.returncode == 1 and cause in done.stderr
    assert not (mac.home / "run").exists()
