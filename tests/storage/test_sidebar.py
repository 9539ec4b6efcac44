"""How the App shows a dataset at first, and that a user's own arrangement stays."""

from pathlib import Path

import fiftyone as fo
import numpy as np
import pytest
from matplotlib.colors import to_rgb

import agenticvision as agv
from agenticvision.storage.colours import CLASS_COLOURS
from agenticvision.storage.fields import Role, with_role
from agenticvision.storage.history import History
from agenticvision.storage.roles import fields_with_role
from agenticvision.storage.schema import declare_fields
from agenticvision.storage.sidebar import HIDDEN
from agenticvision.storage.workspace import WORKSPACE, workspace_of
from support.toy_sets import box

BACKUP_OF_0_1 = Path(__file__).parents[1] / "releases/format_1/backup.zip"


def groups_of(dataset):
    dataset.reload()
    return {group.name: group.paths for group in dataset.app_config.sidebar_groups}


def open_paths(dataset):
    groups = dataset.app_config.sidebar_groups
    return {path for group in groups if group.expanded is not False for path in group.paths}


def add_findings(dataset, *names):
    declare_fields(dataset, {name: with_role(fo.FloatField(), Role.FINDING) for name in names})


def set_classes(dataset, field, *names):
    dataset.set_values(field, [fo.Detections(detections=list(map(box, names))) for _ in range(3)])


def test_our_fields_are_folded_or_hidden_and_the_users_are_not_touched(dataset):
    dataset.set_values("quality_grade", ["a", "b", "c"])
    add_findings(dataset, "quality_score", "severity_haze", "is_leak", "unheard_of")
    declare_fields(dataset, {"agv_state": with_role(fo.DictField(), Role.RECORD)})

    groups = groups_of(dataset)
    assert groups["quality"] == ["quality_score"] and groups["findings"] == ["unheard_of"]
    assert groups[HIDDEN] == ["agv_state"]
    assert open_paths(dataset) == set()
    assert not any("quality_grade" in paths for paths in groups.values())


def test_a_users_arrangement_stays_as_steps_add_fields(dataset):
    add_findings(dataset, "quality_score")
    own = [
        fo.SidebarGroupDocument(name="mine", paths=["quality_score", "filepath"]),
        fo.SidebarGroupDocument(name="metadata", paths=["metadata.width"]),
    ]
    dataset.app_config.sidebar_groups = [group.copy() for group in own]
    dataset.app_config.color_scheme = fo.ColorScheme(color_by="field")
    dataset.save_workspace(WORKSPACE, fo.Space(children=[fo.Panel(type="Samples")]))

    add_findings(dataset, "quality_contrast")
    workspace = workspace_of(dataset)

    assert groups_of(dataset)["quality"] == ["quality_contrast"]
    assert dataset.app_config.sidebar_groups[:2] == own
    assert dataset.app_config.color_scheme.color_by == "field"
    assert [panel.type for panel in workspace.children] == ["Samples"]


def test_opening_a_dataset_again_writes_nothing(dataset):
    add_findings(dataset, "quality_score")
    set_classes(dataset, "ground_truth", "car")
    workspace_of(dataset)
    dataset.reload()
    before = dataset.last_modified_at

    workspace_of(dataset)
    dataset.reload()
    assert dataset.last_modified_at == before


@pytest.mark.slow
def test_a_dataset_of_release_0_1_is_tidied_without_a_change_to_its_data(name):
    agv.restore_backup(BACKUP_OF_0_1)
    pinned = fo.load_dataset("pinned")
    try:
        groups = {group.name: group for group in pinned.app_config.sidebar_groups}
        groups["severities"].paths.remove("severity_rain")
        groups["primitives"].paths.append("severity_rain")  # As if a user had dragged it there.
        pinned.save()
        version = agv.commit(pinned, "Before it is opened")

        grid_share = workspace_of(pinned).sizes[1]

        ours = fields_with_role(pinned, *Role)
        shown = {path for path in open_paths(pinned) if path.partition(".")[0] in ours}
        assert shown == {"ground_truth", "auto_labels", "degradations", "batch", "severity_rain"}
        assert {"agv_state", "visual_signature", "restoration"} < set(groups_of(pinned)[HIDDEN])
        assert "restoration.outcome" in groups_of(pinned)["restored"]
        assert grid_share > 0.6 and pinned.app_config.color_scheme.color_by == "value"
        assert History(pinned).current() == version
    finally:
        pinned.delete()


def test_a_class_keeps_one_colour_of_its_own_in_every_field(dataset):
    def colours():
        workspace_of(dataset)
        dataset.reload()
        return {
            entry["path"]: {pair["value"]: pair["color"] for pair in entry["valueColors"]}
            for entry in dataset.app_config.color_scheme.fields
        }

    set_classes(dataset, "ground_truth", "car", "van")
    first = colours()["ground_truth"]
    set_classes(dataset, "found", "bus", "van")
    later = colours()

    assert later["ground_truth"] == first and later["found"]["van"] == first["van"]
    assert len({*first.values(), *later["found"].values()}) == 3


@pytest.mark.parametrize("colour", CLASS_COLOURS)
def test_a_class_colour_stands_out_from_both_black_and_white(colour):
    """By WCAG's contrast ratio, of which graphics need 3."""
    channels = np.array(to_rgb(colour))
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    luminance = linear @ [0.2126, 0.7152, 0.0722]

    assert (luminance + 0.05) / 0.05 >= 4.5
    assert 1.05 / (luminance + 0.05) >= 3
