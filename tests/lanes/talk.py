"""A conversation with a few small tools, which remembers what happened in it."""

import asyncio

from supervisor.lanes.model import Conversation, Tool, ToolResult


class Talk:
    def __init__(self):
        self.echoed = []
        self.usages = []
        self.waiting = asyncio.Event()
        self.release = asyncio.Event()
        self.unwound = False

    def conversation(self, prompt="Fix the bug.", system="The rules.", **options):
        calls = (self.echo, self.wait, self.crash, self.finish)
        tools = tuple(Tool(call.__name__, "A tool for tests", {"type": "object"}, call) for call in calls)
        return Conversation(system, prompt, tools, self._on_usage, **options)

    async def echo(self, arguments):
        self.echoed.append(arguments["text"])
        return ToolResult(arguments["text"], failed=arguments.get("failed", False))

    async def wait(self, arguments):
        self.waiting.set()
        try:
            await self.release.wait()
        finally:
            await asyncio.sleep(0.01)
            self.unwound = True
        return ToolResult("Released")

    async def crash(self, arguments):
        raise TimeoutError("A fault of our own")

    async def finish(self, arguments):
        return ToolResult("Finished", final=True)

    async def _on_usage(self, usage):
        self.usages.append(usage)
