"""Every step has a rule for video: it takes it, or refuses it at once and says what to do."""

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.assistant.catalogue import STEPS
from agenticvision.engine.footage import Footage
from support.clips import write_clip
from support.videos import give_track, videos_in

VIDEOS, CLIPS, ANY = Footage.VIDEOS, Footage.CLIPS, Footage.ANY

# A new step that takes `samples` goes into one of these two. Test there what it does with video.
TAKING = {
    "accept_labels": VIDEOS | CLIPS,
    "advise": ANY,
    "build_index": VIDEOS | CLIPS,
    "carry_corrections": ANY,
    "check": VIDEOS,
    "check_cameras": VIDEOS | CLIPS,
    "count": ANY,
    "describe": ANY,
    "explain": ANY,
    "export": VIDEOS | CLIPS,
    "extract_frames": ANY,
    "ignore_region": ANY,
    "list_tracks": ANY,
    "remove_broken": VIDEOS,
    "remove_labels": VIDEOS,
    "remove_samples": VIDEOS,
    "report": ANY,
    "review_tracks": ANY,
    "run_workflow": ANY,
    "score_quality": VIDEOS | CLIPS,
    "search": VIDEOS | CLIPS,
    "split": VIDEOS,
    "tag": VIDEOS,
    "tag_degradations": VIDEOS | CLIPS,
    "track": VIDEOS | CLIPS,
    "untag": VIDEOS,
}
ONLY_IMAGES = """
    augment auto_label evaluate fid find_duplicates find_label_issues
    find_scenes prepare remove_duplicates restore review_restoration segment select
    send_for_labelling set_label_state settle_conflicts standardize_labels teach thin train
    transform
""".split()  # noqa: SIM905
SAMPLE_STEPS = {step.name: step for step in STEPS if step.subject == "samples"}


@pytest.fixture(scope="module")
def footage(database, tmp_path_factory):
    folder = tmp_path_factory.mktemp("footage")
    write_clip(folder / "pier.mp4")
    videos = videos_in(folder, "steps on video", camera="pier")
    give_track(videos.first(), "ground_truth", range(1, 21))
    yield {
        VIDEOS: videos,
        CLIPS: videos.to_clips([[[1, 5], [18, 30]]]),
        Footage.FRAMES: videos.to_frames(sample_frames="dynamic").limit(3),
    }
    videos.delete()


def test_each_step_has_a_rule():
    rules = dict.fromkeys(ONLY_IMAGES, Footage.NONE) | TAKING

    assert {name: step.footage for name, step in SAMPLE_STEPS.items()} == rules
    assert {step.for_video for step in STEPS} <= {None, *TAKING}


@pytest.mark.slow
def test_what_a_step_does_not_take_is_refused_before_anything_else(footage):
    versions = agv.versions(footage[VIDEOS])

    for kind, samples in footage.items():
        for step in SAMPLE_STEPS.values():
            if kind not in step.footage:
                with pytest.raises(agv.InvalidInputError, match=f"{step.name} .* extract_frames"):
                    step(samples)

    assert agv.versions(footage[VIDEOS]) == versions


@pytest.mark.slow
@pytest.mark.parametrize(
    ("step", "arguments"),
    [
        (agv.export, {"dest": "out", "format": "class_folders"}),
        (agv.score_quality, {"metrics": ["piqe"]}),
        (agv.tag_degradations, {"perceiver": "vlm"}),
        (agv.count, {"average": "side"}),
    ],
)
def test_so_are_arguments_that_need_images(footage, step, arguments):
    with pytest.raises(agv.InvalidInputError, match="extract_frames"):
        step(footage[VIDEOS], **arguments)


@pytest.mark.slow
def test_the_steps_that_only_read_count_what_is_shown(footage, tmp_path):
    counts = {
        VIDEOS: "1 video (5 s), with 20 boxes of 1 track",
        CLIPS: "2 clips (1.8 s), with 8 boxes of 1 track",
        Footage.FRAMES: "3 frames, with 3 boxes of 1 track",
    }
    for kind, samples in footage.items():
        assert counts[kind] in str(agv.count(samples))
        assert f"with {agv.describe(samples).labels} boxes" in counts[kind]
        assert "pier" in str(agv.count(samples, "boxes", by="camera"))
        assert "extract_frames" in str(agv.advise(samples, "train"))
        assert "ingest" in str(agv.explain(samples))
        assert agv.report(samples, tmp_path).processed == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("request_text", "params", "where"),
    [
        ("extract frames", {}, None),
        ("turn the videos into frames at 2 fps", {"fps": 2}, None),
        ("grab a frame every 5 seconds from pier", {"fps": 0.2}, {"camera": "pier"}),
        (
            "get stills from the hazy parts into hazy-1",
            {"dataset": "hazy-1"},
            {"stretches": ["haze"]},
        ),
        ("make a dataset of training frames from pier", {}, {"camera": "pier"}),
        (
            "find a van and take 2 frames a second into vans",
            {"dataset": "vans", "fps": 2},
            {"found": True},
        ),
        ("get frames from the first 3 videos", {}, {"first": 3}),
        ("extract the dark frames", {}, {"stretches": ["low_light"]}),
        ("get frames, except the foggy bits", {}, {"but_not": [{"stretches": ["haze"]}]}),
    ],
)
def test_frames_are_asked_for_in_many_ways(footage, request_text, params, where):
    *_, step = agv.plan(request_text, footage[VIDEOS]).steps

    assert step.action == "extract_frames"
    assert step.params == {"dataset": "steps on video-frames"} | params
    assert step.where == (where and agv.Scope(**where))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("request_text", "kind", "advice"),
    [
        ("dehaze the videos", VIDEOS, "extract_frames"),
        ("label the boats", VIDEOS, "track"),
        ("export as format=class_folders", VIDEOS, "extract_frames"),
        ("delete the dark bits", VIDEOS, "extract_frames"),
        ("delete the unlabelled ones", VIDEOS, "extract_frames"),
        ("delete these", CLIPS, "extract_frames"),
        ("extract 100 frames", VIDEOS, "frames a second"),
    ],
)
def test_the_assistant_plans_nothing_that_would_be_refused(footage, request_text, kind, advice):
    plan = agv.plan(request_text, footage[kind])

    assert plan.steps == []
    assert advice in plan.question


def test_a_step_for_video_alone_refuses_images(dataset):
    with pytest.raises(agv.InvalidInputError, match="works on videos"):
        agv.extract_frames(dataset, "frames")
    assert not fo.dataset_exists("frames")
