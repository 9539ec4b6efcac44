"""No word is dropped, no selection grows, and no step stands in for another."""

from datetime import datetime

import pytest

from agenticvision.assistant.planning.builtin.planner import draft
from agenticvision.assistant.planning.completion import complete
from agenticvision.assistant.plans import Situation, UnfitError
from agenticvision.assistant.selection.inventory import Inventory

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("name")]

KNOWN = Inventory(
    classes=["bus", "car", "van"],
    cameras=["gate1", "gate2"],
    batches=["acme", "pilot"],
    tags=["review", "test", "train", "val"],
    days=(datetime(2026, 5, 10), datetime(2026, 5, 15)),
)


def plan_for(request, inventory=KNOWN):
    plan = complete(draft(request, Situation(inventory=inventory)), None)
    return "; ".join(map(str, plan.steps))


@pytest.mark.parametrize(
    "request_",
    [
        # A small word would be dropped.
        "delete the timestamps from gate1",
        "delete an image from gate1",
        "tag this image as odd",
        "delete big boxes under 0.5 confidence",
        "delete small cars under 10 px and big vans",
        "delete images with no cars and a bus",
        "remove missing labels",
        "tag gate1 as old, acme too",
        "export vans as cars to ./out",
        "take gate1 out of train",
        "delete gate1 after exporting it to ./out",
        # The word is known, but not in this place.
        "restore the old images",
        "label the new batch",
        "flip the left camera",
        "denoise the rest",
        "remove the dark duplicates",
        "dedupe within each camera",
        "resize to 640 wide",
        "split 80/20/10",
        "train on the test set",
        "export all datasets to ./out",
        # The nearest step is another.
        "remove broken labels",
        "remove black cars",
        "blur the cars",
        "bring back gate1",
        "filter boxes with confidence under 0.5",
        "categorize gate1 as entrance",
        "note the val frames as checked",
        "how many low confidence boxes",
        "can we drop the vans?",
    ],
)
def test_it_is_asked_about(request_):
    with pytest.raises(UnfitError):
        plan_for(request_)


@pytest.mark.parametrize(
    ("request_", "part"),
    [
        ("search all datasets for cranes", "search_all(text='cranes')"),
        ("add fake rain and fog to train", "'Haze', 'params': {}}]) on images in the train split"),
        ("too many similar frames, keep 50 per camera", "thin(keep=50, by='camera')"),
        ("what restoration tools do you have", "tools()"),
        ("tag neither dark nor blurry ones as good", "on images except those with"),
        ("yolo export of val + test", "on images in the val or test split"),
        ("pilot and acme -> tag old", "tag(tags=['old']) on images of batch pilot or acme"),
        ("get the vans out of val", "remove_labels() on van boxes in images in the val split"),
        ("remove cars from gate1 and vans from acme", "gate1; remove_labels() on van boxes"),
        ("flip the bus images in train", "transform("),
        ("find missing boxes", "find_label_issues()"),
        ("how many images are missing labels", "count("),
        ("find duplicates in train", "find_duplicates() on images in the train split"),
        ("which cameras have no vans", "rank='fewest') on van boxes"),
        ("resize to 640 keeping the aspect ratio", "LongestMaxSize"),
        ("export as yolo obb to ./out", "format='yolo_obb'"),
        ("export val as a VOC devkit", "format='voc_devkit'"),
    ],
)
def test_it_is_planned(request_, part):
    assert part in plan_for(request_)


@pytest.mark.parametrize(
    ("request_", "part"),
    [
        ("any pics without cars?", "count() on images with no car boxes"),
        ("which cam is darkest", "count(rank='most', by='camera') on images with low light"),
        (
            "download tugboats from wikimedia",
            "collect(sources=['https://commons.wikimedia.org'], query='tugboats')",
        ),
    ],
)
def test_it_is_planned_without_a_dataset(request_, part):
    assert part in plan_for(request_, None)
