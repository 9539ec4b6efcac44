import csv
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fiftyone as fo
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pymongo.collection import Collection

import agenticvision as agv
from agenticvision.core.errors import ConflictError
from agenticvision.curation.export.names import UniqueNames
from agenticvision.engine.edit import edit_of, editing
from agenticvision.engine.effects import Effect
from agenticvision.engine.progress import on_progress
from agenticvision.engine.step import step
from agenticvision.storage.database import sample_collection
from agenticvision.storage.views import sample_ids
from agenticvision.vision.detection.ultralytics_setup import import_ultralytics
from agenticvision.vision.images import IMAGE_SUFFIXES, load_image
from support.clips import write_clip
from support.deliveries import BLANK, coco, kitti, only_box, yolo
from support.photos import save, save_turned

ODD = '=R&D <"bøat">'


@pytest.fixture
def labelled(name, tmp_path):
    """Two files of one name, a turned one, an odd class, and an image with no objects."""
    rng = np.random.default_rng(0)
    paths = [
        save(tmp_path / "in" / place / "a.jpg", BLANK + 9 * len(place)) for place in ("x", "yy")
    ]
    paths += [
        save_turned(tmp_path / "in" / "b&c.jpg", BLANK, 6),
        save(tmp_path / "in/d.tif", BLANK),
    ]
    dataset = fo.Dataset(name)
    contents = [["tug", ODD], ["tug"], ["ferry"], []]
    for path, split, labels in zip(paths, ["train", "train", "val", "test"], contents, strict=True):
        boxes = [fo.Detection(label=n, bounding_box=list(rng.uniform(0.1, 0.5, 4))) for n in labels]
        truth = fo.Detections(detections=boxes)
        dataset.add_sample(fo.Sample(filepath=str(path), tags=[split], ground_truth=truth))
    return dataset


@pytest.fixture
def read_back(name):
    yield lambda folder, **options: agv.ingest(folder, f"{name}-back", **options)
    if fo.dataset_exists(f"{name}-back"):
        fo.delete_dataset(f"{name}-back")


def boxes_of(dataset):
    rows = [
        (sample.tags, box.label, np.multiply(box.bounding_box, (100, 50) * 2).tolist())
        for sample in dataset
        for box in (sample.ground_truth.detections if sample.ground_truth else ())
    ]
    return sorted(rows, key=lambda row: (row[:2], round(row[2][0] / 4)))


@pytest.mark.parametrize(
    "format",
    ["coco", "yolo", "yolo_segments", "yolo_obb", "voc", "cvat", "csv", "darknet", "fiftyone"],
)
@pytest.mark.slow
def test_a_round_trip_keeps_images_classes_splits_and_boxes(labelled, read_back, tmp_path, format):
    report = agv.export(labelled, tmp_path / "out", format)
    back = read_back(tmp_path / "out")
    assert (report.processed, back.skipped) == (4, [])
    assert report.boxes == (0 if format == "fiftyone" else 4)
    assert back.dataset.count_sample_tags() == {"train": 2, "val": 1, "test": 1}
    assert boxes_of(back.dataset) == [
        (*row[:2], pytest.approx(row[2], abs=1)) for row in boxes_of(labelled)
    ]
    assert {load_image(path).pixels.shape for path in back.dataset.values("filepath")} == {
        BLANK.shape
    }


@pytest.mark.parametrize(
    ("format", "named"), [("kitti", None), ("bdd", "bdd"), ("fiftyone_detection",) * 2]
)
@pytest.mark.slow
def test_other_formats_keep_every_box(labelled, read_back, tmp_path, format, named):
    agv.export(labelled, tmp_path / "out", format)
    assert len(boxes_of(read_back(tmp_path / "out", format=named).dataset)) == 4


def test_kitti_keeps_its_3d_values(name, root, tmp_path):
    delivered = kitti(root).read_text().split()
    agv.export(agv.ingest(root, name).dataset, tmp_path / "out", "kitti")
    label, *numbers = (tmp_path / "out/train/labels/a.txt").read_text().split()
    assert (label, list(map(float, numbers))) == (delivered[0], list(map(float, delivered[1:])))


def test_coco_keeps_ids_polygons_masks_and_keypoints(name, root, tmp_path):
    content = json.loads(coco(root).read_text())
    first = content["annotations"][0]
    first |= {"segmentation": [[10, 5, 40, 5, 10, 25]], "keypoints": [12, 7, 2, 0, 0, 0]}
    runs = {"size": [50, 100], "counts": [505, 20, 4475]}
    content["annotations"].append(
        first | {"id": 2, "iscrowd": 1, "segmentation": runs, "category_id": 0}
    )
    coco(root).write_text(json.dumps(content))
    agv.export(agv.ingest(root, name).dataset, tmp_path / "out")
    written = COCO(tmp_path / "out" / "annotations" / "instances_train.json")
    assert {key: each["name"] for key, each in written.cats.items()} == {0: "car", 17: "boat"}
    boat, crowd = written.anns.values()
    assert [boat[key] for key in ("segmentation", "keypoints")] == [
        first["segmentation"],
        first["keypoints"],
    ]
    assert np.argwhere(written.annToMask(crowd)).tolist() == [[row, 10] for row in range(5, 25)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("format", "task"), [("yolo", "detect"), ("yolo_segments", "segment"), ("yolo_obb", "obb")]
)
def test_ultralytics_loads_the_result_unedited(labelled, tmp_path, format, task):
    import_ultralytics()
    from ultralytics.data import YOLODataset
    from ultralytics.data.utils import check_det_dataset

    agv.export(labelled, tmp_path / "out", format)
    data = check_det_dataset(str((tmp_path / "out").rename(tmp_path / "moved") / "data.yaml"))
    loaded = YOLODataset(data["train"], data=data, task=task, augment=False)
    classes = [data["names"][int(c)] for image in loaded.labels for c in image["cls"].ravel()]
    assert sorted(classes) == [ODD, "tug", "tug"]


