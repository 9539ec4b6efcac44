"""Finds data outside, and merges what was asked for into a dataset."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import (
    AgenticVisionError,
    CancelledError,
    Cause,
    ConflictError,
    DiskFullError,
    InvalidInputError,
    UnavailableError,
    unknown_name,
)
from agenticvision.curation.collect.filtering import drop_removed, filter_download
from agenticvision.curation.collect.hubs import HuggingFace, Kaggle
from agenticvision.curation.collect.merging import (
    ORIGIN_SCHEMA,
    QUERY_FIELD,
    give_classes,
    merge_download,
)
from agenticvision.curation.collect.parquet import unpack_tables
from agenticvision.curation.collect.query import ParsedQuery
from agenticvision.curation.collect.report import Candidates, Collection
from agenticvision.curation.collect.s3 import Bucket
from agenticvision.curation.collect.scratch import scratch_dataset
from agenticvision.curation.collect.source import Candidate, Source
from agenticvision.curation.collect.websites import Site
from agenticvision.curation.ingest.holdings import Holdings
from agenticvision.curation.ingest.ingest import IncludeRemoved, ingest
from agenticvision.engine.edit import edit_of, editing
from agenticvision.engine.effects import Effect
from agenticvision.engine.locks import name_lock
from agenticvision.engine.media_fields import offer_media
from agenticvision.engine.reports import Skipped
from agenticvision.engine.step import step
from agenticvision.storage.fields import Role
from agenticvision.storage.projects import create_dataset, current_project
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.views import count_samples, has_samples, image_view

_HUBS: dict[str, type[HuggingFace | Kaggle]] = {
    "huggingface": HuggingFace,
    "hf": HuggingFace,
    "kaggle": Kaggle,
}
_DEFAULT_SOURCES = ("huggingface", "kaggle")
_CANDIDATES_PER_SOURCE = 5
_MOST_RESULTS_READ = 40
_LONGEST_FOLDER_NAME = 60
_PORTION_GROWTH = 3
_SEEN_TAG = "agv_seen"

Query = Annotated[str, Field(description='What to look for, such as "hazy traffic"')]
Sources = Annotated[
    list[str] | None,
    Field(
        description="The two hubs by default; or hf:owner/name, kaggle:owner/name, s3://…, a site",
        examples=list(_DEFAULT_SOURCES),
    ),
]


@step("Find outside datasets", effects=Effect.USES_NETWORK)
def find_datasets(query: Query = "", sources: Sources = None) -> Candidates:
    """Lists what `collect` would draw on, with sizes and licences. It downloads nothing.

    Each source gives up to five datasets. Gated and oversized ones are passed over. A source that
    fails is reported, and the others go on.

    Returns:
        The datasets, taken from the sources in turn, and the sources that failed.

    Raises:
        InvalidInputError: If a whole hub is to be searched, and the query is empty.
        NotFoundError: If a source is of no known kind.
        UnavailableError: If no source can be searched.

    Example:
        print(agv.find_datasets("hazy traffic", sources=["huggingface"]))
    """
    sources_by_name = {name: _source(name) for name in sources or _DEFAULT_SOURCES}
    searches_a_hub = any(name.lower().rstrip(":") in _HUBS for name in sources_by_name)
    if searches_a_hub and not query.strip():
        raise InvalidInputError("Say what to look for, or name a dataset or bucket in sources.")

    results = []
    problems: list[Skipped] = []
    for name, source in sources_by_name.items():
        try:
            results.append(_first_candidates(source, query, problems))
        except UnavailableError as error:
            problems.append(Skipped(name, str(error), Cause.INACCESSIBLE))
    if not results:
        raise UnavailableError(" ".join(problem.reason for problem in problems))

    in_turn = chain.from_iterable(zip_longest(*results))
    return Candidates([candidate for candidate in in_turn if candidate], problems)


@step(
    "Collect outside data",
    effects=Effect.USES_NETWORK | Effect.CHANGES_DATA | Effect.WRITES_FILES | Effect.TAKES_TIME,
    creates=True,
)
def collect(
    query: Query,
    dataset: fo.Dataset | str,
    count: Annotated[int, Field(ge=1, description="How many samples are wanted")] = 1000,
    sources: Sources = None,
    include_removed: IncludeRemoved = False,
) -> Collection:
    """Downloads datasets until it has `count` images that show the query, and adds those.

    It keeps their labels, drops duplicates, and records `origin` and `licence`. Haze, rain, night,
    noise and blur in the query are checked by the perceiver. Images that were collected for the
    same query before count too, and those that were deleted since stay out. A dataset that does
    not exist is created.

    Returns:
        How many images were found and where, and why the others were left out.

    Raises:
        InvalidInputError: If no dataset is named, or it holds videos.
        UnavailableError: If no source can be searched.

    Example:
        report = agv.collect("hazy traffic", "roads", count=500)
        print(report.found, report.dropped)
    """
    name = dataset.name if isinstance(dataset, fo.Dataset) else dataset
    if not name:
        raise InvalidInputError("Name the dataset that the images should be added to.")
    listing = find_datasets(query, sources)

    with name_lock(name, collect.label) as existing:
        target = create_dataset(name) if existing is None else image_view(existing)
        report = Collection(target, skipped=listing.problems, wanted=count)
        with editing(target) as edit:
            edit.declare(ORIGIN_SCHEMA, Role.SOURCE)
            edit.record(query=query, count=count, sources=sources)
            holdings = Holdings.of(target, include_removed)
            _collect_from(listing.candidates, query, holdings, report)
            offer_media(target)
            edit.complete(report)
    return report


def _source(name: str) -> Source:
    scheme, _, dataset_name = name.partition(":")
    if scheme == "s3":
        return Bucket(name)
    if scheme in ("http", "https"):
        return Site(name)
    if scheme.lower() not in _HUBS:
        raise unknown_name("source", name, [*_DEFAULT_SOURCES, "s3://bucket/folder"])
    return _HUBS[scheme.lower()](dataset_name or None)


def _first_candidates(source: Source, query: str, passed_over: list[Skipped]) -> list[Candidate]:
    candidates = []
    for result in islice(source.search(query), _MOST_RESULTS_READ):
        if isinstance(result, Skipped):
            passed_over.append(result)
            continue

        candidates.append(result)
        if len(candidates) == _CANDIDATES_PER_SOURCE:
            break
    return candidates


def _collect_from(
    candidates: list[Candidate], query: str, holdings: Holdings, report: Collection
) -> None:
    collected = holdings.dataset.match({QUERY_FIELD: query})
    dropped = Counter[str]()
    for candidate in candidates:
        missing = report.wanted - count_samples(collected)
        if missing <= 0:
            break
        try:
            dropped += _take(candidate, query, missing, holdings, report)
        except (CancelledError, ConflictError, DiskFullError):  # Every other source would meet it.
            raise
        except AgenticVisionError as error:
            report.skipped.append(Skipped(candidate.address, str(error).rstrip("."), _cause(error)))

    report.found = count_samples(collected)
    report.dropped = dict(dropped)


def _take(
    candidate: Candidate, query: str, count: int, holdings: Holdings, report: Collection
) -> Counter[str]:
    """Adds up to `count` of a candidate's images. Returns how many were left out, by reason."""
    source = _source(candidate.address)
    folder = _folder_for(candidate)
    dropped = Counter[str]()

    # Nobody knows how many images will be left out, so the portion grows until it has enough.
    portion = count
    missing = count
    with scratch_dataset() as download:
        while True:
            fetched = source.fetch(candidate, folder, query, portion)
            tables = unpack_tables(folder)
            unreadable = _unreadable_in(ingest(folder, download).skipped)

            with _new_samples_of(download) as arrivals:
                give_classes(arrivals, tables.classes, holdings.dataset)
                report.stayed_out += drop_removed(arrivals, holdings)
                if has_samples(arrivals):
                    dropped += filter_download(arrivals, ParsedQuery.of(query), holdings.dataset)
                missing -= _add(arrivals.limit(missing), candidate, query, holdings, report)

            if not (fetched.has_more and missing):
                break
            portion *= _PORTION_GROWTH

    report.skipped += [*fetched.problems, *tables.problems]
    return dropped + Counter(unreadable=unreadable)


