"""The agent's work on one sample, and the scoring of what it wrote."""

import os
from collections.abc import Collection, Sequence
from dataclasses import asdict
from pathlib import Path

import fiftyone as fo

from agenticvision.agent.agent import Agent
from agenticvision.agent.scheduling import LanguageModelScheduler
from agenticvision.agent.trace import Trace
from agenticvision.core.errors import SampleError
from agenticvision.core.files import store_by_content
from agenticvision.curation.quality.measurements import (
    HIGHLIGHTS_FIELD,
    measure_fields,
    measure_values,
)
from agenticvision.curation.quality.rating import Rating
from agenticvision.curation.quality.score_quality import MetricTask, ScoreTask
from agenticvision.curation.quality.tag_degradations import severity_fields
from agenticvision.curation.restoration.traces import StoredTrace, trace_document, trace_field
from agenticvision.engine.task import Item, Task
from agenticvision.storage.database import Document
from agenticvision.storage.fields import (
    BLANK_FIELD,
    RESTORED_FIELD,
    SCORE_FIELD,
    TRACE_FIELD,
    restored_field,
    severity_field,
)
from agenticvision.storage.projects import Project
from agenticvision.storage.sample_state import fingerprint
from agenticvision.vision import iqa
from agenticvision.vision.images import decode, load_image
from agenticvision.vision.kinds import KINDS, PRESENT, Kind, Levels, Severity
from agenticvision.vision.perceiver.rating import perceiver_identity
from agenticvision.vision.pixels import Pixels, long_side
from agenticvision.vision.quality import overall_score
from agenticvision.vision.restored_encoding import USUAL_GROWTH, encode_restored
from agenticvision.vision.restorers.toolbox import built_in_tools

_THOROUGH_ONE_IN = 10  # So that a move which was given up can prove itself again.


class RestoreTask(Task):
    """Treats `kinds`, and adds to what earlier runs have treated.

    An image that shows none of `kinds` keeps its result. One that does is restored from its
    original, for the earlier kinds and these together, so that the agent chooses their order.
    """

    key = "restoration"

    def __init__(
        self,
        agent: Agent,
        rating: Rating,
        project: Project,
        kinds: Sequence[Kind] = KINDS,
        max_bytes: int | None = None,
    ) -> None:
        self.agent = agent
        self.rating = rating
        self.folder = project.restored
        self.kinds = _in_order(kinds)
        self.max_bytes = max_bytes
        self.calls_endpoint = isinstance(agent.scheduler, LanguageModelScheduler)

        # Experience is left out: it changes with every run, and would have all redone each time.
        self.recipe = {
            "kinds": self.kinds,
            "max_bytes": max_bytes,
            "policy": asdict(agent.policy),
            "perceiver": perceiver_identity(),
            "networks": sorted({tool.version for tool in built_in_tools()} - {""}),
        }
        self.remarks = {"tools": {tool.name: tool.version for tool in agent.tools}}
        self.fields = {
            RESTORED_FIELD: fo.StringField(description="The restored image; none if left alone"),
            TRACE_FIELD: trace_field(),
            **_for_restored(severity_fields(KINDS) | ScoreTask(rating).fields | measure_fields()),
        }

    def load(self) -> None:
        for tool in self.agent.tools:
            if tool.kind in self.kinds:
                tool.load()

    def group(self, item: Item) -> list[Kind]:
        """Returns the image's agenda."""
        return _in_order(_shown_kinds(item).intersection(self._kinds_to_treat(item)))

    def wants_pixels(self, item: Item) -> bool:
        return bool(self.group(item))

    def disk_needed(self, item: Item) -> int:
        is_rated = item[BLANK_FIELD] is not None
        if (is_rated and not self.group(item)) or not os.path.exists(item.path):
            return 0
        usual_bytes = USUAL_GROWTH * os.path.getsize(item.path)
        return min(usual_bytes, self.max_bytes or usual_bytes)

    def recipe_fingerprint(self, item: Item) -> str:
        return fingerprint(self.recipe | {"kinds": self._recorded_kinds(item)})

    def inputs(self, item: Item) -> object:
        """With these, a new threshold or tool redoes only the images that it concerns."""
        agenda = _in_order(_shown_kinds(item).intersection(self._recorded_kinds(item)))
        tools = [(tool.name, tool.version) for tool in self.agent.tools if tool.kind in agenda]
        return agenda, tools

    def is_current(self, item: Item) -> bool:
        if not item[TRACE_FIELD]:
            return False
        trace = _trace_of(item)
        verdict = trace.verdict_on(item.file.hash)
        restored_path = item[RESTORED_FIELD]
        shown = _shown_kinds(item)

        if verdict == "rejected":
            return True
        if restored_path and not os.path.exists(restored_path):
            return False

        still_to_treat = (shown | trace.untreated_kinds) - trace.covered_kinds
        if still_to_treat.intersection(self.kinds):
            return False
        if not trace.tried_kinds:
            # It takes no pixels to write such a trace again, so it always names every fault.
            return trace.untreated_kinds == shown and super().is_current(item)

        is_concerned = bool((shown | trace.tried_kinds).intersection(self.kinds))
        if not is_concerned and trace.is_of(item.file.hash):
            return True
        if verdict == "accepted" and restored_path:
            return self._fits(restored_path)
        return super().is_current(item)

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [dict.fromkeys(self.fields) | self._restore(item) for item in items]

    def _kinds_to_treat(self, item: Item) -> list[Kind]:
        trace = _trace_of(item)
        earlier_kinds = trace.covered_kinds if trace.tried_kinds else set()
        return _in_order(earlier_kinds.union(self.kinds))

    def _recorded_kinds(self, item: Item) -> list[Kind]:
        """Returns the kinds under which the stored result was made."""
        return _trace_of(item).allowed_kinds or self.kinds

    def _restore(self, item: Item) -> Document:
        kinds = self._kinds_to_treat(item)
        if self.group(item):
            trace, values = self._run_agent(item, kinds)
        else:
            sentence = "The frame is blank." if item[BLANK_FIELD] else "Found nothing to treat."
            trace, values = Trace({}, story=[sentence]), {}

        if not values and self._only_adds_kinds(item, kinds):
            earlier_values = {name: item[name] for name in self.fields}
            return earlier_values | {TRACE_FIELD: _trace_of(item).after_failed_try(trace, kinds)}

        still_shown = _kinds_in_result(values) if values else _shown_kinds(item)
        untreated = _in_order(still_shown.difference(kinds))
        document = trace_document(trace, item.file.hash, kinds, untreated)
        if values:
            # So another result always changes the trace, and cannot slip in under a new verdict.
            document["result_hash"] = Path(values[RESTORED_FIELD]).stem
        if item[BLANK_FIELD]:
            document["outcome"] = "left alone"

        is_same_result = bool(values) and values[RESTORED_FIELD] == item[RESTORED_FIELD]
        document |= _trace_of(item).reviews_to_keep(is_same_result)
        return values | {TRACE_FIELD: document}

    def _only_adds_kinds(self, item: Item, kinds: Sequence[Kind]) -> bool:
        """Whether the image has a result that is still good, and was due only for further kinds."""
        trace = _trace_of(item)
        path = item[RESTORED_FIELD]
        is_sound = bool(path) and os.path.exists(path) and self._fits(path)
        is_still_needed = trace.agenda <= _shown_kinds(item)
        adds_kinds = not trace.covered_kinds.issuperset(kinds)
        return is_sound and is_still_needed and adds_kinds and trace.is_of(item.file.hash)

    def _fits(self, path: str) -> bool:
        return self.max_bytes is None or os.path.getsize(path) <= self.max_bytes

    def _run_agent(self, item: Item, kinds: Sequence[Kind]) -> tuple[Trace, Document]:
        """Returns the trace, and the values of the restored file if one was kept."""
        is_thorough = int(item.file.hash, 16) % _THOROUGH_ONE_IN == 0
        levels = self.rating.levels(item)
        restoration = self.agent.restore(item.pixels, kinds, levels, is_thorough)

        trace = restoration.trace
        if not trace.steps:
            return trace, {}
        return trace, self._save(item, restoration.pixels, levels, trace)

    def _save(self, item: Item, pixels: Pixels, levels_before: Levels, trace: Trace) -> Document:
        """Stores the result and returns its values. If it is no good, the trace says so instead."""
        assert item.image is not None
        encoded = encode_restored(pixels, item.image, self.max_bytes)
        if encoded is None:
            trace.discard_result(f"it does not fit in {self.max_bytes} bytes")
            return {}

        # What is rated is the file, since compression may have cost some of the gain.
        data, suffix = encoded
        written = pixels if suffix == ".png" else decode(data).pixels
        if written.shape != pixels.shape:
            trace.story.append(f"Shrunk to a long side of {long_side(written)} px to fit.")
        enlargement = max(round(long_side(written) / long_side(item.pixels)), 1)
        levels = self.agent.rate(written, enlargement)
        if self.max_bytes and sum(levels.values()) >= sum(levels_before.values()):
            trace.discard_result(f"in {self.max_bytes} bytes it is no better than the original")
            return {}

        path = store_by_content(self.folder, data, suffix)
        return {RESTORED_FIELD: str(path), **_ratings_of_result(written, levels)}