def test_views_share_one_class_order_and_keep_their_filters(labelled, tmp_path):
    ferries = labelled.filter_labels(
        "ground_truth", fo.ViewField("label") == "ferry", only_matches=False
    )
    assert agv.export(ferries, tmp_path / "a", "yolo").boxes == 1
    agv.export(labelled, tmp_path / "b", "yolo")
    assert (tmp_path / "a/data.yaml").read_text() == (tmp_path / "b/data.yaml").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("format", ["coco", "yolo", "cvat"])
def test_the_class_list_keeps_its_order_and_unused_classes(labelled, read_back, tmp_path, format):
    labelled.classes["ground_truth"] = classes = ["tug", "unused", ODD, "ferry"]
    labelled.save()
    agv.export(labelled, tmp_path / "out", format)
    assert read_back(tmp_path / "out").dataset.classes["ground_truth"] == classes


@pytest.mark.parametrize("format", ["coco", "yolo", "voc", "cvat"])
@pytest.mark.slow
def test_images_that_have_no_labels_yet(dataset, read_back, tmp_path, format):
    assert "has no labels" in str(agv.export(dataset, tmp_path / "out", format))
    assert read_back(tmp_path / "out").processed == 3


@pytest.mark.parametrize("inside", [("out", "."), (".", "out")], ids=["bare", "with its folder"])
@pytest.mark.slow
def test_a_zipped_fiftyone_export_keeps_its_labels(labelled, read_back, tmp_path, inside):
    agv.export(labelled, tmp_path / "out", "fiftyone")
    archive = shutil.make_archive(tmp_path / "packed", "zip", tmp_path / inside[0], inside[1])
    assert boxes_of(read_back(archive).dataset) == boxes_of(labelled)


def test_what_a_format_cannot_do_with_videos_is_said(name, tmp_path):
    videos = agv.ingest(write_clip(tmp_path / "a.mp4"), name, videos="whole").dataset
    with pytest.raises(agv.AgenticVisionError, match="extract_frames"):
        agv.export(videos, tmp_path / "out")
    report = agv.export(videos.to_clips([[[1, 5]]]), tmp_path / "out", "media_directory")
    assert "Cut 1 clip" in str(report)


@pytest.mark.filterwarnings("ignore:Skipping detection")
def test_masks_say_that_plain_boxes_are_left_out(labelled, tmp_path):
    report = agv.export(labelled.limit(1), tmp_path / "out", "segmentation_masks")
    assert "Only boxes that have a mask" in str(report)


def test_an_earlier_version(name, root, read_back, tmp_path):
    yolo(root)
    dataset = agv.ingest(root, name).dataset
    agv.commit(dataset, "As delivered")
    dataset.set_values("ground_truth.detections.label", [["edited"]])
    agv.export(dataset.match_tags("train"), tmp_path / "out", version=1)
    assert (only_box(read_back(tmp_path / "out").dataset)[0], only_box(dataset)[0]) == (
        "boat",
        "edited",
    )


def test_restored_pixels_where_there_are_any(dataset, tmp_path):
    agv.restore(dataset, kinds=["haze"])
    agv.export(dataset, tmp_path / "out", "unlabelled", media="restored")
    clean, hazy, _ = (
        load_image(path).content_hash for path in sorted((tmp_path / "out").iterdir())
    )
    assert clean == load_image(dataset.first().filepath).content_hash
    assert hazy == load_image(dataset.values("restored_filepath")[1]).content_hash


def test_a_label_becomes_neither_a_formula_nor_a_path(labelled, tmp_path):
    agv.export(labelled, tmp_path / "table", "csv")
    with (tmp_path / "table" / "annotations.csv").open(encoding="utf-8-sig") as file:
        assert f"'{ODD}" in [row["class"] for row in csv.DictReader(file)]
    labelled.set_values("kind", [fo.Classification(label="../../up")] * 4)
    agv.export(labelled, tmp_path / "tree", "class_folders", field="kind")
    assert {path.parent.name for path in (tmp_path / "tree").rglob("*.jpg")} == {"__.._up"}


