"""Moments of videos, objects, and several datasets at once."""

import shutil

import fiftyone as fo
import fiftyone.operators as foo
import numpy as np
import pytest

import agenticvision as agv
from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.panels import search
from agenticvision.panels.request import Request
from agenticvision.storage.views import serialised
from agenticvision.vision.pixels import resize
from support.clips import write_clip
from support.photos import photo, save

pytestmark = pytest.mark.slow


def scene(name):
    return resize(photo(name), 128, 96)


@pytest.fixture
def videos(name, tmp_path, tiny_clip):
    """Built with plain FiftyOne. The cat is on for the third and fourth second of the first."""
    cat = [scene("coffee")] * 20 + [scene("chelsea")] * 20 + [scene("china")] * 20
    paths = (
        write_clip(tmp_path / "cat.mp4", cat),
        write_clip(tmp_path / "b.mkv", [scene("china")] * 20),
    )
    dataset = fo.Dataset(name, persistent=True)
    dataset.add_samples([fo.Sample(filepath=str(path), tags=[path.stem]) for path in paths])
    assert agv.build_index(dataset, model=tiny_clip).processed == 2
    return dataset


@pytest.fixture
def cat(tmp_path):
    return save(tmp_path / "query" / "cat.png", scene("chelsea"))


def test_a_query_gives_clips_best_first(videos, cat):
    clips = agv.search(videos, like=cat)
    best = clips.first()
    assert (best.filename, best.support, best.start, best.end) == ("cat.mp4", [21, 40], 2, 4)
    assert clips.values("score") == sorted(clips.values("score"), reverse=True)
    assert agv.search(videos.match_tags("b"), like=cat).values("support") == [[1, 20]]
    assert len(videos.sort_by_similarity("a cat", k=2)) == 2


def test_a_saved_search_keeps_its_hits_when_its_clips_are_made_anew(videos, cat):
    def shown():
        view = videos.load_saved_view("cats")
        params = {"dataset_name": videos.name, "view": serialised(view)}
        hits = search.shown_hits(Request(foo.ExecutionContext(params))).hits
        return [(hit.filepath, hit.score, hit.start, hit.end) for hit in hits]

    clips = agv.search(videos, like=cat)
    found = list(zip(*clips.values(["filepath", "score", "start", "end"]), strict=True))
    videos.save_view("cats", clips)
    assert shown() == found

    clips.reload()
    assert shown() == found


def test_only_new_scenes_of_new_videos_are_embedded(videos, tmp_path, monkeypatch):
    embedded, embed = [], EmbedTask.embed
    monkeypatch.setattr(
        EmbedTask, "embed", lambda s, images: embedded.extend(images) or embed(s, images)
    )
    agv.commit(videos, "Two")
    copy = shutil.copy(tmp_path / "cat.mp4", tmp_path / "copy.mp4")
    new = write_clip(tmp_path / "new.mp4", [scene("astronaut")] * 50)
    videos.add_samples([fo.Sample(filepath=str(path)) for path in (copy, new)])
    assert len(set(agv.search(videos, "anything").values("filepath"))) == 4
    agv.checkout(videos, 1)
    assert len(set(agv.search(videos, "anything").values("filepath"))) == 2
    assert len(embedded) == 1


def test_search_all_spans_images_and_videos(videos, cat, tiny_clip, name):
    images = agv.ingest(cat, f"{name}-images").dataset
    agv.build_index(images, model=tiny_clip)
    hits = agv.search_all(like=cat, k=2, datasets=[videos, images.name])
    assert [(hit.dataset, hit.start) for hit in hits] == [(images.name, None), (name, 2)]
    assert hits == agv.search_all(like=cat, k=2)
    images.delete()


def test_objects_are_found_and_follow_filters_and_edits(name, tmp_path, cat, tiny_clip):
    boxes = [
        fo.Detection(label=label, bounding_box=[left + 0.04, 0.08, 0.42, 0.84])
        for label, left in (("cup", 0), ("cat", 0.5))
    ]
    path = save(tmp_path / "both.png", np.hstack([scene("coffee"), scene("chelsea")]))
    dataset = fo.Dataset(name)
    dataset.add_sample(fo.Sample(filepath=str(path), things=fo.Detections(detections=boxes)))

    def found(samples, **options):
        return agv.search(samples, like=cat, model=tiny_clip, **options).values("things.label")

    assert found(dataset, objects="things") == found(dataset.to_patches("things")) == ["cat", "cup"]
    cups = dataset.filter_labels("things", fo.ViewField("label") == "cup")
    assert found(cups, objects="things") == ["cup"]
    dataset.set_values("things.detections.bounding_box", [[b.bounding_box for b in boxes[::-1]]])
    assert found(dataset, objects="things") == ["cup", "cat"]
