import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agenticvision.agent.experience import Experience, Tally, lessons
from agenticvision.agent.exploration import Explorer
from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.restoration.experience_store import Memory
from agenticvision.storage.projects import Project
from agenticvision.vision.kinds import KINDS
from agenticvision.vision.perceiver.rating import rate
from agenticvision.vision.restorers.tool import RestorationTool
from agenticvision.vision.restorers.toolbox import built_in_tools
from support.photos import photo
from support.toy_world import image, restore, tool


@pytest.fixture
def memory(tmp_path):
    return Memory(Project(tmp_path))


def practise(memory, pixels, tools, images=5, **options):
    """Returns the trace of one more such image."""
    trace = restore(pixels, *tools, experience=memory.recall()).trace
    memory.learn((str(n), lessons(trace.attempts, trace.steps)) for n in range(images))
    return restore(pixels, *tools, experience=memory.recall(), **options).trace


@given(st.permutations(["noise", "rain", "haze", "jpeg"]))
def test_the_schedule_does_not_depend_on_the_order_given(kinds):
    assert Experience.load().schedule(kinds) == Experience.load().schedule(sorted(kinds))


def test_the_shipped_experience_covers_every_tool_and_order():
    experience = Experience.load()
    assert set(experience.tools) == {tool.name for tool in built_in_tools()}
    assert len(experience.orders) == len(KINDS) * (len(KINDS) - 1)


def test_exploration_finds_out_which_tool_works():
    working = next(tool for tool in built_in_tools() if tool.name == "denoise_net")
    tools = [
        RestorationTool("idle", "noise", lambda pixels: pixels),
        RestorationTool("bad", "noise", len),
        working,
    ]
    experience = Explorer([photo("coffee")], tools, rate, trials=2, pairs=[]).explore()
    assert experience.rank(tools)[0] is working
    assert experience.tools["bad"].failures == 2 > experience.tools["denoise_net"].failures


def test_a_tool_that_was_never_explored_is_tried_first():
    experience = Experience(tools={"old": Tally(tries=5, gain=50)})
    assert experience.rank([tool("old", "noise"), tool("new", "noise")])[0].name == "new"


def test_use_teaches_which_tool_works_on_this_footage(memory):
    tools = [tool("denoise_net", "noise", 3), tool("non_local_means", "noise")]
    trace = practise(memory, image(noise=3), tools)
    assert [attempt.tool for attempt in trace.attempts] == ["non_local_means"]


def test_use_teaches_the_order(memory):
    first, second = Experience.load().schedule(["haze", "rain"])
    tools = [tool("a", first, blocked_by=second), tool("b", second)]
    trace = practise(memory, image(haze=3, rain=3), tools)
    assert [attempt.tool for attempt in trace.attempts] == ["b", "a"]


@pytest.mark.parametrize(("thorough", "calls"), [(False, 1), (True, 2)])
def test_a_second_try_that_never_pays_is_given_up(memory, thorough, calls):
    tools = [tool("a", "noise", 1), tool("b", "noise", 2)]
    assert len(practise(memory, image(noise=3), tools, thorough=thorough).attempts) == calls


def test_the_best_move_is_never_given_up(memory):
    assert len(practise(memory, image(rain=3), [tool("a", "rain", 3)]).attempts) == 1


def test_an_image_counts_once(memory):
    for _ in range(3):
        practise(memory, image(noise=3), [tool("a", "noise")], images=2)
    assert list(memory.recall().moves.values()) == [(2, 2)]


def test_what_a_later_release_learned_is_refused(memory, tmp_path):
    memory.recall()
    sqlite3.connect(Project(tmp_path).used).execute("PRAGMA user_version = 99")
    with pytest.raises(AgenticVisionError, match="upgrade AgenticVision"):
        memory.recall()
