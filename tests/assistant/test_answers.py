"""Questions get a figure and a view, and change nothing."""

import pytest

import agenticvision as agv
from support.talks import step
from support.toy_sets import toy_set
from support.whole_state import whole_state


@pytest.fixture
def toys(name, tmp_path):
    return toy_set(name, tmp_path, [("train", "red", "blue"), ("val", "red"), (None, "red")])


def test_what_changed_since_a_step_a_version_and_today(toys):
    assert "No step has changed" in agv.what_changed(toys).text
    first = agv.commit(toys, "Start").number
    agv.remove_samples(toys.skip(2))
    agv.tag(toys.limit(1), ["night"])

    last = agv.what_changed(toys)
    assert last.text == "Since before “tag”: 1 sample changed (in tags)."
    assert last.view.values("id") == [toys.first().id]
    for since in (first, str(first), "today", "yesterday", "2020-01-01"):
        assert "1 sample removed; 1 sample changed" in agv.what_changed(toys, since).text
    with pytest.raises(agv.AgenticVisionError, match="Cannot tell what changed since 'lunch'"):
        agv.what_changed(toys, "lunch")


@pytest.mark.slow
def test_advice_has_its_figure_and_writes_nothing(toys):
    before = whole_state(toys)
    advice = {
        "split": "Yes: 1 of 3 images are in no split.",
        "restore": "3 of 3 images have a degradation",
        "remove_duplicates": "No: 0 of 3 images repeat another.",
        "remove_broken": "No: 0 of 3 images",
        "augment": "The rarest is blue with 1 label, and the commonest red with 3.",
        "train": "Not yet: 3 of 3 images are labelled",
        "auto_label": "No: 0 of 3 images have no labels.",
        "standardize_labels": "of 2 classes",
        None: "needs attention",
    }
    for action, words in advice.items():
        assert words in agv.advise(toys, action).text

    assert len(agv.advise(toys, "split").view) == 1
    assert "No label of blue would be left." in agv.advise(toys.limit(1), "remove_samples").text
    assert whole_state(toys) == before and not agv.versions(toys)


@pytest.mark.slow
def test_a_question_that_takes_a_look_at_the_pixels_keeps_nothing(dataset):
    before = whole_state(dataset)
    talk = agv.run("which images are hazy?", dataset)

    assert (
        "1" in talk.answer
        and "version" not in talk.answer
        and talk.view.first().filename == "hazy.jpg"
    )
    assert whole_state(dataset) == before and not agv.versions(dataset)


@pytest.mark.slow
def test_why_is_answered_from_the_plan_the_runs_and_the_traces(dataset):
    restoring = step("restore", kinds=["noise"])
    restoring.why = "One photo is grainy."
    talk = agv.run(agv.Plan(request="Fix it", steps=[restoring, step("remove_broken")]), dataset)

    answer = agv.explain(dataset, "restore")
    assert "asked: “Fix it”" in answer.text and "One photo is grainy." in answer.text
    assert "noisy.png: " in answer.text

    talk.say(agv.Plan(request="Describe it", steps=[step("commit", message="Done")]))
    talk.say(agv.Plan(steps=[step("explain", action="commit")]))
    assert "You asked: “Describe it”" in talk.answer
    assert "has not changed anything" in agv.explain(dataset, "split").text


@pytest.mark.slow
def test_questions_in_words_reach_their_answers_also_while_a_step_waits(toys):
    talk = agv.run("delete the blue boxes", toys, approve=True)
    assert "1 box removed (blue)" in talk.say("what changed?").answer
    assert "asked: “delete the blue boxes”" in talk.say("why did you do that?").answer
    assert "1 of 3 images are in no split" in talk.say("should I split?").answer

    talk.say("delete the red boxes").say("how many images are in the val split?")
    assert "1 image" in talk.answer and len(talk.view) == 1
    assert "Now: Delete 1 red box in 1 image" in talk.say("yes but only in the val split").answer
