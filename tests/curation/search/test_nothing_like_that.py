"""The default model's scores tell what is there from what is merely the nearest."""

import numpy as np
import pytest

import agenticvision as agv
from agenticvision.engine.rendering import as_text
from agenticvision.vision.encoders import SIGLIP, load_encoder
from agenticvision.vision.relevance.scores import PROMPT_VECTORS, prompts

pytestmark = pytest.mark.slow

NOTHING = "There is nothing like “a person swimming” here."


def test_the_sdk_says_so_and_still_returns_the_nearest(dataset, caplog):
    found = agv.search(dataset, "a motorcycle")
    assert [hit.is_match for hit in agv.hits_of(found)] == [True, False, False]
    assert found.values("score") == [sample.score for sample in found]
    assert found.first().score > 0.5 > found.skip(1).values(["id", "score"])[1][0]
    assert not dataset.has_field("score")
    assert "nothing like" not in caplog.text

    nearest = agv.search(dataset, "a person swimming", k=2)
    assert len(nearest) == 2
    assert agv.hits_of(nearest).found_nothing
    assert NOTHING in caplog.text
    assert as_text(nearest).startswith(NOTHING)

    everywhere = agv.search_all("a person swimming", datasets=[dataset], only_matches=True)
    assert everywhere == []
    assert as_text(everywhere).startswith(NOTHING)


def test_a_later_step_gets_only_the_matches(dataset):
    talk = agv.run("find a person swimming and tag them as found", dataset, approve=True)
    assert "There is nothing like “person swimming”" in talk.answer
    assert dataset.count_sample_tags() == {}

    talk.say("find a motorcycle and tag them as found", approve=True)
    assert [sample.filename for sample in dataset.match_tags("found")] == ["clean.png"]


def test_the_bundled_vectors_are_those_of_the_prompts():
    vectors = np.load(PROMPT_VECTORS)
    assert len(vectors) == len(prompts())
    ends = load_encoder(SIGLIP.name).embed_texts([prompts()[0], prompts()[-1]])
    assert (ends * vectors[[0, -1]]).sum(axis=1) == pytest.approx(1, abs=0.02)
