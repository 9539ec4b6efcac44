"""Turns a scope into the arguments of a search, for the searches that take no view."""

from typing import Any

from agenticvision.assistant.selection.queries import as_list
from agenticvision.assistant.selection.scope import Scope
from agenticvision.curation.search.filters import SearchFilter


def search_arguments(scope: Scope) -> dict[str, Any] | None:
    """Returns None if the scope goes by more than cameras, one period and hours of the day."""
    if not scope.keys <= {"camera", "taken", "hours"}:
        return None
    return SearchFilter(as_list(scope.camera), scope.time_filter).arguments()
