"""Lets datasets and saved views have a name in any script.

Beside each name, FiftyOne stores a slug that must be unique, and makes it from the name's ASCII
letters and digits alone. So it refuses "港口", and takes "港口1" and "飛行機1" for one name. Such
names get a slug that ends in their hash. The App's own dialogs call FiftyOne directly, so the rule
is put into FiftyOne. Reading needs none of this: any process can load these datasets and views.
"""

import hashlib
import re
from collections.abc import Callable
from typing import Any

import fiftyone as fo
import fiftyone.core.dataset
import fiftyone.core.utils
from fiftyone.core.odm import get_db_conn
from fiftyone.core.state import StateDescription

_HASH_LENGTH = 10
_LONGEST_NAME = 1551  # FiftyOne's own limit.
_LONGEST_STEM = 50  # At four bytes each, that leaves room in a file's name for a suffix.

_fiftyone_slug = fiftyone.core.utils.to_slug
_fiftyone_serialize = StateDescription.serialize


def allow_any_name() -> None:
    """Puts our rule into FiftyOne. An ASCII name that it accepts keeps the slug that it had."""
    fiftyone.core.utils.to_slug = _slug
    fiftyone.core.dataset._validate_dataset_name = dataset_slug
    fo.Dataset._validate_saved_view_name = _view_slug
    StateDescription.serialize = _serialize_with_stored_slug


def dataset_slug(name: str, skip: fo.Dataset | None = None) -> str:
    """Returns the slug for a new dataset, or for `skip` under a new name.

    Raises:
        ValueError: If the name is taken or unusable. It is the error that FiftyOne raises.
    """
    datasets = get_db_conn().datasets
    others = {"_id": {"$ne": skip._doc.id}} if skip is not None else {}

    slug = _free_slug(name, lambda slug: datasets.find_one({"slug": slug, **others}) is not None)
    if datasets.find_one({"name": name, **others}):
        raise ValueError(f"Dataset name '{name}' is not available")
    return slug


def file_stem(dataset: fo.Dataset) -> str:
    """Returns a name for the dataset's reports and exports, by which its user can tell it."""
    if dataset.name.isascii():
        return str(dataset.slug)
    # Vowel signs and emoji are not letters, so only ASCII's other characters and spaces go.
    stem = re.sub(r"[^\w\x80-\U0010ffff]+|\s+", "-", dataset.name.lower())
    return stem[:_LONGEST_STEM].strip("-") or str(dataset.slug)


def _view_slug(dataset: fo.Dataset, name: str, skip: object = None, overwrite: bool = False) -> str:
    """FiftyOne would also overwrite a view of another name, if their slugs were the same."""
    others = {view.name: view.slug for view in dataset._doc.get_saved_views() if view is not skip}
    is_taken = others.pop(name, None) is not None

    slug = _free_slug(name, lambda slug: slug in others.values())
    if is_taken and not overwrite:
        raise ValueError(f"Saved view '{name}' already exists")
    if is_taken:
        dataset.delete_saved_view(name)
    return slug


def _free_slug(name: str, is_taken: Callable[[str], bool]) -> str:
    slug = _slug(name)
    digest = _digest(name)
    if slug == digest or (name.isascii() and not is_taken(slug)):
        return slug
    return f"{slug}-{digest}"


def _slug(name: str) -> str:
    if not isinstance(name, str) or re.search("[A-Za-z0-9]", name) or len(name) > _LONGEST_NAME:
        return str(_fiftyone_slug(name))
    if name.strip().isascii():
        raise ValueError("a name needs a letter or a digit")
    return _digest(name)


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:_HASH_LENGTH]


def _serialize_with_stored_slug(state: StateDescription, reflective: bool = True) -> Any:
    """The App finds the open view by this slug, which FiftyOne would work out from its name."""
    serialized = _fiftyone_serialize(state, reflective)
    name = serialized.get("view_name")
    if name and state.dataset.has_saved_view(name):
        serialized["saved_view_slug"] = state.dataset._get_saved_view_doc(name).slug
    return serialized
