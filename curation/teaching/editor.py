"""Sets up FiftyOne's own label editor for the classes that are taught."""

from collections.abc import Iterable

import fiftyone as fo

from agenticvision.curation.ontology.ontology import Ontology
from agenticvision.engine.edit import Edit
from agenticvision.storage.database import reload_if_stale
from agenticvision.storage.fields import Role
from agenticvision.storage.schema import embedded

_MOST_RADIO_BUTTONS = 8


def offered_classes(taught: Iterable[str]) -> list[str]:
    """Returns the classes that a reviewer may give: those taught, and then the ontology's."""
    return list(dict.fromkeys([*taught, *(each.name for each in Ontology.load().classes)]))


def set_up_editor(edit: Edit, field: str, taught: Iterable[str]) -> None:
    """Makes the field if need be, and adds classes to its editor. The user's settings stay."""
    dataset = edit.dataset
    edit.declare({field: embedded(fo.Detections, "Accepted labels")}, Role.LABELS)
    reload_if_stale(dataset)

    classes = offered_classes(taught)
    component = "radio" if len(classes) <= _MOST_RADIO_BUTTONS else "dropdown"
    stored = dataset.label_schemas.get(field)
    schema = dict(stored or {"type": "detections", "component": component, "attributes": []})
    if schema.get("component") != "text" and not schema.get("applied_ontology"):
        schema["classes"] = list(dict.fromkeys([*schema.get("classes", ()), *classes]))

    if schema != stored or field not in dataset.active_label_schemas:
        edit.begin()
        dataset.update_label_schema(field, schema)
        dataset.activate_label_schemas(field)
