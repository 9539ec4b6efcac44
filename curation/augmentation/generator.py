"""Makes new samples: pixels, labels, and the record of how."""

import json
import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import fiftyone as fo
import numpy as np

from agenticvision.core.errors import AgenticVisionError, SampleError, first_line
from agenticvision.core.formats import FORMAT
from agenticvision.curation.augmentation import scene_labels
from agenticvision.curation.augmentation.originals import Original, Partners, roots_of
from agenticvision.engine.batching import write_batches
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Report, Skipped
from agenticvision.engine.threads import in_threads
from agenticvision.storage import schema
from agenticvision.storage.database import Document
from agenticvision.storage.fields import RECIPE_FIELD
from agenticvision.storage.media import origins_in, store_image
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import STATE_FIELD, STATE_SCHEMA, fingerprint
from agenticvision.storage.samples import read_samples
from agenticvision.vision.augmentation.operation import RandomSource
from agenticvision.vision.augmentation.recipes import Recipe
from agenticvision.vision.augmentation.scene import Scene
from agenticvision.vision.images import LoadedImage, load_image, pixel_count
from agenticvision.vision.restored_encoding import LOSSLESS_FORMATS

logger = logging.getLogger(__name__)

# What our steps found out about the old pixels does not hold for the new ones.
_FINDINGS = re.compile(
    r"(agv|augmented|degradation|is|preview|quality|restored|severity|transformed|visual|vlm)_.*"
    r"|augmentation|degradations|duplicate_of|restoration|.*_(issues|predictions)"
)
_BUILT_IN = ("id", "filepath", "metadata", "created_at", "last_modified_at")
_DISK_PER_SOURCE_BYTE = 3


@dataclass(frozen=True)
class CopyRequest:
    """`number` tells apart the copies that one recipe makes of one image."""

    original: Original
    recipe: Recipe
    number: int = 0


class SampleGenerator:
    """Adds to `report.dataset`. An order that has been filled before is not filled again."""

    def __init__(
        self,
        source: fo.Dataset,
        originals: Sequence[Original],
        field: str,
        parent_field: str,
        seed: int,
        report: Report,
    ) -> None:
        self.source, self.partners, self.seed = source, Partners(originals), seed
        self.parent_field, self.report = parent_field, report
        self.carried = {k: v for k, v in source.get_field_schema().items() if _holds_on(k, v)}
        kinds = {name: getattr(each, "document_type", None) for name, each in self.carried.items()}
        self.placed = {name: kind for name, kind in kinds.items() if kind in scene_labels.PLACED}
        self.named = [field] if field in self.placed else list(self.placed)
        self.own_fields = STATE_SCHEMA | {
            parent_field: fo.StringField(description="The id of the sample that it was made of"),
            RECIPE_FIELD: fo.DictField(description="The operations, seed and images that made it"),
        }
        schema.check_fields(report.dataset, self.own_fields)
        self.filled, self.failed = origins_in(report.dataset), set[Skipped]()

    def is_open(self, order: CopyRequest) -> bool:
        return self._key(order) not in self.filled

    def fill(self, orders: Sequence[CopyRequest], label: str) -> Iterator[fo.Sample]:
        """Yields each new sample once it is stored."""
        wanted = [order for order in orders if self.is_open(order)]
        self.report.unchanged += len(orders) - len(wanted)
        paths = [order.original.path for order in wanted]
        size = sum(os.path.getsize(path) for path in paths if os.path.isfile(path))
        current_project().require_space(_DISK_PER_SOURCE_BYTE * size)
        for some in write_batches(self._made(wanted, label)):
            schema.declare_fields(self.report.dataset, self.own_fields)
            self.report.dataset.add_samples(some, progress=False)
            self.report.processed += len(some)
            yield from some

    def require_success(self) -> None:
        if self.report.skipped and not (self.report.processed or self.report.unchanged):
            raise AgenticVisionError(
                f"No image could be made; {': '.join(self.report.skipped[0])}."
            )

    def _made(self, orders: Sequence[CopyRequest], label: str) -> Iterator[fo.Sample]:
        def attempt(order: CopyRequest) -> fo.Sample | Skipped:
            try:
                return self._make(order)
            except Exception as error:  # A damaged label, such as a mask whose file is gone.
                logger.debug("No copy of %s", order.original.path, exc_info=True)
                return Skipped(order.original.path, first_line(error))

        # The map that labels follow is four times the size of the image.
        outcomes = in_threads(attempt, orders, lambda order: 5 * pixel_count(order.original.path))
        with progress_bar(label, len(orders)) as advance:
            for order, outcome in zip(orders, outcomes, strict=True):
                advance()
                self.filled.add(self._key(order))
                if not isinstance(outcome, Skipped):
                    yield outcome
                elif outcome not in self.failed:
                    self.failed.add(outcome)
                    self.report.skipped.append(outcome)

    def _key(self, order: CopyRequest) -> str:
        return fingerprint(str(order.original.id), order.recipe.operations, self.seed, order.number)

    def _read(self, original: Original) -> tuple[Document, Scene, LoadedImage]:
        (stored,) = read_samples(self.source, [original.id], [*self.carried, RECIPE_FIELD])
        image = load_image(original.path)
        scene = scene_labels.to_scene(stored, image.pixels, self.placed, self.named)
        return stored, replace(scene, sources=(*(roots_of(stored) or [image.content_hash]),)), image

    def _make(self, order: CopyRequest) -> fo.Sample:
        stored, scene, image = self._read(order.original)
        # By the pixels and not the id, so that the same data gives the same result anywhere.
        salt = fingerprint(image.content_hash, order.recipe.operations, order.number)
        rng = np.random.default_rng([self.seed, int(salt, 16)])

        def partner(classes: Sequence[str]) -> Scene | None:
            other = self.partners.draw(order.original, classes, rng)
            try:
                return self._read(other)[1] if other else None
            except SampleError:  # It is reported when its own turn comes.
                return None

        made = order.recipe(scene, RandomSource(rng, partner))
        values = {
            name: field.to_python(stored[name])
            for name, field in self.carried.items()
            if stored.get(name) is not None and name not in self.placed
        }
        values = {name: v.copy() if isinstance(v, fo.Label) else v for name, v in values.items()}
        values |= scene_labels.to_labels(made, stored, self.placed)
        values[self.parent_field] = str(order.original.id)
        values[RECIPE_FIELD] = {
            "format": FORMAT,
            "operations": json.loads(json.dumps(order.recipe.operations)),
            "seed": self.seed,
            "roots": list(dict.fromkeys(made.sources)),
        }
        format: Any = "png" if image.format in LOSSLESS_FORMATS else "jpeg"
        folder, origin = current_project().generated, self._key(order)
        path, state, metadata = store_image(made.pixels, folder, format, origin)
        values[STATE_FIELD] = state.to_document()
        return fo.Sample(filepath=str(path), metadata=metadata, **values)


def _holds_on(name: str, field: fo.Field) -> bool:
    """Whether a copy inherits it. Our fields have descriptions, and the user's seldom do."""
    is_ours = name.startswith("eval_") or (field.description and _FINDINGS.fullmatch(name))
    return not (is_ours or name in _BUILT_IN or isinstance(field, fo.VectorField))
