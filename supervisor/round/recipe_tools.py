"""The tools with which the set-up agent tries a recipe, and hands one in."""

from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, Field, WithJsonSchema

from supervisor.lanes.model import Tool, ToolResult
from supervisor.model.proof import COMMANDS, Checks
from supervisor.proof import replay
from supervisor.recipe import registries, written
from supervisor.recipe.written import WrittenRecipe
from supervisor.round.context import RoundContext
from supervisor.round.extension import Extension
from supervisor.round.finish import DONE, Finish
from supervisor.round.guarded_calls import WorkspaceCall
from supervisor.round.tool import Page, tool
from supervisor.system.errors import Problem

_SCHEMA = WithJsonSchema(written.schema())


class TryRecipe(BaseModel):
    """Replays a recipe from a clean clone, with its runtimes and services, exactly as the supervisor will. It returns
    the results and the output, and takes as long as installing and three runs of the tests."""

    recipe: Annotated[WrittenRecipe, _SCHEMA]


class FinishWithRecipe(BaseModel):
    summary: Page = Field(default="", description="For the owner: what was wrong, and why any test is left out")
    recipe: Annotated[WrittenRecipe | None, _SCHEMA] = Field(
        default=None, description=f"Needed with the outcome {DONE}"
    )


def _commands(checks: Checks) -> list[str]:
    return [command for part in checks.parts for kind in COMMANDS if (command := getattr(part, kind))]


class RecipeTools(Extension):
    finish_fields = FinishWithRecipe

    def __init__(self, context: RoundContext) -> None:
        super().__init__(context)
        self._machine = context.machine
        self._order = context.order
        self._permit = context.gate.permit

    def tools(self) -> tuple[Tool, ...]:
        return (tool("try_recipe", TryRecipe, self._try),)

    async def _accepted(self, given: WrittenRecipe) -> Checks:
        order, redact = self._order, self._machine.redact
        paths = await self._machine.mirror(order.project_id).files(order.attempt.base)
        recipe = written.as_checks(given, order.checks, set(paths), await registries.public())
        for text in written.texts(recipe):
            if redact(text) != text:  # the card would mask it, and a yes covers only what was shown
                raise Problem(f"This looks like a real secret, so use a plain dummy value: {redact(text)}")
        for command in _commands(recipe):
            is_new = command not in _commands(order.checks)
            if is_new and (refusal := await self._permit(WorkspaceCall("Recipe", command, "run"))):
                raise Problem(f"{command}\n{refusal}")
        return recipe

    def _failed(self, text: str) -> ToolResult:
        return ToolResult(self._machine.redact(text), failed=True)

    async def _try(self, given: TryRecipe) -> ToolResult:
        attempt = self._order.attempt
        assert attempt.trial
        try:
            project_checks = self._machine.project_checks(self._order.project_id, await self._accepted(given.recipe))
            result = await replay.replay(project_checks, attempt.base, attempt.trial.distinct_before)
        except replay.RecipeRefused as refusal:
            return self._failed(refusal.in_full)
        except Problem as problem:
            return self._failed(str(problem))
        left_out = ", ".join(each.file for each in result.left_out)[:2000] or "none"
        text = f"This would be offered to the owner. Files with tests that did not run: {left_out}"
        return ToolResult(self._machine.redact(f"{text}\n{replay.account(project_checks, result.baseline)}"))

    async def review_finish(self, finish: Finish) -> str:
        attempt = self.context.attempt
        assert isinstance(finish, FinishWithRecipe) and attempt.trial
        if finish.outcome != DONE:
            return ""
        if finish.recipe is None:
            return f"The outcome {DONE} needs the whole recipe, in `recipe`."
        try:
            recipe = await self._accepted(finish.recipe)
        except Problem as problem:
            return str(problem)
        self.context.amend(replace(attempt, trial=replace(attempt.trial, recipe=recipe)))
        return ""
