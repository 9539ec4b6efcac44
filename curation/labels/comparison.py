"""Where two sets of labels for the same images disagree."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from scipy.optimize import linear_sum_assignment

from agenticvision.vision.boxes import overlaps
from agenticvision.vision.detection.audit import Finding, LabelledBox

_AGREED, _SAME_OBJECT = 0.5, 0.2


@dataclass
class Agreement:
    """Counts of one class's boxes.

    Attributes:
        shifted: Both have it in this class, and their boxes overlap by under a half.
        taken_for: What the other field calls those that it has in another class.
    """

    agreed: int = 0
    shifted: int = 0
    only_here: int = 0
    only_there: int = 0
    taken_for: Counter[str] = field(default_factory=Counter)

    @property
    def disputed(self) -> int:
        return self.shifted + self.only_here + self.only_there + self.taken_for.total()

    def __str__(self) -> str:
        counts = {
            "only here": self.only_here,
            "only there": self.only_there,
            "shifted": self.shifted,
        }
        counts |= {f"called {name}": count for name, count in self.taken_for.most_common(3)}
        return ", ".join([f"{self.agreed} agreed", *(f"{n} {k}" for k, n in counts.items() if n)])


class Comparison:
    """`names` has our spelling for each of the other field's classes."""

    def __init__(self, other: str, names: Mapping[str, str]) -> None:
        self.other, self.names = other, names
        self.by_class: dict[str, Agreement] = defaultdict(Agreement)

    def findings(
        self, ours: Sequence[LabelledBox], others: Sequence[LabelledBox]
    ) -> Iterator[Finding]:
        """Each fix is to do as the other field does."""
        theirs = [each._replace(name=self.names.get(each.name, each.name)) for each in others]
        shared = overlaps([each.box for each in ours], [each.box for each in theirs])
        merit = shared.copy()
        for i, j in zip(*shared.nonzero(), strict=True):
            least = _SAME_OBJECT if ours[i].name == theirs[j].name else _AGREED
            merit[i, j] = (shared[i, j] >= least) * (shared[i, j] + (least == _SAME_OBJECT) / 2)
        matched = zip(*linear_sum_assignment(merit, maximize=True), strict=True)
        pairs = {int(i): int(j) for i, j in matched if merit[i, j]}
        for index, (name, box, _) in enumerate(ours):
            tally = self.by_class[name]
            if index not in pairs:
                tally.only_here += 1
                if name in self.names.values():  # Or the other vendor was not asked for it.
                    reason = f"{self.other} lacks it"
                    yield Finding("disagreement", 0.6, reason, "remove", name, box, index)
            elif (twin := theirs[pairs[index]]).name != name:
                tally.taken_for[twin.name] += 1
                reason = f"{self.other} calls it {twin.name}"
                yield Finding("disagreement", 1, reason, "relabel", twin.name, box, index)
            elif (overlap := float(shared[index, pairs[index]])) < _AGREED:
                tally.shifted += 1
                reason = f"The box in {self.other} overlaps it by only {overlap:.0%}"
                yield Finding("disagreement", 1 - overlap, reason, "move", name, twin.box, index)
            else:
                tally.agreed += 1
        for name, box, _ in (each for j, each in enumerate(theirs) if j not in pairs.values()):
            self.by_class[name].only_there += 1
            yield Finding("disagreement", 0.8, f"Only {self.other} has it", "add", name, box)
