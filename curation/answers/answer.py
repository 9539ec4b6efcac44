"""What a step that answers a question returns."""

from dataclasses import dataclass, field

import fiftyone as fo

from agenticvision.engine.reports import Report


@dataclass
class Answer(Report):
    """The answer to a question about a dataset.

    Attributes:
        text: The answer in words, with the figure that decides it.
        view: The samples that it speaks of, if there are any.

    Example:
        answer = agv.advise(dataset, "split")
        print(answer.text, answer.view)
    """

    text: str = ""
    view: fo.DatasetView | None = field(default=None, repr=False)

    def summary(self) -> list[str]:
        return [self.text]

    def to_show(self) -> fo.DatasetView | None:
        return self.view
