"""What a panel's call knows of the App."""

from collections.abc import Callable
from dataclasses import dataclass

import fiftyone as fo
import fiftyone.operators as foo
from fiftyone.core.collections import SampleCollection

from agenticvision.engine.jobs import BackgroundJob
from agenticvision.storage.views import whole_samples


@dataclass(frozen=True)
class Request:
    context: foo.ExecutionContext

    @property
    def dataset(self) -> fo.Dataset:
        return self.context.dataset

    @property
    def view(self) -> SampleCollection:
        """The grid's view, with the sidebar's filters and what was clicked in other panels."""
        return self.context.view

    @property
    def samples(self) -> SampleCollection:
        """The view's images or videos, also if it shows patches or clips of them."""
        return whole_samples(self.view)

    @property
    def selected_ids(self) -> list[str]:
        """The samples that are ticked in the grid, if the panel sent `useGridContext`."""
        return list(self.context.selected)

    @property
    def selection(self) -> SampleCollection:
        """The ticked samples if there are any, and else all that the grid shows."""
        return self.view.select(self.selected_ids) if self.selected_ids else self.view

    def start_job(self, label: str, work: Callable[[], object]) -> str:
        """Starts work on the dataset in the background, and returns the id to watch it by."""
        return BackgroundJob(label, self.dataset.name, work).id
