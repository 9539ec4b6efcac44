"""Merges what somebody has edited by hand into another state of the same document."""

from typing import Any

from agenticvision.storage.database import Document
from agenticvision.storage.snapshots import means_the_same


def merged(base: Any, edited: Any, target: Any) -> Any:
    """Returns `target` with the edits that lead from `base` to `edited`.

    Documents are merged by key, lists of labels by id, and tags one by one. Where both changed a
    value, the edit wins. None stands for a value that is not there.
    """
    if means_the_same(base, edited):
        return target
    if isinstance(edited, dict) and isinstance(target, dict):
        return _merged_documents(base if isinstance(base, dict) else {}, edited, target)

    lists = ([] if base is None else base, edited, target)
    if all(map(_is_label_list, lists)):
        labels = _merged_documents(*map(_by_id, lists))
        return list(labels.values())
    if all(map(_is_tag_list, lists)):
        return _merged_tags(*lists)
    return edited


def _merged_documents(base: Document, edited: Document, target: Document) -> Document:
    result = {}
    for key in target | edited:
        value = merged(base.get(key), edited.get(key), target.get(key))
        is_null_in_target = key in target and target[key] is None
        if value is not None or is_null_in_target:
            result[key] = value
    return result


def _merged_tags(base: list[str], edited: list[str], target: list[str]) -> list[str]:
    removed = set(base) - set(edited)
    added = [tag for tag in edited if tag not in base and tag not in target]
    return [tag for tag in target if tag not in removed] + added


def _by_id(labels: list[Document]) -> Document:
    return {label["_id"]: label for label in labels}


def _is_label_list(value: Any) -> bool:
    if not isinstance(value, list):
        return False
    return all(isinstance(item, dict) and "_id" in item for item in value)


def _is_tag_list(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
