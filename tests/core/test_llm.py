"""The client, against a stand-in for each kind of service."""

import uuid
from contextlib import ExitStack

import numpy as np
import pytest
from pydantic import BaseModel

from agenticvision.core.errors import SampleError, UnavailableError
from agenticvision.core.llm import LanguageModel, VisionModel
from agenticvision.vision.perceiver.vlm import ask_for_opinions
from support.chat_server import OUT_OF_QUOTA, SERVICES, completion, failure, scripted

# Read as a verdict, it would say that there is no haze.
LONG_THOUGHT = "At first I see no haze. " * 200


class Answer(BaseModel):
    word: str
    note: str | None = None


@pytest.fixture
def serve(monkeypatch):
    """Serves one reply again and again, and returns the list of the requests."""
    with ExitStack() as servers:

        def serve(reply, service="openai"):
            requests = []
            url = servers.enter_context(scripted(lambda *_: reply, service, requests))
            monkeypatch.setenv("AGV_LLM_URL", url)
            monkeypatch.setenv("AGV_LLM_MODEL", uuid.uuid4().hex)
            monkeypatch.setenv("AGV_VISION_MODEL", uuid.uuid4().hex)
            return requests

        yield serve


def rate_haze():
    return ask_for_opinions(VisionModel(), np.zeros((8, 8, 3), np.uint8), ["haze"])["haze"]


@pytest.mark.parametrize("service", SERVICES)
@pytest.mark.slow
def test_a_thinking_model_fills_in_a_form_and_gives_a_verdict(serve, service):
    serve(completion('{"word": "fog"}', LONG_THOUGHT), service)
    assert LanguageModel().ask("Which?", Answer).word == "fog"

    requests = serve(completion("Strong. It is foggy.", LONG_THOUGHT), service)
    assert rate_haze() == (3, "Strong. It is foggy.")

    requests.clear()
    rate_haze()
    assert len(requests) == 1


def test_a_plain_model_is_asked_once_with_a_low_limit_and_no_randomness(serve):
    requests = serve(completion("Slight. " + "And so on. " * 500), "ollama")
    assert rate_haze().severity == 1
    assert [(each["max_tokens"], each["temperature"]) for each in requests] == [(120, 0)]


@pytest.mark.parametrize(
    ("text", "word"),
    [('```json\n{"word": "fog"}\n```', "fog"), ('{"word": "a </think> b"}', "a </think> b")],
)
def test_only_the_wrapping_is_taken_off_a_form(serve, text, word):
    serve(completion(text))
    assert LanguageModel().ask("Which?", Answer).word == word


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (completion(None, refusal="I cannot help."), "refused to answer: I cannot help"),
        (completion("No.", finish_reason="content_filter"), "content filter"),
        (completion("There is no haze near the", finish_reason="length"), "cut off"),
        (failure(400, "Images are not supported"), "Images are not supported"),
    ],
)
def test_what_is_no_whole_answer_is_not_taken_for_one(serve, reply, reason):
    serve(reply)
    with pytest.raises(SampleError, match=reason):
        rate_haze()


@pytest.mark.parametrize("reply", [OUT_OF_QUOTA, failure(402, "Insufficient credits")])
def test_an_exhausted_quota_is_not_tried_again(serve, reply):
    requests = serve(reply)
    with pytest.raises(UnavailableError, match="is used up"):
        rate_haze()
    assert len(requests) == 1
