"""Finds a dataset's fields by their role, and gives the fields of format 1 their roles."""

import re
from collections.abc import Mapping

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.storage.database import collection, dataset_id, dataset_of
from agenticvision.storage.fields import ROLE_KEY, Role, role_of

# Format 1 stored no roles. What follows is what it wrote, so none of these texts may change.
_KINDS = (
    "noise", "motion_blur", "defocus_blur", "jpeg", "rain", "haze", "low_light", "low_resolution",
)  # fmt: skip
_RATINGS = {
    "quality_score": "From 0 to 100; higher is better",
    "quality_brightness": "Mean grey level, from 0 to 1",
    "quality_contrast": "Standard deviation of grey, up to 0.5",
    "quality_sharpness": "Edge strength relative to contrast; noise raises it too",
    "quality_colourfulness": "Hasler and Süsstrunk's measure; 0 is grey",
    "quality_entropy": "Bits of information per grey pixel, up to 8",
    "quality_highlights": "Share of pixels burnt to white",
    **{f"severity_{kind}": "From 0, very low, to 4, very high" for kind in _KINDS},
}
_DESCRIPTIONS_BY_ROLE: dict[Role, dict[str, str]] = {
    Role.FINDING: {
        **_RATINGS,
        **{f"restored_{name}": description for name, description in _RATINGS.items()},
        "degradation_levels": "The perceiver's unrounded rating of each degradation, from 0 to 4",
        "degradations": "The degradations of medium severity or more",
        "vlm_opinions": "What a vision-language model said of the degradations",
        "is_blank": "The frame is one flat colour",
        "is_overexposed": "Much of the frame is burnt to white",
        "visual_signature": "Similar for copies of a picture",
        "duplicate_of": "The id of the best copy of this picture",
        "is_leak": "A copy of this picture is in another split",
        "restoration": "What the restoration agent did, and why",
        "restored_filepath": "The restored image; none if left alone",
        "restored_preview_filepath": "The restored file, or the preview",
    },
    Role.RECORD: {
        "agv_state": "AgenticVision's record of what is up to date",
        "augmentation": "The operations, seed and images that made it",
        "augmented_from": "The id of the sample that it was made of",
        "transformed_from": "The id of the sample that it was made of",
    },
    Role.SOURCE: {
        "batch": "The delivery that the sample came in",
        "origin": "Where the sample was collected",
        "licence": "The licence that its origin states",
        "collected_for": "The query that it was collected for",
        "video_filepath": "The video that the frame is from",
        "timestamp": "Seconds from the video's first frame",
    },
}
_ROLES_OF_FIXED_NAMES = {
    (name, description): role
    for role, descriptions in _DESCRIPTIONS_BY_ROLE.items()
    for name, description in descriptions.items()
}
# The user chose the names of these fields.
_ROLES_OF_LABELS = {
    "Labels that came with the images": Role.LABELS,
    "The image's folder": Role.LABELS,
    "Accepted labels": Role.LABELS,
    "Accepted outlines": Role.LABELS,
    "Model-labelled objects": Role.PREDICTIONS,
    "Model-labelled outlines": Role.PREDICTIONS,
    "The model-labelled class of the image": Role.PREDICTIONS,
    "Suggested fixes": Role.FIXES,
}
_METRIC_DESCRIPTION = re.compile(r"pyiqa's (?P<metric>\S+); (lower|higher) is better")
_EVALUATED_DETECTIONS = re.compile(r"eval_\w*_[0-9a-f]{4}_(original|restored)_labels")


def fields_with_role(samples: SampleCollection, *roles: Role) -> dict[str, fo.Field]:
    """Returns those fields of a dataset or view that have one of these roles, by name."""
    dataset = dataset_of(samples)
    migrate_roles(dataset)

    shown = samples.get_field_schema()
    return {
        name: field
        for name, field in dataset.get_field_schema().items()
        if name in shown and role_of(field) in roles
    }


def migrate_roles(dataset: fo.Dataset) -> None:
    """Stores the role of each field that format 1 made. If there is none, it costs no query.

    The dataset does not differ from its version afterwards.
    """
    schema = dataset.get_field_schema()
    roles = {}
    for name, field in schema.items():
        role = None if role_of(field) else _role_in_format_1(name, schema)
        if role:
            roles[name] = role

    if roles:
        store_roles(dataset, roles)


def store_roles(dataset: fo.Dataset, roles: Mapping[str, Role]) -> None:
    """Gives existing fields these roles, and writes nothing else of the schema."""
    infos = {}
    filters = []
    for number, (name, role) in enumerate(roles.items()):
        info = dataset.get_field(name).info or {}
        infos[f"sample_fields.$[field{number}].info"] = {**info, ROLE_KEY: role.value}
        filters.append({f"field{number}.name": name})

    update = {"$set": infos}
    collection("datasets").update_one({"_id": dataset_id(dataset)}, update, array_filters=filters)
    dataset.reload()


def _role_in_format_1(name: str, schema: Mapping[str, fo.Field]) -> Role | None:
    description = schema[name].description
    if not description:
        is_preview = name == "preview_filepath" and "agv_state" in schema
        return Role.FINDING if is_preview else None

    if _is_metric(name, description):
        return Role.FINDING
    if description == "Model-labelled objects" and _is_for_measuring(name, schema):
        return Role.FINDING
    return _ROLES_OF_FIXED_NAMES.get((name, description)) or _ROLES_OF_LABELS.get(description)


def _is_metric(name: str, description: str) -> bool:
    described = _METRIC_DESCRIPTION.fullmatch(description)
    if not described:
        return False
    metric = re.sub(r"\W", "_", described["metric"].replace("+", "_plus"))
    return name in (f"quality_{metric}", f"restored_quality_{metric}")


def _is_for_measuring(name: str, schema: Mapping[str, fo.Field]) -> bool:
    """Whether a step made these detections for its own use, unlike `auto_label`."""
    is_audit = any(name == f"{checked}_predictions" for checked in schema)
    is_shortlist = name == "selection_predictions"
    return is_audit or is_shortlist or bool(_EVALUATED_DETECTIONS.fullmatch(name))
