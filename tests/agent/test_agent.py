"""The search, in a toy world and then for real."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agenticvision.agent.agent import Agent, Policy
from agenticvision.agent.experience import Experience, Tally
from agenticvision.vision.kinds import KINDS, Severity
from agenticvision.vision.perceiver.rating import rate
from agenticvision.vision.restorers.tool import RestorationTool
from agenticvision.vision.restorers.toolbox import built_in_tools
from support.photos import photo, psnr, spoilt
from support.toy_world import image, read, restore, tool


def verdicts(result):
    return [(attempt.tool, attempt.verdict) for attempt in result.trace.attempts]


def test_a_clean_image_costs_no_tool_call():
    result = restore(image(noise=1), tool("a", "noise"))
    assert (result.trace.outcome, result.trace.attempts) == ("clean", [])


def test_very_low_is_accepted_at_once():
    result = restore(image(noise=3), tool("a", "noise"), tool("b", "noise"))
    assert verdicts(result) == [("a", "accepted")]


def test_the_best_of_the_low_results_is_taken():
    tools = [
        tool("blurs", "noise", 1, defocus_blur=1),
        tool("weak", "noise", 2),
        tool("good", "noise", 1),
    ]
    result = restore(image(noise=3), *tools)
    assert verdicts(result) == [("blurs", "outdone"), ("weak", "failed"), ("good", "accepted")]


def test_the_most_promising_tool_goes_first():
    experience = Experience(tools={"a": Tally(tries=5, gain=10), "b": Tally(tries=5, gain=20)})
    result = restore(image(noise=3), tool("a", "noise"), tool("b", "noise"), experience=experience)
    assert result.trace.steps == ("b",)


def test_a_dead_end_is_rolled_back_and_another_order_is_tried():
    def derain(pixels):  # Cannot see the streaks once the haze is gone.
        return image(**read(pixels) | {"rain": 0}) if read(pixels)["haze"] else pixels

    result = restore(
        image(haze=3, rain=3), tool("dehaze", "haze"), RestorationTool("derain", "rain", derain)
    )
    assert result.trace.steps == ("derain", "dehaze")
    assert (result.trace.rollbacks, result.trace.outcome) == (1, "restored")
    assert "Rolled back to the original." in result.trace.story


def test_when_every_order_fails_the_best_image_is_kept_and_it_says_so():
    result = restore(image(haze=3, noise=4), tool("dehaze", "haze"), tool("denoise", "noise", 2))
    assert result.levels["haze"] == 0
    assert result.levels["noise"] == 2
    assert (result.trace.outcome, result.trace.unresolved) == ("partly restored", ("noise",))
    assert "No order resolved noise" in str(result.trace)


def test_a_useless_tool_leaves_the_image_alone():
    assert restore(image(noise=3), tool("a", "noise", 3)).trace.outcome == "left alone"


def test_a_crash_costs_only_that_attempt():
    result = restore(
        image(noise=3), RestorationTool("bad", "noise", lambda _: 1 / 0), tool("good", "noise")
    )
    assert verdicts(result) == [("bad", "crashed"), ("good", "accepted")]


def test_only_the_named_kinds_are_treated():
    result = restore(image(noise=3, haze=3), tool("a", "noise"), tool("b", "haze"), kinds=["haze"])
    assert result.trace.steps == ("b",)


def test_the_threshold_can_be_loosened():
    result = restore(image(noise=4), tool("a", "noise", 2), accept=Severity.MEDIUM)
    assert result.trace.outcome == "restored"


@pytest.mark.slow
@given(st.data())
def test_the_search_ends_soon_and_accounts_for_every_subtask(data):
    kinds = data.draw(st.lists(st.sampled_from(KINDS), min_size=1, unique=True))
    blockers = st.none() | st.sampled_from(kinds)
    tools = [tool(k, k, data.draw(st.integers(0, 3)), data.draw(blockers)) for k in kinds]
    result = restore(image(**dict.fromkeys(kinds, 3)), *tools)
    assert {kind for kind in kinds if result.levels[kind] > 1} == set(result.trace.unresolved)
    assert len(result.trace.attempts) <= Policy().max_tool_calls + 2 * len(kinds)
    tried = [(attempt.after, attempt.tool) for attempt in result.trace.attempts]
    assert len(set(tried)) == len(tried)


def test_a_harmful_result_is_rejected_however_the_perceiver_likes_it():
    def find_harm(tool, before, after):
        return "it shifts the picture" if tool.name == "a" else None

    result = restore(image(noise=3), tool("a", "noise"), tool("b", "noise", 1), find_harm=find_harm)
    assert verdicts(result) == [("a", "harmful"), ("b", "accepted")]
    assert "a was rejected: it shifts the picture." in result.trace.story


def test_a_result_with_more_faults_than_the_input_is_thrown_away():
    pixels = image(noise=2)
    result = restore(pixels, tool("a", "noise", haze=3))
    assert result.pixels is pixels
    assert (result.trace.outcome, result.trace.unresolved) == ("left alone", ("noise",))


def test_a_tool_that_only_pleases_the_perceiver_loses_to_one_that_explored_well():
    experience = Experience(tools={"net": Tally(tries=1, gain=6), "smear": Tally(tries=1, gain=1)})
    tools = [tool("net", "noise", 1), tool("smear", "noise", 0)]
    assert restore(image(noise=3), *tools, experience=experience).trace.steps == ("net",)


def test_noise_that_brightening_lays_bare_is_treated_too():
    tools = [tool("brighten", "low_light", noise=3), tool("denoise", "noise")]
    assert restore(image(low_light=4), *tools).trace.steps == ("brighten", "denoise")
    assert restore(image(low_light=4), *tools, kinds=["low_light"]).trace.steps == ("brighten",)


def test_a_subtask_that_went_with_another_costs_no_call():
    result = restore(image(jpeg=3, noise=3), tool("a", "jpeg", noise=0), tool("b", "noise"))
    assert verdicts(result) == [("a", "accepted")]


@pytest.mark.slow
@pytest.mark.parametrize("faults", [{"rain": 3, "haze": 3}, {"low_light": 3, "noise": 3}])
def test_the_real_agent_restores_a_mixture(faults):
    agent = Agent(rate, built_in_tools(), Experience.load())
    degraded, clean = spoilt("motorcycle", **faults), photo("motorcycle")
    assert psnr(agent.restore(degraded).pixels, clean) > psnr(degraded, clean) + 3
