"""Hugging Face and Kaggle, through their own clients."""

import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from agenticvision.core.errors import Cause
from agenticvision.core.libraries import import_extra
from agenticvision.core.settings import settings
from agenticvision.curation.collect.downloads import (
    TIMEOUT,
    download,
    explaining,
    retrying_session,
    unless_too_large,
)
from agenticvision.curation.collect.portions import fetch_portion
from agenticvision.curation.collect.source import UNKNOWN_LICENCE, Candidate, Fetched
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Skipped
from agenticvision.storage.projects import current_project


class HuggingFace:
    """The whole hub, or with `dataset_name` one "owner/name" on it."""

    def __init__(self, dataset_name: str | None = None) -> None:
        from huggingface_hub import HfApi

        self._api = HfApi(os.environ.get("HF_ENDPOINT"))
        self._dataset_name = dataset_name

    def search(self, query: str) -> Iterator[Candidate | Skipped]:
        with self._explaining():
            if self._dataset_name:
                yield self._candidate(self._api.dataset_info(self._dataset_name))
            else:
                yield from map(self._offer, self._list_datasets(query))

    def fetch(self, candidate: Candidate, folder: Path, query: str, count: int) -> Fetched:
        from huggingface_hub import RepoFile, hf_hub_url
        from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

        name = candidate.address.removeprefix("hf:")
        url_of = partial(hf_hub_url, name, repo_type="dataset", endpoint=self._api.endpoint)

        def download_file(file: str, path: Path, advance: Callable[[int], object]) -> None:
            download(url_of(file), path, advance, build_hf_headers())

        with self._explaining():
            tree = self._api.list_repo_tree(name, repo_type="dataset", recursive=True)
            sizes = {entry.path: entry.size for entry in tree if isinstance(entry, RepoFile)}
            return Fetched(has_more=fetch_portion(name, sizes, folder, count, download_file))

    def _offer(self, info: Any) -> Candidate | Skipped:
        from huggingface_hub.errors import RepositoryNotFoundError

        candidate = self._candidate(info)
        if info.gated:
            try:
                self._api.auth_check(info.id, repo_type="dataset")
            except RepositoryNotFoundError:  # The error for a gate is one of these.
                reason = f"{candidate.address} is gated; accept its terms, and set HF_TOKEN."
                return Skipped(candidate.address, reason, Cause.INACCESSIBLE)
        return unless_too_large(candidate)

    def _list_datasets(self, query: str) -> Iterator[Any]:
        """The hub searches names alone, so the whole phrase is followed by each of its words."""
        options: Any = {
            "filter": "modality:image",
            "sort": "downloads",
            "expand": ["tags", "mainSize", "gated"],
        }
        seen_ids = set()
        for words in dict.fromkeys([query, *reversed(query.split())]):
            for info in self._api.list_datasets(search=words, **options):
                if info.id not in seen_ids:
                    seen_ids.add(info.id)
                    yield info

    def _candidate(self, info: Any) -> Candidate:
        tags = info.tags or ()
        licences = [tag.removeprefix("license:") for tag in tags if tag.startswith("license:")]
        return Candidate(
            address=f"hf:{info.id}",
            title=info.id,
            url=f"{self._api.endpoint}/datasets/{info.id}",
            licence=", ".join(licences) or UNKNOWN_LICENCE,
            size_bytes=info.main_size or info.used_storage,
        )

    @staticmethod
    def _explaining() -> AbstractContextManager[None]:
        import httpx2
        from huggingface_hub.errors import HfHubHTTPError, HFValidationError, OfflineModeIsEnabled

        errors = (httpx2.HTTPError, HfHubHTTPError, HFValidationError, OfflineModeIsEnabled)
        return explaining("Hugging Face", "HF_TOKEN", *errors)


class Kaggle:
    """The whole hub, or with `dataset_name` one "owner/slug" on it."""

    def __init__(self, dataset_name: str | None = None) -> None:
        self._dataset_name = dataset_name

    def search(self, query: str) -> Iterator[Candidate | Skipped]:
        with self._client() as client:
            for info in self._list_datasets(client, query):
                candidate = Candidate(
                    address=f"kaggle:{info.ref}",
                    title=info.title,
                    url=f"https://www.kaggle.com/datasets/{info.ref}",
                    licence=info.license_name or UNKNOWN_LICENCE,
                    size_bytes=info.total_bytes or None,
                )
                yield unless_too_large(candidate)

    def fetch(self, candidate: Candidate, folder: Path, query: str, count: int) -> Fetched:
        from kagglesdk.datasets.types import dataset_api_service as api

        path = folder / "dataset.zip"
        if path.exists():
            return Fetched()
        current_project().require_space(2 * (candidate.size_bytes or 0))  # It is unpacked too.

        name = candidate.address.removeprefix("kaggle:")
        with (
            self._client() as client,
            progress_bar(f"Downloading {name}", candidate.size_bytes or 0, "B") as advance,
        ):
            # Only the address that it was sent on to is wanted, since our own download can resume.
            reply = client.download_dataset(_for_dataset(api.ApiDownloadDatasetRequest(), name))
            reply.close()
            download(reply.url, path, advance)
        return Fetched()

    def _list_datasets(self, client: Any, query: str) -> Iterator[Any]:
        from kagglesdk.datasets.types import dataset_api_service as api

        if self._dataset_name:
            yield client.get_dataset(_for_dataset(api.ApiGetDatasetRequest(), self._dataset_name))
            return

        request = api.ApiListDatasetsRequest()
        request.search = f"{query} images"
        for page in itertools.count(1):
            request.page = page
            datasets = client.list_datasets(request).datasets
            if not datasets:
                return
            yield from datasets

    @staticmethod
    @contextmanager
    def _client() -> Iterator[Any]:
        kagglesdk = import_extra("kagglesdk", "collect")

        user = os.environ.get("KAGGLE_USERNAME")
        key = os.environ.get("KAGGLE_KEY")
        with (
            explaining("Kaggle", "KAGGLE_API_TOKEN"),
            kagglesdk.KaggleClient(username=user, password=key) as client,
        ):
            # The client has no settings for its address, for retries or for a time limit.
            http = client.http_client()
            http._endpoint = settings().kaggle_url or http._endpoint
            http._session.adapters = retrying_session().adapters
            http._session.send = partial(http._session.send, timeout=TIMEOUT)
            yield client.datasets.dataset_api_client


def _for_dataset(request: Any, name: str) -> Any:
    request.owner_slug, _, request.dataset_slug = name.partition("/")
    return request
