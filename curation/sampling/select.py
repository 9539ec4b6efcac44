"""Picks the images that are most worth labelling."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Annotated

import fiftyone as fo
import numpy as np
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.labels.tasks import DetectTask
from agenticvision.curation.quality.rating import Rating
from agenticvision.curation.quality.score_quality import scoring_tasks
from agenticvision.curation.sampling.diversity import pick_varied
from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.engine.effects import Effect
from agenticvision.engine.old_run_log import record_run
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.engine.step import step
from agenticvision.storage import database, schema
from agenticvision.storage.database import Document
from agenticvision.storage.fields import AUTO_LABELS_FIELD, PARENT_FIELD, SCORE_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.labels import labels_in, names_in
from agenticvision.storage.samples import read_samples, write_samples
from agenticvision.storage.views import image_view
from agenticvision.vision.pixels import Floats

_SHORTLIST = 3  # Times the count. A detector is too slow to be asked about every frame.
_OWN_PREDICTIONS = "selection_predictions"
_FAIR_QUALITY = 40


@dataclass
class Selection(Report):
    """`ids` are the chosen samples, the most valuable first."""

    ids: list[str] = field(default_factory=list)
    tag: str = ""

    @property
    def view(self) -> fo.DatasetView:
        return self.dataset.select(self.ids, ordered=True)

    def to_show(self) -> fo.DatasetView:
        return self.view

    def summary(self) -> list[str]:
        return [f"{self.dataset.name}: tagged {counted(len(self.ids), 'sample')} as {self.tag}."]


@step("Select what to label", effects=Effect.ADDS_RESULTS | Effect.TAKES_TIME)
def select(
    samples: SampleCollection,
    count: Annotated[int, Field(ge=1, description="How many images to pick")],
    tag: Annotated[str, Field(min_length=1, description="The tag that they get")] = "to_label",
    field: Annotated[str, Field(description="The field with the labels so far")] = "ground_truth",
    predictions: Annotated[
        str, Field(description="A model's labels; without them, DETR looks at a shortlist")
    ] = AUTO_LABELS_FIELD,
) -> Selection:
    """Tags the images most worth labelling: varied ones, with rare classes, that a model doubts.

    It picks among the unlabelled images, or among all if there are none. The tag is taken off
    any others in the view.
    """
    dataset, images = database.dataset_of(samples), image_view(samples)
    for name in {field, predictions} - {"ground_truth", AUTO_LABELS_FIELD}:
        schema.require_field(dataset, name, *schema.NAMED_LABELS)
    ids, embed = images.values("_id"), EmbedTask.for_dataset(dataset)
    run = run_tasks(images, [*scoring_tasks(Rating.of(dataset)), embed], "Looking", ids)
    rows: list[Document] = [
        row | {"hash": file.hash, field: names_in(row.get(field)), "open": not row.get(field)}
        for row, file in finished_samples(run, ids, [field, "tags", SCORE_FIELD, PARENT_FIELD])
    ]
    if not (usable := [row for row in rows if not row.get(PARENT_FIELD)]):
        raise AgenticVisionError("None of these is a readable image that is not an augmented copy.")
    pool = [row for row in usable if row["open"]] or usable
    covered = [row for row in usable if not row["open"]] if pool is not usable else []
    vectors = np.concatenate(list(embed.store.in_pieces([row["hash"] for row in pool + covered])))
    vectors, done = vectors[: len(pool)], vectors[len(pool) :]
    # Blank and ruined frames are unlike everything, and teach nothing.
    worth = np.array([min(row[SCORE_FIELD] / _FAIR_QUALITY, 1) for row in pool], np.float32)
    short = np.arange(len(pool))
    if not dataset.has_field(predictions):
        short = np.array(pick_varied(vectors, done, worth, _SHORTLIST * count))
        task = DetectTask(confidence=0.3, field=(predictions := _OWN_PREDICTIONS))
        run_tasks(dataset, [task], "Detecting", [pool[i]["_id"] for i in short])
    labelled = Counter(name for row in usable for name in row[field])
    interest = _interest(dataset, [pool[i]["_id"] for i in short], predictions, labelled)
    chosen = short[pick_varied(vectors[short], done, worth[short] * interest, count)]
    report = Selection(
        dataset, skipped=run.skipped, ids=[str(pool[i]["_id"]) for i in chosen], tag=tag
    )
    with record_run("select", {"count": count, "tag": tag, "predictions": predictions}, report):
        _retag(rows, report)
    return report


def _interest(
    dataset: fo.Dataset, ids: list[ObjectId], field: str, labelled: Counter[str]
) -> Floats:
    """From 1 to 3: a point for the most doubtful prediction, and one for the rarest class."""
    stored = read_samples(dataset, ids, [field])
    found = [
        [(each.get("label"), each.get("confidence") or 1.0) for each in labels_in(row.get(field))]
        for row in stored
    ]
    counts = labelled + Counter(name for some in found for name, _ in some)
    most = max(counts.values(), default=1)
    doubt = [max((4 * sure * (1 - sure) for _, sure in some), default=0) for some in found]
    rarity = [max((sure * (1 - counts[c] / most) for c, sure in some), default=0) for some in found]
    return np.asarray(1 + np.add(doubt, rarity), np.float32)


def _retag(rows: list[Document], report: Selection) -> None:
    chosen, tag = set(report.ids), report.tag
    changed = [row for row in rows if (tag in row["tags"]) != (str(row["_id"]) in chosen)]
    if any(tag in row["tags"] for row in changed):
        report.saved_version = History(report.dataset).ensure_saved("select").number
    updates = {
        row["_id"]: {
            "tags": [t for t in row["tags"] if t != tag] + [tag] * (tag not in row["tags"])
        }
        for row in changed
    }
    write_samples(report.dataset, updates)
    report.processed, report.unchanged = len(updates), len(rows) - len(updates)
