"""A supervisor's line to one worker, for one round: errands, and files of any size."""

import asyncio
import contextlib
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.client import Client, WorkflowFailureError, WorkflowHandle
from temporalio.exceptions import ActivityError, ApplicationError
from temporalio.service import RPCError

from supervisor.workers import census
from supervisor.workers.protocol import PIECE, Errand, File, Message, Piece, Tail, Visit, read_piece, write_piece

_LOOK_SECONDS = 0.5
_PIECES_AT_ONCE = 4

Reply = TypeVar("Reply", bound=Message)


class WorkerLostError(Exception):
    """The worker went silent, or the errand was called off before it began."""


class ErrandFailedError(Exception):
    """The worker is there, and could not do it."""


def _meaning(failure: WorkflowFailureError) -> Exception:
    if isinstance(failure.cause, ActivityError) and isinstance(failure.cause.cause, ApplicationError):
        return ErrandFailedError(failure.cause.cause.message)
    return WorkerLostError()


async def _in_parallel(offsets: Iterable[int], move: Callable[[int], Awaitable[None]]) -> None:
    waiting = iter(offsets)

    async def keep_moving() -> None:
        for offset in waiting:
            await move(offset)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(_PIECES_AT_ONCE):
                group.create_task(keep_moving())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


@dataclass(frozen=True)
class Line:
    client: Client
    worker: str
    queue: str
    visit: Visit

    def workflow_id(self, purpose: str) -> str:
        return f"nightwarden/{self.visit.guest}/{self.visit.key}/{purpose}"

    async def outcome(
        self, handle: WorkflowHandle[Any, Reply], meanwhile: Callable[[], Awaitable[None]] | None = None
    ) -> Reply:
        result = asyncio.create_task(handle.result())
        try:
            while not (await asyncio.wait([result], timeout=_LOOK_SECONDS))[0]:
                if meanwhile:
                    await meanwhile()
                # The workflow runs on the worker too, so nobody else would end it.
                if not (seen := await census.look_for(self.client, self.worker)) or seen.queue != self.queue:
                    await census.terminate(handle)
            return result.result()
        except WorkflowFailureError as failure:
            raise _meaning(failure) from None
        finally:
            result.cancel()
            result.add_done_callback(lambda task: task.cancelled() or task.exception())

    async def ask(self, errand: Errand, message: Message, reply: type[Reply]) -> Reply:
        workflow_id = self.workflow_id(os.urandom(8).hex())
        handle = await self.client.start_workflow(
            errand, message, id=workflow_id, task_queue=self.queue, result_type=reply
        )
        answer: Reply = await self.outcome(handle)
        if errand in (Errand.PUT, Errand.GET):
            await self._forget(workflow_id)
        return answer

    async def _forget(self, workflow_id: str) -> None:
        """Or the server would store every piece of a repository for as long as it keeps histories."""
        execution = WorkflowExecution(workflow_id=workflow_id)
        request = DeleteWorkflowExecutionRequest(namespace=self.client.namespace, workflow_execution=execution)
        with contextlib.suppress(RPCError):
            await self.client.workflow_service.delete_workflow_execution(request)

    async def send(self, files: Mapping[File, Path]) -> dict[File, bytes]:
        """Sends the large files ahead, and returns the small ones, to go in the message that needs them."""
        small = {}
        for file, path in files.items():
            if path.stat().st_size <= PIECE // len(files):
                small[file] = path.read_bytes()
            else:
                await self._upload(file, path)
        return small

    async def _upload(self, file: File, path: Path) -> None:
        async def put(offset: int) -> None:
            piece = Piece(visit=self.visit, file=file, offset=offset, data=read_piece(path, offset))
            await self.ask(Errand.PUT, piece, Message)

        await _in_parallel(range(0, path.stat().st_size, PIECE), put)

    async def fetch(self, file: File, tail: Tail, path: Path, start: int = 0) -> Path:
        """Copies the worker's file from `start` on into `path`, asking only for what `tail` does not hold."""

        async def get(offset: int) -> None:
            piece = await self.ask(Errand.GET, Piece(visit=self.visit, file=file, offset=offset), Piece)
            write_piece(path, offset - start, piece.data[: tail.start - offset])

        path.write_bytes(b"")
        await _in_parallel(range(start, tail.start, PIECE), get)
        write_piece(path, max(0, tail.start - start), tail.data[max(0, start - tail.start) :])
        return path
