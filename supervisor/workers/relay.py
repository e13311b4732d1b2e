"""The one workflow: it runs the activity of its own name, once, on the worker whose queue it is on."""

from collections.abc import Sequence
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RawValue, RetryPolicy

from supervisor.workers.protocol import SILENCE

_FOR_EVER = timedelta(days=3650)  # Temporal wants a limit; deadlines are the supervisor's


@workflow.defn(dynamic=True, sandboxed=False)
class Relay:
    @workflow.run
    async def run(self, arguments: Sequence[RawValue]) -> RawValue:
        result: RawValue = await workflow.execute_activity(
            workflow.info().workflow_type,
            args=arguments,
            result_type=RawValue,
            start_to_close_timeout=_FOR_EVER,
            heartbeat_timeout=SILENCE,
            # The planner decides what runs again, and where.
            retry_policy=RetryPolicy(maximum_attempts=1),
            # A stopped round still reports its work.
            cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
        )
        return result
