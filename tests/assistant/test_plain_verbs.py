"""A request changes what it names and nothing else, or is asked about."""

import random

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.assistant import actions
from agenticvision.assistant.execution.context import PlanContext
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.planning.accounting import unaccounted
from agenticvision.assistant.planning.builtin.amending import amend
from agenticvision.assistant.planning.builtin.examples import examples
from agenticvision.assistant.planning.builtin.plain_verbs import plain_verb_in
from agenticvision.assistant.planning.builtin.scopes import parse
from agenticvision.assistant.planning.builtin.surroundings import Surroundings
from agenticvision.assistant.plans import Situation, UnfitError
from agenticvision.assistant.selection.inventory import Inventory
from support.street_set import street_rows, street_set

pytestmark = pytest.mark.slow

ROWS = street_rows()


def classes_of(row):
    return [box["label"] for box in row["boxes"] or ()]


def at(row, part):
    return getattr(row["captured_at"], part, float("nan"))


# Each group speaks of one thing, so a request takes at most one wording from it.
IMAGES = [
    {
        "from cam02": lambda row: row["camera"] == "cam02",
        "from camera 1 or pier 3": lambda row: row["camera"] != "cam02",
        "not from pier3": lambda row: row["camera"] != "pier3",
    },
    {
        "of vendor B": lambda row: row["batch"] == "vendorB",
        "in batch vendorA": lambda row: row["batch"] == "vendorA",
    },
    {
        "in the validation set": lambda row: row["split"] == "val",
        "in train or test": lambda row: row["split"] in ("train", "test"),
    },
    {
        "taken before march 3rd": lambda row: at(row, "day") < 3,
        "shot on 2026-03-02": lambda row: at(row, "day") == 2,
        "taken after 8pm": lambda row: at(row, "hour") >= 20,
    },
    {
        "with a boat or a person": lambda row: bool({"boat", "person"} & {*classes_of(row)}),
        "without traffic lights": lambda row: "traffic light" not in classes_of(row),
        "that have more than two boxes": lambda row: len(classes_of(row)) > 2,
    },
]
EXCEPTIONS = {
    "": lambda _: False,
    " except those with a truck": lambda row: "truck" in classes_of(row),
    ", but leave frame04 alone": lambda row: row["name"] == "frame04",
}
BOXES = {
    "the people": lambda box: box["label"] == "person",
    "cars and trucks": lambda box: box["label"] in ("car", "truck"),
    "boat boxes smaller than 50px": lambda box: (
        box["label"] == "boat" and max(box["width"], box["height"]) < 50
    ),
    "boxes below 60% confidence": lambda box: (box["confidence"] or 1) < 0.6,
}
UNKNOWN = ["", "", "", "", " near the bridge", " from cam09", " that look odd"]


@pytest.fixture
def streets(name, tmp_path):
    return street_set(name, tmp_path)


def state_of(dataset):
    dataset.reload()
    rows = zip(*dataset.values(["name", "tags", "ground_truth.detections.label"]), strict=True)
    return {name: ("hard" in tags, labels or []) for name, tags, labels in rows}


def any_request(rng):
    """Returns a request, and the state in which it must leave the dataset."""
    wordings = [rng.choice(list(group.items())) for group in rng.sample(IMAGES, rng.randint(1, 2))]
    exception, is_spared = rng.choice(list(EXCEPTIONS.items()))
    boxes, is_named = rng.choice(list(BOXES.items()))
    verb = rng.choice(["drop", "tag", "unlabel", "rename"])
    unknown = rng.choice(UNKNOWN)
    images = " ".join(["the frames", *(words for words, _ in wordings)]) + unknown
    request = {
        "drop": f"pls get rid of {images}",
        "tag": f"tag {images} as hard",
        "unlabel": f"remove {boxes} from {images}",
        "rename": f"rename {boxes} to thing in {images}",
    }[verb] + exception

    state = {}
    for row in ROWS:
        is_meant = all(holds(row) for _, holds in wordings) and not (is_spared(row) or unknown)
        labels = [
            {"unlabel": None, "rename": "thing"}.get(verb, box["label"])
            if is_meant and is_named(box)
            else box["label"]
            for box in row["boxes"] or ()
        ]
        if not (is_meant and verb == "drop"):
            state[row["name"]] = (is_meant and verb == "tag", list(filter(None, labels)))
    return request, state, bool(unknown)


