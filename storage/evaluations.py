"""What FiftyOne's evaluations have written on a dataset's samples and labels."""

from collections import defaultdict
from dataclasses import dataclass

import fiftyone as fo
from fiftyone.core.evaluation import EvaluationMethod

# By the type of an evaluation, what follows its key in the names of the fields that it makes.
_FIELD_ENDINGS = {
    "detection": ("_tp", "_fp", "_fn"),
    "segmentation": ("_accuracy", "_precision", "_recall"),
    "classification": ("",),
    "regression": ("",),
}


@dataclass(frozen=True)
class EvaluationMarks:
    """The results of evaluations, which do not hold for a copy of a sample or of a label.

    Attributes:
        fields: The sample fields that hold them.
        attributes: For each field of labels, the attributes that hold them.
    """

    fields: set[str]
    attributes: dict[str, set[str]]

    def attributes_in(self, field: str) -> set[str]:
        """Returns the attributes that evaluations have written on the labels of this field."""
        return self.attributes.get(field, set())


def evaluation_marks(dataset: fo.Dataset) -> EvaluationMarks:
    """Returns what belongs to the evaluations that the dataset lists, whoever ran them."""
    fields: set[str] = set()
    attributes: dict[str, set[str]] = defaultdict(set)
    for key in dataset.list_evaluations():
        config = dataset.get_evaluation_info(key).config

        # FiftyOne's own `get_fields` fails once one of the two compared fields has been deleted.
        fields.update(key + ending for ending in _FIELD_ENDINGS.get(config.type, ()))
        if getattr(config, "compute_dice", False):
            fields.add(f"{key}_dice")
        if getattr(config, "custom_metrics", None):
            fields.update(config.build().get_custom_metric_fields(dataset, key))

        if config.type == "detection":
            for field in (config.gt_field, config.pred_field):
                attributes[field].update((key, f"{key}_id", f"{key}_iou"))
    return EvaluationMarks(fields, dict(attributes))


def drop_evaluation_record(dataset: fo.Dataset, key: str) -> None:
    """Deletes an evaluation whose fields are gone already, and so writes to no sample."""
    EvaluationMethod.delete_run(dataset, key, cleanup=False)
