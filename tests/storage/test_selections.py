import fiftyone as fo
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agenticvision.storage import selections
from agenticvision.storage.views import by_image, count_samples, read_view, sample_ids
from support.toy_sets import box


@pytest.fixture
def boxes(name, monkeypatch):
    monkeypatch.setattr(selections, "MOST_IDS_IN_A_QUERY", 2)
    dataset = fo.Dataset(name)
    dataset.add_samples(
        fo.Sample(f"/{number}.jpg", truth=fo.Detections(detections=[box("boat"), box("buoy")]))
        for number in range(6)
    )
    return dataset


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sets(st.integers(0, 5)))
def test_a_selection_holds_exactly_the_listed_samples(boxes, places):
    ids = [sample_ids(boxes)[place] for place in sorted(places)]
    view = selections.select_ids(boxes, ids)

    assert sample_ids(view) == ids
    assert count_samples(view) == len([*view]) == len(ids)


def test_a_long_list_stays_out_of_the_query(boxes):
    ids = sample_ids(boxes)[:5]
    assert str(ids[0]) not in str(selections.select_ids(boxes, ids)._pipeline())


def test_many_patches_give_their_images_with_only_those_boxes(boxes):
    patches = boxes.limit(4).to_patches("truth").match(fo.ViewField("truth.label") == "buoy")
    assert by_image(patches).values("truth.detections.label") == [["buoy"]] * 4


def test_a_view_that_is_read_slowly_needs_no_cursor(boxes):
    documents = read_view(boxes, ["filepath"])
    next(documents)
    boxes.clear()
    assert len(list(documents)) == 5
