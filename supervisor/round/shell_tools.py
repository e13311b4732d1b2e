"""Bash, and the tools that read and stop a command in the background."""

from guards.sandbox import WORKSPACE
from supervisor.lanes.model import Tool
from supervisor.languages.probing import COLOURS
from supervisor.round import arguments, commands
from supervisor.round.agent_sandbox import BackgroundCommand
from supervisor.round.files import ToolFailed
from supervisor.round.guarded_calls import MAX_CHARACTERS, GuardedCalls, WorkspaceCall
from supervisor.system.errors import Problem
from supervisor.system.process import Finished

MOST_IN_BACKGROUND = 8
_START_SECONDS = 3

_BASH = f"""Runs a bash command and returns what it printed.
Each call is a fresh sandbox that starts in {WORKSPACE}. Files there and in /tmp last for the round. The current \
folder, variables and processes do not, even with `&` or nohup. For a server, a watcher or a long job, set \
`run_in_background`: it then lasts until the round ends, and later commands reach its ports on localhost.
There is no network and no terminal. A command is stopped after 2 minutes unless `timeout` gives it more, up to 30. \
Of output over {MAX_CHARACTERS} characters you see the start and the end."""
_BASH_THAT_DOWNLOADS = _BASH.replace("There is no network and", "It can download from package registries. There is")
_OUTPUT = """Shows what a background command has printed since you last looked, and whether it still runs. \
With no `id`, it lists them all."""
_KILL = "Stops a background command and all that it started. `kill`, `pkill` and `ps` in Bash cannot see it."


def _plain(output: str) -> str:
    """Colours that a project's settings force would only cost tokens."""
    return COLOURS.sub("", output).rstrip("\n")


def _ending(finished: Finished) -> str:
    return f"The command was stopped: {finished.cut}." if finished.cut else f"Exit code {finished.code}"


def _state(command: BackgroundCommand) -> str:
    if command.process.running:
        return "is running"
    finished = command.process.finished
    if finished and not finished.cut:
        return f"has ended with exit code {finished.code}"
    return f"was stopped: {finished.cut if finished else command.why_stopped}"


def _report(command: BackgroundCommand, more: str = "") -> str:
    output = _plain(command.process.read()) or "(no new output)"
    return f"Background command {command.id} {_state(command)}.{more}\n{output}"


class _ShellTools:
    def __init__(self, calls: GuardedCalls) -> None:
        self._calls, self._sandbox = calls, calls.sandbox

    async def bash(self, given: arguments.Bash) -> str:
        await self._calls.ask(WorkspaceCall("Bash", given.command, "run"))
        commands.record(self._sandbox.workspace, given.command)
        if given.run_in_background:
            return await self._start(given.command)
        finished = await self._sandbox.run(
            ["bash", "-c", "--", given.command],
            timeout=min(given.timeout, arguments.MAX_TIMEOUT_MS) / 1000,
            keep=10 * MAX_CHARACTERS,
        )
        output = _plain(finished.text)
        if not finished.ok:
            raise ToolFailed(f"{_ending(finished)}\n{output}".rstrip("\n"))
        return output or "(no output)"

    async def _start(self, command: str) -> str:
        if sum(each.process.running for each in self._sandbox.background.values()) >= MOST_IN_BACKGROUND:
            raise ToolFailed(f"{MOST_IN_BACKGROUND} commands already run in the background. Stop one with KillShell.")
        try:
            started = await self._sandbox.start(command)
        except Problem as problem:
            raise ToolFailed(f"{problem}\nStart the server with `&` and use it in the same call.") from None
        process, ports = started.process, started.ports_before
        await process.wait(_START_SECONDS, until=lambda: self._sandbox.ports() - ports)
        listening = ", ".join(f"localhost:{port}" for port in sorted(self._sandbox.ports() - ports))
        if (finished := process.finished) and not finished.ok:
            raise ToolFailed(_plain(f"{_ending(finished)}\n{process.read()}"))
        return _report(started, f" It listens on {listening}." if listening else "")

    def _listing(self) -> str:
        lines = [f"{name} {_state(each)}. {each.command[:100]}" for name, each in self._sandbox.background.items()]
        return "\n".join(lines) or "No command has been started in the background."

    def _named(self, name: str) -> BackgroundCommand:
        if name not in self._sandbox.background:
            raise ToolFailed(f"There is no background command with the id {name}.\n{self._listing()}")
        return self._sandbox.background[name]

    async def output(self, given: arguments.BashOutput) -> str:
        if not given.id:
            return self._listing()
        command = self._named(given.id)
        await command.process.wait(min(given.timeout, arguments.MAX_TIMEOUT_MS) / 1000)
        return _report(command)

    async def kill(self, given: arguments.KillShell) -> str:
        command = self._named(given.id)
        command.why_stopped = command.why_stopped or "you asked for it"
        await command.process.stop()
        return _report(command)


def shell_tools(calls: GuardedCalls, downloads: bool) -> tuple[Tool, ...]:
    own = _ShellTools(calls)
    return (
        calls.tool(arguments.Bash, _BASH_THAT_DOWNLOADS if downloads else _BASH, own.bash),
        calls.tool(arguments.BashOutput, _OUTPUT, own.output),
        calls.tool(arguments.KillShell, _KILL, own.kill),
    )
