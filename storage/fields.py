"""The fields that several capabilities share, and the role that each of our fields has."""

from copy import deepcopy
from enum import StrEnum
from typing import Any

import fiftyone as fo

BATCH_FIELD = "batch"
PREVIEW_FIELD = "preview_filepath"
RESTORED_FIELD = "restored_filepath"
RESTORED_OR_PREVIEW_FIELD = "restored_preview_filepath"
SCORE_FIELD = "quality_score"
DEGRADATIONS_FIELD = "degradations"
STRETCHES_FIELD = "degraded_stretches"
TRACE_FIELD = "restoration"
PARENT_FIELD = "augmented_from"
RECIPE_FIELD = "augmentation"
AUTO_LABELS_FIELD = "auto_labels"
DUPLICATE_FIELD = "duplicate_of"
LEAK_FIELD = "is_leak"
BLANK_FIELD = "is_blank"
SCENE_FIELD = "scene"
CAMERA_FAULT_FIELD = "camera_fault"

ROLE_KEY = "agenticvision_role"
"""Where a field's `info` holds its role."""


class Role(StrEnum):
    """What a field is for. It is stored with the field, and the user's own fields have none."""

    LABELS = "labels"
    """Labels that were delivered or accepted."""
    PREDICTIONS = "predictions"
    """A model's labels, for people to review."""
    FIXES = "fixes"
    """Suggested fixes to another field's labels, for people to review."""
    CONFLICTS = "conflicts"
    """Delivered labels that differ from another field's, for people to choose between."""
    SOURCE = "source"
    """Where and when the picture was taken or delivered, which also holds for a copy of it."""
    FINDING = "finding"
    """What a step found out about these very pixels or made of them.

    That includes the detections that a step makes for its own use, to audit or to evaluate.
    """
    RECORD = "record"
    """Our record of how this very sample was made and worked on."""

    @property
    def is_inherited(self) -> bool:
        """Whether such a field still holds for a changed copy of the picture."""
        return self in (Role.LABELS, Role.PREDICTIONS, Role.SOURCE)


def role_of(field: fo.Field) -> Role | None:
    """Returns the role that is stored with the field, or None for a field of the user's own."""
    stored = (field.info or {}).get(ROLE_KEY)
    return Role(stored) if stored else None


def with_role(field: fo.Field, role: Role) -> fo.Field:
    """Returns a copy of the field that has this role."""
    marked = deepcopy(field)
    marked.info = {**(field.info or {}), ROLE_KEY: role.value}
    return marked


def without_role(stored_field: dict[str, Any]) -> dict[str, Any]:
    """Returns a field's entry in a stored schema as it would be with no role.

    Schemas are compared in this form, since giving a field its role is no change to the data.
    """
    info = dict(stored_field.get("info") or {})
    info.pop(ROLE_KEY, None)
    return stored_field | {"info": info or None}


def severity_field(kind: str) -> str:
    """Names the field that holds the severity of a kind of degradation."""
    return f"severity_{kind}"


def restored_field(name: str) -> str:
    """Names the field that holds for the restored file what `name` holds for the original."""
    return f"restored_{name}"
