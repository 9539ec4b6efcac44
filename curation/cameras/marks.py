"""The field `camera_fault`, and which of its values people have set or cleared by hand."""

from agenticvision.storage.database import Document
from agenticvision.storage.fields import CAMERA_FAULT_FIELD
from agenticvision.storage.sample_state import STATE_FIELD
from agenticvision.storage.samples import value_at

MARK_PATH = f"{STATE_FIELD}.done.{CAMERA_FAULT_FIELD}"
"""Holds what we last wrote to `camera_fault`, or "" for nothing. Any other value is a user's."""

MARK_READS = (CAMERA_FAULT_FIELD, MARK_PATH)


def is_by_hand(sample: Document) -> bool:
    """Whether somebody has named a fault, or has cleared one that we found."""
    return (sample.get(CAMERA_FAULT_FIELD) or "") != (value_at(sample, MARK_PATH) or "")


def has_verdict(sample: Document) -> bool:
    """Whether the field says anything, since None is also the value of an unchecked sample."""
    return bool(sample.get(CAMERA_FAULT_FIELD)) or value_at(sample, MARK_PATH) is not None


def marks_of(fault: str | None) -> Document:
    """Returns the values that give a sample this fault, or none."""
    return {CAMERA_FAULT_FIELD: fault, MARK_PATH: fault or ""}
