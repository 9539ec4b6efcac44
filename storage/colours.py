"""Gives each class a colour of its own in the App, the same in every field and on every visit."""

import fiftyone as fo

from agenticvision.storage.schema import NAMED_LABELS
from agenticvision.storage.views import label_path

CLASS_COLOURS = (
    "#00a651", "#1e88ff", "#ff3b30", "#d63cf0", "#00a0b0", "#e86a00", "#8f6bff", "#a89000",
    "#ff3d94", "#5f9e00", "#c9714f", "#009e86", "#c060b0", "#5f8fc4",
)  # fmt: skip
"""All are of middle brightness, so they show at night and in fog, and under their names."""

_OPACITY = 0.9
# The App deals out the same colours to any other class, in the order in which it meets them.
_SAMPLES_READ = 1000
_MOST_CLASSES = 100


def colour_by_class(dataset: fo.Dataset) -> None:
    """Adds the classes that have no colour yet. A scheme of the user's own is left alone."""
    stored = dataset.app_config.color_scheme
    ours = fo.ColorScheme(color_by="value", color_pool=list(CLASS_COLOURS), opacity=_OPACITY)
    scheme = ours if stored is None else stored
    if (scheme.color_by, scheme.color_pool) != (ours.color_by, ours.color_pool):
        return

    settings = {entry["path"]: dict(entry) for entry in scheme.fields or ()}
    colours = {
        pair["value"]: pair["color"]
        for entry in settings.values()
        for pair in entry.get("valueColors") or ()
    }

    for field in dataset.get_field_schema(embedded_doc_type=NAMED_LABELS):
        entry = settings.setdefault(field, {"path": field, "colorByAttribute": "label"})
        if entry.get("colorByAttribute") == "label":
            listed = list(entry.get("valueColors") or ())
            entry["valueColors"] = listed + _new_pairs(_classes(dataset, field), listed, colours)

    if stored is None or list(settings.values()) != list(scheme.fields or ()):
        scheme.fields = list(settings.values())
        dataset.app_config.color_scheme = scheme
        dataset.save()


def _classes(dataset: fo.Dataset, field: str) -> list[str]:
    """Returns the commonest first, so that those do not share a colour."""
    counts = dataset.limit(_SAMPLES_READ).count_values(label_path(dataset, field))
    names = sorted(filter(None, counts), key=lambda name: (-counts[name], name))
    return names[:_MOST_CLASSES]


def _new_pairs(
    classes: list[str], listed: list[dict[str, str]], colours: dict[str, str]
) -> list[dict[str, str]]:
    """A class that is new to all fields takes the next colour, which is noted in `colours`."""
    known = {pair["value"] for pair in listed}
    pairs = []
    for name in classes:
        if name not in known:
            colour = colours.setdefault(name, CLASS_COLOURS[len(colours) % len(CLASS_COLOURS)])
            pairs.append({"value": name, "color": colour})
    return pairs
