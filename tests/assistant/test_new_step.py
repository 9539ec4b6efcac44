"""A new step is one file, one line in the registry, and its example phrases."""

import ast
from pathlib import Path
from typing import Annotated

import anyio
import fiftyone as fo
import pytest
from fiftyone.core.collections import SampleCollection
from mcp import Client
from pydantic import Field

import agenticvision as agv
from agenticvision.assistant import phrasebook
from agenticvision.assistant.actions import actions
from agenticvision.assistant.mcp.server import server_of
from agenticvision.assistant.mcp_tools import list_offers
from agenticvision.assistant.planning import goals
from agenticvision.assistant.planning.builtin import intents, lexicon
from agenticvision.assistant.planning.builtin.readers.registry import READERS
from agenticvision.curation import catalogue
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report
from agenticvision.engine.step import step
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import Role
from agenticvision.storage.views import sample_ids
from support.phrases import added_phrases
from support.toy_sets import toy_set

PHRASES = """
embargo:
  examples: >
    embargo these images; put the photos under embargo; place an embargo on the frames;
    mark the samples as embargoed; embargo the dataset; hold these back under an embargo;
    set an embargo for the pictures; embargo everything; the footage is under embargo, record that
"""


def embargo_effects(arguments):
    return Effect.CHANGES_DATA if arguments["days"] else Effect.NONE


@step("Embargo", effects=Effect.CHANGES_DATA, effects_for=embargo_effects)
def embargo(
    samples: SampleCollection,
    days: Annotated[int, Field(ge=0, le=365, description="How long; 0 only counts")] = 30,
) -> Report:
    """Notes for how long the samples must not be shared."""
    report = Report(dataset_of(samples))
    if days:
        edit = edit_of(samples)
        edit.declare({"embargo": fo.IntField()}, Role.RECORD)
        ids = sample_ids(samples)
        report.count(edit.update(ids, ["embargo"], lambda sample: sample.update(embargo=days)))
    return report


@pytest.fixture
def toys(name, tmp_path):
    return toy_set(name, tmp_path, [("train", "red"), ("test", "red"), ("test", "blue")])


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setattr(catalogue, "STEPS", (*catalogue.STEPS, embargo))


@pytest.fixture
def phrases(tmp_path):
    with added_phrases(PHRASES, tmp_path):
        yield


@pytest.mark.slow
def test_it_is_planned_previewed_approved_and_undone(toys, registered, phrases):
    talk = agv.run("embargo the test set with days=7", toys)

    assert str(talk.pending.step) == "embargo(days=7) on images in the test split"
    assert talk.pending.reason == Effect.CHANGES_DATA.reason_to_ask
    assert (talk.pending.preview.count, len(talk.pending.preview.pictures)) == (2, 2)
    assert not toys.has_field("embargo")

    talk.approve()
    assert toys.values("embargo") == [None, 7, 7]
    talk.say("undo that").approve()
    assert not toys.has_field("embargo")

    assert agv.run("embargo the images with days=0", toys).state == "done"
    assert "cannot take days=900" in agv.plan("embargo the images with days=900").question


@pytest.mark.slow
def test_it_is_offered_over_mcp(toys, registered):
    async def talk():
        async with Client(server_of(list_offers)) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            await client.call_tool("embargo", {"dataset": toys.name, "days": 3})
            return tools["embargo"]

    tool = anyio.run(talk)

    days = tool.input_schema["properties"]["days"]
    assert (days["type"], days["maximum"], days["default"]) == ("integer", 365, 30)
    assert tool.input_schema["required"] == ["dataset"]
    assert tool.annotations.destructive_hint and not tool.annotations.open_world_hint
    assert toys.values("embargo") == [3, 3, 3]


def test_the_assistants_data_names_only_what_exists():
    entries = phrasebook.entries()
    known = {*actions(), *goals.GOALS, *intents.NO_STEP}
    assert {*entries, *READERS, *goals.EXPANSIONS} <= known

    for name, entry in entries.items():
        assert {*entry.redirects.values(), *entry.akin_to, *entry.shares_settings_with} <= known
        assert not entry.preceded_by or entry.preceded_by.action in actions()
        assert set(entry.barred_by) <= lexicon.BARRING.keys()
        assert not entry.unread or lexicon.listed(entry.unread)
        for parameter in filter(None, [*entry.asks, *entry.assumes, entry.new_folder]):
            assert parameter in actions()[name].model.model_fields


def test_the_assistant_compares_no_step_names():
    also_parameters = {"models", "count", "split", "tag"}
    comparisons = []
    for path in Path(phrasebook.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if not isinstance(node, ast.Compare | ast.Set | ast.MatchValue):
                continue
            texts = {part.value for part in ast.walk(node) if isinstance(part, ast.Constant)}
            if texts & {*actions(), *goals.GOALS} - also_parameters:
                comparisons.append(f"{path.name}:{node.lineno}")
    assert not comparisons
