"""How the App shows a dataset at first: its layout, its sidebar and the colours of its labels."""

from typing import Any
from urllib.parse import quote

import fiftyone as fo
from bson import ObjectId

from agenticvision.storage.colours import colour_by_class
from agenticvision.storage.database import reload_if_stale
from agenticvision.storage.sidebar import arrange_sidebar

WORKSPACE = "AgenticVision"

_PANELS = ("agv_overview", "agv_quality", "agv_assistant")
_PANE_WIDTHS = [0.39, 0.61]
_PANE_WIDTHS_OF_0_1 = [0.52, 0.48]
_COLOUR = "#ff6d04"


def workspace_of(dataset: fo.Dataset) -> fo.Space:
    """Readies a dataset for the App, and returns our workspace. What a user has arranged stays."""
    reload_if_stale(dataset)
    arrange_sidebar(dataset)
    colour_by_class(dataset)

    if not dataset.has_workspace(WORKSPACE) or _is_as_in_0_1(dataset.load_workspace(WORKSPACE)):
        description = "The grid, with its figures"
        dataset.save_workspace(WORKSPACE, _layout(), description, color=_COLOUR, overwrite=True)
    return dataset.load_workspace(WORKSPACE)


def app_path(dataset_name: str) -> str:
    """Returns where the App shows a dataset in our workspace. It goes by name, not by slug."""
    return f"/datasets/{quote(dataset_name, safe='')}?workspace={WORKSPACE.lower()}"


def keep_workspaces_apart() -> None:
    """FiftyOne's server would answer with the first workspace of a name, of whichever dataset."""
    from fiftyone.server import query

    async def workspace(self: Any, slug: str | None, info: Any) -> Any:
        wanted = {"slug": slug, "_dataset_id": ObjectId(self.dataset_id)}
        stored = await info.context.db["workspaces"].find_one(wanted) if slug else None
        if not stored:
            return None
        ids = {"id": stored["_id"], "dataset_id": stored["_dataset_id"]}
        return query.from_dict(query.Workspace, stored | ids)

    field = query.Dataset.__strawberry_definition__.get_field("workspace")
    field.base_resolver.wrapped_func = workspace


def _layout() -> fo.Space:
    panels = _pane([fo.Panel(type=name) for name in _PANELS])
    grid = _pane([fo.Panel(type="Samples", pinned=True)])
    # The grid comes last, since the App writes the workspace's name over the last pane's tabs.
    return fo.Space(children=[panels, grid], orientation="horizontal", sizes=_PANE_WIDTHS)


def _pane(tabs: list[fo.Panel]) -> fo.Space:
    return fo.Space(children=tabs, active_child=tabs[0].component_id)


def _is_as_in_0_1(space: fo.Space) -> bool:
    """Whether it is the layout that release 0.1.0 saved, which left the grid little room."""
    if getattr(space, "sizes", None) != _PANE_WIDTHS_OF_0_1:
        return False
    tabs = [[getattr(tab, "type", None) for tab in pane.children] for pane in space.children]
    return tabs == [list(_PANELS), ["Samples"]]