class RestoredMetricTask(MetricTask):
    """Scores the restored file. It is a task of its own, so that a new metric restores nothing."""

    needs_pixels = False

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.key = restored_field(self.key)
        self.fields = _for_restored(self.fields)

    def inputs(self, item: Item) -> object:
        return item[RESTORED_FIELD]

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [{self.key: self._score(item[RESTORED_FIELD])} for item in items]

    def _score(self, path: str | None) -> float | None:
        if path is None:
            return None
        try:
            return iqa.score(self.name, load_image(path).pixels)
        except SampleError:  # The image was restored all the same.
            return None


def _trace_of(item: Item) -> StoredTrace:
    return StoredTrace(item[TRACE_FIELD] or {})


def _in_order(kinds: Collection[Kind]) -> list[Kind]:
    return [kind for kind in KINDS if kind in kinds]


def _shown_kinds(item: Item) -> set[Kind]:
    """Returns the degradations of the original file. A blank frame has nothing to restore."""
    if item[BLANK_FIELD]:
        return set()
    return {kind for kind in KINDS if (item[severity_field(kind)] or 0) >= PRESENT}


def _kinds_in_result(values: Document) -> set[Kind]:
    return {kind for kind in KINDS if values[restored_field(severity_field(kind))] >= PRESENT}


def _ratings_of_result(pixels: Pixels, levels: Levels) -> Document:
    ratings = measure_values(pixels)
    ratings[SCORE_FIELD] = overall_score(levels, ratings[HIGHLIGHTS_FIELD], blank=False)
    for kind, level in levels.items():
        ratings[severity_field(kind)] = int(Severity.of(level))
    return {restored_field(name): value for name, value in ratings.items()}


def _for_restored(fields: dict[str, fo.Field]) -> dict[str, fo.Field]:
    """Returns a field of the same type and description for the restored file, for each of these."""
    return {
        restored_field(name): type(field)(description=field.description)
        for name, field in fields.items()
    }
