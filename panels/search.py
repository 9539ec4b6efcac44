"""What the search panel (`web/SearchPanel.jsx`) asks of the server."""

from typing import Any

import fiftyone.operators as foo
import numpy as np

from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.schema import PREVIEW_FIELD
from agenticvision.curation.search.embedding import Embed, index_keys
from agenticvision.curation.search.entries import entries_of
from agenticvision.curation.search.queries import as_view, find, query_vector, searchable
from agenticvision.vision.pixels import Floats


class SearchPanelQuery(foo.Operator):
    @property
    def config(self) -> foo.OperatorConfig:
        return foo.OperatorConfig(name="search_panel_query", unlisted=True)

    def execute(self, ctx: foo.ExecutionContext) -> dict[str, Any]:
        if not index_keys(ctx.dataset):
            return {"needs_index": True}
        task = Embed.for_dataset(ctx.dataset)
        try:
            searchable(samples := _searched(ctx), None)
            best = find(samples, _query(ctx, task), ctx.params["k"], task)
        except AgenticVisionError as error:
            return {"error": str(error)}
        found = as_view(samples, best, None)
        ids, paths = found.values(["id", "filepath"])
        previews = found.values(PREVIEW_FIELD) if found.has_field(PREVIEW_FIELD) else paths
        hits = [
            vars(hit) | {"id": key, "picture": preview or path}
            for hit, key, path, preview in zip(best, ids, paths, previews, strict=True)
        ]
        # The App drops the sidebar's filters with a new view, so they come back among its stages.
        stages, own = found._serialize(), len(samples._serialize())
        return {"hits": hits, "searched": stages[:own], "added": stages[own:]}


def _query(ctx: foo.ExecutionContext, task: Embed) -> Floats:
    """A clip among the last results stands for its own frames, and not for its whole video."""
    if not (moments := ctx.params.get("moments")):
        return query_vector(ctx.params.get("text"), ctx.params.get("like", []), [ctx.dataset], task)
    rows = []
    for moment in moments:
        frames = entries_of(ctx.dataset.select(moment["sample_id"]), task.store).embedded
        starts, ends = frames.spans.T
        rows += list(frames.rows[(starts >= moment["start"]) & (ends <= moment["end"])])
    return np.asarray(task.store.vectors_at(np.array(rows)).mean(axis=0))


def _searched(ctx: foo.ExecutionContext) -> Any:
    """The user's view as it was before the panel put its last results into the grid."""
    request = ctx.request_params | {"view": ctx.params["stages"], "view_name": None}
    return foo.ExecutionContext(request_params=request).view
