"""Sorts our fields into the groups of the App's sidebar, which would list some forty in a row.

A field is given its place once. Wherever a user moves it afterwards, it stays.
"""

from collections.abc import Iterator

import fiftyone as fo

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.storage.fields import (
    BATCH_FIELD,
    BLANK_FIELD,
    CAMERA_FAULT_FIELD,
    DEGRADATIONS_FIELD,
    DUPLICATE_FIELD,
    LEAK_FIELD,
    PREVIEW_FIELD,
    RESTORED_OR_PREVIEW_FIELD,
    SCENE_FIELD,
    STRETCHES_FIELD,
    TRACE_FIELD,
    Role,
    role_of,
)
from agenticvision.storage.roles import migrate_roles

HIDDEN = "_label_tags"
"""The App does not draw a group of this name, and does not list its fields anywhere else."""

_SETTINGS_KEY = "agenticvision_sidebar"
_OPEN_GROUPS = ("tags", "labels", "source", "primitives")  # The last has the user's own fields.
_FOLDED_GROUPS = ("quality", "severities", "duplicates", "restored", "evaluations", "findings")
_ORDER = (*_OPEN_GROUPS, *_FOLDED_GROUPS, "origin", "metadata", HIDDEN)

_GROUPS_BY_NAME = {
    BATCH_FIELD: "source",
    SCENE_FIELD: "source",
    "camera": "source",
    "captured_at": "source",
    CAMERA_FAULT_FIELD: "source",
    "camera_fault_stretches": "labels",
    DEGRADATIONS_FIELD: "labels",
    STRETCHES_FIELD: "labels",
    BLANK_FIELD: "quality",
    "is_overexposed": "quality",
    DUPLICATE_FIELD: "duplicates",
    LEAK_FIELD: "duplicates",
    PREVIEW_FIELD: HIDDEN,
    RESTORED_OR_PREVIEW_FIELD: HIDDEN,
    "visual_signature": HIDDEN,
}
_GROUPS_BY_PREFIX = {
    "severity_": "severities",
    "quality_": "quality",
    "restored_": "restored",
    "eval_": "evaluations",
}
_SHOWN_OF_TRACE = ("outcome", "review", "batch", "steps", "unresolved", "untreated")
_BOOKKEEPING = ("id", "created_at", "last_modified_at")
_FIFTYONE_GROUPS = ("tags", "metadata", "labels", "frame labels", "primitives", "other")

Groups = list[fo.SidebarGroupDocument]


def arrange_sidebar(dataset: fo.Dataset) -> None:
    """Places those of our fields that have no place yet. If there is none, it costs no query."""
    migrate_roles(dataset)
    config = dataset.app_config
    settings = config.plugins.get(_SETTINGS_KEY)
    if settings:
        require_readable(settings["format"], f"The sidebar of {dataset.name}")

    places = dict(_places(dataset))
    groups = [group.copy() for group in config.sidebar_groups or ()]
    if not groups:
        groups = _first_groups(dataset)
    elif not settings and _is_automatic(groups, dataset):
        groups = _without_automatic_places(groups, places)

    listed = {path for group in groups for path in group.paths}
    unplaced = {path: name for path, name in places.items() if path not in listed}
    if settings and config.sidebar_groups and not unplaced:
        return

    for path, name in unplaced.items():
        group = _group_named(name, groups)
        group.paths = [*group.paths, path]
    config.sidebar_groups = groups
    config.plugins = {**config.plugins, _SETTINGS_KEY: {"format": FORMAT}}
    dataset.save()


def _places(dataset: fo.Dataset) -> Iterator[tuple[str, str]]:
    """Yields the path of each of our fields, with the name of its group."""
    for name, field in dataset.get_field_schema().items():
        role = role_of(field)
        if role:
            yield name, _group_for(name, field, role)
        if role is Role.FINDING and name == TRACE_FIELD:
            paths = (f"{name}.{attribute}" for attribute in _SHOWN_OF_TRACE)
            yield from ((path, "restored") for path in paths if dataset.has_field(path))


def _group_for(name: str, field: fo.Field, role: Role) -> str:
    # The user chooses the names of labels, so those must not be read for a prefix.
    if role in (Role.LABELS, Role.PREDICTIONS, Role.FIXES, Role.CONFLICTS):
        return "labels"
    if name in _GROUPS_BY_NAME:
        return _GROUPS_BY_NAME[name]

    is_label = issubclass(getattr(field, "document_type", object), fo.Label)
    if isinstance(field, fo.DictField | fo.EmbeddedDocumentField) and not is_label:
        return HIDDEN
    if role is Role.FINDING:
        return _group_by_prefix(name) or ("evaluations" if is_label else "findings")
    return "labels" if name.endswith("_state") else "origin"


def _group_by_prefix(name: str) -> str | None:
    groups = (group for prefix, group in _GROUPS_BY_PREFIX.items() if name.startswith(prefix))
    return next(groups, None)


def _first_groups(dataset: fo.Dataset) -> Groups:
    """The App adds each field that no group lists to "labels" or "primitives" by itself."""
    groups = [fo.SidebarGroupDocument(name=name) for name in ("tags", "labels", "primitives")]
    if dataset.media_type == "video":
        groups.insert(2, fo.SidebarGroupDocument(name="frame labels"))

    metadata = _group_named("metadata", groups)
    metadata.paths = list(_BOOKKEEPING)
    return groups


def _is_automatic(groups: Groups, dataset: fo.Dataset) -> bool:
    """Whether these are only the groups that FiftyOne and release 0.1.0 made by themselves."""
    documents = dataset.get_field_schema(ftype=fo.EmbeddedDocumentField)
    automatic = {*_FIFTYONE_GROUPS, *_GROUPS_BY_PREFIX.values(), *documents}
    return all(group.name in automatic for group in groups)


def _without_automatic_places(groups: Groups, places: dict[str, str]) -> Groups:
    """Takes our fields out of the groups in which release 0.1.0 left them, and folds the rest."""

    def was_left_there(path: str, group_name: str) -> bool:
        field = path.partition(".")[0]
        if field not in places:
            return False
        if old_group := _group_by_prefix(field):
            return group_name == old_group and places[field] == HIDDEN
        return group_name in ("primitives", "other", field)

    kept = []
    for group in groups:
        had_paths = bool(group.paths)
        group.paths = [path for path in group.paths if not was_left_there(path, group.name)]
        if group.expanded is None and group.name in (*_FOLDED_GROUPS, "metadata"):
            group.expanded = False
        if group.paths or not had_paths or group.name in _OPEN_GROUPS:
            kept.append(group)
    return kept


def _group_named(name: str, groups: Groups) -> fo.SidebarGroupDocument:
    """Returns the group of that name. A new one goes after the last that should precede it."""
    for group in groups:
        if group.name == name:
            return group

    earlier = _ORDER[: _ORDER.index(name)]
    after = [index + 1 for index, group in enumerate(groups) if group.name in earlier]
    position = len(groups) if name == HIDDEN else max(after, default=len(groups))
    groups.insert(position, fo.SidebarGroupDocument(name=name, expanded=name in _OPEN_GROUPS))
    return groups[position]
