"""An ingest that adds nothing leaves no dataset behind."""

import fiftyone as fo
import pytest

import agenticvision as agv


@pytest.mark.parametrize("file_name", ["a.jpg", "a.mp4", "a.pdf", "a.zip"])
def test_a_damaged_file_creates_no_dataset(name, tmp_path, file_name):
    (tmp_path / file_name).write_text("damaged")

    with pytest.raises(agv.InvalidInputError, match=file_name):
        agv.ingest(tmp_path / file_name, name)

    assert not fo.dataset_exists(name)


def test_an_empty_dataset_of_the_users_stays(name, tmp_path):
    (tmp_path / "a.jpg").write_text("damaged")

    report = agv.ingest(tmp_path, fo.Dataset(name))

    assert len(report.skipped) == 1 and fo.dataset_exists(name)
