"""A Plotly figure in which every mark knows its samples."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from agenticvision.engine.reports import counted
from agenticvision.storage.database import Document

ORANGE = "#ff6d04"
BLUE = "#499cef"
TEAL = "#2fb5a0"
GREY = "#8a94a0"
RED = "#d64550"
SEVERITY_COLOURS = (GREY, TEAL, "#f2c14e", "#f78154", RED)
HEAT = [[0, "rgba(255,109,4,0.05)"], [1, "rgba(255,109,4,0.9)"]]

_LONGEST_NAME = 22
_ROW_HEIGHT = 22
_AXIS_HEIGHT = 50
_FEWEST_ROWS = 3

_AXIS = {
    "automargin": True,
    "fixedrange": True,
    "zeroline": False,
    "ticks": "",
    "ticklabelstandoff": 4,
}
_LAYOUT: Document = {
    "margin": {"l": 4, "r": 12, "t": 6, "b": 4},
    "showlegend": False,
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
    "barmode": "stack",
    "hovermode": "closest",
    "dragmode": False,
    "paper_bgcolor": "rgba(0,0,0,0)",
    "plot_bgcolor": "rgba(0,0,0,0)",
}


@dataclass(frozen=True)
class Pick:
    """What a click leaves in the grid.

    Attributes:
        label: Names the choice for people.
        match: A MongoDB query for the samples.
        labels: A field, and a condition on `$$this` for the labels of it to show.
    """

    label: str
    match: Document
    labels: tuple[str, Document] | None = None

    @classmethod
    def where(cls, label: str, *conditions: Document) -> "Pick":
        """Picks the samples for which all of these expressions hold."""
        return cls(label, {"$expr": {"$and": list(conditions)}})


@dataclass
class Chart:
    """A figure, as Plotly's JavaScript takes it.

    Attributes:
        picks: An entry for each trace: one pick, or a list that is nested as its points are.
        note: A sentence to show under the title.
        height: In pixels.
    """

    name: str
    title: str
    traces: list[Document]
    picks: Sequence[Any]
    layout: Document = field(default_factory=dict)
    note: str = ""
    height: int = 220

    def __post_init__(self) -> None:
        self.layout = _LAYOUT | self.layout
        for name in ("xaxis", "yaxis"):
            self.layout[name] = _AXIS | self.layout.get(name, {})


def words(name: str) -> str:
    """Turns a name such as motion_blur into words."""
    return name.replace("_", " ")


def group_name(by: str, value: object) -> str:
    """Names the batch, camera, video or split that has this value."""
    if value is None:
        return f"no {by}"
    return PurePath(str(value)).name if by == "video" else str(value)


def as_text(name: str) -> str:
    """Escapes a name, since Plotly reads some HTML in any text."""
    return html.escape(name, quote=False)


def titled(title: str, **axis: Any) -> Document:
    """Returns an axis with a title."""
    return {"title": {"text": as_text(title), "standoff": 8, "font": {"size": 12}}, **axis}


def named_axis(names: Sequence[str], **axis: Any) -> Document:
    """Returns an axis that names the places 0, 1, 2 and so on.

    The names themselves cannot be the places: Plotly would take some for numbers or dates.
    """
    return {
        "showgrid": False,
        "tickvals": list(range(len(names))),
        "ticktext": [as_text(_shortened(name)) for name in names],
        **axis,
    }


def rows_of(names: Sequence[str]) -> Document:
    """Returns a vertical axis with the first name at the top."""
    return named_axis(names, range=[len(names) - 0.5, -0.5])


def height_for(rows: int, row_height: int = _ROW_HEIGHT) -> int:
    return _AXIS_HEIGHT + row_height * max(rows, _FEWEST_ROWS)


def row_bars(
    values: Sequence[float], colour: str | list[str], hints: Sequence[str], name: str = ""
) -> Document:
    """Returns a trace with a horizontal bar for each value."""
    return {
        "type": "bar",
        "orientation": "h",
        "name": as_text(name),
        "x": list(values),
        "y": list(range(len(values))),
        "marker": {"color": colour},
        **hovering(hints),
    }


def hovering(hints: Sequence[str]) -> Document:
    """Returns the part of a trace that shows a hint for each point."""
    return {"hovertext": list(map(as_text, hints)), "hoverinfo": "text"}


def count_hints(names: Sequence[str], counts: Sequence[int], noun: str) -> list[str]:
    """Returns hints such as "car in train: 12 labels"."""
    return [f"{name}: {counted(count, noun)}" for name, count in zip(names, counts, strict=True)]


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