def test_nothing_is_overwritten_and_a_failure_leaves_nothing(labelled, tmp_path):
    for options, problem in [
        ({"dest": tmp_path / "in"}, "not empty"),
        ({"format": "yolo5"}, "did you mean yolo"),
        ({"field": "tags"}, "Unknown field"),
        ({"field": "labels"}, "Unknown field"),
        ({"format": "activitynet"}, "holds videos"),
        ({"format": "cvat_video"}, "need tracks"),
        ({"media": "restored"}, "run restore"),
        ({"version": 3}, "no version 3"),
    ]:
        with pytest.raises(agv.AgenticVisionError, match=problem):
            agv.export(labelled, **{"dest": tmp_path / "out"} | options)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_what_is_left_out_is_counted(labelled, tmp_path):
    (tmp_path / "in" / "x" / "a.jpg").unlink()
    report = agv.export(labelled, tmp_path / "out")
    assert (report.boxes, len(report.skipped)) == (2, 1)
    assert "1 image that could not be read" in Path(report.card).read_text()


@given(st.lists(st.text("aA_2./ \\\0é", max_size=4)))
def test_names_are_distinct_and_stay_in_their_folder(wanted):
    names = list(map(UniqueNames().new, wanted))
    assert len({name.casefold() for name in names}) == len(wanted)
    assert not any(name.startswith(".") or {*name} & {*"/\\\0"} for name in names)


@pytest.mark.parametrize("format", ["coco", "yolo", "cvat"])
@pytest.mark.slow
def test_a_class_that_is_added_meanwhile_is_written(labelled, read_back, tmp_path, format):
    def rename(share, text):
        if text.startswith("Exporting: 0"):
            labelled.match_tags("val").set_values("ground_truth.detections.label", [["yacht"]])

    with on_progress(rename):
        agv.export(labelled, tmp_path / "out", format)
    assert boxes_of(read_back(tmp_path / "out").dataset)[-1][:2] == (["val"], "yacht")


@pytest.mark.parametrize(
    "format", ["coco", "voc", "fiftyone", "fiftyone_legacy", "media_directory"]
)
@pytest.mark.slow
def test_an_estimated_count_of_zero_changes_nothing(labelled, tmp_path, monkeypatch, format):
    monkeypatch.setattr(Collection, "estimated_document_count", lambda *_, **__: 0)
    assert len(labelled) == 0

    report = agv.export(labelled, tmp_path / "out", format)
    written = [path for path in (tmp_path / "out").rglob("*") if path.suffix in IMAGE_SUFFIXES]
    assert report.processed == len(written) == 4
    assert not any(path.is_symlink() for path in written)


@pytest.mark.slow
@pytest.mark.parametrize("format", ["coco", "fiftyone"])
def test_no_cursor_is_open_while_files_are_copied(name, tmp_path, monkeypatch, format):
    count = 120  # The database sends the first 101 documents at once.
    paths = [save(tmp_path / "in" / f"{number}.png", BLANK) for number in range(count)]
    dataset = fo.Dataset(name)
    dataset.add_samples([fo.Sample(filepath=str(path)) for path in paths])
    samples = sample_collection(dataset)
    copy = shutil.copyfile

    def copy_after_cursors_time_out(*arguments, **options):
        idle = [{"$currentOp": {"idleCursors": True}}, {"$match": {"ns": samples.full_name}}]
        for operation in samples.database.client.admin.aggregate(idle):
            cursors = [operation["cursor"]["cursorId"]] if "cursor" in operation else []
            if cursors:
                samples.database.command("killCursors", samples.name, cursors=cursors)
        return copy(*arguments, **options)

    monkeypatch.setattr(shutil, "copyfile", copy_after_cursors_time_out)
    agv.export(dataset, tmp_path / "out", format)
    assert len(list((tmp_path / "out").rglob("*.png"))) == count


def swap_classes(sample):
    for box in sample["ground_truth"]["detections"]:
        box["label"] = {"tug": "ferry", "ferry": "tug"}.get(box["label"], box["label"])


@pytest.mark.slow
def test_it_waits_for_a_step_that_is_at_work(labelled, read_back, tmp_path):
    first, *others = sample_ids(labelled)
    is_waiting = threading.Event()

    def export():
        with on_progress(lambda share, text: is_waiting.set()):
            return agv.export(labelled, tmp_path / "out")

    with ThreadPoolExecutor() as pool, editing(labelled) as edit:
        edit.update([first], ["ground_truth"], swap_classes)
        exporting = pool.submit(export)
        assert is_waiting.wait(60)
        edit.update(others, ["ground_truth"], swap_classes)

    back = read_back(exporting.result().path).dataset
    assert back.count_values("ground_truth.detections.label") == {"ferry": 2, "tug": 1, ODD: 1}


def test_a_half_done_state_is_refused_and_the_version_before_it_is_not(labelled, tmp_path):
    @step("Swap", effects=Effect.CHANGES_DATA)
    def swap_halfway(samples: fo.Dataset) -> None:
        edit_of(samples).update(sample_ids(samples)[:1], ["ground_truth"], swap_classes, once=True)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        swap_halfway(labelled)
    with pytest.raises(ConflictError, match="stopped halfway"):
        agv.export(labelled, tmp_path / "out")
    assert agv.export(labelled, tmp_path / "out", version=1).boxes == 4
