"""Detectors' mAP on a labelled view: overall, and by class, degradation and camera."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import mean
from typing import Any

from fiftyone import ViewField
from fiftyone.core.collections import SampleCollection

from agenticvision.engine.reports import Report, some_of
from agenticvision.storage.fields import DEGRADATIONS_FIELD

_FEW_IMAGES = 30
_NO_CHANGE = 0.005


@dataclass(frozen=True)
class Score:
    """COCO's mAP, over overlaps from 0.5 to 0.95. None where there is no object to find."""

    mAP: float | None
    images: int


@dataclass(frozen=True)
class Result:
    """One model on original or on restored pixels.

    Attributes:
        key: Names the FiftyOne evaluation. The detections are in the field `<key>_labels`.
        by_degradation: By what the original shows, or "clean". An image can be in several.
    """

    model: str
    media: str
    key: str
    mAP: float | None
    images: int
    by_class: dict[str, float]
    by_degradation: dict[str, Score]
    by_camera: dict[str, Score]


@dataclass
class Evaluation(Report):
    """`unknown_classes` are labelled classes that a model lacks. They do not count against it."""

    results: list[Result] = field(default_factory=list)
    unknown_classes: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        lines = super().summary() + self.notes
        for model, unknown in self.unknown_classes.items():
            lines += _compare([result for result in self.results if result.model == model])
            if unknown:
                lines.append(f"Left out, since it has no such class: {some_of(unknown)}.")
        first, *others = (r for r in self.results if r.media == self.results[0].media)
        for other in others:
            # Only over the classes that both have, or the one with fewer would gain by it.
            if shared := first.by_class.keys() & other.by_class.keys():
                gain = mean(other.by_class[name] - first.by_class[name] for name in shared)
                lines.append(f"{other.model} against {first.model}: {gain:+.3f} mAP.")
        return lines


def _compare(results: Sequence[Result]) -> list[str]:
    first = results[0]

    def row(name: str, scores: list[Score]) -> str:
        values = " → ".join("none" if s.mAP is None else f"{s.mAP:.3f}" for s in scores)
        few = ", too few to be sure" if scores[0].images < _FEW_IMAGES else ""
        return f"{name}: {values} ({scores[0].images} images{few})"

    lines = [
        f"mAP of {first.model} on {' → '.join(result.media for result in results)} pixels:",
        row("All", [Score(result.mAP, result.images) for result in results]),
        *(row(name, [r.by_degradation[name] for r in results]) for name in first.by_degradation),
        *(row(f"Camera {name}", [r.by_camera[name] for r in results]) for name in first.by_camera),
    ]
    if len(results) == 2:
        gain = (results[1].mAP or 0) - (first.mAP or 0)
        effect = "helps" if gain > _NO_CHANGE else "hurts" if gain < -_NO_CHANGE else "hardly moves"
        lines.append(f"On these images, restoring {effect} this detector: {gain:+.3f} mAP.")
    return lines


def measure(
    view: SampleCollection, truth: str, classes: Sequence[str], model: str, media: str, key: str
) -> Result:
    def evaluated(samples: SampleCollection, eval_key: str | None = None) -> object:
        return samples.evaluate_detections(
            f"{key}_labels",
            gt_field=truth,
            eval_key=eval_key,
            classes=list(classes),
            method="coco",
            compute_mAP=True,
            progress=False,
        )

    def score(samples: SampleCollection) -> Score:
        return Score(_mean_precision(evaluated(samples), classes), len(samples))

    if view.has_evaluation(key):
        view.delete_evaluation(key)
    whole = evaluated(view, key)
    by_class = {name: _mean_precision(whole, [name]) for name in classes}
    tags = ViewField(f"{DEGRADATIONS_FIELD}.classifications")
    slices = {
        kind: view.match(tags.filter(ViewField("label") == kind).length() > 0)
        for kind in view.distinct(f"{DEGRADATIONS_FIELD}.classifications.label")
    } | {"clean": view.match(tags.length() == 0)}
    cameras = view.distinct("camera") if view.has_field("camera") else []
    return Result(
        model,
        media,
        key,
        mAP=_mean_precision(whole, classes),
        images=len(view),
        by_class={name: value for name, value in by_class.items() if value is not None},
        by_degradation={name: score(part) for name, part in slices.items() if len(part)},
        by_camera={str(name): score(view.match({"camera": name})) for name in cameras},
    )


def _mean_precision(results: Any, classes: Sequence[str]) -> float | None:
    value = float(results.mAP(list(classes)))
    return value if value >= 0 else None  # FiftyOne says -1.