def test_whatever_a_generated_request_does_not_name_is_unchanged(streets):
    rng = random.Random(0)
    for _ in range(16):
        request, expected, is_unclear = any_request(rng)
        plan = agv.plan(request, streets)
        assert bool(plan.question) == is_unclear == (not plan.steps), f"{request}: {plan}"
        if is_unclear:
            continue

        copy = streets.clone()
        for step in plan.steps:
            PlanContext(copy).carry_out(getattr(agv, step.action), step)
        assert state_of(copy) == expected, f"{request}: {plan}"
        copy.delete()
    assert "thing" not in str(agv.ontology())


def test_what_is_not_understood_or_cannot_be_done_stops_the_whole_plan(streets):
    questions = {
        "tag cam01 as hard, then delete the parked cars": "“parked”",
        "delete half of the images": "“half”",
        "export the harbour camera": "“harbour camera”",
        "denoise cam01 and laminate them": "laminate",
        "delete the bus boxes": "Unknown class 'bus'",
        "remove the small boxes": "Give a number",
        "pixelate the faces": "I cannot hide faces",
        "merge biker and cyclist": "be called",
        "keep vendor B's labels": "What should go",
        "delete everything except cars": "or the images that have them",
        "delete the selected boxes": "Which samples or labels",
        "remove the samples in this view": "would empty the whole dataset",
        "some cam01 frames are bad, delete them": "",
        "don't delete the boats": "I will do nothing",
    }
    for request, question in questions.items():
        plan = agv.plan(request, streets)
        assert not plan.steps and question in plan.question, f"{request}: {plan}"


def test_requests_reach_their_steps_with_their_selections(streets):
    plans = {
        "swap car and truck": "standardize_labels(mapping={'car': 'truck', 'truck': 'car'})",
        "call trucks lorries": "standardize_labels(mapping={'truck': 'lorry'})",
        "Run yolo11s, keep detections above 0.6": "auto_label(model='yolo11s.pt', confidence=0.6)",
        "make more boat examples": "augment() on images with boat boxes",
        "in the test set, keep only boats": (
            "remove_labels() on boxes other than boat boxes in images in the test split"
        ),
        "don't delete pier3, just tag it as old": "tag(tags=['old']) on images from camera pier3",
        "thin cam02 to 5 frames per scene": "thin(keep=5, by='scene') on images from camera cam02",
        "settle the conflicts and keep the new labels": "settle_conflicts(keep='delivered')",
        "mark the last 5 as done": "set_label_state(state='labelled') on the last 5 images",
        "should I delete the test set?": (
            "advise(action='remove_samples') on images in the test split"
        ),
        "remove the haze from these images": "restore(kinds=['haze'])",
        "remove the broken samples": "remove_broken()",
    }
    for request, expected in plans.items():
        assert [str(step) for step in agv.plan(request, streets).steps] == [expected], request

    assert parse("vendor b, not the test set", streets) == agv.Scope(
        batch="vendorB", but_not=[{"splits": "test"}]
    )
    for action in filter(lambda action: has_trait(action, Trait.TAKES_ALL), examples()):
        read = {plain_verb_in(text, Surroundings())[0].action for text in examples()[action]}
        assert read == {action}


