"""Changes the labels on the frames of a video, under a step's edit."""

import pickle
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.errors import ConflictError
from agenticvision.engine.edit import Edit
from agenticvision.engine.progress import check_cancelled
from agenticvision.storage import schema
from agenticvision.storage.database import Document, reload_if_stale
from agenticvision.storage.fields import Role, with_role
from agenticvision.storage.frames import (
    FrameUpdate,
    add_frame_fields,
    apply_frame_updates,
    frames_by_number,
)
from agenticvision.storage.samples import in_chunks, is_same_value

T = TypeVar("T")

_MOST_TRIES = 5


def create_frame_fields(edit: Edit, fields: Mapping[str, fo.Field], role: Role) -> None:
    """Creates those of the fields that the frames lack. That is a change, and saves the version."""
    schema.check_frame_fields(edit.dataset, fields)
    missing = {
        name: with_role(field, role)
        for name, field in fields.items()
        if not edit.dataset.has_frame_field(name)
    }
    if missing:
        edit.begin()
        reload_if_stale(edit.dataset)
        add_frame_fields(edit.dataset, missing)


def update_frames(
    edit: Edit,
    video_id: ObjectId,
    field: str,
    frames: Iterable[tuple[int, T]],
    change: Callable[[Document | None, T], Document | None],
) -> int:
    """Changes one field of frames as they are now, and returns how many it changed.

    Args:
        field: Its name, without `frames.`.
        frames: Each frame's number, with anything that `change` needs. Few are held at a time.
        change: Gets a copy of the stored value, and returns the new one. If somebody edits the
            frame before that is written, it is called again with their version.

    Raises:
        ConflictError: If another program keeps changing a frame.
    """
    changed = 0
    for chunk in in_chunks(frames):
        check_cancelled()
        pending = dict(chunk)
        for _ in range(_MOST_TRIES):
            updates = _updates_for(edit.dataset, video_id, field, pending, change)
            if not updates:
                break

            edit.begin()
            refused = apply_frame_updates(edit.dataset, video_id, field, updates)
            changed += len(updates) - len(refused)
            pending = {number: pending[number] for number in refused}
            if not pending:
                break
        else:
            raise ConflictError(
                f"Another program keeps changing frames.{field}; stop it, and run this again."
            )
    return changed


def _updates_for(
    dataset: fo.Dataset,
    video_id: ObjectId,
    field: str,
    frames: Mapping[int, T],
    change: Callable[[Document | None, T], Document | None],
) -> list[FrameUpdate]:
    stored = frames_by_number(dataset, video_id, list(frames), field)

    updates = []
    for number, given in frames.items():
        before = stored.get(number, {}).get(field)
        after = change(pickle.loads(pickle.dumps(before)), given)
        if not is_same_value(before, after):
            updates.append(FrameUpdate(number, stored.get(number), after))
    return updates
