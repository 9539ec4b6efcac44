"""Takes one sample's predictions or fixes into its own labels, on the stored documents."""

from collections import Counter
from collections.abc import Collection, Mapping
from copy import deepcopy

from bson import ObjectId

from agenticvision.curation.labels.issues import state_of
from agenticvision.curation.labels.review import ACCEPTED, MODEL_LABELLED, REVIEW, taken_into
from agenticvision.storage.database import Document
from agenticvision.storage.labels import BOX_ID, LabelFields, boxes_in, labels_in
from agenticvision.vision.boxes import overlaps

_SAME_OBJECT, _SAME_BOX = 0.5, 0.8
_NOT_TAKEN = ("confidence", "issue", "reason", "fix", "label_id", "was")


class LabelMerger:
    """A sample, on which `outcomes` counts what was done with each label."""

    def __init__(self, sample: Document, source: str, field: str, names: Mapping[str, str]) -> None:
        """`names` respells the source's classes."""
        self.names, self._new = names, set[ObjectId]()
        self.before, self.sample = sample, deepcopy(sample)
        self.source, self.own = LabelFields(source), LabelFields(field)
        self.outcomes = Counter[str]()
        self.classes: set[str] = set()

    @property
    def update(self) -> Document:
        return {k: value for k, value in self.sample.items() if value != self.before.get(k)}

    def take(self, ids: Collection[ObjectId]) -> None:
        offered = self.sample[self.source.boxes]
        for stored in [each for each in labels_in(offered) if each["_id"] in ids]:
            label = stored | {"label": self.names.get(stored["label"], stored["label"])}
            if label["_cls"] == "Classification":
                outcome = self._classify(label)
            elif label.get("fix"):
                outcome = self._fix(label)
                offered["detections"].remove(stored)
            else:
                outcome = self._add(label)
            kept = [tag for tag in stored.get("tags", ()) if tag != REVIEW]
            stored["tags"] = [*kept, taken_into(self.own.boxes)]
            self.outcomes[outcome] += 1
            if outcome in ("added", "changed"):
                self.classes.add(label["label"])

    def _classify(self, label: Document) -> str:
        """Only one that somebody has looked at overrules the user's own."""
        own = self.sample.get(self.own.boxes)
        if own and (own.get("label") == label["label"] or ACCEPTED not in label.get("tags", ())):
            return "known"
        self.sample[self.own.boxes] = _as_own(label)
        return "changed" if own else "added"

    def _add(self, box: Document) -> str:
        own = [b for b in boxes_in(self.sample.get(self.own.boxes)) if b["_id"] not in self._new]
        shared = overlaps([box["bounding_box"]], [each["bounding_box"] for each in own])[0]
        for each, overlap in zip(own, shared, strict=True):
            if overlap > (_SAME_OBJECT if each.get("label") == box["label"] else _SAME_BOX):
                return "known"
        self._list(self.own.boxes, "Detections").append(new := _as_own(box))
        self._new.add(new["_id"])
        for line in labels_in(self.sample.get(self.source.polygons)):
            if line.get(BOX_ID) == str(box["_id"]):
                taken = _as_own(line) | {BOX_ID: str(new["_id"]), "label": box["label"]}
                self._list(self.own.polygons, "Polylines").append(taken)
        return "added"

    def _fix(self, issue: Document) -> str:
        if issue["fix"] == "add":
            return self._add(issue)
        boxes = labels_in(self.sample.get(self.own.boxes))
        box = next((each for each in boxes if str(each["_id"]) == issue["label_id"]), None)
        if box is None or state_of(box) != issue["was"]:
            return "outdated"
        attached = [labels_in(self.sample.get(n)) for n in (self.own.polygons, self.own.keypoints)]
        for some in (boxes, *attached):
            for each in [e for e in some if e is box or e.get(BOX_ID) == issue["label_id"]]:
                if issue["fix"] == "remove":
                    some.remove(each)
                else:
                    each["label"] = issue["label"]
        if box.get("bounding_box") != issue["bounding_box"] and not box.get("mask"):
            box["bounding_box"] = issue["bounding_box"]
        box["tags"] = [tag for tag in box.get("tags", ()) if tag != issue["issue"]]
        return "removed" if issue["fix"] == "remove" else "changed"

    def _list(self, field: str, kind: str) -> list[Document]:
        self.sample[field] = self.sample.get(field) or {"_cls": kind}
        return self.sample[field].setdefault(kind.lower(), [])


def _as_own(label: Document) -> Document:
    kept = {k: v for k, v in label.items() if k not in _NOT_TAKEN and not k.startswith("eval_")}
    is_a_models = label.get("confidence") is not None and label.get("issue") != "disagreement"
    return kept | {"_id": ObjectId(), "tags": [MODEL_LABELLED] * is_a_models}
