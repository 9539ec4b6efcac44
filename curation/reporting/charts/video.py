"""Charts of videos: their footage, their degraded stretches, and one video's timeline."""

from collections.abc import Mapping, Sequence

import numpy as np

from agenticvision.curation.quality.stretches import Stretches
from agenticvision.curation.quality.timelines import RatedTimeline
from agenticvision.curation.reporting.charts.chart import (
    GREY,
    ORANGE,
    SEVERITY_COLOURS,
    Chart,
    Pick,
    height_for,
    hovering,
    row_bars,
    rows_of,
    titled,
    words,
)
from agenticvision.engine.reports import length_in_words
from agenticvision.storage.database import Document
from agenticvision.storage.fields import STRETCHES_FIELD
from agenticvision.vision.kinds import Severity

_MOST_CAMERAS = 24
_MOST_POINTS = 600
_MOST_TICKS = 6
_TICK_SECONDS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 14400, 21600, 86400)
_SCORE_HEIGHT = 130
_LANE_HEIGHT = 20


def cameras_chart(seconds: Mapping[str, float]) -> Chart:
    names = list(seconds)[:_MOST_CAMERAS]
    hints = [f"{name}: {length_in_words(seconds[name])}" for name in names]
    picks = [Pick(f"camera {name}", {"camera": name}) for name in names]

    chart = _lengths_chart("cameras", "Footage by camera", names, seconds, hints, picks)
    if len(seconds) > len(names):
        chart.note = f"The {len(names)} longest of {len(seconds):,}."
    return chart


def stretches_chart(stretches: Mapping[str, Stretches]) -> Chart:
    seconds = {words(label): total.seconds for label, total in stretches.items()}
    hints = [f"{words(label)}: {total}" for label, total in stretches.items()]
    picks = [
        Pick(f"a stretch of {words(label)}", {f"{STRETCHES_FIELD}.detections.label": label})
        for label in stretches
    ]
    return _lengths_chart("stretches", "Degraded stretches", list(seconds), seconds, hints, picks)


def timeline_chart(rated: RatedTimeline, stretches: Sequence[Document]) -> Chart:
    """Draws the score over time, and under it a lane for each kind of the stored stretches."""
    labels = sorted({stretch["label"] for stretch in stretches})
    lanes_height = _LANE_HEIGHT * len(labels)
    lanes_share = lanes_height / (lanes_height + _SCORE_HEIGHT)

    traces = [_score_line(rated)]
    layout = {
        "barmode": "overlay",
        "xaxis": _clock_axis(rated.duration) | {"anchor": "y2" if labels else "y"},
        "yaxis": titled("Score", range=[0, 103], domain=[lanes_share * 1.1, 1]),
    }
    if labels:
        traces.append(_lanes(stretches, labels, rated.frame_rate))
        layout["yaxis2"] = rows_of([words(label) for label in labels]) | {
            "domain": [0, lanes_share],
            "automargin": True,
            "fixedrange": True,
            "zeroline": False,
        }
    height = _SCORE_HEIGHT + lanes_height + 40
    return Chart("timeline", "Timeline", traces, [None for _ in traces], layout, height=height)


def clock(seconds: float) -> str:
    """Writes a time in a video as its player does, such as "1:05" or "2:00:30"."""
    minutes, rest = divmod(int(seconds), 60)
    if minutes < 60:
        return f"{minutes}:{rest:02}"
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def _lengths_chart(
    name: str,
    title: str,
    rows: list[str],
    seconds: Mapping[str, float],
    hints: list[str],
    picks: list[Pick],
) -> Chart:
    longest = max(seconds.values())
    units = (("Hours", 3600), ("Minutes", 60))
    unit, size = next((each for each in units if longest >= 3 * each[1]), ("Seconds", 1))

    trace = row_bars([seconds[row] / size for row in rows], ORANGE, hints)
    layout = {"yaxis": rows_of(rows), "xaxis": titled(unit)}
    return Chart(name, title, [trace], [picks], layout, height=height_for(len(rows)))


def _score_line(rated: RatedTimeline) -> Document:
    """Of a long video it draws the worst look of each part, so that no short dip is lost."""
    parts = np.array_split(np.arange(len(rated.scores)), min(len(rated.scores), _MOST_POINTS))
    worst = [part[rated.scores[part].argmin()] for part in parts]
    times = rated.times[worst].tolist()
    scores = rated.scores[worst].astype(float).round(1).tolist()

    hints = [f"{clock(time)}: {score:.0f}" for time, score in zip(times, scores, strict=True)]
    return {
        "type": "scatter",
        "mode": "lines+markers" if len(times) < 60 else "lines",
        "x": times,
        "y": scores,
        "customdata": times,
        "cliponaxis": False,
        "line": {"color": ORANGE, "width": 1.5},
        **hovering(hints),
    }


def _lanes(stretches: Sequence[Document], labels: list[str], frame_rate: float) -> Document:
    starts = [(stretch["support"][0] - 1) / frame_rate for stretch in stretches]
    ends = [stretch["support"][1] / frame_rate for stretch in stretches]

    colours = []
    hints = []
    for stretch, start, end in zip(stretches, starts, ends, strict=True):
        hint = f"{words(stretch['label'])} from {clock(start)} to {clock(end)}"
        if stretch.get("severity") is None:
            colours.append(GREY)
            hints.append(hint)
        else:
            severity = Severity.of(stretch["severity"])
            colours.append(SEVERITY_COLOURS[severity])
            hints.append(f"{hint}: {severity.label}")

    return {
        "type": "bar",
        "orientation": "h",
        "yaxis": "y2",
        "base": starts,
        "x": np.subtract(ends, starts).tolist(),
        "y": [labels.index(stretch["label"]) for stretch in stretches],
        "customdata": starts,
        "marker": {"color": colours},
        **hovering(hints),
    }


def _clock_axis(duration: float) -> Document:
    fitting = (step for step in _TICK_SECONDS if duration <= step * _MOST_TICKS)
    ticks = list(range(0, int(duration) + 1, next(fitting, _TICK_SECONDS[-1])))
    return {"range": [0, duration], "tickvals": ticks, "ticktext": list(map(clock, ticks))}
