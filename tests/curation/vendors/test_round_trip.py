"""A package goes out, a simulated vendor answers as the tools do, and the answer comes back."""

import base64
import io
import json
import shutil
from html.parser import HTMLParser
from xml.etree import ElementTree

import fiftyone as fo
import numpy as np
import pytest
from PIL import ExifTags, Image

import agenticvision as agv
from agenticvision.core.errors import ConflictError, InvalidInputError
from agenticvision.storage.label_states import LabelStates

WIDTH, HEIGHT = 200, 100
CAR = ("car", (20, 20, 40, 30))
BUS = ("bus", (100, 40, 60, 40))
GUESS = ("car", (22, 21, 40, 30))
GHOST = ("car", (150, 5, 20, 20))
KNOWN = (0, 1, 2)
TO_LABEL = (3, 4, 5, 6, 7)


def detections(*boxes, **attributes):
    shares = [(name, np.divide(box, (WIDTH, HEIGHT) * 2).tolist()) for name, box in boxes]
    return fo.Detections(
        detections=[
            fo.Detection(label=name, bounding_box=box, **attributes) for name, box in shares
        ]
    )


@pytest.fixture
def street(name, tmp_path):
    """Each image has a grey of its own. Three are labelled, and all but the last pre-labelled."""
    (tmp_path / "street").mkdir()
    for number in range(8):
        Image.new("RGB", (WIDTH, HEIGHT), (20 * number,) * 3).save(
            tmp_path / f"street/{number}.png"
        )

    dataset = agv.ingest(tmp_path / "street", name).dataset
    for number, sample in enumerate(dataset.sort_by("filepath")):
        sample["ground_truth"] = detections(CAR, BUS) if number in KNOWN else None
        sample["auto_labels"] = detections(GUESS, GHOST, confidence=0.9) if number < 7 else None
        sample.save()
    return dataset


def nth(dataset, number):
    dataset.reload()
    return dataset.sort_by("filepath").skip(number).first()


def boxes_of(dataset, number, field="ground_truth"):
    value = nth(dataset, number)[field]
    return value and [
        (
            box.label,
            tuple(round(side) for side in np.multiply(box.bounding_box, (WIDTH, HEIGHT) * 2)),
        )
        for box in value.detections
    ]


def labelled(dataset):
    states = LabelStates(dataset, "ground_truth")
    unfinished = set(map(str, states.unfinished()))
    ids = dataset.sort_by("filepath").values("id")
    return [number for number, key in enumerate(ids) if key not in unfinished]


def send(dataset, tmp_path, format="cvat", **options):
    """Sends all but the first image. Returns the folder, and each image's file by its number."""
    view = dataset.sort_by("filepath").skip(1)
    folder = tmp_path / "package"
    agv.send_for_labelling(view, folder, format, **options)
    files = (folder / "images").iterdir()
    return folder, {Image.open(path).getpixel((0, 0))[0] // 20: path.name for path in files}


def cvat_answer(folder, names, work, path, checked=()):
    """As CVAT's export, it lists every image, with the pre-labels where nobody has touched them."""
    root = ElementTree.parse(folder / "annotations.xml").getroot()
    for number, name in names.items():
        image = root.find(f"image[@name='{name}']")
        image.set("name", f"images/{name}")
        if number in work:
            image[:] = []
            for label, (x, y, w, h) in work[number]:
                corners = dict(
                    zip(("xtl", "ytl", "xbr", "ybr"), map(str, (x, y, x + w, y + h)), strict=True)
                )
                ElementTree.SubElement(image, "box", label=label, occluded="0", **corners)
        if number in checked:
            ElementTree.SubElement(image, "tag", label="image_checked", source="manual")

    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(root).write(path)
    return path


def studio_answer(names, work, path):
    """The images were uploaded, so they have a prefix. None stands for a skipped task."""
    tasks = []
    for number, name in names.items():
        results = [
            {
                "id": f"r{index}",
                "type": "rectanglelabels",
                "from_name": "label",
                "to_name": "image",
                "original_width": WIDTH,
                "original_height": HEIGHT,
                "value": {
                    "x": x / 2,
                    "y": y,
                    "width": w / 2,
                    "height": h,
                    "rectanglelabels": [label],
                },
            }
            for index, (label, (x, y, w, h)) in enumerate(work.get(number) or ())
        ]
        annotation = {"result": results, "was_cancelled": work.get(number) is None}
        data = {"image": f"/data/upload/7/0a1b2c3d-{name}"}
        tasks.append({"data": data, "annotations": [annotation] if number in work else []})

    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(tasks))
    return path


