"""Downloads that go on where they broke off."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

import requests
from requests.adapters import HTTPAdapter, Retry

from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.files import leads_out
from agenticvision.core.settings import settings

TIMEOUT = 30  # Seconds of silence.
_TRIES = 4
_PIECE = 1 << 16


class SourceError(AgenticVisionError):
    """One source cannot be used. `collect` says so, and goes on with the others."""


def retrying_session() -> requests.Session:
    busy = (429, 500, 502, 503, 504)
    retry = Retry(
        _TRIES - 1, status_forcelist=busy, allowed_methods=None, backoff_factor=0.3,
        retry_after_max=60, raise_on_status=False,
    )  # fmt: skip
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


@contextmanager
def explaining(name: str, keys: str, *errors: type[Exception]) -> Iterator[None]:
    """The library's own message is dropped, since it may quote a key or a signed address."""
    expected: tuple[type[Exception], ...] = (requests.RequestException, *errors)
    try:
        yield
    except json.JSONDecodeError:  # Such as a proxy's login page.
        raise SourceError(f"{name} gave an answer that cannot be read.") from None
    except expected as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        refused = f"refused access; check {keys}"
        known = {
            401: refused,
            403: refused,
            404: "has no such thing",
            429: "is rate-limiting us; try later",
        }
        fallback = f"answered {status}" if status else f"cannot be reached ({type(error).__name__})"
        raise SourceError(f"{name} {known.get(status or 0, fallback)}.") from None


def require_allowed(size: int) -> None:
    if size > settings().max_download_gb * 1e9:
        raise SourceError(f"its {size / 1e9:.1f} GB are more than AGV_MAX_DOWNLOAD_GB allows")


def place_in(folder: Path, name: str) -> Path:
    if leads_out(relative := PureWindowsPath(name)):
        raise SourceError(f"The file name {name!r} points outside its folder.")
    return folder.joinpath(*relative.parts)


def download(
    url: str, path: Path, advance: Callable[[int], object], headers: Mapping[str, str] | None = None
) -> None:
    """`advance` takes the bytes as they come. The file stays hidden until it is whole."""
    if path.exists():
        advance(path.stat().st_size)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:100]}.partial")
    partial.touch()
    for attempt in range(1, _TRIES + 1):
        try:
            _append(url, partial, advance, dict(headers or {}))
            break
        except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
            if attempt == _TRIES:
                raise
    partial.replace(path)


def _append(
    url: str, partial: Path, advance: Callable[[int], object], headers: dict[str, str]
) -> None:
    mark = partial.with_suffix(".etag")
    headers["Accept-Encoding"] = "identity"
    if (done := partial.stat().st_size) and mark.exists():
        # A server whose file has changed meanwhile then sends all of it.
        headers |= {"Range": f"bytes={done}-", "If-Range": mark.read_text()}
    with (
        retrying_session() as session,
        session.get(url, headers=headers, stream=True, timeout=TIMEOUT) as reply,
    ):
        if reply.status_code != 416:  # There was nothing left.
            reply.raise_for_status()
            if etag := reply.headers.get("ETag"):
                mark.write_text(etag)
            with partial.open("ab" if reply.status_code == 206 else "wb") as file:
                for piece in reply.iter_content(_PIECE):
                    advance(file.write(piece))
                    if file.tell() > settings().max_download_gb * 1e9:
                        raise SourceError("A file is larger than AGV_MAX_DOWNLOAD_GB allows.")
    mark.unlink(missing_ok=True)
