"""The search is tested in a toy world, where an image's first pixels spell out its levels."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agenticvision.agent.agent import Agent, Policy
from agenticvision.agent.experience import Experience, Tally
from agenticvision.agent.exploration import explore
from agenticvision.vision.kinds import KINDS, Severity
from agenticvision.vision.perceiver.calibration import Calibration
from agenticvision.vision.perceiver.rating import rate
from agenticvision.vision.restorers.tool import Tool
from agenticvision.vision.restorers.toolbox import BUILT_IN_TOOLS
from support.photos import photo, psnr, spoilt


def image(**levels):
    return np.array([[[levels.get(kind, 0)] * 3 for kind in KINDS]], np.uint8)


def read(pixels):
    return dict(zip(KINDS, pixels[0, :, 0].astype(float), strict=True))


def tool(name, kind, leaves=0, blocked_by=None, **side_effects):
    def treat(pixels):
        levels = read(pixels)
        if blocked_by and levels[blocked_by]:
            return pixels
        return image(**levels | {kind: leaves} | side_effects)

    return Tool(name, kind, treat)


def restore(pixels, *tools, experience=None, kinds=KINDS, **policy):
    return Agent(read, tools, experience or Experience(), Policy(**policy)).restore(pixels, kinds)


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
    experience = Experience(tools={"b": Tally(tries=5, gain=20)})
    result = restore(image(noise=3), tool("a", "noise"), tool("b", "noise"), experience=experience)
    assert result.trace.steps == ("b",)


def test_a_dead_end_is_rolled_back_and_another_order_is_tried():
    def derain(pixels):  # Cannot see the streaks once the haze is gone.
        return image(**read(pixels) | {"rain": 0}) if read(pixels)["haze"] else pixels

    result = restore(image(haze=3, rain=3), tool("dehaze", "haze"), Tool("derain", "rain", derain))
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
    result = restore(image(noise=3), Tool("bad", "noise", lambda _: 1 / 0), tool("good", "noise"))
    assert verdicts(result) == [("bad", "crashed"), ("good", "accepted")]


def test_only_the_named_kinds_are_treated():
    result = restore(image(noise=3, haze=3), tool("a", "noise"), tool("b", "haze"), kinds=["haze"])
    assert result.trace.steps == ("b",)


def test_the_threshold_can_be_loosened():
    result = restore(image(noise=4), tool("a", "noise", 2), accept=Severity.MEDIUM)
    assert result.trace.outcome == "restored"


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


@given(st.permutations(["noise", "rain", "haze", "jpeg"]))
def test_the_schedule_does_not_depend_on_the_order_given(kinds):
    assert Experience.load().schedule(kinds) == Experience.load().schedule(sorted(kinds))


def test_the_shipped_experience_covers_every_tool_and_order():
    experience = Experience.load()
    assert set(experience.tools) == {tool.name for tool in BUILT_IN_TOOLS}
    assert len(experience.orders) == len(KINDS) * (len(KINDS) - 1)


def test_exploration_finds_out_which_tool_works():
    working = next(tool for tool in BUILT_IN_TOOLS if tool.name == "denoise_net")
    tools = [Tool("idle", "noise", lambda pixels: pixels), working]
    experience = explore(
        [photo("coffee")], tools, lambda pixels: rate(pixels, Calibration()), trials=2
    )
    assert experience.rank(tools)[0] is working
    assert experience.tools["idle"].failures > experience.tools["denoise_net"].failures


@pytest.mark.parametrize("faults", [{"rain": 3, "haze": 3}, {"low_light": 3, "noise": 3}])
def test_the_real_agent_restores_a_mixture(faults):
    agent = Agent(lambda pixels: rate(pixels, Calibration()), BUILT_IN_TOOLS, Experience.load())
    degraded, clean = spoilt("motorcycle", **faults), photo("motorcycle")
    assert psnr(agent.restore(degraded).pixels, clean) > psnr(degraded, clean) + 3
