import json
import shutil
import subprocess
import sys
from pathlib import Path

import boto3
import fiftyone as fo
import numpy as np
import platformdirs
import pyarrow as pa
import pytest
from botocore.exceptions import BotoCoreError, ClientError
from pyarrow import parquet

import agenticvision as agv
from agenticvision.curation.collect.filtering import filter_download
from agenticvision.curation.collect.query import ParsedQuery
from agenticvision.engine.progress import on_progress
from agenticvision.storage.database import collection
from agenticvision.storage.fields import Role, role_of
from agenticvision.storage.version_store import VERSIONS
from agenticvision.vision.images import encode
from support.chat_server import OUT_OF_QUOTA, completion, scripted
from support.hubs import serving_hub
from support.photos import save, spoilt
from support.processes import free_port, wait_for_port, wait_until
from support.toy_sets import box

pytestmark = pytest.mark.slow


def png(name, **faults):
    return encode(spoilt(name, **faults), ".png")


@pytest.fixture
def hub(name, monkeypatch):
    with serving_hub() as hub:
        for variable in ("HF_ENDPOINT", "AGV_KAGGLE_URL"):
            monkeypatch.setenv(variable, hub.url)
        monkeypatch.setenv("KAGGLE_API_TOKEN", "s3cret")
        monkeypatch.setenv("HF_TOKEN", "hf_s3cret")
        yield hub


@pytest.mark.parametrize(("source", "licence"), [("huggingface", "cc-by-4.0"), ("kaggle", "CC0")])
def test_a_hub_is_searched_page_by_page(hub, source, licence):
    hub.sets = {f"a/boats{n}": {"a.png": b"1234"} for n in range(3)}
    hub.faults = [429] * (source == "kaggle")
    found = agv.find_datasets("boats", [source]).candidates
    assert [(each.licence, each.size_bytes) for each in found] == [(licence, 4)] * 3
    assert str(agv.find_datasets("zebras", [source])) == "No dataset was found."
    assert all("s3cret" in key for key in hub.keys)
    for status, cause in ((401, "refused access; check"), (429, "rate-limiting")):
        hub.faults = [status] * 10
        with pytest.raises(agv.AgenticVisionError, match=cause) as error:
            agv.find_datasets("boats", [source])
        assert "s3cret" not in str(error.value)


@pytest.mark.parametrize("source", ["huggingface", "kaggle"])
def test_it_resumes_sifts_and_says_how_many_it_found(hub, dataset, source):
    wanted = png("coffee", haze=3)
    files = {
        "wanted.png": wanted,
        "again.png": wanted,
        "clear.png": png("coffee"),
        "cat.png": png("chelsea", haze=3),
    }
    hub.sets, hub.cut_at = {"a/hazy-coffee": files}, 100_000
    report = agv.collect(
        "hazy coffee" if source == "huggingface" else "hazy-coffee", dataset, 10, [source]
    )
    assert (report.found, report.wanted, len(dataset)) == (1, 10, 4)
    assert set(hub.ranges) == {65536}
    assert list(report.dropped.values()) == [1, 1, 1]
    assert "hazy-coffee" in dataset.last().origin and dataset.last().licence


def test_gated_and_oversized_sets_leave_their_places_to_others(hub, monkeypatch):
    monkeypatch.setenv("AGV_MAX_DOWNLOAD_GB", "0.000001")
    hub.sets = {f"a/boats{n}": {"a.png": b"1" * (2000 if n < 3 else 4)} for n in range(12)}
    hub.gated = {"a/boats3", "a/boats4"}

    found = agv.find_datasets("boats", ["hf"])
    assert [each.title for each in found.candidates] == [f"a/boats{n}" for n in range(5, 10)]
    assert "a/boats3 is gated" in str(found) and "AGV_MAX_DOWNLOAD_GB" in str(found)


