"""Finds data outside, and merges what was asked for into a dataset."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import AgenticVisionError, CancelledError, unknown_name
from agenticvision.curation.collect.downloads import SourceError, require_allowed
from agenticvision.curation.collect.filtering import ParsedQuery, filter_download
from agenticvision.curation.collect.hubs import HuggingFace, Kaggle
from agenticvision.curation.collect.parquet import unpack_tables
from agenticvision.curation.collect.s3 import Bucket
from agenticvision.curation.collect.source import Candidate, Source
from agenticvision.curation.collect.websites import Site
from agenticvision.curation.ingest.fiftyone_importers import add_imported
from agenticvision.curation.ingest.ingest import ingest
from agenticvision.curation.ingest.report import IngestReport
from agenticvision.curation.ingest.writer import Intake
from agenticvision.curation.ontology.names import same_among
from agenticvision.engine.effects import Effect
from agenticvision.engine.media_fields import offer_media
from agenticvision.engine.old_run_log import record_run
from agenticvision.engine.reports import Skipped
from agenticvision.engine.step import step
from agenticvision.storage import database, schema
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.labels import LabelFields
from agenticvision.storage.projects import create_dataset, current_project
from agenticvision.storage.sample_state import STATE_SCHEMA, fingerprint
from agenticvision.storage.views import image_view, label_path

_HUBS = {"huggingface": HuggingFace, "hf": HuggingFace, "kaggle": Kaggle}
_PER_SOURCE = 5
_FIELDS = {
    "origin": fo.StringField(description="Where the sample was collected"),
    "licence": fo.StringField(description="The licence that its origin states"),
    "collected_for": fo.StringField(description="The query that it was collected for"),
}

Query = Annotated[str, Field(description='What to look for, such as "hazy traffic"')]
Sources = Annotated[
    list[str] | None,
    Field(
        description="The two hubs by default; or hf:owner/name, kaggle:owner/name, s3://…, a site",
        examples=["huggingface", "kaggle"],
    ),
]


@dataclass
class Candidates:
    """`problems` are the sources that could not be searched."""

    candidates: list[Candidate] = field(default_factory=list)
    problems: list[Skipped] = field(default_factory=list)

    def __str__(self) -> str:
        lines = list(map(str, self.candidates)) or ["No dataset was found."]
        return "\n".join(lines + [reason for _, reason in self.problems])


@dataclass
class Collection(IngestReport):
    """
    Attributes:
        found: How many samples the dataset now has for this query, of the `wanted`.
        dropped: How many images were downloaded and left out, by reason.
    """

    wanted: int = 0
    found: int = 0
    origins: list[Candidate] = field(default_factory=list)
    dropped: dict[str, int] = field(default_factory=dict)

    def summary(self) -> list[str]:
        found = (
            f"found {self.found:,} of the {self.wanted:,} wanted, {self.processed:,} of them now"
        )
        dropped = ", ".join(f"{count:,} {reason}" for reason, count in self.dropped.items())
        lines = [f"{self.dataset.name}: {found}.", *(f"From {each}." for each in self.origins)]
        return lines + [f"Left out: {dropped}."] * bool(dropped) + super().summary()[1:]


@step("Find outside datasets", effects=Effect.USES_NETWORK)
def find_datasets(query: Query = "", sources: Sources = None) -> Candidates:
    """Lists what `collect` would draw on, with sizes and licences. It downloads nothing."""
    searched, listing = (
        {name: _source(name) for name in sources or ("huggingface", "kaggle")},
        Candidates(),
    )
    if not query.strip() and {name.lower().rstrip(":") for name in searched} & _HUBS.keys():
        raise AgenticVisionError("Say what to look for, or name a dataset or bucket in sources.")
    found = []
    for name, source in searched.items():
        try:
            found.append(list(islice(source.search(query), _PER_SOURCE)))
        except SourceError as error:
            listing.problems.append(Skipped(name, str(error)))
    if not found:
        raise AgenticVisionError(" ".join(reason for _, reason in listing.problems))
    listing.candidates = list(filter(None, chain(*zip_longest(*found))))
    return listing


@step("Collect outside data", effects=Effect.USES_NETWORK | Effect.CHANGES_DATA, creates=True)
def collect(
    query: Query,
    dataset: fo.Dataset | str,
    count: Annotated[int, Field(ge=1, description="How many samples are wanted")] = 1000,
    sources: Sources = None,
) -> Collection:
    """Downloads datasets until it has `count` images that show the query, and adds those.

    It keeps their labels, drops duplicates, and records `origin` and `licence`. Haze, rain, night,
    noise and blur in the query are checked by the perceiver.
    """
    listing, wish = find_datasets(query, sources), ParsedQuery.of(query)
    if isinstance(dataset, str):
        exists = fo.dataset_exists(dataset)
        dataset = database.load_dataset(dataset) if exists else create_dataset(dataset)
    schema.check_fields(image_view(dataset), _FIELDS)
    report, dropped = Collection(dataset, skipped=listing.problems, wanted=count), Counter[str]()
    report.saved_version = (
        History(dataset).ensure_saved("collect", permanent=True).number if len(dataset) else None
    )
    schema.declare_fields(dataset, _FIELDS | STATE_SCHEMA)
    ours = dataset.match({"collected_for": query})
    with record_run("collect", {"query": query, "count": count, "sources": sources}, report):
        for candidate in listing.candidates:
            if (missing := count - len(ours)) <= 0:
                break
            arrived = fo.Dataset()
            try:
                dropped["unreadable"] += _download(candidate, query, missing, arrived)
                kept = filter_download(arrived, wish, dataset, dropped).limit(missing)
                report.origins += [candidate] * bool(len(kept))
                _merge(kept, candidate, query, report)
            except CancelledError:
                raise
            except AgenticVisionError as error:
                report.skipped.append(Skipped(candidate.address, str(error).rstrip(".")))
            finally:
                arrived.delete()
    report.found, report.dropped = len(ours), dict(+dropped)
    offer_media(dataset)
    return report


def _source(name: str) -> Source:
    hub, _, only = name.partition(":")
    if hub == "s3":
        return Bucket(name)
    if hub in ("http", "https"):
        return Site(name)
    if hub.lower() not in _HUBS:
        raise unknown_name("source", name, ["huggingface", "kaggle", "s3://bucket/folder"])
    return _HUBS[hub.lower()](only or None)  # type: ignore[return-value]


def _download(candidate: Candidate, query: str, count: int, arrived: fo.Dataset) -> int:
    """Returns how many of its files could not be read."""
    require_allowed(size := candidate.size_bytes or 0)
    name = re.sub(r"\W+", "-", candidate.address)[:60]
    folder = current_project().collected / f"{name}-{fingerprint(candidate.address)[:8]}"
    if not folder.exists():
        current_project().require_space(2 * size)
    _source(candidate.address).fetch(candidate, folder, query, count)
    unpack_tables(folder)
    return len(ingest(folder, arrived).skipped)


def _merge(kept: SampleCollection, candidate: Candidate, query: str, report: Collection) -> None:
    """Into the training split at most: the source's own splits would change the user's test."""
    if not len(kept):
        return
    dataset = report.dataset
    delivery = kept.select_fields(list(_delivered_fields(kept))).clone()
    try:
        delivery.untag_samples(schema.SPLITS)
        for name, value in zip(_FIELDS, (candidate.url, candidate.licence, query), strict=True):
            delivery.set_values(name, [value] * len(delivery))
        report.respelled |= _align_classes(delivery, dataset)
        tags = ["train"] * bool(dataset.match_tags("train").limit(1).count())
        add_imported(Intake(dataset, candidate.address, tags, None, report), delivery)
    finally:
        delivery.delete()


def _delivered_fields(samples: SampleCollection) -> Iterator[str]:
    wanted = (
        *LabelFields("ground_truth").all,
        PREVIEW_FIELD,
        "camera",
        "captured_at",
        "video_filepath",
        "timestamp",
    )
    return filter(samples.has_field, wanted)


def _align_classes(delivery: fo.Dataset, dataset: fo.Dataset) -> dict[str, str]:
    """Plurals and sure synonyms take the name that the dataset has."""
    if not (delivery.has_field("ground_truth") and dataset.has_field("ground_truth")):
        return {}
    theirs, ours = (each.distinct(label_path(each, "ground_truth")) for each in (delivery, dataset))
    renamed = {name: same for name in theirs if (same := same_among(name, ours)) and same != name}
    for name in delivery.get_field_schema(embedded_doc_type=schema.NAMED_LABELS):
        delivery.map_labels(name, renamed).save(name) if renamed else None
    delivery.classes = {
        "ground_truth": list(dict.fromkeys(renamed.get(name, name) for name in theirs))
    }
    return renamed
