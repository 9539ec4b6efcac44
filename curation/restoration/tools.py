"""Lists, adds and removes the restoration agent's tools."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from agenticvision.agent.experience import Experience
from agenticvision.core.problems import spelt_as
from agenticvision.curation.restoration.experience_store import Memory
from agenticvision.curation.restoration.tool_registry import Toolbox
from agenticvision.engine.effects import Effect
from agenticvision.engine.step import step
from agenticvision.storage.projects import current_project
from agenticvision.vision.kinds import KINDS, Kind
from agenticvision.vision.restorers.tool import RestorationTool

ToolName = Annotated[
    str,
    spelt_as(r"[\w-]+", "one word of letters, digits, dashes and underscores"),
    Field(description="The tool's name in traces"),
]


@dataclass(frozen=True)
class ToolRecord:
    """A restoration tool, with what is known of how well it works.

    Attributes:
        name: Its name in traces.
        kind: The degradation that it treats.
        scale: How many times it enlarges an image.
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
        records = [record for move, record in experience.moves.items() if move.tool == tool.name]
        return cls(
            name=tool.name,
            kind=tool.kind,
            scale=tool.scale,
            gain=tally.mean_gain if tally else None,
            calls=sum(record.tries for record in records),
            wins=sum(record.wins for record in records),
        )

    def __str__(self) -> str:
        explored = "not explored" if self.gain is None else f"{self.gain:+.1f} dB"
        return f"{self.kind}: {self.name}, {explored}, kept {self.wins} of {self.calls} times"


@step("List restoration tools", effects=Effect.NONE)
def tools() -> list[ToolRecord]:
    """Lists the agent's tools, with what exploration and use have shown of each.

    Returns:
        The current project's tools, kind by kind, with the most promising of each kind first.

    Example:
        for tool in agv.tools():
            print(tool.kind, tool.name, tool.gain)
    """
    project = current_project()
    experience = Memory(project).recall()
    all_tools = Toolbox(project).all()

    records = []
    for kind in KINDS:
        ranked = experience.rank([tool for tool in all_tools if tool.kind == kind])
        records += [ToolRecord.of(tool, experience) for tool in ranked]
    return records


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
    The project remembers where any other lies, and only a backup copies it.

    Returns:
        The new tool.

    Raises:
        ConflictError: If one of our own tools has the name.
        InvalidInputError: If the tool fails on a test image, or returns something else.

    Example:
        import cv2

        agv.add_tool("median", "noise", lambda pixels: cv2.medianBlur(pixels, 3))
    """
    project = current_project()
    tool = Toolbox(project).add(name, kind, source)
    if not callable(source):  # A script adds its functions again each time that it runs.
        Memory(project).forget_tool(name)
    return ToolRecord.of(tool, Memory(project).recall())


@step("Remove a restoration tool", effects=Effect.CHANGES_PROJECT, in_app=False)
def remove_tool(name: ToolName) -> str:
    """Takes an added tool away, with what was learned of it. Its file stays.

    Returns:
        A sentence that says so.

    Raises:
        NotFoundError: If no tool of that name was added.

    Example:
        agv.add_tool("unchanged", "noise", lambda pixels: pixels)
        agv.remove_tool("unchanged")
    """
    project = current_project()
    Toolbox(project).remove(name)
    Memory(project).forget_tool(name)
    return f"Removed {name}."