def test_only_the_files_that_the_count_needs_are_fetched(hub, name):
    rng = np.random.default_rng(0)
    files = {"classes.txt": b"boat"}
    for number in range(40):
        files[f"images/{number}.png"] = encode(rng.integers(0, 255, (32, 32, 3), np.uint8), ".png")
        files[f"labels/{number}.txt"] = b"0 0.5 0.5 0.2 0.2"
    hub.sets = {"a/things": files}

    report = agv.collect("", name, count=3, sources=["hf:a/things"])
    assert (report.found, report.dropped, len(hub.fetched)) == (3, {}, 7)
    assert report.dataset.count_values("ground_truth.detections.label") == {"boat": 3}

    assert agv.collect("", name, count=5, sources=["hf:a/things"]).found == 5
    assert len(hub.fetched) == len(set(hub.fetched)) < 20


def test_a_portion_that_grows_is_read_and_sifted_once(hub, name, monkeypatch):
    rng = np.random.default_rng(0)
    files = {"classes.txt": b"boat"}
    for number in range(40):
        pixels = rng.integers(0, 255, (32, 32, 3), np.uint8)
        files[f"images/{number}.png"] = encode(pixels * (number % 5 == 0), ".png")
        files[f"labels/{number}.txt"] = b"0 0.5 0.5 0.2 0.2"
    hub.sets = {"a/things": files}

    sifted = []
    read_counts = []

    def sift(download, *arguments):
        sifted.extend(download.values("filepath"))
        return filter_download(download, *arguments)

    def read(*arguments):
        report = agv.ingest(*arguments)
        read_counts.append(report.processed)
        return report

    monkeypatch.setattr("agenticvision.curation.collect.collect.filter_download", sift)
    monkeypatch.setattr("agenticvision.curation.collect.collect.ingest", read)
    report = agv.collect("", name, count=3, sources=["hf:a/things"])

    downloaded = [file for file in hub.fetched if file.endswith(".png")]
    assert len(read_counts) > 1
    assert sum(read_counts) == len(sifted) == len(set(sifted)) == len(downloaded)
    assert (report.found, report.processed, len(report.origins)) == (3, 3, 1)
    assert report.dataset.count("ground_truth.detections") == 3
    assert "agv_seen" not in report.dataset.distinct("tags")


def test_a_table_of_images_and_labels_keeps_its_classes(hub, name):
    features = {"label": {"names": ["cup", "cat"], "_type": "ClassLabel"}}
    labels = {"chelsea": 1, "coffee": 0, "china": -1}
    table = pa.Table.from_pylist(
        [{"image": {"bytes": png(photo)}, "label": label} for photo, label in labels.items()],
        metadata={"huggingface": json.dumps({"info": {"features": features}})},
    )
    parquet.write_table(table, sink := pa.BufferOutputStream())
    hub.sets = {"a/things": {"data/train-0.parquet": sink.getvalue().to_pybytes()}}

    dataset = agv.collect("", name, sources=["hf:a/things"]).dataset
    assert dataset.sort_by("filepath").values("ground_truth.label") == ["cat", "cup", None]


def test_a_collected_image_that_was_deleted_stays_out(hub, name):
    hub.sets = {"a/things": {"a.png": png("coffee"), "b.png": png("chelsea")}}
    dataset = agv.collect("", name, count=1, sources=["hf:a/things"]).dataset
    deleted = dataset.values("filepath")
    dataset.add_sample(fo.Sample("/elsewhere.png"))
    agv.remove_samples(dataset.limit(1))

    report = agv.collect("", name, count=2, sources=["hf:a/things"])
    assert (report.added, report.stayed_out) == (1, 1)
    assert deleted[0] not in dataset.values("filepath")
    assert agv.collect("", name, sources=["hf:a/things"], include_removed=True).added == 1


