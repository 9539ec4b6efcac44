"""The fields that several capabilities share, and the role that each of our fields has."""

from copy import deepcopy
from enum import StrEnum

import fiftyone as fo

PREVIEW_FIELD = "preview_filepath"
RESTORED_FIELD = "restored_filepath"
RESTORED_OR_PREVIEW_FIELD = "restored_preview_filepath"
SCORE_FIELD = "quality_score"
DEGRADATIONS_FIELD = "degradations"
TRACE_FIELD = "restoration"
PARENT_FIELD = "augmented_from"
RECIPE_FIELD = "augmentation"
AUTO_LABELS_FIELD = "auto_labels"

ROLE_KEY = "agenticvision_role"
"""Where a field's `info` holds its role."""


class Role(StrEnum):
    """What a field is for. It is stored with the field, and the user's own fields have none."""

    LABELS = "labels"
    """Labels that were delivered or accepted."""
    PREDICTIONS = "predictions"
    """A model's labels, for people to review."""
    SOURCE = "source"
    """Where and when the picture was taken or delivered, which also holds for a copy of it."""
    FINDING = "finding"
    """What a step found out about these very pixels or made of them. A copy does not inherit it."""
    RECORD = "record"
    """Our record of how this very sample was made and worked on. A copy does not inherit it."""


def role_of(field: fo.Field) -> Role | None:
    stored = (field.info or {}).get(ROLE_KEY)
    return Role(stored) if stored else None


def with_role(field: fo.Field, role: Role) -> fo.Field:
    """Returns a copy of the field that has this role."""
    marked = deepcopy(field)
    marked.info = {**(field.info or {}), ROLE_KEY: role.value}
    return marked
