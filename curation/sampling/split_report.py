"""What `split` returns."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from agenticvision.curation.sampling.assignment import Member, are_all_rated
from agenticvision.curation.sampling.draft import Draft
from agenticvision.curation.scenes.grouping import scenes_in_words
from agenticvision.engine.reports import Report, counted, some_of
from agenticvision.storage.splits import GAP_TAG, SPLITS

_NOTABLE_MISS = 0.05


@dataclass
class SplitReport(Report):
    """What `split` did.

    Attributes:
        splits: How many samples each split has.
        originals: How many images each split has without augmented copies, and with those that
            keep a place in it. The shares are of these.
        shares: The share that each split was to have.
        classes: Each class's count of targets in each split.
        conditions: Each degradation's count of images in each split, if all have been rated.
        groups: How many groups the samples fell into.
        divided: For each scene that was too large for one split, how it was divided.
        gap: How many images got the tag `split_gap` and no split, being too like another split's.
        withheld: How many augmented copies got no split, since a source is not in train.
        left_out: How many images got no split because of their label state, by that state.
        reserved: How many of the originals among those keep their place until they are labelled
            again.
        replaced: How many samples had another split before.
        leaks: The sample ids of each leak that remains. Only `by`, or splits outside the view,
            can leave any.
        notes: What was left out, and what the test for leaks says.
        has_long_tracks: Whether a track holds most of the images together.

    Example:
        report = agv.split(dataset)
        print(report.splits, "from", report.groups, "groups")
    """

    splits: dict[str, int] = field(default_factory=dict)
    originals: dict[str, int] = field(default_factory=dict)
    shares: dict[str, float] = field(default_factory=dict)
    classes: dict[str, dict[str, int]] = field(default_factory=dict)
    conditions: dict[str, dict[str, int]] = field(default_factory=dict)
    groups: int = 0
    divided: dict[str, str] = field(default_factory=dict)
    gap: int = 0
    withheld: int = 0
    left_out: dict[str, int] = field(default_factory=dict)
    reserved: int = 0
    replaced: int = 0
    leaks: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    has_long_tracks: bool = False

    def summary(self) -> list[str]:
        sizes = ", ".join(f"{count:,} in {name}" for name, count in self.splits.items())
        lines = super().summary()
        lines[0] = f"{self.dataset.name}: {sizes}, from {counted(self.groups, 'group')}."

        if self.replaced:
            lines.append(f"The earlier split of {counted(self.replaced, 'sample')} was replaced.")
        for cut in dict.fromkeys(self.divided.values()):
            scenes = scenes_in_words([name for name, how in self.divided.items() if how == cut])
            lines.append(f"With too few scenes to keep each whole, it split {scenes} by {cut}.")
        if self.gap:
            lines.append(
                f"Tagged {GAP_TAG} and given no split: {counted(self.gap, 'image')} with a "
                "neighbour, a track or a copy in another split."
            )
        if self.withheld:
            lines.append(f"{self.withheld} augmented copies of val or test images have no split.")
        if self.reserved:
            lines.append(
                f"A place is kept for {counted(self.reserved, 'image')} whose labels are "
                "unfinished; run split again once they are labelled."
            )
        return [*lines, *self._shortcomings(), *self.notes]

    def _shortcomings(self) -> list[str]:
        lines = []
        sizes = self.originals
        total = max(sum(sizes.values()), 1)
        miss = max(abs(sizes[name] / total - share) for name, share in self.shares.items())
        if not all(sizes.values()):
            cause = (
                "Its tracks are too long" if self.has_long_tracks else "There are too few groups"
            )
            lines.append(f"{cause} to fill every split; see `by`.")
        elif miss > _NOTABLE_MISS:
            reached = ", ".join(f"{count / total:.0%}" for count in sizes.values())
            lines.append(f"The groups are too large to come nearer to the shares than {reached}.")

        for split in filter(self.splits.get, self.splits):
            for noun, table in (("Classes", self.classes), ("Conditions", self.conditions)):
                if missing := [name for name, counts in table.items() if not counts[split]]:
                    lines.append(f"{noun} that {split} lacks: {some_of(missing)}.")
        return lines


def count_draft(draft: Draft, report: SplitReport) -> None:
    """Fills in the groups, the sizes of the splits, and their classes and conditions."""
    report.groups = len(draft.plan.groups)
    report.divided = draft.plan.divided
    longest_track = max(map(len, draft.kinship.tracks), default=0) if draft.kinship else 0
    report.has_long_tracks = 2 * longest_track > len(draft.plan.assignment)
    report.withheld = draft.withheld
    report.reserved = len(draft.reserved)

    assignment = draft.tags
    places = Counter(draft.plan.assignment.values())
    sizes = Counter(assignment.values())
    report.splits = {name: sizes[name] for name in SPLITS if name in report.shares or sizes[name]}
    report.originals = {name: places[name] for name in report.splits}
    report.gap = sizes[GAP_TAG]

    def table_of(names_of: Callable[[Member], Iterable[str]]) -> dict[str, dict[str, int]]:
        counts: dict[str, Counter[str | None]] = defaultdict(Counter)
        for member, tag in assignment.items():
            for name in names_of(member) if tag else ():
                counts[name][tag] += 1
        return {
            name: {split: counts[name][split] for split in report.splits} for name in sorted(counts)
        }

    report.classes = table_of(lambda member: member.classes)
    if are_all_rated(member for member, tag in assignment.items() if tag):
        report.conditions = table_of(lambda member: member.conditions or ())