def test_parquet_labels_are_aligned_and_the_assistant_offers_the_rest(hub, dataset):
    dataset.set_values("ground_truth", [fo.Detections(detections=[box("cup")])] * 3)
    names = {"objects": {"feature": {"category": {"names": ["x", "Cups"], "_type": "ClassLabel"}}}}
    row = {
        "image": {"bytes": png("coffee"), "path": None},
        "objects": {"bbox": [[60.0, 40, 300, 200]], "category": [1]},
    }
    table = pa.Table.from_pylist(
        [row], metadata={"huggingface": json.dumps({"info": {"features": names}})}
    )
    parquet.write_table(table, sink := pa.BufferOutputStream())
    hub.sets = {"a/coffee": {"data/test-0.parquet": sink.getvalue().to_pybytes()}}

    talk = agv.run("Collect 8 samples of coffee from Hugging Face", dataset)
    assert not hub.keys
    assert talk.approve().pending.preview.rows[1][::2] == ["hf:a/coffee", "cc-by-4.0"]
    assert talk.approve().pending.step.action == "augment"
    assert "found 1 of the 8 wanted" in talk.turns[-1].tasks[1].result
    (new,) = dataset.last().ground_truth.detections
    assert (new.label, new.bounding_box, dataset.last().tags) == ("cup", [0.1, 0.1, 0.5, 0.5], [])


def test_nothing_is_sent_out_but_the_approved_search(hub, dataset):
    talk = agv.run("Collect 8 samples of coffee", dataset).deny()
    assert (talk.state, hub.keys) == ("done", set())
    talk.say("Collect 8 samples of coffee").change("only from Kaggle").approve()
    assert talk.pending.step.params["sources"] == ["kaggle"] and len(hub.keys) == 1
    assert talk.change("use Hugging Face instead").pending.step.action == "find_datasets"
    assert len(hub.keys) == 1


@pytest.mark.parametrize(
    ("query", "needed", "unwanted"),
    [
        ("rainy night traffic", (("rain",), ("low_light",)), ()),
        ("traffic in rain or fog", (("haze", "rain"),), ()),
        ("traffic at night without rain", (("low_light",),), ("rain",)),
    ],
)
def test_conditions_add_up_and_can_be_ruled_out(query, needed, unwanted):
    assert ParsedQuery.of(query) == ParsedQuery("traffic", needed, unwanted)


def test_a_bad_row_costs_only_itself(hub, dataset):
    pictures = (b"not a picture", png("coffee"), png("coffee", haze=3))
    rows = [{"image": {"bytes": each}, "objects": ["cup"]} for each in pictures]
    parquet.write_table(pa.Table.from_pylist(rows), sink := pa.BufferOutputStream())
    hub.sets = {"a/coffee": {"0.parquet": sink.getvalue().to_pybytes()}}
    report = agv.collect("coffee without haze", dataset, sources=["hf"])
    assert (report.found, report.dropped) == (1, {"unreadable": 1, "with haze": 1})


def test_it_is_one_edit_that_spares_a_box_drawn_meanwhile(hub, dataset):
    hub.sets = {"a/hazy": {"a.png": png("coffee", haze=3), "a.txt": b"0 0.5 0.5 0.2 0.2"}}
    dataset.set_values("ground_truth", [fo.Detections()] * 3)
    versions_before = collection(VERSIONS).count_documents({})

    def draw(share, text):
        if text.startswith("Adding samples: 0"):
            sample = dataset.first()
            sample.ground_truth.detections.append(box("drawn"))
            sample.save()

    with on_progress(draw):
        report = agv.collect("hazy", dataset, 1, ["hf"])
    assert dataset.first().ground_truth.detections[0].label == "drawn"
    assert (report.found, report.saved_version) == (1, 1)
    assert role_of(dataset.get_field("licence")) is Role.SOURCE
    assert collection(VERSIONS).count_documents({}) <= versions_before + 1

    assert agv.collect("hazy", dataset, 1, ["hf"]).saved_version is None
    assert [run.step for run in agv.runs(dataset)] == ["collect"]


def test_a_hub_that_states_no_size_or_answers_with_a_page(hub, dataset, monkeypatch):
    hub.sets, hub.size = {"a/coffee": dict.fromkeys("abc", b"1" * 600)}, lambda _: None
    monkeypatch.setenv("AGV_MAX_DOWNLOAD_GB", "0.000001")
    assert "AGV_MAX_DOWNLOAD_GB" in str(agv.collect("coffee", dataset, sources=["hf"]).skipped)
    hub.answer = lambda *_: (b"<html>Log in</html>", {})
    with pytest.raises(agv.AgenticVisionError, match="cannot be read"):
        agv.find_datasets("coffee", ["hf"])


