"""Ingests Datumaro's test sets with no `format`, and compares each with what Datumaro reads.

    python -m benchmarks.datumaro_sets CHECKOUT PYTHON

CHECKOUT is a clone of open-edge-platform/datumaro. PYTHON is that of another environment, with
datumaro, scipy and protobuf installed.
"""

import argparse
import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import fiftyone as fo
import numpy as np
import yaml

import agenticvision as agv
from agenticvision.curation.ingest.readers.layout_names import split_named
from agenticvision.storage.labels import LabelFields
from agenticvision.storage.sample_state import SampleState
from benchmarks.common import scratch_dataset, show

FIELDS = LabelFields("ground_truth")
SLACK = 0.01
"""The share of the image by which an edge may differ. These images have about ten pixels a side."""

_KINDS = {"rotated_bbox": "polygon", "polyline": "polygon"}
_NO_NAMES = ("", "object", "face")  # Ours for what the format gives no class.
_NO_LABELS = ("background", "void", "unlabeled")
_SPLITS = {"train", "val", "test"}


class Label(NamedTuple):
    """A class, a box, an outline, points or a mask, with its edges in shares of the image."""

    kind: str
    name: str
    edges: tuple[float, ...] = ()

    @classmethod
    def of(cls, kind: str, name: str | None, edges: Sequence[float] = ()) -> "Label":
        # Datumaro makes a class a/b of a folder in a class's folder. Torchvision and we give it a.
        outermost = (name or "").partition("/")[0]
        letters = re.sub(r"[\W_]", "", outermost).casefold()
        inside = tuple(round(min(max(float(edge), 0), 1), 3) for edge in edges)
        return cls(_KINDS.get(kind, kind), "" if letters in _NO_NAMES else letters, inside)

    def fits(self, other: "Label") -> bool:
        is_alike = (self.kind, self.name) == (other.kind, other.name)
        return is_alike and np.allclose(self.edges, other.edges, rtol=0, atol=SLACK)


@dataclass
class Findings:
    """How a set differs from Datumaro's reading.

    Attributes:
        wrong: What was stored and is not so.
        missing: What is so and was not stored.
        said: What the report says of files that were not read, or why the set was refused.
    """

    wrong: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    said: list[str] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        if self.wrong or (self.missing and not self.said):
            return "misread"
        return "reported" if self.missing else "right"


def truths(sets: Mapping[Path, Any], python: Path) -> dict[Path, Any]:
    readable = {str(folder): entry for folder, entry in sets.items() if entry}
    command = [str(python), "-I", str(Path(__file__).with_name("datumaro_truth.py"))]
    output = subprocess.check_output(command, input=json.dumps(readable), text=True)
    return {Path(folder): images for folder, images in json.loads(output).items()}


def judge(folder: Path, entry: Mapping[str, Any], truth: Mapping[str, Any] | None) -> Findings:
    with scratch_dataset([]) as dataset:
        try:
            report = agv.ingest(folder, dataset)
        except agv.AgenticVisionError as error:
            return Findings(missing=["everything"], said=[str(error)])

        reasons = [reason for _, reason in report.skipped]
        ignored = [f"{Path(path).name} is not read" for path in report.ignored]
        findings = Findings(said=[*reasons, *report.notes, *ignored])
        if truth is None:
            findings.missing.append("Datumaro cannot read it")
            findings.wrong += ["it has labels"] if dataset.has_field(FIELDS.boxes) else []
            return findings

        for sample in dataset:
            if sample.filepath in truth:
                _compare(sample, truth[sample.filepath], entry, findings)
            elif sample.filename not in entry.get("also", ()):
                findings.wrong.append(f"{sample.filename} is no item of the set")
        absent = truth.keys() - set(dataset.values("filepath"))
        findings.missing += (f"the image {Path(path).name}" for path in sorted(absent))
        return findings


