"""Detectors' mAP on a labelled view: overall, and by class, degradation and camera."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import mean

from fiftyone import ViewField
from fiftyone.core.collections import SampleCollection
from fiftyone.utils.eval.coco import COCODetectionResults

from agenticvision.engine.reports import Report, some_of
from agenticvision.storage.fields import DEGRADATIONS_FIELD
from agenticvision.storage.views import count_samples, has_samples

CAMERA_FIELD = "camera"

_FEW_IMAGES = 30
_NO_CHANGE = 0.005


@dataclass(frozen=True)
class SliceScore:
    """A detector's score on some of the images.

    Attributes:
        mAP: COCO's, over overlaps from 0.5 to 0.95. None where there is no object to find.
        images: How many images it was measured on.
    """

    mAP: float | None
    images: int


@dataclass(frozen=True)
class DetectorResult:
    """One model on original or on restored pixels.

    Attributes:
        model: The model's name.
        media: "original" or "restored".
        key: Names the FiftyOne evaluation. The detections are in the field `<key>_labels`.
        mAP: COCO's, over overlaps from 0.5 to 0.95. None where there is no object to find.
        images: How many images it was measured on.
        by_class: The average precision of each class that has a labelled box.
        by_degradation: By what the original shows, or "clean". An image can be in several.
        by_camera: By the value of the field `camera`, if there is one.
    """

    model: str
    media: str
    key: str
    mAP: float | None
    images: int
    by_class: dict[str, float]
    by_degradation: dict[str, SliceScore]
    by_camera: dict[str, SliceScore]


@dataclass
class Evaluation(Report):
    """What `evaluate` measured.

    Attributes:
        results: One for each model and each kind of pixels, with its `mAP` overall, `by_class`,
            `by_degradation` and `by_camera`.
        unknown_classes: By model, the labelled classes that it lacks. They do not count against it.
        notes: Which images were measured, if not all of them.

    Example:
        for result in agv.evaluate(dataset).results:
            print(result.model, result.media, result.mAP)
    """

    results: list[DetectorResult] = field(default_factory=list)
    unknown_classes: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        lines = super().summary() + self.notes
        for model, unknown in self.unknown_classes.items():
            lines += _describe_model([result for result in self.results if result.model == model])
            if unknown:
                lines.append(f"Left out, since it has no such class: {some_of(unknown)}.")
        return lines + _compare_models(self.results)


@dataclass(frozen=True)
class Trial:
    """One model's detections in one kind of pixels, to be held against the true boxes.

    Attributes:
        key: Names the evaluation, and the field `<key>_labels` with the detections.
        truth: The field with the true boxes.
        classes: Those of their classes that the model knows.
    """

    model: str
    media: str
    key: str
    truth: str
    classes: Sequence[str]

    @property
    def predictions(self) -> str:
        return f"{self.key}_labels"

    def view_of(self, samples: SampleCollection) -> SampleCollection:
        """Hides the true boxes of the classes that the model lacks."""
        is_known = ViewField("label").is_in(list(self.classes))
        return samples.filter_labels(self.truth, is_known, only_matches=False)


def match_boxes(
    samples: SampleCollection, trial: Trial, key: str | None = None
) -> COCODetectionResults:
    """Runs COCO's evaluation. Given a `key`, FiftyOne saves every sample with its matches."""
    return samples.evaluate_detections(
        trial.predictions,
        gt_field=trial.truth,
        eval_key=key,
        classes=list(trial.classes),
        method="coco",
        compute_mAP=True,
        progress=False,
    )


def measure(view: SampleCollection, trial: Trial, matches: COCODetectionResults) -> DetectorResult:
    """Sums up the `matches` of the whole view, and measures its slices."""

    def score(part: SampleCollection) -> SliceScore:
        precision = _mean_precision(match_boxes(part, trial), trial.classes)
        return SliceScore(precision, count_samples(part))

    by_class = {name: _mean_precision(matches, [name]) for name in trial.classes}
    cameras = view.distinct(CAMERA_FIELD) if view.has_field(CAMERA_FIELD) else []
    return DetectorResult(
        model=trial.model,
        media=trial.media,
        key=trial.key,
        mAP=_mean_precision(matches, trial.classes),
        images=count_samples(view),
        by_class={name: value for name, value in by_class.items() if value is not None},
        by_degradation={kind: score(part) for kind, part in _by_degradation(view).items()},
        by_camera={str(name): score(view.match({CAMERA_FIELD: name})) for name in cameras},
    )


def _by_degradation(view: SampleCollection) -> dict[str, SampleCollection]:
    path = f"{DEGRADATIONS_FIELD}.classifications"
    slices = {kind: view.match({f"{path}.label": kind}) for kind in view.distinct(f"{path}.label")}

    clean = view.match(ViewField(path).length() == 0)
    if has_samples(clean):
        slices["clean"] = clean
    return slices


def _mean_precision(matches: COCODetectionResults, classes: Sequence[str]) -> float | None:
    value = float(matches.mAP(list(classes)))
    return value if value >= 0 else None  # FiftyOne says -1 where there is no object.


def _describe_model(results: Sequence[DetectorResult]) -> list[str]:
    """Writes one model's scores, on each kind of pixels side by side."""
    first = results[0]
    media = " → ".join(result.media for result in results)
    lines = [f"mAP of {first.model} on {media} pixels:"]

    lines.append(_row("All", [SliceScore(result.mAP, result.images) for result in results]))
    for kind in first.by_degradation:
        lines.append(_row(kind, [result.by_degradation[kind] for result in results]))
    for camera in first.by_camera:
        lines.append(_row(f"Camera {camera}", [result.by_camera[camera] for result in results]))

    if len(results) == 2:
        gain = (results[1].mAP or 0) - (first.mAP or 0)
        effect = _as_effect(gain)
        lines.append(f"On these images, restoring {effect} this detector: {gain:+.3f} mAP.")
    return lines


def _row(name: str, scores: list[SliceScore]) -> str:
    values = " → ".join("none" if score.mAP is None else f"{score.mAP:.3f}" for score in scores)
    caution = ", too few to be sure" if scores[0].images < _FEW_IMAGES else ""
    return f"{name}: {values} ({scores[0].images} images{caution})"


def _as_effect(gain: float) -> str:
    if abs(gain) <= _NO_CHANGE:
        return "hardly moves"
    return "helps" if gain > 0 else "hurts"


def _compare_models(results: Sequence[DetectorResult]) -> list[str]:
    """Holds each model against the first, on the same pixels."""
    first, *others = (result for result in results if result.media == results[0].media)
    lines = []
    for other in others:
        # Only the classes that both have count, or the one with fewer would gain by it.
        shared = first.by_class.keys() & other.by_class.keys()
        if shared:
            gain = mean(other.by_class[name] - first.by_class[name] for name in shared)
            lines.append(f"{other.model} against {first.model}: {gain:+.3f} mAP.")
    return lines
