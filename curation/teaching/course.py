"""What a dataset remembers of its teaching. It lies in `info`, so `checkout` takes it back too."""

from typing import Any

import fiftyone as fo
from bson import ObjectId
from pydantic import BaseModel

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.engine.edit import Edit

_INFO_KEY = "agenticvision_teaching"


class Round(BaseModel):
    """One point of the learning curve.

    Attributes:
        labelled: How many images were labelled by then, less those that it had no time for.
        model: The number of the model that was in use after it.
        job: That model's `job`. In another project, its number would be another model's.
        mAP: That model's, on the images that are aside now. So all rounds are scored alike.
    """

    labelled: int
    model: int
    job: str
    mAP: float | None = None


class Course(BaseModel):
    """The rounds of teaching for one field of labels.

    Attributes:
        classes: The definition of each class that is taught, or None, by its name.
        left_out_classes: Those in the labels that the user chose not to teach.
        aside: The ids of the images that are never trained on. Some may not be labelled yet.
        batch: The ids of the images to correct now, in order.
        tried: The `job` of the last training, even if its model was not kept.
        view: As JSON, the stages of the view that was taught last.
        settings: The other arguments of that call.
        notes: What it had to say.
    """

    classes: dict[str, str | None] = {}
    left_out_classes: list[str] = []
    rounds: list[Round] = []
    aside: list[str] = []
    batch: list[str] = []
    tried: str | None = None
    view: str = "[]"
    settings: dict[str, Any] = {}
    notes: list[str] = []

    @property
    def batch_ids(self) -> list[ObjectId]:
        return list(map(ObjectId, self.batch))

    def add_round(self, latest: Round) -> None:
        """A round with no more labelled images than an earlier one takes its place."""
        earlier = [each for each in self.rounds if each.labelled < latest.labelled]
        self.rounds = [*earlier, latest]


def courses_of(dataset: fo.Dataset) -> dict[str, Course]:
    """Returns the course of each field that has been taught, the latest last."""
    stored = dataset.info.get(_INFO_KEY, {})
    require_readable(stored.get("format", FORMAT), f"The teaching of {dataset.name}")

    courses = {}
    for entry in stored.get("fields", ()):
        courses[entry["field"]] = Course.model_validate(entry | {"classes": dict(entry["classes"])})
    return courses


def save_course(edit: Edit, field: str, course: Course) -> None:
    courses = {name: other for name, other in courses_of(edit.dataset).items() if name != field}
    courses[field] = course

    # In pairs, since MongoDB would not take a class such as "No. 5" as a key.
    entries = [
        each.model_dump() | {"field": name, "classes": list(map(list, each.classes.items()))}
        for name, each in courses.items()
    ]
    edit.set_info(_INFO_KEY, {"format": FORMAT, "fields": entries})
