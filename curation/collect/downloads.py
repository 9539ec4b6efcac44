"""Downloads that go on where they broke off."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path, PureWindowsPath

import requests
from requests.adapters import HTTPAdapter, Retry

from agenticvision.core.errors import Cause
from agenticvision.core.files import leads_out
from agenticvision.core.settings import settings
from agenticvision.curation.collect.source import Candidate, SourceError
from agenticvision.engine.reports import Skipped

TIMEOUT = 30
"""The seconds of silence after which a request is given up."""

_TRIES = 4
_CHUNK_BYTES = 64 * 1024
_LONGEST_PARTIAL_NAME = 100
_RETRY = Retry(
    _TRIES - 1,
    status_forcelist=(429, 500, 502, 503, 504),
    allowed_methods=None,
    backoff_factor=0.3,
    retry_after_max=60,
    raise_on_status=False,
)


def retrying_session() -> requests.Session:
    """Returns a session that asks a busy server again."""
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
    return session


@contextmanager
def explaining(name: str, keys: str, *errors: type[Exception]) -> Iterator[None]:
    """Words a client's failure. Its own message is dropped, since it may quote a secret.

    Args:
        name: The source's name for people.
        keys: The variables that hold its credentials.
        errors: The client's own errors, beyond those of `requests`.
    """
    expected: tuple[type[Exception], ...] = (requests.RequestException, *errors)
    try:
        yield
    except json.JSONDecodeError:  # The answer may be a proxy's login page.
        raise SourceError(f"{name} gave an answer that cannot be read.") from None
    except expected as error:
        raise SourceError(f"{name} {_failure(error, keys)}.") from None


def require_allowed(size: int) -> None:
    if _is_too_large(size):
        raise SourceError(f"its {size / 1e9:.1f} GB are more than AGV_MAX_DOWNLOAD_GB allows")


def unless_too_large(candidate: Candidate) -> Candidate | Skipped:
    """For a search's results, so that one which cannot be had leaves its place to the next."""
    try:
        require_allowed(candidate.size_bytes or 0)
    except SourceError as error:
        return Skipped(candidate.address, f"{candidate.address}: {error}.", Cause.TOO_LARGE)
    return candidate


def place_in(folder: Path, name: str) -> Path:
    """Returns the path for a file that a source names, which must lie inside `folder`."""
    relative = PureWindowsPath(name)  # It reads both kinds of slash.
    if leads_out(relative):
        raise SourceError(f"The file name {name!r} points outside its folder.")
    return folder.joinpath(*relative.parts)


def download(
    url: str, path: Path, advance: Callable[[int], object], headers: Mapping[str, str] | None = None
) -> None:
    """Tells `advance` of the bytes as they come. The file stays hidden until it is whole."""
    if path.exists():
        advance(path.stat().st_size)
        return

    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:_LONGEST_PARTIAL_NAME]}.partial")
    partial.touch()
    for attempt in range(1, _TRIES + 1):
        try:
            _resume(url, partial, advance, headers or {})
            break
        except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
            if attempt == _TRIES:
                raise
    partial.replace(path)


def _resume(
    url: str, partial: Path, advance: Callable[[int], object], headers: Mapping[str, str]
) -> None:
    etag_path = partial.with_suffix(".etag")
    headers = {**headers, "Accept-Encoding": "identity"}
    received = partial.stat().st_size
    if received and etag_path.exists():
        # A server whose file has changed meanwhile then sends all of it.
        headers |= {"Range": f"bytes={received}-", "If-Range": etag_path.read_text()}

    with (
        retrying_session() as session,
        session.get(url, headers=headers, stream=True, timeout=TIMEOUT) as reply,
    ):
        was_whole = reply.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
        if not was_whole:
            reply.raise_for_status()
            if etag := reply.headers.get("ETag"):
                etag_path.write_text(etag)
            _save(reply, partial, advance)
    etag_path.unlink(missing_ok=True)


def _save(reply: requests.Response, partial: Path, advance: Callable[[int], object]) -> None:
    is_the_rest = reply.status_code == HTTPStatus.PARTIAL_CONTENT
    with partial.open("ab" if is_the_rest else "wb") as file:
        for chunk in reply.iter_content(_CHUNK_BYTES):
            advance(file.write(chunk))
            if _is_too_large(file.tell()):
                raise SourceError("A file is larger than AGV_MAX_DOWNLOAD_GB allows.")


def _is_too_large(size: int) -> bool:
    return size > settings().max_download_gb * 1e9


def _failure(error: Exception, keys: str) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    match status:
        case None:
            return f"cannot be reached ({type(error).__name__})"
        case HTTPStatus.UNAUTHORIZED | HTTPStatus.FORBIDDEN:
            return f"refused access; check {keys}"
        case HTTPStatus.NOT_FOUND:
            return "has no such thing"
        case HTTPStatus.TOO_MANY_REQUESTS:
            return "is rate-limiting us; try later"
    return f"answered {status}"
