"""A scope's view holds what a plain reading of its parts says, for any scope."""

import fnmatch
import operator
import random
from datetime import datetime, time

import fiftyone as fo
import pytest
import yaml
from pydantic import ValidationError

import agenticvision as agv
from support.street_set import CAMERAS, CLASSES, street_rows, street_set

COMPARISONS = {
    "above": operator.gt,
    "at_least": operator.ge,
    "below": operator.lt,
    "at_most": operator.le,
}
ROWS = street_rows()


def within(value, limits):
    return value is not None and all(COMPARISONS[key](value, n) for key, n in limits.items())


def is_among(box, boxes):
    measures = box | {
        "side": max(box["width"], box["height"]),
        "area": box["width"] * box["height"],
    }
    return (
        box["label"] in boxes.get("classes", CLASSES)
        and all(within(measures[key], boxes[key]) for key in measures.keys() & boxes.keys())
        and ("any_of" not in boxes or any(is_among(box, part) for part in boxes["any_of"]))
        and not any(is_among(box, part) for part in boxes.get("but_not", []))
    )


def is_during(moment, hours):
    since, before = hours["since"], hours["before"]
    if since < before:
        return since <= moment.time() < before
    return not before <= moment.time() < since


def holds(row, key, value):
    at = row["captured_at"]
    tests = {
        "camera": lambda: row["camera"] in value,
        "batch": lambda: row["batch"] == value,
        "splits": lambda: row["split"] in value,
        "unlabelled": lambda: row["boxes"] is None,
        "states": lambda: ("unlabelled" if row["boxes"] is None else "labelled") in value,
        "numbers": lambda: within(row["speed"], value["speed"]),
        "names": lambda: fnmatch.fnmatch(row["name"], value[0]),
        "taken": lambda: at and value["since"] <= at < value["before"],
        "hours": lambda: at and is_during(at, value),
        "weekdays": lambda: at and f"{at:%A}".lower() in value,
        "having": lambda: within(
            sum(is_among(box, value[0]) for box in row["boxes"] or ()), value[0]["count"]
        ),
        "any_of": lambda: any(row in images_in(part) for part in value),
        "all_of": lambda: all(row in images_in(part) for part in value),
        "but_not": lambda: not any(row in images_in(part) for part in value),
    }
    return key not in tests or tests[key]()


def images_in(scope):
    rows = [row for row in ROWS if all(holds(row, *part) for part in scope.items())]
    return rows[-scope["last"] :] if "last" in scope else rows[: scope.get("first")]


def any_range(rng, *limits):
    return {rng.choice(list(COMPARISONS)): rng.choice(limits)}


def any_boxes(rng, depth=1):
    parts = {
        "classes": rng.sample(CLASSES, 2),
        "side": any_range(rng, 6, 30, 50),
        "height": any_range(rng, 6, 30),
        "area": any_range(rng, 180, 900),
        "confidence": any_range(rng, 0.3, 0.6),
    }
    if depth:
        parts["any_of"] = [any_boxes(rng, 0), any_boxes(rng, 0)]
        parts["but_not"] = [any_boxes(rng, 0)]
    return dict(rng.sample(list(parts.items()), rng.randint(1, 2)))


def any_scope(rng, depth=1):
    since, before = rng.sample([time(6), time(8, 30), time(14), time(22, 30)], 2)
    parts = {
        "camera": rng.sample(CAMERAS, 2),
        "batch": "vendorB",
        "splits": rng.sample(["train", "val", "test", "none"], 2),
        "unlabelled": True,
        "states": ["labelled"],
        "numbers": {"speed": any_range(rng, 0, 30)},
        "names": [rng.choice(["frame1*", "*3", "frame0?"])],
        "taken": {"since": datetime(2026, 3, 2), "before": datetime(2026, 3, rng.randint(3, 5))},
        "hours": {"since": since, "before": before},
        "weekdays": ["sunday", "tuesday"],
        "having": [any_boxes(rng) | {"count": any_range(rng, 0, 1, 2)}],
        rng.choice(["first", "last"]): rng.randint(1, 40),
    }
    if depth:
        parts |= {key: [any_scope(rng, 0), any_scope(rng, 0)] for key in ("any_of", "all_of")}
        parts["but_not"] = [any_scope(rng, 0)]
    return dict(rng.sample(list(parts.items()), rng.randint(1, 2)))


@pytest.fixture
def streets(name, tmp_path):
    return street_set(name, tmp_path)


@pytest.mark.slow
def test_any_scope_picks_what_it_says_also_after_being_stored(streets):
    rng = random.Random(0)
    for _ in range(80):
        given = any_scope(rng) | ({"boxes": any_boxes(rng)} if rng.random() < 0.4 else {})
        expected = {}
        for row in images_in(given):
            kept = [box for box in row["boxes"] or () if is_among(box, given.get("boxes", {}))]
            if kept or "boxes" not in given:
                expected[row["name"]] = [box["label"] for box in kept]

        stored = yaml.safe_dump(agv.Scope(**given).model_dump(mode="json", exclude_defaults=True))
        scope = agv.Scope(**yaml.safe_load(stored))
        scope.check(streets)
        names, labels = scope.of(streets).values(["name", "ground_truth.detections.label"])

        assert {name: each or [] for name, each in zip(names, labels, strict=True)} == expected, (
            f"{scope}"
        )


def test_a_scope_says_itself_with_counts(streets):
    scope = agv.Scope(batch="vendorB", boxes={"classes": "person"})
    counts = [
        sum(box["label"] == "person" for box in row["boxes"] or ())
        for row in images_in({"batch": "vendorB"})
    ]

    assert str(scope) == "person boxes in images of batch vendorB"
    assert scope.counted(streets) == (
        f"{sum(counts)} person boxes in {sum(map(bool, counts))} images of batch vendorB"
    )


def test_patches_are_picked_by_their_images_and_by_themselves(streets):
    scope = agv.Scope(camera="cam02", boxes={"classes": "car"})
    expected = scope.of(streets).values("ground_truth.detections.id", unwind=True)

    assert expected and scope.of(streets.to_patches("ground_truth")).values("id") == expected


def test_classes_of_whole_images_are_picked_like_boxes(name):
    dataset = fo.Dataset(name)
    labels = [fo.Classification(label="$day"), fo.Classification(label="night"), None]
    dataset.add_samples([fo.Sample(f"{n}.jpg", ground_truth=each) for n, each in enumerate(labels)])

    for given in ({"boxes": {"but_not": [{"classes": "night"}]}}, {"having": {"classes": "$day"}}):
        assert agv.Scope(**given).of(dataset).values("ground_truth.label") == ["$day"]


def test_what_the_dataset_lacks_or_a_scope_cannot_mean_is_named(streets):
    for given, message in [
        ({"camera": ["cam01", "cam03"]}, "Unknown camera 'cam03'"),
        ({"but_not": [{"having": {"classes": "persn"}}]}, "did you mean person"),
        ({"boxes": {"field": "auto_labels"}}, "Unknown field of labels"),
        ({"numbers": {"sped": 3}}, "did you mean speed"),
        ({"names": "dawn*"}, "No file is named"),
    ]:
        with pytest.raises(agv.NotFoundError, match=message):
            agv.Scope(**given).check(streets)

    for text in ("hours: {since: 21:00}", "but_not: [{boxes: {}}]", "{first: 1, last: 1}"):
        with pytest.raises(ValidationError):
            agv.Scope(**yaml.safe_load(text))
