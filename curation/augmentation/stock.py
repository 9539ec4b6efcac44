"""Sorts the samples that `augment` was given into those to copy, and earlier copies."""

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.augmentation.inheritance import Inheritance
from agenticvision.curation.augmentation.originals import Original, count_classes, read_originals
from agenticvision.curation.training_rule import Include, training_images
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import read_view, sample_ids


class Stock:
    """The samples of one run.

    Attributes:
        originals: The labelled training images, which may be copied.
        copy_ids: The earlier copies that are among the samples, or were made from them.
        classes: The classes of the originals, and of the images that are held out.
        left_out: How many training images may not be copied, by the state of their labels.
        notes: The same, in sentences.

    Raises:
        InvalidInputError: If there is neither an image to copy, nor a copy to mend.
    """

    def __init__(
        self, inheritance: Inheritance, images: SampleCollection, field: str, include: Include
    ) -> None:
        self._inheritance = inheritance
        self._field = field

        all_images = read_originals(inheritance, sample_ids(images), field)
        self._chosen_ids = {str(image.id) for image in all_images}
        self.copy_ids = self._find_copies()

        held_out = [image for image in all_images if image.is_held_out]
        candidates = [image for image in all_images if not (image.is_held_out or image.parent)]
        candidate_view = select_ids(inheritance.dataset, [image.id for image in candidates])
        chosen = training_images(candidate_view, field, include)
        labelled_ids = set(sample_ids(chosen.view))

        self.originals = [image for image in candidates if image.id in labelled_ids]
        self.classes = set(count_classes([*self.originals, *held_out]))
        self.left_out = chosen.left_out
        self.notes = chosen.notes

        if not (self.originals or self.copy_ids):
            chosen.require_any()
            raise InvalidInputError(
                "These are all validation or test samples, which augment leaves alone; "
                "run split first."
            )

    def read_copies(self) -> list[Original]:
        """Reads the earlier copies as they are now, after any were mended or made anew."""
        return read_originals(self._inheritance, self._find_copies(), self._field)

    def _find_copies(self) -> list[ObjectId]:
        dataset = self._inheritance.dataset
        if not dataset.has_sample_field(PARENT_FIELD):
            return []
        return [
            copy["_id"]
            for copy in read_view(dataset.exists(PARENT_FIELD), [PARENT_FIELD])
            if not self._chosen_ids.isdisjoint((str(copy["_id"]), copy[PARENT_FIELD]))
        ]
