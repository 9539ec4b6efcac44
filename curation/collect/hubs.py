"""Hugging Face and Kaggle, through their own clients."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import count as counting_up
from pathlib import Path
from typing import Any

from agenticvision.core.settings import settings
from agenticvision.curation.collect.downloads import (
    TIMEOUT,
    download,
    explaining,
    place_in,
    require_allowed,
    retrying_session,
)
from agenticvision.curation.collect.source import UNKNOWN_LICENCE, Candidate
from agenticvision.engine.progress import progress_bar


class HuggingFace:
    """`only` is one dataset's id."""

    def __init__(self, only: str | None = None) -> None:
        from huggingface_hub import HfApi

        self._api, self._only = HfApi(os.environ.get("HF_ENDPOINT")), only

    def search(self, query: str) -> Iterator[Candidate]:
        with self._explaining():
            for info in [self._api.dataset_info(self._only)] if self._only else self._listed(query):
                tags = [tag.partition(":") for tag in info.tags or ()]
                licence = ", ".join(value for key, _, value in tags if key == "license")
                url, size = (
                    f"{self._api.endpoint}/datasets/{info.id}",
                    info.main_size or info.used_storage,
                )
                yield Candidate(f"hf:{info.id}", info.id, url, licence or UNKNOWN_LICENCE, size)

    def _listed(self, query: str) -> Iterator[Any]:
        """The hub searches names alone, so a phrase that no name holds is tried word by word."""
        seen = set()
        for words in dict.fromkeys([query, *reversed(query.split())]):
            wanted: Any = {
                "filter": "modality:image",
                "sort": "downloads",
                "expand": ["tags", "mainSize"],
            }
            for info in self._api.list_datasets(search=words, **wanted):
                if info.id not in seen:
                    seen.add(info.id)
                    yield info

    def fetch(self, candidate: Candidate, folder: Path, query: str, count: int) -> None:
        from huggingface_hub import RepoFile, hf_hub_url
        from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

        name = candidate.address.removeprefix("hf:")
        with self._explaining():
            tree = self._api.list_repo_tree(name, repo_type="dataset", recursive=True)
            files = [each for each in tree if isinstance(each, RepoFile)]
            require_allowed(size := sum(each.size for each in files))  # A listing may not state it.
            with progress_bar(f"Downloading {name}", size, "B") as advance:
                for each in files:
                    url = hf_hub_url(
                        name, each.path, repo_type="dataset", endpoint=self._api.endpoint
                    )
                    download(url, place_in(folder, each.path), advance, build_hf_headers())

    @staticmethod
    def _explaining() -> AbstractContextManager[None]:
        import httpx2
        from huggingface_hub.errors import HfHubHTTPError, HFValidationError, OfflineModeIsEnabled

        errors = httpx2.HTTPError, HfHubHTTPError, HFValidationError, OfflineModeIsEnabled
        return explaining("Hugging Face", "HF_TOKEN", *errors)


class Kaggle:
    """`only` is one dataset's owner/slug."""

    def __init__(self, only: str | None = None) -> None:
        self._only = only

    def search(self, query: str) -> Iterator[Candidate]:
        with self._client() as client:
            for found in self._listed(client, query):
                url, licence = f"https://www.kaggle.com/datasets/{found.ref}", found.license_name
                size = found.total_bytes or None
                yield Candidate(
                    f"kaggle:{found.ref}", found.title, url, licence or UNKNOWN_LICENCE, size
                )

    def _listed(self, client: Any, query: str) -> Iterator[Any]:
        from kagglesdk.datasets.types import dataset_api_service as api

        if self._only:
            yield client.get_dataset(_naming(api.ApiGetDatasetRequest(), self._only))
            return
        request = api.ApiListDatasetsRequest()
        request.search = f"{query} images"
        for request.page in counting_up(1):
            if not (page := client.list_datasets(request)).datasets:
                return
            yield from page.datasets

    def fetch(self, candidate: Candidate, folder: Path, query: str, count: int) -> None:
        from kagglesdk.datasets.types import dataset_api_service as api

        name, path = candidate.address.removeprefix("kaggle:"), folder / "dataset.zip"
        if not path.exists():
            request = _naming(api.ApiDownloadDatasetRequest(), name)
            with (
                self._client() as client,
                progress_bar(f"Downloading {name}", candidate.size_bytes or 0, "B") as advance,
            ):
                (redirected := client.download_dataset(request)).close()
                download(redirected.url, path, advance)

    @staticmethod
    @contextmanager
    def _client() -> Iterator[Any]:
        from kagglesdk import KaggleClient

        user, key = os.environ.get("KAGGLE_USERNAME"), os.environ.get("KAGGLE_KEY")
        with (
            explaining("Kaggle", "KAGGLE_API_TOKEN"),
            KaggleClient(username=user, password=key) as client,
        ):
            # The client has no settings for its address, for retries or for a time limit.
            http = client.http_client()
            http._endpoint = settings().kaggle_url or http._endpoint
            http._session.adapters = retrying_session().adapters
            http._session.send = partial(http._session.send, timeout=TIMEOUT)
            yield client.datasets.dataset_api_client


def _naming(request: Any, name: str) -> Any:
    request.owner_slug, _, request.dataset_slug = name.partition("/")
    return request
