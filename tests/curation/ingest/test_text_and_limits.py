"""Text as Windows saves it, and files that are made to blow up."""

import struct
import zipfile
import zlib

import pytest

import agenticvision as agv
from agenticvision.core.errors import Cause
from agenticvision.curation.ingest.zip_names import decoded_names
from agenticvision.curation.ontology.ontology import Ontology
from support.layouts import LINE, coco_of, labels_of, lay_out, read, reasons_of, table_of, voc_of

ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
MERGES = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40)
)


def files_with(label):
    return [
        {"data.yaml": f"names: [{label}]", "a.txt": LINE},
        {"classes.txt": f"{label}\r\n", "a.txt": LINE},
        {"a.csv": table_of(f"a.jpg,,{label}")},
        {"a.xml": '<?xml version="1.0" encoding="utf-8"?>' + voc_of("a.jpg", label)},
        {"boxes.txt": table_of(f"a.jpg,,{label}").replace(",", "\t")},
        {"a.json": str(coco_of({"a.jpg": label})).replace("'", '"')},
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("files", files_with("Fähre"), ids=lambda files: next(iter(files)))
def test_every_reader_takes_what_windows_saves(tmp_path, files, encoding):
    delivery = read(
        tmp_path, "a.jpg", {name: text.encode(encoding) for name, text in files.items()}
    )
    assert (labels_of(delivery), reasons_of(delivery)) == ({"a.jpg": "Fähre"}, "")


@pytest.mark.parametrize(
    ("label", "encoding"),
    [("货船", "gbk"), ("船", "cp932"), ("배", "cp949"), ("лодка", "cp1251"), ("łódź", "cp1250")],
)
def test_another_code_page_must_be_named(tmp_path, label, encoding):
    files = {"a.csv": table_of(f"a.jpg,,{label}").encode(encoding)}
    delivery = read(tmp_path, "a.jpg", files)
    assert (labels_of(delivery), "encoding=" in reasons_of(delivery)) == ({}, True)
    assert labels_of(read(tmp_path, encoding=encoding)) == {"a.jpg": label}


def entry_named(name, encoding):
    return zipfile.ZipInfo(name.encode(encoding).decode("cp437"))


@pytest.mark.parametrize(
    ("name", "written_in", "named"),
    [("Fähre/São.jpg", "cp850", None), ("货船/1.jpg", "utf-8", None), ("лодка", "cp866", "cp1251")],
)
def test_names_in_archives(name, written_in, named):
    assert decoded_names([entry_named(name, written_in)], named) == ([name], None)


def test_winrars_unicode_names():
    entry = entry_named("货船", "gbk")
    content = struct.pack("<BL", 1, zlib.crc32("货船".encode("gbk"))) + "货船".encode()
    entry.extra = struct.pack("<HH", 0x7075, len(content)) + content
    assert decoded_names([entry], None) == (["货船"], None)


def test_garbled_names_are_reported_and_mended(name, tmp_path):
    path = tmp_path / "set.zip"
    photo = (lay_out(tmp_path, "a.jpg") / "a.jpg").read_bytes()
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("AAAA/1.jpg", photo)
        archive.writestr("boat/2.jpg", photo + b"2")
    path.write_bytes(path.read_bytes().replace(b"AAAA/", "货船/".encode("gbk")))

    assert "garbled" in agv.ingest(path, name).skipped[0].reason
    report = agv.ingest(path, name, encoding="GBK")
    assert (report.dataset.distinct("ground_truth.label"), report.skipped) == (["boat", "货船"], [])
    with pytest.raises(agv.NotFoundError, match="Unknown encoding"):
        agv.ingest(path, name, encoding="base64")


BLOW_UPS = {
    "aliases": ("data.yaml", f"{ALIASES}names: *a40", "aliases"),
    "itself": ("data.yaml", "names: &a [*a]", "aliases"),
    "deep yaml": ("data.yaml", "names: " + "[" * 50_000, "200 levels"),
    "large yaml": ("data.yaml", "#" * 2_100_000, "2 MB"),
    "deep xml": ("b.xml", "<a>" * 50_000 + "</a>" * 50_000, "200 levels"),
    "entities": ("b.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities"),
    "deep json": ("b.json", "[" * 50_000 + "]" * 50_000, "200 levels"),
}


@pytest.mark.parametrize(("file", "text", "limit"), BLOW_UPS.values(), ids=BLOW_UPS)
def test_a_file_past_a_limit_costs_only_itself(tmp_path, file, text, limit):
    delivery = read(tmp_path, "a.jpg", {file: text, "a.json": coco_of({"a.jpg": "boat"})})
    (skipped,) = delivery.skipped
    assert (labels_of(delivery), skipped.cause) == ({"a.jpg": "boat"}, Cause.TOO_LARGE)
    assert limit in skipped.reason


def test_a_zip_bomb_is_refused(name, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("a.txt", bytes(100_000))
        archive.filelist[0].file_size = 2_000_000_000
    with pytest.raises(agv.InvalidInputError, match="limit is 200 times"):
        agv.ingest(tmp_path / "a.zip", name)


@pytest.mark.parametrize("text", [f"{ALIASES}steps: *a40", MERGES])
def test_a_workflow_of_aliases_is_refused(tmp_path, text):
    with pytest.raises(agv.InvalidInputError, match="aliases"):
        agv.Workflow.read(lay_out(tmp_path, files={"a.yaml": text}) / "a.yaml")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_workflows_and_ontologies_from_notepad(tmp_path, encoding):
    texts = {"a.yaml": "description: Fähre", "a.json": '{"classes": [{"name": "Fähre"}]}'}
    lay_out(tmp_path, files={name: text.encode(encoding) for name, text in texts.items()})
    assert agv.Workflow.read(tmp_path / "a.yaml").description == "Fähre"
    assert Ontology.read(tmp_path / "a.json").classes[0].name == "Fähre"