@pytest.mark.slow
def test_cvat_work_is_taken_scored_and_not_taken_twice(street, tmp_path):
    folder, names = send(street, tmp_path)
    work = {
        1: [CAR, BUS],
        2: [("bus", CAR[1]), GHOST],
        3: [("bus", GUESS[1]), ("car", (155, 5, 20, 20)), BUS],
        4: [],
    }
    answer = cvat_answer(folder, names, work, tmp_path / "back/annotations.xml", checked=[5])
    shutil.copytree(folder / "images", tmp_path / "back/images")
    archive = shutil.make_archive(tmp_path / "task_7", "zip", tmp_path / "back")

    report = agv.ingest(archive, street)

    assert (len(street), report.added, report.changed, report.skipped) == (8, 0, 3, [])
    assert [boxes_of(street, number) for number in range(1, 8)] == [
        *([CAR, BUS], [CAR, BUS]),
        *(work[3], [], [GUESS, GHOST], None, None),
    ]
    assert labelled(street) == [0, 1, 2, 3, 4, 5]
    assert not street.has_field("ground_truth_classes")

    vendor = report.vendor
    assert (vendor.done, vendor.checks, len(vendor.unconfirmed)) == (5, 2, 2)
    assert vendor.changes == agv.PrelabelChanges(kept=3, added=2, deleted=3, renamed=2, moved=3)
    assert str(vendor.agreement_by_class["car"]) == "1 of 2 agreed, 1 extra, 1 called bus"
    assert str(vendor.agreement_by_class["bus"]) == "1 of 2 agreed, 1 missed"
    assert vendor.agreement == 0.5

    again = agv.ingest(answer, street)
    assert (again.processed, again.saved_version, again.vendor.changes) == (0, None, vendor.changes)

    agv.accept_labels(street.exists("ground_truth").sort_by("filepath").skip(3))
    assert boxes_of(street, 4) == []


@pytest.mark.slow
def test_label_studio_parts_and_corrections_spare_what_was_done_meanwhile(street, tmp_path):
    _, names = send(street, tmp_path, "label_studio")
    drawn, emptied = nth(street, 5), nth(street, 6)
    drawn["ground_truth"], emptied["ground_truth"] = detections(BUS), detections()
    drawn.save()
    emptied.save()

    first = {3: [GUESS, GHOST], 4: None, 5: [CAR], 6: [CAR]}
    report = agv.ingest(studio_answer(names, first, tmp_path / "a/one.json"), street)
    assert [boxes_of(street, number) for number in TO_LABEL] == [first[3], None, [BUS], [], None]
    assert (report.conflicts, report.vendor.absent, labelled(street)) == (2, 4, [0, 1, 2, 3])

    second = first | {3: [CAR], 7: []}
    report = agv.ingest(studio_answer(names, second, tmp_path / "b/two.json"), street)
    assert [boxes_of(street, number) for number in TO_LABEL] == [[CAR], None, [BUS], [], []]
    assert (report.changed, report.conflicts, labelled(street)) == (2, 2, [0, 1, 2, 3, 7])

    report = agv.ingest(tmp_path / "a/one.json", street)
    assert (report.changed, report.vendor.outdated, boxes_of(street, 3)) == (0, 1, [CAR])

    agv.settle_conflicts(street, "delivered")
    assert boxes_of(street, 5) == boxes_of(street, 6) == [CAR]

    agv.ingest(tmp_path / "a/one.json", street, replace_labels=True)
    assert boxes_of(street, 3) == first[3]


def test_nothing_known_leaks_and_users_text_stays_text(street, tmp_path):
    definition = '<script>alert("&")</script> {{ 7 * 7 }}'
    agv.define_class("car", definition=definition)
    agv.define_class('$a "<b>')
    reviewed = nth(street, 2)
    reviewed.auto_labels.detections[1].tags = ["rejected"]
    reviewed.save()

    folder, names = send(street, tmp_path, "label_studio")

    tasks = json.loads((folder / "tasks.json").read_text())
    by_name = {task["data"]["image"].rpartition("/")[2]: task.get("predictions") for task in tasks}
    assert by_name[names[1]] == by_name[names[3]]
    assert by_name[names[2]] is None
    labels = ElementTree.parse(folder / "label_config.xml").iter("Label")
    assert [label.get("value") for label in labels] == ["bus", "car", '\uff04a "<b>']

    page = _Page()
    page.feed((folder / "guide.html").read_text("utf-8"))
    assert definition in page.texts and not {"script", "b"} & page.tags
    assert page.greys == [0, 0]  # Only the labelled image that stayed behind.


