"""The agent's work on one sample, and the scoring of what it wrote."""

import os
from collections.abc import Sequence
from dataclasses import asdict

import fiftyone as fo

from agenticvision.agent.agent import Agent
from agenticvision.agent.trace import Trace
from agenticvision.core.errors import SampleError
from agenticvision.core.files import store_by_content
from agenticvision.curation.quality.measurements import measure_fields, measure_values
from agenticvision.curation.quality.rating import Rating
from agenticvision.curation.quality.score_quality import MetricTask, ScoreTask
from agenticvision.curation.quality.tag_degradations import severity_fields
from agenticvision.curation.restoration.traces import trace_document, trace_field
from agenticvision.engine.task import Item, Task
from agenticvision.storage.database import Document
from agenticvision.storage.fields import RESTORED_FIELD, SCORE_FIELD, TRACE_FIELD
from agenticvision.storage.projects import Project
from agenticvision.vision import iqa
from agenticvision.vision.images import decode, load_image
from agenticvision.vision.kinds import KINDS, PRESENT, Kind, Levels, Severity
from agenticvision.vision.perceiver.rating import perceiver_identity
from agenticvision.vision.pixels import Pixels, long_side
from agenticvision.vision.quality import overall_score
from agenticvision.vision.restored_encoding import USUAL_GROWTH, encode_restored
from agenticvision.vision.restorers.toolbox import built_in_tools

_THOROUGH_ONE_IN = 10  # So that a move which was given up can prove itself again.


class Restore(Task):
    key = "restoration"

    def __init__(
        self,
        agent: Agent,
        rating: Rating,
        project: Project,
        kinds: Sequence[Kind] = KINDS,
        max_bytes: int | None = None,
    ) -> None:
        self.agent, self.rating, self.max_bytes = agent, rating, max_bytes
        self.kinds = [kind for kind in KINDS if kind in kinds]
        self.folder = project.restored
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
            **severity_fields(KINDS, prefix="restored_"),
            **_for_restored(ScoreTask(rating).fields | measure_fields()),
        }

    def load(self) -> None:
        for tool in self.agent.tools:
            if tool.kind in self.kinds:
                tool.load()

    def group(self, item: Item) -> list[Kind]:
        """The image's agenda."""
        if item["is_blank"]:
            return []
        return [kind for kind in self.kinds if (item[f"severity_{kind}"] or 0) >= PRESENT]

    def inputs(self, item: Item) -> object:
        """So that a new threshold or tool redoes only the images that it concerns."""
        agenda = self.group(item)
        return agenda, [(t.name, t.version) for t in self.agent.tools if t.kind in agenda]

    def wants_pixels(self, item: Item) -> bool:
        return bool(self.group(item))

    def is_current(self, item: Item) -> bool:
        restored, trace = item[RESTORED_FIELD], item[TRACE_FIELD] or {}
        if trace.get("review") == "rejected" and trace["reviewed_file"] == item.file.hash:
            return True
        return super().is_current(item) and (restored is None or os.path.exists(restored))

    def disk_needed(self, item: Item) -> int:
        known_clean = item["is_blank"] is not None and not self.group(item)
        if known_clean or not os.path.exists(item.path):
            return 0
        usual = USUAL_GROWTH * os.path.getsize(item.path)
        return min(usual, self.max_bytes or usual)

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [dict.fromkeys(self.fields) | self._restore(item) for item in items]

    def _restore(self, item: Item) -> Document:
        if not self.group(item):
            return {TRACE_FIELD: trace_document(Trace({}, story=["Found nothing to treat."]))}
        thorough = int(item.file.hash, 16) % _THOROUGH_ONE_IN == 0
        levels = self.rating.levels(item)
        result = self.agent.restore(item.pixels, self.kinds, levels, thorough)
        saved = self._save(item, result.pixels, levels, result.trace) if result.trace.steps else {}
        return saved | {TRACE_FIELD: trace_document(result.trace)}

    def _save(self, item: Item, pixels: Pixels, before: Levels, trace: Trace) -> Document:
        """What is rated is the file, since compression may have cost some of the gain."""
        assert item.image is not None
        if (encoded := encode_restored(pixels, item.image, self.max_bytes)) is None:
            trace.discard_result(f"it does not fit in {self.max_bytes} bytes")
            return {}
        data, suffix = encoded
        written = pixels if suffix == ".png" else decode(data).pixels
        if written.shape != pixels.shape:
            trace.story.append(f"Shrunk to a long side of {long_side(written)} px to fit.")
        enlarged = max(round(long_side(written) / long_side(item.pixels)), 1)
        levels = self.agent.rate(written, enlarged)
        if self.max_bytes and sum(levels.values()) >= sum(before.values()):
            trace.discard_result(f"in {self.max_bytes} bytes it is no better than the original")
            return {}
        figures = measure_values(written)
        figures[SCORE_FIELD] = overall_score(levels, figures["quality_highlights"], blank=False)
        figures |= {f"severity_{kind}": int(Severity.of(level)) for kind, level in levels.items()}
        path = store_by_content(self.folder, data, suffix)
        return {f"restored_{name}": v for name, v in figures.items()} | {RESTORED_FIELD: str(path)}


class RestoredMetric(MetricTask):
    """A task of its own, so that adding a metric restores nothing again."""

    needs_pixels = False

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.key, self.fields = f"restored_{self.key}", _for_restored(self.fields)

    def inputs(self, item: Item) -> object:
        return item[RESTORED_FIELD]

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [{self.key: self._score(item[RESTORED_FIELD])} for item in items]

    def _score(self, path: str | None) -> float | None:
        try:
            return iqa.score(self.name, load_image(path).pixels) if path else None
        except SampleError:  # The image was restored all the same.
            return None


def _for_restored(fields: dict[str, fo.Field]) -> dict[str, fo.Field]:
    return {f"restored_{n}": fo.FloatField(description=f.description) for n, f in fields.items()}
