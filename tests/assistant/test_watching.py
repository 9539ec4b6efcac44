"""`agv watch`. The workflow is a stand-in that notes its samples, except where the command runs."""

import os
from pathlib import Path
from types import SimpleNamespace

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.assistant.workflows import watching
from agenticvision.cli import main
from agenticvision.curation.ingest.capture.captures import CaptureOptions
from agenticvision.curation.ingest.intake import Options
from agenticvision.curation.ingest.recordings import recordings_in
from agenticvision.curation.ingest.taking_in import IngestRequest
from agenticvision.curation.ingest.videos import Sampling
from agenticvision.storage.watched_files import WatchedFiles
from support.clips import numbered, write_clip
from support.deliveries import write
from support.doomed import command_killed_before_write

WORKFLOW = "steps:\n  - {action: tag, params: {tags: [seen]}}\n"


def clip(path, first=0, count=5):
    return write_clip(path, [numbered(first + number) for number in range(count)])


@pytest.fixture
def watch(name, tmp_path, monkeypatch):
    """A watcher of whole videos, with what it has `told`, and the files that its workflow `got`."""
    folder = tmp_path / "recordings"
    folder.mkdir()
    told, got = [], []

    def run_workflow(samples, workflow):
        names = sorted(Path(path).name for path in samples.values("filepath"))
        if "poison.mp4" in names:
            raise agv.InvalidInputError("It cannot be done.")
        got.extend(names)
        return SimpleNamespace(passed=True)

    def restart(settle=0):
        options = Options("watched"), Sampling(1), CaptureOptions()
        return watching.Watcher(
            IngestRequest([folder], name, *options, "whole"), "w", settle, told.append
        )

    monkeypatch.setattr(watching, "run_workflow", run_workflow)
    return SimpleNamespace(folder=folder, told=told, got=got, restart=restart)


def test_temporary_names_and_our_own_exports_are_no_recordings(tmp_path, monkeypatch):
    monkeypatch.setenv("AGV_HOME", str(tmp_path / "home"))
    finished = ["a.mp4", "b_part1.mp4", "temple/attempt.MP4"]
    others = [".a.mp4", "a.mp4.part", "a.tmp.mp4", "tmp_a.mp4", "tmp/a.mp4", "home/a.mp4"]
    for name in [*finished, *others, "out/a.mp4", "out/data_card.md"]:
        write(tmp_path / name, "")
    assert sorted(recordings_in(tmp_path, {".mp4"})) == [tmp_path / name for name in finished]


@pytest.mark.slow
def test_a_recording_is_taken_once_and_only_when_it_is_finished(watch, name, tmp_path):
    folder, watcher = watch.folder, watch.restart()
    whole = clip(tmp_path / "long.mp4", count=50).read_bytes()
    clip(folder / "a.mp4")
    (folder / "copying.mp4").write_bytes(whole[: len(whole) * 2 // 3])
    (folder / "no index.mp4").write_bytes(whole[:40])
    watch.restart(settle=3600).look()
    assert watch.got == []

    with clip(folder / "open.ts", first=10).open("ab"):
        watcher.look()
    assert watch.got == ["a.mp4"]
    assert sum(line.startswith("Waiting for") for line in watch.told) == 3

    (folder / "copying.mp4").write_bytes(whole)
    os.utime(folder / "open.ts", (1, 1))
    os.utime(folder / "a.mp4", (1, 1))
    watch.restart().look()
    assert watch.got == ["a.mp4", "copying.mp4", "open.ts"]

    (folder / "a.mp4").rename(folder / "renamed.mp4")
    watcher.look()
    assert len(watch.got) == len(fo.load_dataset(name)) == 3


@pytest.mark.slow
def test_one_file_that_the_workflow_fails_on_holds_up_no_other(watch):
    for number, stem in enumerate(["a", "poison", "z"]):
        clip(watch.folder / f"{stem}.mp4", first=10 * number)
    watcher = watch.restart()
    watcher.look()
    assert (watch.got, watcher.has_failed) == (["a.mp4", "z.mp4"], True)
    assert "Could not run w on poison.mp4, and will try again. It cannot be done." in watch.told


@pytest.mark.slow
def test_what_cannot_work_is_refused_at_the_start(name, tmp_path, capsys):
    clip(tmp_path / "a.mp4")
    command = ["watch", str(tmp_path), name, "--once", "--settle", "0"]
    with WatchedFiles(tmp_path, name).claimed():
        assert main(command) == 1
    assert main([*command, "--workflow", "absent"]) == main([*command, "--pattern", "%F"]) == 1

    errors = capsys.readouterr().err
    assert all(cause in errors for cause in ("Another watcher", "Unknown workflow", "fits none"))
    assert not fo.dataset_exists(name)


@pytest.mark.slow
def test_a_killed_watcher_goes_on_and_spares_what_was_there_before(name, tmp_path):
    dataset = agv.ingest(clip(tmp_path / "in/old.mp4"), name).dataset
    clip(tmp_path / "in/cam01_20260301_083000.mp4", first=10, count=15)
    write(tmp_path / "w.yaml", WORKFLOW)
    command = ["watch", str(tmp_path / "in"), name, "--workflow", str(tmp_path / "w.yaml")]
    command += ["--once", "--settle", "0", "--timezone", "Berlin"]

    assert all(command_killed_before_write(number, command) for number in (12, 22))
    assert main(command) == 0
    dataset.reload()
    assert dataset.values("tags") == [[], ["seen"], ["seen"]]
    assert f"{dataset.last().captured_at:%T}" == "07:30:01"