class _Page(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tags, self.texts, self.greys = set(), [], []

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            data = base64.b64decode(dict(attributes)["src"].partition(",")[2])
            self.greys.append(round(np.median(Image.open(io.BytesIO(data))) / 20))

    def handle_data(self, text):
        self.texts.append(text)


def test_the_guide_keeps_its_examples_out_of_a_package_of_everything(street, tmp_path):
    report = agv.send_for_labelling(street, tmp_path / "all")

    page = _Page()
    page.feed((tmp_path / "all/guide.html").read_text("utf-8"))
    sent = {
        Image.open(path).getpixel((0, 0))[0] // 20 for path in (tmp_path / "all/images").iterdir()
    }
    assert (report.processed, report.checks, len(page.greys)) == (7, 2, 2)
    assert sent.isdisjoint(page.greys)


def test_our_own_files_and_unloaded_prelabels_label_nothing(street, tmp_path):
    folder, names = send(street, tmp_path)
    assert agv.ingest(folder, street).vendor.done == 0

    work = dict.fromkeys(names, ()) | {3: [BUS]}
    cvat_answer(folder, names, work, folder / "zz/annotations.xml")
    agv.ingest(folder, street)
    assert (len(street), labelled(street), boxes_of(street, 3)) == (8, [0, 1, 2, 3], [BUS])


@pytest.mark.parametrize("format", ["yolo", "coco"])
@pytest.mark.slow
def test_other_formats_with_renamed_and_shrunk_images(street, tmp_path, format):
    _, names = send(street, tmp_path, "label_studio")
    back = tmp_path / "back"
    (back / "images").mkdir(parents=True)
    stems = [f"0a1b2c3d__{names[number][:-4]}_png.rf.99" for number in (3, 4)]
    for stem in stems:
        Image.new("RGB", (100, 50)).save(back / f"images/{stem}.jpg")

    if format == "yolo":
        (back / "labels").mkdir()
        (back / "classes.txt").write_text("bus\ncar\n")
        (back / f"labels/{stems[0]}.txt").write_text("1 0.2 0.35 0.2 0.3\n")
        (back / f"labels/{stems[1]}.txt").write_text("")
    else:
        images = [
            {"id": key, "file_name": f"images/{stem}.jpg", "width": 100, "height": 50}
            for key, stem in enumerate(stems)
        ]
        box = {"id": 0, "image_id": 0, "category_id": 1, "bbox": [10, 10, 20, 15]}
        coco = {"images": images, "categories": [{"id": 1, "name": "car"}], "annotations": [box]}
        (back / "result.json").write_text(json.dumps(coco))

    report = agv.ingest(back, street)
    assert (len(street), report.skipped) == (8, [])
    assert (boxes_of(street, 3), boxes_of(street, 4)) == ([CAR], None)


def test_unfinished_labels_are_corrected_and_keep_their_attributes(street, tmp_path):
    begun = nth(street, 7)
    begun["ground_truth"] = detections(CAR, BUS, colour="red")
    begun.save()
    car_id = begun.ground_truth.detections[0].id
    agv.set_label_state(street.select(begun.id), "partly_labelled")
    folder, names = send(street, tmp_path)
    street.delete_samples(nth(street, 6).id)

    work = {7: [("bus", CAR[1])], 6: [CAR]}
    report = agv.ingest(cvat_answer(folder, names, work, tmp_path / "back/a.xml"), street)

    (box,) = nth(street, 6).ground_truth.detections
    assert (box.id, box.label, box.colour) == (car_id, "bus", "red")
    assert (report.conflicts, report.stayed_out, len(street), labelled(street)[-1]) == (0, 1, 7, 6)


def test_bad_requests_name_their_cause(street, tmp_path):
    unlabelled = street.exists("ground_truth", False)
    with pytest.raises(InvalidInputError, match="only 3 labelled images"):
        agv.send_for_labelling(unlabelled, tmp_path / "out", checks=4)
    assert not (tmp_path / "out").exists()

    assert agv.send_for_labelling(unlabelled, tmp_path / "out", checks=2).checks == 2
    with pytest.raises(ConflictError, match="not empty"):
        agv.send_for_labelling(unlabelled, tmp_path / "out")
    with pytest.raises(InvalidInputError, match=street.name):
        agv.ingest(tmp_path / "out/annotations.xml")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
def test_a_package_tells_neither_place_nor_owner(name, tmp_path, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "Harbour Police"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (51, 30, 0)
    path = tmp_path / f"secret_pier{suffix}"
    Image.new("RGB", (WIDTH, HEIGHT)).save(path, exif=exif, xmp=b"Harbour Police")
    dataset = fo.Dataset(name)
    dataset.add_sample(fo.Sample(filepath=str(path)))

    agv.send_for_labelling(dataset, tmp_path / "out", classes=["car"])

    (sent,) = (tmp_path / "out/images").iterdir()
    assert not Image.open(sent).getexif()
    everything = b"".join(file.read_bytes() for file in (tmp_path / "out").rglob("*.*"))
    assert not any(text.encode() in everything for text in ("Harbour Police", "secret_pier", name))
