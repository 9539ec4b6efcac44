"""The charts of `describe`."""

from collections.abc import Mapping
from itertools import islice
from math import sqrt

from agenticvision.curation.reporting.charts.chart import (
    BLUE,
    GREY,
    HEAT,
    ORANGE,
    TEAL,
    Chart,
    Pick,
    height_for,
    hovering,
    row_bars,
    rows_of,
    titled,
)
from agenticvision.curation.reporting.describe import HEIGHT, WIDTH, Description
from agenticvision.curation.reporting.label_statistics import (
    CELLS,
    MAPPED_IMAGES,
    Labels,
    cell_along,
)
from agenticvision.engine.reports import counted
from agenticvision.storage.aggregations import NO_SPLIT, SPLIT, equals
from agenticvision.storage.database import Document

_SPLIT_COLOURS = {"train": ORANGE, "val": BLUE, "test": TEAL, NO_SPLIT: GREY}
_MOST_ROWS, _RAREST_ROWS, _MOST_SIZES = 24, 6, 400


def overview_charts(described: Description) -> list[Chart]:
    charts = []
    if described.label_field and described.classes:
        labels = Labels.of(described.dataset, described.label_field)
        charts += [_classes(described, labels), _objects(described, labels)]
        charts += [_heat_map(described, labels)] if described.heat_map else []
    charts += [_sizes(described)] if described.sizes else []
    if described.batches:
        picks = [Pick(f"batch {name}", {"batch": name}) for name in described.batches]
        charts.append(_ranking("batches", "Batches", described.batches, picks))
    return charts


def label_pick(text: str, labels: Labels, condition: Document, *others: Document) -> Pick:
    some = {"$size": {"$filter": {"input": labels.as_list, "cond": condition}}}
    shown = (labels.field, condition) if labels.is_list else None
    return Pick(text, {"$expr": {"$and": [some, *others]}}, shown)


def _classes(described: Description, labels: Labels) -> Chart:
    names, note = list(described.classes), ""
    if len(names) > _MOST_ROWS:
        note = (
            f"The {_MOST_ROWS - _RAREST_ROWS} commonest and {_RAREST_ROWS} rarest of {len(names)}."
        )
        names = names[: _MOST_ROWS - _RAREST_ROWS] + names[-_RAREST_ROWS:]
    traces, picks = [], []
    for split in described.splits:
        counts = [described.classes[name].get(split, 0) for name in names]
        place = "no split" if split == NO_SPLIT else split
        texts = [f"{name} in {place}" for name in names]
        hints = [f"{text}: {counted(n, 'label')}" for text, n in zip(texts, counts, strict=True)]
        traces.append(row_bars(counts, _SPLIT_COLOURS[split], hints, place))
        picks.append(
            [
                label_pick(text, labels, equals("$$this.label", name), equals(SPLIT, split))
                for text, name in zip(texts, names, strict=True)
            ]
        )
    layout = {"showlegend": True, "yaxis": rows_of(names), "xaxis": titled("Labels")}
    height = height_for(len(names))
    return Chart("classes", "Classes by split", traces, picks, layout, note, height)


def _objects(described: Description, labels: Labels) -> Chart:
    numbers, images = zip(*described.objects_per_image.items(), strict=True)
    texts = [counted(number, "object") for number in numbers]
    hints = [f"{text}: {counted(n, 'image')}" for text, n in zip(texts, images, strict=True)]
    bars = {"type": "bar", "x": numbers, "y": images, "width": 0.9, "marker": {"color": ORANGE}}
    picks = [
        Pick.where(text, equals({"$size": labels.as_list}, number))
        for text, number in zip(texts, numbers, strict=True)
    ]
    whole = {"dtick": 1} if numbers[-1] - numbers[0] < 12 else {}
    layout = {"xaxis": titled("Objects", showgrid=False, **whole), "yaxis": titled("Images")}
    return Chart("objects", "Objects per image", [bars | hovering(hints)], [picks], layout)


def _heat_map(described: Description, labels: Labels) -> Chart:
    counts, some = described.heat_map, f", in about {MAPPED_IMAGES:,} random images"
    note = f"By their centres{some * (described.samples > MAPPED_IMAGES)}."

    def pick(row: int, column: int) -> Pick:
        places = ((1, row), (0, column))
        inside = [equals(cell_along(axis, "$$this.bounding_box"), at) for axis, at in places]
        return label_pick(f"boxes in row {row + 1}, column {column + 1}", labels, {"$and": inside})

    trace = {"type": "heatmap", "z": counts, "zmin": 0, "colorscale": HEAT, "xgap": 1, "ygap": 1}
    trace |= {"colorbar": {"thickness": 8, "outlinewidth": 0}, "hoverinfo": "text"}
    trace["hovertext"] = [[counted(count, "box") for count in row] for row in counts]
    picks = [[pick(row, column) for column in range(CELLS)] for row in range(CELLS)]
    layout = {"xaxis": {"visible": False}, "yaxis": {"visible": False, "autorange": "reversed"}}
    return Chart("heat_map", "Where boxes lie", [trace], [picks], layout, note)


def _sizes(described: Description) -> Chart:
    sizes = described.sizes[:_MOST_SIZES]
    counts = {f"{width} \N{MULTIPLICATION SIGN} {height}": n for width, height, n in sizes}
    picks = [
        Pick.where(name, equals(WIDTH, size.width), equals(HEIGHT, size.height))
        for name, size in zip(counts, sizes, strict=True)
    ]
    if len(sizes) <= 8:
        return _ranking("sizes", "Image sizes", counts, picks)
    widths, heights, images = zip(*sizes, strict=True)
    marker = {"color": ORANGE, "size": [7 + 22 * sqrt(n / images[0]) for n in images]}
    trace = {"type": "scatter", "mode": "markers", "x": widths, "y": heights, "marker": marker}
    trace |= hovering([f"{name}: {counted(n, 'image')}" for name, n in counts.items()])
    layout = {"xaxis": titled("Width"), "yaxis": titled("Height")}
    note = _cut(len(sizes), len(described.sizes))
    return Chart("sizes", "Image sizes", [trace], [picks], layout, note)


def _ranking(name: str, title: str, counts: Mapping[str, int], picks: list[Pick]) -> Chart:
    shown = dict(islice(counts.items(), _MOST_ROWS))
    hints = [f"{key}: {counted(count, 'sample')}" for key, count in shown.items()]
    bars, note = row_bars(list(shown.values()), ORANGE, hints), _cut(len(shown), len(counts))
    layout = {"yaxis": rows_of(list(shown)), "xaxis": titled("Samples")}
    return Chart(name, title, [bars], [picks[: len(shown)]], layout, note, height_for(len(shown)))


def _cut(shown: int, total: int) -> str:
    return f"The {shown} commonest of {total:,}." if shown < total else ""
