from unittest.mock import patch

import fiftyone as fo
import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw

import agenticvision as agv
from agenticvision.vision.boxes import overlaps
from agenticvision.vision.images import load_image
from agenticvision.vision.masks import whole_mask
from agenticvision.vision.segmenter import Segmenter
from support.deliveries import write
from support.meanwhile import before_writing, draw
from support.photos import photo, save
from support.toy_sets import box

pytestmark = pytest.mark.slow

SIZE = (400, 300)
HULL = [(60, 200), (80, 230), (260, 110), (240, 80)]
BUOY = (300, 180, 360, 240)
HULL_BOX = (0.15, 80 / 300, 0.5, 0.5)
LOOSE_BUOY_BOX = (0.725, 170 / 300, 0.2, 80 / 300)


def drawn(background, hull, buoy):
    picture = Image.fromarray(background)
    ImageDraw.Draw(picture).polygon(HULL, hull)
    ImageDraw.Draw(picture).ellipse(BUOY, buoy)
    return np.array(picture)


WATER = (photo("china")[:300, :400] // 8 + (10, 60, 110)).astype(np.uint8)
PICTURE = drawn(WATER, "white", "orange")
TRUTH = drawn(np.zeros(SIZE[::-1], np.uint8), 1, 2)


@pytest.fixture(scope="module")
def first_embedding():
    return []


@pytest.fixture(autouse=True)
def embedded(first_embedding):
    """Every test shows the real SAM the same picture, so it is embedded only once."""
    embed = Segmenter._embed

    def embed_once(segmenter, pixels):
        if not first_embedding:
            first_embedding.extend(embed(segmenter, pixels))
        return first_embedding

    with patch.object(Segmenter, "_embed", autospec=True, side_effect=embed_once) as calls:
        yield calls


@pytest.fixture
def harbour(name, tmp_path):
    dataset = fo.Dataset(name, persistent=True)
    path = save(tmp_path / "a.png", PICTURE)
    boxes = fo.Detections(detections=[box("boat", *HULL_BOX), box("buoy", *LOOSE_BUOY_BOX)])
    dataset.add_sample(fo.Sample(filepath=str(path), ground_truth=boxes))
    return dataset


def boxes_of(dataset, field="ground_truth"):
    return dataset.values(f"{field}.detections")[0]


def agreement(detection, number):
    mask = whole_mask(detection.mask, detection.bounding_box, *SIZE) > 0
    truth = np.equal(TRUTH, number)
    return (mask & truth).sum() / (mask | truth).sum()


def edit(dataset, change):
    sample = dataset.first()
    sample.reload()
    change(sample)
    sample.save()


def test_boxes_get_masks_and_outlines_from_one_embedding(harbour, embedded):
    report = agv.segment(harbour)

    boat, buoy = boxes_of(harbour)
    assert (report.masks, embedded.call_count) == (2, 1)
    assert min(agreement(boat, 1), agreement(buoy, 2)) > 0.9
    assert buoy.bounding_box == list(LOOSE_BUOY_BOX)

    (outlines,) = harbour.values("ground_truth_polygons.polylines")
    assert [(each.label, each.box_id) for each in outlines] == [
        ("boat", boat.id),
        ("buoy", buoy.id),
    ]

    assert agv.segment(harbour).unchanged == 1
    assert embedded.call_count == 1

    agv.checkout(harbour, report.saved_version)
    assert [each.mask for each in boxes_of(harbour)] == [None, None]


def test_tightening_shrinks_a_loose_box_once(harbour):
    agv.segment(harbour)
    agv.segment(harbour, tighten=True)

    _, buoy = boxes_of(harbour)
    assert overlaps([buoy.bounding_box], [(0.75, 0.6, 61 / 400, 61 / 300)])[0, 0] > 0.9
    assert agreement(buoy, 2) > 0.9
    assert agv.segment(harbour, tighten=True).processed == agv.segment(harbour).processed == 0


def test_a_moved_box_is_done_again_and_an_edited_mask_stays(harbour):
    agv.segment(harbour)

    def move_and_paint(sample):
        boat, buoy = sample.ground_truth.detections
        boat.bounding_box = [0.14, 0.25, 0.53, 0.54]
        buoy.mask = np.ones((4, 4), bool)

    edit(harbour, move_and_paint)
    report = agv.segment(harbour)

    boat, buoy = boxes_of(harbour)
    assert (report.masks, report.kept) == (1, 1)
    assert agreement(boat, 1) > 0.9
    assert buoy.mask.shape == (4, 4)
    assert harbour.count("ground_truth_polygons.polylines") == 2

    assert agv.segment(harbour, overwrite=True).kept == 0
    assert agreement(boxes_of(harbour)[1], 2) > 0.9


def test_a_given_outline_stays_unless_it_only_repeats_its_box(harbour):
    boat, buoy = boxes_of(harbour)
    corners = shapely.box(0.725, 170 / 300, 0.925, 250 / 300).exterior.coords
    outlines = [
        fo.Polyline(points=[np.divide(HULL, SIZE).tolist()], closed=True, box_id=boat.id),
        fo.Polyline(points=[list(corners)], closed=True, box_id=buoy.id),
    ]
    harbour.set_values("ground_truth_polygons", [fo.Polylines(polylines=outlines)])

    agv.segment(harbour)

    assert [each.mask is None for each in boxes_of(harbour)] == [True, False]
    kept_id, new_id = harbour.values("ground_truth_polygons.polylines.id", unwind=True)
    assert kept_id == outlines[0].id and new_id != outlines[1].id


@pytest.mark.parametrize("as_patches", [False, True])
def test_only_the_boxes_of_the_view_are_done(harbour, as_patches):
    buoys = harbour.filter_labels("ground_truth", fo.ViewField("label") == "buoy")

    report = agv.segment(buoys.to_patches("ground_truth") if as_patches else buoys)

    assert (report.masks, report.without_mask) == (1, 0)
    assert [each.mask is None for each in boxes_of(harbour)] == [True, False]


def test_odd_boxes_and_a_broken_file_cost_only_themselves(harbour, tmp_path):
    odd = [box("boat", iscrowd=1), box("boat", 0.5, 0.5, 0, 0.1), box("boat", 1.2, 0, 0.1, 0.1)]
    edit(harbour, lambda sample: sample.ground_truth.detections.extend(odd))
    broken = tmp_path / "broken.jpg"
    write(broken, "no picture")
    labels = fo.Detections(detections=[box("boat")])
    harbour.add_sample(fo.Sample(filepath=str(broken), ground_truth=labels))
    harbour.add_sample(fo.Sample(filepath=str(save(tmp_path / "unlabelled.png", WATER))))

    report = agv.segment(harbour)

    assert (report.masks, report.without_mask) == (2, 4)
    assert [skipped.path for skipped in report.skipped] == [str(broken)]
    assert harbour.last().ground_truth is None


def test_a_box_that_is_drawn_meanwhile_is_not_lost(harbour):
    with before_writing("ground_truth", lambda: draw(harbour, "ground_truth", box("kayak"))):
        report = agv.segment(harbour)

    assert len(report.skipped) == 1
    assert [each.label for each in boxes_of(harbour)] == ["boat", "buoy", "kayak"]


@pytest.mark.parametrize("has_masks", [True, False])
def test_exports_follow_the_objects_shapes(harbour, tmp_path, embedded, has_masks):
    if has_masks:
        agv.segment(harbour)

    for name in ("yolo_segments", "yolo_obb"):
        agv.export(harbour, tmp_path / name, format=name)
        (labels,) = (tmp_path / name).glob("labels/*/*.txt")
        corners = np.array(labels.read_text().splitlines()[0].split()[1:], float).reshape(-1, 2)
        written, hull = shapely.Polygon(corners * SIZE), shapely.Polygon(HULL)
        assert written.intersection(hull).area / written.union(hull).area > 0.85
        card = (tmp_path / name / "data_card.md").read_text()
        assert ("Outlined by a model" if has_masks else "SAM outlined") in card
    assert embedded.call_count == 1


@pytest.mark.parametrize("has_masks", [True, False])
def test_pasting_follows_them_too(harbour, tmp_path, has_masks):
    """The buoy's box would bring the dark water around it along."""
    if has_masks:
        agv.segment(harbour)
    sand = save(tmp_path / "sand.png", WATER + 100)
    harbour.add_sample(fo.Sample(filepath=str(sand), ground_truth=fo.Detections()))

    assert agv.augment(harbour, ["CopyPaste(anywhere=True, count=1, classes=['buoy'])"]).pasted

    copy = harbour.last()
    pixels = load_image(copy.filepath).pixels.astype(int)
    changed = (abs(pixels - WATER - 100).max(axis=2) > 30).sum()
    assert [each.label for each in copy.ground_truth.detections] == ["buoy"]
    assert changed == pytest.approx((TRUTH == 2).sum(), rel=0.2)


def test_a_corrected_delivery_replaces_boxes_that_were_only_segmented(name, tmp_path):
    save(tmp_path / "images" / "a.png", PICTURE)
    write(tmp_path / "data.yaml", "names: [boat]\n")
    write(tmp_path / "labels" / "a.txt", "0 0.4 0.52 0.5 0.5\n")
    dataset = agv.ingest(tmp_path, name).dataset
    agv.segment(dataset)

    write(tmp_path / "labels" / "a.txt", "0 0.4 0.52 0.55 0.5\n")
    report = agv.ingest(tmp_path, name)

    assert not report.conflicts_by_field
    assert boxes_of(dataset)[0].bounding_box[2] == pytest.approx(0.55)
    assert dataset.count("ground_truth_polygons.polylines") == 0


def test_outlines_go_with_the_predictions_that_are_replaced(harbour):
    agv.auto_label(harbour, confidence=0)
    assert agv.segment(harbour.limit_labels("auto_labels", 2), "auto_labels").masks
    assert agv.auto_label(harbour, confidence=0).unchanged == 1

    agv.auto_label(harbour, confidence=0.4)

    assert harbour.count("auto_labels_polygons.polylines") == 0


def test_another_kind_of_model_is_refused(harbour):
    with pytest.raises(agv.InvalidInputError, match="is no SAM 2"):
        agv.segment(harbour, model="facebook/detr-resnet-50")


@pytest.mark.parametrize(
    ("request_text", "params"),
    [
        ("turn the boxes into masks", {}),
        ("make the loose boxes tighter", {"tighten": True}),
        ("segment the boxes and overwrite my masks", {"overwrite": True}),
        ("segment the boxes but don't replace the existing masks", {}),
        ("label the boats and then segment them", {"field": "auto_labels"}),
    ],
)
def test_it_can_be_asked_for(harbour, request_text, params):
    step = agv.plan(request_text, harbour).steps[-1]

    assert (step.action, step.params) == ("segment", params)
