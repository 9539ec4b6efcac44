"""Tells the App which fields hold other files to show for a sample."""

import fiftyone as fo

from agenticvision.engine.edit import Edit, editing
from agenticvision.storage.database import Document, reload_if_stale
from agenticvision.storage.fields import (
    PREVIEW_FIELD,
    RESTORED_FIELD,
    RESTORED_OR_PREVIEW_FIELD,
    Role,
)
from agenticvision.storage.views import sample_ids

_COMBINED_SCHEMA = {
    RESTORED_OR_PREVIEW_FIELD: fo.StringField(description="The restored file, or the preview")
}


def offer_media(dataset: fo.Dataset) -> None:
    """Lets the App show previews, and switch between original and restored pixels."""
    with editing(dataset) as edit:
        reload_if_stale(dataset)
        offered = [name for name in (PREVIEW_FIELD, RESTORED_FIELD) if dataset.has_field(name)]
        if offered == [PREVIEW_FIELD, RESTORED_FIELD]:
            # The App falls back to the original file, which is the one that it could not show.
            _combine_restored_and_previews(edit)
            offered = [PREVIEW_FIELD, RESTORED_OR_PREVIEW_FIELD]

        unlisted = [name for name in offered if name not in dataset.app_config.media_fields]
        if unlisted:
            edit.add_media_fields(
                unlisted, shown=PREVIEW_FIELD if PREVIEW_FIELD in unlisted else None
            )


def _combine_restored_and_previews(edit: Edit) -> None:
    def combine(sample: Document) -> None:
        sample[RESTORED_OR_PREVIEW_FIELD] = sample.get(RESTORED_FIELD) or sample.get(PREVIEW_FIELD)

    wanted = {"$ifNull": [f"${RESTORED_FIELD}", f"${PREVIEW_FIELD}", None]}
    stored = {"$ifNull": [f"${RESTORED_OR_PREVIEW_FIELD}", None]}
    outdated_ids = sample_ids(edit.dataset.match({"$expr": {"$ne": [stored, wanted]}}))

    edit.declare(_COMBINED_SCHEMA, Role.FINDING)
    sources = [RESTORED_FIELD, PREVIEW_FIELD]
    edit.update(outdated_ids, [RESTORED_OR_PREVIEW_FIELD], combine, reads=sources)