@pytest.mark.skipif(not shutil.which("weed"), reason="needs conda-forge's seaweedfs")
def test_a_real_bucket(dataset, folder, tmp_path, monkeypatch):
    keys = {"accessKey": "me", "secretKey": "s3cret"}
    (config := tmp_path / "s3.json").write_text(
        json.dumps({"identities": [{"name": "me", "credentials": [keys], "actions": ["Admin"]}]})
    )
    ports = {
        f"{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    flags = {
        "dir": tmp_path,
        "ip": "127.0.0.1",
        "s3.config": config,
        "s3.port.iceberg": 0,
        "master.telemetry": "false",
        "master.raftHashicorp": "true",
        "master.volumeSizeLimitMB": 16,
    } | ports
    environment = {
        "ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
        "ACCESS_KEY_ID": "me",
        "SECRET_ACCESS_KEY": "s3cret",
    }
    for variable, value in environment.items():
        monkeypatch.setenv(f"AWS_{variable}", value)

    def fill():
        try:
            (client := boto3.client("s3")).create_bucket(Bucket="sea")
        except (BotoCoreError, ClientError):
            return False
        files = {
            "day1/a.png": png("coffee"),
            "day1/b.jpg": (folder / "hazy.jpg").read_bytes(),
            "day10/c.png": png("chelsea"),
        }
        return [client.put_object(Bucket="sea", Key=key, Body=data) for key, data in files.items()]

    command = ["weed", "server", "-s3", *(f"-{name}={value}" for name, value in flags.items())]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for_port(ports["s3.port"], server)
            wait_until(fill)
            report = agv.collect("", dataset, sources=["s3://sea/day1"])
            assert (report.found, report.dropped) == (1, {"duplicates": 1})
            monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
            with pytest.raises(agv.AgenticVisionError, match="check AWS_ACCESS_KEY_ID"):
                agv.collect("", dataset, sources=["s3://sea"])
        finally:
            server.kill()


BROWSER_USE = platformdirs.user_cache_path("agenticvision") / "browser-use"


@pytest.mark.skipif(not BROWSER_USE.exists(), reason="needs `agv setup --browser`")
def test_a_browsers_agent_fetches_from_a_site(name, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "agenticvision.curation.collect.websites._python", lambda: BROWSER_USE / "bin" / "python"
    )
    for photo in ("coffee", "chelsea"):
        save(tmp_path / f"{photo}.png", spoilt(photo))
    Path(tmp_path, "index.html").write_text(
        '<h1>Photos</h1><img src="coffee.png"><img src="chelsea.png">'
    )

    def decide(*request):
        """A reply that thinking has cut off is asked for again, so this cannot count its calls."""
        has_saved = "2 files are saved so far" in str(request)
        action = {"done": {"text": "Saved.", "success": True}} if has_saved else {"save_images": {}}
        thoughts = dict.fromkeys(
            ("thinking", "evaluation_previous_goal", "memory", "next_goal"), ""
        )
        return completion(json.dumps(thoughts | {"action": [action]}), "Hm. " * 999)

    command = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", str(port := free_port())]
    with scripted(decide, "inline") as url, subprocess.Popen(command, cwd=tmp_path) as site:
        monkeypatch.setenv("AGV_LLM_URL", url)
        monkeypatch.setenv("AGV_LLM_MODEL", "scripted")
        try:
            wait_for_port(port, site)
            report = agv.collect("coffee", name, sources=[f"http://localhost:{port}/"])

            asked = []
            with scripted(lambda *_: OUT_OF_QUOTA, requests=asked) as url_without_quota:
                monkeypatch.setenv("AGV_LLM_URL", url_without_quota)
                stopped = agv.collect("cats", name, sources=[f"http://localhost:{port}/index.html"])
            assert len(asked) == 1 and "is used up" in stopped.skipped[0].reason
        finally:
            site.kill()
    assert (report.found, report.dropped, report.skipped) == (1, {"not of coffee": 1}, [])
