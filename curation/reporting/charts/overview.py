"""The charts of `describe`."""

from collections.abc import Mapping, Sequence
from math import sqrt

from agenticvision.curation.reporting.charts.chart import (
    BLUE,
    GREY,
    HEAT,
    ORANGE,
    TEAL,
    Chart,
    Pick,
    count_hints,
    height_for,
    hovering,
    row_bars,
    rows_of,
    titled,
)
from agenticvision.curation.reporting.charts.video import cameras_chart
from agenticvision.curation.reporting.describe import HEIGHT, WIDTH, Description, Size
from agenticvision.curation.reporting.footage import FRAMES_PREFIX
from agenticvision.curation.reporting.label_statistics import (
    CELLS,
    MAPPED_IMAGES,
    Labels,
    column_of,
    row_of,
)
from agenticvision.engine.reports import counted
from agenticvision.storage.aggregations import NO_SPLIT, SPLIT, equals
from agenticvision.storage.database import Document
from agenticvision.storage.label_states import LabelState, LabelStates

_SPLIT_COLOURS = {"train": ORANGE, "val": BLUE, "test": TEAL, NO_SPLIT: GREY}
_STATE_COLOURS = {
    LabelState.LABELLED: TEAL,
    LabelState.PARTLY_LABELLED: ORANGE,
    LabelState.UNLABELLED: GREY,
}

_MOST_ROWS = 24
_RAREST_ROWS = 6
_MOST_SIZES_AS_BARS = 8
_MOST_SIZES = 400
_MOST_NUMBERED_TICKS = 12


def overview_charts(description: Description) -> list[Chart]:
    """Returns the charts for which the description has figures."""
    charts = []
    if description.classes and str(description.label_field).startswith(FRAMES_PREFIX):
        charts.append(_classes_chart(description, None))
    elif description.label_field and description.classes:
        labels = Labels.of(description.dataset, description.label_field)
        charts.append(_classes_chart(description, labels))
        if not description.video:
            charts.append(_objects_chart(description, labels))
        if description.heat_map:
            charts.append(_heat_map_chart(description, labels))
    if description.state_field and description.samples:
        # It follows only the classes, which the panel shows at full width.
        charts.insert(min(len(charts), 1), _states_chart(description, description.state_field))
    if description.video and description.video.cameras:
        charts.append(cameras_chart(description.video.cameras))
    if description.sizes:
        charts.append(_sizes_chart(description.sizes, "video" if description.video else "image"))
    if description.batches:
        picks = [Pick(f"batch {name}", {"batch": name}) for name in description.batches]
        charts.append(_ranking_chart("batches", "Batches", description.batches, picks))
    return charts


def label_pick(text: str, labels: Labels, condition: Document, *others: Document) -> Pick:
    """Picks the labels that meet `condition`, in the samples that meet the `others`."""
    match = {"$expr": {"$and": [labels.count_where(condition), *others]}}
    return Pick(text, match, (labels.field, condition) if labels.is_list else None)


def _classes_chart(description: Description, labels: Labels | None) -> Chart:
    """`labels` is None for those of frames, by which the grid is not narrowed."""
    names = list(description.classes)
    note = "" if labels else "A box counts in each frame that shows it."
    if len(names) > _MOST_ROWS:
        commonest_rows = _MOST_ROWS - _RAREST_ROWS
        note = f"The {commonest_rows} commonest and {_RAREST_ROWS} rarest of {len(names)}."
        names = names[:commonest_rows] + names[-_RAREST_ROWS:]

    traces = []
    picks = []
    for split in description.splits:
        split_name = "no split" if split == NO_SPLIT else split
        texts = [f"{name} in {split_name}" for name in names]
        counts = [description.classes[name].get(split, 0) for name in names]
        hints = count_hints(texts, counts, "label")
        traces.append(row_bars(counts, _SPLIT_COLOURS[split], hints, split_name))
        picks.append(
            [
                labels
                and label_pick(text, labels, equals("$$this.label", name), equals(SPLIT, split))
                for text, name in zip(texts, names, strict=True)
            ]
        )

    layout = {"showlegend": True, "yaxis": rows_of(names), "xaxis": titled("Labels")}
    return Chart("classes", "Classes by split", traces, picks, layout, note, height_for(len(names)))


