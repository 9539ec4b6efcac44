"""S3, and what speaks its protocol, such as MinIO. Address and keys are boto3's usual ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agenticvision.core.errors import first_line
from agenticvision.curation.collect.downloads import SourceError, download, explaining, place_in
from agenticvision.curation.collect.source import UNKNOWN_LICENCE, Candidate
from agenticvision.engine.progress import progress_bar

_KEYS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"


class Bucket:
    def __init__(self, address: str) -> None:
        self._address = address
        self._name, _, self._prefix = address.removeprefix("s3://").partition("/")

    def search(self, query: str) -> Iterator[Candidate]:
        with self._client() as client:
            if sizes := self._sizes(client):
                address = self._address
                yield Candidate(address, address, address, UNKNOWN_LICENCE, sum(sizes.values()))

    def fetch(self, candidate: Candidate, folder: Path, query: str, count: int) -> None:
        with self._client() as client:
            sizes = self._sizes(client)
            with progress_bar(f"Downloading {self._address}", sum(sizes.values()), "B") as advance:
                for key in sizes:
                    url = client.generate_presigned_url(
                        "get_object", {"Bucket": self._name, "Key": key}
                    )
                    download(url, place_in(folder, key), advance)

    def _sizes(self, client: Any) -> dict[str, int]:
        """Of one object or of a folder's: "day1" does not take in "day10"."""
        pages = client.get_paginator("list_objects_v2").paginate(
            Bucket=self._name, Prefix=self._prefix
        )
        folder = f"{self._prefix.rstrip('/')}/".lstrip("/")
        return {
            key: each["Size"]
            for page in pages
            for each in page.get("Contents", ())
            if not (key := each["Key"]).endswith("/") and f"{key}/".startswith(folder)
        }

    @contextmanager
    def _client(self) -> Iterator[Any]:
        import boto3
        from botocore import UNSIGNED, config, exceptions

        try:
            with explaining(self._address, _KEYS):
                session = boto3.Session()
                signature = "s3v4" if session.get_credentials() else UNSIGNED
                options = {"connect_timeout": 10, "retries": {"mode": "standard"}}
                yield session.client(
                    "s3", config=config.Config(signature_version=signature, **options)
                )
        except exceptions.ClientError as error:
            code = error.response["Error"]["Code"]
            advice = "" if code == "NoSuchBucket" else f"; check {_KEYS}"
            raise SourceError(f"{self._address} answered {code}{advice}.") from None
        except exceptions.BotoCoreError as error:
            raise SourceError(f"{self._address} cannot be read ({first_line(error)}).") from None
