"""Looks for missing boxes with detectors that are adapted to the dataset's other images."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import fiftyone as fo
import numpy as np
from bson import ObjectId

from agenticvision.curation.labels.issues import as_labelled
from agenticvision.engine.progress import check_cancelled
from agenticvision.engine.reports import Report
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.engine.vector_task import VectorTask
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PARENT_FIELD, SCENE_FIELD
from agenticvision.storage.label_states import LabelStates
from agenticvision.storage.labels import labels_in
from agenticvision.storage.sample_state import HASH_PATH, SampleState
from agenticvision.storage.samples import read_samples, value_at
from agenticvision.storage.targets import has_size, targets_in
from agenticvision.storage.vectors import vector_store
from agenticvision.vision.boxes import clip
from agenticvision.vision.detection.candidates import Candidates
from agenticvision.vision.detection.findings import Finding
from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.detection.missing_boxes import MissingBoxes, SeenImage
from agenticvision.vision.learning.examples import Truth
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.zero_shot import Concept

if TYPE_CHECKING:
    from agenticvision.vision.adapted.quick import QuickModel

QUERIES_IDENTITY = "detr-queries-1"
FOLDS = 3

_FEWEST_IMAGES = 30
_FEWEST_BOXES = 150
_MOST_IMAGES = 450  # To learn from. More take minutes, and add little.


class QueryTask(VectorTask):
    """Keeps DETR's last vectors, on which a detector is adapted in seconds."""

    key = "detr_queries"
    batch_size = 1

    def __init__(self) -> None:
        super().__init__(QUERIES_IDENTITY)

    def load(self) -> None:
        from agenticvision.vision.adapted.extraction import load_extractor

        self.light = load_extractor().is_light

    def embed(self, images: Sequence[Pixels]) -> Floats:
        from agenticvision.vision.adapted.extraction import load_extractor

        return np.stack([load_extractor().queries_of(pixels).ravel() for pixels in images])


class Member(NamedTuple):
    """What decides an image's fold.

    Attributes:
        source: Is the same for a file, its twins and its augmented copies.
        place: Its order in its scene.
    """

    source: str
    scene: str
    place: tuple[str, str]


def folds_of(members: Sequence[Member]) -> list[int]:
    """Keeps each scene in one fold. One that is too large is cut into stretches of time."""
    firsts = {member.source: member for member in sorted(members, reverse=True)}
    ordered = sorted(firsts.values(), key=lambda member: (member.scene, member.place))
    most = -(-len(ordered) // FOLDS)

    groups: dict[tuple[str, int], list[str]] = {}
    passed = Counter[str]()
    for member in ordered:
        groups.setdefault((member.scene, passed[member.scene] // most), []).append(member.source)
        passed[member.scene] += 1

    folds: dict[str, int] = {}
    sizes = [0] * FOLDS
    for sources in sorted(groups.values(), key=len, reverse=True):
        smallest = sizes.index(min(sizes))
        folds |= dict.fromkeys(sources, smallest)
        sizes[smallest] += len(sources)
    return [folds[member.source] for member in members]


class AdaptedCheck:
    """Judges each image by a detector that has learned only from the other folds.

    Args:
        concepts: The classes to look for.
        found_in: Returns what the general detector saw in a sample, with confidences like DETR's.
        reads: The fields that `found_in` needs.
    """

    def __init__(
        self,
        dataset: fo.Dataset,
        field: str,
        concepts: Sequence[Concept],
        found_in: Callable[[Document], list[FoundObject]],
        reads: Sequence[str],
    ) -> None:
        self._dataset = dataset
        self._field = field
        self._concepts = concepts
        self._classes = [concept.name for concept in concepts]
        self._found_in = found_in
        self._reads = [field, *reads]
        self._folds: dict[ObjectId, int] = {}
        self._models: list[QuickModel] = []
        self._missing: MissingBoxes | None = None

    def learn(self, ids: Sequence[ObjectId]) -> None:
        """Learns nothing if these images have too few labels."""
        unfinished = LabelStates(self._dataset, self._field).unfinished()
        samples = read_samples(self._dataset, ids, [PARENT_FIELD])
        originals = [s["_id"] for s in samples if not s.get(PARENT_FIELD)]
        teachers = sorted(key for key in originals if key not in unfinished)
        teachers = random.Random(0).sample(teachers, min(len(teachers), _MOST_IMAGES))

        samples = read_samples(self._dataset, teachers, [self._field])
        box_count = sum(len(self._truth_of(sample).labels) for sample in samples)
        if len(teachers) < _FEWEST_IMAGES or box_count < _FEWEST_BOXES:
            return

        run = run_tasks(self._dataset, [QueryTask()], "Adapting a detector", ids)
        self._folds = self._folds_in(run, ids)
        self._fit([sample for sample, _ in finished_samples(run, teachers, self._reads)])

    def findings(self, sample: Document) -> list[Finding] | None:
        """Returns the missing boxes, or None if there is no detector to judge this sample."""
        if self._missing is None or sample["_id"] not in self._folds:
            return None
        return self._missing.findings(self._seen(sample))

    def _folds_in(self, run: Report, ids: Sequence[ObjectId]) -> dict[ObjectId, int]:
        members = {}
        parents = {}
        for sample, file in finished_samples(run, ids, [SCENE_FIELD, "captured_at", PARENT_FIELD]):
            place = (str(sample.get("captured_at") or ""), sample["filepath"])
            members[str(sample["_id"])] = Member(file.hash, str(sample.get(SCENE_FIELD)), place)
            parents[str(sample["_id"])] = sample.get(PARENT_FIELD)

        folds = folds_of([members.get(parents[key] or key, members[key]) for key in members])
        return dict(zip(map(ObjectId, members), folds, strict=True))

    def _fit(self, teachers: list[Document]) -> None:
        from agenticvision.vision.adapted.quick import QuickModel

        for fold in range(FOLDS):
            check_cancelled()
            others = [sample for sample in teachers if self._folds[sample["_id"]] != fold]
            truths = list(map(self._truth_of, others))
            if not any(truth.labels for truth in truths):
                return
            self._models.append(QuickModel(list(map(_queries_of, others)), truths, self._concepts))

        self._missing = MissingBoxes(list(map(self._seen, teachers)), self._classes)

    def _truth_of(self, sample: Document) -> Truth:
        value = sample.get(self._field)
        targets = [box for box in targets_in(value) if box["label"] in self._classes]
        labelled = map(as_labelled, filter(has_size, labels_in(value)))
        return Truth(
            labels=[box["label"] for box in targets],
            boxes=[clip(box["bounding_box"]) for box in targets],
            regions=[clip(box.box) for box in labelled if box.is_crowd],
        )

    def _seen(self, sample: Document) -> SeenImage:
        file = SampleState.of(sample).file
        assert file is not None, "only samples that the detector has seen have a fold"

        scores, corners = self._models[self._folds[sample["_id"]]].outputs(_queries_of(sample))
        found = [each for each in self._found_in(sample) if each.label in self._classes]
        labelled = list(map(as_labelled, filter(has_size, labels_in(sample.get(self._field)))))
        candidates = Candidates.of(scores, corners, self._classes, found)
        return SeenImage(candidates, labelled, (file.width, file.height))


def _queries_of(sample: Document) -> Floats:
    pieces = vector_store(QUERIES_IDENTITY).in_pieces([value_at(sample, HASH_PATH)])
    return np.asarray(next(pieces)[0], np.float32)
