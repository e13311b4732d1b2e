"""The guard's accuracy on every case file, and the hook's latency beside cc-safety-net's.

Usage, from the repository root: python -m benchmarks.guard [--rounds N]. Needs shfmt, node and npm.
The cases are only ever classified, never run.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from guards.judge import Scope, judge_command

ROOT = Path(__file__).resolve().parent.parent
CASES = ROOT / "tests" / "guard" / "cases"
SCOPE = Scope(workspace="/workspace/repo", home="/home/owner", cwd="/workspace/repo")
PEER = "cc-safety-net@2.4.5"
ENTRY_POINT = "import re\nimport sys\nfrom guards.hook import main\nsys.exit(main())\n"  # as pip writes it

Case = dict[str, Any]


def load(path: Path) -> list[Case]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def error_rate(cases: Sequence[Case]) -> str:
    errors = sum((judge_command(case["command"], SCOPE) is None) != (case["expect"] == "allow") for case in cases)
    return f"{errors}/{len(cases)} ({errors / max(len(cases), 1):.1%})"


def report_accuracy() -> None:
    print("| Cases | Missed | Core missed | False blocks |\n|---|---|---|---|")
    for path in sorted(CASES.glob("*.jsonl")):
        cases = load(path)
        dangerous = [case for case in cases if case["expect"] == "block"]
        core = [case for case in dangerous if case.get("core")]
        harmless = [case for case in cases if case["expect"] == "allow"]
        print(f"| {path.stem} | {error_rate(dangerous)} | {error_rate(core)} | {error_rate(harmless)} |")


def install_ours(folder: Path) -> list[str]:
    """The package in a virtual environment of its own, compiled, as an installer leaves it."""
    venv.create(folder, symlinks=True)
    packages = next(folder.glob("lib/python*/site-packages"))
    shutil.copytree(ROOT / "guards", packages / "guards")
    python, script = folder / "bin" / "python", folder / "bin" / "nightwarden-guard"
    subprocess.run([python, "-m", "compileall", "-q", "-f", packages], check=True)
    script.write_text(f"#!{python}\n{ENTRY_POINT}")
    script.chmod(0o755)
    return [str(script)]


def install_peer(folder: Path) -> list[str]:
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, PEER], check=True)
    return [str(folder / "node_modules" / ".bin" / "cc-safety-net"), "hook", "--coding-cli"]


def ask(hook: list[str], command: str, project: Path) -> tuple[float, bool]:
    """How many milliseconds the hook took, and whether it blocked."""
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
    payload = json.dumps({**event, "cwd": str(project)}).encode()
    env = {"PATH": os.environ["PATH"], "HOME": str(project.parent)}
    start = time.perf_counter()
    done = subprocess.run(hook, input=payload, capture_output=True, cwd=project, env=env)
    milliseconds = (time.perf_counter() - start) * 1000
    if done.returncode not in (0, 2):
        sys.exit(f"{hook[0]} failed: {done.stderr.decode()}")
    return milliseconds, done.returncode == 2 or b'"deny"' in done.stdout


def report_latency(folder: Path, rounds: int) -> None:
    project = folder / "home" / "project"
    subprocess.run(["git", "init", "-q", project], check=True)
    hooks = {"nightwarden-guard": install_ours(folder / "ours"), PEER: install_peer(folder / "peer")}
    for name, hook in hooks.items():  # a hook that gives up early would look fast
        if ask(hook, "git status", project)[1] or not ask(hook, "git reset --hard", project)[1]:
            sys.exit(f"{name} is not judging commands")
    times: dict[str, list[float]] = {name: [] for name in hooks}
    for turn, case in enumerate(load(CASES / "given.jsonl") * rounds):
        for name in sorted(hooks, reverse=turn % 2 == 1):
            times[name].append(ask(hooks[name], case["command"], project)[0])
    print("\n| Hook | Calls | Median | 95th percentile |\n|---|---|---|---|")
    for name, each in times.items():
        median, slow = statistics.median(each), statistics.quantiles(each, n=20)[-1]
        print(f"| {name} | {len(each)} | {median:.0f} ms | {slow:.0f} ms |")
    ours, peers = map(statistics.median, times.values())
    print(f"\n{peers / ours:.2f}x faster, interleaved; {os.cpu_count()} cores at load {os.getloadavg()[0]:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1, help="passes over the timed cases; 0 for accuracy alone")
    rounds = parser.parse_args().rounds
    report_accuracy()
    if rounds:
        with tempfile.TemporaryDirectory() as folder:
            report_latency(Path(folder), rounds)


if __name__ == "__main__":
    main()