def test_questions_get_their_figure_and_change_nothing(streets):
    boats = sum(classes_of(row).count("boat") for row in ROWS if row["camera"] == "cam01")
    crowded = [f"{row['name']}.jpg" for row in ROWS if len(classes_of(row)) > 3]
    cameras = [row["camera"] for row in ROWS]
    answers = {
        "how many boats in cam01?": f"There are {boats} boat boxes",
        "which camera has the most frames?": f"{max(cameras, key=cameras.count)} has the most",
        "Which images have more than 3 boxes?": ", ".join(crowded),
        "average number of boxes per image": (
            f"is {round(sum(len(classes_of(row)) for row in ROWS) / len(ROWS), 2):g} "
        ),
    }
    before = (state_of(streets), list(streets.get_field_schema()))

    for question, answer in answers.items():
        assert answer in agv.run(question, streets).answer
    assert (state_of(streets), list(streets.get_field_schema())) == before


def test_steps_that_take_boxes_keep_to_them(streets, tmp_path):
    agv.run(agv.plan(f"export only cars and trucks as yolo to {tmp_path}/out", streets), streets)
    lines = [
        line
        for path in (tmp_path / "out").rglob("frame*.txt")
        for line in path.read_text().splitlines()
    ]
    assert len(lines) == sum(name in ("car", "truck") for row in ROWS for name in classes_of(row))

    sample = streets.first()
    sample["auto_labels"] = fo.Detections(
        detections=[
            fo.Detection(label=label, bounding_box=[left, 0.8, 0.1, 0.1], confidence=0.9, tags=tags)
            for label, left, tags in [("kayak", 0.1, ["accepted"]), ("buoy", 0.5, [])]
        ]
    )
    sample.save()
    agv.run(agv.plan("Accept the ones I accepted", streets), streets)
    assert state_of(streets)["frame00"][1] == [*classes_of(ROWS[0]), "kayak"]

    for action, params in [("remove_samples", {}), ("commit", {"message": "boats"})]:
        step = agv.PlanStep(action=action, params=params, where={"boxes": {"classes": "boat"}})
        with pytest.raises(agv.InvalidInputError, match="cannot be limited"):
            actions.check([step], streets)

    everything = agv.PlanStep(action="remove_samples", where={"but_not": [{"camera": "cam07"}]})
    with pytest.raises(agv.NotFoundError, match="cam07"):
        PlanContext(streets).carry_out(agv.remove_samples, everything)


def test_a_typed_change_is_read_whole():
    known = Inventory(classes=["ship", "vessel", "car"], cameras=["cam01", "cam02"])
    mapping = {"ship": "boat", "vessel": "boat"}
    merge = agv.PlanStep(action="standardize_labels", params={"mapping": mapping})
    removal = agv.PlanStep(action="remove_labels", where={"boxes": {"classes": "car"}})

    assert amend(merge, "keep vessel as it is", known).params == {"mapping": {"ship": "boat"}}
    assert set(amend(merge, "call it craft instead", known).params["mapping"].values()) == {"craft"}
    assert str(amend(removal, "only in cam 2", known).where) == (
        "car boxes in images from camera cam02"
    )
    with pytest.raises(UnfitError, match="parked"):
        amend(removal, "only the parked ones in cam01", known)


def test_a_language_models_plan_is_held_to_the_request():
    situation = Situation(inventory=Inventory(classes=["person"], batches=["vendorA", "vendorB"]))
    people = {"boxes": {"classes": "person"}}

    def lost(request, where):
        plan = agv.Plan(steps=[agv.PlanStep(action="remove_labels", where=where)])
        return unaccounted(request, plan, situation)

    assert lost("remove the people from vendor B", people | {"batch": "vendorB"}) == []
    assert lost("remove the people from vendor B", people) == ["vendor B"]
    assert lost("remove people under 10 px", people) == ["under 10 px"]
    assert lost("remove people except in vendorB", people | {"batch": "vendorB"}) == ["vendorB"]
    assert lost("should I remove the people?", people) == ["should I remove the people"]
