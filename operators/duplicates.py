"""The part of the form of `remove_duplicates` that shows the groups before any is removed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fiftyone.core.collections import SampleCollection
from fiftyone.operators import types

from agenticvision.curation.cleaning.marked_groups import MarkedGroup, first_groups
from agenticvision.curation.cleaning.surplus import DEFAULT_FIELD, has_unchecked, label_count
from agenticvision.engine.reports import counted
from agenticvision.operators.text import escape_markdown
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.splits import splits_in
from agenticvision.storage.views import image_view

IS_PREPARED = "is_prepared"
"""The App adds it to a form's values once the job that had to come first has ended."""

_GROUPS_SHOWN = 8
_COPIES_SHOWN = 2
_PICTURE_WIDTH = "180px"
_LONGEST_NAME = 24


def must_compare(samples: SampleCollection, values: Mapping[str, Any]) -> bool:
    """Whether the form first only compares the images, and then opens again."""
    # An unreadable image stays unchecked, so that is done only once.
    return not values.get(IS_PREPARED) and has_unchecked(image_view(samples))


def add_duplicates(
    form: types.Object, samples: SampleCollection, values: Mapping[str, Any]
) -> None:
    if must_compare(samples, values):
        label = "Some of these images have not been compared yet."
        advice = "Nothing is removed until you have seen the groups here."
        form.view("groups", types.Notice(label=label, description=advice))
        return

    field = values.get("field") or ""
    if not field.isidentifier():  # It is still being typed.
        field = DEFAULT_FIELD
    leaks_only = bool(values.get("leaks_only"))
    groups, marked_count = first_groups(image_view(samples), _GROUPS_SHOWN, leaks_only, field)
    if not groups:
        form.view("groups", types.Notice(label="None of these images is marked as a copy."))
        return

    label = f"Up to {counted(marked_count, 'sample')} will be removed. The files stay."
    advice = "To keep a copy, clear its duplicate_of. Find duplicates shows all groups in the grid."
    form.view("groups", types.Notice(label=label, description=escape_markdown(advice)))
    for group in groups:
        # Named by content, since the App keeps the first default that a name had.
        _add_group(form.h_stack(f"group_{group.kept['_id']}", gap=2), group, field)


def _add_group(row: types.Object, group: MarkedGroup, field: str) -> None:
    _add_picture(row, group.kept, "✓ **Kept**", field)
    for copy in group.copies[:_COPIES_SHOWN]:
        _add_picture(row, copy, "✕ To remove", field)
    if len(group.copies) > _COPIES_SHOWN:
        row.md("and more", name="more")


def _add_picture(row: types.Object, sample: Document, verdict: str, field: str) -> None:
    name = Path(sample["filepath"]).name
    shown_name = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
    facts = [verdict, *sorted(splits_in(sample))]
    if (count := label_count(sample, field)) >= 0:
        facts.append(counted(count, "label"))

    path = sample.get(PREVIEW_FIELD) or sample["filepath"]
    card = row.v_stack(f"sample_{sample['_id']}", gap=0)
    picture = types.ImageView(width=_PICTURE_WIDTH, alt=name)
    card.str("picture", view=picture, default=f"/media?filepath={quote(path)}")
    card.md(f"{', '.join(facts)}  \n{escape_markdown(shown_name)}", name="caption")
