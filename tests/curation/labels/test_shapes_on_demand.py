"""Exports and pasting have SAM outline bare boxes, and only where they need shapes."""

from pathlib import Path

import fiftyone as fo
import numpy as np
import pytest
import shapely

import agenticvision as agv
from agenticvision.core.errors import WeightsUnavailableError
from agenticvision.curation import outlining
from agenticvision.curation.labels.loose_boxes import fitted_to_masks, shrink_to_mask
from agenticvision.vision.boxes import corners_of, pixel_slices
from agenticvision.vision.detection.findings import Finding
from agenticvision.vision.images import load_image
from agenticvision.vision.silhouettes import Silhouette
from support.photos import save
from support.toy_sets import box, disc_mask, road_frame


class ColourSegmenter:
    """Stands in for SAM, which test_segment.py runs: an object is whatever is not grey."""

    def __init__(self):
        self.images = 0

    def silhouettes(self, pixels, boxes):
        self.images += 1
        size = pixels.shape[1::-1]
        is_coloured = np.ptp(pixels, axis=2) > 100
        return [Silhouette(is_coloured[pixel_slices(each, *size)], each, size) for each in boxes]


@pytest.fixture
def sam(monkeypatch):
    segmenter = ColourSegmenter()
    monkeypatch.setattr(outlining, "load_segmenter", lambda _: segmenter)
    return segmenter


@pytest.fixture
def road(name, tmp_path):
    """Two frames of one view, each with a disc that has only a box."""
    dataset = fo.Dataset(name, persistent=True)
    for number, centres in enumerate([{"red": [(30, 90)]}, {"blue": [(100, 60)]}]):
        pixels, discs = road_frame(centres)
        truth = fo.Detections(detections=[box(label, *place) for label, place in discs])
        path = save(tmp_path / f"road_frame{number}.png", pixels)
        dataset.add_sample(fo.Sample(filepath=str(path), ground_truth=truth, tags=["train"]))
    return dataset


def share_of_its_box(report):
    line = next(Path(report.path).glob("labels/*/*0.txt")).read_text()
    outline = shapely.Polygon(np.array(line.split()[1:], float).reshape(-1, 2))
    return outline.area / outline.envelope.area


@pytest.mark.slow
def test_only_the_formats_of_shapes_ask_and_only_once(road, sam, tmp_path):
    before = road.values("ground_truth")
    agv.export(road, tmp_path / "coco")
    plain = agv.export(road, tmp_path / "plain", "yolo_segments", segment=False)
    assert sam.images == 0 and share_of_its_box(plain) == pytest.approx(1)

    outlined = agv.export(road, tmp_path / "segments", "yolo_segments")
    turned = agv.export(road, tmp_path / "turned", "yolo_obb")
    assert sam.images == 2 and 0.6 < share_of_its_box(outlined) < 0.9
    assert "SAM outlined 2 boxes" in str(turned) and not turned.not_held
    assert road.values("ground_truth") == before and not road.has_field("ground_truth_polygons")


@pytest.mark.slow
def test_beside_boxes_that_people_turned_an_upright_one_stays_so(road, sam, tmp_path):
    sample = road.first()
    (own,) = sample.ground_truth.detections
    corners = [corners_of(own.bounding_box, 30)]
    turned = fo.Polyline(points=corners, closed=True, box_id=own.id, shape="rotated_box")
    sample["ground_truth_polygons"] = fo.Polylines(polylines=[turned])
    sample.save()

    assert "1 box without an outline as upright" in str(
        agv.export(road, tmp_path / "a", "yolo_obb")
    )
    assert sam.images == 0


@pytest.mark.slow
@pytest.mark.parametrize("operation", ["CopyPaste(count=1)", "CopyPaste(count=1, anywhere=True)"])
def test_a_bare_box_is_pasted_along_its_outline(road, sam, operation):
    assert agv.augment(road, ["CopyPaste(segment=False)"]).pasted == sam.images == 0
    assert agv.augment(road, [operation]).pasted == 2

    source, copy = road.first(), road.skip(4).first()
    pasted = next(each for each in copy.ground_truth.detections if each.label == "blue")
    window = pixel_slices(pasted.bounding_box, 180, 140)
    pixels, ground = (load_image(each.filepath).pixels[window] for each in (copy, source))
    assert pixels[7, 7].tolist() == [0, 0, 255] and pixels[0, 0].tolist() == ground[0, 0].tolist()
    assert source.ground_truth.detections[0].mask is None


@pytest.mark.slow
def test_without_sam_the_step_says_so(road, monkeypatch, tmp_path):
    def refuse(model):
        raise WeightsUnavailableError(f"The weights of {model} cannot be had.")

    monkeypatch.setattr(outlining, "load_segmenter", refuse)
    with pytest.raises(WeightsUnavailableError, match="sam2"):
        agv.export(road, tmp_path / "out", "yolo_segments")
    with pytest.raises(WeightsUnavailableError, match="sam2"):
        agv.augment(road, ["CopyPaste"])
    assert len(road) == 2 and not (tmp_path / "out").exists()


def test_a_loose_box_shrinks_to_its_mask_and_keeps_it():
    stored = box("buoy", 0, 0, 0.45, 0.45, mask=np.pad(disc_mask(), 15)).to_dict()

    def fixes(seen):
        return list(fitted_to_masks([Finding("loose", 1, "", "move", "buoy", seen, 0)], [stored]))

    assert fixes(seen=(0, 0, 0.1, 0.1)) == []
    (fix,) = fixes(seen=(0.14, 0.14, 0.17, 0.17))
    assert fix.box == pytest.approx((0.15,) * 4)

    assert not shrink_to_mask(stored, [], (0.1, 0.1, 0.2, 0.2))
    assert shrink_to_mask(stored, [], fix.box)
    assert np.array_equal(fo.Detection.from_dict(stored).mask, disc_mask())
