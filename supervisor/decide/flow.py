"""Flows and roles: the data that makes one mechanism into every way of working."""

import graphlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, TypeAdapter, ValidationError, with_config

from supervisor.errors import Problem
from supervisor.model.task import ENDS, Answer, Asking

_STRICT = ConfigDict(extra="forbid")
CHECK_OUTCOMES = frozenset({"pass", "fail"})
LAND_OUTCOMES = frozenset({"landed", "conflict", "changed", "obstructed"})


@with_config(_STRICT)
@dataclass(frozen=True, kw_only=True)
class Role:
    name: str
    prompt: str
    finish: Mapping[str, str]  # each outcome, and when to choose it
    silent: str  # the outcome of a round that ends without `finish`
    unchanged: tuple[str, ...] = ()  # outcomes that claim no change; with one, the round counts as `silent`
    writes: bool = False
    tools: tuple[str, ...] = ("note",)
    max_files: int = 40
    max_lines: int = 2000
    lane: str = ""
    model: str = ""

    @property
    def outcomes(self) -> frozenset[str]:
        return frozenset({*self.finish, self.silent})


@with_config(_STRICT)
@dataclass(frozen=True)
class Edge:
    """Leads `to` a step or an end. A bounded edge does so `times` times, and from then on leads to `then`."""

    to: str
    times: int | None = None
    then: str = ""


def _plain_edge(value: object) -> object:
    return {"to": value} if isinstance(value, str) else value


@with_config(_STRICT)
@dataclass(frozen=True, kw_only=True)
class Step:
    """Exactly one of an agent's role, a check, a question for the owner, or a landing."""

    agent: str = ""
    check: str = ""
    ask: Asking | None = None
    land: bool = False
    on: Mapping[str, Annotated[Edge, BeforeValidator(_plain_edge)]]


@with_config(_STRICT)
@dataclass(frozen=True, kw_only=True)
class Flow:
    start: str
    revise: str  # where the owner's note sends a task that had finished
    steps: Mapping[str, Step]


@dataclass(frozen=True)
class Playbook:
    flows: Mapping[str, Flow] = field(default_factory=dict)
    roles: Mapping[str, Role] = field(default_factory=dict)


def _faults(invalid: ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, error['loc']))}: {error['msg']}" for error in invalid.errors())


def build_role(name: str, header: Mapping[str, Any], prompt: str) -> Role:
    try:
        return TypeAdapter(Role).validate_python({**header, "name": name, "prompt": prompt})
    except ValidationError as invalid:
        raise Problem(f"The role {name} is not valid. {_faults(invalid)}") from None


def _outcomes(step: Step, roles: Mapping[str, Role]) -> frozenset[str]:
    if sum(map(bool, (step.agent, step.check, step.ask, step.land))) != 1:
        raise ValueError("a step is one of agent, check, ask and land")
    if step.agent and step.agent not in roles:
        raise ValueError(f"there is no role {step.agent}")
    if step.agent:
        return roles[step.agent].outcomes
    return CHECK_OUTCOMES if step.check else LAND_OUTCOMES if step.land else frozenset(Answer)


def _check_edges(flow: Flow, roles: Mapping[str, Role]) -> None:
    targets = {flow.start, flow.revise}
    for name, step in flow.steps.items():
        if odd := _outcomes(step, roles) ^ step.on.keys():
            raise ValueError(f"the edges of {name} do not match its outcomes: {', '.join(sorted(odd))}")
        targets |= {edge.to for edge in step.on.values()}
        targets |= {edge.then for edge in step.on.values() if edge.times is not None}
    if unknown := targets - flow.steps.keys() - ENDS:
        raise ValueError(f"there is no step called {', '.join(map(repr, sorted(unknown)))}")


def _check_loops(flow: Flow) -> None:
    """With every bounded edge used up, no loop may remain but those that wait for the owner."""
    graph = {
        name: {edge.to if edge.times is None else edge.then for edge in step.on.values()}
        for name, step in flow.steps.items()
        if not step.ask
    }
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as cycle:
        raise ValueError(f"the loop through {', '.join(cycle.args[1][1:])} has no bound") from None


def build_flow(name: str, data: Mapping[str, Any], roles: Mapping[str, Role]) -> Flow:
    try:
        flow = TypeAdapter(Flow).validate_python(data)
        _check_edges(flow, roles)
        _check_loops(flow)
    except ValueError as error:
        raise Problem(
            f"The flow {name} is not valid. {_faults(error) if isinstance(error, ValidationError) else error}"
        ) from None
    return flow
