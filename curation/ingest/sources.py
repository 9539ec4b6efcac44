"""From the paths that a user names to the deliveries that they hold."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from agenticvision.core.access import allowed_path
from agenticvision.core.errors import AgenticVisionError, SampleError
from agenticvision.curation.ingest.archives import unpack
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.engine.reports import Skipped
from agenticvision.storage.projects import current_project


def existing(source: Path) -> Path:
    source = allowed_path(source)
    if not source.exists():
        raise AgenticVisionError(f"{source} does not exist.")
    return source


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def opened(source: Path, skipped: list[Skipped]) -> Path:
    """The source itself, or the folder that it unpacks to."""
    try:
        return unpack(source, current_project(), skipped) if is_archive(source) else source
    except SampleError as error:
        raise AgenticVisionError(f"{source}: {error}.") from error


def deliveries_in(
    sources: Sequence[Path], holds: Callable[[], Iterable[str]], skipped: list[Skipped]
) -> Iterator[Delivery]:
    """An archive in a folder is a delivery of its own. One in an archive is not opened."""
    for source in sources:
        delivery = Delivery(opened(source, skipped), holds)
        archives = [] if is_archive(source) else delivery.with_suffix(".zip")
        delivery.understood.update(archives)
        yield delivery
        for archive in archives:
            try:
                yield Delivery(unpack(archive, current_project(), skipped), holds)
            except SampleError as error:
                skipped.append(Skipped(str(archive), str(error)))