def _states_chart(description: Description, field: str) -> Chart:
    states = LabelStates(description.dataset, field)
    names = [state.words for state in LabelState]
    counts = [description.states[state] for state in LabelState]
    colours = [_STATE_COLOURS[state] for state in LabelState]

    trace = row_bars(counts, colours, count_hints(names, counts, "image"))
    picks = [Pick.where(state.words, states.condition(state)) for state in LabelState]
    layout = {"yaxis": rows_of(names), "xaxis": titled("Images")}
    note = f"In {field}. Only labelled images become training data."
    return Chart("states", "Labelling", [trace], [picks], layout, note, height_for(len(names)))


def _objects_chart(description: Description, labels: Labels) -> Chart:
    object_counts = list(description.objects_per_image)
    image_counts = list(description.objects_per_image.values())
    texts = [counted(count, "object") for count in object_counts]

    trace = {
        "type": "bar",
        "x": object_counts,
        "y": image_counts,
        "width": 0.9,
        "marker": {"color": ORANGE},
        **hovering(count_hints(texts, image_counts, "image")),
    }
    picks = [
        Pick.where(text, equals({"$size": labels.as_list}, count))
        for text, count in zip(texts, object_counts, strict=True)
    ]

    x_axis = titled("Objects", showgrid=False)
    if object_counts[-1] - object_counts[0] < _MOST_NUMBERED_TICKS:
        x_axis["dtick"] = 1  # Plotly would put ticks at halves.
    layout = {"xaxis": x_axis, "yaxis": titled("Images")}
    return Chart("objects", "Objects per image", [trace], [picks], layout)


def _heat_map_chart(description: Description, labels: Labels) -> Chart:
    trace = {
        "type": "heatmap",
        "z": description.heat_map,
        "zmin": 0,
        "colorscale": HEAT,
        "colorbar": {"thickness": 8, "outlinewidth": 0},
        "xgap": 1,
        "ygap": 1,
        "hoverinfo": "text",
        "hovertext": [[counted(count, "box") for count in row] for row in description.heat_map],
    }
    picks = [[_cell_pick(labels, row, column) for column in range(CELLS)] for row in range(CELLS)]

    note = "By their centres."
    if description.samples > MAPPED_IMAGES:
        note = f"By their centres, in about {MAPPED_IMAGES:,} random images."
    layout = {"xaxis": {"visible": False}, "yaxis": {"visible": False, "autorange": "reversed"}}
    return Chart("heat_map", "Where boxes lie", [trace], [picks], layout, note)


def _cell_pick(labels: Labels, row: int, column: int) -> Pick:
    box = "$$this.bounding_box"
    in_cell = {"$and": [equals(row_of(box), row), equals(column_of(box), column)]}
    return label_pick(f"boxes in row {row + 1}, column {column + 1}", labels, in_cell)


def _sizes_chart(all_sizes: Sequence[Size], noun: str) -> Chart:
    """A few sizes are drawn as bars, and many as bubbles."""
    title = f"{noun.capitalize()} sizes"
    sizes = all_sizes[:_MOST_SIZES]
    names = [f"{size.width} \N{MULTIPLICATION SIGN} {size.height}" for size in sizes]
    counts = [size.images for size in sizes]
    picks = [
        Pick.where(name, equals(WIDTH, size.width), equals(HEIGHT, size.height))
        for name, size in zip(names, sizes, strict=True)
    ]
    if len(sizes) <= _MOST_SIZES_AS_BARS:
        return _ranking_chart("sizes", title, dict(zip(names, counts, strict=True)), picks)

    diameters = [7 + 22 * sqrt(count / counts[0]) for count in counts]
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": [size.width for size in sizes],
        "y": [size.height for size in sizes],
        "marker": {"color": ORANGE, "size": diameters},
        **hovering(count_hints(names, counts, noun)),
    }
    layout = {"xaxis": titled("Width"), "yaxis": titled("Height")}
    note = _note_on_cut(len(sizes), len(all_sizes))
    return Chart("sizes", title, [trace], [picks], layout, note)


def _ranking_chart(name: str, title: str, counts: Mapping[str, int], picks: list[Pick]) -> Chart:
    names = list(counts)[:_MOST_ROWS]
    values = [counts[row_name] for row_name in names]
    trace = row_bars(values, ORANGE, count_hints(names, values, "sample"))

    layout = {"yaxis": rows_of(names), "xaxis": titled("Samples")}
    note = _note_on_cut(len(names), len(counts))
    return Chart(name, title, [trace], [picks[: len(names)]], layout, note, height_for(len(names)))


def _note_on_cut(shown: int, total: int) -> str:
    return f"The {shown} commonest of {total:,}." if shown < total else ""
