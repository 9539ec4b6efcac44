"""A dataset for `teach`, with stand-ins for the networks, whose skill a test decides."""

import json
from pathlib import Path

import fiftyone as fo
import numpy as np

from agenticvision.core.files import file_hash
from agenticvision.curation.labels.tasks import DetectTask
from agenticvision.curation.teaching import learning
from agenticvision.storage.vectors import vector_store
from agenticvision.vision.adapted import export
from agenticvision.vision.adapted.features import FEATURES_IDENTITY, Features
from agenticvision.vision.adapted.model import AdaptedModel
from agenticvision.vision.detection.found import FoundObject
from support.toy_sets import box

OBJECTS = [
    ("car", (0.1, 0.1, 0.2, 0.2)),
    ("car", (0.4, 0.4, 0.2, 0.2)),
    ("van", (0.7, 0.7, 0.2, 0.2)),
]


class Network:
    """Finds the first `skill` of the objects, which every image has."""

    usual_confidence = 0.35
    gives_outlines = takes_prompts = False

    def __init__(self, classes, skill):
        self.classes = classes
        self.skill = skill

    def predict(self, features):
        known = [(name, place) for name, place in OBJECTS[: self.skill] if name in self.classes]
        return [FoundObject(name, 0.8, place) for name, place in known]

    def detect(self, pixels, confidence, prompts=()):
        return self.predict(None)

    def save(self, path):
        path.write_text(json.dumps([self.classes, self.skill]))


class Classroom:
    """`lessons` has the paths that each training was given, and `skill` is that of the next."""

    def __init__(self, dataset, monkeypatch):
        self.dataset = dataset
        self.skill = 2
        self.lessons = []
        self.truths = []
        self.looked_by_words = 0
        self._paths = []
        self.store_features()

        monkeypatch.setattr(AdaptedModel, "fit", self._fit)
        monkeypatch.setattr(AdaptedModel, "of", Network)
        monkeypatch.setattr(learning, "load_weights", lambda path: json.loads(path.read_text()))
        monkeypatch.setattr(export, "export_adapted", lambda _, path: Path(path).touch())
        monkeypatch.setattr(DetectTask, "load", lambda task: None)

        def labels_for(task, item, by_model=DetectTask.labels_for):
            return by_model(task, item) if task.model else self._by_words(item)

        monkeypatch.setattr(DetectTask, "labels_for", labels_for)

    def store_features(self):
        """Each image's features hold only its number."""
        for path in self.dataset.values("filepath"):
            queries = np.full((100, 256), len(self._paths), np.float32)
            features = Features(queries, np.zeros((0, 768), np.float32), np.zeros(100, np.int64))
            vector_store(FEATURES_IDENTITY).add([file_hash(path)], features.packed()[None])
            self._paths.append(path)

    def label(self, view):
        truths = {
            key: fo.Detections(detections=[box(name, *place) for name, place in OBJECTS])
            for key in view.values("id")
        }
        self.dataset.set_values("ground_truth", truths, key_field="id")

    def _fit(self, features, truths, concepts, **_):
        self.lessons.append({self._paths[int(each.queries[0, 0])] for each in features})
        self.truths = truths
        return Network([concept.name for concept in concepts], self.skill)

    def _by_words(self, item):
        self.looked_by_words += 1
        boxes = [box(name, *place, confidence=0.4) for name, place in OBJECTS[:2]]
        return {"auto_labels": fo.Detections(detections=boxes).to_dict()}
