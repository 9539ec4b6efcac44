import json
import re
from contextlib import ExitStack

import pytest

from agenticvision.agent.experience import Experience
from agenticvision.agent.scheduling import LanguageModelScheduler
from agenticvision.core.llm import LanguageModel
from support.chat_server import completion, failure, scripted
from support.toy_world import image, restore, tool

USUAL = Experience.load().schedule(["haze", "rain"])


@pytest.fixture
def scheduled_by(monkeypatch):
    """Makes a scheduler from a function that answers questions. Yields the questions too."""
    with ExitStack() as stack:

        def make(answer):
            asked = []
            url = stack.enter_context(scripted(lambda text, _: asked.append(text) or answer(text)))
            monkeypatch.setenv("AGV_LLM_URL", url)
            monkeypatch.setenv("AGV_LLM_MODEL", "planner")
            return LanguageModelScheduler(LanguageModel(), Experience.load()), asked

        yield make


def order(kinds):
    return completion(json.dumps({"reason": "It went best.", "order": list(kinds)}))


def listed(question):
    return re.search(r"degradations: (.*)\.", question)[1].split(", ")


def run(scheduler, *tools, **levels):
    tools = tools or [tool(kind, kind) for kind in levels]
    return restore(image(**levels), *tools, experience=Experience.load(), scheduler=scheduler).trace


@pytest.mark.slow
def test_the_model_plans_from_experience_once_for_all_such_images(scheduled_by):
    scheduler, asked = scheduled_by(lambda _: order(USUAL[::-1]))
    traces = [run(scheduler, haze=3, rain=level) for level in (2, 3, 4)]
    assert {trace.steps for trace in traces} == {tuple(USUAL[::-1])}
    assert "(by planner: It went best)" in str(traces[0])
    assert [listed(question) for question in asked] == [["haze", "rain"], ["rain", "haze"]]
    assert f"haze before rain gave {Experience.load().of_order('haze', 'rain')}" in asked[0]


def test_the_model_is_told_what_failed(scheduled_by):
    def answer(question):
        kinds = sorted(listed(question))
        return order(kinds[::-1] if "Starting with haze has failed" in question else kinds)

    scheduler, _ = scheduled_by(answer)
    tools = [tool("haze", "haze", blocked_by="rain"), tool("noise", "noise"), tool("rain", "rain")]
    assert run(scheduler, *tools, haze=3, noise=3, rain=3).steps == ("rain", "haze", "noise")


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (lambda question: order(listed(question)), "changed its mind"),
        (lambda _: order(["haze", "haze"]), "cannot be used"),
        (lambda _: order(["haze", "rm -rf"]), "not in the form"),
        (lambda _: completion("Haze first, I think."), "not in the form"),
        (lambda _: failure(429, "Slow down"), "rate-limited"),
    ],
)
def test_experience_decides_when_the_answer_is_no_good(scheduled_by, answer, why):
    trace = run(scheduled_by(answer)[0], haze=3, rain=3)
    assert trace.steps == tuple(USUAL)
    assert re.search(f"by experience alone: .*{why}", str(trace))
