"""S3, and what speaks its protocol, such as MinIO. Address and keys are boto3's usual ones."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agenticvision.core.errors import Cause, first_line
from agenticvision.core.files import atomic_path
from agenticvision.curation.collect.portions import fetch_portion
from agenticvision.curation.collect.source import UNKNOWN_LICENCE, Candidate, Fetched, SourceError
from agenticvision.engine.reports import Skipped

_KEYS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
_CONNECT_SECONDS = 10
_ARCHIVED = "InvalidObjectState"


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

    def fetch(self, candidate: Candidate, folder: Path, query: str, count: int) -> Fetched:
        from botocore.exceptions import ClientError

        problems: list[Skipped] = []

        def download(key: str, path: Path, advance: Callable[[int], object]) -> None:
            try:
                self._download(client, key, path, advance)
            except ClientError as error:
                if error.response["Error"]["Code"] != _ARCHIVED:
                    raise
                reason = "it is archived in Glacier, and must be restored first"
                problems.append(Skipped(f"s3://{self._name}/{key}", reason, Cause.INACCESSIBLE))

        with self._client() as client:
            sizes = self._sizes_by_key(client)
            has_more = fetch_portion(self._address, sizes, folder, count, download)
        return Fetched(has_more, problems)

    def _download(
        self, client: Any, key: str, path: Path, advance: Callable[[int], object]
    ) -> None:
        """Goes through the client, which finds the bucket's region and trusts `AWS_CA_BUNDLE`."""
        from boto3.s3.transfer import TransferConfig

        if path.exists():
            advance(path.stat().st_size)
            return

        in_this_thread = TransferConfig(use_threads=False)  # So that cancelling reaches it.
        with atomic_path(path) as partial, partial.open("wb") as file:
            client.download_fileobj(self._name, key, file, Callback=advance, Config=in_this_thread)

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
        from boto3.exceptions import Boto3Error
        from botocore import UNSIGNED, config, exceptions

        try:
            session = _session()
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
        except (exceptions.BotoCoreError, Boto3Error) as error:
            raise SourceError(f"{self._address} cannot be read ({first_line(error)}).") from None


def _session() -> Any:
    """Without keys, boto3 would ask the machine's metadata service for some. That is opt-in."""
    import boto3
    import botocore.session

    session = botocore.session.get_session()
    if os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() != "false":
        session.get_component("credential_provider").remove("iam-role")
    return boto3.Session(botocore_session=session)
