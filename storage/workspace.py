"""The layout with which the App opens a dataset."""

import fiftyone as fo

WORKSPACE = "AgenticVision"
_PANELS = ("agv_overview", "agv_quality", "agv_assistant")


def workspace_of(dataset: fo.Dataset) -> fo.Space:
    """Saves it with the dataset. One of that name stays as the user has arranged it."""
    if not dataset.has_workspace(WORKSPACE):
        grid = fo.Panel(type="Samples", pinned=True)
        # The grid comes last: the App writes the workspace's name over the last pane's tabs.
        panes = [_pane([fo.Panel(type=name) for name in _PANELS]), _pane([grid])]
        layout = fo.Space(children=panes, orientation="horizontal", sizes=[0.52, 0.48])
        dataset.save_workspace(WORKSPACE, layout, "The grid, with its figures", color="#ff6d04")
    return dataset.load_workspace(WORKSPACE)


def _pane(tabs: list[fo.Panel]) -> fo.Space:
    return fo.Space(children=tabs, active_child=tabs[0].component_id)
