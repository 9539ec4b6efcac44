"""The report of `standardize_labels`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from agenticvision.curation.labels.class_gaps import ClassGap
from agenticvision.engine.reports import Report, counted, some_of

_NAMES_SHOWN = 3
_MERGES_SHOWN = 30
_GAPS_SHOWN = 5


@dataclass
class Standardization(Report):
    """What `standardize_labels` proposes, or did.

    Attributes:
        applied: False for a proposal.
        mapping: The proposal's sure merges, or what was applied.
        suggested: The doubtful merges. They are applied only if you give them as a mapping.
        reasons: Why each name should change, or perhaps should.
        gaps: The batches that have no boxes of a class which others label, after the mapping.
        counts: How many labels each name had, before any change.
        after: How many each has now, if the mapping was applied.
        renamed: For each old name, how many labels got each new one, those in conflict included.
        removed: How many labels of each name were removed, likewise.
        settled: How many conflicts ended, because their two sides now agree.
        partly_labelled: How many images lost an object's only box to `remove_non_classes`.
        examples: The images of a few labels, for each name that is mapped, suggested or flagged.
        not_classes: Names that are no class at all, and what each seems to be.
        unused: Classes that are declared, and that no label has.
        in_doubt: How many boxes of a class that was split are tagged for review.
        is_by_names_alone: Whether there were too many names for a model to compare them.
        saved_view: The name of the saved view that shows the examples of a proposal.

    Example:
        proposal = agv.standardize_labels(dataset)
        for old, new in proposal.mapping.items():
            print(old, "→", new, proposal.reasons[old])
    """

    applied: bool = False
    mapping: dict[str, Any] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    after: dict[str, int] = field(default_factory=dict)
    examples: dict[str, list[str]] = field(default_factory=dict)
    not_classes: dict[str, str] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)
    in_doubt: int = 0
    saved_view: str | None = None
    suggested: dict[str, str] = field(default_factory=dict)
    gaps: list[ClassGap] = field(default_factory=list)
    is_by_names_alone: bool = False
    renamed: dict[str, dict[str, int]] = field(default_factory=dict)
    removed: dict[str, int] = field(default_factory=dict)
    settled: int = 0
    partly_labelled: int = 0

    def note_changes(self, changes: Counter[tuple[str, str | None]]) -> None:
        """Takes the number of labels that went from each name to another, or to None."""
        for (old, new), count in changes.most_common():
            if new is None:
                self.removed[old] = count
            elif new != old:
                self.renamed.setdefault(old, {})[new] = count

    def overrule(self, given: Mapping[str, Any]) -> None:
        """Adds a mapping. Names that the proposal merges stay together, under the given name."""
        wanted = dict(given)
        for new in given.values():
            if isinstance(new, str) and new in self.mapping and new not in given:
                wanted.setdefault(self.mapping.pop(new), new)

        for old, proposed in self.mapping.items():
            self.mapping[old] = wanted.get(proposed, proposed)
        self.mapping |= wanted
        self.suggested = {
            old: new for old, new in self.suggested.items() if wanted.keys().isdisjoint((old, new))
        }

    def summary(self) -> list[str]:
        if not self.applied:
            return self._proposal_summary()

        counts = some_of(f"{name} {count}" for name, count in self.after.items())
        lines = [*super().summary(), *self._change_lines()]
        lines.append(f"The classes are now: {counts or 'none'}.")
        if self.in_doubt:
            lines.append(f"{self.in_doubt} boxes are tagged for review.")
        return lines + self._warnings()

    def _change_lines(self) -> list[str]:
        lines = []
        if self.renamed:
            renamings = (
                f"{old} → {new} ({count:,})"
                for old, counts in self.renamed.items()
                for new, count in counts.items()
            )
            lines.append(f"Renamed {some_of(renamings, _MERGES_SHOWN)}.")
        if self.removed:
            total = counted(sum(self.removed.values()), "label")
            names = some_of(f"{name} ({count:,})" for name, count in self.removed.items())
            lines.append(f"Removed {total}: {names}.")
        if self.partly_labelled:
            lines.append(
                f"Marked {counted(self.partly_labelled, 'image')} as partly labelled, where a "
                "removed box may have been an object's only one. Look at them, and then call "
                "set_label_state."
            )
        if self.settled:
            lines.append(f"Ended {counted(self.settled, 'conflict')}, since the sides now agree.")
        return lines

    def _proposal_summary(self) -> list[str]:
        lines = self._merge_lines(self.mapping, "mapping")
        if not self.mapping:
            how_surely = "are surely" if self.suggested else "seem to be"
            lines.append(f"No two names {how_surely} one class.")
        lines += self._warnings()

        for kind in dict.fromkeys(self.not_classes.values()):
            names = [name for name in self.not_classes if self.not_classes[name] == kind]
            total = sum(self.counts[name] for name in names)
            listed = some_of(names, _NAMES_SHOWN)
            lines.append(f"Not a class but {kind}, on {total} labels: {listed}.")
        if self.unused:
            lines.append(f"Declared and never used: {some_of(self.unused, _NAMES_SHOWN)}.")

        if self.saved_view:
            lines.append(f"Examples are in the saved view {self.saved_view!r}.")
        if self.mapping or self.suggested or self.not_classes:
            lines.append("Nothing was changed; see apply, mapping and remove_non_classes.")
        return lines

    def _warnings(self) -> list[str]:
        lines = []
        if self.suggested:
            lines.append("These merges are doubtful, and are made only if a mapping names them:")
            lines += [f"  {line}" for line in self._merge_lines(self.suggested, "suggested")]
        if self.is_by_names_alone:
            lines.append("There are too many names for a model to compare their boxes.")

        lines += map(str, self.gaps[:_GAPS_SHOWN])
        return lines + _rest(len(self.gaps) - _GAPS_SHOWN, "gaps")

    def _merge_lines(self, merges: Mapping[str, str], attribute: str) -> list[str]:
        lines = []
        for old, new in islice(merges.items(), _MERGES_SHOWN):
            change = f"{self._with_count(old)} → {self._with_count(new)}"
            example = f" See {self.examples[old][0]}" if old in self.examples else ""
            lines.append(f"{change}: {self.reasons[old]}.{example}")
        return lines + _rest(len(merges) - _MERGES_SHOWN, attribute)

    def _with_count(self, name: str) -> str:
        return f"{name} ({self.counts[name]})" if name in self.counts else name


def _rest(count: int, attribute: str) -> list[str]:
    return [f"{count:,} more are in the report's `{attribute}`."] if count > 0 else []
