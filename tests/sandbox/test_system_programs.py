"""The machine's own programs work in the sandbox, and its logins stay outside."""

import os
import shutil

import pytest

from guards import system_files
from guards.sandbox import SYSTEM_PATH, WORKSPACE, Mount, Policy
from supervisor.sandbox import sandboxed

POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>shop</groupId><artifactId>till</artifactId><version>1</version></project>"""
OVERFLOW = "#include <stdlib.h>\nint main(int n, char **_) { char *p = malloc(2); p[n] = 1; free(p); return 0; }\n"


@pytest.fixture
def run(tmp_path):
    async def run(command, needs="bash"):
        if not shutil.which(needs, path=SYSTEM_PATH):
            pytest.skip(f"{needs} is not installed")
        policy = Policy((Mount(tmp_path, WORKSPACE, writable=True),))
        return await sandboxed.run(policy, ["bash", "-ec", command], timeout=120, merge_output=True)

    return run


@pytest.mark.slow
@pytest.mark.external
async def test_maven_reads_a_project(run, tmp_path):
    (tmp_path / "pom.xml").write_text(POM)
    assert "BUILD SUCCESS" in (await run("mvn -B -o validate", needs="mvn")).text


async def test_the_account_database_agrees_with_home(run):
    assert (await run("id -un; echo ~agent $HOME")).text == "agent\n/home/agent /home/agent\n"


async def test_the_resolver_has_settings_and_none_of_the_machines(run):
    assert (await run("grep -v '^#' /etc/resolv.conf")).text == "nameserver 255.255.255.255\n"


async def test_address_sanitizer_passes_good_code_and_catches_an_overflow(run, tmp_path):
    (tmp_path / "main.c").write_text(OVERFLOW)
    finished = await run("gcc -fsanitize=address main.c; ./a.out; echo clean; ./a.out too far", needs="gcc")
    assert finished.text.startswith("clean\n") and "heap-buffer-overflow" in finished.text


async def test_lscpu_counts_the_processors(run):
    assert (await run("lscpu --online --parse=cpu | grep -vc '#'", needs="lscpu")).text == f"{os.cpu_count()}\n"


async def test_the_rest_of_the_machine_stays_hidden(run):
    paths = "/etc/{shadow,ssh,pip.conf,npmrc,gitconfig,environment,machine-id,maven/settings.xml}"
    finished = await run(f"for path in {paths} /sys/{{class,firmware,fs}}; do [ ! -e $path ] || echo $path; done")
    assert finished.ok and finished.text == ""


@pytest.mark.parametrize(
    ("path", "text", "mode", "shown"),
    [
        ("maven/m2.conf", "main is org.apache.maven.cli.MavenCli", 0o644, True),
        ("maven/toolchains.xml", "<!-- <password>example</password> -->", 0o644, True),
        ("java-17/net.properties", "# proxyPassword=example\nhttp.password=\n", 0o644, True),
        ("maven/settings.xml", "<settings/>", 0o644, False),
        ("maven/old.xml", "<server><password>canary</password></server>", 0o644, False),
        ("java-17/management/jmxremote.password", "admin canary", 0o644, False),
        ("java-17/net.properties", "http.proxyPassword = canary\r\n", 0o644, False),
        ("java-17/private.properties", "canary", 0o640, False),
        ("php/8.2/cli/conf.d/db.ini", 'mysqli.default_pw = "canary"', 0o644, False),
        ("R/Renviron.site", "CRAN=https://me:canary@packages.example/", 0o644, False),
        ("R/Renviron.site", "GITHUB_TOKEN=canary", 0o644, False),
        ("perl/CPAN/Config.pm", "'proxy_pass' => q[canary],", 0o644, False),
        ("mono/client.pem", "-----BEGIN PRIVATE KEY-----", 0o644, False),
        ("unlisted/tool.conf", "harmless", 0o644, False),
    ],
)
def test_a_toolchains_settings_are_shown_without_its_logins(tmp_path, path, text, mode, shown):
    (file := tmp_path / path).parent.mkdir(parents=True)
    file.write_text(text)
    file.chmod(mode)
    (neighbour := file.with_name("plain.conf")).write_text("colour = off")
    bound = list(system_files.toolchain_settings(str(tmp_path)))[1::3]
    assert any(file.is_relative_to(part) for part in bound) == shown
    assert any(neighbour.is_relative_to(part) for part in bound) == (not path.startswith("unlisted"))


def test_a_link_is_not_followed_to_a_private_file(tmp_path):
    (tmp_path / "private").write_text("canary")
    (tmp_path / "maven").symlink_to(tmp_path / "private")
    assert next(system_files.toolchain_settings(str(tmp_path))) == "--symlink"
