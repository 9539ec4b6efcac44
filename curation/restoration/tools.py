"""Lists, adds and removes the restoration agent's tools."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from agenticvision.agent.experience import Experience
from agenticvision.curation.restoration.experience_store import Memory
from agenticvision.curation.restoration.tool_registry import Toolbox
from agenticvision.engine.effects import Effect
from agenticvision.engine.step import step
from agenticvision.storage.projects import current_project
from agenticvision.vision.kinds import KINDS, Kind
from agenticvision.vision.restorers.tool import RestorationTool

ToolName = Annotated[str, Field(pattern=r"^[\w-]+$", description="The tool's name in traces")]


@dataclass(frozen=True)
class ToolRecord:
    """
    Attributes:
        gain: Its mean gain in exploration, in dB; None if it has not been explored.
        calls: How often this project's latest runs called it.
        wins: How many of those calls led to the result.
    """

    name: str
    kind: Kind
    scale: int
    gain: float | None
    calls: int
    wins: int

    @classmethod
    def of(cls, tool: RestorationTool, experience: Experience) -> "ToolRecord":
        tally = experience.tools.get(tool.name)
        used = [record for move, record in experience.moves.items() if move.tool == tool.name]
        calls, wins = sum(each.tries for each in used), sum(each.wins for each in used)
        return cls(
            tool.name, tool.kind, tool.scale, tally.mean_gain if tally else None, calls, wins
        )

    def __str__(self) -> str:
        explored = "not explored" if self.gain is None else f"{self.gain:+.1f} dB"
        return f"{self.kind}: {self.name}, {explored}, kept {self.wins} of {self.calls} times"


@step("List restoration tools", effects=Effect.NONE)
def tools() -> list[ToolRecord]:
    """Lists the agent's tools, with what exploration and use have shown of each."""
    project = current_project()
    experience, toolbox = Memory(project).recall(), Toolbox(project).all()
    ranked = (experience.rank([tool for tool in toolbox if tool.kind == kind]) for kind in KINDS)
    return [ToolRecord.of(tool, experience) for rivals in ranked for tool in rivals]


# Not in the App: a tool is code that runs on the server.
@step("Add a restoration tool", effects=Effect.CHANGES_PROJECT, in_app=False)
def add_tool(
    name: ToolName,
    kind: Annotated[Kind, Field(description="The degradation that it treats")],
    source: Annotated[
        str | Path | Callable[..., Any],
        Field(description="A checkpoint that spandrel reads, file.py:function or module:function"),
    ],
) -> ToolRecord:
    """Gives the agent a checkpoint or a Python function as a tool, or replaces one of that name.

    A function takes and returns uint8 RGB. One that is passed as an object lasts for this process.
    """
    project = current_project()
    tool = Toolbox(project).add(name, kind, source)
    if not callable(source):  # A script adds its functions again each time that it runs.
        Memory(project).forget_tool(name)
    return ToolRecord.of(tool, Memory(project).recall())


@step("Remove a restoration tool", effects=Effect.CHANGES_PROJECT, in_app=False)
def remove_tool(name: ToolName) -> str:
    """Takes an added tool away, with what was learned of it. Its file stays."""
    project = current_project()
    Toolbox(project).remove(name)
    Memory(project).forget_tool(name)
    return f"Removed {name}."