@contextmanager
def _new_samples_of(download: fo.Dataset) -> Iterator[fo.Dataset]:
    """Yields a copy of those that have come since the last call.

    They all stay in `download`, so that `ingest` passes over their files when the portion grows.
    """
    new_samples = download.match_tags(_SEEN_TAG, bool=False)
    with scratch_dataset() as arrivals:
        arrivals.add_collection(new_samples, progress=False)
        new_samples.tag_samples(_SEEN_TAG)
        yield arrivals


def _add(
    kept: SampleCollection, candidate: Candidate, query: str, holdings: Holdings, report: Collection
) -> int:
    """Merges samples into the dataset, and returns how many they were."""
    count = count_samples(kept)
    if count:
        merge_download(edit_of(holdings.dataset), kept, candidate, query, report)
        if candidate not in report.origins:
            report.origins.append(candidate)
    return count


def _folder_for(candidate: Candidate) -> Path:
    name = re.sub(r"\W+", "-", candidate.address)[:_LONGEST_FOLDER_NAME]
    return current_project().collected / f"{name}-{fingerprint(candidate.address)[:8]}"


def _unreadable_in(skipped: list[Skipped]) -> int:
    """A file of labels also names the images that this portion lacks."""
    return sum(problem.cause is Cause.DAMAGED for problem in skipped)


def _cause(error: AgenticVisionError) -> Cause:
    return Cause.UNUSABLE if isinstance(error, InvalidInputError) else Cause.FAILED
