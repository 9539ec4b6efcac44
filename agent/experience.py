"""What exploration and use have shown about tools, and about the order in which to use them."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from itertools import combinations, permutations
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field, ValidationError

from agenticvision.agent.trace import Attempt
from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.vision.kinds import Kind
from agenticvision.vision.restorers.tool import RestorationTool

SHIPPED = Path(__file__).with_name("experience.json")

_HEAD_START = 3  # Use must favour another choice this many times more to overrule exploration.
_TRIES_TO_GIVE_UP = 4
_FUTILE_SHARE = 0.15


def situation(kinds: Iterable[Kind]) -> str:
    return "+".join(sorted(kinds))


class Tally(BaseModel):
    """What exploration saw, where the clean photo is known.

    Attributes:
        gain: The sum, in dB, of how much closer the tries came to the clean photos.
    """

    tries: int = 0
    failures: int = 0
    gain: float = 0.0

    def add(self, failed: bool, gain: float) -> None:
        self.tries += 1
        self.failures += failed
        self.gain = round(self.gain + gain, 2)

    @property
    def mean_gain(self) -> float:
        return self.gain / max(self.tries, 1)

    @property
    def promise(self) -> float:
        """The mean gain, less 1 dB for a sure failure: a failure costs further tool calls."""
        return self.mean_gain - self.failures / max(self.tries, 1)

    def __str__(self) -> str:
        return f"{self.mean_gain:+.1f} dB, failed {self.failures} of {self.tries} times"


class Move(NamedTuple):
    """A tool, tried while certain subtasks were open."""

    situation: str
    kind: Kind
    tool: str


class MoveRecord(NamedTuple):
    """What use saw of a move: how often it was tried, and how often it led to the result."""

    tries: int = 0
    wins: int = 0


def lessons(attempts: Iterable[Attempt], steps: Sequence[str]) -> list[tuple[Move, bool]]:
    """Each move of one image's search, and whether it led to the result."""
    return [
        (Move(a.situation, a.kind, a.tool), (*a.after, a.tool) == tuple(steps[: len(a.after) + 1]))
        for a in attempts
    ]


class Experience(BaseModel):
    """
    Attributes:
        tools: By the tool's name.
        orders: By "first>second": two degradations that were treated in that order.
        moves: What use has added. It is stored apart, image by image.
    """

    format: int = FORMAT
    tools: dict[str, Tally] = {}
    orders: dict[str, Tally] = {}
    moves: dict[Move, MoveRecord] = Field(default={}, exclude=True)

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "Experience":
        try:
            experience = cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise AgenticVisionError(
                f"{path} is damaged ({error.errors()[0]['msg']}); delete it, or explore again."
            ) from None
        require_readable(experience.format, str(path))
        return experience

    def as_json(self) -> bytes:
        return self.model_dump_json(indent=1).encode() + b"\n"

    def of_order(self, first: Kind, second: Kind) -> Tally:
        return self.orders.get(f"{first}>{second}", Tally())

    def shortfall(self, tool: RestorationTool, rivals: Iterable[RestorationTool]) -> float:
        """By how many dB the best rival promises more. A tool never explored has no rival."""
        if tool.name not in self.tools:
            return 0.0
        best = max(self.tools[each.name].promise for each in rivals if each.name in self.tools)
        return best - self.tools[tool.name].promise

    def rank(
        self, tools: Sequence[RestorationTool], todo: Collection[Kind] = ()
    ) -> list[RestorationTool]:
        """The most promising first. A user who adds a tool wants it used, so new ones lead."""
        ranked = sorted(tools, key=lambda t: (t.name in self.tools, self.shortfall(t, tools)))

        def wins(tool: RestorationTool) -> float:
            record = self._record(todo, tool)
            if tool.name not in self.tools and record.tries < _TRIES_TO_GIVE_UP:
                return float("inf")
            return record.wins + _HEAD_START * (tool is ranked[0])

        return sorted(ranked, key=wins, reverse=True)

    def schedule(self, kinds: Iterable[Kind]) -> list[Kind]:
        """The order that has gone best. It does not depend on the order given."""
        names = sorted(kinds)
        promise = {pair: self.of_order(*pair).promise for pair in permutations(names, 2)}
        explored = max(
            permutations(names),
            key=lambda order: sum(map(promise.__getitem__, combinations(order, 2))),
        )
        wins = partial(self.wins_when_first, names)
        return sorted(explored, key=lambda k: -wins(k) - _HEAD_START * (k == explored[0]))

    def wins_when_first(self, todo: Collection[Kind], kind: Kind) -> int:
        key = (situation(todo), kind)
        return sum(record.wins for move, record in self.moves.items() if move[:2] == key)

    def is_futile(self, todo: Collection[Kind], tool: RestorationTool) -> bool:
        record = self._record(todo, tool)
        return record.tries >= _TRIES_TO_GIVE_UP and record.wins < _FUTILE_SHARE * record.tries

    def _record(self, todo: Collection[Kind], tool: RestorationTool) -> MoveRecord:
        return self.moves.get(Move(situation(todo), tool.kind, tool.name), MoveRecord())
