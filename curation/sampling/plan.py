"""Decides the split of each original, and leaves those where they are that the same call placed."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import fiftyone as fo

from agenticvision.curation.cleaning.kinship import Kinship
from agenticvision.curation.sampling.assignment import Assignment, Group, Member, assign_groups
from agenticvision.curation.sampling.groups import default_groups, groups_by
from agenticvision.curation.sampling.stretches import cut_stretches, gap_rows
from agenticvision.storage.splits import GAP_TAG, SPLITS

_MISS_WORTH_A_NEW_SPLIT = 0.1


class Plan(NamedTuple):
    """The tags of the chosen originals.

    Attributes:
        divided: How each scene that lies in several splits was divided.
    """

    assignment: Assignment
    groups: list[Group]
    divided: dict[str, str]


@dataclass(frozen=True)
class Planner:
    """Holds the arguments of `split`."""

    dataset: fo.Dataset
    kinship: Kinship
    by: list[str] | None
    shares: Mapping[str, float]
    seed: int

    def plan(self, members: list[Member]) -> Plan:
        """A test image must not become a training image because the call is made again.

        So earlier places are given up only if the shares have gone far astray, as after `thin`.
        """
        row_of = {frame.id: row for row, frame in enumerate(self.kinship.footage.frames)}
        related = sorted((row_of[m.id], m) for m in members if m.id in row_of)
        chosen = {row: member for row, member in related if member.is_chosen}
        outside = {row: m.home for row, m in related if m.home and not m.is_chosen}
        kept = {row: member.placed.tag for row, member in chosen.items() if member.placed}

        plan = self._plan(chosen, outside, kept)
        if kept and self._miss(plan) > _MISS_WORTH_A_NEW_SPLIT:
            anew = self._plan(chosen, outside, {})
            if self._miss(plan) - self._miss(anew) > _MISS_WORTH_A_NEW_SPLIT:
                return anew
        return plan

    def _plan(
        self, chosen: dict[int, Member], outside: dict[int, str], kept: dict[int, str]
    ) -> Plan:
        in_gap = {member: GAP_TAG for row, member in chosen.items() if kept.get(row) == GAP_TAG}
        chosen = {row: member for row, member in chosen.items() if member not in in_gap}

        if self.by is None:
            classes = {row: member.classes for row, member in chosen.items()}
            stretches = cut_stretches(self.kinship, classes, self.shares, kept)
            partition = default_groups(self.kinship, outside | stretches)
        else:
            partition = groups_by(self.dataset, self.kinship, self.by, outside)

        groups = []
        for rows in partition.sets(chosen):
            earlier = Counter(kept[row] for row in rows if row in kept)
            commonest = max(SPLITS, key=earlier.__getitem__) if earlier else None
            groups.append(Group([chosen[r] for r in rows], partition.name_of(rows[0]) or commonest))
        assignment = assign_groups(groups, self.shares, self.seed)
        if self.by is not None:
            return Plan(assignment, groups, {})

        splits = outside | {row: assignment[member] for row, member in chosen.items()}
        by_row = [splits.get(row) for row in self.kinship.footage.rows]
        in_gap |= {chosen[r]: GAP_TAG for r in gap_rows(self.kinship, by_row, chosen, self.shares)}
        divided = {
            division.name: division.cut.value
            for division in self.kinship.layout.divisions
            if len({splits[row] for row in division.rows if row in chosen}) > 1
        }
        return Plan(assignment | in_gap, groups, divided)

    def _miss(self, plan: Plan) -> float:
        sizes = Counter(tag for tag in plan.assignment.values() if tag != GAP_TAG)
        total = max(sizes.total(), 1)
        return max(abs(sizes[name] / total - share) for name, share in self.shares.items())
