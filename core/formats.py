"""The format version that everything we store carries."""

from agenticvision.core.errors import AgenticVisionError

FORMAT = 1


def require_readable(stored_format: int, what: str) -> None:
    """Refuses to guess at, or write over, what a later release has stored."""
    if stored_format > FORMAT:
        raise AgenticVisionError(
            f"{what} is stored in format {stored_format}, and this release reads up to {FORMAT}; "
            "upgrade AgenticVision."
        )