def _compare(
    sample: fo.Sample, truth: Mapping[str, Any], entry: Mapping[str, Any], findings: Findings
) -> None:
    name = sample.filename
    objects = list(_objects_in(sample))
    if entry.get("by_class"):
        objects = _united(objects)

    expected = [Label.of(*label) for label in truth["labels"]]
    expected = [label for label in expected if label.name not in _NO_LABELS]
    unmatched = [label for forms in objects for label in forms]
    for label in expected:
        if match := next(filter(label.fits, unmatched), None):
            unmatched.remove(match)
        else:
            findings.missing.append(f"{name}: {label}")

    also = {Label.of("", name).name for name in entry.get("also", ())}
    for forms in objects:
        is_known = any(label.fits(other) for label in forms for other in expected)
        if not (is_known or forms[0].name in also):
            findings.wrong.append(f"{name}: {forms[0]}")

    is_labelled = sample.has_field(FIELDS.boxes) and sample[FIELDS.boxes] is not None
    if expected and is_labelled and not objects and not _has_unread_shapes(sample):
        findings.wrong.append(f"{name} is taken for background")

    split = split_named(truth["subset"])
    splits = _SPLITS.intersection(sample.tags)
    if split and splits != {split}:
        (findings.wrong if splits else findings.missing).append(f"{name}: the split {split}")


def _has_unread_shapes(sample: fo.Sample) -> bool:
    record = SampleState.of(sample.to_mongo_dict()).labels.get(FIELDS.boxes)
    return record is not None and record.has_unread_shapes


def _united(objects: Sequence[Sequence[Label]]) -> list[list[Label]]:
    """Returns one mask for each class."""
    corners: dict[str, list[tuple[float, ...]]] = defaultdict(list)
    for label in (label for forms in objects for label in forms if label.kind == "mask"):
        corners[label.name] += [label.edges[:2], label.edges[2:]]
    return [[Label.of("mask", name, _edges(points))] for name, points in corners.items()]


def _objects_in(sample: fo.Sample) -> Iterator[list[Label]]:
    """Yields each label in all its forms, such as its box, its outline and its mask."""
    forms: dict[str, list[Label]] = defaultdict(list)
    for name in FIELDS.all:
        value = sample[name] if sample.has_field(name) else None
        if isinstance(value, fo.Classification):
            yield [Label.of("label", value.label)]
        elif value is not None:
            for label in value[type(value).__name__.lower()]:
                owner = label["box_id"] if label.has_field("box_id") else None
                forms[owner or label.id] += _forms_of(label)
    yield from forms.values()


def _forms_of(label: fo.Label) -> Iterator[Label]:
    if isinstance(label, fo.Classification):
        yield Label.of("label", label.label)
    elif isinstance(label, fo.Polyline):
        yield from (Label.of("polygon", label.label, _edges(points)) for points in label.points)
    elif isinstance(label, fo.Keypoint):
        yield Label.of("points", label.label, _edges(label.points))
    else:
        left, top, width, height = label.bounding_box
        yield Label.of("bbox", label.label, [left, top, left + width, top + height])
        if label.mask is not None and label.mask.any():
            cells = np.argwhere(label.mask)[:, ::-1]
            corners = np.vstack([cells, cells + 1]) / label.mask.shape[::-1]
            yield Label.of("mask", label.label, _edges((left, top) + corners * (width, height)))


def _edges(points: Any) -> list[float]:
    return [*np.nanmin(points, axis=0), *np.nanmax(points, axis=0)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("python", type=Path)
    parser.add_argument("--only", default="", help="a pattern for the sets' folders")
    parser.add_argument("--verbose", action="store_true", help="print each difference")
    arguments = parser.parse_args()

    assets = arguments.checkout.resolve() / "tests" / "assets"
    entries = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
    sets = {
        assets / name: entry for name, entry in entries.items() if re.search(arguments.only, name)
    }
    truth = truths(sets, arguments.python)

    names = defaultdict(list)
    for folder, entry in sets.items():
        findings = judge(folder, entry, truth.get(folder))
        name = folder.relative_to(assets).as_posix()
        names[findings.verdict].append(name)
        if arguments.verbose and findings.verdict != "right":
            print(name, findings.verdict, *vars(findings).values(), sep="\n  ")
    show({"counts": {verdict: len(listed) for verdict, listed in names.items()}, **names})


if __name__ == "__main__":
    main()
