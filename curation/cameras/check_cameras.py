"""Marks the images and videos in which a camera was at fault."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.cameras.marks import is_by_hand, marks_of
from agenticvision.curation.cameras.verdicts import FaultyStretch, Verdict, judge_samples
from agenticvision.engine.edit import Edit, edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.reports import Report, counted, some_of
from agenticvision.engine.step import step
from agenticvision.storage.database import Document
from agenticvision.storage.fields import CAMERA_FAULT_FIELD, Role
from agenticvision.storage.labels import labels_in
from agenticvision.storage.sample_state import STATE_FIELD, STATE_SCHEMA
from agenticvision.storage.samples import SampleUpdate, read_samples
from agenticvision.storage.schema import embedded
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import require_samples, sample_ids, whole_samples
from agenticvision.vision.cameras.faults import Fault

STRETCHES_FIELD = "camera_fault_stretches"

_FAULT_SCHEMA = {
    CAMERA_FAULT_FIELD: fo.StringField(description=f"One of {', '.join(Fault)}; none if sound")
}
_STRETCHES_SCHEMA = {
    STRETCHES_FIELD: embedded(fo.TemporalDetections, "When the camera was at fault")
}
_CAMERAS_LISTED = 8


@dataclass
class CameraReport(Report):
    """What `check_cameras` found. `processed` counts the samples whose verdict is new.

    Attributes:
        faults: How many samples have each fault, the commonest first.
        cameras: The same for each camera that has any. A folder stands for an unknown camera.
        ids: The faulty samples.
        without_usual_picture: How many samples are from a camera that moves, or that has too few
            pictures. They cannot be `moved` or `blocked`, or have `glare`.
        by_hand: How many keep a verdict that somebody gave by hand.

    Example:
        report = agv.check_cameras(dataset)
        print(report.faults, report.view.values("filepath"))
    """

    faults: dict[str, int] = field(default_factory=dict)
    cameras: dict[str, dict[str, int]] = field(default_factory=dict)
    ids: list[str] = field(default_factory=list, repr=False)
    without_usual_picture: int = 0
    by_hand: int = 0

    @property
    def view(self) -> fo.DatasetView:
        """The faulty samples."""
        return select_ids(self.dataset, list(map(ObjectId, self.ids))).view()

    def summary(self) -> list[str]:
        noun = "video" if self.dataset.media_type == "video" else "image"
        checked = counted(self.processed + self.unchanged, noun)
        if self.ids:
            headline = f"a camera was at fault in {len(self.ids):,} of {checked}."
        else:
            headline = f"no camera fault in {checked}."

        details = [f"{name}: {_in_words(faults)}." for name, faults in self.cameras.items()]
        if len(details) > _CAMERAS_LISTED:
            details[_CAMERAS_LISTED:] = [f"In all: {_in_words(self.faults)}."]
        if self.without_usual_picture:
            details.append(
                f"For {counted(self.without_usual_picture, noun)} there is no usual picture, since "
                "the camera moves or has too few. Moved, blocked and glare were not checked there."
            )
        if self.by_hand:
            details.append(f"{counted(self.by_hand, 'verdict')} by hand stayed.")
        return self.led_by(headline, *details)


@step("Check cameras", effects=Effect.ADDS_RESULTS, footage=Footage.VIDEOS | Footage.CLIPS)
def check_cameras(samples: SampleCollection) -> CameraReport:
    """Judges each image or video against its camera's usual picture, and writes `camera_fault`.

    The fault is `no_signal`, `frozen`, `blocked`, `moved`, `corrupt` or `glare`, or else None.
    Night, weather and traffic are no faults. A video gets the one that lasts longest, and each of
    its faults goes to `camera_fault_stretches`. It needs no model, and decodes no file twice. A
    value that you set or clear by hand stays.

    Args:
        samples: The images or videos to judge. What is usual comes from all that the dataset has
            of their cameras. Without a `camera`, it goes by the scenes that each folder shows.

    Returns:
        The faults of each camera, and the view of the faulty samples.

    Raises:
        ConflictError: If the dataset has a field `camera_fault` that does not hold text.

    Example:
        print(agv.check_cameras(dataset))
    """
    require_samples(samples)
    return mark_faults(edit_of(samples), sample_ids(whole_samples(samples)))


def mark_faults(edit: Edit, ids: Sequence[ObjectId]) -> CameraReport:
    """Does the work of `check_cameras`, for the steps that include it."""
    dataset = edit.dataset
    fields = _FAULT_SCHEMA | (_STRETCHES_SCHEMA if dataset.media_type == "video" else {})
    heeds_hands = dataset.has_sample_field(CAMERA_FAULT_FIELD)  # Deleting the field starts anew.
    edit.declare(fields, Role.FINDING)
    edit.declare(STATE_SCHEMA, Role.RECORD)

    verdicts = judge_samples(dataset, ids)
    report = CameraReport(dataset, skipped=verdicts.skipped)
    by_camera: dict[str, Counter[str]] = defaultdict(Counter)

    def updates() -> Iterator[SampleUpdate]:
        for sample in read_samples(dataset, verdicts.by_id, ["metadata", STATE_FIELD, *fields]):
            verdict = verdicts.by_id[sample["_id"]]
            is_kept = heeds_hands and is_by_hand(sample)
            values = {} if is_kept else _values_for(sample, verdict, STRETCHES_FIELD in fields)

            report.by_hand += is_kept
            report.without_usual_picture += not verdict.has_usual_picture
            if fault := (sample | values).get(CAMERA_FAULT_FIELD):
                by_camera[verdict.source.title][fault] += 1
                report.ids.append(str(sample["_id"]))
            yield SampleUpdate.of(sample, values)

    if verdicts.by_id and not all(map(dataset.has_sample_field, fields)):
        edit.begin()  # The fields are to exist even if every value is None.
    report.count(edit.write(updates()))

    report.faults = dict(sum(by_camera.values(), Counter()).most_common())
    report.cameras = {name: dict(by_camera[name].most_common()) for name in sorted(by_camera)}
    return report


def _values_for(sample: Document, verdict: Verdict, is_video: bool) -> Document:
    values = marks_of(verdict.fault.value if verdict.fault else None)
    if not is_video:
        return values

    stretches = [_as_label(stretch, sample["metadata"]) for stretch in verdict.stretches]
    earlier = sample.get(STRETCHES_FIELD)
    found = [(stretch.label, stretch.support) for stretch in stretches]
    if earlier is None or found != [(s["label"], s["support"]) for s in labels_in(earlier)]:
        values[STRETCHES_FIELD] = fo.TemporalDetections(detections=stretches).to_dict()
    return values


def _as_label(stretch: FaultyStretch, metadata: Document) -> fo.TemporalDetection:
    rate = metadata["frame_rate"]
    frame_count = metadata["total_frame_count"]
    first = min(round(stretch.start * rate) + 1, frame_count)
    last = frame_count if stretch.end is None else min(round(stretch.end * rate), frame_count)
    return fo.TemporalDetection(label=stretch.fault.value, support=[first, max(first, last)])


def _in_words(faults: dict[str, int]) -> str:
    return some_of(f"{count:,} {fault.replace('_', ' ')}" for fault, count in faults.items())
