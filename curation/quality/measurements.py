"""Measures each image once. Scores and tags follow from the results."""

import base64
from collections.abc import Sequence

import fiftyone as fo

from agenticvision.engine.task import Item, Task
from agenticvision.storage.database import Document
from agenticvision.storage.fields import BLANK_FIELD
from agenticvision.storage.schema import embedded
from agenticvision.vision.exposure import is_blank, is_overexposed
from agenticvision.vision.kinds import LEARNED_KINDS, Levels
from agenticvision.vision.perceiver.inputs import THUMBNAIL, extract_inputs
from agenticvision.vision.perceiver.rating import perceive, perceiver_identity
from agenticvision.vision.pixels import Pixels, halve_towards
from agenticvision.vision.quality import MEASURES, measure
from agenticvision.vision.signatures import signature

LEVELS_FIELD = "degradation_levels"
SIGNATURE_FIELD = "visual_signature"
HIGHLIGHTS_FIELD = "quality_highlights"
OVEREXPOSED_FIELD = "is_overexposed"

_SIGNATURE_TYPE = "<f4"  # The same bytes on every machine.


class MeasureTask(Task):
    """Measures without judging, so that a new threshold needs no second pass over the pixels."""

    key = "survey"
    light = True

    def __init__(self) -> None:
        self.recipe = {"model": perceiver_identity()}
        self.fields = {
            LEVELS_FIELD: embedded(
                fo.DynamicEmbeddedDocument,
                "The perceiver's unrounded rating of each degradation, from 0 to 4",
                **{kind: fo.FloatField() for kind in LEARNED_KINDS},
            ),
            **measure_fields(),
            **exposure_fields(),
            SIGNATURE_FIELD: fo.StringField(description="Similar for copies of a picture"),
        }

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [measure_image(item.pixels) for item in items]


def measure_fields() -> dict[str, fo.Field]:
    """Returns a field for each built-in measure, such as brightness."""
    return {
        f"quality_{name}": fo.FloatField(description=definition.description)
        for name, definition in MEASURES.items()
    }


def exposure_fields() -> dict[str, fo.Field]:
    return {
        BLANK_FIELD: fo.BooleanField(description="The frame is one flat colour"),
        OVEREXPOSED_FIELD: fo.BooleanField(description="Much of the frame is burnt to white"),
    }


def measure_values(pixels: Pixels) -> Document:
    """Returns an image's values for `measure_fields`."""
    return {f"quality_{name}": value for name, value in measure(pixels).items()}


def perceived_levels(item: Item) -> Levels:
    """Returns the perceiver's own levels, before any threshold is applied."""
    return {kind: item[LEVELS_FIELD][kind] for kind in LEARNED_KINDS}


def measure_image(pixels: Pixels) -> Document:
    """Returns an image's values for the fields of `MeasureTask`."""
    reduced = halve_towards(pixels, THUMBNAIL, THUMBNAIL)
    inputs = extract_inputs(pixels, reduced)
    signature_bytes = signature(inputs.thumbnail).astype(_SIGNATURE_TYPE).tobytes()
    return {
        LEVELS_FIELD: {"_cls": "DynamicEmbeddedDocument", **perceive(pixels, inputs)},
        **measure_values(reduced),
        BLANK_FIELD: is_blank(inputs.thumbnail),
        OVEREXPOSED_FIELD: is_overexposed(inputs.thumbnail),
        SIGNATURE_FIELD: base64.b64encode(signature_bytes).decode(),
    }
