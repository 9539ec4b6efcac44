"""Gives the samples of a search's view their scores, and leaves the dataset as it is."""

from collections.abc import Callable, Mapping
from typing import Any

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.patches import PatchesView, PatchView
from fiftyone.core.sample import SampleView
from pymongo import UpdateOne

from agenticvision.storage.database import Document, add_fields, sample_collection
from agenticvision.storage.search_record import SearchRecord

SCORE = "score"


class ScoredImage(SampleView):
    def get_field(self, field_name: str) -> Any:
        if field_name == SCORE and not self.has_field(SCORE):
            return self._score
        return super().get_field(field_name)


class ScoredPatch(ScoredImage, PatchView):
    pass


class ScoredView(fo.DatasetView):
    """Images that have a `score`, which is read off the view's record.

    An image belongs to its dataset, so a real field would change that dataset at every search.
    """

    __slots__ = ()  # So that a plain view can become one.

    def values(self, field_or_expr: Any, *args: Any, **kwargs: Any) -> Any:
        is_list = isinstance(field_or_expr, list | tuple)
        names = list(field_or_expr) if is_list else [field_or_expr]
        are_scores = [isinstance(name, str) and name == SCORE for name in names]
        if not any(are_scores) or self.has_field(SCORE):
            return super().values(field_or_expr, *args, **kwargs)

        scores = list(map(self._scores().get, super().values("id")))
        columns = [
            scores if is_score else self.values(name, *args, **kwargs)
            for name, is_score in zip(names, are_scores, strict=True)
        ]
        return tuple(columns) if is_list else columns[0]

    @property
    def _sample_cls(self) -> type:
        return ScoredImage

    def _init_make_sample(self) -> Callable[[Document], Any]:
        make_sample = super()._init_make_sample()
        scores = self._scores()

        def make_scored_sample(stored: Document) -> Any:
            sample = make_sample(stored)
            sample._score = scores.get(sample.id)
            return sample

        return make_scored_sample

    def _scores(self) -> dict[str, float]:
        record = SearchRecord.of(self)
        return {hit.key: hit.score for hit in record.hits} if record else {}


class ScoredPatchesView(ScoredView, PatchesView):
    """The same for patches."""

    __slots__ = ()

    @property
    def _sample_cls(self) -> type:
        return ScoredPatch


def scored(view: fo.DatasetView) -> fo.DatasetView:
    """Makes a new view of images or patches a scored one, as all views built on it will be."""
    classes = {fo.DatasetView: ScoredView, PatchesView: ScoredPatchesView}
    view.__class__ = classes.get(type(view), type(view))
    return view


def fill_clips(
    clips: fo.DatasetView, fields: Mapping[str, fo.Field], values: Mapping[str, Document]
) -> None:
    """Writes values by a clip's id. Clips have a collection of their own, so no video changes."""
    add_fields(clips._dataset, fields)
    updates = [UpdateOne({"_id": ObjectId(key)}, {"$set": row}) for key, row in values.items()]
    sample_collection(clips._dataset).bulk_write(updates)
