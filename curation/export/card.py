"""The data card: a page beside the exported files that says what they are and how they came to be.

An export may be sent to other people, so the card names no user and no folder.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path

from agenticvision import __version__
from agenticvision.curation.export.report import ExportReport
from agenticvision.curation.export.request import ExportRequest
from agenticvision.curation.export.tally import Tally
from agenticvision.engine.reports import counted
from agenticvision.storage.fields import Role, role_of
from agenticvision.storage.lineage import runs_behind
from agenticvision.storage.roles import fields_with_role
from agenticvision.storage.runs import Run
from agenticvision.storage.splits import UNSPLIT

CARD_NAME = "data_card.md"

_NOT_STATED = "not stated"
_NO_PROBLEM = "The export found none. The step `check` looks further."
_MINUTE = "%Y-%m-%d %H:%M"
# An underscore inside a word is no markup, and the card should read well as plain text too.
_MARKUP = re.compile(r"[\\`*~<>\[\]|&]|(?<![^\W_])_|_(?![^\W_])")

Lines = list[str]


@dataclass(frozen=True)
class DataCard:
    """What the card says.

    Attributes:
        dataset: The dataset's name.
        version: The version that holds the exported state.
        is_whole: False if a view of the dataset was exported.
        model_labelled: How many of the labels a model made.
        runs: The steps that led to the version.
        notes: What was left out or assumed.
        problems: What is known to be wrong.
    """

    dataset: str
    version: int
    is_whole: bool
    request: ExportRequest
    tally: Tally
    model_labelled: int
    runs: Sequence[Run]
    notes: Sequence[str]
    problems: Sequence[str]

    @classmethod
    def of(
        cls, report: ExportReport, request: ExportRequest, tally: Tally, is_whole: bool
    ) -> "DataCard":
        dataset = report.dataset
        on_frames = dataset.get_field(f"frames.{request.field}")
        are_predictions = request.field in fields_with_role(dataset, Role.PREDICTIONS) or (
            on_frames is not None and role_of(on_frames) is Role.PREDICTIONS
        )
        unreadable = [f"Left out {counted(len(report.skipped), 'image')} that could not be read."]
        return cls(
            dataset=dataset.name,
            version=report.version,
            is_whole=is_whole,
            request=request,
            tally=tally,
            model_labelled=tally.label_count if are_predictions else tally.tagged_as_model_labelled,
            runs=runs_behind(dataset, report.version),
            notes=report.notes + (unreadable if report.skipped else []),
            problems=[problem.text for problem in report.problems],
        )

    def write(self, folder: Path) -> None:
        sections = {
            "Counts": self._counts(),
            "Sources and licences": self._sources(),
            "Steps": self._steps(),
            "Left out or assumed": _bullets(self.notes) or ["Nothing."],
            "Problems": _bullets(self.problems) or [_NO_PROBLEM],
        }
        lines = [f"# Data card: {_as_text(self.dataset)}", "", *self._facts()]
        for title, body in sections.items():
            lines += ["", f"## {title}", "", *body]
        (folder / CARD_NAME).write_text("\n".join(lines) + "\n", encoding="utf-8")

    def _facts(self) -> Lines:
        tally = self.tally
        part = "the whole dataset" if self.is_whole else "a view of the dataset"
        restored = tally.restored if self.request.media == "restored" else 0
        facts = {
            "Version": f"{self.version}, {part}",
            "Exported": f"{datetime.now(UTC):{_MINUTE}} UTC, by AgenticVision {__version__}",
            "Format": self.request.format,
            "Label field": self.request.field,
            "Model-labelled": _share(self.model_labelled, tally.label_count, "label"),
            "Augmented copies": _share(tally.augmented, tally.samples.total(), "sample"),
            "Restored pixels": _share(restored, tally.samples.total(), "sample"),
        }
        if tally.segmented:
            facts["Outlined by a model"] = _share(tally.segmented, tally.label_count, "label")
        return [f"- {name}: {_as_text(value)}" for name, value in facts.items()]

    def _counts(self) -> Lines:
        tally = self.tally
        splits = list(tally.by_split)
        titles = ["no split" if split == UNSPLIT else split for split in splits]

        samples = ["samples", *(tally.samples[split] for split in splits), tally.samples.total()]
        lines = _table(["", *titles, "total"], [samples])
        if not tally.labels:
            return lines

        commonest_first = sorted(tally.labels.items(), key=lambda item: (-item[1].total(), item[0]))
        rows = [
            [name, *(by_split[split] for split in splits), by_split.total()]
            for name, by_split in commonest_first
        ]
        lines += ["", *_table(["Class", *titles, "total"], rows)]
        lines += ["", f"Samples without objects: {tally.background:,}."]
        if unused := [name for name in tally.classes if name not in tally.labels]:
            lines += ["", f"Classes that are listed, and unused: {_as_text(', '.join(unused))}."]
        return lines

    def _sources(self) -> Lines:
        rows = [
            [*(value or _NOT_STATED for value in source), count]
            for source, count in self.tally.sources.most_common()
        ]
        return _table(["Batch", "Origin", "Licence", "Samples"], rows)

    def _steps(self) -> Lines:
        if not self.runs:
            return ["None is on record."]

        rows = []
        for (step, status), alike in groupby(self.runs, lambda run: (run.step, run.status)):
            runs = list(alike)
            title = step if len(runs) == 1 else f"{step}, {len(runs)} times"
            processed = sum(run.processed for run in runs)
            rows.append([f"{runs[0].started_at:{_MINUTE}}", title, processed, status])
        return _table(["Started (UTC)", "Step", "Samples", "Status"], rows)


def _share(part: int, total: int, noun: str) -> str:
    return f"{part:,} of {counted(total, noun)} ({part / total:.1%})" if total else "none"


def _bullets(sentences: Iterable[str]) -> Lines:
    return [f"- {_as_text(sentence)}" for sentence in sentences]


def _table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> Lines:
    return [_row(titles), "|" + "---|" * len(titles), *map(_row, rows)]


def _row(cells: Sequence[object]) -> str:
    texts = (f"{cell:,}" if isinstance(cell, int) else _as_text(str(cell)) for cell in cells)
    return f"| {' | '.join(texts)} |"


def _as_text(text: str) -> str:
    """A user's name for a class or a batch must not become markup, nor end its line."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
