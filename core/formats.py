"""The format numbers that everything we store carries."""

from agenticvision.core.errors import StorageError

FORMAT = 1
"""The format of every record and file but those below."""

HISTORY_FORMAT = 2
"""The format of versions, and so of backups. In format 1, each version was a full copy."""


def require_readable(stored_format: int, what: str, newest: int = FORMAT) -> None:
    """Refuses to guess at, or write over, what a later release has stored."""
    if stored_format > newest:
        raise StorageError(
            f"{what} is stored in format {stored_format}, and this release reads up to {newest}; "
            "upgrade AgenticVision."
        )
