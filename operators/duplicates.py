"""The form of `remove_duplicates`, which shows the groups before anything is removed."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import fiftyone.operators as foo
from fiftyone.core.collections import SampleCollection
from fiftyone.operators import types

from agenticvision.core.identity import working_via
from agenticvision.curation.cleaning.find_duplicates import DuplicatesReport, find_duplicates
from agenticvision.curation.cleaning.marked_groups import MarkedGroup, first_groups
from agenticvision.curation.cleaning.remove_duplicates import remove_duplicates
from agenticvision.curation.cleaning.surplus import DEFAULT_FIELD, has_unchecked, label_count
from agenticvision.engine.jobs import BackgroundJob
from agenticvision.engine.reports import counted
from agenticvision.operators.forms import arguments_for
from agenticvision.operators.step_operator import StepOperator
from agenticvision.operators.text import escape_markdown
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.projects import use_project_of
from agenticvision.storage.splits import splits_in
from agenticvision.storage.views import image_view

_COMPARES_FIRST = "compares_first"
_HAS_COMPARED = "has_compared"
_GROUPS_SHOWN = 8
_COPIES_SHOWN = 2
_PICTURE_WIDTH = "180px"
_LONGEST_NAME = 24


class RemoveDuplicatesOperator(StepOperator):
    """If the images have not been compared yet, its form does only that, and then opens again."""

    step = remove_duplicates

    @property
    def config(self) -> foo.OperatorConfig:
        config = super().config
        config.dynamic = True
        return config

    def resolve_input(self, ctx: foo.ExecutionContext) -> types.Property:
        form = super().resolve_input(ctx)
        if ctx.dataset.media_type == "image":
            arguments = arguments_for(self.step, ctx)
            images = image_view(arguments.pop("samples"))
            # An unreadable image stays unchecked, so the form asks only once.
            if has_unchecked(images) and not ctx.params.get(_HAS_COMPARED):
                _offer_comparison(form.type)
            else:
                _add_groups(form.type, images, **arguments)
        return form

    def _start_job(self, ctx: foo.ExecutionContext) -> BackgroundJob[Any]:
        samples = ctx.target_view()
        if not (ctx.params.get(_COMPARES_FIRST) and has_unchecked(image_view(samples))):
            return super()._start_job(ctx)
        with working_via("the App"), use_project_of(ctx.dataset):
            work = partial(find_duplicates, samples)
            return BackgroundJob(find_duplicates.label, ctx.dataset_name, work)

    def _show_outcome(self, ctx: foo.ExecutionContext, job: BackgroundJob[Any]) -> Iterator[Any]:
        outcome = job.future.result()
        if not (isinstance(outcome, DuplicatesReport) and outcome.groups):
            yield from super()._show_outcome(ctx, job)
            return
        chosen = ("view_target", *(parameter.name for parameter in self.step.parameters))
        params = {name: ctx.params[name] for name in chosen if name in ctx.params}
        yield ctx.prompt(self.uri, params | {_HAS_COMPARED: True})


def _offer_comparison(form: types.Object) -> None:
    form.view("groups", types.Notice(label="Some of these images have not been compared yet."))
    form.bool(
        _COMPARES_FIRST,
        label="Show the groups first",
        description="Execute then compares the images and opens this form again, removing nothing",
        default=True,
        view=types.CheckboxView(),
    )


def _add_groups(
    form: types.Object,
    images: SampleCollection,
    leaks_only: bool = False,
    field: str = DEFAULT_FIELD,
) -> None:
    if not field.isidentifier():  # It is still being typed.
        field = DEFAULT_FIELD
    groups, marked_count = first_groups(images, _GROUPS_SHOWN, leaks_only, field)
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
