"""A Plotly figure in which every mark knows its samples."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from agenticvision.storage.database import Document

ORANGE, BLUE, TEAL, GREY, RED = "#ff6d04", "#499cef", "#2fb5a0", "#8a94a0", "#d64550"
SEVERITY_COLOURS = (GREY, TEAL, "#f2c14e", "#f78154", RED)
HEAT = [[0, "rgba(255,109,4,0.05)"], [1, "rgba(255,109,4,0.9)"]]

_LONGEST_NAME = 22
_ROW_HEIGHT = 22


@dataclass(frozen=True)
class Pick:
    """What a click leaves in the grid.

    Attributes:
        match: A MongoDB query for the samples.
        labels: A field, and a condition on `$$this` for the labels of it to show.
    """

    label: str
    match: Document
    labels: tuple[str, Document] | None = None

    @classmethod
    def where(cls, label: str, *conditions: Document) -> "Pick":
        return cls(label, {"$expr": {"$and": list(conditions)}})


@dataclass
class Chart:
    """`picks` has an entry for each trace: one pick, or a list that is nested as its points are."""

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


def words(name: str) -> str:
    return name.replace("_", " ")


def group_name(by: str, value: object) -> str:
    if value is None:
        return f"no {by}"
    return PurePath(str(value)).name if by == "video" else str(value)


def as_text(name: str) -> str:
    """Plotly reads some HTML in any text."""
    return html.escape(name, quote=False)


def titled(title: str, **axis: Any) -> Document:
    return {"title": {"text": as_text(title), "standoff": 8, "font": {"size": 12}}, **axis}


def named_axis(names: Sequence[str], **axis: Any) -> Document:
    """For marks at 0, 1, 2 and so on, since Plotly would take some names for numbers or dates."""
    short = [n if len(n) <= _LONGEST_NAME else f"{n[: _LONGEST_NAME - 1]}…" for n in names]
    ticks = {"tickvals": list(range(len(names))), "ticktext": list(map(as_text, short))}
    return {"showgrid": False, **ticks, **axis}


def rows_of(names: Sequence[str]) -> Document:
    return named_axis(names, range=[len(names) - 0.5, -0.5])


def height_for(rows: int) -> int:
    return 50 + _ROW_HEIGHT * max(rows, 3)


def row_bars(
    values: Sequence[float], colour: str | list[str], hints: Sequence[str], name: str = ""
) -> Document:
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
    return {"hovertext": list(map(as_text, hints)), "hoverinfo": "text"}
