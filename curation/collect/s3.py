"""S3, and what speaks its protocol, such as MinIO. Address and keys are boto3's usual ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agenticvision.core.errors import first_line
from agenticvision.curation.collect.downloads import download, explaining, place_in
from agenticvision.curation.collect.source import UNKNOWN_LICENCE, Candidate, SourceError
from agenticvision.engine.progress import progress_bar

_KEYS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
_CONNECT_SECONDS = 10


class Bucket:
    """One object or one folder, at an address such as s3://bucket/folder."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._name, _, self._prefix = address.removeprefix("s3://").partition("/")

    def search(self, query: str) -> Iterator[Candidate]:
        with self._client() as client:
            sizes = self._sizes_by_key(client)
        if sizes:
            yield Candidate(
                address=self._address,
                title=self._address,
                url=self._address,
                licence=UNKNOWN_LICENCE,
                size_bytes=sum(sizes.values()),
            )

    def fetch(self, candidate: Candidate, folder: Path, query: str, count: int) -> None:
        with self._client() as client:
            sizes = self._sizes_by_key(client)
            with progress_bar(f"Downloading {self._address}", sum(sizes.values()), "B") as advance:
                for key in sizes:
                    location = {"Bucket": self._name, "Key": key}
                    url = client.generate_presigned_url("get_object", location)
                    download(url, place_in(folder, key), advance)

    def _sizes_by_key(self, client: Any) -> dict[str, int]:
        paginator = client.get_paginator("list_objects_v2")
        pages = paginator.paginate(Bucket=self._name, Prefix=self._prefix)
        objects = (entry for page in pages for entry in page.get("Contents", ()))
        return {entry["Key"]: entry["Size"] for entry in objects if self._holds(entry["Key"])}

    def _holds(self, key: str) -> bool:
        """The prefix "day1" does not take in "day10", and a folder's own entry is no file."""
        folder = f"{self._prefix.rstrip('/')}/".lstrip("/")
        return f"{key}/".startswith(folder) and not key.endswith("/")

    @contextmanager
    def _client(self) -> Iterator[Any]:
        import boto3
        from botocore import UNSIGNED, config, exceptions

        try:
            with explaining(self._address, _KEYS):
                session = boto3.Session()
                options = config.Config(
                    signature_version="s3v4" if session.get_credentials() else UNSIGNED,
                    connect_timeout=_CONNECT_SECONDS,
                    retries={"mode": "standard"},
                )
                yield session.client("s3", config=options)
        except exceptions.ClientError as error:
            code = error.response["Error"]["Code"]
            advice = "" if code == "NoSuchBucket" else f"; check {_KEYS}"
            raise SourceError(f"{self._address} answered {code}{advice}.") from None
        except exceptions.BotoCoreError as error:
            raise SourceError(f"{self._address} cannot be read ({first_line(error)}).") from None
