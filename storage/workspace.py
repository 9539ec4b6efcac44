"""The layout with which the App opens a dataset."""

from urllib.parse import quote

import fiftyone as fo

WORKSPACE = "AgenticVision"

_PANELS = ("agv_overview", "agv_quality", "agv_assistant")
_PANE_WIDTHS = (0.52, 0.48)
_COLOUR = "#ff6d04"


def workspace_of(dataset: fo.Dataset) -> fo.Space:
    """Returns our workspace as the user has arranged it, and saves it first if it is missing."""
    if not dataset.has_workspace(WORKSPACE):
        dataset.save_workspace(WORKSPACE, _layout(), "The grid, with its figures", color=_COLOUR)
    return dataset.load_workspace(WORKSPACE)


def app_path(dataset_name: str) -> str:
    """Returns where the App shows a dataset in our workspace. It goes by name, not by slug."""
    return f"/datasets/{quote(dataset_name, safe='')}?workspace={WORKSPACE.lower()}"


def _layout() -> fo.Space:
    panels = _pane([fo.Panel(type=name) for name in _PANELS])
    grid = _pane([fo.Panel(type="Samples", pinned=True)])
    # The grid comes last, since the App writes the workspace's name over the last pane's tabs.
    return fo.Space(children=[panels, grid], orientation="horizontal", sizes=list(_PANE_WIDTHS))


def _pane(tabs: list[fo.Panel]) -> fo.Space:
    return fo.Space(children=tabs, active_child=tabs[0].component_id)
