"""What a panel's call knows of the App."""

from dataclasses import dataclass

import fiftyone as fo
import fiftyone.operators as foo
from fiftyone.core.collections import SampleCollection

from agenticvision.storage.views import whole_samples


@dataclass(frozen=True)
class Request:
    context: foo.ExecutionContext

    @property
    def dataset(self) -> fo.Dataset:
        return self.context.dataset

    @property
    def view(self) -> SampleCollection:
        """With the sidebar's filters, and with what was clicked in other panels."""
        return self.context.view

    @property
    def samples(self) -> SampleCollection:
        return whole_samples(self.view)
