"""`docs/fields.md` lists exactly the fields that the steps write."""

import re
from typing import NamedTuple

import fiftyone as fo
import pytest
from PIL import Image

import agenticvision as agv
from agenticvision.storage.fields import Role, role_of
from support.chat_server import completion, scripted
from support.deliveries import cvat, voc
from support.manual import DOCS, rows_of
from support.models import build_yolo
from support.photos import photo, save

ROWS = rows_of(DOCS / "fields.md")
OTHER_SHAPES = (
    '<polygon label="boat" points="1,1;20,1;20,20"/>'
    '<points label="boat" points="5,5"/>'
    '<tag label="day"/>'
    '<mask label="sea" rle="0, 4" left="0" top="0" width="2" height="2">'
    '<attribute name="isthing">false</attribute></mask>'
)


class Entry(NamedTuple):
    name: str
    type: str
    role: str

    def covers(self, written):
        pattern = re.sub(r"<\w+>", r"\\w+", self.name)
        return re.fullmatch(pattern, written.name) and self[1:] == written[1:]


def documented_fields():
    return [
        Entry(name, row["Type"], row["Role"])
        for row in ROWS
        for name in re.findall(r"`(.+?)`", row.get("Field", ""))
    ]


def added_fields(dataset):
    for name, field in dataset.get_field_schema().items():
        if name not in fo.Sample("").field_names and not field.read_only:
            kind = getattr(field, "document_type", type(field)).__name__
            kind = kind.removesuffix("Field").removeprefix("DynamicEmbedded")
            yield Entry(name, kind, role_of(field))


def ingest_every_kind_of_file(dataset, folder):
    exif = Image.Exif()
    exif[0x0132] = "2026:03:01 12:00:00"
    exif.get_ifd(0x8769)[0x9003] = "2026:03:01 12:00:00"
    save(folder / "a.jpg", photo("coffee")[:50, :100], exif=exif)
    save(folder / "scan.tiff", photo("coffee")[:64, :64])
    save(folder / "page.pdf", photo("coffee")[:32, :32])
    cvat(folder, more=OTHER_SHAPES)
    agv.ingest([folder, "footage/pier.mp4"], dataset, fps=0.1, camera="pier")
    agv.ingest(voc(folder.with_name("other vendor"), (0, 0, 9, 9)), dataset)


@pytest.mark.slow
def test_the_table_holds_what_the_steps_write(harbour, hubs, tmp_path, monkeypatch):
    ingest_every_kind_of_file(harbour, tmp_path / "more")
    agv.collect("hazy", harbour, sources=["huggingface"])

    first = harbour.limit(1)
    agv.score_quality(first, ["piqe"])
    agv.restore(first)
    agv.find_duplicates(harbour)
    agv.find_scenes(harbour)
    with scripted(lambda *_: completion("No.")) as address:
        monkeypatch.setenv("AGV_LLM_URL", address)
        monkeypatch.setenv("AGV_VISION_MODEL", "seer")
        agv.tag_degradations(first, kinds=["haze"], perceiver="vlm")

    agv.select(harbour.exists("ground_truth", False).limit(2), 1)
    agv.auto_label(first, model=str(build_yolo(tmp_path / "outlines.pt", "yolo11n-seg.yaml")))
    agv.find_label_issues(first)
    agv.evaluate(first, media=["original"])
    agv.augment(first, ["HorizontalFlip"])
    transformed = agv.transform(first, ["HorizontalFlip"]).dataset

    videos = agv.ingest("footage", "videos", videos="whole").dataset
    agv.tag_degradations(videos)
    agv.check_cameras(videos)

    written = {*added_fields(harbour), *added_fields(transformed), *added_fields(videos)}
    documented = documented_fields()
    assert [field for field in written if not any(row.covers(field) for row in documented)] == []
    assert [row for row in documented if not any(map(row.covers, written))] == []


def test_the_table_of_roles_is_right():
    column = "An augmented copy inherits it"
    documented = {row["Role"].strip("`"): row[column] == "Yes" for row in ROWS if column in row}

    assert documented == {role.value: role.is_inherited for role in Role}
