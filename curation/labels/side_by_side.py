"""Which class names were used side by side, and so stand for different classes."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

import fiftyone as fo
import numpy as np

from agenticvision.curation.labels.class_gaps import classes_by_batch
from agenticvision.curation.labels.labellings import twins_among
from agenticvision.curation.ontology import declarations
from agenticvision.curation.ontology.names import by_spelling, forms
from agenticvision.storage.fields import BATCH_FIELD
from agenticvision.storage.labels import labels_in, names_in
from agenticvision.storage.views import read_view


class SideBySide:
    """Knows sets of names that were used together, such as those of one delivery."""

    def __init__(self, name_sets: Iterable[Collection[str]]) -> None:
        self._sets_with: dict[str, array[int]] = defaultdict(lambda: array("I"))
        for number, names in enumerate(name_sets):
            for name in names:
                self._sets_with[name].append(number)

        self._names_with_form = defaultdict(set)
        for name in self._sets_with:
            for form in forms(name):
                self._names_with_form[form].add(name)

    @classmethod
    def of(cls, dataset: fo.Dataset, field: str, others: Iterable[Collection[str]]) -> "SideBySide":
        """Reads what the deliveries of a field declare and use. `others` are further sets."""

        def name_sets() -> Iterator[Collection[str]]:
            yield from others
            yield from _name_sets_of(dataset, field)

        return cls(name_sets())

    def holds_for(self, name: str, other: str) -> bool:
        """Whether the two were used together in any spelling. It is false of two spellings."""
        if forms(name) & forms(other):
            return False
        return bool(np.isin(self._sets_of(name), self._sets_of(other)).any())

    def among(self, names: Collection[str]) -> set[str]:
        """Returns those of these names that were used beside another of them."""
        spellings = by_spelling(names)
        sets = {first: np.unique(self._sets_of(first)) for first in set(spellings.values())}
        numbers, counts = np.unique(np.concatenate(list(sets.values())), return_counts=True)
        shared = numbers[counts > 1]
        return {name for name in names if np.isin(sets[spellings[name]], shared).any()}

    def _sets_of(self, name: str) -> "array[int]":
        spellings = set().union(*(self._names_with_form.get(form, ()) for form in forms(name)))
        return sum((self._sets_with[spelling] for spelling in spellings), array("I"))


def _name_sets_of(dataset: fo.Dataset, field: str) -> Iterator[Collection[str]]:
    declared = declarations.declared_lists(dataset, field)
    yield from declared

    used = classes_by_batch(dataset, field)
    yield from (names for batch, names in used.items() if batch is not None)
    if None not in used:
        return

    # Where no batch tells the deliveries apart, what is left is the class list and each image.
    if not declared and len(used) == 1:
        yield declarations.listed_in_fiftyone(dataset, field)
    for sample in read_view(dataset.match({BATCH_FIELD: None}), [field]):
        names = set(names_in(sample.get(field)))
        if len(names) > 1 and not twins_among(labels_in(sample[field])):
            yield names
