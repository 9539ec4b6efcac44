"""The mappings that `standardize_labels` has applied to a field, which are no edits by hand.

They lie in the dataset's `info`, so that a checkout forgets those that it undoes.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import fiftyone as fo

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.engine.edit import Edit
from agenticvision.storage.database import reload_if_stale

_INFO_KEY = "agenticvision_class_mappings"


def applied_mappings(dataset: fo.Dataset, field: str) -> list[dict[str, list[str]]]:
    """Returns them oldest first. Each gives the successors of the names that it changed."""
    return [dict(pairs) for pairs in _stored(dataset).get(field, ())]


def note_mapping(edit: Edit, field: str, successors: Mapping[str, Iterable[str]]) -> None:
    # They are kept as pairs, since a class may have a name that a database key may not.
    pairs = [[old, list(new)] for old, new in successors.items()]
    fields = _stored(edit.dataset)
    earlier = fields.get(field, [])
    if pairs and pairs not in earlier[-1:]:
        fields[field] = [*earlier, pairs]
        edit.set_info(_INFO_KEY, {"format": FORMAT, "fields": fields})


def _stored(dataset: fo.Dataset) -> dict[str, list[Any]]:
    reload_if_stale(dataset)
    stored = dataset.info.get(_INFO_KEY, {})
    require_readable(stored.get("format", FORMAT), f"The class mappings of {dataset.name}")
    return dict(stored.get("fields", {}))
