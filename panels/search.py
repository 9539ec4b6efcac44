"""What the search panel (`web/SearchPanel.jsx`) asks of the server."""

from typing import Any

import fiftyone.operators as foo

from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.schema import PREVIEW_FIELD
from agenticvision.curation.search.embedding import Embed, index_keys
from agenticvision.curation.search.queries import find, query_vector, searchable


class SearchPanelQuery(foo.Operator):
    @property
    def config(self) -> foo.OperatorConfig:
        return foo.OperatorConfig(name="search_panel_query", unlisted=True)

    def execute(self, ctx: foo.ExecutionContext) -> dict[str, Any]:
        if not index_keys(ctx.dataset):
            return {"needs_index": True}
        task = Embed.for_dataset(ctx.dataset)
        text, likes = ctx.params.get("text"), ctx.params.get("like", [])
        try:
            searchable(samples := _searched(ctx), None)
            best = find(
                samples, query_vector(text, likes, [ctx.dataset], task), ctx.params["k"], task
            )
        except AgenticVisionError as error:
            return {"error": str(error)}
        scores: dict[str, float] = {}
        for hit in best:  # A video is listed once, by its best moment.
            scores.setdefault(hit.sample_id, hit.score)
        found = ctx.dataset.select(list(scores), ordered=True)
        paths = found.values("filepath")
        previews = found.values(PREVIEW_FIELD) if found.has_field(PREVIEW_FIELD) else paths
        hits = [
            {"id": sample_id, "score": score, "filepath": path, "picture": preview or path}
            for (sample_id, score), path, preview in zip(
                scores.items(), paths, previews, strict=True
            )
        ]
        return {"hits": hits}


def _searched(ctx: foo.ExecutionContext) -> Any:
    """The user's view as it was before the panel put its last results into the grid."""
    request = ctx.request_params | {"view": ctx.params["stages"], "view_name": None}
    return foo.ExecutionContext(request_params=request).view
