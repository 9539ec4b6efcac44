"""Marks each image with its scene."""

from collections import Counter
from dataclasses import dataclass, field

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.scenes.frames import FOUND_SCENE_PATH
from agenticvision.curation.scenes.grouping import read_scenes
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report, counted, some_of
from agenticvision.engine.step import step
from agenticvision.storage.database import Document
from agenticvision.storage.fields import SCENE_FIELD, Role
from agenticvision.storage.sample_state import STATE_FIELD, SampleState, fingerprint
from agenticvision.storage.samples import SampleUpdate, read_samples, value_at
from agenticvision.storage.views import image_view, read_view, require_samples, sample_ids

_FIELDS = {SCENE_FIELD: fo.StringField(description="The viewpoint or clip that a frame is of")}


@dataclass
class ScenesReport(Report):
    """What `find_scenes` found. `processed` counts the images whose scene changed.

    Attributes:
        scenes: How many images each scene has, the largest first.

    Example:
        report = agv.find_scenes(dataset)
        print(len(report.scenes), "scenes")
    """

    scenes: dict[str, int] = field(default_factory=dict)

    def summary(self) -> list[str]:
        shared = [f"{name} ({count:,})" for name, count in self.scenes.items() if count > 1]
        alone = counted(len(self.scenes) - len(shared), "image")
        listed = f": {some_of(shared)}" if shared else ""
        return self.led_by(
            f"{counted(len(shared), 'scene')} of several frames{listed}.",
            f"{alone} with no other frame of the same scene.",
        )


@step("Find scenes", effects=Effect.ADDS_RESULTS)
def find_scenes(samples: SampleCollection) -> ScenesReport:
    """Groups the frames of one viewpoint or clip, and writes the group's name to `scene`.

    It goes by the pixels, by names such as `harbour_frame163`, and by the fields for videos,
    cameras and times. A photo that is like no other is a scene of its own. New frames join the
    scenes that the dataset has, and a `scene` that you have set yourself is never changed.

    Args:
        samples: The images to mark.

    Returns:
        The size of each scene.

    Raises:
        ConflictError: If the dataset has a field `scene` that does not hold text.

    Example:
        print(agv.find_scenes(dataset))
    """
    edit = edit_of(samples)
    images = image_view(samples)
    require_samples(images)
    edit.declare(_FIELDS, Role.SOURCE)

    ids = sample_ids(images)
    marked = read_view(edit.dataset, [SCENE_FIELD])
    known_ids = {sample["_id"] for sample in marked if sample.get(SCENE_FIELD)}
    scenes, skipped = read_scenes(edit.dataset, sorted(known_ids.union(ids)))

    chosen = {str(sample_id) for sample_id in ids}
    report = ScenesReport(edit.dataset)
    report.skipped = [problem for problem in skipped if problem.sample_id in chosen]

    scenes = {sample_id: scenes[sample_id] for sample_id in ids if sample_id in scenes}
    stored = read_samples(edit.dataset, scenes, [SCENE_FIELD, STATE_FIELD])
    report.count(edit.write(_update(sample, scenes[sample["_id"]]) for sample in stored))
    report.scenes = dict(Counter(scenes.values()).most_common())
    return report


def _update(sample: Document, scene: str) -> SampleUpdate:
    """Writes the scene with the mark that it is ours."""
    old = sample.get(SCENE_FIELD)
    if old and value_at(sample, FOUND_SCENE_PATH) != fingerprint(old):
        return SampleUpdate.of(sample, {})

    if sample.get(STATE_FIELD):
        mark: Document = {FOUND_SCENE_PATH: fingerprint(scene)}
    else:
        mark = {STATE_FIELD: SampleState(done={SCENE_FIELD: fingerprint(scene)}).to_document()}
    return SampleUpdate.of(sample, {SCENE_FIELD: scene, **mark})
